/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * The records that fieldprof.ko sends. They are in the machine's byte order, and the same for
 * either word size, so that a 32-bit agent can run on a 64-bit kernel.
 */
#ifndef FIELDPROF_RECORD_H
#define FIELDPROF_RECORD_H

#include "fieldprof_table.h"

/* What the CPU was doing. Recordings store these values. */
enum fieldprof_context {
	FIELDPROF_CONTEXT_USER,
	FIELDPROF_CONTEXT_KERNEL,
	FIELDPROF_CONTEXT_SOFTIRQ,
	FIELDPROF_CONTEXT_HARDIRQ,
	FIELDPROF_CONTEXT_IDLE,
};

/*
 * A frame is a place in user code. With FIELDPROF_FRAME_IN_FILE it is a file's ID and an offset in
 * that file. Otherwise it is an address: of code that was generated at run time or, with neither
 * flag, in a mapping that could not be found.
 */
#define FIELDPROF_FRAME_IN_FILE (1ULL << 63)
#define FIELDPROF_FRAME_GENERATED (1ULL << 62)
#define FIELDPROF_FRAME_ADDRESS (FIELDPROF_FRAME_GENERATED - 1)

/* Code that a 32-bit ARM process has from the kernel, at fixed addresses. Its frames are addresses. */
#define FIELDPROF_KUSER_CMPXCHG64 0xffff0f60
#define FIELDPROF_KUSER_MEMORY_BARRIER 0xffff0fa0
#define FIELDPROF_KUSER_CMPXCHG 0xffff0fc0
#define FIELDPROF_KUSER_GET_TLS 0xffff0fe0
#define FIELDPROF_KUSER_END 0xffff0ff0

/* An ID stands for one file with unchanged contents, throughout a capture. These have no file. */
#define FIELDPROF_FILE_VDSO_32 1 /* by the word size of the process */
#define FIELDPROF_FILE_VDSO_64 2
#define FIELDPROF_FIRST_FILE 3
#define FIELDPROF_MAX_FILE_ID ((1U << 30) - 1)

static inline __u64 fieldprof_frame(__u32 file, __u32 offset)
{
	return FIELDPROF_FRAME_IN_FILE | (__u64)file << 32 | offset;
}

static inline __u32 fieldprof_frame_file(__u64 frame)
{
	return frame >> 32 & FIELDPROF_MAX_FILE_ID;
}

/* Its task is in its own struct fieldprof_task or, without one, in the last from its CPU. */
struct fieldprof_sample {
	__u16 size; /* a multiple of 8, with the sections that follow these fields */
	__u8 event;
	__u8 context;
	__u32 period; /* of the interval that this sample ends, without jitter */
	__u64 time_ns; /* CLOCK_MONOTONIC; in user code, 0 without FIELDPROF_CAPTURE_TIMES */
	__u64 ip; /* a frame in user code, and otherwise an address */
};

enum fieldprof_section_kind {
	FIELDPROF_SECTION_TASK = 1,
	FIELDPROF_SECTION_COUNTS,
	FIELDPROF_SECTION_KERNEL_FRAMES,
	FIELDPROF_SECTION_USER_FRAMES,
	FIELDPROF_SECTION_STACK,
	FIELDPROF_SECTION_MAPPINGS,
	FIELDPROF_SECTION_REPEATS,
	FIELDPROF_SECTION_LINK,
	FIELDPROF_SECTION_SWITCH,
	FIELDPROF_SECTION_ANCESTORS,
	FIELDPROF_SECTION_PROGRAMS,
	FIELDPROF_SECTION_COMMAND,
	FIELDPROF_SECTION_WAIT,
	FIELDPROF_SECTION_NO_ROOM,
	FIELDPROF_SECTION_CHANGES,
};

/* Begins each optional part of a sample. A reader skips the kinds that it does not know. */
struct fieldprof_section {
	__u16 kind;
	__u16 bytes; /* a multiple of 8, with this header */
};

#define FIELDPROF_COMM_BYTES 16
#define FIELDPROF_TASK_SLOTS 64
#define FIELDPROF_MAX_ANCESTORS 20
#define FIELDPROF_MAX_COMMAND_BYTES 256

/*
 * The three sections below say more of a task, and are left out where they would repeat. The
 * records of each CPU build on each other for that.
 */
enum fieldprof_task_form {
	FIELDPROF_TASK_ALONE, /* all is in this record, and no other builds on it */
	/* It takes @slot. If it has no ancestors' section, that of the last such task holds. */
	FIELDPROF_TASK_NEW,
	/* It takes @slot, and is of the parent in that last section, or a subshell of that. */
	FIELDPROF_TASK_PARENT,
	FIELDPROF_TASK_KNOWN, /* it is the one in @slot, and nothing has changed */
};

struct fieldprof_task {
	struct fieldprof_section section;
	__u8 form;
	__u8 slot;
	__u16 reserved;
	__u32 pid; /* in the owner's PID namespace; 0 for a task outside it */
	__u32 tid;
	__u64 started_ns; /* CLOCK_MONOTONIC, of the process; 0 if that is not known */
	char comm[FIELDPROF_COMM_BYTES];
	char process[FIELDPROF_COMM_BYTES]; /* the main thread's name */
};

/*
 * The names of the parent process, of its parent, and so on. A subshell, which is a process that has
 * not called exec and has its parent's name, counts as that parent.
 */
struct fieldprof_ancestors {
	struct fieldprof_section section;
	__u32 is_cut; /* there are more */
	char names[][FIELDPROF_COMM_BYTES];
};

/* A process from one exec to the next. */
struct fieldprof_program {
	__u32 pid;
	__u32 stamp; /* tells those of one ID apart */
};

/* With FIELDPROF_CAPTURE_ARGS: the task's own, and then that of each ancestor in this record. */
struct fieldprof_programs {
	struct fieldprof_section section;
	__u32 reserved;
	struct fieldprof_program at[];
};

/* With FIELDPROF_CAPTURE_ARGS, if the process has a command line that could be read. */
struct fieldprof_command {
	struct fieldprof_section section;
	__u16 bytes;
	__u16 is_cut;
	char text[]; /* a zero follows each argument */
};

/* A task's section with all that may follow it. */
#define FIELDPROF_MAX_TASK_BYTES                                                               \
	(sizeof(struct fieldprof_task) + sizeof(struct fieldprof_ancestors) +                  \
	 sizeof(struct fieldprof_programs) + sizeof(struct fieldprof_program) +                \
	 FIELDPROF_MAX_ANCESTORS * (FIELDPROF_COMM_BYTES + sizeof(struct fieldprof_program)) + \
	 sizeof(struct fieldprof_command) + FIELDPROF_MAX_COMMAND_BYTES)

/* How much each event of a group has grown since its last sample on this CPU, lost or not. */
struct fieldprof_counts {
	struct fieldprof_section section;
	__u32 events; /* a bit for the index of each, the leader's too */
	__u64 growth[]; /* by rising index */
};

#define FIELDPROF_MAX_REPEATS 1024

/* The sample stands for @count more, whose periods passed while its interrupt had to wait. */
struct fieldprof_repeats {
	struct fieldprof_section section;
	__u32 count;
};

enum fieldprof_switch_kind {
	/* The sample's task leaves the CPU, which it has had since @since_ns. Idle tasks do too. */
	FIELDPROF_SWITCH_OUT,
	/* At each flush, from each CPU that is not idle: the task has had it since @since_ns. */
	FIELDPROF_SWITCH_RUNNING,
	/* At each flush, if the kernel tells: @thread has waited for a CPU since @since_ns. */
	FIELDPROF_SWITCH_QUEUED,
	/* @thread is being woken, by the sample's task or, if the context says so, an interrupt. */
	FIELDPROF_SWITCH_WAKE,
	/* The task was asked for, and is off its CPU. Later samples do not refer to this one's task. */
	FIELDPROF_SWITCH_FOUND,
	FIELDPROF_SWITCH_KINDS
};

/* Why a thread is off its CPU. */
enum fieldprof_thread_state {
	FIELDPROF_THREAD_RUNNABLE,
	FIELDPROF_THREAD_SLEEPING, /* or stopped */
	FIELDPROF_THREAD_LOCKED_OUT, /* it sleeps on a user's mutex or a file's lock */
	FIELDPROF_THREAD_UNINTERRUPTIBLE,
	FIELDPROF_THREAD_IDLE, /* a kernel thread that has no work */
	FIELDPROF_THREAD_DEAD,
	FIELDPROF_THREAD_STATES
};

enum fieldprof_switch_flag {
	FIELDPROF_SWITCH_OUTSIDE =
		1 << 0, /* the capture does not follow this task; it has no stack */
};

/*
 * Makes a sample a record of scheduling. It is the first section. Such a sample has a time, no
 * period, and the event after the capture's last. Only OUT and FOUND have stacks.
 */
struct fieldprof_switch {
	struct fieldprof_section section;
	__u8 kind;
	__u8 state; /* of OUT and FOUND */
	__u8 flags;
	__u8 reserved;
	__u32 thread; /* tells live threads apart, whatever their PID namespace; never 0 but for idle */
	__u32 nr_switches; /* how often the thread has left a CPU, with this time; 0 if not known */
	__u64 since_ns;
	__u64 delay_ns; /* all its life on run queues, up to @since_ns; 0 without CONFIG_SCHED_INFO */
};

#define FIELDPROF_MAX_KERNEL_FRAMES 80
#define FIELDPROF_KERNEL_STEP_ENTRIES 4 /* at most; a walk stops when less room is left */
#define FIELDPROF_MAX_USER_FRAMES 255
#define FIELDPROF_MAX_STACK_BYTES (12U << 10)

/* Among kernel frames, these say what the next entry is, if not a return address. */
#define FIELDPROF_FRAME_LINK 1 /* the link register, which may be stale */
#define FIELDPROF_FRAME_INTERRUPTED 2
#define FIELDPROF_FRAME_LINK_OR_SLOT 3 /* as the first, and the entry after it may be stale too */
#define FIELDPROF_FRAME_CHAIN 4 /* the perf source's: which kind of chain the rest comes from */

/* In the boot's samples: in place of an address in a module's code that has been freed since. */
#define FIELDPROF_FRAME_FREED 0x108

enum fieldprof_walk_end {
	FIELDPROF_WALK_WHOLE,
	FIELDPROF_WALK_GOES_ON, /* in the struct fieldprof_stack that follows, if there was room */
	FIELDPROF_WALK_NO_RULE,
	FIELDPROF_WALK_NO_FILE,
	FIELDPROF_WALK_GENERATED,
	FIELDPROF_WALK_BAD_STACK,
	FIELDPROF_WALK_TOO_DEEP, /* for the source; a struct fieldprof_stack may have the rest */
	FIELDPROF_WALK_NO_FRAME, /* generated code has no frame pointer */
	FIELDPROF_WALK_ENDS
};

/*
 * The innermost comes first. Kernel frames are the addresses of the callers of the sample's own.
 * User frames are where the code was interrupted, and the last byte of each call. Unless they are
 * whole, one more frame follows, which is no part of the stack: it is where the walk stopped.
 */
struct fieldprof_frames {
	struct fieldprof_section section;
	__u8 end; /* enum fieldprof_walk_end */
	/* These two only for whole user frames, which are then a sample's last section. */
	__u8 is_prefix; /* later samples from this CPU refer to these */
	__u16 shared; /* this many of the prefix's outermost frames follow these */
	__u64 at[];
};

/* In place of a sample's stacks, which were left out so that the ring would last. */
struct fieldprof_no_room {
	struct fieldprof_section section;
	__u32 reserved;
};

#define FIELDPROF_WAIT_SLOTS 64
#define FIELDPROF_MAX_WAIT_FRAMES 28 /* of the kernel's, and of the user's */

/*
 * The last section of a FIELDPROF_SWITCH_OUT. After whole kernel and user frames, it puts those in
 * one of its CPU's slots. Without frames, it stands for the ones in that slot.
 */
struct fieldprof_wait {
	struct fieldprof_section section;
	__u32 slot;
};

/*
 * The first user frame is generated code, and the link register points into such code too. The other
 * frames hold only if that is the same function, which has then made a call and so has a frame.
 */
struct fieldprof_link {
	struct fieldprof_section section;
	__u32 reserved;
	__u64 address;
};

#define FIELDPROF_ANCHORS 16

/* The state of an unfinished walk, and the stack from there up. A lost register is 0. */
struct fieldprof_stack {
	struct fieldprof_section section;
	__u16 data_bytes;
	__u8 word_bytes;
	__u8 interrupted; /* at @pc, which is otherwise a return address */
	__u32 whole_bytes; /* of the stack, if a source with the table would need no copy; or 0 */
	/* Unless it is 0, the data from there on are the outer end of the thread's own stack. */
	__u32 outer_at;
	__u64 outer_address;
	__u32 asked_bytes; /* if the copy is shorter because a page could not be read; or 0 */
	__u32 sp_is_low; /* or may be, after a step out of generated code on arm64 */
	__u64 pc;
	__u64 registers[FIELDPROF_REGISTERS];
	/*
	 * If the stack pointer is still the sample's: 32-bit ARM's r0 on, PowerPC's r16 on, arm64's
	 * x0, or x86-64's rax, rbx, rcx, rdx, rsi and rdi.
	 */
	__u64 anchors[FIELDPROF_ANCHORS];
	__u8 data[];
};

struct fieldprof_mapping {
	__u64 address;
	__u64 frame; /* of that address */
	__u64 bytes; /* from there; 0 for all of the file's executable segment around it */
};

/* Follows a struct fieldprof_stack, with code that its words may point to. The first match holds. */
struct fieldprof_mappings {
	struct fieldprof_section section;
	__u32 is_complete; /* the process has no other code */
	struct fieldprof_mapping at[];
};

#define FIELDPROF_KEPT_STACK_BYTES 4096

/*
 * The last section of a sample. Each CPU has so many bytes, at first zeros. After a struct
 * fieldprof_stack and its mappings, this copies those there. Without them, it changes some words
 * there, and then stands for the first @stack_bytes.
 */
struct fieldprof_changes {
	struct fieldprof_section section;
	__u16 count;
	__u16 stack_bytes;
	__u64 words[]; /* followed by the index of each, as a __u16 */
};

static inline __u32 fieldprof_changes_bytes(__u32 count)
{
	return sizeof(struct fieldprof_changes) + (count + (count + 3) / 4) * sizeof(__u64);
}

#endif
