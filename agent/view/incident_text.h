/* SPDX-License-Identifier: GPL-2.0 */
/* view/incident_text.h: the words for marks and unclean ends, which status and reports share. */
#ifndef VIEW_INCIDENT_TEXT_H
#define VIEW_INCIDENT_TEXT_H

#include "base/units.h"
#include "format/incidents.h"

#define INCIDENT_TIME_BYTES (DATE_TEXT_BYTES + 32)

/* A date if there is one, or else as "boot+00:01:02 of boot 3". */
const char *incident_time(const struct incident *incident, char buffer[INCIDENT_TIME_BYTES]);
/* "manual", "trigger", "reset", "unclean" or "open". */
const char *incident_kind_name(const struct dict *dict, const struct incident *incident);
/* "exact", "dates" or "flush". */
const char *incident_basis_name(const struct incident *end);
/* "3.5 s missing", or "up to" that. */
void incident_append_missing(char **text, const struct incident *end);
/* Appends a mark's text, or how a run ended and what is missing. */
void incident_append_text(char **text, const struct dict *dict, const struct incident *incident);

#endif
