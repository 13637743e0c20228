/* SPDX-License-Identifier: GPL-2.0 */
/* report/selection.h: which windows and rows a reader looks at. A zeroed selection takes all. */
#ifndef REPORT_SELECTION_H
#define REPORT_SELECTION_H

#include "report/key.h"

struct condition {
	struct key key;
	string_vec values; /* any of them will do */
};

struct moment {
	bool set;
	bool before_end; /* @ns counts back from the recording's end */
	s64 ns;
};

struct selection {
	VEC(struct condition) conditions;
	struct moment since;
	struct moment until;
};

/* A window's dates. */
struct dates {
	bool known;
	s64 start_ns;
	s64 end_ns;
};

/* Takes "KEY=VALUE", where the key may also be "since" or "until". */
int selection_add(struct selection *selection, const char *text, struct error *err);
int moment_parse(struct moment *moment, const char *text, struct error *err);
/* Refuses a span that ends before it begins. */
int selection_check(const struct selection *selection, struct error *err);
void selection_free(struct selection *selection);

/* Whether selection_set_end() must come before any window is judged. */
bool selection_needs_end(const struct selection *selection);
void selection_set_end(struct selection *selection, s64 end_ns);

/* Takes a window that overlaps the span at all. @place needs no row. */
bool selection_takes_window(const struct selection *selection, const struct place *place,
			    const struct dates *dates, struct warnings *warnings);
bool selection_takes_row(const struct selection *selection, const struct place *place);

#endif
