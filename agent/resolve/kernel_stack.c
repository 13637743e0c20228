// SPDX-License-Identifier: GPL-2.0
#include <fnmatch.h>
#include <string.h>

#include "resolve/kernel_stack.h"
#include "resolve/sample_sections.h"

#define SIGNATURE_BITS 28 /* at most */

enum role {
	ROLE_UNSEEN,
	ROLE_NONE,
	ROLE_ROOT, /* it begins a task's kernel stack */
	ROLE_EXCEPTION, /* a chain goes on from it with the address that it interrupted */
	ROLE_SWITCH, /* it has its callee run on another stack */
	ROLE_SWITCH_HELPER, /* which does that for it, in older kernels for PowerPC */
};

/*
 * Of arm64, 32-bit ARM and PowerPC, whose exception vectors alone have capitals. They are arrays, as
 * each pointer would cost a relocation.
 */
static const char roots[][24] = {
	"ret_*",
	"*work_pending",
	"*start_kernel*",
	"arch_call_rest_init",
	"rest_init",
	"el0_sync",
	"el0_irq",
	"el0_irq_naked",
	"el0_*_compat",
	"el0t_[36][24]_sync",
	"el0t_[36][24]_irq",
	"__*ary_switched",
	"__ret_fast_syscall",
	"vector_*swi",
	"local_restart",
	"__sys_trace*",
	"__*_usr",
	"__und_usr*",
	"[[:upper:]][[:lower:]]*",
	"DoSyscall",
	"SPE*",
	"transfer_to_*",
	"interrupt_return",
	"syscall_exit_finish",
	"syscall_exit_work",
	"syscall_dotrace*",
	"do_user_signal",
	"recheck",
	"set_ivor",
	"__secondary_start",
};

static const char *const exceptions[] = {
	"el1_sync",  "el1_irq",	      "el1h_64_sync", "el1h_64_irq",
	"__irq_svc", "__[dp]abt_svc", "__und_svc*",   "svc_preempt",
};

struct reading {
	struct frame_interner *interner;
	struct kernel_stack *stack;
	const __u64 *at, *end;
	size_t guessed; /* the index of the outermost caller that is merely not known to be wrong */
	size_t sure_depth; /* of a chain by tables, even if that leads nowhere */
};

static enum role role_by_name(const char *name)
{
	if (!strcmp(name, "do_softirq_own_stack") || !strcmp(name, "__do_IRQ") ||
	    !strcmp(name, "call_with_stack"))
		return ROLE_SWITCH;
	if (!strcmp(name, "call_do_softirq"))
		return ROLE_SWITCH_HELPER;
	array_for_each(pattern, exceptions)
		if (!fnmatch(*pattern, name, 0))
			return ROLE_EXCEPTION;
	array_for_each(pattern, roots)
		if (!fnmatch(*pattern, name, 0))
			return ROLE_ROOT;
	return ROLE_NONE;
}

/* Equal for two addresses in one function; ID_NONE if that is not known. */
static u32 function_at(struct frame_interner *interner, u64 address)
{
	u32 frame = frame_interner_kernel_frame(interner, address);

	return dict_frame(interner->dict, frame).name;
}

static enum role role_at(struct frame_interner *interner, u64 address)
{
	u32 function = function_at(interner, address);
	struct kernel_role *known = id_table_entry(&interner->kernel_roles, &function);

	if (known->role == ROLE_UNSEEN) {
		/* A name may be numbered, as where KVM has entry code of its own. */
		char *name = mem_strdup(dict_string(interner->dict, function));

		*strchrnul(name, '#') = '\0';
		known->role = role_by_name(name);
		free(name);
	}
	return known->role;
}

/* The last byte of the call, which on ARM may have been made in Thumb code. */
static u64 call_before(u64 return_address)
{
	return (return_address & ~1ULL) - 1;
}

/* Whether a whole stack has had @callee below the call at @call; with ID_NONE, any function. */
static bool was_seen(struct frame_interner *interner, u64 call, u32 callee)
{
	return id_table_find(&interner->kernel_calls, &(struct kernel_call){ call, callee }) !=
	       ID_TABLE_ABSENT;
}

static void learn_calls(struct frame_interner *interner, const struct kernel_stack *stack,
			size_t first)
{
	for (size_t i = first; i < stack->depth; i++) {
		struct kernel_call call = { stack->addresses[i],
					    function_at(interner, stack->addresses[i - 1]) };

		if (id_table_add_new(&interner->kernel_calls, &call))
			id_table_add(&interner->kernel_calls,
				     &(struct kernel_call){ call.address, ID_NONE });
	}
}

static u64 last_address(const struct reading *reading)
{
	return reading->stack->addresses[reading->stack->depth - 1];
}

static u32 last_function(const struct reading *reading)
{
	return function_at(reading->interner, last_address(reading));
}

static void add(struct reading *reading, u64 address)
{
	reading->stack->addresses[reading->stack->depth++] = address;
}

/* Whether the entry so many ahead is a return address that has been seen above @callee. */
static bool is_known_caller(const struct reading *reading, size_t ahead, u32 callee)
{
	return reading->at + ahead < reading->end &&
	       was_seen(reading->interner, call_before(reading->at[ahead]), callee);
}

/* A chain that skips a frame goes on at an outer call, which may be known to lead elsewhere. */
static bool may_be_caller(struct reading *reading)
{
	if (is_known_caller(reading, 0, last_function(reading)))
		return true;
	reading->guessed = reading->stack->depth;
	return !is_known_caller(reading, 0, ID_NONE);
}

/* arm64 signs an address in its upper bits. All of the kernel's code lies within a few GiB. */
static u64 without_signature(u64 address, u64 code)
{
	return code + ((s64)((address - code) << SIGNATURE_BITS) >> SIGNATURE_BITS);
}

/*
 * These three take a link register, and return whether the entries after it can be trusted.
 *
 * It holds the caller in a leaf function or a prologue. Once a function has made a call, it points
 * back into that function.
 */
static bool take_link(struct reading *reading, u64 link)
{
	u64 address = without_signature(link, last_address(reading));
	u32 caller = function_at(reading->interner, call_before(address));
	u32 callee = last_function(reading);

	if (reading->at < reading->end && *reading->at == address)
		return true;
	/* perf's sample of a task that has lost its memory may lack the register. */
	if (!link && reading->stack->chain != CHAIN_PLAIN)
		return callee && is_known_caller(reading, 0, callee);
	if (!callee || !caller || caller == callee)
		return callee;
	/* What looks like a signature may as well be the upper half of some data's address. */
	if (address != link && !was_seen(reading->interner, call_before(address), callee))
		return false;
	add(reading, call_before(address));
	return true;
}

/*
 * PowerPC's next entry is the caller's caller if the function has no frame. If it has one but has
 * not saved the link register, it is whatever was left in the stack, usually by the same caller. An
 * epilogue may undo the frame before it restores the link register.
 */
static bool take_link_or_slot(struct reading *reading, u64 link)
{
	u32 caller = function_at(reading->interner, call_before(link)), next;

	if (!caller || !last_function(reading))
		return false;
	if (caller == last_function(reading))
		return may_be_caller(reading);
	/* Entry code jumps from part to part, and has no caller. */
	if (reading->at == reading->end &&
	    role_at(reading->interner, last_address(reading)) == ROLE_ROOT)
		return true;
	add(reading, call_before(link));
	if (reading->at == reading->end || is_known_caller(reading, 0, caller))
		return true;
	next = function_at(reading->interner, call_before(*reading->at));
	if (next != caller && !is_known_caller(reading, 1, caller))
		return next && is_known_caller(reading, 1, next);
	reading->at++;
	return true;
}

/*
 * On 32-bit ARM a return leaves any address in the link register. Tables that are applied to an
 * unfinished frame lead nowhere, or by chance to an outer caller.
 */
static bool take_link_or_table(struct reading *reading, u64 link)
{
	if (reading->at == reading->end)
		return true;
	if (*reading->at == link) {
		reading->sure_depth++;
		return true;
	}
	return last_function(reading) && may_be_caller(reading);
}

/* PowerPC's chain takes a stale word for the caller of the frame at the top of the other stack. */
static bool has_stale_caller(const struct reading *reading)
{
	const struct kernel_stack *stack = reading->stack;

	return stack->depth > 1 &&
	       role_at(reading->interner, last_address(reading)) == ROLE_SWITCH &&
	       role_at(reading->interner, stack->addresses[stack->depth - 2]) != ROLE_SWITCH_HELPER;
}

/*
 * The chains of both ARMs say nothing of the link register of code that an exception interrupted.
 */
static bool take_address(struct reading *reading, u64 address)
{
	enum perf_chain_kind chain = reading->stack->chain;

	if (chain != CHAIN_PLAIN &&
	    role_at(reading->interner, last_address(reading)) == ROLE_EXCEPTION) {
		add(reading, address);
		return reading->at == reading->end ||
		       is_known_caller(reading, 0, last_function(reading));
	}
	if (!address)
		return true;
	add(reading, call_before(address));
	if (chain == CHAIN_WITH_LINK && reading->at < reading->end && has_stale_caller(reading))
		reading->at++;
	return true;
}

static bool take_entry(struct reading *reading)
{
	u64 entry = *reading->at++, operand;

	if (entry > FIELDPROF_FRAME_CHAIN || !entry)
		return take_address(reading, entry);
	if (reading->at == reading->end)
		return true;
	operand = *reading->at++;
	if (entry == FIELDPROF_FRAME_LINK_OR_SLOT)
		return take_link_or_slot(reading, operand);
	if (entry == FIELDPROF_FRAME_LINK)
		return reading->stack->chain == CHAIN_BY_TABLES ?
			       take_link_or_table(reading, operand) :
			       take_link(reading, operand);
	if (entry == FIELDPROF_FRAME_INTERRUPTED)
		add(reading, operand);
	else
		reading->stack->chain = MIN(operand, CHAIN_WITH_LINK);
	return true;
}

/* Entry code may set a return address by hand, to the start of another of its functions. */
static void mend_outermost(struct frame_interner *interner, u64 *address)
{
	if (function_at(interner, *address) != function_at(interner, *address + 1) &&
	    role_at(interner, *address + 1) == ROLE_ROOT)
		++*address;
}

void kernel_stack_find(struct kernel_stack *stack, struct frame_interner *interner, u64 ip,
		       const struct fieldprof_frames *frames)
{
	struct reading reading = { interner, stack, frames->at, frames->at + frames_count(frames),
				   .sure_depth = 1 };
	u64 *outermost;

	stack->depth = 0;
	stack->has_gap = false;
	stack->chain = CHAIN_PLAIN;
	add(&reading, ip);
	while (reading.at < reading.end && !stack->has_gap)
		stack->has_gap = !take_entry(&reading);
	stack->has_gap |= frames->end != FIELDPROF_WALK_WHOLE;
	outermost = &stack->addresses[stack->depth - 1];
	if (stack->depth > 1)
		mend_outermost(interner, outermost);
	if (stack->has_gap || stack->chain == CHAIN_PLAIN || !function_at(interner, ip))
		return;
	stack->has_gap = role_at(interner, *outermost) != ROLE_ROOT;
	/* A Thumb-2 kernel's chain is right as far as the end of the interrupt stack. */
	if (!stack->has_gap || role_at(interner, *outermost) == ROLE_SWITCH)
		learn_calls(interner, stack, reading.guessed + 1);
	else if (stack->chain == CHAIN_BY_TABLES)
		stack->depth = MIN(stack->depth, reading.sure_depth);
}
