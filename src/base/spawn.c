#include "base/spawn.h"

#include "base/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>

struct spawn_outcome {
	int error; /* of starting it */
	int status;
	bool timed_out;
};

/* evtop has threads, so until the exec these two may make only calls that are safe in a handler. */

static _Noreturn void become_program(char *const *argv, struct spawn_outcome *outcome)
{
	sigset_t none;

	setpgid(0, 0);
	for (int number = 1; number < NSIG; number++)
		signal(number, SIG_DFL);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	execvp(argv[0], argv);
	outcome->error = errno;
	_exit(EXIT_FAILURE);
}

static _Noreturn void supervise(char *const *argv, int input, int null, uint64_t timeout_ns,
				struct spawn_outcome *outcome)
{
	uint64_t deadline_ns = now_ns() + timeout_ns;
	sigset_t signals;
	pid_t pid;

	sigfillset(&signals);
	sigprocmask(SIG_SETMASK, &signals, NULL);
	signal(SIGCHLD, SIG_DFL);
	setsid();
	dup2(input, STDIN_FILENO);
	dup2(null, STDOUT_FILENO);
	dup2(null, STDERR_FILENO);
	closefrom(STDERR_FILENO + 1);
	pid = fork();
	if (pid == 0)
		become_program(argv, outcome);
	outcome->error = pid < 0 ? errno : outcome->error;
	sigemptyset(&signals);
	sigaddset(&signals, SIGCHLD);
	while (pid > 0 && waitpid(pid, &outcome->status, outcome->timed_out ? 0 : WNOHANG) == 0) {
		struct timespec left = time_until(deadline_ns);

		if (sigtimedwait(&signals, NULL, &left) >= 0 || errno != EAGAIN)
			continue;
		outcome->timed_out = true;
		kill(-pid, SIGKILL);
		kill(pid, SIGKILL);
	}
	_exit(EXIT_SUCCESS);
}

bool spawn(struct spawned *spawned, const strings *words, const struct buffer *input,
	   uint64_t timeout_ns, struct error *error)
{
	AUTO_FREE char **argv = xcalloc(words->len + 1, sizeof(*argv));
	AUTO_CLOSE int file = memfd_create("input", MFD_CLOEXEC);
	AUTO_CLOSE int null = open("/dev/null", O_WRONLY | O_CLOEXEC);
	struct spawn_outcome *outcome = mmap(NULL, sizeof(*outcome), PROT_READ | PROT_WRITE,
					     MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	pid_t pid = -1;

	memcpy(argv, words->at, words->len * sizeof(*argv));
	if (file >= 0 && null >= 0 && outcome != MAP_FAILED && buffer_write(input, file) == 0 &&
	    lseek(file, 0, SEEK_SET) == 0)
		pid = fork();
	if (pid == 0)
		supervise(argv, file, null, timeout_ns, outcome);
	if (pid < 0)
		error_set(error, "cannot be started: %s", strerror(errno));
	*spawned = (struct spawned){ pid, outcome == MAP_FAILED ? NULL : outcome };
	if (pid < 0)
		spawned_abandon(spawned);
	return pid > 0;
}

void spawned_check(struct spawned *spawned, struct error *error)
{
	const struct spawn_outcome *outcome = spawned->outcome;

	if (!spawned->pid || waitpid(spawned->pid, NULL, WNOHANG) == 0)
		return;
	if (outcome->error)
		error_set(error, "cannot be started: %s", strerror(outcome->error));
	else if (outcome->timed_out)
		error_set(error, "was killed, since its time was up");
	else if (WIFSIGNALED(outcome->status))
		error_set(error, "was ended by signal %d", WTERMSIG(outcome->status));
	else if (WEXITSTATUS(outcome->status))
		error_set(error, "exited with status %d", WEXITSTATUS(outcome->status));
	spawned_abandon(spawned);
}

void spawned_abandon(struct spawned *spawned)
{
	if (spawned->outcome)
		munmap(spawned->outcome, sizeof(*spawned->outcome));
	*spawned = (struct spawned){ 0 };
}
