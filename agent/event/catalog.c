// SPDX-License-Identifier: GPL-2.0
#include <fnmatch.h>
#include <string.h>

#include "base/file.h"
#include "base/text.h"
#include "event/catalog.h"

#define CORE_FILE "core.json"
/* An architecture's entries that a core has only if it names them. */
#define OPTIONAL_FILE "recommended.json"
#define COMMON_FOLDER "common"
#define MAX_EXTENSIONS 8
#define MAX_FOLDER_DEPTH 8

static struct core *core_new(const char *name)
{
	struct core *core = mem_new(struct core);

	core->name = mem_strdup(name);
	core->added = mem_check(json_array());
	return core;
}

static void core_free(struct core *core)
{
	json_decref(core->facts);
	json_decref(core->added);
	json_decref(core->built_in);
	json_decref(core->entries);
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

static struct core *add_core(struct catalog *catalog, const char *name)
{
	if (!catalog_core(catalog, name))
		vec_push(&catalog->cores, core_new(name));
	return catalog_core(catalog, name);
}

void catalog_init(struct catalog *catalog)
{
	*catalog = (struct catalog){ .loose = mem_check(json_array()), .unknown = core_new("") };
	for (const struct catalog_file *file = catalog_files; file->path; file++) {
		char *folder = mem_strndup(file->path, strcspn(file->path, "/"));
		struct core *core = add_core(catalog, folder);

		if (!strcmp(text_basename(file->path), CORE_FILE))
			core->facts = json_loads(file->text, 0, NULL);
		free(folder);
	}
}

void catalog_free(struct catalog *catalog)
{
	vec_for_each(core, &catalog->cores)
		core_free(*core);
	vec_free(&catalog->cores);
	json_decref(catalog->loose);
	if (catalog->unknown)
		core_free(catalog->unknown);
}

/* A core's event codes are wrong for another core, so they are loose only where the user put them. */
static void add_entries(struct catalog *catalog, struct core *core, const json_t *entries,
			bool is_nested, struct warnings *warnings)
{
	json_t *entry;
	size_t i;

	json_array_foreach(entries, i, entry) {
		if (core && !entry_is_system(entry))
			json_array_append(core->added, entry);
		else if (!is_nested || entry_is_system(entry) || entry_text(entry, "MetricName"))
			json_array_append(catalog->loose, entry);
		else
			warn(warnings,
			     "%s: its events are left out, because its folder is not named "
			     "after a core and has no " CORE_FILE,
			     entry_text(entry, "File"));
	}
}

static int add_file(struct catalog *catalog, const char *path, const char *folder, int depth,
		    struct warnings *warnings, struct error *err)
{
	json_t *json = entries_read(path, err);
	struct core *core;

	if (!json)
		return err->code;
	core = json_is_object(json) ? add_core(catalog, folder) : catalog_core(catalog, folder);
	if (json_is_object(json)) {
		json_object_update_missing(json, core->facts);
		json_decref(core->facts);
		core->facts = json;
		return 0;
	}
	add_entries(catalog, core && core->facts ? core : NULL, json, depth > 1, warnings);
	json_decref(json);
	return 0;
}

static int core_file_first(const void *left, const void *right)
{
	const char *const *a = left, *const *b = right;

	return COMPARE(!strcasecmp(*b, CORE_FILE), !strcasecmp(*a, CORE_FILE)) ?: strcmp(*a, *b);
}

static int add_path(struct catalog *catalog, const char *path, const char *folder, int depth,
		    struct warnings *warnings, struct error *err)
{
	string_vec names = {};
	char *real;
	int ret = 0;

	if (depth > MAX_FOLDER_DEPTH || !file_list(path, &names)) {
		bool wanted = !depth || !fnmatch("*.json", path, FNM_CASEFOLD);

		return wanted ? add_file(catalog, path, folder, depth, warnings, err) : 0;
	}
	real = realpath(path, NULL) ?: mem_strdup(path);
	vec_sort(&names, core_file_first);
	for (size_t i = 0; !ret && i < names.len; i++) {
		char *inner = mem_printf("%s/%s", path, names.at[i]);

		ret = add_path(catalog, inner, text_basename(real), depth + 1, warnings, err);
		free(inner);
	}
	string_vec_free(&names);
	free(real);
	return ret;
}

int catalog_add(struct catalog *catalog, const char *path, struct warnings *warnings,
		struct error *err)
{
	return add_path(catalog, path, "user", 0, warnings, err);
}

static bool list_matches(const json_t *patterns, const char *value)
{
	const json_t *pattern;
	size_t i;

	if (json_is_string(patterns))
		return !fnmatch(json_string_value(patterns), value, FNM_CASEFOLD);
	json_array_foreach(patterns, i, pattern)
		if (json_is_string(pattern) && list_matches(pattern, value))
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

static json_t *built_in(struct core *core)
{
	size_t len = strlen(core->name);

	if (core->built_in)
		return core->built_in;
	core->built_in = mem_check(json_array());
	for (const struct catalog_file *file = catalog_files; file->path; file++) {
		json_t *entries, *entry;
		size_t i;

		if (strncmp(file->path, core->name, len) != 0 || file->path[len] != '/' ||
		    !strcmp(file->path + len + 1, CORE_FILE))
			continue;
		entries = json_loads(file->text, 0, NULL);
		if (!strcmp(file->path + len + 1, OPTIONAL_FILE))
			json_array_foreach(entries, i, entry)
				json_object_set_new(entry, "Optional", json_true());
		json_array_extend(core->built_in, entries);
		json_decref(entries);
	}
	return core->built_in;
}

static json_t *find_standard(const json_t *entries, const char *name)
{
	json_t *entry;
	size_t i;

	json_array_foreach(entries, i, entry)
		if (!strcasecmp(entry_text(entry, "EventName")		?:
					entry_text(entry, "MetricName") ?:
									  "",
				name) &&
		    !entry_text(entry, "ArchStdEvent"))
			return entry;
	return NULL;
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
	json_t *standard;

	if (!name)
		return true;
	standard = entry_text(entry, "File") ? find_standard(catalog->loose, name) : NULL;
	if (!standard)
		standard = find_standard(built_in(architecture(catalog, core) ?:
							  catalog_core(catalog, "armv8")),
					 name);
	json_object_update_missing(entry, standard);
	json_object_del(entry, "Optional");
	return standard;
}

static void take_entries(const struct catalog *catalog, struct core *core, const json_t *entries,
			 bool only_metrics)
{
	json_t *entry;
	size_t i;

	json_array_foreach(entries, i, entry)
		if (!entry_is_system(entry) && catalog_complete(catalog, core, entry) &&
		    !json_object_get(entry, "Optional") &&
		    (!only_metrics || entry_text(entry, "MetricName")))
			json_array_append(core->entries, entry);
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
		take_entries(catalog, core, built_in(ancestor), false);
	if (shared) {
		take_entries(catalog, core, shared->added, true);
		take_entries(catalog, core, built_in(shared), true);
	}
	take_entries(catalog, core, built_in(catalog_core(catalog, COMMON_FOLDER)), true);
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
			take_system_entries(all, built_in(*core));
	return all;
}

const json_t *catalog_event(const struct catalog *catalog, struct core *core, const char *name)
{
	const json_t *entries = catalog_entries(catalog, core), *entry;
	size_t i;

	json_array_foreach(entries, i, entry)
		if (entry_text(entry, "EventName") &&
		    (!strcasecmp(entry_text(entry, "EventName"), name) ||
		     list_matches(json_object_get(entry, "Aliases"), name)))
			return entry;
	return NULL;
}

struct core *catalog_core_of(const struct catalog *catalog, const char *event)
{
	vec_for_each(core, &catalog->cores)
		if ((*core)->facts && catalog_event(catalog, *core, event))
			return *core;
	return NULL;
}
