/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * The generic netlink interface of fieldprof.ko.
 *
 * A capture is one set of counters, owned by the socket that started it. No command names a
 * capture: each acts on its sender's, so nobody else can reach it. Closing the socket frees it.
 *
 * Every command needs CAP_PERFMON or CAP_SYS_ADMIN in the initial user namespace (EPERM), and
 * every refusal carries extended-ack text. All but START, TAKE_BOOT, CHECK and those of the black
 * box fail with ENOENT without a capture. Values are in the machine's byte order; 64-bit
 * attributes may be unaligned.
 *
 * FIELDPROF_CMD_START
 *	Creates the capture and starts its counters. With NLM_F_ECHO, a reply has
 *	FIELDPROF_A_TIME: when they started.
 *
 *	FIELDPROF_A_EVENT: nested, one for each event, which are numbered from 0 in this order
 *		FIELDPROF_EVENT_A_TYPE, _CONFIG: u32 and u64, as in struct perf_event_attr
 *		FIELDPROF_EVENT_A_CONFIG1, _CONFIG2: u64, optional
 *		FIELDPROF_EVENT_A_PERIOD: u32, events per sample; absent or 0 only counts
 *		FIELDPROF_EVENT_A_RATE: u32, samples a second on each CPU, optional. Once a CPU is a
 *			second ahead of 1.6 times this, the module multiplies its period by a power
 *			of two, until the next FLUSH.
 *		FIELDPROF_EVENT_A_FLAGS: u32, enum fieldprof_event_flag, optional
 *		FIELDPROF_EVENT_A_CPUS: u32[], a bitmap. Counts all that runs on these CPUs,
 *			whenever they are online. If absent, the event follows FIELDPROF_A_TIDS.
 *	FIELDPROF_A_TIDS: u32[], threads in the sender's PID namespace. Dead ones are skipped.
 *	FIELDPROF_A_FLAGS: u32, enum fieldprof_capture_flag, optional
 *	FIELDPROF_A_RING_BYTES: u32, the size of each CPU's ring, a power of two, optional
 *
 *	An event with FIELDPROF_EVENT_GROUPED and a period leads a group. One with that flag and no
 *	period joins the last leader before it that has the same CPUs. The leader's samples carry
 *	a struct fieldprof_counts, and its lost and throttled totals are every member's. A group
 *	never shares its counters.
 *
 *	If an event that follows threads is grouped, or samples with FIELDPROF_CAPTURE_INHERIT, all
 *	that follow them take a counter on every CPU. Samples and totals are still the threads' own.
 *
 *	With FIELDPROF_CAPTURE_SWITCHES they do so too. Every CPU then gets a ring, and the capture
 *	adds records with a struct fieldprof_switch, under the event after its last. It marks as
 *	FIELDPROF_SWITCH_OUTSIDE the tasks that it does not follow or, if it has no threads, those
 *	on CPUs where no event samples.
 *
 *	With FIELDPROF_CAPTURE_LASTING, a ring of 256 KiB or more that is not being read is made to last
 *	for FIELDPROF_LASTING_S: as many samples as that takes have a struct fieldprof_no_room.
 *
 *	EINVAL: a group has no leader, or FIELDPROF_CAPTURE_SWITCH_STACKS lacks _SWITCHES or _STACKS.
 *	ENOSPC: the PMU has no room for a group.
 *	EEXIST: the socket has a capture. EBUSY: too many captures, or the PMU is reserved.
 *	E2BIG: too many events, members or counters. ERANGE: a period or ring size is out of range.
 *	ENOMEM: the rings would pass their share of memory. ENOBUFS: the socket's receive buffer
 *	is under FIELDPROF_MIN_RCVBUF. ESRCH: no thread is alive. An event that the kernel refuses
 *	gives the kernel's errno, and the extended ack points at its FIELDPROF_A_EVENT.
 *
 * FIELDPROF_CMD_TAKE_BOOT
 *	In place of START: makes the capture that the parameter "boot" has started the sender's. That
 *	samples cpu-clock on all CPUs, with times, switches, command lines and, where the module walks
 *	them, stacks. It sends nothing unasked: each FLUSH sends the oldest quarter of a second or so,
 *	and has the reply of that time, until it has caught up. If the capture ran out of memory, FLUSH
 *	fails with ENODATA after the last whole one. The reply has:
 *
 *	FIELDPROF_A_TIME: u64, when the capture started
 *	FIELDPROF_A_PERIOD: u32
 *
 *	ENODATA: there is none, or the sender is not in the initial PID namespace. EEXIST, EBUSY: as
 *	for START.
 *
 * FIELDPROF_CMD_SET_PERIOD
 *	Changes the period of a sampling event, within two samples.
 *
 *	FIELDPROF_A_EVENT_INDEX: u32
 *	FIELDPROF_A_PERIOD: u32
 *
 *	EINVAL: no such sampling event. ERANGE: as for START.
 *
 * FIELDPROF_CMD_FLUSH
 *	Sends what the rings hold, then replies with:
 *
 *	FIELDPROF_A_TIME: u64, CLOCK_MONOTONIC. Every sample taken before it has been sent or
 *		counted as lost. It stays where it was if the socket filled up: read, and repeat.
 *	FIELDPROF_A_TOTAL: struct fieldprof_total, repeated
 *	FIELDPROF_A_TELLS: u32, enum fieldprof_tells, with FIELDPROF_CAPTURE_SWITCHES
 *
 *	With that flag it first adds a FIELDPROF_SWITCH_RUNNING for each CPU that is not idle and, with
 *	FIELDPROF_TELLS_DELAYS, a FIELDPROF_SWITCH_QUEUED for each thread that waits for a CPU. The
 *	totals of their event, one for each CPU, count only the records that were lost.
 *
 * FIELDPROF_CMD_STOP
 *	Releases the counters. Their totals and the last samples stay, for FLUSH. It first adds the
 *	records of scheduling that FLUSH would.
 *
 * FIELDPROF_CMD_OPEN
 *	Opens a file that a sample has named, for reading, with the sender's rights on that file. The
 *	module holds the file for FIELDPROF_HOLD_MS after the first such sample, or until this command,
 *	and then goes by its path. If that fails too, it holds the file again at its next sample.
 *
 *	FIELDPROF_A_FILE: u32, the ID
 *
 *	The reply has:
 *
 *	FIELDPROF_A_PATH: string
 *	FIELDPROF_A_FD: u32, a new descriptor of the sender's. It is absent if the file is gone, has
 *		been changed since the sample, or may not be read.
 *
 *	EAGAIN: not even the path is known yet. ESTALE: the ID has been forgotten.
 *
 * FIELDPROF_CMD_TABLE
 *	Gives a capture with FIELDPROF_CAPTURE_STACKS the unwind table of one part of a file, in
 *	pieces that come in order. To make room, the module drops those of the file longest unused.
 *
 *	FIELDPROF_A_FILE, FIELDPROF_A_PART: u32
 *	FIELDPROF_A_TABLE_BYTES: u32, of all pieces. 0 says that there will be no such table.
 *	FIELDPROF_A_OFFSET: u32, of this piece, optional for the first
 *	FIELDPROF_A_DATA: the piece
 *
 *	EINVAL: the capture takes no stacks, a piece is out of order, or the table is not sound.
 *	EEXIST: the part has its table. ENOSPC: this file's tables alone fill the share of memory or,
 *	if no sample has named it, all files' do. ESTALE: as for OPEN.
 *
 * FIELDPROF_CMD_EXPECT
 *	Gives an ID to a file that no sample need have named, so that it can have its tables before it
 *	runs. The module keeps no reference on it. Until a sample names it, the file and its tables take
 *	only room that is free, and are the first to be dropped.
 *
 *	FIELDPROF_A_FD: u32, a descriptor of the sender's, from which it has read the first bytes
 *
 *	The reply has:
 *
 *	FIELDPROF_A_FILE: u32, the ID
 *	FIELDPROF_A_HAS_TABLES: a flag, if it has any
 *
 *	EBADF: no such descriptor. EINVAL: it is not of a regular file that may be read, or the capture
 *	takes no stacks. ENOSPC: there is no room for the file.
 *
 * FIELDPROF_CMD_FIND
 *	Describes a thread that is off its CPU, whether or not the capture follows it. It neither stops
 *	nor wakes the thread, and waits for none of its process's locks or pages.
 *
 *	FIELDPROF_A_TID: u32, in the sender's PID namespace
 *	FIELDPROF_A_STACK_BYTES: u32, the most to copy of its user stack. If absent, it has no stacks.
 *
 *	The reply has FIELDPROF_A_RECORDS and FIELDPROF_A_CPU, as SAMPLES does: one record of the kind
 *	FIELDPROF_SWITCH_FOUND, and the CPU that the thread last ran on. The record is at most
 *	FIELDPROF_FOUND_EXTRA_BYTES longer than the copy, and the socket must have room for it. It has
 *	no user frames: the client walks the whole copy.
 *
 *	ESRCH: there is no such thread, or it has exited. EBUSY: it is running, or ran while it was
 *	read. EINVAL: the capture takes no stacks. ERANGE: the copy would pass
 *	FIELDPROF_MAX_FOUND_STACK_BYTES. ENOMEM: a smaller copy may succeed.
 *
 * FIELDPROF_CMD_CHECK
 *	Asks whether the module's own driver has an event, without taking the PMU. Asking the
 *	kernel's driver instead would freeze the counters of the captures that are running.
 *
 *	FIELDPROF_A_EVENT: as for START
 *
 *	EOPNOTSUPP, EINVAL: the core has no such event. ENODEV: it goes to a driver of the kernel's.
 *
 * FIELDPROF_CMD_BOX_INFO
 *	Describes the black box, whose layout is in fieldprof_blackbox.h. The reply has:
 *
 *	FIELDPROF_A_DATA: struct fieldprof_box_info
 *
 *	ENODEV, here and for the next three: there is no box. The extended ack says why.
 *
 * FIELDPROF_CMD_BOX_READ
 *	Reads the RAM as the module found it, if that held a run which had not ended in order.
 *
 *	FIELDPROF_A_OFFSET: u32, optional for the first piece
 *
 *	The reply has FIELDPROF_A_DATA, with up to FIELDPROF_BOX_PIECE_BYTES. It is empty at the end.
 *
 *	ENOENT: there was no such run, or it has been dropped.
 *
 * FIELDPROF_CMD_BOX_DROP
 *	Forgets those runs, in the RAM too. Send it once they are safe on disk.
 *
 * FIELDPROF_CMD_BOX_NOTE
 *	Replaces the notes in this run's header. A reset meanwhile leaves the old ones or the new.
 *
 *	FIELDPROF_A_DATA: the notes, which the module does not look at
 *
 *	E2BIG: they pass FIELDPROF_BOX_NOTES_BYTES.
 *
 * FIELDPROF_CMD_SAMPLES
 *	Sent by the module, with sequence number 0. It fills at most half of the receive buffer
 *	with these, so the socket never overruns and a reply always finds room.
 *
 *	FIELDPROF_A_RECORDS: whole records, as in fieldprof_record.h. It is the first attribute,
 *		which puts them at a multiple of 8 bytes from the start of the message.
 *	FIELDPROF_A_CPU: u32, where they were taken
 */
#ifndef FIELDPROF_NETLINK_H
#define FIELDPROF_NETLINK_H

#include <linux/perf_event.h>
#include <linux/types.h>

#define FIELDPROF_GENL_NAME "fieldprof"
/* Changes only if an old peer could be misled. New commands and attributes leave it alone. */
#define FIELDPROF_GENL_VERSION 2
/* Ends the extended ack's text when the module refuses a flag that it does not know. */
#define FIELDPROF_UPDATE_TEXT "update the module"

#define FIELDPROF_MAX_CAPTURES 16
#define FIELDPROF_MAX_EVENTS 32 /* per capture */
#define FIELDPROF_MAX_GROUP 8 /* events, with the leader */
#define FIELDPROF_MAX_COUNTERS 8192 /* per capture: events times threads or CPUs */
#define FIELDPROF_MIN_RING_BYTES (32U << 10)
#define FIELDPROF_DEFAULT_RING_BYTES (256U << 10)
#define FIELDPROF_MAX_RING_BYTES (4U << 20)
#define FIELDPROF_RAM_SHARE 8 /* all rings together take at most an eighth of RAM */
#define FIELDPROF_MAX_TABLES_BYTES (16U << 20) /* per capture, and... */
#define FIELDPROF_TABLES_RAM_SHARE 32 /* ...at most this fraction of RAM */
#define FIELDPROF_HOLD_MS 500
#define FIELDPROF_LASTING_S 64
#define FIELDPROF_MIN_RCVBUF (64U << 10)
#define FIELDPROF_MAX_MESSAGE_BYTES (16U << 10) /* of FIELDPROF_CMD_SAMPLES */
#define FIELDPROF_MAX_FOUND_STACK_BYTES (56U << 10)
#define FIELDPROF_FOUND_EXTRA_BYTES (7U << 10)
#define FIELDPROF_MAX_PERIOD (1U << 31)
/* Samples a second, per event and CPU, past which the module stretches an interrupt's period. */
#define FIELDPROF_MAX_RATE 25000

/* The types of event that the module's own e500 driver takes over, when it is in effect. */
static inline int fieldprof_is_core_event(__u32 type)
{
	return type == PERF_TYPE_HARDWARE || type == PERF_TYPE_HW_CACHE || type == PERF_TYPE_RAW;
}

/* What makes an event take a sample. */
enum fieldprof_trigger {
	FIELDPROF_TRIGGER_PMU, /* a counter's interrupt */
	FIELDPROF_TRIGGER_TIMER, /* an hrtimer; the period is in nanoseconds */
	FIELDPROF_TRIGGER_CALL, /* the kernel itself, as a page fault or the like happens */
};

static inline enum fieldprof_trigger fieldprof_trigger(__u32 type, __u64 config)
{
	if (type != PERF_TYPE_SOFTWARE)
		return FIELDPROF_TRIGGER_PMU;
	if (config == PERF_COUNT_SW_CPU_CLOCK || config == PERF_COUNT_SW_TASK_CLOCK)
		return FIELDPROF_TRIGGER_TIMER;
	return FIELDPROF_TRIGGER_CALL;
}

static inline __u32 fieldprof_min_period(enum fieldprof_trigger trigger)
{
	if (trigger == FIELDPROF_TRIGGER_CALL)
		return 1;
	/* The kernel would raise a timer's period to 10 us without saying so. */
	return trigger == FIELDPROF_TRIGGER_TIMER ? 20000 : 100;
}

enum fieldprof_cmd {
	FIELDPROF_CMD_UNSPEC,
	FIELDPROF_CMD_START,
	FIELDPROF_CMD_SET_PERIOD,
	FIELDPROF_CMD_FLUSH,
	FIELDPROF_CMD_STOP,
	FIELDPROF_CMD_SAMPLES,
	FIELDPROF_CMD_CHECK,
	FIELDPROF_CMD_OPEN,
	FIELDPROF_CMD_TABLE,
	FIELDPROF_CMD_FIND,
	FIELDPROF_CMD_BOX_INFO,
	FIELDPROF_CMD_BOX_READ,
	FIELDPROF_CMD_BOX_DROP,
	FIELDPROF_CMD_BOX_NOTE,
	FIELDPROF_CMD_TAKE_BOOT,
	FIELDPROF_CMD_EXPECT,
};

enum fieldprof_attr {
	FIELDPROF_A_UNSPEC,
	FIELDPROF_A_EVENT,
	FIELDPROF_A_TIDS,
	FIELDPROF_A_FLAGS,
	FIELDPROF_A_RING_BYTES,
	FIELDPROF_A_EVENT_INDEX,
	FIELDPROF_A_PERIOD,
	FIELDPROF_A_TIME,
	FIELDPROF_A_TOTAL,
	FIELDPROF_A_RECORDS,
	FIELDPROF_A_CPU,
	FIELDPROF_A_FILE,
	FIELDPROF_A_PATH,
	FIELDPROF_A_FD,
	FIELDPROF_A_PART,
	FIELDPROF_A_TABLE_BYTES,
	FIELDPROF_A_OFFSET,
	FIELDPROF_A_DATA,
	FIELDPROF_A_TELLS,
	FIELDPROF_A_TID,
	FIELDPROF_A_STACK_BYTES,
	FIELDPROF_A_HAS_TABLES,
	FIELDPROF_A_COUNT
};

enum fieldprof_event_attr {
	FIELDPROF_EVENT_A_UNSPEC,
	FIELDPROF_EVENT_A_TYPE,
	FIELDPROF_EVENT_A_CONFIG,
	FIELDPROF_EVENT_A_CONFIG1,
	FIELDPROF_EVENT_A_CONFIG2,
	FIELDPROF_EVENT_A_PERIOD,
	FIELDPROF_EVENT_A_FLAGS,
	FIELDPROF_EVENT_A_CPUS,
	FIELDPROF_EVENT_A_RATE,
	FIELDPROF_EVENT_A_COUNT
};

enum fieldprof_capture_flag {
	FIELDPROF_CAPTURE_INHERIT = 1 << 0, /* also follow threads and children started later */
	FIELDPROF_CAPTURE_ON_EXEC = 1 << 1, /* a thread's counters wait for its next exec */
	FIELDPROF_CAPTURE_STACKS = 1 << 2, /* samples carry call stacks; EOPNOTSUPP on x86 */
	FIELDPROF_CAPTURE_PROMPT = 1 << 3, /* a full message does not wait for others */
	FIELDPROF_CAPTURE_TIMES = 1 << 4, /* samples of user code carry their time too */
	FIELDPROF_CAPTURE_SWITCHES = 1 << 5, /* adds records with a struct fieldprof_switch... */
	FIELDPROF_CAPTURE_SWITCH_STACKS = 1 << 6, /* ...and their stacks; needs _STACKS */
	FIELDPROF_CAPTURE_ARGS = 1 << 7, /* tasks are named with their command lines */
	FIELDPROF_CAPTURE_BLACK_BOX = 1 << 8, /* its first event that samples CPUs feeds any box */
	FIELDPROF_CAPTURE_LASTING = 1 << 9, /* samples give up their stacks before any is lost */
	FIELDPROF_CAPTURE_FLAGS = (1 << 10) - 1
};

/* What this kernel lets records of scheduling tell. */
enum fieldprof_tells {
	FIELDPROF_TELLS_DELAYS = 1 << 0, /* CONFIG_SCHED_INFO */
	FIELDPROF_TELLS_WAKERS = 1 << 1, /* CONFIG_TRACEPOINTS */
};

enum fieldprof_event_flag {
	FIELDPROF_EVENT_EXCLUDE_USER = 1 << 0,
	FIELDPROF_EVENT_EXCLUDE_KERNEL = 1 << 1,
	FIELDPROF_EVENT_JITTER = 1 << 2, /* vary each interval by up to a quarter of the period */
	FIELDPROF_EVENT_GROUPED = 1 << 3, /* leads a group, or is read when its leader samples */
	FIELDPROF_EVENT_FLAGS = (1 << 4) - 1
};

#define FIELDPROF_ANY_CPU (-1)

/*
 * One event's sums on one CPU since START. Counters that follow threads give their count and
 * times under FIELDPROF_ANY_CPU, and their losses under the CPU where they happened.
 */
struct fieldprof_total {
	__u32 event;
	__s32 cpu;
	__u64 count;
	__u64 enabled_ns;
	__u64 running_ns; /* below enabled_ns if it had to share a counter, or that was frozen */
	__u64 lost; /* samples taken that found no room in the ring */
	__u64 throttled; /* times that the module or the kernel held the rate down */
};

#endif
