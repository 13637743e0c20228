// SPDX-License-Identifier: GPL-2.0
#include "base/text.h"
#include "resolve/kernel_stack.h"
#include "resolve/user_state.h"

#define ARM_NR_EXECVE 11

/* A compiler may have added a suffix, and so has the agent to one of several with that name. */
static const char *function_at(struct frame_interner *interner, u64 address)
{
	return dict_string(
		interner->dict,
		dict_frame(interner->dict, frame_interner_kernel_frame(interner, address)).name);
}

static bool is_within(struct frame_interner *interner, const struct fieldprof_sample *sample,
		      const struct fieldprof_frames *frames, const char *function)
{
	for (size_t i = 0; frames && i < frames_count(frames); i++)
		if (frames->at[i] > FIELDPROF_FRAME_INTERRUPTED &&
		    text_starts_with(function_at(interner, (frames->at[i] & ~1ULL) - 1), function))
			return true;
	return text_starts_with(function_at(interner, sample->ip), function);
}

/* For sigreturn(), and for PowerPC's swapcontext(). */
static bool restores_registers(const char *function)
{
	return *function == 'r' && (text_starts_with(function, "restore_user_regs") ||
				    text_starts_with(function, "restore_sigframe") ||
				    text_starts_with(function, "restore_sigcontext"));
}

/* This shows most of an exec even where the kernel's chain is cut short. */
static bool is_unmapped(const struct fieldprof_mappings *mappings, u64 address)
{
	for (size_t i = 0; i < mappings_count(mappings); i++)
		if (address - mappings->at[i].address < mappings->at[i].bytes)
			return false;
	return mappings && mappings->is_complete;
}

/*
 * 32-bit ARM has the number of a system call in r7, and places programs so alike that one may be
 * mapped.
 */
static bool is_in_arm_exec(struct frame_interner *interner, const struct fieldprof_sample *sample,
			   const struct sections *sections)
{
	struct kernel_stack kernel;

	if (sections->stack->registers[FIELDPROF_FP] != ARM_NR_EXECVE || !sections->kernel)
		return false;
	kernel_stack_find(&kernel, interner, sample->ip, sections->kernel);
	return kernel.has_gap && kernel.chain == CHAIN_BY_TABLES;
}

enum user_state user_state_of(struct frame_interner *interner,
			      const struct fieldprof_sample *sample,
			      const struct sections *sections)
{
	if (restores_registers(function_at(interner, sample->ip)))
		return USER_SWITCHING;
	/* The module sees to the rest itself. */
	if (sections->user || !sections->stack)
		return USER_SOUND;
	/* Without an address space, the kernel does not even try to copy. */
	if (!sections->stack->data_bytes && !sections->stack->asked_bytes)
		return USER_GONE;
	if (is_unmapped(sections->mappings, sections->stack->pc) ||
	    is_in_arm_exec(interner, sample, sections) ||
	    is_within(interner, sample, sections->kernel, "load_elf_binary") ||
	    (!sections->stack->data_bytes &&
	     is_within(interner, sample, sections->kernel, "do_exit")))
		return USER_GONE;
	return USER_SOUND;
}
