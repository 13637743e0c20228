// SPDX-License-Identifier: GPL-2.0
#include <linux/magic.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/file.h"
#include "base/units.h"
#include "track/images.h"

#define MAX_REMEMBERED 4096
#define DELETED " (deleted)"

struct file_key {
	u64 device;
	u64 inode;
	u64 size;
	u64 changed_ns;
};

struct known_file {
	struct file_key key;
	u32 number;
	char identity[IDENTITY_BYTES];
};

void images_init(struct images *images)
{
	images->last_number = IMAGE_VDSO;
	table_init(&images->files, sizeof(struct file_key), sizeof(struct known_file));
}

void images_free(struct images *images)
{
	table_free(&images->files);
}

char *mapping_name(const struct mapping *mapping)
{
	size_t len = strlen(mapping->path);

	if (!len || !strcmp(mapping->path, "//anon"))
		return mem_strdup("[anon]");
	if (len > strlen(DELETED) && !strcmp(mapping->path + len - strlen(DELETED), DELETED))
		len -= strlen(DELETED);
	return mem_strndup(mapping->path, len);
}

static u64 changed_ns(const struct stat *status)
{
	return status->st_ctim.tv_sec * NS_PER_S + status->st_ctim.tv_nsec;
}

/* A date in the future is no change: it is what a board that boots in 1970 sees on every file. */
static bool changed_since(const struct stat *status, u64 since_ns)
{
	u64 now_ns = clock_ns(CLOCK_REALTIME);

	return since_ns && changed_ns(status) <= now_ns &&
	       now_ns - changed_ns(status) < clock_ns(CLOCK_MONOTONIC) - since_ns;
}

/* Frees @path. An inode can be reused, so a file that is not @pinned by a mapping must be older. */
static int open_if_mapped(char *path, bool pinned, const struct mapping *mapping,
			  struct stat *status)
{
	int fd = file_open_inode(path, mapping->inode);

	free(path);
	if (fd < 0)
		return -1;
	if (!fstat(fd, status) && (pinned || !changed_since(status, mapping->since_ns)))
		return fd;
	close(fd);
	return -1;
}

/*
 * The process may have had another root, where the same path and inode number are another file.
 * Overlays and btrfs give stat() a device of their own making, which tells nothing.
 */
static int open_in_our_root(const struct mapping *mapping, struct stat *status)
{
	int fd = open_if_mapped(mem_strdup(mapping->path), false, mapping, status);
	struct statfs system;

	if (fd < 0 || status->st_dev == mapping->device)
		return fd;
	if (!fstatfs(fd, &system) && ((u32)system.f_type == OVERLAYFS_SUPER_MAGIC ||
				      (u32)system.f_type == BTRFS_SUPER_MAGIC))
		return fd;
	close(fd);
	return -1;
}

static int open_mapped(u32 pid, const struct mapping *mapping, struct stat *status)
{
	int fd = open_if_mapped(mem_printf("/proc/%u/map_files/%llx-%llx", pid, mapping->start,
					   mapping->end),
				true, mapping, status);

	if (fd < 0)
		fd = open_if_mapped(mem_printf("/proc/%u/exe", pid), true, mapping, status);
	if (fd < 0)
		fd = open_if_mapped(mem_printf("/proc/%u/root%s", pid, mapping->path), false,
				    mapping, status);
	return fd < 0 ? open_in_our_root(mapping, status) : fd;
}

static struct known_file *know_file(struct images *images, u32 pid, const struct mapping *mapping)
{
	struct known_file *file;
	struct stat status;
	struct elf elf;
	int fd = mapping->inode ? open_mapped(pid, mapping, &status) : -1;

	if (fd < 0)
		return NULL;
	if (images->files.len == MAX_REMEMBERED)
		table_clear(&images->files);
	file = table_entry(&images->files,
			   &(struct file_key){ status.st_dev, status.st_ino, status.st_size,
					       changed_ns(&status) });
	if (!file->number && elf_open(&elf, fd)) {
		elf_identity(&elf, file->identity);
		elf_close(&elf);
	}
	file->number = file->number ?: ++images->last_number;
	close(fd);
	return file;
}

/* Files are numbered in the order of their table. */
static const struct known_file *recall(const struct images *images, u32 number)
{
	u32 back = images->last_number - number;

	return number && back < images->files.len ?
		       table_at(&images->files, images->files.len - 1 - back) :
		       NULL;
}

const char *images_identify(struct images *images, u32 pid, const struct mapping *mapping)
{
	const struct known_file *file = recall(images, mapping->image) ?:
						know_file(images, pid, mapping);

	return file ? file->identity : "";
}

u32 images_number(struct images *images, u32 pid, struct mapping *mapping, size_t word_bytes)
{
	const struct known_file *file;

	if (mapping->image)
		return mapping->image;
	file = know_file(images, pid, mapping);
	if (file)
		mapping->image = file->number;
	else if (!strcmp(mapping->path, "[vdso]") && word_bytes == sizeof(long))
		mapping->image = IMAGE_VDSO;
	else
		mapping->image = IMAGE_UNREADABLE;
	return mapping->image;
}

/* The kernel maps the same one into us. write() stops by itself where that ends. */
static int open_vdso(size_t bytes)
{
	const void *own =
		(const void *)getauxval(AT_SYSINFO_EHDR); /* NOLINT(performance-no-int-to-ptr) */
	int fd = own ? memfd_create("vdso", MFD_CLOEXEC) : -1;

	if (fd < 0 || write(fd, own, bytes) > 0)
		return fd;
	close(fd);
	return -1;
}

int images_open(struct images *images, u32 pid, const struct mapping *mapping)
{
	struct stat status;

	if (mapping->image == IMAGE_VDSO)
		return open_vdso(mapping->end - mapping->start);
	return open_mapped(pid, mapping, &status);
}
