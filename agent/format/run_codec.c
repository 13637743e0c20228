// SPDX-License-Identifier: GPL-2.0
#include <stddef.h>

#include "format/run_codec.h"

#define MAX_NUMBER (1ULL << 62)
#define FIELD(name) offsetof(struct run_entry, name)

/* In the order in which they are stored, after the ID. */
static const u8 numbers[] = {
	FIELD(state),	      FIELD(unsynced_ns),	FIELD(stored_ns),
	FIELD(start_ns),      FIELD(boot_number),	FIELD(boot_date_ns),
	FIELD(next_start_ns), FIELD(next_boot_date_ns), FIELD(home),
};
static const u8 strings[] = { FIELD(boot), FIELD(board), FIELD(next_boot), FIELD(cause) };

void run_encode(const struct run_entry *run, const struct dict *dict, bytes *out)
{
	const void *fields = run;

	put_varint(out, run->id);
	array_for_each(offset, numbers)
		put_varint(out, *(const u64 *)(fields + *offset));
	array_for_each(offset, strings)
		put_string(out, dict_string(dict, *(const u32 *)(fields + *offset)));
}

bool run_decode(struct run_entry *run, struct dict *dict, struct cursor *in)
{
	void *fields = run;

	run->id = get_varint(in);
	array_for_each(offset, numbers)
		*(u64 *)(fields + *offset) = get_bounded(in, MAX_NUMBER - 1);
	array_for_each(offset, strings) {
		char *text = get_string(in);

		*(u32 *)(fields + *offset) = dict_add_string(dict, text);
		free(text);
	}
	return !in->bad && run->state <= RUN_ENDED;
}
