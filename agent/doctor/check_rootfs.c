// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include "doctor/check_rootfs.h"
#include "elf/firmware.h"

static void examine_file(struct rootfs *rootfs, struct inventory *inventory, const char *root,
			 const char *path)
{
	char *whole_path = mem_printf("%s/%s", root, path);
	struct object *object = object_open(whole_path);
	flaw_vec flaws = {};

	free(whole_path);
	if (!object)
		return;
	if (binary_is_runnable(object)) {
		rootfs->nr_binaries++;
		binary_examine(object, inventory, &flaws);
	}
	if (flaws.len)
		vec_push(&rootfs->flawed, (struct flawed_file){ mem_strdup(path), flaws });
	object_free(object);
}

int rootfs_examine(struct rootfs *rootfs, const name_vec *folders, struct warnings *warnings,
		   struct error *err)
{
	struct inventory inventory = { .roots = folders };
	const char *root = folders->at[0], *everything = "";
	string_vec paths = {};

	*rootfs = (struct rootfs){};
	vec_for_each(folder, folders)
		if (access(*folder, R_OK | X_OK))
			return error_errno(err, "cannot read %s", *folder);
	firmware_list(root, &(name_vec){ .at = &everything, .len = 1 }, &paths, warnings);
	vec_for_each(path, &paths)
		examine_file(rootfs, &inventory, root, *path);
	string_vec_free(&paths);
	inventory_free(&inventory);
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
