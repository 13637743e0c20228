// SPDX-License-Identifier: GPL-2.0
#include <fnmatch.h>
#include <string.h>
#include <strings.h>

#include "base/text.h"
#include "event/catalog.h"

#define CORE_FILE "core.json"

void catalog_init(struct catalog *catalog)
{
	*catalog = (struct catalog){};
	for (const struct catalog_file *file = catalog_files; file->path; file++) {
		struct core *core;

		if (strcmp(text_basename(file->path), CORE_FILE) != 0)
			continue;
		core = mem_new(struct core);
		core->name = mem_strndup(file->path, strcspn(file->path, "/"));
		core->facts = json_loads(file->text, 0, NULL);
		vec_push(&catalog->cores, core);
	}
}

void catalog_free(struct catalog *catalog)
{
	vec_for_each(core, &catalog->cores) {
		json_decref((*core)->facts);
		json_decref((*core)->entries);
		free((*core)->name);
		free(*core);
	}
	vec_free(&catalog->cores);
}

const char *entry_text(const json_t *entry, const char *member)
{
	return json_string_value(json_object_get(entry, member));
}

const char *entry_meaning(const json_t *entry)
{
	return json_string_value(json_array_get(json_object_get(entry, "Aliases"), 0)) ?:
		       entry_text(entry, "EventName");
}

struct core *catalog_core(const struct catalog *catalog, const char *name)
{
	vec_for_each(core, &catalog->cores)
		if (name && *core && !strcasecmp((*core)->name, name))
			return *core;
	return NULL;
}

static bool list_matches(const json_t *patterns, const char *value)
{
	const json_t *pattern;
	size_t i;

	json_array_foreach(patterns, i, pattern)
		if (!fnmatch(json_string_value(pattern) ?: "", value, FNM_CASEFOLD))
			return true;
	return false;
}

struct core *catalog_core_with(const struct catalog *catalog, const char *fact, const char *value)
{
	vec_for_each(core, &catalog->cores)
		if (list_matches(json_object_get((*core)->facts, fact), value))
			return *core;
	return NULL;
}

static const json_t *core_entries(struct core *core)
{
	size_t len = strlen(core->name);

	if (core->entries)
		return core->entries;
	core->entries = mem_check(json_array());
	for (const struct catalog_file *file = catalog_files; file->path; file++) {
		json_t *entries;

		if (strncmp(file->path, core->name, len) != 0 || file->path[len] != '/' ||
		    !strcmp(file->path + len + 1, CORE_FILE))
			continue;
		entries = json_loads(file->text, 0, NULL);
		json_array_extend(core->entries, entries);
		json_decref(entries);
	}
	return core->entries;
}

const json_t *catalog_event(const struct catalog *catalog, struct core *core, const char *name)
{
	for (; core; core = catalog_core(catalog, entry_text(core->facts, "Extends"))) {
		const json_t *entries = core_entries(core), *entry;
		size_t i;

		json_array_foreach(entries, i, entry)
			if (!strcasecmp(entry_text(entry, "EventName") ?: "", name) ||
			    list_matches(json_object_get(entry, "Aliases"), name))
				return entry;
	}
	return NULL;
}

const json_t *catalog_any_event(const struct catalog *catalog, const char *name)
{
	const json_t *entry = NULL;

	vec_for_each(core, &catalog->cores)
		entry = entry ?: catalog_event(catalog, *core, name);
	return entry;
}
