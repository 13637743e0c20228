/* SPDX-License-Identifier: GPL-2.0 */
/* unwind/arm_image.h: 32-bit ARM binaries made of a few instructions and table entries. */
#ifndef UNWIND_ARM_IMAGE_H
#define UNWIND_ARM_IMAGE_H

#include "support/elf_image.h"
#include "support/test.h"
#include "unwind/rule.h"

/* Offsets in the file, which are also addresses. */
#define CODE 0x100
#define THUMB (CODE + 1)
#define EXTAB 0x1800
#define EXIDX 0x1c00
#define ARM_IMAGE_BYTES 0x2000

enum byte_order {
	LITTLE,
	BE8,
	BE32,
	BYTE_ORDERS
};

struct arm_image {
	enum byte_order order;
	u32 entry;
	u32 table_entries;
	u8 bytes[ARM_IMAGE_BYTES];
};

static inline void put_number(struct arm_image *image, u32 at, u32 value, u32 size, bool big)
{
	for (u32 i = 0; i < size; i++)
		image->bytes[at + (big ? size - 1 - i : i)] = value >> 8 * i;
}

static inline void put_data(struct arm_image *image, u32 at, u32 word)
{
	put_number(image, at, word, 4, image->order != LITTLE);
}

/* Takes hexadecimal: four digits for half a word, eight for a word, and "=" before data. */
static inline void put_code(struct arm_image *image, u32 at, const char *text)
{
	for (char *end; *text; text = end + strspn(end, " ")) {
		bool is_data = *text == '=';
		u32 value = strtoul(text + is_data, &end, 16), size = (end - text - is_data) / 2;

		put_number(image, at, value, size,
			   is_data ? image->order != LITTLE : image->order == BE32);
		at += size;
	}
}

#define put_member(image, at, type, member, value)                                           \
	put_number(image, (at) + offsetof(type, member), value, sizeof(((type *)0)->member), \
		   (image)->order != LITTLE)

static inline void put_segment(struct arm_image *image, u32 index, u32 type, u32 start, u32 size)
{
	u32 at = sizeof(Elf32_Ehdr) + index * sizeof(Elf32_Phdr);

	put_member(image, at, Elf32_Phdr, p_type, type);
	put_member(image, at, Elf32_Phdr, p_flags, PF_R | PF_X);
	put_member(image, at, Elf32_Phdr, p_offset, start);
	put_member(image, at, Elf32_Phdr, p_vaddr, start);
	put_member(image, at, Elf32_Phdr, p_filesz, size);
	put_member(image, at, Elf32_Phdr, p_memsz, size);
}

static inline struct code *arm_image_open(struct arm_image *image)
{
	struct code *code;

	put_number(image, 0, 0x7f454c46, SELFMAG, true);
	image->bytes[EI_CLASS] = ELFCLASS32;
	image->bytes[EI_DATA] = image->order == LITTLE ? ELFDATA2LSB : ELFDATA2MSB;
	image->bytes[EI_VERSION] = EV_CURRENT;
	put_member(image, 0, Elf32_Ehdr, e_machine, EM_ARM);
	put_member(image, 0, Elf32_Ehdr, e_entry, image->entry);
	put_member(image, 0, Elf32_Ehdr, e_flags, image->order == BE8 ? EF_ARM_BE8 : 0);
	put_member(image, 0, Elf32_Ehdr, e_phoff, sizeof(Elf32_Ehdr));
	put_member(image, 0, Elf32_Ehdr, e_phentsize, sizeof(Elf32_Phdr));
	put_member(image, 0, Elf32_Ehdr, e_phnum, 2);
	put_segment(image, 0, PT_LOAD, 0, ARM_IMAGE_BYTES);
	put_segment(image, 1, PT_ARM_EXIDX, EXIDX, 8 * image->table_entries);
	code = code_open(image_fd(image->bytes, sizeof(image->bytes)));
	assert_non_null(code);
	return code;
}

static inline const char *slot_text(const char *name, struct rule_slot slot)
{
	if (slot.place == SLOT_SAVED)
		return test_printf(" %s@%d", name, slot.offset);
	return slot.place == SLOT_SAME ? "" : test_printf(" %s?", name);
}

/* "sp+8 pc@-4 r7?": the CFA, then what is saved or lost. */
static inline const char *rule_text(struct unwind_rule rule)
{
	static const char *const bases[] = { "sp", "r7", "r11" };

	if (rule.kind == RULE_UNKNOWN || rule.kind == RULE_OUTERMOST)
		return rule.kind == RULE_UNKNOWN ? "unknown" : "outermost";
	return test_printf("%s%s%+d%s%s%s", rule.kind == RULE_SIGNAL ? "signal " : "",
			   bases[rule.base], rule.cfa_offset, slot_text("pc", rule.pc),
			   slot_text("r7", rule.fp), slot_text("r11", rule.fp2));
}

#endif
