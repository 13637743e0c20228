/* SPDX-License-Identifier: GPL-2.0 */
/* event/catalog_entries.h: reads a user's JSON file of events and metrics, in perf's format. */
#ifndef EVENT_CATALOG_ENTRIES_H
#define EVENT_CATALOG_ENTRIES_H

#include <jansson.h>

#include "base/error.h"

#define ENTRIES_MAX_FILE_BYTES (8 << 20)
#define ENTRIES_CORE_FILE "core.json"

/* The members that give a part of an event's code, and the PMU's term for each. An empty one ends it. */
extern const struct entry_code {
	char member[16]; /* a pointer would cost a relocation */
	char term[12];
} entry_codes[];

/*
 * Returns an array of entries, in which the members that fieldprof knows are strings under their
 * usual names, and "File" is @path. For a core.json it returns the object. Errors name the file.
 */
json_t *entries_read(const char *path, struct error *err);
/* The same, but it returns whatever is sound, and appends a line to @faults for all that is not. */
json_t *entries_salvage(const char *path, string_vec *faults);

/* A string member, or NULL. */
const char *entry_text(const json_t *entry, const char *member);
/* A member that is a number, or the first of several; 0 if absent. */
bool entry_number(const json_t *entry, const char *member, u64 *number);
bool entry_has_code(const json_t *entry);
/* That of a metric or an event, or else its ArchStdEvent. */
const char *entry_name(const json_t *entry);
/* "FILE: metric NAME", to free(). */
char *entry_place(const json_t *entry);
/* What counts of this event have in common on every core: its first alias, else its name. */
const char *entry_meaning(const json_t *entry);
/* Whether it belongs to a PMU outside the cores. */
bool entry_is_system(const json_t *entry);
/* Whether an entry has no Compat, or one that matches all of @identifier. */
bool entry_is_compatible(const json_t *entry, const char *identifier);

#endif
