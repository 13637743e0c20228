// SPDX-License-Identifier: GPL-2.0
#include "collect/mark_threads.h"
#include "record/thread_snapshot.h"

#define MAX_SNAPSHOT_BYTES (256U << 10)

struct destination {
	struct window_writer *writer;
	struct mark mark; /* its text is a copy */
};

static void store(void *context, struct dict *dict, const struct window *window, bool is_last)
{
	struct destination *to = context;

	window_writer_add_to_mark(to->writer, &to->mark, dict, window);
	if (!is_last)
		return;
	free((char *)to->mark.text);
	free(to);
}

void mark_threads(struct recorder *recorder, struct window_writer *writer,
		  const struct folder *folder, const struct mark *mark)
{
	struct snapshot_config config = { MIN(folder_mark_bytes(folder), MAX_SNAPSHOT_BYTES),
					  .take = store };
	struct destination *to;

	if (!recorder)
		return;
	config.context = to = mem_new(struct destination);
	*to = (struct destination){ writer, *mark };
	to->mark.text = mem_strdup(mark->text);
	thread_snapshot_take(recorder, &config);
}
