// SPDX-License-Identifier: GPL-2.0
/*
 * Two system PMUs, imx8_ddr0 and imx8_ddr1, that look like the i.MX 8M's DDR controllers. Each
 * has four counters, and both count alike:
 *
 *	cycles		1,000,000,000 a second
 *	read-cycles	  100,000,000 a second
 *	write-cycles	   25,000,000 a second
 *	axid-read	1,600,000,000 a second, whatever axi_id and axi_mask say
 *	axid-write	  400,000,000 a second
 *	scaled		1,048,576 as soon as it starts, which its scale makes 64 MiB
 *	scaled-half	the same, and it runs for half of the time that it is enabled
 */
#include <linux/math64.h>
#include <linux/module.h>
#include <linux/perf_event.h>

#define COUNTERS 4
#define SCALED_COUNT 1048576

enum {
	CYCLES = 0x00,
	READ_CYCLES = 0x2a,
	WRITE_CYCLES = 0x2b,
	AXID_READ = 0x41,
	AXID_WRITE = 0x42,
	SCALED = 0xf0,
	SCALED_HALF = 0xf1,
};

static char *identifier = "i.MX8MM";
module_param(identifier, charp, 0);
MODULE_PARM_DESC(identifier, "the SoC that the PMUs claim to be part of");

struct ddr {
	struct pmu pmu;
	const char *name;
	unsigned int counters_used;
};

static struct ddr instances[] = { { .name = "imx8_ddr0" }, { .name = "imx8_ddr1" } };

static struct ddr *to_ddr(struct pmu *pmu)
{
	return container_of(pmu, struct ddr, pmu);
}

static u32 per_microsecond(u64 code)
{
	switch (code) {
	case CYCLES:
		return 1000;
	case READ_CYCLES:
		return 100;
	case WRITE_CYCLES:
		return 25;
	case AXID_READ:
		return 1600;
	case AXID_WRITE:
		return 400;
	default:
		return 0;
	}
}

static u64 raw_count(const struct perf_event *event)
{
	return mul_u64_u32_div(ktime_get_mono_fast_ns(), per_microsecond(event->attr.config),
			       NSEC_PER_USEC);
}

static int ddr_event_init(struct perf_event *event)
{
	struct perf_event *leader = event->group_leader;

	if (event->attr.type != event->pmu->type)
		return -ENOENT;
	if (is_sampling_event(event) || event->cpu < 0 || event->attach_state & PERF_ATTACH_TASK)
		return -EOPNOTSUPP;
	if (leader->pmu != event->pmu || leader->nr_siblings + 1 >= COUNTERS)
		return -EINVAL;
	event->cpu = 0;
	return 0;
}

static void ddr_read(struct perf_event *event)
{
	u64 now = raw_count(event);

	local64_add(now - local64_xchg(&event->hw.prev_count, now), &event->count);
	/* perf's core has just brought the times up to date. */
	if (event->attr.config == SCALED_HALF)
		event->total_time_running = event->total_time_enabled / 2;
}

static void ddr_start(struct perf_event *event, int flags)
{
	local64_set(&event->hw.prev_count, raw_count(event));
	if (event->attr.config == SCALED || event->attr.config == SCALED_HALF)
		local64_set(&event->count, SCALED_COUNT);
}

static void ddr_stop(struct perf_event *event, int flags)
{
	ddr_read(event);
	/*
	 * The core has yet to add the time since its last update to both of them. Newer kernels keep
	 * the context's time at the start of a struct.
	 */
	if (event->attr.config == SCALED_HALF)
		event->total_time_running -= (*(u64 *)&event->ctx->time - event->tstamp) / 2;
}

static int ddr_add(struct perf_event *event, int flags)
{
	struct ddr *ddr = to_ddr(event->pmu);

	if (ddr->counters_used == COUNTERS)
		return -EAGAIN;
	ddr->counters_used++;
	ddr_start(event, flags);
	return 0;
}

static void ddr_del(struct perf_event *event, int flags)
{
	ddr_stop(event, flags);
	to_ddr(event->pmu)->counters_used--;
}

static ssize_t identifier_show(struct device *dev, struct device_attribute *attr, char *page)
{
	return sysfs_emit(page, "%s\n", identifier);
}
static DEVICE_ATTR_RO(identifier);

#define TEXT_FILE(name, text)                                               \
	(&((struct perf_pmu_events_attr[]){ {                               \
		   .attr = __ATTR(name, 0444, perf_event_sysfs_show, NULL), \
		   .event_str = (text),                                     \
	   } })->attr.attr)

static struct attribute *top_files[] = { &dev_attr_identifier.attr, TEXT_FILE(cpumask, "0"), NULL };

static struct attribute *format_files[] = {
	TEXT_FILE(event, "config:0-7"),
	TEXT_FILE(axi_id, "config1:0-15"),
	TEXT_FILE(axi_mask, "config1:16-31"),
	NULL,
};

/* clang-format off */
static struct attribute *event_files[] = {
	TEXT_FILE(cycles, "event=0x00"),
	TEXT_FILE(read-cycles, "event=0x2a"),
	TEXT_FILE(write-cycles, "event=0x2b"),
	TEXT_FILE(axid-read, "event=0x41"),
	TEXT_FILE(axid-write, "event=0x42"),
	TEXT_FILE(scaled, "event=0xf0"),
	TEXT_FILE(scaled.scale, "6.103515625e-5"),
	TEXT_FILE(scaled.unit, "MiB"),
	TEXT_FILE(scaled-half, "event=0xf1"),
	TEXT_FILE(scaled-half.scale, "6.103515625e-5"),
	TEXT_FILE(scaled-half.unit, "MiB"),
	NULL,
};
/* clang-format on */

static const struct attribute_group top_folder = { .attrs = top_files };
static const struct attribute_group format_folder = { .name = "format", .attrs = format_files };
static const struct attribute_group event_folder = { .name = "events", .attrs = event_files };
static const struct attribute_group *folders[] = { &top_folder, &format_folder, &event_folder,
						   NULL };

static int ddr_register(struct ddr *ddr)
{
	ddr->pmu = (struct pmu){
		.module = THIS_MODULE,
		.capabilities = PERF_PMU_CAP_NO_EXCLUDE,
		.task_ctx_nr = perf_invalid_context,
		.attr_groups = folders,
		.event_init = ddr_event_init,
		.add = ddr_add,
		.del = ddr_del,
		.start = ddr_start,
		.stop = ddr_stop,
		.read = ddr_read,
	};
	return perf_pmu_register(&ddr->pmu, ddr->name, -1);
}

static int __init fake_ddr_init(void)
{
	int err = ddr_register(&instances[0]);

	if (err)
		return err;
	err = ddr_register(&instances[1]);
	if (err)
		perf_pmu_unregister(&instances[0].pmu);
	return err;
}

static void __exit fake_ddr_exit(void)
{
	perf_pmu_unregister(&instances[1].pmu);
	perf_pmu_unregister(&instances[0].pmu);
}

module_init(fake_ddr_init);
module_exit(fake_ddr_exit);
MODULE_DESCRIPTION("System PMUs with known counts, for fieldprof's tests");
MODULE_LICENSE("GPL");
