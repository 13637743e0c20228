/* SPDX-License-Identifier: GPL-2.0 */
/* event/catalog.h: the cores that fieldprof knows, and their events, from the files of events/. */
#ifndef EVENT_CATALOG_H
#define EVENT_CATALOG_H

#include <jansson.h>

#include "base/error.h"

struct core {
	char *name; /* its folder's */
	json_t *facts; /* its core.json */
	json_t *entries; /* of its other files; read on first use */
};

struct catalog {
	VEC(struct core *) cores;
};

/* Generated from events/, and ended by a NULL path. */
extern const struct catalog_file {
	const char *path;
	const char *text;
} catalog_files[];

void catalog_init(struct catalog *catalog);
void catalog_free(struct catalog *catalog);

/* These return NULL if there is no such thing. Names match in any letter case. */
struct core *catalog_core(const struct catalog *catalog, const char *name);
/* The core whose list @fact, such as "Cpuid", has a pattern that matches @value. */
struct core *catalog_core_with(const struct catalog *catalog, const char *fact, const char *value);
/* Finds an event by its name or an alias, in @core or a core that it extends. */
const json_t *catalog_event(const struct catalog *catalog, struct core *core, const char *name);
/* The same in the first core that has it. */
const json_t *catalog_any_event(const struct catalog *catalog, const char *name);

/* A string member, or NULL. */
const char *entry_text(const json_t *entry, const char *member);
/* What counts of this event have in common on every core: its first alias, else its name. */
const char *entry_meaning(const json_t *entry);

#endif
