// SPDX-License-Identifier: GPL-2.0
/*
 * The C library's assembly for coroutines, vfork() and entry. Its .eh_frame, where it has any, is silent
 * about a switch of stacks and about a return address that is kept in a register.
 */
#include "unwind/code_scan.h"
#include "unwind/insn.h"

#define ANY_OFFSET_24 0xff000000
#define MAX_SWITCH_BYTES 96
#define MAX_SWAP_BYTES 512

/* The anchors of struct fieldprof_stack. */
#define X86_64_RDX 3
#define X86_64_RDI 5

struct word_pattern {
	u32 value;
	u32 mask;
};

static bool has_words(const struct code_window *window, u32 at, const struct word_pattern *words,
		      size_t count)
{
	for (size_t i = 0; i < count; i++)
		if ((window_word(window, at + 4 * i) & words[i].mask) != words[i].value)
			return false;
	return true;
}

static void override(struct table_builder *builder, u64 start, u32 bytes,
		     struct fieldprof_rule rule)
{
	table_builder_override(builder, start, start + bytes, table_builder_rule(builder, &rule));
}

/* makecontext() has a coroutine's entry return to @start, as if it had been called from there. */
static void add_coroutine_end(struct table_builder *builder, u64 start, u32 bytes)
{
	override(builder, start - 1, 1,
		 (struct fieldprof_rule){ .kind = FIELDPROF_RULE_COROUTINE });
	override(builder, start, bytes,
		 (struct fieldprof_rule){ .kind = FIELDPROF_RULE_OUTERMOST });
	table_builder_add_return(builder, start);
}

static void add_held_return(struct table_builder *builder, u64 start, u32 bytes, u8 anchor)
{
	override(builder, start, bytes,
		 (struct fieldprof_rule){ .kind = FIELDPROF_RULE_MASKED, .base = anchor });
}

void scan_arm_contexts(struct table_builder *builder, const struct code_window *window, u32 at,
		       u32 end)
{
	/* movs r0, r4; bne setcontext; b exit */
	static const struct word_pattern finish[] = { { 0xe1b00004, ~0U },
						      { 0x1a000000, ANY_OFFSET_24 },
						      { 0xea000000, ANY_OFFSET_24 } };

	for (at += -(window->address + at) % 4; at < end; at += 4)
		if (window_word(window, at) == finish->value &&
		    has_words(window, at, finish, ARRAY_SIZE(finish)))
			add_coroutine_end(builder, window->address + at, 4 * ARRAY_SIZE(finish));
}

void scan_powerpc_contexts(struct table_builder *builder, const struct code_window *window, u32 at,
			   u32 end)
{
	/* mr. r3, r31; beq 1f; bl setcontext; 1: bl exit; b 1b */
	static const struct word_pattern finish[] = { { 0x7fe3fb79, ~0U },
						      { 0x41820008, ~0U },
						      { 0x48000001, 0xfc000003 },
						      { 0x48000001, 0xfc000003 },
						      { 0x4bfffffc, ~0U } };
	/* musl's entry: bl 1f; a word; 1: seven instructions; mtlr r0; stw r0, 0(r1); bl */
	static const struct word_pattern entry[] = { { 0x48000009, ~0U },
						     [9] = { 0x7c0803a6, ~0U },
						     { 0x90010000, ~0U },
						     { 0x48000001, 0xfc000003 } };

	for (at += -(window->address + at) % 4; at < end; at += 4) {
		u32 word = window_word(window, at);

		if (word == finish->value && has_words(window, at, finish, ARRAY_SIZE(finish)))
			add_coroutine_end(builder, window->address + at, 4 * ARRAY_SIZE(finish));
		else if (word == entry->value && has_words(window, at, entry, ARRAY_SIZE(entry)))
			override(builder, window->address + at, 4 * ARRAY_SIZE(entry),
				 (struct fieldprof_rule){ .kind = FIELDPROF_RULE_OUTERMOST });
	}
}

void scan_arm64_context(struct table_builder *builder, const struct code_window *window, u32 at)
{
	/* nop or bti; mov x0, x19; cbnz x0, setcontext; b exit */
	static const struct word_pattern finish[] = { { 0xd503201f, 0xfffff01f },
						      { ARM64_PASS_LINK, ~0U },
						      { 0xb5000000, 0xff00001f },
						      { 0x14000000, 0xfc000000 } };
	/* stp xzr, x30, [x0, #oX0]; adr x30, resumed. The caller is then in the context alone. */
	static const struct word_pattern swap[] = { { ARM64_SAVE_CALLER, ~0U },
						    { 0x1000001e, 0xff00001f } };
	u32 resumed = 4 * bit_field(window_word(window, at + 4), 5, 19);
	u64 address = window->address + at;

	if (has_words(window, at - 4, finish, ARRAY_SIZE(finish))) {
		add_coroutine_end(builder, address - 4, 4);
		add_coroutine_end(builder, address, 12);
	} else if (has_words(window, at, swap, ARRAY_SIZE(swap)) && resumed < MAX_SWAP_BYTES) {
		/* It is resumed with a nop or bti, and mov x30, x1. */
		override(builder, address + 8, resumed + 4,
			 (struct fieldprof_rule){ .kind = FIELDPROF_RULE_NONE });
	}
}

/* The switch ends with xor %eax, %eax; ret. */
static void add_x86_64_switch(struct table_builder *builder, const struct code_window *window,
			      u32 at)
{
	for (u32 bytes = 0; bytes < MAX_SWITCH_BYTES; bytes++) {
		if (window_has(window, at + bytes, "\x31\xc0\xc3")) {
			override(builder, window->address + at, bytes + 3,
				 (struct fieldprof_rule){ .kind = FIELDPROF_RULE_NONE });
			return;
		}
	}
}

void scan_x86_64_contexts(struct table_builder *builder, const struct code_window *window, u32 at,
			  u32 end)
{
	for (end = MIN(end, window->len); at < end; at++) {
		u64 address = window->address + at;

		if (window->bytes[at] != 0x48 && window->bytes[at] != 0xb8)
			continue;
		/* mov %rbx, %rsp; mov (%rsp), %rdi; test %rdi, %rdi; je 1f; call setcontext; ... */
		if (window_has(window, at, "\x48\x89\xdc\x48\x8b\x3c\x24\x48\x85\xff\x74\x08\xe8"))
			add_coroutine_end(builder, address, 25);
		/* mov oRSP(%rdx), %rsp */
		else if (window_has(window, at, "\x48\x8b\xa2\xa0\0\0\0"))
			add_x86_64_switch(builder, window, at + 7);
		/* pop; mov $__NR_vfork, %eax; syscall; push */
		else if (window_has(window, at - 1, "\x5f\xb8\x3a\0\0\0\x0f\x05\x57"))
			add_held_return(builder, address, 8, X86_64_RDI);
		else if (window_has(window, at - 1, "\x5a\xb8\x3a\0\0\0\x0f\x05\x52"))
			add_held_return(builder, address, 8, X86_64_RDX);
	}
}
