#include "cli/repeats.h"

#include "base/alloc.h"
#include "cli/status.h"

#include <errno.h>
#include <math.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>

#define KILLED_BY 128

/* Passes signals on, as a run does to its command. Returns its status, as a shell would. */
static int wait_for_run(struct repeats *repeats, pid_t run, const sigset_t *watched, bool has_file)
{
	int status = 0;

	while (waitpid(run, &status, WNOHANG) == 0) {
		siginfo_t arrival;

		if (sigwaitinfo(watched, &arrival) < 0 || arrival.si_signo == SIGCHLD)
			continue;
		/* With a file, SIGHUP comes from logrotate. */
		if (arrival.si_signo != SIGUSR1 && arrival.si_signo != SIGUSR2 &&
		    !(arrival.si_signo == SIGHUP && has_file))
			repeats->ended_by = arrival.si_signo;
		/* What comes from the terminal has reached the whole process group. */
		if (arrival.si_code != SI_KERNEL)
			kill(run, arrival.si_signo);
	}
	return WIFSIGNALED(status) ? KILLED_BY + WTERMSIG(status) : WEXITSTATUS(status);
}

static void fill_watched(sigset_t *watched)
{
	static const int passed_on[] = { SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2 };

	sigemptyset(watched);
	sigaddset(watched, SIGCHLD);
	array_for_each(signal, passed_on) {
		struct sigaction action;

		/* One that is ignored, as under nohup, must not end the runs. */
		if (sigaction(*signal, NULL, &action) == 0 && action.sa_handler != SIG_IGN)
			sigaddset(watched, *signal);
	}
}

enum repeat_role repeats_run(struct repeats **shared, const struct options *options, int *status,
			     struct error *error)
{
	struct repeats *repeats = *shared = mmap(NULL, sizeof(*repeats), PROT_READ | PROT_WRITE,
						 MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	sighandler_t on_child = signal(SIGCHLD, SIG_DFL);
	sigset_t watched, original;

	fill_watched(&watched);
	sigprocmask(SIG_BLOCK, &watched, &original);
	for (size_t number = 0; number < options->repeats; number++) {
		pid_t run = repeats == MAP_FAILED ? -1 : fork();

		if (run < 0) {
			error_set(error, "-r: cannot start a run: %s", strerror(errno));
			*status = STATUS_FAILED;
			return REPEAT_FAILED;
		}
		if (run == 0) {
			/* The command gets the signals as evtop got them. */
			signal(SIGCHLD, on_child);
			sigprocmask(SIG_SETMASK, &original, NULL);
			return REPEAT_MEASURES;
		}
		*status = wait_for_run(repeats, run, &watched, options->output);
		if (repeats->runs == number)
			repeats->status = repeats->status ?: *status;
		if (repeats->runs == number || repeats->ended_by)
			break;
	}
	sigprocmask(SIG_SETMASK, &original, NULL);
	if (repeats->ended_by && repeats->runs < options->repeats) {
		complain("-r: SIG%s ended the series after %zu of %zu runs",
			 sigabbrev_np(repeats->ended_by), repeats->runs, options->repeats);
		*status = repeats->status = repeats->status ?: KILLED_BY + repeats->ended_by;
	}
	return repeats->runs ? REPEAT_REPORTS : REPEAT_FAILED;
}

void spread_add(struct spread *spread, struct value value, uint64_t running_ns)
{
	double difference;

	if (!spread->count)
		spread->mean = value;
	if (value.state != KNOWN)
		return;
	difference = value.number - spread->mean.number;
	spread->count++;
	spread->mean.number += difference / (double)spread->count;
	spread->squares += difference * (value.number - spread->mean.number);
	spread->running_ns += ((double)running_ns - spread->running_ns) / (double)spread->count;
	value_inherit(&spread->mean, value);
}

struct value spread_mean(const struct spread *spread, size_t runs)
{
	struct value mean = spread->mean;

	mean.marks |= spread->count && spread->count < runs ? MARK_PARTIAL : 0;
	return mean;
}

struct value spread_deviation(const struct spread *spread, size_t runs)
{
	struct value deviation = spread_mean(spread, runs);

	if (spread->count == 1)
		return value_unknown(UNKNOWN_YET);
	deviation.number = spread->count ? sqrt(spread->squares / (double)(spread->count - 1)) : 0;
	deviation.missed = 0;
	return deviation;
}
