// SPDX-License-Identifier: GPL-2.0
/* Folded stacks. What is accepted must be written as text that reads back with the same total. */
#include "exchange/folded_reader.h"
#include "exchange/folded_writer.h"
#include "fuzz.h"

struct import {
	struct dict dict;
	struct window window;
	struct error err;
	u64 events;
};

static int import_text(struct import *import, const void *text, size_t len, enum folded_side side)
{
	FILE *file = mem_check(fmemopen((void *)text, len, "r"));
	int ret;

	dict_init(&import->dict);
	window_init(&import->window);
	ret = folded_read(file, &(struct folded_options){ .period = 1, .side = side },
			  &import->dict, &import->window, &import->err);
	fclose(file);
	import->events = 0;
	for (u32 i = 0; i < import->window.rows.len; i++)
		import->events += row_count(window_row(&import->window, i)).low;
	return ret;
}

static void import_free(struct import *import)
{
	window_free(&import->window);
	dict_free(&import->dict);
}

static void export_text(struct import *import, char **text, size_t *len)
{
	static const name_vec no_sysroots;
	struct symbolizer *symbolizer = symbolizer_new(&import->dict, &no_sysroots, NULL);
	struct folded_writer *writer = folded_writer_new(&import->dict, symbolizer, false);
	FILE *out = mem_check(open_memstream(text, len));

	for (u32 i = 0; i < import->window.rows.len; i++) {
		const struct row *row = window_row(&import->window, i);

		folded_writer_add(writer, ID_NONE, dict_stack(&import->dict, row->key.stack),
				  row_count(row));
	}
	folded_writer_print(writer, out);
	fclose(out);
	folded_writer_free(writer);
	symbolizer_free(symbolizer);
}

void fuzz_one(const u8 *data, size_t len)
{
	struct import first, second;
	char *text;

	if (!import_text(&first, data, len, len % 4 ? FOLDED_UNSURE : FOLDED_OLD)) {
		export_text(&first, &text, &len);
		fuzz_check(!import_text(&second, text, len, FOLDED_NONE));
		fuzz_check(second.events == first.events);
		import_free(&second);
		free(text);
	}
	import_free(&first);
}

void fuzz_make_seeds(void)
{
	fuzz_seed_text("main;parse 10.25 30\nmain 0.001 2.5\n");
	fuzz_seed_text("main;parse;libc.so`memcpy 12\nmain;parse 3\nmain;parse 0\n");
	fuzz_seed_text("\xef\xbb\xbf# a comment\r\n a ; operator new(int) \t7\r#b;`c;d` 1");
	fuzz_seed_text(
		"caf\xc3\xa9;\xe2\x80\xae;\x1b[0m;_Z1fv 18446744073709551614\n[kernel]@0`x 1\n");
}
