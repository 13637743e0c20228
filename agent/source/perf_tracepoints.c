// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/file.h"
#include "source/perf_tracepoints.h"

/* The kernel's TRACE_FLAG_*. */
#define FLAGS_OFFSET 2
#define IN_HARDIRQ 0x08
#define IN_SOFTIRQ 0x10

/* What ps shows as D and I, from Linux 4.20 on. Other states are not worth a sample. */
#define STATE_UNINTERRUPTIBLE 0x02
#define STATE_IDLE 0x80
#define STATES_FILTER "prev_state & 0x82"

static u16 number_after(const char *text, const char *key)
{
	const char *at = text ? strstr(text, key) : NULL;

	return at ? strtoul(at + strlen(key), NULL, 10) : 0;
}

static struct tracepoint_format read_format(const char *root, const char *name, const char *field)
{
	char *text = file_kernel_text("%s/sys/kernel/tracing/events/sched/%s/format", root, name) ?:
			     file_kernel_text("%s/sys/kernel/debug/tracing/events/sched/%s/format",
					      root, name);
	const char *line = text ? strstr(text, field) : NULL;
	struct tracepoint_format format = { number_after(text, "\nID:"),
					    number_after(line, "offset:"),
					    number_after(line, "size:") };

	if (!line || (format.bytes != sizeof(u32) && format.bytes != sizeof(u64)))
		format.id = 0;
	free(text);
	return format;
}

bool perf_tracepoints_find(struct perf_tracepoints *tracepoints, const char *root)
{
	struct tracepoint_format *formats = tracepoints->formats;

	formats[TRACEPOINT_WAKING] = read_format(root, "sched_waking", " pid;");
	formats[TRACEPOINT_WAKEUP_NEW] = read_format(root, "sched_wakeup_new", " pid;");
	formats[TRACEPOINT_SWITCH] = read_format(root, "sched_switch", " prev_state;");
	return formats[TRACEPOINT_WAKING].id;
}

bool perf_tracepoints_open(const struct perf_tracepoints *tracepoints,
			   const struct perf_event_attr *like, struct perf_lane *lane)
{
	bool has_wakes = false;

	for (int i = 0; i < NR_TRACEPOINTS && lane->ring.control; i++) {
		struct perf_event_attr attr = {
			.type = PERF_TYPE_TRACEPOINT,
			.config = tracepoints->formats[i].id,
			.sample_period = 1,
			.sample_type = like->sample_type | PERF_SAMPLE_RAW,
			/* The loss of a state is not that of a record. */
			.read_format = i == TRACEPOINT_SWITCH ? 0 : like->read_format,
			.sample_id_all = 1,
			.disabled = 1,
			.use_clockid = 1,
			.clockid = like->clockid,
		};
		int fd = attr.config ? perf_open(&attr, -1, lane->cpu, -1) : -1;

		if (fd < 0)
			continue;
		if (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, lane->fds.at[0]) ||
		    (i == TRACEPOINT_SWITCH &&
		     ioctl(fd, PERF_EVENT_IOC_SET_FILTER, STATES_FILTER))) {
			close(fd);
			continue;
		}
		vec_push(&lane->fds, fd);
		has_wakes |= i == TRACEPOINT_WAKING;
	}
	return has_wakes;
}

/* A long is as wide as the kernel's, and all of its meaning is in the lower half. */
static u32 field_of(const struct tracepoint_format *format, const u8 *raw)
{
	size_t skip = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? format->bytes - sizeof(u32) : 0;
	u32 value;

	memcpy(&value, raw + format->offset + skip, sizeof(value));
	return value;
}

bool perf_tracepoints_parse(const struct perf_tracepoints *tracepoints, const u8 *raw, size_t bytes,
			    struct sched_news *news)
{
	array_for_each(format, tracepoints->formats) {
		if (!format->id || bytes < (size_t)format->offset + format->bytes ||
		    memcmp(raw, &format->id, sizeof(format->id)) != 0)
			continue;
		*news = (struct sched_news){
			.context = raw[FLAGS_OFFSET] & IN_HARDIRQ ? FIELDPROF_CONTEXT_HARDIRQ :
				   raw[FLAGS_OFFSET] & IN_SOFTIRQ ? FIELDPROF_CONTEXT_SOFTIRQ :
								    FIELDPROF_CONTEXT_KERNEL,
		};
		if (format != &tracepoints->formats[TRACEPOINT_SWITCH])
			news->woken_tid = field_of(format, raw);
		else if (field_of(format, raw) == STATE_UNINTERRUPTIBLE)
			news->state = FIELDPROF_THREAD_UNINTERRUPTIBLE;
		else if (field_of(format, raw) == STATE_IDLE)
			news->state = FIELDPROF_THREAD_IDLE;
		else
			return false;
		return true;
	}
	return false;
}
