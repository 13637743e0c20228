// SPDX-License-Identifier: GPL-2.0
/*
 * Unwind tables, from .eh_frame, EXIDX and each machine's instructions.
 *
 * An input is a kind, and either an ELF file or bare instructions. Those are given a header here, so
 * that a mutation may move them about.
 */
#include <elf.h>
#include <string.h>
#include <unistd.h>

#include "fuzz.h"
#include "unwind/table_maker.h"

#define SEED_STRIDE 48
#define BARE_ADDRESS 0x10000
#define MAX_STEPS 1000

static const struct kind {
	u16 machine; /* EM_NONE for a whole file */
	bool big_endian;
} kinds[] = {
	{ EM_NONE, false },    { EM_ARM, false }, { EM_ARM, true },
	{ EM_AARCH64, false }, { EM_PPC, true },  { EM_X86_64, false },
};

struct bare_header {
	Elf32_Ehdr file;
	Elf32_Phdr code;
};

#define in_order(kind, value) elf_number((kind)->big_endian, &(value), sizeof(value))
#define set(kind, field, value) ((field) = (value), (field) = in_order(kind, field))

static void put_bare_header(bytes *file, const struct kind *kind, size_t len)
{
	struct bare_header header = {};

	memcpy(header.file.e_ident, ELFMAG, SELFMAG);
	header.file.e_ident[EI_CLASS] = ELFCLASS32;
	header.file.e_ident[EI_DATA] = kind->big_endian ? ELFDATA2MSB : ELFDATA2LSB;
	set(kind, header.file.e_machine, kind->machine);
	set(kind, header.file.e_entry, BARE_ADDRESS + sizeof(header));
	set(kind, header.file.e_phoff, sizeof(header.file));
	set(kind, header.file.e_phnum, 1);
	set(kind, header.code.p_type, PT_LOAD);
	set(kind, header.code.p_flags, PF_R | PF_X);
	set(kind, header.code.p_vaddr, BARE_ADDRESS);
	set(kind, header.code.p_filesz, sizeof(header) + len);
	put_raw(file, &header, sizeof(header));
}

static void check_table(const struct fieldprof_table *table)
{
	fuzz_check(fieldprof_table_is_sound(table, fieldprof_table_bytes(table)));
	fuzz_check(table->entries[0] >> FIELDPROF_ENTRY_SHIFT == 0);
	for (u32 i = 0; i < table->nr_entries; i++) {
		u32 offset = table->entries[i] >> FIELDPROF_ENTRY_SHIFT;

		fuzz_check((table->entries[i] & FIELDPROF_ENTRY_RULE) < table->nr_rules);
		fuzz_check(fieldprof_table_entry(table, offset) == &table->entries[i]);
	}
}

static void make_first_table(struct code *code)
{
	struct table_maker *maker = table_maker_new(code, 0);
	struct fieldprof_table *table;

	if (!maker)
		return;
	for (int steps = 0; table_maker_step(maker, code); steps++)
		fuzz_check(steps < MAX_STEPS);
	table = table_maker_finish(maker);
	check_table(table);
	free(table);
}

void fuzz_one(const u8 *data, size_t len)
{
	const struct kind *kind;
	struct code *code;
	bytes file = {};

	if (len < 2)
		return;
	kind = &kinds[data[0] % ARRAY_SIZE(kinds)];
	if (kind->machine)
		put_bare_header(&file, kind, len - 1);
	put_raw(&file, data + 1, len - 1);
	code = code_open(dup(fuzz_file(file.at, file.len)->fd));
	if (code)
		make_first_table(code);
	code_close(code);
	vec_free(&file);
}

static void add_seed(const struct kind *kind, const u8 *data, size_t len)
{
	bytes seed = {};

	vec_push(&seed, kind - kinds);
	put_raw(&seed, data, len);
	fuzz_seed(seed.at, seed.len);
	vec_free(&seed);
}

static void seed_segment(const struct elf *elf, const struct elf_segment *code, const bytes *file)
{
	add_seed(kinds, file->at, file->len);
	array_for_each(kind, kinds)
		if (kind->machine == elf->machine && kind->big_endian == elf->big_endian)
			for (u64 at = 0; at < code->file_bytes; at += SEED_STRIDE)
				add_seed(kind, file->at + code->offset + at, code->file_bytes - at);
}

void fuzz_make_seeds(void)
{
	string_vec paths = {};

	fuzz_specimens(&paths);
	vec_for_each(path, &paths) {
		bytes file = fuzz_read(*path);
		struct elf elf;

		fuzz_check(elf_open(&elf, fuzz_file(file.at, file.len)->fd));
		vec_for_each(segment, &elf.segments)
			if (segment->type == PT_LOAD && segment->flags & PF_X)
				seed_segment(&elf, segment, &file);
		elf_close(&elf);
		vec_free(&file);
	}
	string_vec_free(&paths);
}
