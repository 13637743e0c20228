// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <sys/utsname.h>

#include "base/text.h"
#include "source/perf_chain.h"
#include "source/perf_stacks.h"

#define NONE (-1)
#define ARM_ANCHORS 13 /* r0 to r12 */

enum {
	PC = FIELDPROF_REGISTERS,
	LAYOUT_SIZE
};

struct anchors {
	u8 first;
	u8 count;
};

/* perf's numbers for SP, FP, FP2, LR and PC, in tasks with narrow words and with wide ones. */
static const struct layout {
	const char *machine;
	signed char narrow[LAYOUT_SIZE];
	signed char wide[LAYOUT_SIZE];
	struct anchors narrow_anchors, wide_anchors;
	enum perf_chain_kind chain;
} layouts[] = {
	{ "aarch64",
	  { 31, 7, 11, 30, 32 },
	  { 31, 29, NONE, 30, 32 },
	  { 0, ARM_ANCHORS },
	  { 0, 1 },
	  CHAIN_OF_RECORDS },
	{ "armv8",
	  { 31, 7, 11, 30, 32 },
	  { 31, 29, NONE, 30, 32 },
	  { 0, ARM_ANCHORS },
	  { 0, 1 },
	  CHAIN_OF_RECORDS },
	{ "arm",
	  { 13, 7, 11, 14, 15 },
	  { NONE, NONE, NONE, NONE, NONE },
	  { 0, ARM_ANCHORS },
	  {},
	  CHAIN_BY_TABLES },
	{ "ppc",
	  { 1, 12, 0, 36, 32 },
	  { NONE, NONE, NONE, NONE, NONE },
	  { FIELDPROF_FIRST_POWERPC_ANCHOR, FIELDPROF_ANCHORS },
	  {},
	  CHAIN_WITH_LINK },
	{ "x86_64",
	  { NONE, NONE, NONE, NONE, NONE },
	  { 7, 6, 1, NONE, 8 },
	  {},
	  { 0, 6 },
	  CHAIN_PLAIN },
};

/* These describe the running kernel, which is the same for every caller. */
static const struct layout *layout;
static u64 register_mask;

/* perf's number for the kernel's link register, which is as wide as the widest task's. */
static int kernel_link(void)
{
	return layout->wide[FIELDPROF_LR] != NONE ? layout->wide[FIELDPROF_LR] :
						    layout->narrow[FIELDPROF_LR];
}

static u64 anchor_mask(struct anchors anchors)
{
	return ((1ULL << anchors.count) - 1) << anchors.first;
}

bool perf_stacks_ask(struct perf_event_attr *attr)
{
	struct utsname names = {};

	uname(&names);
	array_for_each(known, layouts)
		if (!layout && text_starts_with(names.machine, known->machine))
			layout = known;
	if (!layout)
		return false;
	for (int i = 0; i < LAYOUT_SIZE; i++)
		register_mask |= (layout->narrow[i] == NONE ? 0 : 1ULL << layout->narrow[i]) |
				 (layout->wide[i] == NONE ? 0 : 1ULL << layout->wide[i]);
	register_mask |= anchor_mask(layout->narrow_anchors) | anchor_mask(layout->wide_anchors);
	attr->sample_type |= PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
	attr->exclude_callchain_user = 1;
	attr->exclude_callchain_kernel = attr->exclude_kernel;
	attr->sample_regs_user = register_mask;
	attr->sample_stack_user = PERF_STACK_BYTES;
	if (perf_chain_needs_link(layout->chain)) {
		attr->sample_type |= PERF_SAMPLE_REGS_INTR;
		attr->sample_regs_intr = 1ULL << kernel_link();
	}
	return true;
}

/* A dump is its room, that many bytes, and how many of them were read. The room may be odd. */
static size_t dump_bytes(const u64 *dump)
{
	return sizeof(*dump) + (*dump ? *dump + sizeof(u64) : 0);
}

static u64 word_at(const void *base, size_t offset)
{
	u64 word;

	memcpy(&word, (const u8 *)base + offset, sizeof(word));
	return word;
}

static u64 register_value(const u64 *values, int number)
{
	return values[__builtin_popcountll(register_mask & ((1ULL << number) - 1))];
}

static size_t convert_stack(u64 abi, const u64 *values, const u64 *dump,
			    struct fieldprof_stack *out)
{
	bool narrow = abi == PERF_SAMPLE_REGS_ABI_32;
	const signed char *numbers = narrow ? layout->narrow : layout->wide;
	struct anchors anchors = narrow ? layout->narrow_anchors : layout->wide_anchors;
	u64 registers[LAYOUT_SIZE];

	for (int i = 0; i < LAYOUT_SIZE; i++)
		registers[i] = numbers[i] == NONE ? 0 : register_value(values, numbers[i]);
	if (!registers[PC])
		return 0;
	*out = (struct fieldprof_stack){
		.section.kind = FIELDPROF_SECTION_STACK,
		.data_bytes = MIN(word_at(dump, dump_bytes(dump) - sizeof(u64)), PERF_STACK_BYTES),
		.word_bytes = narrow ? sizeof(u32) : sizeof(u64),
		.interrupted = true,
		.pc = registers[PC],
	};
	memcpy(out->registers, registers, sizeof(out->registers));
	for (int i = 0; i < anchors.count; i++)
		out->anchors[i] = register_value(values, anchors.first + i);
	if (out->data_bytes < *dump)
		out->asked_bytes = *dump;
	memcpy(out->data, dump + 1, out->data_bytes);
	out->section.bytes = sizeof(*out) + (out->data_bytes + 7U) / 8 * 8;
	return out->section.bytes;
}

size_t perf_stacks_convert(const u64 *in, bool is_switch, void *out,
			   const struct fieldprof_stack **stack)
{
	const u64 *abi = in + 1 + in[0];
	const u64 *dump = abi + 1 + (*abi ? __builtin_popcountll(register_mask) : 0);
	bool has_link = perf_chain_needs_link(layout->chain) && word_at(dump, dump_bytes(dump));
	u64 link = has_link ? word_at(dump, dump_bytes(dump) + sizeof(u64)) : 0;
	size_t bytes = is_switch ? perf_chain_convert_switch(layout->chain, in + 1, in[0], out) :
				   perf_chain_convert(layout->chain, in + 1, in[0], link, out);
	struct fieldprof_stack *user = (void *)((u8 *)out + bytes);
	size_t user_bytes = *abi ? convert_stack(*abi, abi + 1, dump, user) : 0;

	*stack = user_bytes ? user : NULL;
	return bytes + user_bytes;
}
