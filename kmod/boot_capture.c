// SPDX-License-Identifier: GPL-2.0
/*
 * No unwind table is loaded yet, so a user stack takes a copy of some kilobytes. Samples get one,
 * and so does a wait that lasts through a tick. Once half of the log is used, none does.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/mm.h>
#include <linux/module.h>
#include <linux/pid_namespace.h>
#include <linux/sizes.h>
#include <net/sock.h>

#include "boot_capture.h"
#include "compat.h"
#include "counted_alloc.h"
#include "extack.h"
#include "long_waits.h"
#include "record_log.h"
#include "stack_walk.h"

#define TICK_JIFFIES (HZ / 4)
#define MAX_HZ 10000
#define MAX_KEEP_S (24 * 60 * 60)
/* Such a record fits in a message. */
#define FOUND_STACK_BYTES (RING_CHUNK_FILL - FIELDPROF_FOUND_EXTRA_BYTES)

static bool is_wanted;
module_param_named(boot, is_wanted, bool, 0444);
MODULE_PARM_DESC(boot, "sample at once, for 'record -a' or 'collect'");

static unsigned int boot_hz = 97;
module_param(boot_hz, uint, 0444);
MODULE_PARM_DESC(boot_hz, "its rate on each CPU (97)");

static unsigned int boot_mb = 32;
module_param(boot_mb, uint, 0444);
MODULE_PARM_DESC(boot_mb, "its memory in MiB (32)");

static unsigned int boot_keep_s = 600;
module_param(boot_keep_s, uint, 0444);
MODULE_PARM_DESC(boot_keep_s, "seconds until it is dropped (600)");

static char *boot_state = "off";

static int set_state(const char *text, const struct kernel_param *param)
{
	return -EPERM;
}

module_param_call(boot_state, set_state, param_get_charp, &boot_state, 0444);
MODULE_PARM_DESC(boot_state, "read-only: what has become of it");

struct boot_capture {
	struct capture *capture;
	struct recipient taker; /* has no socket until one comes */
	u64 started_ns;
	u64 sent_ns; /* of the last flush that the taker has */
	unsigned long expiry_jiffies;
	unsigned long looked_jiffies; /* for long waits */
	struct long_waits waits;
	u64 found[RING_CHUNK_FILL / sizeof(u64)];
};

/* Guards @boot, which is NULL unless there is something to take or to send. */
static DEFINE_MUTEX(boot_lock);
static struct boot_capture *boot;
static DEFINE_RECORD_LOG(boot_log);

static void tick(struct work_struct *work);
static DECLARE_DELAYED_WORK(tick_work, tick);

static u32 period_ns(void)
{
	return NSEC_PER_SEC / boot_hz;
}

static void log_long_waits(void)
{
	unsigned int i, count;

	if (jiffies - boot->looked_jiffies < TICK_JIFFIES)
		return;
	boot->looked_jiffies = jiffies;
	count = long_waits_look(&boot->waits);
	for (i = 0; i < count; i++) {
		struct waiting_thread thread = { .record = (void *)boot->found,
						 .has_stacks = true,
						 .stack_bytes = FOUND_STACK_BYTES };

		if (!capture_find_thread(boot->capture, boot->waits.found[i], &thread, NULL))
			record_log_add(&boot_log, thread.cpu, thread.record, thread.record->size);
	}
}

static void log_flush(void)
{
	struct sk_buff *skb = alloc_skb(capture_flush_bytes(boot->capture), GFP_KERNEL);

	if (skb && !capture_flush(boot->capture, skb))
		record_log_add(&boot_log, RECORD_LOG_FLUSH, skb->data, skb->len);
	consume_skb(skb);
}

static void free_all(void)
{
	struct log_entry *entry;

	if (!boot)
		return;
	if (boot->capture)
		capture_free(boot->capture);
	while ((entry = record_log_peek(&boot_log)))
		record_log_drop(&boot_log, entry);
	counted_free(boot, sizeof(*boot));
	boot = NULL;
}

/* Returns the time until the next tick, or 0 if none is needed. */
static unsigned long tend(void)
{
	const long left = boot->expiry_jiffies - jiffies;
	bool has_room = READ_ONCE(boot_log.bytes) < boot_log.max_bytes / 2;

	if (!boot->taker.sk && left <= 0) {
		pr_info("nobody has taken the boot's samples within %u s\n", boot_keep_s);
		boot_state = "expired";
		free_all();
		return 0;
	}
	if (READ_ONCE(boot_log.has_ended)) {
		capture_stop(boot->capture);
		if (boot->taker.sk)
			return 0;
		boot_state = "full";
		return left;
	}
	capture_limit_copies(boot->capture, has_room ? RING_COPIES_SAMPLES : RING_COPIES_NONE);
	if (has_room)
		log_long_waits();
	log_flush();
	return TICK_JIFFIES;
}

static void tick(struct work_struct *work)
{
	unsigned long delay;

	mutex_lock(&boot_lock);
	delay = boot ? tend() : 0;
	if (delay)
		queue_delayed_work(system_power_efficient_wq, &tick_work, delay);
	mutex_unlock(&boot_lock);
}

/* The taker sees only the modules that are left, and would name their code for what was there. */
static int module_changed(struct notifier_block *block, unsigned long state, void *data)
{
#ifdef CONFIG_MODULES
	const struct module *module = data;
	struct module_part init = compat_module_init(module), code = compat_module_code(module);

	if (state == MODULE_STATE_COMING)
		return NOTIFY_DONE;
	mutex_lock(&boot_lock);
	if (boot) {
		log_flush();
		record_log_forget_code(&boot_log, init.start, init.bytes);
		if (state == MODULE_STATE_GOING)
			record_log_forget_code(&boot_log, code.start, code.bytes);
	}
	mutex_unlock(&boot_lock);
#endif
	return NOTIFY_DONE;
}

static struct notifier_block module_notifier = { .notifier_call = module_changed };

static int __init start_capture(void)
{
	u32 flags = FIELDPROF_CAPTURE_TIMES | FIELDPROF_CAPTURE_SWITCHES | FIELDPROF_CAPTURE_ARGS;
	struct capture_request *request;
	struct capture *capture;

	if (stack_walk_is_supported())
		flags |= FIELDPROF_CAPTURE_STACKS | FIELDPROF_CAPTURE_SWITCH_STACKS;
	request = request_resident(period_ns(), flags);
	if (!request)
		return -ENOMEM;
	request->log = &boot_log;
	request->ring_bytes = FIELDPROF_DEFAULT_RING_BYTES;
	boot->started_ns = boot->sent_ns = ktime_get_mono_fast_ns();
	capture = capture_start(request, NULL);
	kvfree(request);
	if (IS_ERR(capture))
		return PTR_ERR(capture);
	boot->capture = capture;
	capture_limit_copies(capture, RING_COPIES_SAMPLES);
	return 0;
}

void __init boot_capture_start(void)
{
	const unsigned long share_mb = totalram_pages() / FIELDPROF_RAM_SHARE / (SZ_1M / PAGE_SIZE);
	int err;

	if (!is_wanted)
		return;
	boot_state = "failed";
	if (!boot_hz || boot_hz > MAX_HZ || !boot_mb || !boot_keep_s || boot_keep_s > MAX_KEEP_S) {
		pr_err("cannot sample the boot: boot_hz takes 1 to %d, boot_keep_s 1 to %d, and boot_mb 1 or more\n",
		       MAX_HZ, MAX_KEEP_S);
		return;
	}
	boot_mb = min_t(unsigned long, boot_mb, share_mb);
	boot_log.max_bytes = (size_t)boot_mb * SZ_1M;
	boot = counted_alloc(sizeof(*boot), GFP_KERNEL | __GFP_ZERO, NUMA_NO_NODE);
	err = boot ? start_capture() : -ENOMEM;
	if (err) {
		pr_err("cannot sample the boot: error %d\n", err);
		free_all();
		return;
	}
	boot->expiry_jiffies = jiffies + boot_keep_s * HZ;
	boot_state = "sampling";
}

void __init boot_capture_init(void)
{
	if (!boot)
		return;
	register_module_notifier(&module_notifier);
	record_log_set_flusher(&boot_log, &tick_work);
	queue_delayed_work(system_power_efficient_wq, &tick_work, 0);
}

void boot_capture_exit(void)
{
	unregister_module_notifier(&module_notifier);
	record_log_set_flusher(&boot_log, NULL);
	cancel_delayed_work_sync(&tick_work);
	free_all();
}

struct capture *boot_capture_take(const struct recipient *taker, struct netlink_ext_ack *ack)
{
	struct capture *capture;

	mutex_lock(&boot_lock);
	/* The samples have the IDs of the initial namespace. */
	if (!boot || boot->taker.sk || task_active_pid_ns(current) != &init_pid_ns ||
	    !try_module_get(THIS_MODULE)) {
		capture =
			ERR_PTR(refuse(ack, -ENODATA, "there are no samples of the boot to take"));
	} else {
		sock_hold(taker->sk);
		boot->taker = *taker;
		boot_state = "taken";
		capture = boot->capture;
	}
	mutex_unlock(&boot_lock);
	return capture;
}

int boot_capture_describe(struct sk_buff *reply)
{
	return nla_put(reply, FIELDPROF_A_TIME, sizeof(u64), &boot->started_ns) ?:
		       nla_put_u32(reply, FIELDPROF_A_PERIOD, period_ns());
}

/* Returns the oldest entry that it has not sent, or NULL if there is none. */
static struct log_entry *send_records(void)
{
	struct log_entry *entry;

	while ((entry = record_log_peek(&boot_log)) && entry->cpu != RECORD_LOG_FLUSH &&
	       !delivery_send(&boot->taker, entry->cpu, entry->data, entry->bytes))
		record_log_drop(&boot_log, entry);
	return entry;
}

int boot_capture_flush(struct sk_buff *reply)
{
	struct log_entry *entry;
	int err = 0;

	mutex_lock(&boot_lock);
	entry = send_records();
	if (!entry) {
		log_flush();
		entry = send_records();
	}
	if (entry && entry->cpu == RECORD_LOG_FLUSH) {
		skb_put_data(reply, entry->data, entry->bytes);
		/* The time comes last. */
		memcpy(&boot->sent_ns, skb_tail_pointer(reply) - sizeof(u64), sizeof(u64));
		record_log_drop(&boot_log, entry);
	} else if (entry || !READ_ONCE(boot_log.has_ended)) {
		err = nla_put(reply, FIELDPROF_A_TIME, sizeof(u64), &boot->sent_ns);
	} else {
		err = -ENODATA;
	}
	mutex_unlock(&boot_lock);
	return err;
}

void boot_capture_release(void)
{
	mutex_lock(&boot_lock);
	sock_put(boot->taker.sk);
	free_all();
	mutex_unlock(&boot_lock);
	module_put(THIS_MODULE);
}
