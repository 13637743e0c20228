// SPDX-License-Identifier: GPL-2.0
/* What compiled samples seldom hold, for the architectures that read .eh_frame. */
#include "support/elf_image.h"
#include "support/test.h"
#include "unwind/rule.h"

#define CODE_BYTES (IMAGE_CODE_END - IMAGE_CODE_OFFSET)
#define TABLES 0x180

static const struct unwind_arch *const arches[] = { &unwind_arm64, &unwind_powerpc,
						    &unwind_x86_64 };

static bytes new_file(const struct unwind_arch *arch)
{
	bool is_powerpc = arch == &unwind_powerpc;

	return image_build(&(struct image){
		.is_64 = !is_powerpc, .big_endian = is_powerpc, .machine = arch->machine });
}

static void put_words(const struct unwind_arch *arch, u8 *at, const u32 *words, size_t bytes_len)
{
	for (size_t i = 0; i < bytes_len; i++)
		at[i] = words[i / 4] >> 8 * (arch == &unwind_powerpc ? 3 - i % 4 : i % 4);
}

#define put(arch, at, ...) \
	put_words(arch, at, (u32[]){ __VA_ARGS__ }, sizeof((u32[]){ __VA_ARGS__ }))

/* Turns the segment of notes into a search table, with one entry for 64 bytes of code. */
static void put_tables(bytes file, const char *program, size_t len)
{
	static const char common[] = "\x14\0\0\0\0\0\0\0\1zR\0\1\x78\x10\1\x1b\x0c\7\x08\x90\1\0";
	const struct unwind_arch *arch = &unwind_x86_64;
	const u32 cie = TABLES + 20, fde = cie + sizeof(common);

	put(arch, file.at + sizeof(Elf64_Ehdr) + sizeof(Elf64_Phdr), PT_GNU_EH_FRAME, PF_R, TABLES,
	    0, IMAGE_ADDRESS + TABLES, IMAGE_HIGH_BASE >> 32, 0, 0, 20, 0);
	put(arch, file.at + TABLES, 0x3b031b01, 16, 1, IMAGE_CODE_OFFSET - TABLES, fde - TABLES);
	memcpy(file.at + cie, common, sizeof(common));
	put(arch, file.at + fde, 13 + len, fde + 4 - cie, IMAGE_CODE_OFFSET - (fde + 8), 64, 0);
	memcpy(file.at + fde + 17, program, len);
}

static u64 code_start(const struct unwind_arch *arch)
{
	return IMAGE_ADDRESS + IMAGE_CODE_OFFSET + (arch == &unwind_powerpc ? 0 : IMAGE_HIGH_BASE);
}

static struct unwind_rule rule_at(const struct unwind_arch *arch, bytes file, u32 offset,
				  bool is_return)
{
	struct code *code = code_open(image_fd(file.at, file.len));
	struct unwind_rule rule = arch->find_rule(code, code_start(arch) + offset, is_return);

	code_close(code);
	return rule;
}

#define code_rule(arch, index, is_return, ...)                        \
	({                                                            \
		bytes file_ = new_file(arch);                         \
		put(arch, file_.at + IMAGE_CODE_OFFSET, __VA_ARGS__); \
		rule_at(arch, file_, 4 * (index), is_return);         \
	})

#define table_rule(offset, program)                              \
	({                                                       \
		bytes file_ = new_file(&unwind_x86_64);          \
		put_tables(file_, program, sizeof(program) - 1); \
		rule_at(&unwind_x86_64, file_, offset, false);   \
	})

TEST(a_remembered_row_comes_back)
{
#define PROGRAM "\x41\x0e\x10\x86\x02\x44\x0a\x0e\x08\x41\x0b"
	assert_int_equal(table_rule(0, PROGRAM).cfa_offset, 8);
	assert_int_equal(table_rule(4, PROGRAM).fp.offset, -16);
	assert_int_equal(table_rule(5, PROGRAM).fp.place, SLOT_SAME);
	assert_int_equal(table_rule(6, PROGRAM).cfa_offset, 16);
}

TEST(the_plt_expression_counts_the_push)
{
#define PLT "\x0f\x0b\x77\x08\x80\x00\x3f\x1a\x3b\x2a\x33\x24\x22"
	assert_int_equal(table_rule(26, PLT).cfa_offset, 8);
	assert_int_equal(table_rule(27, PLT).cfa_offset, 16);
}

TEST(an_undefined_return_address_ends_the_stack)
{
	assert_int_equal(table_rule(0, "\x07\x10").kind, RULE_OUTERMOST);
}

TEST(what_a_rule_cannot_say_gives_none)
{
	assert_int_equal(table_rule(0, "\x0c\x0a\x00").kind, RULE_UNKNOWN); /* the CFA is r10 */
	assert_int_equal(table_rule(0, "\x09\x10\x05").kind, RULE_UNKNOWN); /* rip is in rdi */
	assert_int_equal(table_rule(0, "\x0b").kind, RULE_UNKNOWN); /* nothing was remembered */
}

/* The offsets are those of the saved pc in the kernel's signal frames. */
TEST(trampolines_lead_to_the_interrupted_registers)
{
	assert_int_equal(code_rule(&unwind_arm64, 0, true, 0xd2801168, 0xd4000001).pc.offset, 568);
	assert_int_equal(code_rule(&unwind_powerpc, 0, true, 0x38000077, 0x44000002).pc.offset,
			 224);
	assert_int_equal(code_rule(&unwind_powerpc, 1, false, 0x380000ac, 0x44000002).pc.offset,
			 528);
	assert_int_equal(code_rule(&unwind_x86_64, 0, true, 0x0fc0c748, 0x0f000000, 5).pc.offset,
			 168);
}

TEST(a_program_starts_with_no_caller)
{
	assert_int_equal(code_rule(&unwind_arm64, 3, true, 0xd280001d, 0xd280001e, 0x94000008).kind,
			 RULE_OUTERMOST);
	assert_int_equal(code_rule(&unwind_powerpc, 2, false, 0x7c290b78, 0x54210036).kind,
			 RULE_OUTERMOST);
}

TEST(the_head_of_the_plt_counts_its_push)
{
	assert_int_equal(
		code_rule(&unwind_arm64, 2, false, 0xa9bf7bf0, 0x90000010, 0xd61f0220).cfa_offset,
		16);
}

TEST(a_plt_stub_has_no_frame)
{
	struct unwind_rule rules[] = {
		code_rule(&unwind_arm64, 1, false, 0x90000010, 0xf9400211, 0x91000210, 0xd61f0220),
		code_rule(&unwind_powerpc, 0, false, 0x817e0010, 0x7d6903a6, 0x4e800420),
	};

	array_for_each(rule, rules) {
		assert_int_equal(rule->pc.place, SLOT_SAME);
		assert_true(rule->base == UNWIND_SP && !rule->cfa_offset && !rule->cfa_is_saved);
	}
}

TEST(powerpc_follows_the_return_address_through_a_function)
{
	static const struct {
		u32 word;
		bool has_frame;
		int place;
	} steps[] = {
		{ 0x9421fff0, false, SLOT_SAME }, /* stwu r1,-16(r1) */
		{ 0x7c0802a6, true, SLOT_SAME }, /* mflr r0 */
		{ 0x429f0005, true, SLOT_SAME }, /* bcl 20,31,.+4 */
		{ 0x90010014, true, SLOT_IN_FP2 }, /* stw r0,20(r1): only r0 has it */
		{ 0x13c10b21, true, SLOT_SAVED }, /* evstdd r30,8(r1) */
		{ 0x4e800421, true, SLOT_SAVED }, /* bctrl */
		{ 0x80010014, true, SLOT_SAVED }, /* lwz r0,20(r1) */
		{ 0x38210010, true, SLOT_SAVED }, /* addi r1,r1,16 */
		{ 0x7c0803a6, false, SLOT_SAVED }, /* mtlr r0 */
		{ 0x4e800020, false, SLOT_SAME }, /* blr */
	};
	bytes file = new_file(&unwind_powerpc);

	for (size_t i = 0; i < ARRAY_SIZE(steps); i++)
		put(&unwind_powerpc, file.at + IMAGE_CODE_OFFSET + 4 * i, steps[i].word);
	for (size_t i = 0; i < ARRAY_SIZE(steps); i++) {
		struct unwind_rule rule = rule_at(&unwind_powerpc, file, 4 * i, false);

		assert_int_equal(rule.pc.place, steps[i].place);
		assert_int_equal(rule.cfa_is_saved, steps[i].has_frame);
	}
}

TEST(random_code_and_tables_give_a_usable_rule_or_none)
{
	for (int round = 0; round < 1500; round++) {
		const struct unwind_arch *arch = arches[round % ARRAY_SIZE(arches)];
		bytes file = new_file(arch);
		char program[48];

		for (u32 i = 0; i < CODE_BYTES; i++)
			file.at[IMAGE_CODE_OFFSET + i] = random_u64();
		if (arch == &unwind_x86_64) {
			array_for_each(op, program)
				*op = random_below(2) ? random_below(0x17) : random_u64();
			put_tables(file, program, random_below(sizeof(program)));
			if (random_below(2))
				random_mutate(file.at + TABLES, IMAGE_CODE_END - TABLES);
		}
		for (u32 offset = 0; offset < 64; offset += 12) {
			bool is_return = random_below(2);
			struct unwind_rule rule = rule_at(arch, file, offset, is_return);

			if (rule.kind == RULE_CALLED)
				assert_true(rule.pc.place == SLOT_SAVED ||
					    (rule.pc.place == SLOT_SAME && !is_return));
		}
	}
}
