// SPDX-License-Identifier: GPL-2.0
#include <linux/file.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <net/sock.h>

#include "black_box.h"
#include "boot_capture.h"
#include "box_feeder.h"
#include "driver_choice.h"
#include "capture.h"
#include "compat.h"
#include "counted_alloc.h"
#include "extack.h"
#include "netlink.h"

/*
 * The socket outlives its entry: a command's sender keeps it open, and then the capture holds it. For
 * the same reason no capture is freed during a command of its owner's.
 */
struct owner {
	struct sock *sk;
	u32 portid;
	struct capture *capture; /* NULL while it starts */
};

static struct genl_family family;
static struct owner owners[FIELDPROF_MAX_CAPTURES];
/* Guards owners[]. Every generic netlink socket on the machine takes it as it closes. */
static DEFINE_SPINLOCK(owners_lock);

/* A NULL @sk finds a free slot. */
static struct owner *owner_find(const struct sock *sk)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(owners); i++)
		if (owners[i].sk == sk)
			return &owners[i];
	return NULL;
}

static struct owner *owner_add(struct sock *sk, struct genl_info *info)
{
	struct owner *owner;

	spin_lock(&owners_lock);
	owner = owner_find(NULL);
	if (owner_find(sk))
		owner = ERR_PTR(refuse(info->extack, -EEXIST, "this socket has a capture already"));
	else if (!owner)
		owner = ERR_PTR(refuse(info->extack, -EBUSY, "16 captures are running already"));
	else
		*owner = (struct owner){ sk, info->snd_portid };
	spin_unlock(&owners_lock);
	return owner;
}

static struct capture *capture_of(const struct sock *sk)
{
	struct capture *capture;
	struct owner *owner;

	spin_lock(&owners_lock);
	owner = owner_find(sk);
	capture = owner ? owner->capture : NULL;
	spin_unlock(&owners_lock);
	return capture;
}

static struct capture *start_capture(struct sk_buff *skb, struct genl_info *info, u64 *started_ns)
{
	struct capture_request *request = request_parse(skb, info);
	struct capture *capture;

	if (IS_ERR(request))
		return ERR_CAST(request);
	request->owner.family = &family;
	capture = capture_start(request, info->extack);
	*started_ns = ktime_get_mono_fast_ns();
	kvfree(request);
	if (!IS_ERR(capture))
		box_feeder_add(capture);
	return capture;
}

/* Without @started_ns it takes over the capture of the boot. */
static int start(struct sk_buff *skb, struct genl_info *info, u64 *started_ns)
{
	struct owner *owner = owner_add(NETLINK_CB(skb).sk, info);
	struct capture *capture;

	if (IS_ERR(owner))
		return PTR_ERR(owner);
	if (!started_ns)
		capture = boot_capture_take(
			&(struct recipient){ &family, owner->sk, owner->portid }, info->extack);
	else
		capture = start_capture(skb, info, started_ns);
	spin_lock(&owners_lock);
	if (IS_ERR(capture))
		*owner = (struct owner){};
	else
		owner->capture = capture;
	spin_unlock(&owners_lock);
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

/* Answers the command with the attributes that @fill adds, which take up to @bytes. */
static noinline int reply(struct genl_info *info, size_t bytes,
			  int (*fill)(void *context, struct sk_buff *skb), void *context)
{
	struct sk_buff *skb = genlmsg_new(bytes, GFP_KERNEL | __GFP_NOWARN);
	void *header;
	int err;

	if (!skb)
		return refuse(info->extack, -ENOMEM, "out of memory");
	header = genlmsg_put_reply(skb, info, &family, 0, info->genlhdr->cmd);
	err = header ? fill(context, skb) : -EMSGSIZE;
	if (err) {
		nlmsg_free(skb);
		if (err == -ENODATA)
			return refuse(info->extack, err, "there are no more samples");
		return refuse(info->extack, -EMSGSIZE, "the reply does not fit");
	}
	genlmsg_end(skb, header);
	return genlmsg_reply(skb, info);
}

struct opened_file {
	char *path;
	int fd; /* negative if there is none */
};

static int put_file(void *context, struct sk_buff *skb)
{
	const struct opened_file *file = context;

	return nla_put_string(skb, FIELDPROF_A_PATH, file->path) ?:
		       file->fd < 0				 ? 0 :
				      nla_put_u32(skb, FIELDPROF_A_FD, file->fd);
}

static int open_file(struct capture *capture, struct genl_info *info)
{
	const struct nlattr *id = info->attrs[FIELDPROF_A_FILE];
	struct file *opened;
	char *path;
	int fd, err;

	if (!id)
		return refuse(info->extack, -EINVAL, "a file's ID is needed");
	path = capture_open_file(capture, nla_get_u32(id), &opened);
	if (path == ERR_PTR(-ESTALE))
		return refuse(info->extack, -ESTALE, "no file has this ID");
	if (IS_ERR(path))
		return refuse(info->extack, PTR_ERR(path), "the file's path is not known yet");

	fd = opened ? get_unused_fd_flags(O_CLOEXEC) : -1;
	err = reply(info, nla_total_size(strlen(path) + 1) + nla_total_size(sizeof(u32)), put_file,
		    &(struct opened_file){ path, fd });
	kfree(path);
	if (fd >= 0 && !err) {
		fd_install(fd, opened);
		return 0;
	}
	if (fd >= 0)
		put_unused_fd(fd);
	if (opened)
		fput(opened);
	return err;
}

struct expected_file {
	int id;
	bool has_tables;
};

static int put_id(void *context, struct sk_buff *skb)
{
	const struct expected_file *file = context;

	return nla_put_u32(skb, FIELDPROF_A_FILE, file->id) ?:
		       file->has_tables && nla_put_flag(skb, FIELDPROF_A_HAS_TABLES);
}

static int expect_file(struct capture *capture, struct genl_info *info)
{
	const struct nlattr *fd = info->attrs[FIELDPROF_A_FD];
	struct expected_file file;

	if (!fd)
		return refuse(info->extack, -EINVAL, "a descriptor is needed");
	file.id = capture_expect_file(capture, nla_get_u32(fd), &file.has_tables, info->extack);
	return file.id < 0 ? file.id : reply(info, 2 * nla_total_size(sizeof(u32)), put_id, &file);
}

static int take_table(struct capture *capture, struct genl_info *info)
{
	struct nlattr *const *attrs = info->attrs;
	const struct nlattr *offset = attrs[FIELDPROF_A_OFFSET], *data = attrs[FIELDPROF_A_DATA];
	struct table_piece piece;

	if (!attrs[FIELDPROF_A_FILE] || !attrs[FIELDPROF_A_PART] || !attrs[FIELDPROF_A_TABLE_BYTES])
		return refuse(info->extack, -EINVAL,
			      "a file, a part and the table's size are needed");
	piece = (struct table_piece){
		.file = nla_get_u32(attrs[FIELDPROF_A_FILE]),
		.part = nla_get_u32(attrs[FIELDPROF_A_PART]),
		.table_bytes = nla_get_u32(attrs[FIELDPROF_A_TABLE_BYTES]),
		.offset = offset ? nla_get_u32(offset) : 0,
		.data = data ? nla_data(data) : "",
		.bytes = data ? nla_len(data) : 0,
	};
	return capture_take_table(capture, &piece, info->extack);
}

static int put_thread(void *context, struct sk_buff *skb)
{
	const struct waiting_thread *thread = context;

	return nla_put(skb, FIELDPROF_A_RECORDS, thread->record->size, thread->record) ?:
		       nla_put_u32(skb, FIELDPROF_A_CPU, thread->cpu);
}

static int find_thread(struct capture *capture, struct genl_info *info)
{
	const struct nlattr *tid = info->attrs[FIELDPROF_A_TID];
	const struct nlattr *stack_bytes = info->attrs[FIELDPROF_A_STACK_BYTES];
	struct waiting_thread thread = { .has_stacks = stack_bytes };
	u32 bytes;
	int err;

	if (!tid)
		return refuse(info->extack, -EINVAL, "a thread's ID is needed");
	thread.stack_bytes = stack_bytes ? nla_get_u32(stack_bytes) : 0;
	if (thread.stack_bytes > FIELDPROF_MAX_FOUND_STACK_BYTES)
		return refuse(info->extack, -ERANGE, "a copy may take 56 KiB at most");
	bytes = thread.stack_bytes + FIELDPROF_FOUND_EXTRA_BYTES;
	thread.record = counted_alloc(bytes, GFP_KERNEL, NUMA_NO_NODE);
	if (!thread.record)
		return refuse(info->extack, -ENOMEM, "out of memory");
	err = capture_find_thread(capture, nla_get_u32(tid), &thread, info->extack) ?:
		      reply(info, nla_total_size(thread.record->size) + nla_total_size(sizeof(u32)),
			    put_thread, &thread);
	counted_free(thread.record, bytes);
	return err;
}

static int put_totals(void *capture, struct sk_buff *skb)
{
	return capture_is_resident(capture) ? boot_capture_flush(skb) : capture_flush(capture, skb);
}

static int put_time(void *time_ns, struct sk_buff *skb)
{
	return nla_put(skb, FIELDPROF_A_TIME, sizeof(u64), time_ns);
}

static int start_and_echo(struct sk_buff *skb, struct genl_info *info)
{
	u64 started_ns;
	int err = start(skb, info, &started_ns);

	if (err || !(info->nlhdr->nlmsg_flags & NLM_F_ECHO))
		return err;
	return reply(info, nla_total_size(sizeof(u64)), put_time, &started_ns);
}

static int put_boot(void *unused, struct sk_buff *skb)
{
	return boot_capture_describe(skb);
}

static int check(struct genl_info *info)
{
	const struct nlattr *nest = info->attrs[FIELDPROF_A_EVENT];
	struct event_request event = {};

	if (!nest)
		return refuse(info->extack, -EINVAL, "an event is needed");
	return request_parse_event(&event, nest, info->extack) ?:
		       driver_choice_check(event.type, event.config[0], info->extack);
}

static int ask_box(struct genl_info *info)
{
	int result = black_box_command(info);

	return result <= 0 ? result :
			     reply(info, nla_total_size(FIELDPROF_BOX_PIECE_BYTES),
				   black_box_put_reply, info);
}

static int handle_command(struct sk_buff *skb, struct genl_info *info)
{
	struct capture *capture;

	/* GENL_ADMIN_PERM would ask for CAP_NET_ADMIN, which has no business with samples. */
	if (!netlink_capable(skb, CAP_PERFMON) && !netlink_capable(skb, CAP_SYS_ADMIN))
		return refuse(info->extack, -EPERM, "CAP_PERFMON or CAP_SYS_ADMIN is needed");
	if (info->genlhdr->cmd == FIELDPROF_CMD_CHECK)
		return check(info);
	if (info->genlhdr->cmd >= FIELDPROF_CMD_BOX_INFO &&
	    info->genlhdr->cmd <= FIELDPROF_CMD_BOX_NOTE)
		return ask_box(info);
	if (info->genlhdr->cmd == FIELDPROF_CMD_START)
		return start_and_echo(skb, info);
	if (info->genlhdr->cmd == FIELDPROF_CMD_TAKE_BOOT)
		return start(skb, info, NULL) ?:
			       reply(info, BOOT_CAPTURE_DESCRIPTION_BYTES, put_boot, NULL);

	capture = capture_of(NETLINK_CB(skb).sk);
	if (!capture)
		return refuse(info->extack, -ENOENT, "this socket has no capture");
	switch (info->genlhdr->cmd) {
	case FIELDPROF_CMD_SET_PERIOD:
		return set_period(capture, info);
	case FIELDPROF_CMD_OPEN:
		return open_file(capture, info);
	case FIELDPROF_CMD_EXPECT:
		return expect_file(capture, info);
	case FIELDPROF_CMD_TABLE:
		return take_table(capture, info);
	case FIELDPROF_CMD_FIND:
		return find_thread(capture, info);
	case FIELDPROF_CMD_FLUSH:
		return reply(info, capture_flush_bytes(capture), put_totals, capture);
	default:
		box_feeder_stop(capture, false);
		return 0;
	}
}

static int socket_released(struct notifier_block *block, unsigned long action, void *data)
{
	const struct netlink_notify *closed = data;
	struct capture *capture = NULL;
	unsigned int i;

	if (action != NETLINK_URELEASE || closed->protocol != NETLINK_GENERIC ||
	    !net_eq(closed->net, &init_net))
		return NOTIFY_DONE;

	spin_lock(&owners_lock);
	for (i = 0; !capture && i < ARRAY_SIZE(owners); i++) {
		struct owner *owner = &owners[i];

		/* The port is free before this runs, so a live owner may have it by now. */
		if (owner->capture && owner->portid == closed->portid &&
		    sock_flag(owner->sk, SOCK_DEAD)) {
			capture = owner->capture;
			*owner = (struct owner){};
		}
	}
	spin_unlock(&owners_lock);

	/* This may drop the module's last reference. Unregistering the notifier waits for us. */
	if (capture && capture_is_resident(capture)) {
		boot_capture_release();
	} else if (capture) {
		box_feeder_stop(capture, true);
		capture_free(capture);
	}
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
	[FIELDPROF_A_FILE] = { .type = NLA_U32 },
	[FIELDPROF_A_FD] = { .type = NLA_U32 },
	[FIELDPROF_A_PART] = { .type = NLA_U32 },
	[FIELDPROF_A_TABLE_BYTES] = { .type = NLA_U32 },
	[FIELDPROF_A_OFFSET] = { .type = NLA_U32 },
	[FIELDPROF_A_DATA] = { .type = NLA_BINARY },
	[FIELDPROF_A_TID] = { .type = NLA_U32 },
	[FIELDPROF_A_STACK_BYTES] = { .type = NLA_U32 },
};

static const struct genl_ops ops[] = {
	{ .cmd = FIELDPROF_CMD_START, .doit = handle_command },
	{ .cmd = FIELDPROF_CMD_SET_PERIOD, .doit = handle_command },
	{ .cmd = FIELDPROF_CMD_FLUSH, .doit = handle_command },
	{ .cmd = FIELDPROF_CMD_STOP, .doit = handle_command },
	{ .cmd = FIELDPROF_CMD_CHECK, .doit = handle_command },
	{ .cmd = FIELDPROF_CMD_OPEN, .doit = handle_command },
	{ .cmd = FIELDPROF_CMD_TABLE, .doit = handle_command },
	{ .cmd = FIELDPROF_CMD_EXPECT, .doit = handle_command },
	{ .cmd = FIELDPROF_CMD_FIND, .doit = handle_command },
	{ .cmd = FIELDPROF_CMD_BOX_INFO, .doit = handle_command },
	{ .cmd = FIELDPROF_CMD_BOX_READ, .doit = handle_command },
	{ .cmd = FIELDPROF_CMD_BOX_DROP, .doit = handle_command },
	{ .cmd = FIELDPROF_CMD_BOX_NOTE, .doit = handle_command },
	{ .cmd = FIELDPROF_CMD_TAKE_BOOT, .doit = handle_command },
};

static struct genl_family family __ro_after_init = {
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
	err = genl_register_family(&family);
	if (err)
		netlink_unregister_notifier(&release_notifier);
	return err;
}

void fieldprof_netlink_exit(void)
{
	genl_unregister_family(&family);
	netlink_unregister_notifier(&release_notifier);
}
