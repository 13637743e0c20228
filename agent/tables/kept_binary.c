// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "tables/kept_binary.h"

void kept_binary_init(struct kept_binary *file, int fd)
{
	struct stat status = {};

	if (fd >= 0)
		fstat(fd, &status);
	*file = (struct kept_binary){
		.fd = fd,
		.bytes = status.st_size,
		.modified_ns = file_modified_ns(&status),
	};
}

bool kept_binary_is_unchanged(const struct kept_binary *file)
{
	struct kept_binary now;

	kept_binary_init(&now, file->fd);
	return now.bytes == file->bytes && now.modified_ns == file->modified_ns;
}

void kept_binary_close(struct kept_binary *file)
{
	if (file->fd >= 0)
		close(file->fd);
	kept_binary_init(file, -1);
}

/* Returns -1 if it is not known. */
static long mount_of(int fd)
{
	static const char key[] = "mnt_id:";
	char *info = file_kernel_text("/proc/self/fdinfo/%d", fd);
	const char *line = info ? strstr(info, key) : NULL;
	long id = line ? strtol(line + strlen(key), NULL, 10) : -1;

	free(info);
	return id;
}

static bool is_in_root_mount(int fd)
{
	int root = open("/", O_PATH | O_CLOEXEC);
	long id = mount_of(root);

	close(root);
	return id >= 0 && id == mount_of(fd);
}

static int copy_to_memory(const struct kept_binary *file)
{
	int copy = memfd_create("code", MFD_CLOEXEC);
	off_t offset = 0;

	if (copy < 0 || (sendfile(copy, file->fd, &offset, file->bytes) == (ssize_t)file->bytes &&
			 kept_binary_is_unchanged(file)))
		return copy;
	close(copy);
	return -1;
}

void kept_binary_settle(struct kept_binary *file, u64 room_bytes)
{
	int copy;

	if (file->fd < 0 || file->is_lasting)
		return;
	if (!is_in_root_mount(file->fd)) {
		copy = file->bytes <= room_bytes ? copy_to_memory(file) : -1;
		close(file->fd);
		kept_binary_init(file, copy);
		file->copied_bytes = file->bytes;
	}
	file->is_lasting = file->fd >= 0;
}
