#include "sources/profile/sleep_capture.h"

#include <fcntl.h>

/* Frames that lie further up than this are cut off. */
#define STACK_LIMIT 32768

struct sleep_capture *sleep_capture_new(const struct host *host, pid_t pid, int program)
{
	struct sleep_capture *capture = NEW(struct sleep_capture);

	capture->host = *host;
	capture->pid = pid;
	capture->program = program < 0 ? -1 : fcntl(program, F_DUPFD_CLOEXEC, 0);
	return capture;
}

static bool read_times(struct thread_times *times, int directory, pid_t tid, struct buffer *scratch)
{
	const uint64_t awake = FIELD(0) | FIELD(1);
	char prefix[TASK_PREFIX_SIZE];
	struct record record;

	task_thread_prefix(prefix, tid);
	if (task_read_file(scratch, directory, prefix, "schedstat") != 0)
		return false;
	times->read_ns = now_ns();
	record_parse(&record, scratch->data, 0, true);
	times->timeslices = record.valid & FIELD(2) ? (uint32_t)record.numbers[2] % INT32_MAX : 0;
	return record_add_fields(&record, awake, &times->awake_ns);
}

static void copy_memory(struct buffer *out, pid_t tid, struct operand part, struct buffer *scratch)
{
	char *room = buffer_resize(scratch, part.size);

	if (part.address)
		buffer_add(out, room, process_read_memory(tid, part.address, room, part.size));
}

/* NULL if it is awake. */
static struct captured_sleep *capture_sleep(const struct sleep_capture *capture, int directory,
					    const struct captured_thread *thread,
					    struct buffer *scratch)
{
	AUTO_BUFFER struct buffer operand = { 0 };
	struct captured_sleep *found;
	struct thread_times after;
	struct sleep sleep;

	if (sleep_read(&sleep, directory, thread->tid, scratch) != 0 || !sleep_is_asleep(&sleep))
		return NULL;
	found = NEW(struct captured_sleep);
	found->sleep = sleep;
	copy_memory(&found->stack, thread->tid, (struct operand){ sleep.sp, STACK_LIMIT }, scratch);
	copy_memory(&operand, thread->tid, wait_operand(&sleep), scratch);
	if (!sleeper_read(capture->program, thread->tid, &found->record))
		found->record = (struct sleeper_record){ 0 };
	found->wait = wait_classify(&sleep, &operand, directory, thread->tid);
	found->is_torn = !read_times(&after, directory, thread->tid, scratch) ||
			 after.timeslices != thread->times.timeslices;
	return found;
}

static void add_children(struct sleep_capture *capture, int directory, pid_t tid,
			 struct buffer *scratch)
{
	char prefix[TASK_PREFIX_SIZE];
	long child;

	task_thread_prefix(prefix, tid);
	if (task_read_file(scratch, directory, prefix, "children") != 0)
		return;
	for (char *rest = scratch->data; (child = strtol(rest, &rest, 10)) > 0;)
		vec_push(&capture->children, (pid_t)child);
}

static void capture_thread(struct sleep_capture *capture, int directory, pid_t tid,
			   struct buffer *scratch)
{
	struct captured_thread thread = { tid };

	if (!read_times(&thread.times, directory, tid, scratch))
		return;
	thread.sleeps_on = idmap_get(&capture->timeslices_by_tid, tid) == thread.times.timeslices;
	if (!thread.sleeps_on)
		thread.new_sleep = capture_sleep(capture, directory, &thread, scratch);
	if (!thread.sleeps_on && capture->wants_children)
		add_children(capture, directory, tid, scratch);
	if (thread.new_sleep && capture->wants_maps && !capture->has_maps) {
		uint64_t began_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);

		process_maps_read(&capture->maps, &capture->host, capture->pid, tid);
		capture->maps_cost_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) - began_ns;
		capture->has_maps = true;
	}
	vec_push(&capture->threads, thread);
}

bool sleep_capture_run(struct sleep_capture *capture, struct blocking_thread *thread)
{
	capability_set raised = privilege_raise(PRIVILEGE_INSPECT);
	AUTO_CLOSE int directory = host_open_directory(&capture->host, "/proc/%d", capture->pid);
	AUTO_BUFFER struct buffer scratch = { 0 };
	pid_list tids = { 0 };
	struct task_stat stat;

	if (capture->wants_children && task_read_stat(&stat, &scratch, directory) == KNOWN)
		capture->is_before_exec = stat.record.numbers[STAT_FLAGS] & PF_FORKNOEXEC;
	task_list(&tids, directory, "task");
	vec_for_each(tid, &tids) {
		/* The time of a call begins again with each of what may be many threads. */
		blocking_thread_enter(thread);
		if (!capture->only_tid || *tid == capture->only_tid)
			capture_thread(capture, directory, *tid, &scratch);
	}
	vec_free(&tids);
	privilege_lower(raised);
	return blocking_thread_leave(thread);
}

void sleep_capture_free(struct sleep_capture *capture)
{
	vec_for_each(thread, &capture->threads) {
		if (!thread->new_sleep)
			continue;
		wait_free(&thread->new_sleep->wait);
		buffer_free(&thread->new_sleep->stack);
		free(thread->new_sleep);
	}
	vec_free(&capture->threads);
	vec_free(&capture->children);
	idmap_free(&capture->timeslices_by_tid);
	process_maps_free(&capture->maps);
	close_indirect(&capture->program);
	free(capture);
}
