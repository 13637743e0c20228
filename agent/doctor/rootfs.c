// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/table.h"
#include "doctor/rootfs.h"

struct walk {
	struct rootfs *rootfs;
	const char *root;
	struct inventory inventory;
	struct table seen; /* a device and an inode each, so that hard links count once */
	struct warnings *warnings;
};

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
	u32 known = walk->seen.len;

	return table_add(&walk->seen, key) == known;
}

static void examine_file(struct walk *walk, const char *whole_path, const char *path)
{
	struct object *object = object_open(whole_path);
	flaw_vec flaws = {};

	if (!object)
		return;
	if (binary_is_runnable(object) && is_new(walk, &object->status)) {
		walk->rootfs->nr_binaries++;
		binary_examine(object, &walk->inventory, &flaws);
	}
	if (flaws.len)
		vec_push(&walk->rootfs->flawed, (struct flawed_file){ mem_strdup(path), flaws });
	object_free(object);
}

/* Its depth is bounded by the longest path that the kernel takes. */
static void visit(struct walk *walk, const char *path)
{
	char *whole_path = mem_printf("%s/%s", walk->root, path);
	string_vec names = {};
	struct stat status;

	if (lstat(whole_path, &status) ||
	    (S_ISDIR(status.st_mode) && !file_list(whole_path, &names)) ||
	    (S_ISREG(status.st_mode) && access(whole_path, R_OK)))
		warn(walk->warnings, "cannot read %s: %s", *path ? path : "/", strerror(errno));
	else if (S_ISREG(status.st_mode))
		examine_file(walk, whole_path, path);
	free(whole_path);

	vec_for_each(name, &names) {
		char *child = mem_printf("%s/%s", path, *name);

		if (!is_left_out(child))
			visit(walk, child);
		free(child);
	}
	string_vec_free(&names);
}

int rootfs_examine(struct rootfs *rootfs, const name_vec *folders, struct warnings *warnings,
		   struct error *err)
{
	struct walk walk = {
		.rootfs = rootfs,
		.root = folders->at[0],
		.inventory.roots = folders,
		.warnings = warnings,
	};

	*rootfs = (struct rootfs){};
	vec_for_each(folder, folders)
		if (access(*folder, R_OK | X_OK))
			return error_errno(err, "cannot read %s", *folder);
	table_init(&walk.seen, 2 * sizeof(u64), 2 * sizeof(u64));
	visit(&walk, "");
	table_free(&walk.seen);
	inventory_free(&walk.inventory);
	return 0;
}

void rootfs_free(struct rootfs *rootfs)
{
	vec_for_each(file, &rootfs->flawed) {
		free(file->path);
		vec_free(&file->flaws);
	}
	vec_free(&rootfs->flawed);
}
