// SPDX-License-Identifier: GPL-2.0
/* What there is to know of 32-bit ARM besides its two encodings. */
#include "unwind/arm_decode.h"
#include "unwind/erratum_veneer.h"
#include "unwind/skim.h"
#include "unwind/table_builder.h"

#define MOV_IP_SP 0xe1a0c00d
#define PUSH_REACH_BYTES 10
#define MAX_LONGJMP_BYTES 128

#define NR_SIGRETURN 119
#define NR_CLONE 120
#define NR_RT_SIGRETURN 173

/* In the kernel's struct sigframe, which in struct rt_sigframe follows a siginfo. */
#define SIGINFO_BYTES 128
#define SIGNAL_SLOT(start, reg) ((start) + 32 + 4 * (reg))
#define SIGNAL_RULE(start)                                                            \
	{                                                                             \
		.kind = FIELDPROF_RULE_SIGNAL, .cfa = SIGNAL_SLOT(start, ARM_SP),     \
		.pc = SIGNAL_SLOT(start, ARM_PC), .fp = SIGNAL_SLOT(start, ARM_R7),   \
		.fp2 = SIGNAL_SLOT(start, ARM_R11), .lr = SIGNAL_SLOT(start, ARM_LR), \
	}

/* Is there push {lr} and then bl at @at? */
static bool pushes_lr_and_calls(const struct code_window *window, u32 at)
{
	if (!(at & INSN_THUMB))
		return (window_word(window, at) == 0xe52de004 ||
			window_word(window, at) == 0xe92d4000) &&
		       (window_word(window, at + 4) >> 24 == 0xeb ||
			window_word(window, at + 4) >> 25 == 0x7d);
	return window_half(window, at - INSN_THUMB) == 0xb500 &&
	       (thumb_wide_at(window, at + 1) & 0xf800c000) == 0xf000c000;
}

/* It does not if it pops lr for itself, or has just pushed variable arguments. */
static bool may_call_mcount(const struct code_window *window, u32 at)
{
	u32 before, after;

	if (!pushes_lr_and_calls(window, at))
		return false;
	if (at & INSN_THUMB) {
		before = window_half(window, at - 3);
		after = window_half(window, at + 5);
		return before >> 4 != 0xb40 && after != 0xbd00 &&
		       thumb_wide_at(window, at + 5) >> 13 != 0xf85deb04 >> 13;
	}
	before = window_word(window, at - 4);
	after = window_word(window, at + 8);
	return before >> 4 != 0xe92d000 && before != 0xe52d3004 && after >> 13 != 0xe49de004 >> 13;
}

static void decode(struct decoder *decoder, u32 at, struct insn *insn)
{
	if (at & INSN_THUMB)
		decode_thumb(decoder, at - INSN_THUMB, insn);
	else
		decode_arm(decoder, at, insn);
	insn->may_be_for_mcount = insn->opens_frame && may_call_mcount(decoder->window, at);
}

static u32 padding_bytes(const struct code_window *window, u32 at)
{
	u32 half = window_half(window, at), word = window_word(window, at);

	if (at % 4 == 0 && (word == 0xe320f000 || word == 0xe1a00000))
		return 4;
	if (half == 0xf3af && window_half(window, at + 2) == 0x8000)
		return 4;
	/* An ARM instruction may have any lower half. */
	if (at % 4 == 0 && word >> 28 == ARM_ALWAYS && !half)
		return 0;
	return !half || half == 0xbf00 || half == 0x46c0 || half == 0xd4d4 ? 2 : 0;
}

static bool is_push(const struct code_window *window, u32 at)
{
	u32 word;

	if (!(at & INSN_THUMB)) {
		word = window_word(window, at);
		return word >> 16 == 0xe92d || (word & 0xffff0fff) == 0xe52d0004 ||
		       word == MOV_IP_SP;
	}
	word = window_half(window, at - INSN_THUMB);
	return word >> 9 == 0x5a || word == 0xe92d ||
	       (word == 0xf84d && window_half(window, at + 1) == 0xed04);
}

/* The length of the instruction at @at if it loads a literal; else 0. */
static u32 literal_load_bytes(const struct code_window *window, u32 at)
{
	if (!(at & INSN_THUMB))
		return window_word(window, at) >> 16 == 0xe59f ? 4 : 0;
	at -= INSN_THUMB;
	return window_half(window, at) >> 11 == 9 ? 2 : window_half(window, at) == 0xf8df ? 4 : 0;
}

/* Loads are often scheduled before the push. Without them, their literals are not known for data. */
static bool is_like_prologue(const struct code_window *window, u32 at)
{
	u32 bytes = literal_load_bytes(window, at), step = at & INSN_THUMB ? 2 : 4;

	if (!bytes)
		return is_push(window, at);
	for (; bytes <= PUSH_REACH_BYTES; bytes += step)
		if (is_push(window, at + bytes))
			return true;
	return false;
}

static const struct fieldprof_rule *signal_rule(u32 number)
{
	static const struct fieldprof_rule plain = SIGNAL_RULE(0), rt = SIGNAL_RULE(SIGINFO_BYTES);

	if (number == NR_SIGRETURN)
		return &plain;
	return number == NR_RT_SIGRETURN ? &rt : NULL;
}

/* The PLT pushes lr on the way to the lazy binder. */
static void helper_frame(struct frame_layout *frame)
{
	frame->sp = frame->slot[KEPT_PC] = -4;
	frame->holder[KEPT_PC] = INSN_NONE;
}

/* libgcc's restore_core_regs() begins: add r1, r0, #52; ldm r1, {r3, r4, r5} */
static bool installs_context(const struct code_window *window, u32 at)
{
	if (!(at & INSN_THUMB))
		return window_word(window, at) == 0xe2801034 &&
		       window_word(window, at + 4) == 0xe8910038;
	at -= INSN_THUMB;
	return thumb_wide_at(window, at) == 0xf1000134 &&
	       thumb_wide_at(window, at + 4) == 0xe8910038;
}

/* Where the code from @at on has returned through lr; or 0, if it first changes sp or lr, or calls. */
static u32 end_of_leaf(const struct code_window *window, u32 at)
{
	struct decoder decoder = { .window = window };
	struct insn insn;

	for (u32 end = at; end - at < MAX_LONGJMP_BYTES;) {
		insn_decode(&insn_set_arm, &decoder, end, &insn);
		end += insn.bytes;
		if (insn_written(&insn) & (BIT(ARM_SP) | BIT(ARM_LR)) || insn_is_call(&insn))
			return 0;
		if (insn.condition || insn.control == INSN_NEXT || insn.control == INSN_INVALID)
			continue;
		return insn.control == INSN_RETURN && insn.via == ARM_LR ? end & ~INSN_THUMB : 0;
	}
	return 0;
}

/* glibc's longjmp() has become a callee of its target after: mov sp, r3; mov lr, r4; ldm ip!, {r4-r11} */
static void add_longjmps(const struct code_window *window, u32 at, u32 end,
			 struct table_builder *builder)
{
	/* By byte order, and by INSN_THUMB. */
	static const char *const switches[2][2] = {
		{ "\x03\xd0\xa0\xe1\x04\xe0\xa0\xe1\xf0\x0f\xbc\xe8",
		  "\x9d\x46\xa6\x46\xbc\xe8\xf0\x0f" },
		{ "\xe1\xa0\xd0\x03\xe1\xa0\xe0\x04\xe8\xbc\x0f\xf0",
		  "\x46\x9d\x46\xa6\xe8\xbc\x0f\xf0" },
	};
	static const struct fieldprof_rule rule = { .kind = FIELDPROF_RULE_CALLED,
						    .pc = FIELDPROF_SLOT_SAME,
						    .fp = FIELDPROF_SLOT_SAME,
						    .fp2 = FIELDPROF_SLOT_SAME,
						    .lr = FIELDPROF_SLOT_LOST };

	for (u32 thumb = 0; thumb <= INSN_THUMB; thumb++) {
		const char *code = switches[window->code_is_big_endian][thumb];
		size_t len = strlen(code);
		const u8 *found = memmem(window->bytes + at, end - at, code, len);
		u32 start = found ? found + len - window->bytes : 0;
		u32 returned = found ? end_of_leaf(window, start | thumb) : 0;

		if (returned)
			table_builder_override(builder, window->address + start,
					       window->address + returned,
					       table_builder_rule(builder, &rule));
	}
}

const struct insn_set insn_set_arm = {
	.align_shift = 1,
	.has_thumb = true,
	.sp = ARM_SP,
	.lr = ARM_LR,
	.fp = ARM_R7,
	.fp2 = ARM_R11,
	.pc_mask = BIT(ARM_PC),
	.call_clobbers = 0xf | BIT(ARM_IP) | BIT(ARM_LR),
	.anchors = 0x778 | BIT(ARM_IP) | BIT(ARM_LR),
	.system_call_register = ARM_R7,
	.nr_clone = NR_CLONE,
	.decode = decode,
	.skim = { skim_arm, skim_thumb },
	.padding_bytes = padding_bytes,
	.is_like_prologue = is_like_prologue,
	.signal_rule = signal_rule,
	.helper_frame = helper_frame,
	.installs_context = installs_context,
	.add_longjmps = add_longjmps,
	.inline_veneers = thumb_inline_veneers,
	.is_veneer = thumb_is_veneer,
};
