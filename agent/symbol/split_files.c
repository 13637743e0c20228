// SPDX-License-Identifier: GPL-2.0
#include <dwarf.h>
#include <string.h>

#include "base/text.h"
#include "symbol/split_files.h"

static Elf *open_file(const char *path)
{
	struct object *object = object_open(path);
	Elf *elf = object ? dwarf_file_open(object) : NULL;

	if (object)
		object_free(object);
	return elf;
}

/* Takes over @path. */
static void add_path(string_vec *paths, char *path)
{
	vec_for_each(known, paths) {
		if (!strcmp(*known, path)) {
			free(path);
			return;
		}
	}
	vec_push(paths, path);
}

/* Of the files below the sysroots whose names begin like @name, those that end in @ending. */
static void add_listed(string_vec *paths, struct inventory *inventory, const char *name,
		       const char *ending)
{
	name_vec listed = {};

	inventory_by_name(inventory, name, &listed);
	vec_for_each(path, &listed)
		if (text_ends_with(*path, ending))
			add_path(paths, mem_strdup(*path));
	vec_free(&listed);
}

static void open_packages(struct split_files *files)
{
	const struct copies *copies = files->copies;
	string_vec paths = {};

	files->has_sought_packages = true;
	for (size_t i = 0; i < copies->all.len; i++) {
		const char *path = copies->all.at[i]->path;
		int len = strlen(path) - (text_ends_with(path, ".debug") ? strlen(".debug") : 0);

		add_path(&paths, mem_printf("%.*s.dwp", len, path));
	}
	add_path(&paths, mem_printf(DEBUG_FOLDER "%s.dwp", copies->path));
	add_listed(&paths, files->inventory, text_basename(copies->path), ".dwp");
	vec_for_each(path, &paths) {
		Elf *package = open_file(*path);

		if (package)
			vec_push(&files->packages, package);
	}
	string_vec_free(&paths);
}

static char *built_path(Dwarf_Die *skeleton)
{
	const char *name = split_unit_file_name(skeleton), *folder;
	Dwarf_Attribute attribute;

	folder = dwarf_formstring(dwarf_attr(skeleton, DW_AT_comp_dir, &attribute));
	return *name == '/' || !folder ? mem_strdup(name) : mem_printf("%s/%s", folder, name);
}

static struct split_unit *find_single(struct split_files *files, Dwarf_Die *skeleton)
{
	const char *name = text_basename(split_unit_file_name(skeleton));
	const char *user = files->copies->dwarf->path;
	struct split_unit *unit = NULL;
	string_vec paths = {};

	add_path(&paths, built_path(skeleton));
	add_path(&paths, mem_printf("%.*s%s", (int)(text_basename(user) - user), user, name));
	add_listed(&paths, files->inventory, name, name);
	for (size_t i = 0; !unit && i < paths.len; i++) {
		Elf *file = open_file(paths.at[i]);

		unit = file ? split_unit_open(skeleton, file) : NULL;
		if (unit)
			vec_push(&files->singles, file);
		else
			elf_end(file);
	}
	string_vec_free(&paths);
	return unit;
}

static void warn_of_absence(struct split_files *files, Dwarf_Die *skeleton)
{
	char *path = built_path(skeleton);

	warn(files->warnings,
	     "inlined functions are missing from %s: no file of its build has %s%s; "
	     "put that build's .dwo files, or %s.dwp from llvm-dwp, below a --sysroot",
	     files->copies->dwarf->path, path,
	     files->packages.len ? ", not even the .dwp that was found" : "",
	     text_basename(files->copies->path));
	files->has_warned = true;
	free(path);
}

struct split_unit *split_files_find(struct split_files *files, Dwarf_Die *skeleton)
{
	struct split_unit *unit = NULL;

	if (!files->has_sought_packages)
		open_packages(files);
	for (size_t i = 0; !unit && i < files->packages.len; i++)
		unit = split_unit_open(skeleton, files->packages.at[i]);
	unit = unit ?: find_single(files, skeleton);
	if (!unit && !files->has_warned)
		warn_of_absence(files, skeleton);
	return unit;
}

void split_files_free(struct split_files *files)
{
	for (size_t i = 0; i < files->packages.len; i++)
		elf_end(files->packages.at[i]);
	for (size_t i = 0; i < files->singles.len; i++)
		elf_end(files->singles.at[i]);
	vec_free(&files->packages);
	vec_free(&files->singles);
}
