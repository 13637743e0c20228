// SPDX-License-Identifier: GPL-2.0
#include <linux/kdebug.h>
#include <linux/notifier.h>
#include <linux/reboot.h>

#include "black_box.h"
#include "box_blocks.h"
#include "box_feed.h"
#include "box_memory.h"
#include "compat.h"
#include "extack.h"

static const char *problem; /* why there is no box */
static DEFINE_MUTEX(run_lock); /* for box_run.h */

/* The latest oops. If its task panics, that is for this reason, and on the same stack. */
static struct {
	struct pt_regs regs;
	pid_t pid;
	u64 started_ns;
	bool has_happened;
} oops;

static int note_oops(struct notifier_block *block, unsigned long kind, void *data)
{
	const struct die_args *args = data;

	if (kind == DIE_OOPS && args->regs && !user_mode(args->regs)) {
		oops.regs = *args->regs;
		oops.pid = current->pid;
		oops.started_ns = current->start_time;
		oops.has_happened = true;
	}
	return NOTIFY_DONE;
}

static int note_panic(struct notifier_block *block, unsigned long unused, void *message)
{
	static bool has_begun;
	bool is_oops = oops.has_happened && oops.pid == current->pid &&
		       oops.started_ns == current->start_time;

	/* In a damaged kernel, the walk may be what has panicked again. */
	if (has_begun)
		return NOTIFY_DONE;
	has_begun = true;
	box_run_end(FIELDPROF_BOX_END_PANIC, message);
	box_feed_add_panic(is_oops ? &oops.regs : NULL);
	return NOTIFY_DONE;
}

/* An orderly shutdown ends the collector first. An emergency restart does not come here. */
static int note_reboot(struct notifier_block *block, unsigned long kind, void *command)
{
	u32 samples;

	mutex_lock(&run_lock);
	if (box_feed_state(&samples) & FIELDPROF_BOX_FED_BY_COLLECTOR)
		box_run_end(FIELDPROF_BOX_END_FORCED, "");
	else
		box_run_end_in_order();
	mutex_unlock(&run_lock);
	return NOTIFY_DONE;
}

static struct notifier_block oops_notifier = { .notifier_call = note_oops };
/* Early, as another may hang or reset the board. */
static struct notifier_block panic_notifier = { .notifier_call = note_panic, .priority = INT_MAX };
static struct notifier_block reboot_notifier = { .notifier_call = note_reboot };

static void free_parts(void)
{
	box_feed_exit();
	box_names_exit();
	box_run_exit();
}

void __init black_box_init(void)
{
	problem = box_memory_init();
	if (problem)
		return;
	if (box_run_init())
		goto unmap;
	if (box_names_init() || box_feed_init())
		goto free;
	box_blocks_init();
	register_die_notifier(&oops_notifier);
	atomic_notifier_chain_register(&panic_notifier_list, &panic_notifier);
	register_reboot_notifier(&reboot_notifier);
	return;

free:
	free_parts();
unmap:
	box_memory_exit();
	problem = "out of memory for the black box";
}

void black_box_exit(void)
{
	if (problem)
		return;
	unregister_reboot_notifier(&reboot_notifier);
	atomic_notifier_chain_unregister(&panic_notifier_list, &panic_notifier);
	unregister_die_notifier(&oops_notifier);
	free_parts();
	box_memory_exit();
}

static int set_notes(const struct nlattr *notes, struct netlink_ext_ack *ack)
{
	if (!notes)
		return refuse(ack, -EINVAL, "notes are needed");
	if (nla_len(notes) > FIELDPROF_BOX_NOTES_BYTES)
		return refuse(ack, -E2BIG, "the notes are too long");
	box_run_set_notes(nla_data(notes), nla_len(notes));
	return 0;
}

int black_box_command(struct genl_info *info)
{
	int result = 1;

	if (problem) {
		info->extack->_msg = problem;
		return -ENODEV;
	}
	mutex_lock(&run_lock);
	switch (info->genlhdr->cmd) {
	case FIELDPROF_CMD_BOX_READ:
		if (!box_run.found)
			result = refuse(info->extack, -ENOENT, "no earlier run is left");
		break;
	case FIELDPROF_CMD_BOX_DROP:
		box_run_drop_found();
		box_blocks_drop_earlier();
		result = 0;
		break;
	case FIELDPROF_CMD_BOX_NOTE:
		result = set_notes(info->attrs[FIELDPROF_A_DATA], info->extack);
		break;
	}
	mutex_unlock(&run_lock);
	return result;
}

static int put_info(struct sk_buff *skb, u32 found_bytes)
{
	struct fieldprof_box_info info = {
		.address = box_memory.address,
		.anchor = box_run.anchor,
		.kernel_stamp = box_run.kernel_stamp,
		.bytes = box_memory.bytes,
		.block_bytes = box_run.blocks.count * BOX_BLOCK_BYTES,
		.found_bytes = found_bytes,
	};

	info.state = box_feed_state(&info.samples);
	memcpy(info.id, box_run.id, sizeof(info.id));
	return nla_put(skb, FIELDPROF_A_DATA, sizeof(info), &info);
}

static int put_piece(struct sk_buff *skb, u32 found_bytes, const struct nlattr *given)
{
	const u32 offset = min(given ? nla_get_u32(given) : 0, found_bytes);

	return nla_put(skb, FIELDPROF_A_DATA, min(found_bytes - offset, FIELDPROF_BOX_PIECE_BYTES),
		       box_run.found + offset);
}

int black_box_put_reply(void *context, struct sk_buff *skb)
{
	const struct genl_info *info = context;
	u32 found_bytes;
	int err;

	mutex_lock(&run_lock);
	found_bytes = box_run.found ? box_memory.bytes : 0;
	if (info->genlhdr->cmd == FIELDPROF_CMD_BOX_INFO)
		err = put_info(skb, found_bytes);
	else
		err = put_piece(skb, found_bytes, info->attrs[FIELDPROF_A_OFFSET]);
	mutex_unlock(&run_lock);
	return err;
}
