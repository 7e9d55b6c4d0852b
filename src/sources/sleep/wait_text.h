/* A wait in words, as in "read tcp 10.0.0.5:5432" or "flock /run/a.lock held by 812 (sh)". */
#pragma once

#include "sources/sleep/wait.h"
#include "sources/sockets/socket_list.h"

/* The first is set, and the rest zeroed. */
struct wait_texts {
	const struct host *host;
	/* Listing sockets is costly, and a socket's addresses do not change. */
	strings sockets;
	struct idmap socket_by_inode;

	/* These are read when a sample first needs them. */
	struct socket_index index;
	struct buffer locks;
};

/* NULL if nothing is known of it. The caller frees it. */
char *wait_text(struct wait_texts *texts, const struct wait *wait, const struct sleep *sleep,
		pid_t pid);
void wait_texts_end_sample(struct wait_texts *texts);
void wait_texts_free(struct wait_texts *texts);

/* Who has the lock that a process waits for, going by /proc/locks. 0 if that does not say. */
pid_t file_lock_holder(const char *locks, pid_t waiter, uint64_t inode);
