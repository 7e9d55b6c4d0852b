#include "base/signals.h"

#include "base/clock.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>

int signals_open(const int *signals, struct error *error)
{
	sigset_t set;
	int fd;

	sigemptyset(&set);
	for (; *signals; signals++)
		sigaddset(&set, *signals);
	sigprocmask(SIG_BLOCK, &set, NULL);
	fd = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
	if (fd < 0)
		error_set(error, "cannot watch for signals: %s", strerror(errno));
	return fd;
}

struct arrival signals_take(int fd)
{
	struct signalfd_siginfo info;

	if (read(fd, &info, sizeof(info)) != sizeof(info))
		return (struct arrival){ 0 };
	return (struct arrival){ (int)info.ssi_signo, info.ssi_code == SI_KERNEL };
}

struct arrival signals_wait(int fd, uint64_t deadline_ns)
{
	do {
		struct timespec timeout = time_until(deadline_ns);

		if (ppoll(&(struct pollfd){ fd, POLLIN }, 1,
			  deadline_ns == UINT64_MAX ? NULL : &timeout, NULL) > 0)
			return signals_take(fd);
	} while (now_ns() < deadline_ns);
	return (struct arrival){ 0 };
}

bool signals_ask_to_stop(void)
{
	sigset_t pending;

	return sigpending(&pending) == 0 &&
	       (sigismember(&pending, SIGINT) || sigismember(&pending, SIGTERM));
}
