/* SPDX-License-Identifier: GPL-2.0 */
/*
 * query/selection_reader.h: reads the windows that a selection takes, whole. It names no frame, so
 * the smallest build has it too.
 */
#ifndef QUERY_SELECTION_READER_H
#define QUERY_SELECTION_READER_H

#include "format/incidents.h"
#include "query/selection.h"

typedef int window_taker(void *context, const struct window *window, const struct dates *dates,
			 struct error *err);

/* The caller sets the first three. */
struct selection_reader {
	struct selection *selection;
	struct dict *dict;
	struct warnings *warnings;

	struct reader *reader;
	enum snapshot_choice snapshots;
	struct incidents incidents;
};

/* Fails as reader_open() does. Close it either way. */
int selection_reader_open(struct selection_reader *source, const name_vec *paths,
			  struct reader_options options, struct error *err);
void selection_reader_close(struct selection_reader *source);

/*
 * Settles the selection's boots and days. If it names marks, turns to their windows, each once, and
 * fails with -ENODATA if there is none.
 */
int selection_reader_prepare(struct selection_reader *source, struct error *err);
/* One pass over the selected windows. Stops where @take returns other than 0, and returns that. */
int selection_reader_read(struct selection_reader *source, window_taker *take, void *context,
			  struct error *err);
/* After the last pass: fills in the incidents. */
int selection_reader_finish(struct selection_reader *source, struct error *err);
bool selection_reader_takes_incident(const struct selection_reader *source,
				     const struct incident *incident);

/* Parts of those: a pass over all windows, selected or not, and one that orders the boots. */
int selection_reader_read_all(struct selection_reader *source, window_taker *take, void *context,
			      struct error *err);
int selection_reader_order_boots(struct selection_reader *source, struct error *err);

#endif
