// SPDX-License-Identifier: GPL-2.0
/*
 * Unwind rules, from .eh_frame, EXIDX and each machine's instructions.
 *
 * An input is a kind, two bytes that say where to ask, and either an ELF file or bare instructions.
 * Those are given a header here, so that a mutation may move them about.
 */
#include <elf.h>
#include <string.h>

#include "fuzz.h"
#include "unwind/rulebook.h"

#define PREFIX_BYTES 3
#define ASKED_BYTES 24
#define BARE_ADDRESS 0x10000
#define MAPPED_AT 0x400000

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

/* The walker and the module use these as indexes. */
static void check_rule(const struct unwind_rule *rule)
{
	const struct rule_slot slots[] = { rule->pc, rule->fp, rule->fp2,
					   rule->sp, rule->lr, rule->status };

	fuzz_check(rule->kind <= RULE_SIGNAL && rule->base < UNWIND_REGISTERS);
	array_for_each(slot, slots)
		fuzz_check(slot->place <= SLOT_IN_FP2);
}

static void ask_around(struct mapping *mapping, u64 first)
{
	struct question question = { .pid = FUZZ_PID };
	struct rulebook *book;
	struct images images;

	images_init(&images);
	book = rulebook_new(&images);
	for (question.address = first; question.address < first + ASKED_BYTES; question.address++) {
		for (int way = 0; way < (question.address % 4 ? 2 : 3); way++) {
			question.is_return = way == 1;
			question.mode_unknown = way == 2;
			check_rule(&rulebook_ask(book, mapping, &question)->rule);
		}
	}
	rulebook_free(book);
	images_free(&images);
}

void fuzz_one(const u8 *data, size_t len)
{
	const struct kind *kind;
	struct mapping mapping;
	bytes file = {};
	u64 offset;

	if (len <= PREFIX_BYTES)
		return;
	kind = &kinds[data[0] % ARRAY_SIZE(kinds)];
	len -= PREFIX_BYTES;
	if (kind->machine)
		put_bare_header(&file, kind, len);
	offset = file.len + (data[1] | data[2] << 8) % len;
	put_raw(&file, data + PREFIX_BYTES, len);

	mapping = fuzz_mapping(fuzz_file(file.at, file.len)->path, MAPPED_AT);
	ask_around(&mapping, MAPPED_AT + offset);
	vec_free(&file);
}

static void add_seed(const struct kind *kind, u16 offset, const u8 *data, size_t len)
{
	bytes seed = {};

	put_raw(&seed, (u8[PREFIX_BYTES]){ kind - kinds, offset, offset >> 8 }, PREFIX_BYTES);
	put_raw(&seed, data, len);
	fuzz_seed(seed.at, seed.len);
	vec_free(&seed);
}

static void seed_segment(const struct elf *elf, const struct elf_segment *code, const bytes *file)
{
	for (u64 at = 0; at < code->file_bytes; at += 2 * ASKED_BYTES) {
		add_seed(kinds, code->offset + at, file->at, file->len);
		array_for_each(kind, kinds)
			if (kind->machine == elf->machine && kind->big_endian == elf->big_endian)
				add_seed(kind, at, file->at + code->offset, code->file_bytes);
	}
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
