// SPDX-License-Identifier: GPL-2.0
#include <linux/mm.h>
#include <linux/sizes.h>
#include <net/genetlink.h>
#include <net/sock.h>

#include "delivery.h"
#include "deferred_walk.h"
#include "record_log.h"

#define RETRY_JIFFIES (HZ / 20)
#define MAX_QUEUED_BYTES SZ_1M

static atomic_long_t ring_pages;

static bool socket_has_room(const struct sock *sk)
{
	/* A closed socket's port may already belong to somebody else. */
	if (sock_flag(sk, SOCK_DEAD))
		return false;
	return sk_rmem_alloc_get(sk) < min(READ_ONCE(sk->sk_rcvbuf) / 2, MAX_QUEUED_BYTES);
}

int delivery_send(const struct recipient *to, int cpu, const void *records, u32 len)
{
	struct sk_buff *skb;
	void *header;

	if (!socket_has_room(to->sk))
		return -EAGAIN;
	skb = genlmsg_new(nla_total_size(len) + nla_total_size(sizeof(u32)),
			  GFP_KERNEL | __GFP_NOWARN | __GFP_NORETRY);
	if (!skb)
		return -ENOMEM;

	header = genlmsg_put(skb, 0, 0, to->family, 0, FIELDPROF_CMD_SAMPLES);
	if (!header || nla_put(skb, FIELDPROF_A_RECORDS, len, records) ||
	    nla_put_u32(skb, FIELDPROF_A_CPU, cpu)) {
		nlmsg_free(skb);
		return -EMSGSIZE;
	}
	genlmsg_end(skb, header);
	return genlmsg_unicast(sock_net(to->sk), skb, to->portid);
}

/* Records stay in the ring until they are sent, so only a full ring ever loses any. */
static int send_chunk(struct delivery *delivery, int cpu)
{
	struct ring *ring = per_cpu_ptr(delivery->rings, cpu);
	void *records;
	u32 len;
	int err = 0;

	records = ring_peek(ring, ring->goal, &len);
	deferred_walk_finish(ring, records, len);
	if (len && delivery->log)
		record_log_add(delivery->log, cpu, records, len);
	else if (len)
		err = delivery_send(&delivery->owner, cpu, records, len);
	if (!err)
		ring_consume(ring, ring->goal);
	return err;
}

/* Takes a chunk from each CPU in turn, so that a slow reader starves none of them. */
static int send_committed(struct delivery *delivery)
{
	bool sent = true;
	int cpu, err;

	for_each_possible_cpu(cpu) {
		struct ring *ring = per_cpu_ptr(delivery->rings, cpu);

		ring->goal = ring_head(ring);
	}
	while (sent) {
		sent = false;
		for_each_possible_cpu(cpu) {
			struct ring *ring = per_cpu_ptr(delivery->rings, cpu);

			if (!ring_has_before(ring, ring->goal))
				continue;
			err = send_chunk(delivery, cpu);
			if (err)
				return err;
			sent = true;
		}
		cond_resched();
	}
	return 0;
}

bool delivery_flush(struct delivery *delivery)
{
	int err;

	mutex_lock(&delivery->lock);
	err = send_committed(delivery);
	mutex_unlock(&delivery->lock);
	return !err;
}

static void delivery_work(struct work_struct *work)
{
	struct delivery *delivery = container_of(to_delayed_work(work), struct delivery, work);

	/* A full ring fills no more chunks, so nothing else would wake the worker. */
	if (!delivery_flush(delivery))
		queue_delayed_work(system_power_efficient_wq, &delivery->work, RETRY_JIFFIES);
}

/* Context: IRQ. The handler itself may be an NMI, or hold the scheduler's locks. */
static void delivery_wake(struct irq_work *wake)
{
	struct delivery *delivery = container_of(wake, struct delivery, wake);

	if (delivery->owner.sk || delivery->log)
		mod_delayed_work(system_power_efficient_wq, &delivery->work, 0);
}

static void free_rings(struct delivery *delivery)
{
	int cpu;

	for_each_possible_cpu(cpu)
		ring_destroy(per_cpu_ptr(delivery->rings, cpu));
	free_percpu(delivery->rings);
}

int delivery_init(struct delivery *delivery, const struct capture_request *request)
{
	const struct cpumask *cpus = &request->sampled_cpus;
	int cpu, err = -EDQUOT;

	delivery->owner = request->owner;
	delivery->log = request->log;
	delivery->pages = cpumask_weight(cpus) * DIV_ROUND_UP(request->ring_bytes, PAGE_SIZE);
	init_irq_work(&delivery->wake, delivery_wake);
	INIT_DELAYED_WORK(&delivery->work, delivery_work);
	mutex_init(&delivery->lock);

	if (atomic_long_add_return(delivery->pages, &ring_pages) >
	    totalram_pages() / FIELDPROF_RAM_SHARE)
		goto uncharge;

	err = -ENOMEM;
	delivery->rings = alloc_percpu(struct ring);
	if (!delivery->rings)
		goto uncharge;
	for_each_cpu(cpu, cpus) {
		err = ring_init(per_cpu_ptr(delivery->rings, cpu), cpu, request->ring_bytes,
				request->flags, &delivery->wake);
		if (err)
			goto free_rings;
	}
	if (delivery->owner.sk)
		sock_hold(delivery->owner.sk);
	return 0;

free_rings:
	free_rings(delivery);
uncharge:
	atomic_long_sub(delivery->pages, &ring_pages);
	return err;
}

void delivery_destroy(struct delivery *delivery)
{
	irq_work_sync(&delivery->wake);
	cancel_delayed_work_sync(&delivery->work);
	if (delivery->owner.sk)
		sock_put(delivery->owner.sk);
	free_rings(delivery);
	atomic_long_sub(delivery->pages, &ring_pages);
}
