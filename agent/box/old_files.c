// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "box/check.h"
#include "box/little_endian.h"
#include "box/old_files.h"

void box_object_build_id(const struct fieldprof_box_object *object, char identity[IDENTITY_BYTES])
{
	*identity = '\0';
	for (size_t i = 0; i < object->build_id_bytes; i++)
		sprintf(identity + 2 * i, "%02x", object->build_id[i]);
}

static bool is_unchanged(const struct fieldprof_box_object *object, int fd)
{
	size_t head_bytes = MIN(from_le64(object->bytes), FIELDPROF_BOX_HEAD_BYTES);
	u8 head[FIELDPROF_BOX_HEAD_BYTES];
	struct stat status;

	if (fstat(fd, &status) || (u64)status.st_size != from_le64(object->bytes) ||
	    file_modified_ns(&status) != from_le64(object->modified_ns))
		return false;
	return !(object->flags & FIELDPROF_BOX_HAS_HEAD) ||
	       (file_read_at(fd, head, head_bytes, 0) &&
		box_crc32(0, head, head_bytes) == from_le32(object->head_check));
}

/* Whether @path is that file, whose @identity is then filled in if it was empty. */
static bool is_at(const struct fieldprof_box_object *object, const char *path,
		  char identity[IDENTITY_BYTES])
{
	char found[IDENTITY_BYTES] = "";
	int fd = file_open_regular(path);
	struct elf elf;

	if (fd < 0)
		return false;
	if ((*identity || is_unchanged(object, fd)) && elf_open_partly(&elf, fd, 0)) {
		elf_identity(&elf, found);
		elf_close(&elf);
	}
	close(fd);
	if (!*identity)
		memcpy(identity, found, sizeof(found));
	return *found && !strcmp(identity, found);
}

/* Each line is "device folder type ...". Returns NULL if it is below none. */
static char *find_below_mounts(const struct fieldprof_box_object *object, const char *name,
			       char identity[IDENTITY_BYTES])
{
	char *mounts = file_text("/proc/self/mounts"), *path = NULL;

	for (char *rest = mounts, *line; !path && (line = strsep(&rest, "\n"));) {
		strsep(&line, " ");
		path = mem_printf("%s%s", strsep(&line, " ") ?: "", name);
		if (!is_at(object, path, identity)) {
			free(path);
			path = NULL;
		}
	}
	free(mounts);
	return path;
}

char *box_file_find(const struct fieldprof_box_object *object, bool is_new_firmware,
		    char identity[IDENTITY_BYTES])
{
	bool is_cut = object->flags & FIELDPROF_BOX_CUT || !*object->name;
	char *name =
		mem_printf("%s%.*s", is_cut ? "..." : "", (int)sizeof(object->name), object->name);
	bool is_unmounted = object->flags & FIELDPROF_BOX_UNMOUNTED;
	char *path;

	box_object_build_id(object, identity);
	if (is_cut || (*identity ? !is_unmounted : is_new_firmware) ||
	    is_at(object, name, identity) || !is_unmounted)
		return name;
	path = find_below_mounts(object, name, identity);
	if (!path)
		return name;
	free(name);
	return path;
}
