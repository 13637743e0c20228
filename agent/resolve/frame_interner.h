/* SPDX-License-Identifier: GPL-2.0 */
/* resolve/frame_interner.h: turns a sample's frames and kernel addresses into those of a dictionary. */
#ifndef RESOLVE_FRAME_INTERNER_H
#define RESOLVE_FRAME_INTERNER_H

#include "elf/symtab.h"
#include "profile/dict.h"
#include "resolve/files.h"
#include "track/kernel.h"

#define FRAMER_CACHE_BITS 12
#define FRAMER_BINARY_BITS 6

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
enum patience {
	WAITS_FOR_ALL,
	WAITS_FOR_NAMES, /* its stack is marked where a table is missing */
	WAITS_FOR_NOTHING, /* and a file that has yet to be opened is unknown */
};

/* The owner fills in the first four, which are borrowed. */
struct framer {
	struct dict *dict;
	struct files *files;
	struct kernel *kernel; /* NULL if no sample can come from there */
	bool omits_offsets; /* in the kernel's functions: far fewer frames, but no lines for them */

	/* Of the sample in hand. */
	const struct fieldprof_task *task;
	u64 time_ns;
	enum patience patience;
	const bool *pending; /* what a call that returned ID_NONE has to wait for */

	struct known_binary binaries[1 << FRAMER_BINARY_BITS];
	struct jit *jit;
	struct symtab vdso;
	u64 vdso_address; /* of its start, at link time */
	bool vdso_is_read;
	bool news_checked; /* during this batch */
	bool modules_checked;
	u64 kernel_changed_ns;
	u32 kernel_binary; /* 0 until it is needed */
	struct known_call *calls;
	struct table kernel_roles;
	struct table kernel_calls;
};

void framer_init(struct framer *framer);
void framer_free(struct framer *framer);
/* Must follow a change of the dictionary or of the source. */
void framer_forget(struct framer *framer);

/* Catches up with JIT maps, which is too dear for each address. */
void framer_begin_batch(struct framer *framer);
/* Must come before each sample of the kernel. */
void framer_begin_kernel(struct framer *framer, u64 time_ns);
/* Narrows down when a module can have come or gone. */
void framer_glance_at_modules(struct framer *framer);

/* These return ID_NONE if they have to wait for a file. */
u32 framer_user_binary(struct framer *framer, u64 frame);
u32 framer_add_user_call(struct framer *framer, struct known_call *call, u32 caller, u64 frame);

u32 framer_kernel_frame(struct framer *framer, u64 address);
u32 framer_add_kernel_call(struct framer *framer, u32 caller, u64 address);

static inline struct known_call *framer_known_call(struct framer *framer, u32 caller, u64 place)
{
	u32 hash = ((u32)place + (caller << 19)) * 0x9e3779b1U;

	return &framer->calls[hash >> (32 - FRAMER_CACHE_BITS)];
}

/* These return the stack in which @caller calls that code. */
static inline u32 framer_user_call(struct framer *framer, u32 caller, u64 frame)
{
	struct known_call *call = framer_known_call(framer, caller, frame);

	return call->place == frame && call->caller == caller ?
		       call->id :
		       framer_add_user_call(framer, call, caller, frame);
}

static inline u32 framer_kernel_call(struct framer *framer, u32 caller, u64 address)
{
	const struct known_call *call = framer_known_call(framer, caller, address);

	return call->place == address && call->caller == caller &&
			       framer->time_ns >= framer->kernel_changed_ns ?
		       call->id :
		       framer_add_kernel_call(framer, caller, address);
}

#endif
