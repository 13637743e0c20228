/* SPDX-License-Identifier: GPL-2.0 */
/* collect/control_socket.h: the socket in a collector's folder, through which its owner marks and asks. */
#ifndef COLLECT_CONTROL_SOCKET_H
#define COLLECT_CONTROL_SOCKET_H

#include "collect/marker.h"

/* Changes with the two structs below, since a collector may outlive an upgrade. */
#define CONTROL_VERSION 1
#define CONTROL_PATIENCE_S 30 /* for an answer */

enum control_verb {
	CONTROL_STATUS,
	CONTROL_MARK
};

struct control_request {
	u32 version;
	u32 verb;
	char text[MARK_MAX_BYTES + 1];
};

/* The sums are since the collector started, or took up its folder. */
struct control_reply {
	u64 uptime_ns;
	u64 cpu_ns;
	u64 rss_kib;
	u64 quota_bytes;
	u64 written_bytes;
	u64 syncs;
	u64 dropped_samples;
	u32 pid;
	char source[12]; /* empty while there is none */
	struct error refusal; /* of the request; this and the next have the code 0 if all is well */
	struct error trouble; /* what keeps it from sampling or storing */
};

typedef void control_handler(void *context, const struct control_request *request,
			     struct control_reply *reply);

struct control;

/* Only for the holder of the folder's lock. Requests make @epoll_fd readable. */
struct control *control_new(const char *dir, int epoll_fd);
/* Takes NULL. */
void control_free(struct control *control);
/* Makes the socket, unless it is there. A folder that is full or read-only may refuse. */
int control_listen(struct control *control, struct error *err);
/* Answers the requests that have come, and never waits for one. */
void control_serve(struct control *control, control_handler *handle, void *context);

/* Fails with -ESRCH if no collector listens in @dir, or with the collector's refusal. */
int control_ask(const char *dir, enum control_verb verb, const char *text,
		struct control_reply *reply, struct error *err);

#endif
