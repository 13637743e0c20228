// SPDX-License-Identifier: GPL-2.0
/* ELF files: the identity, and the names that one gives as a program, a module and the kernel. */
#include <string.h>

#include "elf/identity.h"
#include "fieldprof_table.h"
#include "fuzz.h"
#include "symbol/symbolizer.h"
#include "tables/table_cache.h"

#define PLACES 48

static void ask_about(struct symbolizer *symbolizer, u32 frame)
{
	const struct source_frame *chain;
	struct function function;

	fuzz_check(symbolizer_symbol(symbolizer, frame) != ID_NONE);
	fuzz_check(symbolizer_inlined(symbolizer, frame, &chain) >= 1);
	if (!symbolizer_function(symbolizer, frame, &function))
		return;
	fuzz_check(function.start <= function.address && function.address < function.end);
	free(symbolizer_code(symbolizer, &function));
	symbolizer_code_kind(symbolizer, &function, function.address);
	symbolizer_branch_target(symbolizer, &function, function.address, function.end);
}

static void name_places(const char *identity, size_t len)
{
	static const char *const binaries[] = { "/app", "[driver]", "[kernel]@leaf" };
	const char *root = fuzz_folder();
	const name_vec sysroots = { &root, 1, 1 };
	struct warnings warnings = {};
	struct symbolizer *symbolizer;
	struct dict dict;

	dict_init(&dict);
	symbolizer = symbolizer_new(&dict, &sysroots, &warnings);
	array_for_each(path, binaries) {
		u32 binary = dict_add_binary(&dict, *path, identity);
		/* The others count from their code, and not from the start of the file. */
		size_t step = **path == '/' ? len / PLACES : 12;

		for (size_t i = 0; i < PLACES; i++)
			ask_about(symbolizer, dict_add_offset_frame(&dict, binary, i * step));
	}
	symbolizer_finish(symbolizer);
	symbolizer_free(symbolizer);
	dict_free(&dict);
	warnings_free(&warnings);
}

void fuzz_one(const u8 *data, size_t len)
{
	static bool linked;
	const struct fuzz_file *file = fuzz_file(data, len);
	char identity[IDENTITY_BYTES];
	struct table_key key;
	struct elf elf;

	if (!linked) {
		fuzz_link("app", file->path);
		fuzz_link("driver.ko", file->path);
		fuzz_link("vmlinux", file->path);
		linked = true;
	}
	if (!elf_open(&elf, file->fd))
		return;
	elf_identity(&elf, identity);
	table_key_init(&key, &elf, identity);
	elf_close(&elf);
	fuzz_check(strlen(identity) < IDENTITY_BYTES);
	name_places(identity, len);
}

void fuzz_make_seeds(void)
{
	string_vec paths = {};

	fuzz_specimens(&paths);
	vec_for_each(path, &paths) {
		bytes file = fuzz_read(*path);

		fuzz_seed(file.at, file.len);
		vec_free(&file);
	}
	string_vec_free(&paths);
}
