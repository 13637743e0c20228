// SPDX-License-Identifier: GPL-2.0
#include <fnmatch.h>
#include <string.h>

#include "base/text.h"
#include "event/catalog.h"

#define COMMON_FOLDER "common"
#define MAX_EXTENSIONS 8

static struct core *core_new(const char *name)
{
	struct core *core = mem_new(struct core);

	core->name = mem_strdup(name);
	core->added = mem_check(json_array());
	return core;
}

static void core_unload(struct core *core)
{
	json_decref(core->built_in);
	json_decref(core->entries);
	json_decref(core->standards);
	json_decref(core->events);
	core->built_in = core->entries = core->standards = core->events = NULL;
}

static void core_free(struct core *core)
{
	core_unload(core);
	json_decref(core->facts);
	json_decref(core->added);
	free(core->name);
	free(core);
}

struct core *catalog_core(const struct catalog *catalog, const char *name)
{
	vec_for_each(core, &catalog->cores)
		if (name && !strcasecmp((*core)->name, name))
			return *core;
	return NULL;
}

struct core *catalog_add_core(struct catalog *catalog, const char *name)
{
	if (!catalog_core(catalog, name))
		vec_push(&catalog->cores, core_new(name));
	return catalog_core(catalog, name);
}

bool catalog_next_file(const char *unpacked, struct catalog_file *file)
{
	file->path = file->path ? file->text + strlen(file->text) + 1 : unpacked;
	file->text = file->path + strlen(file->path) + 1;
	return *file->path;
}

json_t *catalog_file_read(const struct catalog_file *file, json_error_t *error)
{
	return json_loads(file->text, JSON_REJECT_DUPLICATES, error);
}

void catalog_init(struct catalog *catalog)
{
	char *text = packed_unpack(&catalog_packed);

	/* Else jansson reads /dev/urandom, which spins for seconds on a fresh boot. */
	json_object_seed(1);
	*catalog = (struct catalog){ .loose = mem_check(json_array()),
				     .standards = mem_check(json_object()),
				     .unknown = core_new("") };
	for (struct catalog_file file = {}; catalog_next_file(text, &file);) {
		char *folder = mem_strndup(file.path, strcspn(file.path, "/"));
		struct core *core = catalog_add_core(catalog, folder);

		if (!strcmp(text_basename(file.path), ENTRIES_CORE_FILE))
			core->facts = catalog_file_read(&file, NULL);
		free(folder);
	}
	free(text);
}

void catalog_unload(struct catalog *catalog)
{
	vec_for_each(core, &catalog->cores)
		core_unload(*core);
	core_unload(catalog->unknown);
}

void catalog_free(struct catalog *catalog)
{
	vec_for_each(core, &catalog->cores)
		core_free(*core);
	vec_free(&catalog->cores);
	json_decref(catalog->loose);
	json_decref(catalog->standards);
	if (catalog->unknown)
		core_free(catalog->unknown);
}

static bool list_matches(const json_t *patterns, const char *value)
{
	const json_t *pattern;
	size_t i;

	json_array_foreach(patterns, i, pattern)
		if (!fnmatch(json_string_value(pattern), value, FNM_CASEFOLD))
			return true;
	return false;
}

/* The user's cores come last, and win. */
struct core *catalog_core_with(const struct catalog *catalog, const char *fact, const char *value)
{
	for (size_t i = catalog->cores.len; i--;)
		if (list_matches(json_object_get(catalog->cores.at[i]->facts, fact), value))
			return catalog->cores.at[i];
	return NULL;
}

static struct core *parent(const struct catalog *catalog, const struct core *core)
{
	return catalog_core(catalog, entry_text(core->facts, "Extends"));
}

const json_t *catalog_fact(const struct catalog *catalog, const struct core *core, const char *fact)
{
	for (int steps = 0; core && steps < MAX_EXTENSIONS; core = parent(catalog, core), steps++)
		if (json_object_get(core->facts, fact))
			return json_object_get(core->facts, fact);
	return NULL;
}

/* An index is an object of entries, under their names in lower case. */
static json_t *look_up(const json_t *index, const char *name)
{
	char *lower = text_lower(mem_strdup(name));
	json_t *entry = json_object_get(index, lower);

	free(lower);
	return entry;
}

/* The first entry keeps a name. */
static void index_entry(json_t *index, const char *name, json_t *entry)
{
	char *lower = text_lower(mem_strdup(name));

	if (!json_object_get(index, lower))
		json_object_set_nocheck(index, lower, entry);
	free(lower);
}

static void index_standards(json_t *index, const json_t *entries)
{
	json_t *entry;
	size_t i;

	json_array_foreach(entries, i, entry)
		if (!entry_text(entry, "ArchStdEvent"))
			index_entry(index, entry_name(entry), entry);
}

void catalog_add_standards(struct catalog *catalog, const json_t *entries)
{
	json_t *index = mem_check(json_object());

	index_standards(index, entries);
	if (catalog_only_defines(entry_text(json_array_get(entries, 0), "File") ?: ""))
		json_object_update(catalog->standards, index);
	else
		json_object_update_missing(catalog->standards, index);
	json_decref(index);
}

static void read_built_in(struct core *core)
{
	size_t len = strlen(core->name);
	char *text = packed_unpack(&catalog_packed);

	core->built_in = mem_check(json_array());
	core->standards = mem_check(json_object());
	for (struct catalog_file file = {}; catalog_next_file(text, &file);) {
		json_t *entries;

		if (strncmp(file.path, core->name, len) != 0 || file.path[len] != '/' ||
		    !strcmp(file.path + len + 1, ENTRIES_CORE_FILE))
			continue;
		entries = catalog_file_read(&file, NULL);
		index_standards(core->standards, entries);
		if (!catalog_only_defines(file.path))
			json_array_extend(core->built_in, entries);
		json_decref(entries);
	}
	free(text);
}

const json_t *catalog_built_in(struct core *core)
{
	if (!core->built_in)
		read_built_in(core);
	return core->built_in;
}

bool catalog_only_defines(const char *path)
{
	static const char *const names[] = { "recommended.json", "common-and-microarch.json",
					     "sbsa.json" };

	array_for_each(name, names)
		if (!strcmp(text_basename(path), *name))
			return true;
	return false;
}

static struct core *architecture(const struct catalog *catalog, const struct core *core)
{
	return catalog_core(catalog,
			    json_string_value(catalog_fact(catalog, core, "Architecture")));
}

/* perf has such entries only for arm64, so that is the default. */
bool catalog_complete(const struct catalog *catalog, const struct core *core, json_t *entry)
{
	const char *name = entry_text(entry, "ArchStdEvent");
	struct core *shared;
	json_t *users, *ours;

	if (!name)
		return true;
	shared = architecture(catalog, core) ?: catalog_core(catalog, "armv8");
	catalog_built_in(shared);
	users = entry_text(entry, "File") ? look_up(catalog->standards, name) : NULL;
	ours = look_up(shared->standards, name);
	json_object_update_missing(entry, users);
	if (entry_text(entry, "MetricExpr")) {
		if (!entry_text(entry, "MetricName"))
			json_object_set(entry, "MetricName",
					json_object_get(entry, "ArchStdEvent"));
		return true;
	}
	json_object_update_missing(entry, ours);
	return users || ours;
}

/* A loose entry may stand for one code on this core and another on the next, so it is copied. */
static void take_entries(const struct catalog *catalog, struct core *core, const json_t *entries,
			 bool only_metrics)
{
	json_t *entry;
	size_t i;

	json_array_foreach(entries, i, entry) {
		bool is_shared = entries == catalog->loose && entry_text(entry, "ArchStdEvent");

		entry = is_shared ? mem_check(json_copy(entry)) : json_incref(entry);
		if (!entry_is_system(entry) && catalog_complete(catalog, core, entry) &&
		    (!only_metrics || entry_text(entry, "MetricName")))
			json_array_append(core->entries, entry);
		json_decref(entry);
	}
}

const json_t *catalog_entries(const struct catalog *catalog, struct core *core)
{
	struct core *shared = architecture(catalog, core), *ancestor = core;

	core = core ?: catalog->unknown;
	if (core->entries)
		return core->entries;
	core->entries = mem_check(json_array());
	for (int steps = 0; ancestor && steps < MAX_EXTENSIONS;
	     steps++, ancestor = parent(catalog, ancestor))
		take_entries(catalog, core, ancestor->added, false);
	take_entries(catalog, core, catalog->loose, false);
	ancestor = core;
	for (int steps = 0; ancestor && steps < MAX_EXTENSIONS;
	     steps++, ancestor = parent(catalog, ancestor))
		take_entries(catalog, core, catalog_built_in(ancestor), false);
	if (shared) {
		take_entries(catalog, core, shared->added, true);
		take_entries(catalog, core, catalog_built_in(shared), true);
	}
	take_entries(catalog, core, catalog_built_in(catalog_core(catalog, COMMON_FOLDER)), true);
	return core->entries;
}

static void take_system_entries(json_t *all, const json_t *entries)
{
	json_t *entry;
	size_t i;

	json_array_foreach(entries, i, entry)
		if (entry_is_system(entry))
			json_array_append(all, entry);
}

json_t *catalog_system_entries(const struct catalog *catalog)
{
	json_t *all = mem_check(json_array());

	take_system_entries(all, catalog->loose);
	vec_for_each(core, &catalog->cores)
		if (!(*core)->facts)
			take_system_entries(all, catalog_built_in(*core));
	return all;
}

static void index_events(json_t *index, const json_t *entries)
{
	json_t *entry, *alias;
	size_t i, k;

	json_array_foreach(entries, i, entry) {
		const json_t *aliases = json_object_get(entry, "Aliases");

		if (!entry_text(entry, "EventName"))
			continue;
		index_entry(index, entry_text(entry, "EventName"), entry);
		json_array_foreach(aliases, k, alias)
			index_entry(index, json_string_value(alias), entry);
	}
}

const json_t *catalog_event(const struct catalog *catalog, struct core *core, const char *name)
{
	core = core ?: catalog->unknown;
	if (!core->events) {
		core->events = mem_check(json_object());
		index_events(core->events, catalog_entries(catalog, core));
	}
	return look_up(core->events, name);
}

struct core *catalog_core_of(const struct catalog *catalog, const char *event)
{
	vec_for_each(core, &catalog->cores)
		if ((*core)->facts && catalog_event(catalog, *core, event))
			return *core;
	return NULL;
}
