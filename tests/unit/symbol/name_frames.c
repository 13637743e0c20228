// SPDX-License-Identifier: GPL-2.0
/*
 * name_frames [-s SYSROOT]... [-k KERNEL] [-l | -a]: names the frames on standard input.
 * name_frames -i FILE: prints a file's identity.
 *
 * A line is "PATH IDENTITY OFFSET [STORED_NAME]", with - for no identity. The answer is the symbol;
 * with -l, "symbol srcline" for each inlined frame and the function; with -a, what annotate needs.
 * -p KEY=VALUE gives the recording a property.
 */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "elf/identity.h"
#include "symbol/symbolizer.h"

static struct dict dict;
static struct symbolizer *symbolizer;

static int print_identity(const char *path)
{
	char identity[IDENTITY_BYTES];
	struct elf elf;

	if (!elf_open(&elf, file_open_regular(path)))
		return 1;
	elf_identity(&elf, identity);
	puts(identity);
	elf_close(&elf);
	return 0;
}

static void print_symbol(u32 frame)
{
	puts(dict_string(&dict, symbolizer_symbol(symbolizer, frame)));
}

static void print_chain(u32 frame)
{
	const struct source_frame *chain;
	size_t depth = symbolizer_inlined(symbolizer, frame, &chain);

	for (size_t i = 0; i < depth; i++)
		printf("%s %s%c", dict_string(&dict, chain[i].symbol),
		       dict_string(&dict, chain[i].srcline), i + 1 < depth ? ' ' : '\n');
}

/* The branch is taken to lead 4 bytes into its own function. */
static void print_code(u32 frame)
{
	static const char *const kinds[] = { "native", "thumb", "data" };
	struct source_line line = {};
	struct function at;
	u8 *code;

	if (!symbolizer_function(symbolizer, frame, &at)) {
		puts("none");
		return;
	}
	symbolizer_source_line(symbolizer, &at, at.address, &line);
	printf("%s %llx %llx-%llx %u %s %s %s:%u %s ",
	       dict_string(&dict, symbolizer_dso(symbolizer, frame)), at.address, at.start, at.end,
	       at.machine, at.big_endian ? "big" : "little",
	       kinds[symbolizer_code_kind(symbolizer, &at, at.address)],
	       dict_string(&dict, line.path), line.line,
	       dict_string(&dict,
			   symbolizer_branch_target(symbolizer, &at, at.address, at.start + 4)));
	code = symbolizer_code(symbolizer, &at);
	for (u64 i = 0; code && i < at.end - at.start; i++)
		printf("%02x", code[i]);
	puts(code ? "" : "no-code");
	free(code);
}

static void add_frame(const char *line, u32_vec *frames)
{
	string_vec words = {};

	text_split(line, " ", &words);
	if (words.len >= 3) {
		u64 offset = strtoull(words.at[2], NULL, 0);
		struct frame frame = {
			.kind = words.len > 3 ? FRAME_NAMED : FRAME_OFFSET,
			.binary = dict_add_binary(&dict, words.at[0],
						  words.at[1] + !strcmp(words.at[1], "-")),
			.name = words.len > 3 ? dict_add_string(&dict, words.at[3]) : ID_NONE,
			.offset_high = offset >> 32,
			.offset_low = (u32)offset,
		};

		vec_push(frames, id_table_add(&dict.tables[DICT_FRAME], &frame));
	}
	string_vec_free(&words);
}

static void add_property(char *text)
{
	const char *key = strsep(&text, "=");

	dict_add_property(&dict, ID_NONE, key, text ?: "");
}

int main(int argc, char **argv)
{
	static struct warnings warnings;
	static name_vec sysroots;
	void (*print)(u32) = print_symbol;
	u32_vec frames = {};
	struct error err;
	char line[4096];

	dict_init(&dict);
	symbolizer = symbolizer_new(&dict, &sysroots, &warnings);
	for (int option; (option = getopt(argc, argv, "s:k:i:p:la")) != -1;) {
		if (option == 'i')
			return print_identity(optarg);
		if (option == 'k' && symbolizer_set_kernel(symbolizer, optarg, &err)) {
			fprintf(stderr, "%s\n", err.cause);
			return 1;
		}
		if (option == 's')
			vec_push(&sysroots, optarg);
		if (option == 'p')
			add_property(optarg);
		if (option == 'l' || option == 'a')
			print = option == 'l' ? print_chain : print_code;
	}
	while (fgets(line, sizeof(line), stdin))
		add_frame(line, &frames);
	vec_for_each(frame, &frames)
		print(*frame);
	symbolizer_finish(symbolizer);
	vec_for_each(text, &warnings.texts)
		fprintf(stderr, "%s\n", *text);

	vec_free(&frames);
	symbolizer_free(symbolizer);
	symbolizer = NULL;
	return 0;
}
