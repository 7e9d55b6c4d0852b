#include "sources/profile/sleeping_threads.h"

#include <stdio.h>

/* So far from the system call, a function can still tell what a futex is for. */
#define TELLING_FRAMES 8

struct sleeping_thread {
	pid_t tid;
	struct thread_times times;
	uint32_t path; /* NO_INDEX unless it was asleep when last seen */
	bool was_torn; /* so it is read again */
	bool had_old_maps; /* so it is read again with new ones */
	/* Time asleep that has no path yet, and the most that this can be. */
	int64_t uncharged_ns, possible_ns;
};

void sleeping_threads_prepare(const struct sleeping_threads *threads, struct sleep_capture *capture)
{
	vec_for_each(thread, &threads->all) {
		if (thread->path != NO_INDEX && !thread->was_torn &&
		    !(thread->had_old_maps && capture->wants_maps))
			idmap_put(&capture->timeslices_by_tid, thread->tid,
				  thread->times.timeslices);
	}
}

/* Whether BPF found the thread at the same place as /proc did. */
static bool record_agrees(const struct captured_sleep *found)
{
	struct registers registers = registers_of_pt_regs(found->record.registers);

	return found->sleep.sp && registers.values[REGISTER_SP] == found->sleep.sp &&
	       registers.values[REGISTER_PC] == found->sleep.pc;
}

static struct user_stack user_stack_of(const struct captured_sleep *found, pid_t tid)
{
	struct user_stack stack = { tid, registers_of_pt_regs(found->record.registers),
				    found->stack.data, found->stack.len };

	if (!record_agrees(found))
		stack.registers.known = 0;
	if (found->sleep.sp) {
		register_set(&stack.registers, REGISTER_SP, found->sleep.sp);
		register_set(&stack.registers, REGISTER_PC, found->sleep.pc);
	}
	return stack;
}

static void refine(struct wait *wait, const frame_list *callers)
{
	for (size_t i = 0; wait->needs_callers && i < MIN(callers->len, TELLING_FRAMES); i++) {
		if (wait_refine(wait, callers->at[i]->text))
			break;
	}
}

/* The unwinder has the user's frames. Below them go the kernel's, and last the kind of wait. */
static uint32_t add_path(struct profile *profile, const char *comm,
			 const struct captured_sleep *found)
{
	struct unwinder *unwinder = &profile->unwinder;
	frame_list callers = unwinder->frames;
	struct wait wait = found->wait;
	uint32_t index;
	char leaf[32];

	refine(&wait, &callers);
	snprintf(leaf, sizeof(leaf), "[%s]", wait_kind_name(wait.kind));
	unwinder->frames = (frame_list){ 0 };
	unwinder_add_name(unwinder, leaf);
	if (found->record.depth && (!found->is_torn || record_agrees(found)))
		unwinder_add_kernel_stack(unwinder, (const uint64_t *)found->record.kernel_stack,
					  found->record.depth);
	else if (!found->is_torn && *found->sleep.function)
		unwinder_add_kernel_function(unwinder, found->sleep.function);
	vec_for_each(frame, &callers)
		vec_push(&unwinder->frames, *frame);
	vec_free(&callers);

	index = profile_add_path(profile, comm);
	if (profile->paths.at[index].comm) {
		profile->paths.at[index].wait_kind = wait_kind_name(wait.kind);
		profile->paths.at[index].is_idle = wait.is_idle;
	}
	return index;
}

/*
 * Short sleeps are the ones that end while they are read, so to drop those would favour the long.
 * Such a stack is believed if it unwinds to its root, and gets the kernel's frames that it last
 * had.
 */
static uint32_t find_path(struct sleeping_threads *threads, struct profile *profile,
			  struct address_space *space, const struct captured_thread *seen,
			  bool has_new_maps)
{
	const struct captured_sleep *found = seen->new_sleep;
	const struct user_stack stack = user_stack_of(found, seen->tid);
	struct unwinder *unwinder = &profile->unwinder;
	uint64_t callers = found->wait.kind;
	bool is_whole = false;
	uint32_t path;

	threads->is_denied |= found->sleep.is_denied;
	if (found->sleep.is_denied)
		return NO_INDEX;
	unwinder_begin(unwinder);
	if (!found->sleep.is_kernel_thread)
		is_whole = unwinder_add_user_stack(unwinder, space, &stack);
	/* Unless the process is known to make code of its own, it has execed or loaded a library.
	 */
	if (unwinder->frames.len && unwinder->met_unmapped_code) {
		threads->makes_code |= has_new_maps;
		if (!threads->makes_code)
			return NO_INDEX;
	}
	vec_for_each(frame, &unwinder->frames)
		callers = id_combine(callers, (*frame)->id);
	path = idmap_get(&threads->path_by_callers, callers);
	if (found->is_torn && (path != NO_INDEX || !is_whole))
		return path;
	if (threads->path_by_callers.count == MAX_PATHS)
		idmap_free(&threads->path_by_callers);
	path = add_path(profile, space->comm, found);
	idmap_put(&threads->path_by_callers, callers, path);
	return path;
}

/* Time that a hypervisor steals is not counted as running either, and must not pile up. */
static void advance(struct sleeping_thread *thread, struct thread_times now)
{
	int64_t elapsed_ns = (int64_t)(now.read_ns - thread->times.read_ns);

	thread->uncharged_ns += elapsed_ns - (int64_t)(now.awake_ns - thread->times.awake_ns);
	if (thread->path != NO_INDEX || now.timeslices != thread->times.timeslices)
		thread->possible_ns += elapsed_ns;
	thread->times = now;
}

static void charge(struct sleeping_thread *thread, struct profile *profile, bool is_estimate)
{
	int64_t asleep_ns = MIN(thread->uncharged_ns, thread->possible_ns);

	if (thread->path == NO_INDEX)
		return;
	if (asleep_ns > 0)
		profile_charge(profile, thread->path, 1, asleep_ns, is_estimate);
	thread->uncharged_ns = MIN(thread->uncharged_ns, 0);
	thread->possible_ns = 0;
}

static struct sleeping_thread earlier_record(const struct sleeping_threads *earlier,
					     const struct idmap *index_by_tid,
					     const struct captured_thread *seen)
{
	uint32_t index = idmap_get(index_by_tid, seen->tid);

	/* A count that falls is another thread's, with the same id. */
	if (index != NO_INDEX && earlier->all.at[index].times.awake_ns <= seen->times.awake_ns)
		return earlier->all.at[index];
	/* A new one counts from the last look, which on average makes up for the end that none
	 * sees. */
	return (struct sleeping_thread){ seen->tid,
					 earlier->looked_ns ?
						 (struct thread_times){ earlier->looked_ns } :
						 seen->times,
					 NO_INDEX };
}

void sleeping_threads_take(struct sleeping_threads *threads, struct profile *profile,
			   const struct sleep_capture *capture)
{
	struct address_space *space = address_spaces_get(&profile->unwinder.spaces, capture->pid);
	struct sleeping_threads earlier = *threads;
	struct idmap index_by_tid = { 0 };

	if (capture->has_maps)
		address_space_replace(space, &capture->maps);
	vec_for_each(thread, &earlier.all)
		idmap_put(&index_by_tid, thread->tid, thread - earlier.all.at);
	memset(&threads->all, 0, sizeof(threads->all));
	vec_for_each(seen, &capture->threads) {
		struct sleeping_thread thread = earlier_record(&earlier, &index_by_tid, seen);

		advance(&thread, seen->times);
		if (!seen->sleeps_on) {
			thread.path = seen->new_sleep ? find_path(threads, profile, space, seen,
								  capture->has_maps) :
							NO_INDEX;
			thread.had_old_maps = !capture->has_maps;
			thread.was_torn = seen->new_sleep && seen->new_sleep->is_torn;
		}
		charge(&thread, profile, !seen->sleeps_on);
		vec_push(&threads->all, thread);
	}
	idmap_free(&index_by_tid);
	vec_free(&earlier.all);
}

void sleeping_threads_go_on(struct sleeping_threads *threads, struct profile *profile,
			    uint64_t until_ns)
{
	vec_for_each(thread, &threads->all) {
		struct thread_times times = thread->times;

		if (thread->path == NO_INDEX || thread->was_torn || until_ns < times.read_ns)
			continue;
		times.read_ns = until_ns;
		advance(thread, times);
		charge(thread, profile, false);
	}
}

bool sleeping_threads_all_sleep(const struct sleeping_threads *threads)
{
	vec_for_each(thread, &threads->all) {
		if (!threads->is_denied &&
		    (thread->path == NO_INDEX || thread->was_torn || thread->had_old_maps))
			return false;
	}
	return threads->all.len;
}

void sleeping_threads_free(struct sleeping_threads *threads)
{
	vec_free(&threads->all);
	idmap_free(&threads->path_by_callers);
}
