// SPDX-License-Identifier: GPL-2.0
/* Adds the user's files and folders to the catalogue. */
#include <fnmatch.h>
#include <libgen.h>
#include <string.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/id_table.h"
#include "base/text.h"
#include "event/catalog.h"

struct folder_id {
	u64 device;
	u64 inode;
};

static int core_file_first(const void *left, const void *right)
{
	const char *const *a = left, *const *b = right;

	return COMPARE(!strcasecmp(*b, ENTRIES_CORE_FILE), !strcasecmp(*a, ENTRIES_CORE_FILE)) ?:
		       strcmp(*a, *b);
}

/* A folder that cannot be listed is passed on as a file, so that reading it fails aloud. */
static void find_files(const char *path, struct id_table *seen, string_vec *files)
{
	const char *slash = *path && path[strlen(path) - 1] == '/' ? "" : "/";
	string_vec names = {};
	struct stat status;

	if (stat(path, &status) || !S_ISDIR(status.st_mode)) {
		if (!seen->len || !fnmatch("*.json", path, FNM_CASEFOLD))
			vec_push(files, mem_strdup(path));
		return;
	}
	/* Links may lead back. */
	if (!id_table_add_new(seen, &(struct folder_id){ status.st_dev, status.st_ino }))
		return;
	if (!file_list(path, &names))
		vec_push(files, mem_strdup(path));
	vec_sort(&names, core_file_first);
	vec_for_each(name, &names) {
		char *inner = mem_printf("%s%s%s", path, slash, *name);

		find_files(inner, seen, files);
		free(inner);
	}
	string_vec_free(&names);
}

void catalog_find_files(const char *path, string_vec *files)
{
	struct id_table seen;

	id_table_init(&seen, sizeof(struct folder_id), sizeof(struct folder_id));
	find_files(path, &seen, files);
	id_table_free(&seen);
}

char *catalog_folder_of(const char *file)
{
	char *copy = mem_strdup(file), *folder = dirname(copy);
	char *real = *text_basename(folder) == '.' ? realpath(folder, NULL) : NULL;
	char *name = mem_strdup(text_basename(real ?: folder));

	free(real);
	free(copy);
	return name;
}

/*
 * A core's event codes are wrong for another core, so they are loose only where the user put them.
 */
static void add_entries(struct catalog *catalog, struct core *core, const json_t *entries,
			bool is_nested, struct warnings *warnings)
{
	const char *left_out = NULL;
	json_t *entry;
	size_t i;

	json_array_foreach(entries, i, entry) {
		if (core && !entry_is_system(entry))
			json_array_append(core->added, entry);
		else if (!is_nested || entry_is_system(entry) || entry_text(entry, "MetricExpr") ||
			 entry_text(entry, "MetricName"))
			json_array_append(catalog->loose, entry);
		else
			left_out = entry_text(entry, "File");
	}
	if (left_out)
		warn(warnings,
		     "the events in %.*s are left out, because that folder is not named after a "
		     "core and has no " ENTRIES_CORE_FILE,
		     (int)(text_basename(left_out) - left_out), left_out);
}

/* @below is the part of @file's path under what the user named; empty if that was the file. */
static int add_file(struct catalog *catalog, const char *file, const char *below,
		    struct warnings *warnings, struct error *err)
{
	json_t *json = entries_read(file, err);
	bool is_nested = *below && strchr(below + 1, '/');
	struct core *core;
	char *folder;

	if (!json)
		return err->code;
	folder = catalog_folder_of(file);
	core = catalog_core(catalog, folder);
	if (json_is_object(json)) {
		core = catalog_add_core(catalog, folder);
		json_object_update_missing(json, core->facts);
		json_decref(core->facts);
		core->facts = json_incref(json);
	} else if (core && core->facts) {
		add_entries(catalog, core, json, is_nested, warnings);
	} else {
		if (!is_nested)
			catalog_add_standards(catalog, json);
		if (is_nested || !*below || !catalog_only_defines(file))
			add_entries(catalog, NULL, json, is_nested, warnings);
	}
	json_decref(json);
	free(folder);
	return 0;
}

int catalog_add(struct catalog *catalog, const char *path, struct warnings *warnings,
		struct error *err)
{
	string_vec files = {};
	int ret = 0;

	catalog_find_files(path, &files);
	if (!files.len)
		warn(warnings, "%s holds no .json files", path);
	vec_for_each(file, &files)
		ret = ret ?: add_file(catalog, *file, *file + strlen(path), warnings, err);
	string_vec_free(&files);
	return ret;
}
