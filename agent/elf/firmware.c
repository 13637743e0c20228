// SPDX-License-Identifier: GPL-2.0
#include <dirent.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/id_table.h"
#include "base/text.h"
#include "elf/firmware.h"

#define MAX_LINKS 40 /* as in Linux */

struct walk {
	const char *root;
	string_vec *paths;
	struct id_table seen; /* a device and an inode each, so that hard links count once */
	struct warnings *warnings;
};

static void drop_last_name(char *path)
{
	*(strrchr(path, '/') ?: path) = '\0';
}

static bool follow(const char *root, char **resolved, const char *path, int *links_left);

static bool follow_name(const char *root, char **resolved, const char *name, int *links_left)
{
	char *whole_path, *target;
	bool followed = true;

	if (!strcmp(name, ".."))
		drop_last_name(*resolved);
	if (!strcmp(name, "..") || !strcmp(name, "."))
		return true;
	text_append(resolved, "/%s", name);
	whole_path = mem_printf("%s%s", root, *resolved);
	target = mem_zalloc(PATH_MAX + 1, 1);
	if (readlink(whole_path, target, PATH_MAX) > 0) {
		drop_last_name(*resolved);
		followed = --*links_left >= 0 && follow(root, resolved, target, links_left);
	}
	free(target);
	free(whole_path);
	return followed;
}

static bool follow(const char *root, char **resolved, const char *path, int *links_left)
{
	char *copy = mem_strdup(path), *rest = copy;
	bool followed = true;

	if (*path == '/')
		**resolved = '\0';
	for (const char *name; followed && (name = strsep(&rest, "/"));)
		followed = !*name || follow_name(root, resolved, name, links_left);
	free(copy);
	return followed;
}

char *firmware_resolve(const char *root, const char *path)
{
	char *resolved = mem_strdup("");
	int links_left = MAX_LINKS;

	if (follow(root, &resolved, path, &links_left))
		return resolved;
	free(resolved);
	errno = ELOOP;
	return NULL;
}

/* The kernel's views, other processors' code, and debug files. */
static bool is_left_out(const char *path)
{
	static const char *const folders[] = {
		"/proc",	  "/sys", "/dev", "/boot", "/lib/firmware", "/usr/lib/firmware",
		"/usr/lib/debug",
	};

	array_for_each(folder, folders)
		if (!strcmp(path, *folder))
			return true;
	return false;
}

static bool is_new(struct walk *walk, const struct stat *status)
{
	u64 key[] = { status->st_dev, status->st_ino };

	return id_table_add_new(&walk->seen, key);
}

static int is_child(const struct dirent *entry)
{
	return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

/* Its depth is bounded by the longest path that the kernel takes. */
static void visit(struct walk *walk, const char *path)
{
	char *whole_path = mem_printf("%s/%s", walk->root, path);
	struct dirent **entries = NULL;
	struct stat status;
	int count = 0;

	if (lstat(whole_path, &status) ||
	    (S_ISDIR(status.st_mode) &&
	     (count = scandir(whole_path, &entries, is_child, alphasort)) < 0) ||
	    (S_ISREG(status.st_mode) && access(whole_path, R_OK)))
		warn(walk->warnings, "cannot read %s: %s", *path ? path : "/", strerror(errno));
	else if (S_ISREG(status.st_mode) && is_new(walk, &status))
		vec_push(walk->paths, mem_strdup(path));
	free(whole_path);

	for (int i = 0; i < count; i++) {
		char *child = mem_printf("%s/%s", path, entries[i]->d_name);

		if (!is_left_out(child))
			visit(walk, child);
		free(child);
		free(entries[i]);
	}
	free(entries);
}

void firmware_list(const char *root, const name_vec *starts, string_vec *paths,
		   struct warnings *warnings)
{
	struct walk walk = { .root = root, .paths = paths, .warnings = warnings };

	id_table_init(&walk.seen, 2 * sizeof(u64), 2 * sizeof(u64));
	vec_for_each(start, starts)
		visit(&walk, *start);
	id_table_free(&walk.seen);
}
