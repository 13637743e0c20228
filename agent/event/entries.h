/* SPDX-License-Identifier: GPL-2.0 */
/* event/entries.h: reads a user's JSON file of events and metrics, in perf's format. */
#ifndef EVENT_ENTRIES_H
#define EVENT_ENTRIES_H

#include <jansson.h>

#include "base/error.h"

#define ENTRIES_MAX_FILE_BYTES (8 << 20)

/*
 * Returns an array of entries, in which the members that fieldprof knows are strings under their
 * usual names, and "File" is @path. For a core.json it returns the object. Errors name the file.
 */
json_t *entries_read(const char *path, struct error *err);

/* A string member, or NULL. */
const char *entry_text(const json_t *entry, const char *member);
/* What counts of this event have in common on every core: its first alias, else its name. */
const char *entry_meaning(const json_t *entry);
/* Whether it belongs to a PMU outside the cores. */
bool entry_is_system(const json_t *entry);
/* Whether an entry has no Compat, or one that matches all of @identifier. */
bool entry_is_compatible(const json_t *entry, const char *identifier);

#endif
