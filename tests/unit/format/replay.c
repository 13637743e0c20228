// SPDX-License-Identifier: GPL-2.0
/*
 * replay RECORDING FOLDER MINUTES [POINTS]: hands a recording's samples to a collector with the
 * default settings, spread evenly over so many minutes from midnight. Each run throws dice of its
 * own. POINTS plants a regression: the instruction that is sampled most gains so many.
 */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/hash.h"
#include "collect/window_writer.h"
#include "profile/merge.h"
#include "format/reader.h"
#include "folder/retention.h"

#define MINUTE_NS (60 * NS_PER_S)
#define MIDNIGHT_NS (20000 * NS_PER_DAY)
/* A share of the default --memory. */
#define SHARE_BYTES ((11 << 20) / 4)
/* More would only take longer. */
#define MAX_BEATS 4320

static struct dict dict;
static struct window all;
static VEC(struct row_key) samples;

/* A disk would take milliseconds for each window. */
int fdatasync(int fildes)
{
	return 0;
}

/* A window does not keep the order of its samples, so they get a random one. */
static void take_samples(const struct window *window)
{
	struct window without_ids;
	size_t first = samples.len;
	struct dict_copier same;

	window_init(&without_ids);
	dict_copier_init(&same, &dict, &dict);
	window_merge(&without_ids, window, &same,
		     WINDOW_HAS_COMM | WINDOW_HAS_PROCESS | WINDOW_HAS_CONTEXT);
	for (u32 i = 0; i < without_ids.rows.len; i++) {
		const struct row *row = window_row(&without_ids, i);

		for (u64 n = 0; n < row->samples; n++) {
			size_t place = first + lrand48() % (samples.len - first + 1);

			vec_push(&samples, row->key);
			*vec_last(&samples) = samples.at[place];
			samples.at[place] = row->key;
		}
	}
	window_free(&all);
	all = without_ids;
}

static int read_samples(const char *path, struct error *err)
{
	struct reader *reader = reader_open(&(name_vec){ &path, 1, 1 }, &(struct reader_options){},
					    &dict, NULL, err);
	struct window window;
	int ret;

	if (!reader)
		return err->code;
	window_init(&window);
	while ((ret = reader_next(reader, &window, err)) > 0)
		take_samples(&window);
	window_free(&window);
	reader_close(reader);
	return ret;
}

static u32 frame_of(const struct row_key *key)
{
	return dict_stack(&dict, key->stack).frame;
}

/* Other samples are replaced, evenly, by the hottest instruction's. */
static void plant(u64 points)
{
	u32 *counts = mem_zalloc(dict.tables[DICT_FRAME].len, sizeof(*counts)), hottest = 0;
	VEC(struct row_key) hot = {};
	u64 others;

	vec_for_each(key, &samples)
		if (++counts[frame_of(key)] > counts[hottest])
			hottest = frame_of(key);
	vec_for_each(key, &samples)
		if (frame_of(key) == hottest)
			vec_push(&hot, *key);
	others = samples.len - hot.len;
	for (size_t i = 0; hot.len && others && i < samples.len; i++)
		if (frame_of(&samples.at[i]) != hottest &&
		    lrand48() % (100 * others) < points * samples.len)
			samples.at[i] = hot.at[i % hot.len];
	vec_free(&hot);
	free(counts);
}

static void replay(struct folder *folder, u64 minutes)
{
	struct anchor anchor = { dict_find_property(&dict, all.origin, "boot"), 0, MIDNIGHT_NS };
	u64 beats = MIN(minutes * 60, MAX_BEATS), beat_ns = minutes * MINUTE_NS / beats;
	struct marker marker = {};
	struct window_writer *writer = window_writer_new(folder, &marker, SHARE_BYTES / 4 * 5);
	size_t next = 0;

	window_writer_begin(writer, MINUTE_NS);
	for (u64 beat = 0; beat < beats; beat++) {
		window_advance(&all);
		all.start_ns = beat * beat_ns;
		all.end_ns = all.start_ns + beat_ns;
		for (; next < samples.len * (beat + 1) / beats; next++) {
			struct row row = { samples.at[next], .samples = 1 };

			row.key.slice = lrand48() % (beat_ns / (NS_PER_S / 10));
			rows_add(&all.rows, &row);
		}
		window_count_recorded(&all);
		window_writer_add(writer,
				  &(struct closed_window){ &dict, !beat, &all,
							   beat ? NULL : &anchor },
				  &(name_vec){});
	}
	window_writer_free(writer);
}

int main(int argc, char **argv)
{
	struct folder *folder = NULL;
	struct error err;

	if (argc < 4 || argc > 5)
		return 2;
	srand48((long)hash_unique());
	dict_init(&dict);
	window_init(&all);
	if (!read_samples(argv[1], &err))
		folder = folder_open(&(struct folder_options){ .path = argv[2],
							       .quota_bytes = 64 << 20,
							       .memory_bytes = SHARE_BYTES },
				     &err);
	if (!folder) {
		fprintf(stderr, "%s\n", err.cause);
		return 1;
	}
	if (argc > 4)
		plant(strtoull(argv[4], NULL, 10));
	replay(folder, strtoull(argv[3], NULL, 10));
	folder_close(folder);
	return 0;
}
