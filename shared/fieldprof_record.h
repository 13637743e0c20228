/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * The records that fieldprof.ko sends. They are in the machine's byte order, and the same for
 * either word size, so that a 32-bit agent can run on a 64-bit kernel.
 */
#ifndef FIELDPROF_RECORD_H
#define FIELDPROF_RECORD_H

#include <linux/types.h>

/* What the CPU was doing. Recordings store these values. */
enum fieldprof_context {
	FIELDPROF_CONTEXT_USER,
	FIELDPROF_CONTEXT_KERNEL,
	FIELDPROF_CONTEXT_SOFTIRQ,
	FIELDPROF_CONTEXT_HARDIRQ,
	FIELDPROF_CONTEXT_IDLE,
};

struct fieldprof_sample {
	__u16 size; /* a multiple of 8, with the sections that follow these fields */
	__u8 event;
	__u8 context;
	__u32 period; /* of the interval that this sample ends, without jitter */
	__u32 pid; /* in the owner's PID namespace; 0 for a task outside it */
	__u32 tid;
	__u64 time_ns; /* CLOCK_MONOTONIC */
	__u64 ip;
	__u32 repeats; /* how many later samples were the same but for their time */
	__u32 reserved;
};

enum fieldprof_section_kind {
	FIELDPROF_SECTION_COUNTS = 1,
	FIELDPROF_SECTION_KERNEL_FRAMES,
	FIELDPROF_SECTION_USER_FRAMES,
	FIELDPROF_SECTION_STACK,
};

/* Begins each optional part of a sample. A reader skips the kinds that it does not know. */
struct fieldprof_section {
	__u16 kind;
	__u16 bytes; /* a multiple of 8, with this header */
};

/* How much each event of a group has grown since its last sample on this CPU, lost or not. */
struct fieldprof_counts {
	struct fieldprof_section section;
	__u32 events; /* a bit for the index of each, the leader's too */
	__u64 growth[]; /* by rising index */
};

#define FIELDPROF_MAX_KERNEL_FRAMES 80
#define FIELDPROF_MAX_USER_FRAMES 255
#define FIELDPROF_MAX_STACK_BYTES (12U << 10)

/* Among kernel frames, these say what the next entry is, if not a return address. */
#define FIELDPROF_FRAME_LINK 1 /* the link register, which may be stale */
#define FIELDPROF_FRAME_INTERRUPTED 2

/*
 * A key is a return address in user code or, with this bit, an address where it was interrupted.
 * Bit 0 is set in Thumb code.
 */
#define FIELDPROF_KEY_INTERRUPTED (1ULL << 63)

/*
 * The innermost comes first. Kernel frames are the callers of the sample's own address. User frames
 * are the keys for which the module had rules; they are the whole stack unless a
 * struct fieldprof_stack follows.
 */
struct fieldprof_frames {
	struct fieldprof_section section;
	__u32 shared; /* the outermost so many of the last user frames from this CPU follow these */
	__u64 at[];
};

enum fieldprof_register {
	FIELDPROF_SP,
	FIELDPROF_FP, /* x29; r7 on 32-bit ARM; r12 on PowerPC */
	FIELDPROF_FP2, /* r11 on 32-bit ARM; r0 on PowerPC */
	FIELDPROF_LR,
	FIELDPROF_REGISTERS
};

/* Where the walk of a user stack stopped, and what lay above that. A lost register is 0. */
struct fieldprof_stack {
	struct fieldprof_section section;
	__u32 space; /* for rules; 0 if none are taken */
	__u32 data_bytes;
	__u8 word_bytes;
	__u8 mode_unknown; /* the key may lack its Thumb bit */
	__u16 reserved;
	__u64 key;
	__u64 registers[FIELDPROF_REGISTERS];
	__u8 data[]; /* from the stack pointer up */
};

enum fieldprof_rule_kind {
	FIELDPROF_RULE_NONE, /* the walk ends here, and the stack is of no use */
	FIELDPROF_RULE_OUTERMOST,
	FIELDPROF_RULE_CALLED,
};

/* A slot is an even offset from the CFA, where the caller's value is saved, or one of these. */
#define FIELDPROF_SLOT_SAME 1 /* the return address is then in the link register */
#define FIELDPROF_SLOT_LOST 3
#define FIELDPROF_SLOT_IN_FP 5 /* these two only for a return address, on PowerPC */
#define FIELDPROF_SLOT_IN_FP2 7

/* How to step from @key to its caller, whose stack pointer is the CFA. The agent sends these. */
struct fieldprof_rule {
	__u64 key;
	__u32 space;
	__u8 kind;
	__u8 base; /* the CFA is this register plus @cfa... */
	__u8 cfa_is_saved; /* ...or, on PowerPC, the word at that address */
	__u8 reserved;
	__s32 cfa;
	__s32 pc;
	__s32 fp;
	__s32 fp2;
};

#endif
