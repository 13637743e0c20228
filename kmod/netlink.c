// SPDX-License-Identifier: GPL-2.0
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <net/sock.h>

#include "backend.h"
#include "capture.h"
#include "compat.h"
#include "netlink.h"

/* The capture holds a reference on the socket, so the pointer cannot come to mean another. */
struct owner {
	struct sock *sk;
	u32 portid;
	struct capture *capture;
};

static struct owner owners[FIELDPROF_MAX_CAPTURES];
/* Guards owners[], and is held through each command. */
static DEFINE_MUTEX(owners_lock);

/* A NULL @sk finds a free slot. */
static struct owner *owner_find(const struct sock *sk)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(owners); i++)
		if (owners[i].sk == sk)
			return &owners[i];
	return NULL;
}

static int start(struct sk_buff *skb, struct genl_info *info)
{
	struct owner *owner = owner_find(NULL);
	struct capture_request *request;
	struct capture *capture;

	if (!owner)
		return refuse(info->extack, -EBUSY, "16 captures are running already");

	request = request_parse(skb, info);
	if (IS_ERR(request))
		return PTR_ERR(request);
	capture = capture_start(request, info->extack);
	if (!IS_ERR(capture))
		*owner = (struct owner){ request->sk, request->portid, capture };
	kvfree(request);
	return PTR_ERR_OR_ZERO(capture);
}

static int set_period(struct capture *capture, struct genl_info *info)
{
	const struct nlattr *index = info->attrs[FIELDPROF_A_EVENT_INDEX];
	const struct nlattr *period = info->attrs[FIELDPROF_A_PERIOD];

	if (!index || !period)
		return refuse(info->extack, -EINVAL, "an event index and a period are needed");
	return capture_set_period(capture, nla_get_u32(index), nla_get_u32(period), info->extack);
}

static int teach(struct capture *capture, struct genl_info *info)
{
	const struct nlattr *rules = info->attrs[FIELDPROF_A_RULES];

	return capture_teach(capture, rules ? nla_data(rules) : NULL, rules ? nla_len(rules) : 0,
			     nla_get_flag(info->attrs[FIELDPROF_A_FORGET]), info->extack);
}

static int flush(struct capture *capture, struct genl_info *info)
{
	struct sk_buff *reply;
	void *header;

	reply = genlmsg_new(capture_flush_bytes(capture), GFP_KERNEL | __GFP_NOWARN);
	if (!reply)
		return refuse(info->extack, -ENOMEM, "out of memory");

	header = genlmsg_put_reply(reply, info, &fieldprof_family, 0, FIELDPROF_CMD_FLUSH);
	if (!header || capture_flush(capture, reply)) {
		nlmsg_free(reply);
		return refuse(info->extack, -EMSGSIZE, "the totals do not fit the reply");
	}
	genlmsg_end(reply, header);
	return genlmsg_reply(reply, info);
}

static int check(struct genl_info *info)
{
	const struct nlattr *nest = info->attrs[FIELDPROF_A_EVENT];
	struct event_request event = {};

	if (!nest)
		return refuse(info->extack, -EINVAL, "an event is needed");
	return request_parse_event(&event, nest, info->extack) ?:
		       backend_check(event.type, event.config[0], info->extack);
}

static int run_command(struct sk_buff *skb, struct genl_info *info)
{
	struct owner *owner = owner_find(NETLINK_CB(skb).sk);

	if (info->genlhdr->cmd == FIELDPROF_CMD_CHECK)
		return check(info);
	if (info->genlhdr->cmd == FIELDPROF_CMD_START)
		return owner ? refuse(info->extack, -EEXIST, "this socket has a capture already") :
			       start(skb, info);
	if (!owner)
		return refuse(info->extack, -ENOENT, "this socket has no capture");

	switch (info->genlhdr->cmd) {
	case FIELDPROF_CMD_SET_PERIOD:
		return set_period(owner->capture, info);
	case FIELDPROF_CMD_TEACH:
		return teach(owner->capture, info);
	case FIELDPROF_CMD_FLUSH:
		return flush(owner->capture, info);
	default:
		capture_stop(owner->capture);
		return 0;
	}
}

static int handle_command(struct sk_buff *skb, struct genl_info *info)
{
	int err;

	/* GENL_ADMIN_PERM would ask for CAP_NET_ADMIN, which has no business with samples. */
	if (!netlink_capable(skb, CAP_PERFMON) && !netlink_capable(skb, CAP_SYS_ADMIN))
		return refuse(info->extack, -EPERM, "CAP_PERFMON or CAP_SYS_ADMIN is needed");

	mutex_lock(&owners_lock);
	err = run_command(skb, info);
	mutex_unlock(&owners_lock);
	return err;
}

static int socket_released(struct notifier_block *block, unsigned long action, void *data)
{
	const struct netlink_notify *closed = data;
	struct capture *capture = NULL;
	unsigned int i;

	if (action != NETLINK_URELEASE || closed->protocol != NETLINK_GENERIC ||
	    !net_eq(closed->net, &init_net))
		return NOTIFY_DONE;

	mutex_lock(&owners_lock);
	for (i = 0; !capture && i < ARRAY_SIZE(owners); i++) {
		struct owner *owner = &owners[i];

		/* The port is free before this runs, so a live owner may have it by now. */
		if (owner->sk && owner->portid == closed->portid &&
		    sock_flag(owner->sk, SOCK_DEAD)) {
			capture = owner->capture;
			*owner = (struct owner){};
		}
	}
	mutex_unlock(&owners_lock);

	/* This may drop the module's last reference. Unregistering the notifier waits for us. */
	if (capture)
		capture_free(capture);
	return NOTIFY_DONE;
}

static struct notifier_block release_notifier = { .notifier_call = socket_released };

static const struct nla_policy policy[FIELDPROF_A_COUNT] = {
	[FIELDPROF_A_EVENT] = { .type = NLA_NESTED },
	[FIELDPROF_A_TIDS] = { .type = NLA_BINARY },
	[FIELDPROF_A_FLAGS] = { .type = NLA_U32 },
	[FIELDPROF_A_RING_BYTES] = { .type = NLA_U32 },
	[FIELDPROF_A_EVENT_INDEX] = { .type = NLA_U32 },
	[FIELDPROF_A_PERIOD] = { .type = NLA_U32 },
	[FIELDPROF_A_RULES] = { .type = NLA_BINARY },
	[FIELDPROF_A_FORGET] = { .type = NLA_FLAG },
};

static const struct genl_ops ops[] = {
	{ .cmd = FIELDPROF_CMD_START, .doit = handle_command },
	{ .cmd = FIELDPROF_CMD_SET_PERIOD, .doit = handle_command },
	{ .cmd = FIELDPROF_CMD_FLUSH, .doit = handle_command },
	{ .cmd = FIELDPROF_CMD_STOP, .doit = handle_command },
	{ .cmd = FIELDPROF_CMD_TEACH, .doit = handle_command },
	{ .cmd = FIELDPROF_CMD_CHECK, .doit = handle_command },
};

struct genl_family fieldprof_family __ro_after_init = {
	.name = FIELDPROF_GENL_NAME,
	.version = FIELDPROF_GENL_VERSION,
	.module = THIS_MODULE,
	.maxattr = FIELDPROF_A_COUNT - 1,
	.policy = policy,
	.ops = ops,
	.n_ops = ARRAY_SIZE(ops),
	/* Starting thousands of counters must not hold up every other family. */
	.parallel_ops = true,
};

int __init fieldprof_netlink_init(void)
{
	int err = netlink_register_notifier(&release_notifier);

	if (err)
		return err;
	err = genl_register_family(&fieldprof_family);
	if (err)
		netlink_unregister_notifier(&release_notifier);
	return err;
}

void fieldprof_netlink_exit(void)
{
	genl_unregister_family(&fieldprof_family);
	netlink_unregister_notifier(&release_notifier);
}
