// SPDX-License-Identifier: GPL-2.0
#include "base/hash.h"
#include "box/stored.h"
#include "folder/directory.h"
#include "format/reader.h"

#define MAX_SLEPT_NS (1ULL << 58) /* nine years */

static const char *property(const struct dict *dict, const struct window *window, const char *key)
{
	return dict_string(dict, dict_find_property(dict, window->origin, key));
}

static u64 slept_ns(const struct dict *dict, const struct window *window)
{
	vec_for_each(counter, &window->counters)
		if (!strcmp(dict_string(dict, counter->name), "board:slept_ns"))
			return MIN(counter->growth, MAX_SLEPT_NS);
	return 0;
}

/* Returns whether the file reaches back to @since_ns in that boot. */
static bool add_file(struct box_stored *stored, const char *path, enum file_kind kind,
		     const char *boot_id, u64 since_ns)
{
	static const struct reader_options options = { .only_totals = true };
	size_t first = stored->spans.len;
	bool reaches = false;
	struct reader *reader;
	u64 asleep_ns = 0;
	struct window window;
	struct error err;
	struct dict dict;

	dict_init(&dict);
	window_init(&window);
	reader = reader_open(&(name_vec){ &path, 1, 1 }, &options, &dict, NULL, &err);
	while (reader && reader_next(reader, &window, &err) > 0) {
		if (strcmp(property(&dict, &window, "boot"), boot_id) != 0)
			continue;
		stored->has_reset_mark |= !strcmp(property(&dict, &window, "mark_by"), "reset");
		reaches |= window.start_ns <= since_ns;
		if (window.end_ns <= window.start_ns)
			continue;
		/* Of those that start too early, only the last can matter. */
		if (window.start_ns <= since_ns && stored->spans.len > first &&
		    vec_last(&stored->spans)->end_ns <= since_ns &&
		    vec_last(&stored->spans)->start_ns < window.start_ns)
			stored->spans.len--;
		/* The slices of a second share its counters. */
		if (!file_kind_is_mark(kind) || !slept_ns(&dict, &window))
			asleep_ns = 0;
		asleep_ns = MIN(asleep_ns + slept_ns(&dict, &window), MAX_SLEPT_NS);
		vec_push(&stored->spans,
			 (struct stored_span){ window.start_ns, window.end_ns, window.id.stream,
					       *vec_last(&window.id.ranges), asleep_ns });
	}
	if (asleep_ns && (kind == FILE_KIND_MINUTES || file_kind_is_mark(kind)))
		vec_last(&stored->spans)->end_ns += asleep_ns;
	if (reader)
		reader_close(reader);
	window_free(&window);
	dict_free(&dict);
	return reaches;
}

/*
 * A suspend ends a window. Its duration leaves that out, but it has the samples that came after,
 * up to the start of the next. For a file's last window, add_file() has the time from a counter.
 */
static void bridge_suspends(struct box_stored *stored)
{
	vec_for_each(span, &stored->spans)
		vec_for_each(next, &stored->spans)
			if (span->has_slept && next->stream == span->stream &&
			    next->numbers.first == span->numbers.last + 1)
				span->end_ns = MAX(span->end_ns, next->start_ns);
}

/* A boot may fill the folder, so this goes from the newest file back, and no further than it must. */
int box_stored_find(struct box_stored *stored, const char *folder, const char *boot_id,
		    u64 since_ns, struct error *err)
{
	u32 boot_hash = hash_fnv(HASH_FNV_START, boot_id, strlen(boot_id));
	bool has_reached = false;
	struct directory dir;
	int ret;

	directory_init(&dir, folder);
	ret = directory_inspect(&dir, err);
	for (size_t i = dir.files.len; i--;) {
		const struct file_name *name = &dir.files.at[i].name;
		bool is_mark = file_kind_is_mark(name->kind);
		char *path;

		/* A merged file is named after the latest of its boots. */
		if (((is_mark || name->kind == FILE_KIND_MINUTES) &&
		     name->boot_hash != boot_hash) ||
		    (has_reached && !is_mark))
			continue;
		path = mem_printf("%s/%s", folder, file_name_text(name));
		has_reached |= add_file(stored, path, name->kind, boot_id, since_ns) && !is_mark;
		free(path);
	}
	directory_free(&dir);
	bridge_suspends(stored);
	return ret;
}
