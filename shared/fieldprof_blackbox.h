/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * The black box: reserved RAM in which fieldprof.ko keeps the latest samples, for the next boot to
 * read. That may be of another firmware, so all is little-endian and has a version.
 *
 * A run lasts from the module's loading to a reset. The RAM holds, in this order:
 *
 *	FIELDPROF_BOX_RUNS pairs of struct fieldprof_box_run
 *	an array of struct fieldprof_box_object
 *	an array of struct fieldprof_box_symbol
 *	an array of blocks of samples, which all CPUs take in turn, overwriting the oldest
 *
 * Runs that no collector has saved yet share the arrays, so that a second reset does not wipe out the
 * first. A run that ends in order, or has been saved, has its headers erased.
 *
 * Each part begins with a check: zlib's crc32(seed, rest of the part). The seed is 0 for a run's
 * header, and the run's salt for its objects, symbols and blocks. A part that fails is another run's,
 * torn, damaged or noise, and says nothing. The order within an array means nothing either.
 */
#ifndef FIELDPROF_BLACKBOX_H
#define FIELDPROF_BLACKBOX_H

#include "fieldprof_record.h"

#define FIELDPROF_BOX_MAGIC 0x78627066 /* "fpbx" */
/* Changes if an old reader could be misled. The first three fields of a run never move. */
#define FIELDPROF_BOX_VERSION 1
#define FIELDPROF_BOX_MIN_BYTES (128U << 10)
#define FIELDPROF_BOX_MAX_BYTES (16U << 20)
#define FIELDPROF_BOX_RUNS 4
#define FIELDPROF_BOX_NOTES_BYTES 1664

enum fieldprof_box_end {
	FIELDPROF_BOX_END_UNKNOWN, /* the kernel had no say, as with a watchdog */
	FIELDPROF_BOX_END_PANIC,
	FIELDPROF_BOX_END_FORCED, /* it was told to restart or halt while a collector still ran */
};

struct fieldprof_box_array {
	__le32 offset; /* from the start of the RAM */
	__le32 count;
};

/*
 * 2 KiB. The two of a pair are written one after the other, so the first that passes is the newer.
 * Texts are padded with zeros, and need not end in one.
 */
struct fieldprof_box_run {
	__le32 check;
	__le32 magic;
	__le32 version;
	__le32 salt;
	__le32 number; /* higher than that of each earlier run that is still there */
	__le32 block_bytes;
	struct fieldprof_box_array objects, symbols, blocks;
	__u8 id[16]; /* random; it can stand in for a boot ID */

	__le64 anchor; /* the address of schedule(), without ARM's Thumb bit */
	__le32 kernel_stamp; /* a hash of the kernel's version and of where its functions lie */
	__u8 word_bytes; /* of the kernel */
	__u8 end; /* enum fieldprof_box_end */
	__le16 notes_bytes;
	__le64 started_us; /* CLOCK_BOOTTIME, as are all times here */
	__le64 ended_us; /* 0 with FIELDPROF_BOX_END_UNKNOWN */
	__le64 realtime_us; /* CLOCK_REALTIME less CLOCK_BOOTTIME, signed, when this was written */
	char release[64]; /* as from uname -r */
	char message[216]; /* of a panic */
	__u8 notes[FIELDPROF_BOX_NOTES_BYTES]; /* the collector's own: FIELDPROF_CMD_BOX_NOTE */
};

enum fieldprof_box_object_flag {
	FIELDPROF_BOX_MODULE = 1 << 0, /* otherwise it is a file */
	FIELDPROF_BOX_MODULE_INIT = 1 << 1, /* offsets count from its .init.text, not its .text */
	/* The path starts at the root of the file's own file system, wherever that was mounted. */
	FIELDPROF_BOX_UNMOUNTED = 1 << 2,
	FIELDPROF_BOX_CUT = 1 << 3, /* the start of the path is missing */
	FIELDPROF_BOX_HAS_HEAD = 1 << 4, /* the file's first page was in memory */
};

#define FIELDPROF_BOX_HEAD_BYTES 1024

/*
 * 256 bytes: a file or a module. When the array is full, the one that has gone unused for longest
 * makes room. There may be two for one ID, of which the one without FIELDPROF_BOX_UNMOUNTED is better.
 * The vDSOs have none.
 */
struct fieldprof_box_object {
	__le32 check;
	__le32 feed; /* a file's ID holds in blocks of this feed; 0 for a module, whose ID always does */
	__le32 id;
	__u8 flags;
	__u8 build_id_bytes; /* 0 if it has none, or that could not be read */
	__le16 reserved;
	__le64 bytes; /* the file's size, or that of the module's code */
	union {
		__le64 modified_ns; /* of a file */
		__le64 address; /* of a module's code */
	};
	/* With FIELDPROF_BOX_HAS_HEAD: crc32(0, the first FIELDPROF_BOX_HEAD_BYTES, or all if fewer). */
	__le32 head_check;
	__u8 build_id[32];
	char name[188]; /* a path, or a module's name */
};

/* 64 bytes: a function of the kernel, if that has KALLSYMS. These make room as objects do. */
struct fieldprof_box_symbol {
	__le32 check;
	__le32 module; /* its ID; 0 for the kernel itself */
	__le32 offset; /* as in a frame of that place; signed */
	__le32 bytes;
	char name[48]; /* one that fills this may have been longer */
};

/*
 * Begins a block, which holds samples of one event on one CPU, and needs no other block. Records
 * follow, unaligned, until the block is full or a length is 0:
 *
 *	varint length, of the sample; the sample; __le32 check
 *
 * A record's check covers its length and its sample. Its seed is the check before it, which for the
 * first is the block's. Samples build on each other, so a block ends at the first that fails. A varint
 * has seven bits in each byte, the lowest first, and the top bit set in all but its last.
 */
struct fieldprof_box_block {
	__le32 check; /* of this header */
	__le32 sequence; /* counts the run's blocks */
	__le32 feed; /* counts the captures that have fed the run; 0 for a panic without one */
	__le32 cpu;
	__le64 time_us;
	/* Of the last sample in this CPU's block before, or 0. If that is gone, so is all up to then. */
	__le64 previous_us;
	__le64 realtime_us; /* as in the run's header */
	__le64 event_config; /* as in struct perf_event_attr */
	__le32 event_type;
	__le32 event_flags; /* FIELDPROF_EVENT_EXCLUDE_USER and _KERNEL */
};

/*
 * A sample is:
 *
 *	byte	enum fieldprof_context, and the flags below
 *	varint	microseconds since the sample before, or since the block's time
 *	varint	with _PERIOD: the events that it stands for, in all. Otherwise as before, or 0.
 *	varint	with _COUNT: the samples that it stands for. Otherwise 1.
 *	byte	with _TASK: the slot that has its task. Otherwise as before.
 *		With FIELDPROF_BOX_NEW_TASK in that byte, the task takes the slot, and here follow
 *		varints of its process's ID and its own, in the initial namespace, and then its name and
 *		its process's, each as a byte for the length, which is at most 16, and the text.
 *	byte	how the walks ended: the kernel's in the low four bits, the user's in the high
 *	varint	the number of kernel frames, at most 1 + FIELDPROF_MAX_KERNEL_FRAMES
 *	varint	the number of user frames, at most 1 + FIELDPROF_MAX_USER_FRAMES
 *	steps	that give the kernel frames, and then steps that give the user frames
 *
 * Kernel frames are the sample's own address, and then the entries of a struct fieldprof_frames. A
 * sample in user code has none.
 *
 * User frames are as in that structure too, with nothing left to a prefix. So unless they are whole,
 * the last is where the walk stopped, and no part of the stack, with two exceptions. The first frame
 * always is where the code was interrupted. And FIELDPROF_WALK_GOES_ON here says that the module had
 * no table for the last frame, which is a true one.
 */
#define FIELDPROF_BOX_CONTEXT_MASK 7
#define FIELDPROF_BOX_PERIOD (1 << 3)
#define FIELDPROF_BOX_COUNT (1 << 4)
#define FIELDPROF_BOX_TASK (1 << 5)
#define FIELDPROF_BOX_PANIC (1 << 6) /* the stack of the panic; it stands for no events */

#define FIELDPROF_BOX_TASK_SLOTS 16
#define FIELDPROF_BOX_NEW_TASK (1 << 7)

/* In place of an enum fieldprof_walk_end: there was no walk, and there is one frame at most. */
#define FIELDPROF_BOX_NOT_WALKED 15

/*
 * All frames of a block, of both kinds, form one history. A step begins with a varint.
 *
 * If that is odd, its upper bits are a count, and a varint distance follows, from 1 to
 * FIELDPROF_BOX_HISTORY. So many times, the next frame is the one that lies that far back.
 *
 * If it is even, its upper bits are a place, and a varint value follows. They make one frame.
 */
#define FIELDPROF_BOX_HISTORY 1024

enum fieldprof_box_place {
	FIELDPROF_BOX_SAME_PLACE, /* as in the last step of this sample that gave one */
	FIELDPROF_BOX_ADDRESS, /* in no known mapping; among kernel frames, 0 or a FIELDPROF_FRAME_* */
	FIELDPROF_BOX_GENERATED, /* the address of code that was generated at run time */
	FIELDPROF_BOX_AFTER_ANCHOR, /* in the kernel, outside its modules: the anchor plus the value */
	FIELDPROF_BOX_BEFORE_ANCHOR, /* or less the value */
	/* Plus an ID, of a module among kernel frames and else of a file. The value is an offset. */
	FIELDPROF_BOX_OBJECT,
};

/* The rest is for the commands in fieldprof_netlink.h, and in the machine's byte order. */

#define FIELDPROF_BOX_PIECE_BYTES (8U << 10)

enum fieldprof_box_state {
	FIELDPROF_BOX_FED = 1 << 0, /* a capture feeds it */
	FIELDPROF_BOX_FED_BY_COLLECTOR = 1 << 1,
	FIELDPROF_BOX_SAW_NMI = 1 << 2, /* a sample has come in an NMI */
};

struct fieldprof_box_info {
	__u64 address;
	__u64 anchor; /* this and the next as in a run's header, of the running kernel */
	__u32 kernel_stamp;
	__u32 bytes;
	__u32 block_bytes; /* of all blocks together */
	__u32 found_bytes; /* what FIELDPROF_CMD_BOX_READ has to give, or 0 */
	__u32 state;
	__u32 samples; /* written in this run, modulo 2^32 */
	__u8 id[16]; /* of this run */
};

#endif
