// SPDX-License-Identifier: GPL-2.0
#include "unwind/arm_decode.h"
#include "unwind/skim.h"

/* A load from the stack into one of these may be an epilogue's. */
#define RESTORED (BIT(ARM_R7) | BIT(ARM_R11) | BIT(ARM_LR))
#define ARGUMENTS 0x7U /* not r3, which may be an anchor */

/* What a narrow Thumb instruction does, by its upper byte. */
enum narrow_class {
	OTHER,
	NOTHING,
	SETS_LOW, /* the register in bits 0 to 2 */
	COPIES_LOW, /* the same, perhaps from the register in bits 3 to 5 */
	STORES_LOW,
	SETS_UPPER, /* the register in bits 8 to 10 */
	ADDS_UPPER,
	STORES_UPPER,
	COMPARES,
	TESTS_OR_NEGATES,
	MOVES_HIGH,
	ADDS_HIGH,
};

/* r7 is left out where it may be getting a frame pointer, or the number of a system call. */
static const u8 narrow_classes[THUMB_WIDE >> 8] = {
	[0x01 ... 0x17] = SETS_LOW,
	[0x18 ... 0x1f] = COPIES_LOW,
	[0x20 ... 0x26] = SETS_UPPER,
	[0x28 ... 0x2f] = COMPARES,
	[0x30 ... 0x3f] = ADDS_UPPER,
	[0x40 ... 0x41] = SETS_LOW,
	[0x42] = TESTS_OR_NEGATES,
	[0x43] = SETS_LOW,
	[0x44] = ADDS_HIGH,
	[0x46] = MOVES_HIGH,
	[0x50 ... 0x55] = NOTHING,
	[0x56 ... 0x5f] = SETS_LOW,
	[0x60 ... 0x67] = STORES_LOW,
	[0x68 ... 0x6f] = COPIES_LOW,
	[0x70 ... 0x77] = NOTHING,
	[0x78 ... 0x7f] = SETS_LOW,
	[0x80 ... 0x87] = NOTHING,
	[0x88 ... 0x8f] = SETS_LOW,
	[0x90 ... 0x97] = STORES_UPPER,
	[0x98 ... 0x9e] = SETS_UPPER,
	[0xa8 ... 0xae] = SETS_UPPER,
	[0xb2] = SETS_LOW,
	[0xba] = SETS_LOW,
};

/* Up to the skimmers themselves, these return the registers that are written, or SKIM_STOP. */

static inline u32 transfer(u32 watched, u32 base, u32 moved, bool is_load)
{
	if (!is_load)
		return moved & watched ? SKIM_STOP : 0;
	if (base == ARM_SP)
		return moved & RESTORED ? SKIM_STOP : moved;
	return unless_watched(watched, base, moved);
}

static inline u32 sum(u32 watched, u32 source, u32 written)
{
	if (source == ARM_SP)
		return written & RESTORED ? SKIM_STOP : written;
	return unless_watched(watched, source, written);
}

static inline u32 move(u32 watched, u32 source, u32 written)
{
	if (source == ARM_SP && written & ARGUMENTS)
		return written;
	return unless_watched(watched, source, written);
}

static inline u32 constant(u32 written)
{
	return written == BIT(ARM_R7) ? SKIM_STOP : written;
}

static inline u32 narrow(struct decoder *decoder, u32 at, u32 half, u32 watched)
{
	switch (narrow_classes[half >> 8]) {
	case NOTHING:
		return 0;
	case SETS_LOW:
		return BIT(half & 7);
	case COPIES_LOW:
		return unless_watched(watched, half >> 3 & 7, BIT(half & 7));
	case STORES_LOW:
		return unless_watched(watched, half & 7, 0);
	case SETS_UPPER:
		return BIT(half >> 8 & 7);
	case ADDS_UPPER:
		return unless_watched(watched, half >> 8 & 7, BIT(half >> 8 & 7));
	case STORES_UPPER:
		return unless_watched(watched, half >> 8 & 7, 0);
	case COMPARES:
		arm_note_comparison(decoder, at, half >> 8 & 7, half & 0xff);
		return 0;
	case TESTS_OR_NEGATES:
		if ((half & 0xc0) == 0x80)
			arm_note_register_comparison(decoder, at, half & 7, half >> 3 & 7);
		return (half & 0xc0) == 0x40 ? BIT(half & 7) : 0;
	case MOVES_HIGH:
		return move(watched, half >> 3 & 0xf, BIT((half >> 4 & 8) | (half & 7)));
	case ADDS_HIGH:
		return BIT((half >> 4 & 8) | (half & 7));
	default:
		return SKIM_STOP;
	}
}

static inline u32 wide_with_number(struct decoder *decoder, u32 at, u32 first, u32 second,
				   u32 watched)
{
	u32 base = first & 0xf, result = second >> 8 & 0xf;

	if (second & 0x8000)
		return SKIM_STOP;
	if (result == ARM_PC) {
		if ((first & 0x7f0) == 0x1b0 && !(second & 0x7000))
			arm_note_comparison(decoder, at, base, second & 0xff);
		else if ((first & 0x3f0) == 0x1b0 || (first & 0x210) != 0x10)
			return SKIM_STOP;
		return 0;
	}
	if ((first & 0x3f0) == 0x240) /* movw */
		arm_note_wide_number(decoder, at, result,
				     base << 12 | thumb_twelve_bits(first << 16 | second));
	if ((first & 0x370) == 0x240 || (base == ARM_PC && !(first & 0x200)))
		return constant(BIT(result));
	return sum(watched, base, BIT(result));
}

static inline u32 wide(struct decoder *decoder, u32 at, u32 first, u32 second, u32 watched)
{
	u32 base = first & 0xf, result = BIT(second >> 8 & 0xf);

	switch (first >> 7 & 0x3f) {
	case 0x12 ... 0x13: /* ldrd and strd, without writeback */
		if ((first & 0x60) != 0x40)
			return SKIM_STOP;
		return transfer(watched, base, BIT(second >> 12) | result, first & 0x10);
	case 0x14 ... 0x17: /* arithmetic on registers */
		if (result == BIT(ARM_PC))
			return first & 0x10 ? 0 : SKIM_STOP;
		return unless_watched(watched, base == ARM_PC ? second & 0xf : base, result);
	case 0x1c ... 0x1d: /* floating point */
		return second & 0x10 ? SKIM_STOP : 0;
	case 0x1e ... 0x1f: /* vector arithmetic */
	case 0x3e ... 0x3f:
		return 0;
	case 0x20 ... 0x2f:
		return wide_with_number(decoder, at, first, second, watched);
	case 0x30 ... 0x31: /* loads and stores, without writeback */
		if ((first & 0x60) == 0x60 || (!(first & 0x80) && (second & 0x900) == 0x900))
			return SKIM_STOP;
		return transfer(watched, base, BIT(second >> 12), first & 0x10);
	case 0x34 ... 0x36: /* shifts, extensions, short multiplies */
		return result;
	default:
		return SKIM_STOP;
	}
}

static inline u32 half_at(const u8 *bytes, u32 at)
{
	u16 half;

	memcpy(&half, bytes + at, sizeof(half));
	return le16toh(half);
}

static inline bool pass_thumb_branch(struct skim *skim, const u8 *bytes, u32 at, u32 half)
{
	u32 offset;

	if (half - 0xd000 < 0xe00)
		offset = sign_extend(half & 0xff, 8) * 2;
	else if ((half & 0xf500) == 0xb100) /* cbz, cbnz */
		offset = (half >> 3 & 0x40) | (half >> 2 & 0x3e);
	else if (half >> 11 == 0x1e && (half_at(bytes, at + 2) & 0xd000) == 0x8000 &&
		 (half & 0x380) != 0x380)
		offset = thumb_conditional_offset(half << 16 | half_at(bytes, at + 2));
	else
		return false;
	return skim_add_target(skim, (at + 4 + offset) | INSN_THUMB);
}

void skim_thumb(struct decoder *decoder, struct skim *skim)
{
	const u32 guarded = skim->guarded, frame = skim->frame;
	u32 watched = skim->watched, *cell = skim->cell, at = skim->at;
	const u8 *bytes = decoder->window->bytes;

	/* Only cores older than Thumb-2 have big-endian instructions. */
	if (decoder->it_state || decoder->window->code_is_big_endian)
		return;
	while (skim_may_pass(skim, *cell, &watched)) {
		u32 half = half_at(bytes, at), written;

		if (half < THUMB_WIDE) {
			written = narrow(decoder, at, half, watched);
			if (!(written & guarded))
				watched &= ~written;
			else if (!pass_thumb_branch(skim, bytes, at, half))
				break;
			*cell++ |= frame;
			at += 2;
			continue;
		}
		if (cell[1])
			break;
		written = wide(decoder, at, half, half_at(bytes, at + 2), watched);
		if (!(written & guarded))
			watched &= ~written;
		else if (!pass_thumb_branch(skim, bytes, at, half))
			break;
		*cell++ |= frame;
		*cell++ = frame | CELL_INSIDE;
		at += 4;
	}
	skim->at = at;
	skim->watched = watched;
}

static inline u32 arm_arithmetic(struct decoder *decoder, u32 at, u32 word, u32 watched)
{
	u32 op = bit_field(word, 20, 5), base = bit_field(word, 16, 4);
	u32 result = BIT(bit_field(word, 12, 4));
	bool has_number = word & BIT(25);

	if ((!has_number && (word & 0x90) == 0x90) || (op & 0x19) == 0x10 || !(word >> 16))
		return SKIM_STOP;
	if (op == 0x15 && has_number)
		arm_note_comparison(decoder, at, base, arm_number(word));
	else if (op == 0x15 && !(word & 0xff0))
		arm_note_register_comparison(decoder, at, base, word & 0xf);
	if ((op & 0x18) == 0x10)
		return 0;
	if ((op & 0x1a) == 0x1a) /* mov, mvn */
		return has_number ? constant(result) : move(watched, word & 0xf, result);
	/* Position-independent code adds pc to an offset. */
	return base == ARM_PC && !has_number ? result : sum(watched, base, result);
}

void skim_arm(struct decoder *decoder, struct skim *skim)
{
	const u32 guarded = skim->guarded, frame = skim->frame;
	u32 watched = skim->watched, *cell = skim->cell, at = skim->at;

	for (; at % 4 == 0 && skim_may_pass(skim, *cell, &watched) && !cell[1]; at += 4) {
		u32 word = window_word(decoder->window, at), written = SKIM_STOP;

		if (word >> 28 > ARM_ALWAYS)
			break;
		if (!(word & 0x0c000000))
			written = arm_arithmetic(decoder, at, word, watched);
		else if ((word & 0x0d200000) == 0x05000000 && (word & 0x02000010) != 0x02000010)
			written = transfer(watched, bit_field(word, 16, 4),
					   BIT(bit_field(word, 12, 4)), word & BIT(20));
		else if (bit_field(word, 24, 4) == 0xa && word >> 28 != ARM_ALWAYS &&
			 skim_add_target(skim, arm_branch_target(at, word)))
			written = 0;
		if (written & guarded)
			break;
		watched &= ~written;
		*cell++ |= frame;
		*cell++ = frame | CELL_INSIDE;
	}
	skim->at = at;
	skim->watched = watched;
}
