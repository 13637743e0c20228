/* SPDX-License-Identifier: GPL-2.0 */
/* view/incident_notes.h: what a report says of the marks, resets and unclean ends in its span. */
#ifndef VIEW_INCIDENT_NOTES_H
#define VIEW_INCIDENT_NOTES_H

#include "output/result_table.h"
#include "query/summary.h"

/* Of resets and unclean ends. Only a note for the terminal @names_paths, in the command it gives. */
void incident_notes_warn(const struct summary *summary, bool names_paths,
			 struct warnings *warnings);
/* A sentence or two on the marks, to free(); or NULL. */
char *incident_notes_of_marks(const struct summary *summary);
/* A few words for a timeline, to free(). */
char *incident_notes_label(const struct dict *dict, const struct incident *incident);

#endif
