/* SPDX-License-Identifier: GPL-2.0 */
/*
 * resolve/frame_interner.h: turns a sample's frames and kernel addresses into those of a
 * dictionary.
 */
#ifndef RESOLVE_FRAME_INTERNER_H
#define RESOLVE_FRAME_INTERNER_H

#include "elf/symtab.h"
#include "profile/dict.h"
#include "resolve/files.h"
#include "track/kernel.h"

#define FRAME_INTERNER_CACHE_BITS 12
#define FRAME_INTERNER_BINARY_BITS 6

/* Most stacks are made of calls that have been met before. */
struct known_call {
	u64 place; /* a frame in a file, or an address in the kernel */
	u32 caller;
	u32 id;
};

/* Of a file whose frames are all offsets. */
struct known_binary {
	u32 file; /* the upper half of those */
	u32 binary;
};

/* These two are for kernel_stack.c. */
struct kernel_role {
	u32 function;
	u32 role;
};

struct kernel_call {
	u64 address;
	u64 callee;
};

/* What a sample may wait for. */
enum wait_limit {
	WAITS_FOR_ALL,
	WAITS_FOR_NAMES, /* its stack is marked where a table is missing */
	WAITS_FOR_NOTHING, /* and a file that has yet to be opened is unknown */
};

/* The owner fills in the first five, which are borrowed. */
struct frame_interner {
	struct dict *dict;
	struct files *files;
	struct kernel *kernel; /* NULL if no sample can come from there */
	bool omits_offsets; /* in the kernel's functions: far fewer frames, but no lines for them */
	/* For samples of an earlier boot, of which @kernel and JIT maps say nothing. Else NULL. */
	struct kernel_place (*find_old_place)(struct frame_interner *interner, u64 address);

	/* Of the sample in hand. */
	const struct fieldprof_task *task;
	u64 time_ns;
	enum wait_limit wait_limit;
	const bool *pending; /* what a call that returned ID_NONE has to wait for */

	struct known_binary binaries[1 << FRAME_INTERNER_BINARY_BITS];
	struct jit *jit;
	struct symtab vdso;
	u64 vdso_address; /* of its start, at link time */
	bool vdso_is_read;
	bool news_checked; /* during this batch */
	bool modules_checked;
	u64 kernel_changed_ns;
	u32 kernel_binary; /* 0 until it is needed */
	struct known_call *calls;
	struct id_table kernel_roles;
	struct id_table kernel_calls;
};

void frame_interner_init(struct frame_interner *interner);
void frame_interner_free(struct frame_interner *interner);
/* Must follow a change of the dictionary or of the source. */
void frame_interner_forget(struct frame_interner *interner);

/* Catches up with JIT maps, which is too dear for each address. */
void frame_interner_begin_batch(struct frame_interner *interner);
/* Must come before each sample of the kernel. */
void frame_interner_begin_kernel(struct frame_interner *interner, u64 time_ns);
/* Narrows down when a module can have come or gone. */
void frame_interner_glance_at_modules(struct frame_interner *interner);

/* These return ID_NONE if they have to wait for a file. */
u32 frame_interner_user_binary(struct frame_interner *interner, u64 frame);
u32 frame_interner_add_user_call(struct frame_interner *interner, struct known_call *call,
				 u32 caller, u64 frame);

u32 frame_interner_kernel_frame(struct frame_interner *interner, u64 address);
u32 frame_interner_add_kernel_call(struct frame_interner *interner, u32 caller, u64 address);

static inline struct known_call *frame_interner_known_call(struct frame_interner *interner,
							   u32 caller, u64 place)
{
	u32 hash = ((u32)place + (caller << 19)) * 0x9e3779b1U;

	return &interner->calls[hash >> (32 - FRAME_INTERNER_CACHE_BITS)];
}

/* These return the stack in which @caller calls that code. */
static inline u32 frame_interner_user_call(struct frame_interner *interner, u32 caller, u64 frame)
{
	struct known_call *call = frame_interner_known_call(interner, caller, frame);

	return call->place == frame && call->caller == caller ?
		       call->id :
		       frame_interner_add_user_call(interner, call, caller, frame);
}

static inline u32 frame_interner_kernel_call(struct frame_interner *interner, u32 caller,
					     u64 address)
{
	const struct known_call *call = frame_interner_known_call(interner, caller, address);

	return call->place == address && call->caller == caller &&
			       interner->time_ns >= interner->kernel_changed_ns ?
		       call->id :
		       frame_interner_add_kernel_call(interner, caller, address);
}

#endif
