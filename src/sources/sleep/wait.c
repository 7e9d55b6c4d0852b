#include "sources/sleep/wait.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <poll.h>
#include <stdio.h>
#include <sys/syscall.h>

/* What a call's arguments say of the thing that it waits for. */
enum shape {
	PLAIN,
	ON_FD, /* the first is a descriptor, whose type gives the kind */
	ON_PATH,
	ON_PATH_AT, /* the path comes second */
	ON_POLL_LIST,
	ON_FD_SETS,
	ON_CHILD,
};

#define CALL(name, ...) [SYS_##name] = { #name, __VA_ARGS__ }

/* clang-format off */
static const struct call {
	const char *name;
	enum wait_kind kind;
	enum shape shape;
} calls[] = {
	CALL(read, 0, ON_FD), CALL(readv, 0, ON_FD), CALL(pread64, 0, ON_FD),
	CALL(preadv, 0, ON_FD), CALL(preadv2, 0, ON_FD), CALL(write, 0, ON_FD),
	CALL(writev, 0, ON_FD), CALL(pwrite64, 0, ON_FD), CALL(pwritev, 0, ON_FD),
	CALL(pwritev2, 0, ON_FD), CALL(sendfile, 0, ON_FD), CALL(splice, 0, ON_FD),
	CALL(copy_file_range, 0, ON_FD), CALL(ioctl, 0, ON_FD), CALL(close, 0, ON_FD),
	CALL(getdents64, 0, ON_FD), CALL(fstat, 0, ON_FD), CALL(fstatfs, 0, ON_FD),
	CALL(recvfrom, 0, ON_FD), CALL(recvmsg, 0, ON_FD), CALL(recvmmsg, 0, ON_FD),
	CALL(sendto, 0, ON_FD), CALL(sendmsg, 0, ON_FD), CALL(sendmmsg, 0, ON_FD),
	CALL(connect, 0, ON_FD), CALL(accept, 0, ON_FD), CALL(accept4, 0, ON_FD),

	CALL(fsync, WAIT_DISK, ON_FD), CALL(fdatasync, WAIT_DISK, ON_FD),
	CALL(syncfs, WAIT_DISK, ON_FD), CALL(sync_file_range, WAIT_DISK, ON_FD),
	CALL(fallocate, WAIT_DISK, ON_FD), CALL(ftruncate, WAIT_DISK, ON_FD),
	CALL(readahead, WAIT_DISK, ON_FD), CALL(sync, WAIT_DISK), CALL(msync, WAIT_DISK),
	CALL(io_submit, WAIT_DISK), CALL(io_getevents, WAIT_DISK),
	CALL(openat, WAIT_DISK, ON_PATH_AT), CALL(newfstatat, WAIT_DISK, ON_PATH_AT),
	CALL(statx, WAIT_DISK, ON_PATH_AT), CALL(faccessat, WAIT_DISK, ON_PATH_AT),
	CALL(readlinkat, WAIT_DISK, ON_PATH_AT), CALL(unlinkat, WAIT_DISK, ON_PATH_AT),
	CALL(mkdirat, WAIT_DISK, ON_PATH_AT), CALL(renameat, WAIT_DISK, ON_PATH_AT),
	CALL(renameat2, WAIT_DISK, ON_PATH_AT), CALL(statfs, WAIT_DISK, ON_PATH),
	CALL(chdir, WAIT_DISK, ON_PATH), CALL(truncate, WAIT_DISK, ON_PATH),
	CALL(getxattr, WAIT_DISK, ON_PATH), CALL(lgetxattr, WAIT_DISK, ON_PATH),
	CALL(execve, WAIT_DISK, ON_PATH), CALL(umount2, WAIT_DISK, ON_PATH), CALL(mount, WAIT_DISK),

	CALL(futex, WAIT_LOCK), CALL(flock, WAIT_LOCK, ON_FD), CALL(fcntl, WAIT_LOCK, ON_FD),
	CALL(semop, WAIT_LOCK), CALL(semtimedop, WAIT_LOCK),
	/* These sleep on the process's memory lock. */
	CALL(mmap, WAIT_LOCK), CALL(munmap, WAIT_LOCK), CALL(mremap, WAIT_LOCK),
	CALL(mprotect, WAIT_LOCK), CALL(madvise, WAIT_LOCK), CALL(brk, WAIT_LOCK),

	CALL(nanosleep, WAIT_TIMER), CALL(clock_nanosleep, WAIT_TIMER),
	CALL(wait4, WAIT_CHILD, ON_CHILD), CALL(waitid, WAIT_CHILD), CALL(clone, WAIT_CHILD),
	CALL(clone3, WAIT_CHILD), CALL(ppoll, WAIT_POLL, ON_POLL_LIST),
	CALL(pselect6, WAIT_POLL, ON_FD_SETS), CALL(epoll_pwait, WAIT_POLL),
	CALL(epoll_pwait2, WAIT_POLL), CALL(io_uring_enter, WAIT_POLL),
	CALL(rt_sigsuspend, WAIT_SIGNAL), CALL(rt_sigtimedwait, WAIT_SIGNAL),
	CALL(msgrcv, WAIT_PIPE), CALL(msgsnd, WAIT_PIPE), CALL(mq_timedreceive, WAIT_PIPE),
	CALL(mq_timedsend, WAIT_PIPE), CALL(restart_syscall, WAIT_OTHER),
#ifdef SYS_poll /* newer architectures lack these */
	CALL(poll, WAIT_POLL, ON_POLL_LIST), CALL(select, WAIT_POLL, ON_FD_SETS),
	CALL(epoll_wait, WAIT_POLL), CALL(pause, WAIT_SIGNAL), CALL(vfork, WAIT_CHILD),
	CALL(open, WAIT_DISK, ON_PATH), CALL(stat, WAIT_DISK, ON_PATH),
	CALL(lstat, WAIT_DISK, ON_PATH), CALL(access, WAIT_DISK, ON_PATH),
	CALL(readlink, WAIT_DISK, ON_PATH), CALL(unlink, WAIT_DISK, ON_PATH),
	CALL(mkdir, WAIT_DISK, ON_PATH), CALL(rmdir, WAIT_DISK, ON_PATH),
	CALL(rename, WAIT_DISK, ON_PATH),
#endif
};

/* In each of these lists the first pattern that matches decides. */
struct sign {
	const char *pattern;
	enum wait_kind kind;
};

static const struct sign links[] = {
	{ "socket:*", WAIT_NETWORK }, { "pipe:*", WAIT_PIPE },
	{ "/dev/pts/*", WAIT_TERMINAL }, { "/dev/tty*", WAIT_TERMINAL },
	{ "/dev/ptmx", WAIT_TERMINAL }, { "/dev/console", WAIT_TERMINAL },
	{ "anon_inode:?timerfd?", WAIT_TIMER }, { "anon_inode:?eventfd?", WAIT_CONDITION },
	{ "anon_inode:?signalfd?", WAIT_SIGNAL }, { "anon_inode:?pidfd?", WAIT_CHILD },
	{ "anon_inode:*", WAIT_POLL }, { "/dev/fuse", WAIT_POLL }, { "/dev/kmsg", WAIT_POLL },
	{ "/dev/input/*", WAIT_POLL }, { "/proc/*", WAIT_OTHER }, { "/sys/*", WAIT_OTHER },
	{ "/*", WAIT_DISK },
};

/* For a named pipe, a kernel thread, and a call that is not known or has been restarted. */
static const struct sign kernel_functions[] = {
	{ "*pipe_*", WAIT_PIPE }, { "wait_for_partner", WAIT_PIPE }, { "fifo_open", WAIT_PIPE },
	{ "*nanosleep*", WAIT_TIMER }, { "*futex*", WAIT_LOCK }, { "*mutex*", WAIT_LOCK },
	{ "rwsem*", WAIT_LOCK }, { "*poll*", WAIT_POLL }, { "do_select", WAIT_POLL },
	{ "do_wait", WAIT_CHILD }, { "*sigsuspend*", WAIT_SIGNAL }, { "*sigtimedwait*", WAIT_SIGNAL },
	{ "folio_wait*", WAIT_DISK }, { "*io_schedule*", WAIT_DISK }, { "jbd2_*", WAIT_DISK },
	{ "*blk_*", WAIT_DISK }, { "rq_qos_wait", WAIT_DISK }, { "*_on_buffer", WAIT_DISK },
};

/* The first few wait on a condition, but on behalf of a lock. */
static const struct sign callers[] = {
	{ "ObjectMonitor::*nter*", WAIT_LOCK }, { "take_gil", WAIT_LOCK },
	{ "*pthread_*join*", WAIT_CHILD }, { "*pthread_cond_*wait*", WAIT_CONDITION },
	{ "*Condvar*", WAIT_CONDITION }, { "*::park*", WAIT_CONDITION },
	{ "runtime.note*sleep*", WAIT_CONDITION }, { "PosixSemaphore::*wait", WAIT_CONDITION },
	{ "clock_nanosleep", WAIT_TIMER }, { "poll", WAIT_POLL },
};
/* clang-format on */

const char *wait_kind_name(enum wait_kind kind)
{
	static const char *const names[] = { "other",	  "lock",   "disk",	"network",
					     "pipe",	  "timer",  "child",	"poll",
					     "condition", "signal", "terminal", "stopped" };

	return names[kind];
}

static const struct sign *find_sign(const struct sign *signs, size_t count, const char *text)
{
	for (size_t i = 0; i < count; i++) {
		if (fnmatch(signs[i].pattern, text, 0) == 0)
			return &signs[i];
	}
	return NULL;
}

static enum wait_kind kind_by(const struct sign *signs, size_t count, const char *text)
{
	const struct sign *sign = find_sign(signs, count, text);

	return sign ? sign->kind : WAIT_OTHER;
}

static struct call call_of(const struct sleep *sleep)
{
	return (size_t)sleep->call < ARRAY_SIZE(calls) ? calls[sleep->call] : (struct call){ 0 };
}

struct operand wait_operand(const struct sleep *sleep)
{
	enum shape shape = call_of(sleep).shape;

	if (shape == ON_PATH || shape == ON_PATH_AT)
		return (struct operand){ sleep->arguments[shape == ON_PATH_AT], PATH_MAX };
	/* That is how a client waits for its server, with a timeout. */
	if (shape == ON_POLL_LIST && sleep->arguments[1] == 1)
		return (struct operand){ sleep->arguments[0], sizeof(struct pollfd) };
	return (struct operand){ 0 };
}

static void follow_descriptor(struct wait *wait, int fd, int directory, pid_t tid)
{
	char path[TASK_PREFIX_SIZE + sizeof("fd/-2147483648")], link[PATH_MAX];
	ssize_t length;

	snprintf(path, sizeof(path), "task/%d/fd/%d", tid, fd);
	length = readlinkat(directory, path, link, sizeof(link));
	if (length <= 0)
		return;
	wait->fd = fd;
	wait->object = xstrndup(link, length);
	wait->kind = wait->kind ?: kind_by(links, ARRAY_SIZE(links), wait->object);
}

static void follow_poll_list(struct wait *wait, const struct buffer *operand, int directory,
			     pid_t tid)
{
	struct pollfd polled;

	if (operand->len != sizeof(polled))
		return;
	memcpy(&polled, operand->data, sizeof(polled));
	follow_descriptor(wait, polled.fd, directory, tid);
	wait->kind = kind_by(links, ARRAY_SIZE(links), wait->object ?: "") ?: WAIT_POLL;
	if (wait->kind == WAIT_DISK)
		wait->kind = WAIT_POLL;
}

static void follow_arguments(struct wait *wait, const struct sleep *sleep,
			     const struct buffer *operand, int directory, pid_t tid)
{
	enum shape shape = call_of(sleep).shape;
	int first = (int)sleep->arguments[0];

	if (shape == ON_FD)
		follow_descriptor(wait, first, directory, tid);
	else if ((shape == ON_PATH || shape == ON_PATH_AT) && *buffer_text(operand))
		wait->object = xstrdup(operand->data);
	else if (shape == ON_CHILD && first > 0)
		wait->object = xasprintf("%d", first);
	else if (shape == ON_FD_SETS && !first)
		wait->kind = WAIT_TIMER;
	else if (shape == ON_POLL_LIST && !sleep->arguments[1])
		wait->kind = sleep->arguments[2] && (int)sleep->arguments[2] != -1 ? WAIT_TIMER :
										     WAIT_SIGNAL;
	else if (shape == ON_POLL_LIST)
		follow_poll_list(wait, operand, directory, tid);
}

static bool is_idle_kind(enum wait_kind kind)
{
	return BIT(kind) & (BIT(WAIT_TIMER) | BIT(WAIT_POLL) | BIT(WAIT_CONDITION) |
			    BIT(WAIT_SIGNAL) | BIT(WAIT_TERMINAL));
}

struct wait wait_classify(const struct sleep *sleep, const struct buffer *operand, int directory,
			  pid_t tid)
{
	enum wait_kind by_function =
		kind_by(kernel_functions, ARRAY_SIZE(kernel_functions), sleep->function);
	struct wait wait = { call_of(sleep).kind, .call = call_of(sleep).name, .fd = -1 };

	if (sleep->state == 'T' || sleep->state == 't')
		return (struct wait){ WAIT_STOPPED, .call = "stopped", .fd = -1 };
	if (sleep->call == NO_CALL)
		return (struct wait){ by_function ?: WAIT_DISK, .call = "page fault", .fd = -1 };
	follow_arguments(&wait, sleep, operand, directory, tid);
	if (!wait.kind || (wait.kind == WAIT_DISK && by_function == WAIT_PIPE))
		wait.kind = by_function;
	wait.needs_callers = sleep->call == SYS_futex || sleep->call == SYS_restart_syscall ||
			     strstr(sleep->function, "futex");
	wait.is_file_lock = sleep->call == SYS_flock || sleep->call == SYS_fcntl;
	wait.is_idle =
		sleep->state != 'D' && (is_idle_kind(wait.kind) || sleep->is_kernel_thread ||
					sleep->call == SYS_accept || sleep->call == SYS_accept4);
	return wait;
}

void wait_free(struct wait *wait)
{
	string_replace(&wait->object, NULL);
}

bool wait_refine(struct wait *wait, const char *function)
{
	const struct sign *sign = find_sign(callers, ARRAY_SIZE(callers), function);

	if (!sign)
		return false;
	wait->kind = sign->kind;
	wait->is_idle = is_idle_kind(sign->kind);
	return sign->kind != WAIT_CONDITION;
}
