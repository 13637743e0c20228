// SPDX-License-Identifier: GPL-2.0
/* Go's tables in each format, made up for arm64: the rules and names that they give, also when damaged. */
#include <unistd.h>

#include "symbol/go_names.h"
#include "support/code_image.h"

/* Offsets in the file, which are also addresses. */
#define TEXT 0x200
#define HEADER 0x400
#define NAMES 0x440
#define FILE_OFFSETS 0x580
#define FILE_NAMES 0x5a0
#define PROGRAMS 0x600
#define RECORD 0x700
#define CALLS 0x780
#define MODULE 0x800
#define IMAGE_BYTES 0xa00
#define BUILD_INFO (MODULE - 32)
#define TEXT_SECTIONS (MODULE + 8 * 48)

/* str x30, [sp, #-32]!; bl; nop; ldr x30, [sp], #32; ret */
#define FUNCTION "f81e0ffe 94000010 d503201f f84207fe d65f03c0"
#define FUNCTION_BYTES 20

static const struct format {
	u32 release;
	u32 magic;
} formats[] = {
	{ 13, 0xfffffffb }, { 16, 0xfffffffa }, { 18, 0xfffffff0 },
	{ 20, 0xfffffff1 }, { 26, 0xfffffff1 },
};

static struct test_image image;

static u32 put(u32 at, u64 value, u32 size)
{
	put_number(&image, at, value, size, false);
	return at + size;
}

static u32 put_slice(u32 at, u64 start, u64 len)
{
	return put(put(put(at, start, 8), len, 8), len, 8);
}

#define put_bytes(at, text) memcpy(image.bytes + (at), text, sizeof(text))

/* A step is twice the change of the value, less one if it falls, and a number of instructions. */
static void put_programs(void)
{
	put_bytes(PROGRAMS + 0x10, "\x02\x01\x40\x03\x3f\x01"); /* the frame: 0, 32, 0 */
	put_bytes(PROGRAMS + 0x20, "\x04\x05"); /* the file: 1 */
	put_bytes(PROGRAMS + 0x30, "\x16\x01\x3c\x01\x39\x03"); /* the line: 10, 40, 11 */
	put_bytes(PROGRAMS + 0x40,
		  "\x00\x01\x02\x01\x01\x03"); /* the inlined call: none, 0, none */
}

/* Before Go 1.16, every offset counts from the header. */
static void put_function(u32 release, u32 index)
{
	u32 names = release < 16 ? NAMES - HEADER : 0,
	    programs = release < 16 ? PROGRAMS - HEADER : 0;
	u32 size = release < 18 ? 8 : 4, text = release < 18 ? TEXT : 0,
	    inlining = release < 16 ? 4 : 3;
	u32 at = put(RECORD, text, size);

	put(put(put(index, text, size), RECORD - HEADER, size), text + FUNCTION_BYTES, size);
	at = put(at, names + 1, 4) + 8;
	for (u32 program = 0x10; program <= 0x30; program += 0x10)
		at = put(at, programs + program, 4);
	at = put(at, 3, 4) + (release >= 16 ? 4 : 0) + (release >= 20 ? 4 : 0);
	at = put(at + 3, inlining + 1, 1);
	at = put(at + 8, programs + 0x40, 4);
	put(at + -at % size + inlining * size, release < 18 ? CALLS : 0, size);
	put(put(CALLS + (release < 20 ? 12 : 4), names + 11, 4), 8, 4);
	put_bytes(NAMES + 1, "main.cold\0main.inlined");
	put_bytes(FILE_NAMES, "/src/main.go");
	put(FILE_OFFSETS + 4, release < 16 ? FILE_NAMES - HEADER : 0, 4);
}

static void put_module(u32 release, u32 index)
{
	u32 at = MODULE;

	if (release >= 16) {
		at = put_slice(put(at, HEADER, 8), NAMES, 0x80);
		at = put_slice(put_slice(at, FILE_OFFSETS, 2), FILE_NAMES, 0x20);
		at = put_slice(at, PROGRAMS, 0x100);
	}
	at = put_slice(put_slice(at, HEADER, CALLS - HEADER), index, 2);
	if (release < 16)
		at = put_slice(at, FILE_OFFSETS, 2);
	put(put(put(at + 8, TEXT, 8), TEXT + FUNCTION_BYTES, 8), TEXT, 8);
	if (release < 18)
		return;
	at = put(MODULE + 8 * (release < 20 ? 38 : 40), CALLS, 8);
	put_slice(release < 26 ? at : put(at, CALLS, 8), TEXT_SECTIONS, 1);
	put(put(TEXT_SECTIONS + 8, FUNCTION_BYTES, 8), TEXT, 8);
}

static void build(const struct format *format)
{
	u32 index = HEADER + (format->release < 16 ? 16 : 0xc0);

	image = new_image(EM_AARCH64, LITTLE, IMAGE_BYTES);
	code_close(open_image(&image));
	put_segment(&image, 0, PT_LOAD, TEXT, FUNCTION_BYTES);
	put_segment(&image, 1, PT_LOAD, HEADER, BUILD_INFO - HEADER);
	put_segment(&image, 2, PT_LOAD, BUILD_INFO, IMAGE_BYTES - BUILD_INFO);
	put(sizeof(Elf64_Ehdr) + sizeof(Elf64_Phdr) + offsetof(Elf64_Phdr, p_flags), PF_R, 4);
	put(sizeof(Elf64_Ehdr) + 2 * sizeof(Elf64_Phdr) + offsetof(Elf64_Phdr, p_flags), PF_W, 4);
	put(offsetof(Elf64_Ehdr, e_phnum), 3, 2);
	put_bytes(BUILD_INFO, "\xff Go buildinf:");
	put_code(&image, TEXT, FUNCTION);
	put(put(put(put(HEADER, format->magic, 6), 4, 1), 8, 1), 1, 8);
	put_programs();
	put_function(format->release, index);
	put_module(format->release, index);
}

static struct fieldprof_table *make_table(void)
{
	struct code *code = code_open(image_fd(image.bytes, image.len));
	struct table_maker *maker = table_maker_new(code, 0);

	for (int steps = 0; table_maker_step(maker, code); steps++)
		assert_true(steps < 10);
	code_close(code);
	return table_maker_finish(maker);
}

/* The function at @address, and then each scope. */
static char *describe_place(u64 address)
{
	int fd = image_fd(image.bytes, image.len);
	struct object *object = object_open(test_printf("/proc/self/fd/%d", fd));
	struct symtab symtab = {};
	struct dwarf_scopes scopes = {};
	struct go_names *names;
	char *text;

	object_suspend(object);
	names = go_names_load(object, &symtab);
	text = test_printf("%s", symtab_find(&symtab, address) ?: "?");
	go_names_scopes(names, address, &scopes);
	vec_for_each(scope, &scopes.chain)
		text = test_printf("%s, %s %s:%u", text, scope->function ?: "?", scope->file ?: "?",
				   scope->line);
	vec_free(&scopes.chain);
	go_names_free(names);
	symtab_free(&symtab);
	object_free(object);
	close(fd);
	return text;
}

TEST(each_format_gives_names_lines_and_inlined_calls)
{
	array_for_each(format, formats) {
		build(format);
		assert_text(describe_place(TEXT), "main.cold, main.cold /src/main.go:10");
		assert_text(describe_place(TEXT + 7),
			    "main.cold, main.inlined /src/main.go:40, main.cold /src/main.go:11");
		assert_text(describe_place(TEXT + FUNCTION_BYTES), "?");
	}
}

/* The instruction rules would keep the frame pointer, which Go's do not. */
TEST(each_format_gives_rules)
{
	array_for_each(format, formats) {
		const struct fieldprof_table *table;

		build(format);
		table = until_test_ends(make_table());
		for (u32 at = 0; at < FUNCTION_BYTES; at += 4) {
			const struct fieldprof_rule *rule = fieldprof_table_rule(table, TEXT + at);
			bool has_frame = at && at < 16;

			assert_int_equal(rule->kind, FIELDPROF_RULE_CALLED);
			assert_int_equal(rule->cfa, has_frame ? 32 : 0);
			assert_int_equal(rule->pc, has_frame ? -32 : FIELDPROF_SLOT_SAME);
			assert_int_equal(rule->fp, FIELDPROF_SLOT_LOST);
			assert_int_equal(fieldprof_table_ends_call(table, TEXT + at + 3), at == 4);
		}
	}
}

TEST(a_format_that_is_not_known_gives_no_name)
{
	build(&(struct format){ 26, 0xfffffff2 });
	assert_text(describe_place(TEXT), "?");
}

TEST(damaged_tables_are_read_within_bounds_and_in_bounded_time)
{
	static const u32 parts[][2] = {
		{ TEXT, FUNCTION_BYTES }, { HEADER, 48 }, { HEADER + 0xc0, 24 }, { NAMES, 32 },
		{ PROGRAMS + 0x10, 56 },  { RECORD, 96 }, { CALLS, 20 },	 { MODULE, 192 },
		{ MODULE + 8 * 38, 104 }
	};

	for (u32 round = 0; round < 3000; round++) {
		const u32 *part = parts[random_below(ARRAY_SIZE(parts))];
		struct fieldprof_table *table;

		build(&formats[round % ARRAY_SIZE(formats)]);
		if (round % 3 == 0)
			put(offsetof(Elf64_Ehdr, e_machine), round % 2 ? EM_ARM : EM_X86_64, 2);
		random_mutate(image.bytes + part[0], part[1]);
		table = make_table();
		assert_true(fieldprof_table_is_sound(table, fieldprof_table_bytes(table)));
		free(table);
		describe_place(TEXT + random_below(FUNCTION_BYTES));
	}
}
