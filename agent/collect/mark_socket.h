/* SPDX-License-Identifier: GPL-2.0 */
/*
 * collect/mark_socket.h: the socket on which applications set marks, by shared/fieldprof_mark.h. It
 * lies outside the collector's folder, and takes nothing but marks.
 */
#ifndef COLLECT_MARK_SOCKET_H
#define COLLECT_MARK_SOCKET_H

#include <sys/types.h>

#include "collect/marker.h"

#define MARK_NO_GROUP ((gid_t)-1)
/* It reads no more in a second. The rest fills the queue, whose senders are then told so. */
#define MARK_SOCKET_RATE 16

/* Sets @mark, or fails with the reason. */
typedef int mark_taker(void *context, const struct mark *mark, struct error *err);

/* A zeroed one does not listen. Its times are CLOCK_BOOTTIME. */
struct mark_socket {
	char *path; /* NULL unless it listens */
	gid_t group;
	int fd;
	int epoll_fd;
	u64 second; /* in which it has read @nr_read */
	unsigned int nr_read;
	u64 emptied_ns; /* when its queue was last empty... */
	u64 booted_ns; /* ...and the date of the boot, as the clock had it then */
};

/* Takes a number, or a name in /etc/group. */
int mark_group_find(const char *name, gid_t *group, struct error *err);

/*
 * Makes the socket for this user and @group, unless it is there. With a NULL @path there is to be
 * none. Marks make @epoll_fd readable.
 */
int mark_socket_listen(struct mark_socket *marks, const char *path, gid_t group, int epoll_fd,
		       struct error *err);
void mark_socket_close(struct mark_socket *marks);
/* Hands over the marks that have come, and never waits. Call it at least once a second. */
void mark_socket_serve(struct mark_socket *marks, mark_taker *take, void *context);

/* Waits for the answer. Fails with -ESRCH if no collector listens, or with its refusal. */
int mark_socket_ask(const char *path, const char *text, struct error *err);

#endif
