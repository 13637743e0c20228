// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <dirent.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "elf/identity.h"
#include "symbol/sysroot_inventory.h"
#include "symbol/elf_object.h"

/* Nine files in ten of a build tree end like this. */
static bool is_source_or_intermediate(const char *name)
{
	/* Arrays, as each pointer would cost a relocation. */
	static const char endings[][8] = {
		"c",   "h",    "o",    "a",    "d",   "S",   "cc",  "cpp",   "hpp", "cmd",
		"lo",  "la",   "Po",   "Plo",  "mk",  "am",  "in",  "m4",    "py",  "pyc",
		"dts", "dtsi", "yaml", "json", "txt", "rst", "xml", "patch", "po",  "html",
	};
	const char *dot = strrchr(name, '.');

	array_for_each(ending, endings)
		if (dot && !strcmp(dot + 1, *ending))
			return true;
	return false;
}

static bool is_kernel_view(DIR *dir)
{
	struct statfs status;

	return !fstatfs(dirfd(dir), &status) &&
	       (status.f_type == PROC_SUPER_MAGIC || status.f_type == SYSFS_MAGIC);
}

static int type_of(const struct dirent *entry, const char *path)
{
	struct stat status;

	if (entry->d_type != DT_UNKNOWN || lstat(path, &status))
		return entry->d_type;
	return IFTODT(status.st_mode);
}

/* A link is never entered: it may loop, and one in a board's tree may point into this machine. */
static void list_folder(struct inventory *inventory, const char *folder, string_vec *pending)
{
	DIR *dir = opendir(folder);
	const char *slash = *folder && folder[strlen(folder) - 1] == '/' ? "" : "/";
	bool wanted = dir && !is_kernel_view(dir);
	struct dirent *entry;

	while (wanted && (entry = readdir(dir))) {
		const char *name = entry->d_name;
		char *path;
		int type;

		if (!strcmp(name, ".") || !strcmp(name, "..") || !strcmp(name, ".git") ||
		    (entry->d_type == DT_REG && is_source_or_intermediate(name)))
			continue;
		path = mem_printf("%s%s%s", folder, slash, name);
		type = type_of(entry, path);
		if (type == DT_DIR)
			vec_push(pending, path);
		else if (type == DT_REG || type == DT_LNK)
			vec_push(&inventory->files,
				 (struct listed_file){ .path = path, .name = text_basename(path) });
		else
			free(path);
	}
	if (dir)
		closedir(dir);
}

static int compare_files(const void *left, const void *right)
{
	const struct listed_file *a = left, *b = right;

	return strcmp(a->path, b->path);
}

static void walk(struct inventory *inventory)
{
	string_vec pending = {};

	if (inventory->walked)
		return;
	inventory->walked = true;
	vec_for_each(root, inventory->roots)
		vec_push(&pending, mem_strdup(*root));
	while (pending.len) {
		char *folder = pending.at[--pending.len];

		list_folder(inventory, folder, &pending);
		free(folder);
	}
	vec_free(&pending);
	/* The same tree must give the same report on any file system. */
	vec_sort(&inventory->files, compare_files);
}

void inventory_free(struct inventory *inventory)
{
	vec_for_each(file, &inventory->files) {
		free(file->path);
		free(file->identity);
		free(file->second_identity);
	}
	vec_free(&inventory->files);
}

static bool shares_stem(const char *name, const char *stem)
{
	for (; *stem && *stem != '.'; name++, stem++)
		if ((*name == '-' ? '_' : *name) != (*stem == '-' ? '_' : *stem))
			return false;
	return !isalnum((u8)*name);
}

void inventory_by_name(struct inventory *inventory, const char *name, name_vec *paths)
{
	walk(inventory);
	vec_for_each(file, &inventory->files)
		if (shares_stem(file->name, name))
			vec_push(paths, file->path);
}

static void identify(struct listed_file *file, bool with_hash)
{
	char identity[IDENTITY_BYTES] = "", second[IDENTITY_BYTES] = "";
	int fd = file_open_regular(file->path);
	struct elf elf;

	file->needs_hash = false;
	if (fd >= 0 && elf_open(&elf, fd)) {
		if (with_hash) {
			elf_identity(&elf, identity);
			elf_second_identity(&elf, second);
		} else {
			file->needs_hash = !elf_build_id(&elf, identity);
		}
		elf_close(&elf);
	}
	if (fd >= 0)
		close(fd);
	free(file->identity);
	file->identity = mem_strdup(identity);
	if (*second)
		file->second_identity = mem_strdup(second);
}

void inventory_by_identity(struct inventory *inventory, const char *identity, name_vec *paths)
{
	bool is_hash = text_starts_with(identity, IDENTITY_HASH_PREFIX);

	walk(inventory);
	vec_for_each(file, &inventory->files) {
		if (object_is_packed(file->name))
			continue;
		if (!file->identity || (is_hash && file->needs_hash))
			identify(file, is_hash);
		if (!strcmp(file->identity, identity) ||
		    (file->second_identity && !strcmp(file->second_identity, identity)))
			vec_push(paths, file->path);
	}
}

static void identify_packed(struct listed_file *file)
{
	struct object *object = object_open(file->path);
	char identity[IDENTITY_BYTES] = "";

	if (object) {
		elf_build_id(&object->elf, identity);
		object_free(object);
	}
	file->identity = mem_strdup(identity);
}

void inventory_packed_by_identity(struct inventory *inventory, const char *identity,
				  name_vec *paths)
{
	walk(inventory);
	vec_for_each(file, &inventory->files) {
		if (!object_is_packed(file->name))
			continue;
		if (!file->identity)
			identify_packed(file);
		if (!strcmp(file->identity, identity))
			vec_push(paths, file->path);
	}
}
