// SPDX-License-Identifier: GPL-2.0
#include <linux/log2.h>
#include <linux/mm.h>
#include <linux/slab.h>
#include <net/sock.h>

#include "extack.h"
#include "request.h"
#include "stack_walk.h"

static const struct nla_policy event_policy[FIELDPROF_EVENT_A_COUNT] = {
	[FIELDPROF_EVENT_A_TYPE] = { .type = NLA_U32 },
	[FIELDPROF_EVENT_A_CONFIG] = { .type = NLA_U64 },
	[FIELDPROF_EVENT_A_CONFIG1] = { .type = NLA_U64 },
	[FIELDPROF_EVENT_A_CONFIG2] = { .type = NLA_U64 },
	[FIELDPROF_EVENT_A_PERIOD] = { .type = NLA_U32 },
	[FIELDPROF_EVENT_A_RATE] = { .type = NLA_U32 },
	[FIELDPROF_EVENT_A_FLAGS] = { .type = NLA_U32 },
	[FIELDPROF_EVENT_A_CPUS] = { .type = NLA_BINARY },
};

static u32 u32_or(const struct nlattr *attr, u32 fallback)
{
	return attr ? nla_get_u32(attr) : fallback;
}

static u64 u64_or_zero(const struct nlattr *attr)
{
	return attr ? nla_get_u64(attr) : 0;
}

int request_check_period(enum fieldprof_trigger trigger, u32 period, struct netlink_ext_ack *ack)
{
	if (period < fieldprof_min_period(trigger))
		return refuse(ack, -ERANGE,
			      "the shortest period is 100 for a counter and 20000 ns for a timer");
	if (period > FIELDPROF_MAX_PERIOD)
		return refuse(ack, -ERANGE, "the longest period is 2^31");
	return 0;
}

static int parse_cpus(struct cpumask *cpus, const struct nlattr *attr, struct netlink_ext_ack *ack)
{
	unsigned int cpu, bits = nla_len(attr) / sizeof(u32) * 32;
	const u32 *words = nla_data(attr);

	for (cpu = 0; cpu < bits; cpu++) {
		if (!(words[cpu / 32] & BIT(cpu % 32)))
			continue;
		if (cpu >= nr_cpu_ids || !cpu_possible(cpu))
			return refuse(ack, -EINVAL, "this machine has no such CPU");
		cpumask_set_cpu(cpu, cpus);
	}
	return cpumask_empty(cpus) ? refuse(ack, -EINVAL, "the set of CPUs is empty") : 0;
}

int request_parse_event(struct event_request *event, const struct nlattr *nest,
			struct netlink_ext_ack *ack)
{
	struct nlattr *attrs[FIELDPROF_EVENT_A_COUNT];
	int err;

	err = nla_parse_nested(attrs, FIELDPROF_EVENT_A_COUNT - 1, nest, event_policy, ack);
	if (err)
		return err;
	if (!attrs[FIELDPROF_EVENT_A_TYPE] || !attrs[FIELDPROF_EVENT_A_CONFIG])
		return refuse(ack, -EINVAL, "an event needs a type and a config");

	event->nest = nest;
	event->type = nla_get_u32(attrs[FIELDPROF_EVENT_A_TYPE]);
	event->config[0] = nla_get_u64(attrs[FIELDPROF_EVENT_A_CONFIG]);
	event->config[1] = u64_or_zero(attrs[FIELDPROF_EVENT_A_CONFIG1]);
	event->config[2] = u64_or_zero(attrs[FIELDPROF_EVENT_A_CONFIG2]);
	event->period = u32_or(attrs[FIELDPROF_EVENT_A_PERIOD], 0);
	event->rate = min_t(u32, u32_or(attrs[FIELDPROF_EVENT_A_RATE], 0), FIELDPROF_MAX_RATE);
	event->flags = u32_or(attrs[FIELDPROF_EVENT_A_FLAGS], 0);
	event->per_cpu = attrs[FIELDPROF_EVENT_A_CPUS];

	if (event->type == PERF_TYPE_TRACEPOINT || event->type == PERF_TYPE_BREAKPOINT)
		return refuse(ack, -EOPNOTSUPP, "tracepoints and breakpoints are not supported");
	if (event->flags & ~FIELDPROF_EVENT_FLAGS)
		return refuse(ack, -EOPNOTSUPP, "unknown event flag; " FIELDPROF_UPDATE_TEXT);
	if (event->period) {
		err = request_check_period(fieldprof_trigger(event->type, event->config[0]),
					   event->period, ack);
		if (err)
			return err;
	}
	if (event->per_cpu)
		return parse_cpus(&event->cpus, attrs[FIELDPROF_EVENT_A_CPUS], ack);
	cpumask_copy(&event->cpus, cpu_possible_mask);
	return 0;
}

static int join_group(struct capture_request *request, unsigned int index,
		      struct netlink_ext_ack *ack)
{
	struct event_request *event = &request->events[index];
	int i;

	event->leader = index;
	if (!(event->flags & FIELDPROF_EVENT_GROUPED))
		return 0;
	if (event->period) {
		event->group = BIT(index);
		return 0;
	}

	for (i = (int)index - 1; i >= 0; i--) {
		struct event_request *leader = &request->events[i];

		if (!leader->group || leader->per_cpu != event->per_cpu ||
		    !cpumask_equal(&leader->cpus, &event->cpus))
			continue;
		if (hweight32(leader->group) == FIELDPROF_MAX_GROUP)
			return refuse(ack, -E2BIG, "a group takes at most 8 events");
		leader->group |= BIT(index);
		event->leader = i;
		return 0;
	}
	return refuse(ack, -EINVAL, "a member needs a leader before it, on the same CPUs");
}

/* A group's handler could not find the other members among a thread's counters. */
static bool needs_filter(const struct event_request *event, u32 flags)
{
	if (event->per_cpu)
		return false;
	return event->flags & FIELDPROF_EVENT_GROUPED ||
	       (event->period && flags & FIELDPROF_CAPTURE_INHERIT);
}

static int parse_events(struct capture_request *request, struct genl_info *info)
{
	struct netlink_ext_ack *ack = info->extack;
	unsigned int counters = 0;
	struct nlattr *attr;
	int left, err;

	nlmsg_for_each_attr(attr, info->nlhdr, GENL_HDRLEN, left) {
		struct event_request *event;

		if (nla_type(attr) != FIELDPROF_A_EVENT)
			continue;
		if (request->nr_events == FIELDPROF_MAX_EVENTS)
			return refuse(ack, -E2BIG, "a capture takes at most 32 events");

		event = &request->events[request->nr_events++];
		err = request_parse_event(event, attr, ack);
		if (!err && !event->per_cpu && !request->nr_tids)
			err = refuse(ack, -EINVAL, "an event needs CPUs or threads to count on");
		if (!err)
			err = join_group(request, request->nr_events - 1, ack);
		if (err) {
			NL_SET_BAD_ATTR(ack, attr);
			return err;
		}
		request->filtered |= needs_filter(event, request->flags);
		counters += event->per_cpu ? cpumask_weight(&event->cpus) : request->nr_tids;
		if (event->period)
			cpumask_or(&request->sampled_cpus, &request->sampled_cpus, &event->cpus);
	}
	if (!request->nr_events)
		return refuse(ack, -EINVAL, "a capture needs an event");
	if (counters > FIELDPROF_MAX_COUNTERS)
		return refuse(ack, -E2BIG, "events times threads or CPUs may be at most 8192");
	return 0;
}

/* A thread may be woken from any CPU, and go on there. Only a filter tells threads apart. */
static void plan_switches(struct capture_request *request)
{
	request->filtered |= !!request->nr_tids;
	cpumask_copy(&request->followed_cpus,
		     request->nr_tids || cpumask_empty(&request->sampled_cpus) ?
			     cpu_possible_mask :
			     &request->sampled_cpus);
	cpumask_copy(&request->sampled_cpus, cpu_possible_mask);
}

static int parse_capture(struct capture_request *request, struct genl_info *info)
{
	const struct nlattr *tids = info->attrs[FIELDPROF_A_TIDS];
	struct netlink_ext_ack *ack = info->extack;
	u32 bytes = u32_or(info->attrs[FIELDPROF_A_RING_BYTES], FIELDPROF_DEFAULT_RING_BYTES);
	int err;

	request->ring_bytes = bytes;
	request->flags = u32_or(info->attrs[FIELDPROF_A_FLAGS], 0);
	if (tids) {
		request->tids = nla_data(tids);
		request->nr_tids = nla_len(tids) / sizeof(u32);
	}

	if (request->flags & ~FIELDPROF_CAPTURE_FLAGS)
		return refuse(ack, -EOPNOTSUPP, "unknown capture flag; " FIELDPROF_UPDATE_TEXT);
	if (request->flags & FIELDPROF_CAPTURE_STACKS && !stack_walk_is_supported())
		return refuse(ack, -EOPNOTSUPP, "the module walks no stacks on this architecture");
	if (request->flags & FIELDPROF_CAPTURE_SWITCH_STACKS &&
	    ~request->flags & (FIELDPROF_CAPTURE_SWITCHES | FIELDPROF_CAPTURE_STACKS))
		return refuse(ack, -EINVAL, "stacks of switches need switches and stacks");
	if (!is_power_of_2(bytes) || bytes < FIELDPROF_MIN_RING_BYTES ||
	    bytes > FIELDPROF_MAX_RING_BYTES)
		return refuse(ack, -ERANGE, "a ring's size is a power of two, 32 KiB to 4 MiB");
	if (READ_ONCE(request->owner.sk->sk_rcvbuf) < FIELDPROF_MIN_RCVBUF)
		return refuse(ack, -ENOBUFS, "the socket needs a receive buffer of 64 KiB or more");
	err = parse_events(request, info);
	if (request->flags & FIELDPROF_CAPTURE_SWITCHES)
		plan_switches(request);
	return err;
}

struct capture_request *request_parse(struct sk_buff *skb, struct genl_info *info)
{
	struct capture_request *request = kvzalloc(sizeof(*request), GFP_KERNEL);
	int err;

	if (!request)
		return ERR_PTR(refuse(info->extack, -ENOMEM, "out of memory"));

	request->owner.sk = NETLINK_CB(skb).sk;
	request->owner.portid = info->snd_portid;
	err = parse_capture(request, info);
	if (err) {
		kvfree(request);
		return ERR_PTR(err);
	}
	return request;
}

struct capture_request *request_resident(u32 period_ns, u32 flags)
{
	struct capture_request *request = kvzalloc(sizeof(*request), GFP_KERNEL);
	struct event_request *event;

	if (!request)
		return NULL;
	request->flags = flags;
	request->ring_bytes = FIELDPROF_MIN_RING_BYTES;
	event = &request->events[request->nr_events++];
	event->type = PERF_TYPE_SOFTWARE;
	event->config[0] = PERF_COUNT_SW_CPU_CLOCK;
	event->period = period_ns;
	event->flags = FIELDPROF_EVENT_JITTER;
	event->per_cpu = true;
	cpumask_copy(&event->cpus, cpu_possible_mask);
	cpumask_copy(&request->sampled_cpus, cpu_possible_mask);
	cpumask_copy(&request->followed_cpus, cpu_possible_mask);
	return request;
}
