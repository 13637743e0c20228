// SPDX-License-Identifier: GPL-2.0
/*
 * User stacks are walked by the rules that the agent has taught. At an address with no rule, the
 * registers and the rest of the stack go up instead: the agent finishes that walk, and teaches
 * what it needed. So a known stack costs a word or two a frame, and no sample waits for a rule.
 */
#include <linux/mm.h>
#include <linux/sched.h>
#include <linux/sched/task_stack.h>
#include <linux/uaccess.h>

#include "fieldprof_netlink.h"
#include "repeats.h"
#include "trail.h"
#include "walk.h"

static_assert(sizeof(struct fieldprof_sample) == 40,
	      "sections begin there, so another size takes another FIELDPROF_GENL_VERSION");
static_assert(sizeof(struct fieldprof_sample) + sizeof(struct fieldprof_counts) +
		      FIELDPROF_MAX_GROUP * sizeof(u64) + WALK_BYTES + FIELDPROF_MAX_STACK_BYTES <=
	      RING_CHUNK_FILL);

/* A frame pointer is seldom needed, so the walk notes where it was saved and reads it only then. */
struct lazy_register {
	unsigned long value;
	unsigned long saved_at; /* or 0 */
};

struct walk {
	u64 key;
	unsigned long sp;
	unsigned long lr;
	struct lazy_register fp;
	struct lazy_register fp2;
};

bool walk_is_supported(void)
{
	return ARCH_WALKS_STACKS;
}

/* Tells apart the programs that a process runs, and the processes that have one ID in turn. */
static __always_inline u32 current_space(void)
{
	const struct task_struct *leader = current->group_leader;

	return ((u32)leader->start_time * 31 + current->tgid * 0x10001U + (u32)current->self_exec_id * 0x9e3779b1U) ?:
		       1;
}

static __always_inline void begin_walk(struct walk *walk, const struct pt_regs *regs, bool narrow)
{
	unsigned long values[FIELDPROF_REGISTERS];
	unsigned long pc = arch_user_registers(regs, narrow, values);

	*walk = (struct walk){
		.key = pc | FIELDPROF_KEY_INTERRUPTED,
		.sp = values[FIELDPROF_SP],
		.lr = values[FIELDPROF_LR],
		.fp.value = values[FIELDPROF_FP],
		.fp2.value = values[FIELDPROF_FP2],
	};
}

static __always_inline unsigned long read_register(const struct lazy_register *reg, bool narrow)
{
	return reg->saved_at ? arch_read_user(reg->saved_at, narrow) : reg->value;
}

static __always_inline void restore_register(struct lazy_register *reg, unsigned long cfa, s32 slot)
{
	if (likely(!(slot & FIELDPROF_SLOT_SAME)))
		reg->saved_at = cfa + slot;
	else if (unlikely(slot != FIELDPROF_SLOT_SAME))
		*reg = (struct lazy_register){};
}

/*
 * Moves to the caller, and notes in @frame where its address was. On anything amiss it leaves the
 * walk as it is, and the verdict to the agent.
 */
static __always_inline bool step(struct walk *walk, const struct fieldprof_rule *rule,
				 struct trail_frame *frame, bool narrow)
{
	unsigned long cfa = walk->sp + rule->cfa, pc = walk->lr;

	frame->saved_at = cfa + rule->pc;
	if (unlikely(rule->base != FIELDPROF_SP)) {
		cfa = rule->cfa + (rule->base == FIELDPROF_FP ? read_register(&walk->fp, narrow) :
								read_register(&walk->fp2, narrow));
		frame->saved_at = 0;
	}
	if (ARCH_HAS_BACK_CHAIN && rule->cfa_is_saved) {
		cfa = arch_read_user(cfa, narrow);
		frame->saved_at = 0;
	}
	if (unlikely(cfa < walk->sp))
		return false;
	if (rule->pc & FIELDPROF_SLOT_SAME) {
		if (ARCH_HAS_BACK_CHAIN && rule->pc != FIELDPROF_SLOT_SAME) {
			pc = rule->pc == FIELDPROF_SLOT_IN_FP ? walk->fp.value : walk->fp2.value;
			frame->saved_at = 0;
		} else if (frame->saved_at) {
			frame->saved_at = TRAIL_IN_LINK;
		}
	} else {
		pc = arch_read_user(cfa + rule->pc, narrow);
	}
	if (unlikely(!pc))
		return false;

	frame->saved = pc;
	restore_register(&walk->fp, cfa, rule->fp);
	if (narrow)
		restore_register(&walk->fp2, cfa, rule->fp2);
	walk->key = pc & ARCH_CODE_ADDRESS_MASK;
	walk->sp = cfa;
	walk->lr = 0;
	return true;
}

enum outcome {
	WALKED_ALL,
	NEEDS_STACK,
	CANNOT_GO_ON
};

/* Fills in @frames, but for the section's kind. */
static __always_inline enum outcome follow_rules(const struct rules *rules, unsigned int sequence,
						 struct walk *walk, struct fieldprof_frames *frames,
						 bool narrow)
{
	struct trail *trail = this_cpu_ptr(rules->trails);
	const u32 space = current_space();
	unsigned int shared = trail_begin(trail, space, sequence);
	struct trail_frame *frame = trail->fresh;
	enum outcome outcome = CANNOT_GO_ON;
	unsigned int count = 0;

	while (count < FIELDPROF_MAX_USER_FRAMES) {
		const struct fieldprof_rule *rule = rules_find(rules, space, walk->key);

		frame->key = frames->at[count] = walk->key;
		frame->sp = walk->sp;
		if (unlikely(!rule || rule->kind != FIELDPROF_RULE_CALLED)) {
			outcome = !rule					 ? NEEDS_STACK :
				  rule->kind == FIELDPROF_RULE_OUTERMOST ? WALKED_ALL :
									   CANNOT_GO_ON;
			frame += outcome == WALKED_ALL;
			count += outcome == WALKED_ALL;
			shared = 0;
			break;
		}
		if (unlikely(!step(walk, rule, frame, narrow))) {
			outcome = NEEDS_STACK;
			break;
		}
		frame++;
		count++;
		if (trail_joins(trail, &shared, walk->key, walk->sp, narrow) &&
		    count + shared <= FIELDPROF_MAX_USER_FRAMES) {
			outcome = WALKED_ALL;
			break;
		}
	}
	if (likely(outcome == WALKED_ALL))
		trail_end(trail, shared, frame);
	else
		trail_drop(trail);
	frames->shared = outcome == WALKED_ALL ? shared : 0;
	frames->section.bytes = sizeof(*frames) + count * sizeof(*frames->at);
	return outcome;
}

/* A main thread's stack ends at its arguments, and any other's below its thread-local storage. */
static u32 stack_bytes(const struct pt_regs *regs, unsigned long sp, bool narrow)
{
	unsigned long to_arguments = current->mm->start_stack - sp;
	unsigned long to_storage = arch_user_tls(regs, narrow) - sp;

	return round_up(min3(to_arguments, to_storage, (unsigned long)FIELDPROF_MAX_STACK_BYTES),
			sizeof(u64));
}

static noinline u32 add_stack(struct ring *ring, u32 size, struct walk walk,
			      const struct pt_regs *regs, bool with_bytes)
{
	const bool narrow = arch_user_is_narrow(regs);
	const void __user *from = (const void __user *)walk.sp;
	u32 bytes = with_bytes ? stack_bytes(regs, walk.sp, narrow) : 0;
	struct fieldprof_stack *stack;
	bool fits = bytes && access_ok(from, bytes) &&
		    ring_extend(ring, size, sizeof(*stack) + bytes);

	stack = ring_record(ring) + size;
	*stack = (struct fieldprof_stack){
		.section.kind = FIELDPROF_SECTION_STACK,
		.space = current_space(),
		.word_bytes = narrow ? sizeof(u32) : sizeof(u64),
		.key = walk.key,
		.registers = {
			[FIELDPROF_SP] = walk.sp,
			[FIELDPROF_FP] = read_register(&walk.fp, narrow),
			[FIELDPROF_FP2] = read_register(&walk.fp2, narrow),
			[FIELDPROF_LR] = walk.lr,
		},
	};
	/* The checked copies look the target up under a lock. */
	if (fits)
		stack->data_bytes = bytes - raw_copy_from_user(stack->data, from, bytes);
	stack->section.bytes = sizeof(*stack) + round_up(stack->data_bytes, sizeof(u64));
	return size + stack->section.bytes;
}

static __always_inline u32 add_user(const struct rules *rules, struct ring *ring, u32 size,
				    struct pt_regs *regs, struct repeats *repeats, bool narrow)
{
	struct fieldprof_frames *frames = ring_record(ring) + size;
	unsigned int sequence = raw_seqcount_begin(&rules->changes);
	struct trail *trail = this_cpu_ptr(rules->trails);
	enum outcome outcome;
	struct walk walk;

	begin_walk(&walk, regs, narrow);
	outcome = follow_rules(rules, sequence, &walk, frames, narrow);
	if (unlikely(read_seqcount_retry(&rules->changes, sequence))) {
		begin_walk(&walk, regs, narrow);
		*frames = (struct fieldprof_frames){ .section.bytes = sizeof(*frames) };
		trail_drop(trail);
		outcome = NEEDS_STACK;
	}
	frames->section.kind = FIELDPROF_SECTION_USER_FRAMES;
	size += frames->section.bytes;
	if (unlikely(outcome != WALKED_ALL))
		return add_stack(ring, size, walk, regs, outcome == NEEDS_STACK);
	if (repeats && trail->hash)
		repeats_note(repeats, trail->hash + instruction_pointer(regs), ring_record(ring));
	return size;
}

static noinline u32 add_kernel(struct fieldprof_frames *frames, struct pt_regs *regs)
{
	unsigned int count = arch_walk_kernel(regs, frames->at, FIELDPROF_MAX_KERNEL_FRAMES);

	*frames = (struct fieldprof_frames){ { FIELDPROF_SECTION_KERNEL_FRAMES,
					       struct_size(frames, at, count) } };
	return frames->section.bytes;
}

u32 walk_stacks(const struct rules *rules, struct ring *ring, u32 size, struct pt_regs *regs,
		struct repeats *repeats)
{
	unsigned int access;

	if (!user_mode(regs)) {
		size += add_kernel(ring_record(ring) + size, regs);
		/* During an exec the registers are the old program's, and the memory may be the new one's. */
		if (!current->mm || current->flags & PF_KTHREAD || current->in_execve)
			return size;
		regs = task_pt_regs(current);
		if (!instruction_pointer(regs))
			return size;
	}
	/* Working out rules for its own stack would give the agent more samples to work out. */
	if (unlikely(current->tgid == rules->teacher))
		return size;

	pagefault_disable();
	access = arch_user_open();
	size = arch_user_is_narrow(regs) ? add_user(rules, ring, size, regs, repeats, true) :
					   add_user(rules, ring, size, regs, repeats, false);
	arch_user_close(access);
	pagefault_enable();
	return size;
}

static __always_inline bool stack_is_unchanged(const struct trail *trail,
					       const struct pt_regs *regs, bool narrow)
{
	unsigned long values[FIELDPROF_REGISTERS];

	arch_user_registers(regs, narrow, values);
	return trail_holds(trail, values[FIELDPROF_SP], values[FIELDPROF_LR], narrow);
}

struct fieldprof_sample *walk_find_first(const struct rules *rules, struct pt_regs *regs,
					 struct repeats *repeats)
{
	const struct trail *trail = this_cpu_ptr(rules->trails);
	struct fieldprof_sample *first =
		repeats_find(repeats, trail->hash + instruction_pointer(regs));
	unsigned int access;
	bool same;

	if (!first || !trail->hash)
		return NULL;
	pagefault_disable();
	access = arch_user_open();
	same = arch_user_is_narrow(regs) ? stack_is_unchanged(trail, regs, true) :
					   stack_is_unchanged(trail, regs, false);
	arch_user_close(access);
	pagefault_enable();
	return same ? first : NULL;
}
