/* SPDX-License-Identifier: GPL-2.0 */
/* support/code_image.h: binaries made of a few instructions and table entries, and their rules. */
#ifndef SUPPORT_CODE_IMAGE_H
#define SUPPORT_CODE_IMAGE_H

#include "unwind/table_maker.h"

#include "support/elf_image.h"
#include "support/test.h"

/* Offsets in the file, which are also addresses. Code lies before the tables. */
#define CODE 0x100
#define EXTAB 0x1800
#define TABLES 0x1c00
#define SMALL_IMAGE_BYTES 0x2000

enum byte_order {
	LITTLE,
	BE8, /* instructions are little-endian */
	BE32,
	BYTE_ORDERS
};

struct test_image {
	u16 machine;
	enum byte_order order;
	u32 entry;
	u32 table_type; /* of the segment at TABLES */
	u32 table_bytes;
	u32 len;
	u8 *bytes;
};

static inline struct test_image new_image(u16 machine, enum byte_order order, u32 len)
{
	return (struct test_image){ machine, order, .len = len,
				    .bytes = until_test_ends(mem_zalloc(len, 1)) };
}

static inline void put_number(struct test_image *image, u32 at, u64 value, u32 size, bool big)
{
	for (u32 i = 0; i < size; i++)
		image->bytes[at + (big ? size - 1 - i : i)] = value >> 8 * i;
}

static inline void put_data(struct test_image *image, u32 at, u32 word)
{
	put_number(image, at, word, 4, image->order != LITTLE);
}

/* Takes hexadecimal numbers of 2, 4 or 8 digits, with "=" before data. Returns their end. */
static inline u32 put_code(struct test_image *image, u32 at, const char *text)
{
	for (char *end; *text; text = end + strspn(end, " ")) {
		bool is_data = *text == '=';
		u32 value = strtoul(text + is_data, &end, 16), size = (end - text - is_data) / 2;

		put_number(image, at, value, size,
			   is_data ? image->order != LITTLE : image->order == BE32);
		at += size;
	}
	return at;
}

static inline bool is_64(const struct test_image *image)
{
	return image->machine == EM_AARCH64 || image->machine == EM_X86_64;
}

#define put_member(image, at, type, member, value)                                           \
	put_number(image, (at) + offsetof(type, member), value, sizeof(((type *)0)->member), \
		   (image)->order != LITTLE)
#define put_field(image, at, type, member, value)                            \
	(is_64(image) ? put_member(image, at, Elf64_##type, member, value) : \
			put_member(image, at, Elf32_##type, member, value))

static inline void put_segment(struct test_image *image, u32 index, u32 type, u32 start, u32 size)
{
	u32 at = sizeof(Elf64_Ehdr) +
		 index * (is_64(image) ? sizeof(Elf64_Phdr) : sizeof(Elf32_Phdr));

	put_field(image, at, Phdr, p_type, type);
	put_field(image, at, Phdr, p_flags, PF_R | PF_X);
	put_field(image, at, Phdr, p_offset, start);
	put_field(image, at, Phdr, p_vaddr, start);
	put_field(image, at, Phdr, p_filesz, size);
	put_field(image, at, Phdr, p_memsz, size);
}

static inline struct code *open_image(struct test_image *image)
{
	struct code *code;

	put_number(image, 0, 0x7f454c46, SELFMAG, true);
	image->bytes[EI_CLASS] = is_64(image) ? ELFCLASS64 : ELFCLASS32;
	image->bytes[EI_DATA] = image->order == LITTLE ? ELFDATA2LSB : ELFDATA2MSB;
	put_field(image, 0, Ehdr, e_machine, image->machine);
	put_field(image, 0, Ehdr, e_entry, image->entry);
	put_field(image, 0, Ehdr, e_flags, image->order == BE8 ? EF_ARM_BE8 : 0);
	put_field(image, 0, Ehdr, e_phoff, sizeof(Elf64_Ehdr));
	put_field(image, 0, Ehdr, e_phnum, 2);
	put_segment(image, 0, PT_LOAD, CODE, image->len - CODE);
	put_segment(image, 1, image->table_type, TABLES, image->table_bytes);
	code = code_open(image_fd(image->bytes, image->len));
	assert_non_null(code);
	return code;
}

/* The file is opened anew for each step, as a caller may. */
static inline const struct fieldprof_table *table_of(struct test_image *image, u32 part)
{
	struct code *code = open_image(image);
	struct table_maker *maker = table_maker_new(code, part);
	struct fieldprof_table *table;

	assert_non_null(maker);
	while (table_maker_step(maker, code)) {
		code_close(code);
		code = open_image(image);
	}
	code_close(code);
	table = until_test_ends(table_maker_finish(maker));
	assert_true(fieldprof_table_is_sound(table, fieldprof_table_bytes(table)));
	return table;
}

static inline const char *slot_text(const char *name, int slot)
{
	static const char *const odd[] = { "", "?", "=r12", "=r0" };

	if (slot % 2 == 0)
		return test_printf(" %s@%d", name, slot);
	return slot == FIELDPROF_SLOT_SAME ? "" : test_printf(" %s%s", name, odd[slot / 2]);
}

/* "sp+8 pc@-4 r7?": the CFA, with "*" if it is read from there; then what is saved or lost. */
static inline const char *rule_text(u16 machine, const struct fieldprof_rule *rule)
{
	const char *bases[] = { "sp", machine == EM_ARM ? "r7" : "fp", "r11" }, *cfa;

	if (rule->kind == FIELDPROF_RULE_NONE || rule->kind == FIELDPROF_RULE_OUTERMOST)
		return rule->kind == FIELDPROF_RULE_NONE ? "none" : "outermost";
	if (rule->kind == FIELDPROF_RULE_MASKED)
		return test_printf("pc=r0^r%d", FIELDPROF_FIRST_POWERPC_ANCHOR + rule->base);
	if (rule->kind == FIELDPROF_RULE_SIGNAL)
		cfa = test_printf("signal sp@%d", rule->cfa);
	else if (rule->kind == FIELDPROF_RULE_CALLED)
		cfa = test_printf("%s%s%+d", rule->cfa_is_saved ? "*" : "", bases[rule->base],
				  rule->cfa);
	else if (rule->kind == FIELDPROF_RULE_CLONING)
		cfa = test_printf("if r%d: sp%+d", rule->base, rule->cfa);
	else if (rule->kind == FIELDPROF_RULE_CONDITIONAL)
		cfa = test_printf("if %.2s: sp%+d, else sp%+d",
				  &"eqnecsccmiplvsvchilsgeltgtle"[2 * rule->condition], rule -> lr,
				  rule -> cfa);
	else if (rule->cfa_is_saved)
		cfa = test_printf("[sp%+d]%+d", rule->cfa, rule->lr);
	else
		cfa = test_printf("sample's r%d%+d", rule->base, rule->lr);
	return test_printf("%s%s%s%s", cfa, slot_text("pc", rule->pc),
			   machine == EM_PPC ? "" : slot_text(bases[1], rule->fp),
			   machine == EM_ARM ? slot_text(bases[2], rule->fp2) : "");
}

static inline const char *rule_at(struct test_image *image, u32 offset)
{
	return rule_text(image->machine,
			 fieldprof_table_rule(table_of(image, offset >> FIELDPROF_PART_BITS),
					      offset));
}

/* The table of @text at CODE, which must be the same in every byte order that the machine has. */
static inline const struct fieldprof_table *table_of_code(u16 machine, const char *text, u32 entry)
{
	enum byte_order first = machine == EM_PPC ? BE32 : LITTLE;
	enum byte_order last = machine == EM_AARCH64 ? BE8 : machine == EM_X86_64 ? LITTLE : BE32;
	const struct fieldprof_table *tables[BYTE_ORDERS];

	for (enum byte_order order = first; order <= last; order++) {
		struct test_image image = new_image(machine, order, SMALL_IMAGE_BYTES);

		image.entry = entry;
		put_code(&image, CODE, text);
		tables[order] = table_of(&image, 0);
		assert_int_equal(tables[order]->nr_entries, tables[first]->nr_entries);
		assert_memory_equal(tables[order]->entries, tables[first]->entries,
				    tables[first]->nr_entries * sizeof(u32));
	}
	return tables[first];
}

/* These are for a file that defines MACHINE. Their offsets count from CODE. */
#define code_rule(text, entry, offset) \
	rule_text(MACHINE,             \
		  fieldprof_table_rule(table_of_code(MACHINE, text, entry), CODE + (offset)))
#define is_return_address(text, offset) \
	fieldprof_table_ends_call(table_of_code(MACHINE, text, 0), CODE + (offset)-1)
#define starts_function(text, offset)                                                             \
	({                                                                                        \
		u32 entry_ =                                                                      \
			*fieldprof_table_entry(table_of_code(MACHINE, text, 0), CODE + (offset)); \
		entry_ >> FIELDPROF_ENTRY_SHIFT == CODE + (offset) &&                             \
			entry_ &FIELDPROF_ENTRY_STARTS_FUNCTION;                                  \
	})
#define assert_at(text, offset, rule) assert_string_equal(code_rule(text, 0, offset), rule)
#define assert_return(text, offset, rule)                     \
	do {                                                  \
		assert_true(is_return_address(text, offset)); \
		assert_at(text, (offset)-1, rule);            \
	} while (0)

#endif
