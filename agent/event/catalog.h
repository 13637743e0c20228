/* SPDX-License-Identifier: GPL-2.0 */
/*
 * event/catalog.h: the cores that fieldprof knows, with their events and metrics, from the files
 * of events/ and from the user's. docs/reference/cores.md has the format.
 */
#ifndef EVENT_CATALOG_H
#define EVENT_CATALOG_H

#include "base/packed.h"
#include "event/catalog_entries.h"

/* A folder of the catalogue. */
struct core {
	char *name;
	json_t *facts; /* its core.json; NULL if it is no core */
	json_t *added; /* the user's entries for it */
	json_t *built_in; /* read on first use */
	json_t *standards; /* those of @built_in that an ArchStdEvent can name, by name */
	json_t *entries; /* put together on first use */
	json_t *events; /* those of @entries, by name and alias */
};

struct catalog {
	VEC(struct core *) cores;
	json_t *loose; /* the user's entries that are not for one core */
	json_t *standards; /* the user's entries that an ArchStdEvent can name, by name */
	struct core *unknown; /* stands for any core that is not in @cores */
};

/*
 * What events/embed makes: one zstd frame, as the files take half the room if packed together. It
 * holds the path and then the text of each, as C strings, and ends with an empty path.
 */
extern const struct packed catalog_packed;

struct catalog_file {
	const char *path; /* below events/ */
	const char *text;
};

/* Steps through the files of @unpacked. @file starts zeroed. Returns false after the last. */
bool catalog_next_file(const char *unpacked, struct catalog_file *file);
/* Returns its JSON, or NULL with @error, which may be NULL, filled in. */
json_t *catalog_file_read(const struct catalog_file *file, json_error_t *error);

void catalog_init(struct catalog *catalog);
void catalog_free(struct catalog *catalog);
/* Frees what was read on first use. No entry that was looked up may be kept past this. */
void catalog_unload(struct catalog *catalog);
/* Adds a file, or a folder to any depth. This must come before anything is looked up. */
int catalog_add(struct catalog *catalog, const char *path, struct warnings *warnings,
		struct error *err);
/* Appends the files that catalog_add() would read, in its order. A path that is no folder is one. */
void catalog_find_files(const char *path, string_vec *files);
/* The name of the folder that holds a file, to free(). */
char *catalog_folder_of(const char *file);
/* Returns the folder of that name, which may be new. */
struct core *catalog_add_core(struct catalog *catalog, const char *name);
/* Lets an ArchStdEvent of the user's name these. A file that only defines has the last word. */
void catalog_add_standards(struct catalog *catalog, const json_t *entries);
/* Whether a file holds an architecture's entries, which a core has only if it names them. */
bool catalog_only_defines(const char *path);

/* These return NULL if there is no such thing. Names match in any letter case. */
struct core *catalog_core(const struct catalog *catalog, const char *name);
/* The core whose list @fact, such as "Cpuid", has a pattern that matches @value. */
struct core *catalog_core_with(const struct catalog *catalog, const char *fact, const char *value);
/* The first core that has an event. */
struct core *catalog_core_of(const struct catalog *catalog, const char *event);
/* A member of the core's core.json, or of one that it extends. @core may be NULL. */
const json_t *catalog_fact(const struct catalog *catalog, const struct core *core,
			   const char *fact);
/* Finds an event by its name or an alias. @core may be NULL. */
const json_t *catalog_event(const struct catalog *catalog, struct core *core, const char *name);

/* A core's events and metrics, the entry that counts first. @core may be NULL. */
const json_t *catalog_entries(const struct catalog *catalog, struct core *core);
/* What the program's own files have in one folder. */
const json_t *catalog_built_in(struct core *core);
/* Those of the PMUs outside the cores, of every SoC. The caller drops the reference. */
json_t *catalog_system_entries(const struct catalog *catalog);
/* Fills in an entry from the one that its ArchStdEvent names. Returns false if there is none. */
bool catalog_complete(const struct catalog *catalog, const struct core *core, json_t *entry);

#endif
