// SPDX-License-Identifier: GPL-2.0
#include "unwind/skim.h"

#define SP 31
/* The frame pointer, lr, and sp or the zero register. */
#define NEVER_SKIMMED (7U << 29)
/* These may be getting the number of a system call, or the size of a large frame. */
#define TAKE_CONSTANTS (BIT(8) | BIT(9) | BIT(12) | BIT(13) | BIT(16) | BIT(17))
#define LAST_ARGUMENT 7

#define RD(word) ((word)&31)
#define RN(word) ((word) >> 5 & 31)
#define RT2(word) ((word) >> 10 & 31)
#define RM(word) ((word) >> 16 & 31)

static inline u32 skim_immediate(u32 word, u32 watched)
{
	u32 op = bit_field(word, 23, 3), rd = BIT(RD(word));

	if (op == 5) /* movz, movk */
		return rd & TAKE_CONSTANTS ? SKIM_STOP : rd;
	if (op != 2)
		return rd;
	if (word & BIT(29)) /* adds, subs */
		return rd & ~BIT(SP);
	/* An argument that points into the frame says nothing of it. */
	return RN(word) == SP && RD(word) <= LAST_ARGUMENT ? rd :
							     unless_watched(watched, RN(word), rd);
}

static inline u32 skim_register(u32 word, u32 watched)
{
	if ((word & 0x3f20001f) == 0x2b00001f) /* cmp, cmn */
		return 0;
	if ((word & 0x1fe00000) == 0x0b200000) /* add and sub, as they are used with sp */
		return SKIM_STOP;
	return unless_watched(watched, RM(word), BIT(RD(word)));
}

/* Of the general registers @moved, by a load or store that leaves its base alone. */
static inline u32 skim_access(u32 word, u32 watched, u32 moved, bool is_load)
{
	if (word & BIT(26))
		return 0;
	if (is_load)
		return moved;
	return moved & watched & ~BIT(SP) ? SKIM_STOP : 0;
}

static inline u32 skim_written(u32 word, u32 watched)
{
	if (bit_field(word, 26, 3) == 4)
		return skim_immediate(word, watched);
	if (bit_field(word, 25, 3) == 5)
		return skim_register(word, watched);
	if ((word & 0x3b000000) == 0x39000000 || (word & 0x3b200c00) == 0x38000000) /* ldr, ldur */
		return skim_access(word, watched, BIT(RD(word)), bit_field(word, 22, 2));
	if ((word & 0x3b800000) == 0x29000000) /* ldp */
		return skim_access(word, watched, BIT(RD(word)) | BIT(RT2(word)), word & BIT(22));
	return SKIM_STOP;
}

/* Returns false unless it is b.cond, cbz, cbnz, tbz or tbnz. */
static inline bool skim_branch(struct skim *skim, u32 at, u32 word)
{
	int width = bit_field(word, 25, 6) == 0x1b ? 14 : 19;

	return (word >> 24 == 0x54 || bit_field(word, 26, 5) == 0x0d) &&
	       skim_add_target(skim, at + 4 * sign_extend(bit_field(word, 5, width), width));
}

void skim_arm64(struct decoder *decoder, struct skim *skim)
{
	u32 watched = skim->watched, *cell = skim->cell, at = skim->at;

	for (; skim_may_pass(skim, *cell, &watched); at += 4) {
		u32 word = window_number(decoder->window, at, 4, false);
		u32 written = skim_written(word, watched);

		if (!(written & (skim->guarded | NEVER_SKIMMED)))
			watched &= ~written;
		else if (!skim_branch(skim, at, word))
			break;
		*cell++ |= skim->frame;
	}
	skim->at = at;
	skim->watched = watched;
}
