/* SPDX-License-Identifier: GPL-2.0 */
/* request.h: parses the START command, and checks it against the module's limits. */
#ifndef FIELDPROF_REQUEST_H
#define FIELDPROF_REQUEST_H

#include <linux/cpumask.h>
#include <net/genetlink.h>

#include "fieldprof_netlink.h"

struct event_request {
	const struct nlattr *nest; /* for an extended ack to point at */
	u64 config[3];
	u32 type;
	u32 period;
	u32 rate; /* that the module is to hold, or 0 */
	u32 flags;
	u32 group; /* if it leads one: a bit for the index of each event in it */
	unsigned int leader; /* the event whose samples carry its counts: itself, or its leader */
	bool per_cpu;
	struct cpumask cpus; /* where it may fire: every possible CPU if it follows threads */
};

struct capture;
struct record_log;

/* The socket that a capture's records go to. */
struct recipient {
	const struct genl_family *family;
	struct sock *sk;
	u32 portid;
};

/* Points into the message, so it lives no longer than the command. */
struct capture_request {
	struct recipient owner; /* without a socket the capture is resident: the module owns it */
	/* These three are for a resident capture. */
	struct record_log *log; /* takes its records; with none, its rings are never read */
	struct capture *predecessor; /* if it starts, it takes this one's files and tables */
	bool rests_when_idle; /* see idle_rest.h */

	u32 flags;
	u32 ring_bytes;
	const u32 *tids;
	unsigned int nr_tids;
	bool filtered; /* events follow the threads by way of counters on CPUs, and a task filter */
	struct cpumask sampled_cpus; /* these get a ring */
	struct cpumask followed_cpus; /* on others, all switches are of outsiders */
	unsigned int nr_events;
	struct event_request events[FIELDPROF_MAX_EVENTS];
};

/* Returns a request to kvfree(), or an ERR_PTR() with the extended ack set. */
struct capture_request *request_parse(struct sk_buff *skb, struct genl_info *info);

/* For cpu-clock on all CPUs, with the smallest rings. Returns a request to kvfree(), or NULL. */
struct capture_request *request_resident(u32 period_ns, u32 flags);

/* Fills in a zeroed @event from one FIELDPROF_A_EVENT. */
int request_parse_event(struct event_request *event, const struct nlattr *nest,
			struct netlink_ext_ack *ack);

int request_check_period(enum fieldprof_trigger trigger, u32 period, struct netlink_ext_ack *ack);

/* Makes a counter on a thread heed the capture's @flags. */
static inline void request_follow_threads(struct perf_event_attr *attr, u32 flags)
{
	attr->inherit = !!(flags & FIELDPROF_CAPTURE_INHERIT);
	attr->enable_on_exec = !!(flags & FIELDPROF_CAPTURE_ON_EXEC);
	attr->disabled = attr->enable_on_exec;
}

#endif
