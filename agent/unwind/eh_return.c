// SPDX-License-Identifier: GPL-2.0
#include "unwind/eh_return.h"
#include "unwind/insn.h"

#define MAX_BYTES_BETWEEN_CALLS 48
#define MAX_ENDS 16 /* in one scan. libgcc has four. */

/* Each adds GCC's EH_RETURN_STACKADJ_RTX to sp. On arm64 that is x4, or from GCC 14 on x5. */
#define ARM64_ADD_SP_X4 0x8b2463ff
#define ARM64_X4_OR_X5 BIT(16)
#define ARM64_IS_CBZ_X4(word) (((word)&0xff00001f) == 0xb4000004)
#define POWERPC_ADD_R1_R10 0x7c215214
#define X86_MOV_RCX_RSP "\x48\x89\xcc"

#define X86_CALL 0xe8
#define X86_CALL_BYTES 5
#define X86_RET 0xc3
#define X86_POP_AND_JUMP 0xe1ff59 /* pop %rcx; jmp *%rcx */
#define X86_EPILOGUE_BYTES 192
/* libgcc's unwinder is one small object file. */
#define X86_MAX_CALL_DISTANCE 0x8000

static void take_rules(struct table_builder *builder, const struct code_window *window, u32 start,
		       u32 end)
{
	table_builder_override(builder, window->address + start, window->address + end, NO_RULE);
}

static struct insn insn_at(const struct insn_set *set, const struct code_window *window, u32 at)
{
	struct decoder decoder = { .window = window };
	struct insn insn;

	insn_decode(set, &decoder, at, &insn);
	return insn;
}

/* The first instruction from @at on that transfers control, unless @stop comes before it. */
static u32 end_of_run(const struct insn_set *set, const struct code_window *window, u32 at,
		      u32 stop)
{
	u32 limit = at + EH_RETURN_REACH_BYTES;

	while (at != stop && at != limit && insn_at(set, window, at).control == INSN_NEXT)
		at += 4;
	return at;
}

/* libgcc had no hook for debuggers before GCC 4.5, and then @last is the first. */
static u32 first_call(const struct insn_set *set, const struct code_window *window, u32 last)
{
	u32 at = last - 4;

	while (last - at < MAX_BYTES_BETWEEN_CALLS && insn_at(set, window, at).control == INSN_NEXT)
		at -= 4;
	return insn_at(set, window, at).control == INSN_CALL ? at : last;
}

/* The way from the calls to @last is straight, but for a jump to an epilogue that a return shares. */
static void add_epilogue(struct table_builder *builder, const struct insn_set *set,
			 const struct code_window *window, u32 last)
{
	u32 end = end_of_run(set, window, last + 4, U32_MAX) + 4;

	for (u32 call = last - MIN(last, EH_RETURN_REACH_BYTES);
	     call < last + EH_RETURN_REACH_BYTES; call += 4) {
		struct insn jump;
		u32 at;

		if (insn_at(set, window, call).control != INSN_CALL)
			continue;
		at = end_of_run(set, window, call + 4, last);
		jump = insn_at(set, window, at);
		if (at == last) {
			take_rules(builder, window, first_call(set, window, call), end);
		} else if (jump.control == INSN_BRANCH && !jump.condition &&
			   end_of_run(set, window, jump.target, last) == last) {
			take_rules(builder, window, first_call(set, window, call), at + 4);
			take_rules(builder, window, jump.target, end);
		}
	}
}

void eh_return_scan_arm64(struct table_builder *builder, const struct code_window *window, u32 at,
			  u32 end)
{
	u32 left = MAX_ENDS;

	for (at += -(window->address + at) % 4; at < end && left; at += 4) {
		if ((window_number(window, at, 4, false) & ~ARM64_X4_OR_X5) != ARM64_ADD_SP_X4)
			continue;
		add_epilogue(builder, &insn_set_arm64, window,
			     ARM64_IS_CBZ_X4(window_word(window, at - 4)) ? at - 4 : at);
		left--;
	}
}

void eh_return_scan_powerpc(struct table_builder *builder, const struct code_window *window, u32 at,
			    u32 end)
{
	u32 left = MAX_ENDS;

	for (at += -(window->address + at) % 4; at < end && left; at += 4) {
		if (window_word(window, at) != POWERPC_ADD_R1_R10)
			continue;
		add_epilogue(builder, &insn_set_powerpc, window, at);
		left--;
	}
}

/* The last of what reads as a near call in the @bytes before @end, or else @end. */
static u32 x86_call_before(const struct code_window *window, u32 end, u32 bytes)
{
	for (u32 back = X86_CALL_BYTES; back <= MIN(bytes, end); back++)
		if (window_data(window, end - back, 1) == X86_CALL &&
		    window_word(window, end - back + 1) + X86_MAX_CALL_DISTANCE <
			    2 * X86_MAX_CALL_DISTANCE)
			return end - back;
	return end;
}

static void add_x86_epilogue(struct table_builder *builder, const struct code_window *window,
			     u32 last)
{
	u32 next = last + strlen(X86_MOV_RCX_RSP), bytes = window_word(window, next);
	u32 end = (u8)bytes == X86_RET ? next + 1 : next + 3;
	u32 call = x86_call_before(window, last, X86_EPILOGUE_BYTES);

	if (call != last && ((u8)bytes == X86_RET || (bytes & 0xffffff) == X86_POP_AND_JUMP))
		take_rules(builder, window, x86_call_before(window, call, MAX_BYTES_BETWEEN_CALLS),
			   end);
}

void eh_return_scan_x86_64(struct table_builder *builder, const struct code_window *window, u32 at,
			   u32 end)
{
	const size_t len = strlen(X86_MOV_RCX_RSP);

	end = MIN(end + len - 1, window->len);
	for (u32 left = MAX_ENDS; at < end && left; left--) {
		const u8 *found = memmem(window->bytes + at, end - at, X86_MOV_RCX_RSP, len);

		if (!found)
			return;
		at = found - window->bytes;
		add_x86_epilogue(builder, window, at++);
	}
}
