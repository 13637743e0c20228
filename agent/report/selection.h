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

struct boot {
	u32 board;
	u32 id;
	u64 number;
	s64 date_ns;
};

struct selection {
	VEC(struct condition) conditions;
	struct moment since;
	struct moment until;
	bool by_middle; /* so that no window is in two spans that meet */
	s64 end_ns; /* this and @boots are from the survey */
	VEC(struct boot) boots;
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
/* Adds all of @common, and checks the result. Refuses a key that both have. */
int selection_narrow(struct selection *selection, const struct selection *common,
		     struct error *err);
/* Refuses a span that ends before it begins. */
int selection_check(const struct selection *selection, struct error *err);
void selection_free(struct selection *selection);

/* Whether it counts back from the end, so that selection_survey() must see every window first. */
bool selection_needs_survey(const struct selection *selection);
void selection_survey(struct selection *selection, const struct dict *dict,
		      const struct window *window, const struct dates *dates);
void selection_end_survey(struct selection *selection, const struct dict *dict);
bool selection_names_marks(const struct selection *selection);
/* Says what the chosen windows really cover, if that goes beyond what was asked for. */
void selection_warn_of_overhang(const struct selection *selection, const struct dates *covered,
				struct warnings *warnings);

/* Takes a window that overlaps the span at all, unless @by_middle. @place needs no row. */
bool selection_takes_window(const struct selection *selection, const struct place *place,
			    const struct dates *dates, struct warnings *warnings);
bool selection_takes_row(const struct selection *selection, const struct place *place);

#endif
