// SPDX-License-Identifier: GPL-2.0
#include <elf.h>
#include <errno.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/file.h"
#include "base/hash.h"
#include "base/text.h"
#include "base/units.h"
#include "track/images.h"

#define MAX_REMEMBERED 4096

/* All but the path are 0 for a file that cannot be opened. */
struct file_key {
	u64 path_hash;
	u64 device;
	u64 inode;
	u64 size;
	u64 changed_ns;
};

/* With where it was last seen mapped. */
struct known_file {
	struct file_key key;
	struct mapping mapping; /* owns its path */
	u32 pid;
};

void images_init(struct images *images, u32 first_number)
{
	images->next_number = first_number;
	id_table_init(&images->files, sizeof(struct file_key), sizeof(struct known_file));
}

void images_free(struct images *images)
{
	for (u32 i = 0; i < images->files.len; i++)
		free((char *)((struct known_file *)id_table_at(&images->files, i))->mapping.path);
	id_table_free(&images->files);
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

/* Memory that is shared, or mapped twice so as to be written elsewhere, has a file of sorts. */
static bool may_be_generated(const struct mapping *mapping)
{
	static const char *const prefixes[] = { "//anon",  "[anon",	"[heap]",	  "[stack",
						"/memfd:", "/dev/zero", "/anon_hugepage", "/SYSV" };

	array_for_each(prefix, prefixes)
		if (text_starts_with(mapping->path, *prefix))
			return true;
	return !*mapping->path;
}

static bool is_elf(int fd)
{
	char magic[SELFMAG];

	return fd >= 0 && file_read_at(fd, magic, sizeof(magic), 0) &&
	       !memcmp(magic, ELFMAG, SELFMAG);
}

static struct file_key key_of(const struct mapping *mapping, int fd, const struct stat *status)
{
	u64 path_hash = hash_fnv(HASH_FNV_START, mapping->path, strlen(mapping->path));

	if (fd < 0)
		return (struct file_key){ .path_hash = path_hash };
	return (struct file_key){ path_hash, status->st_dev, status->st_ino, status->st_size,
				  changed_ns(status) };
}

static u32 know_file(struct images *images, u32 pid, const struct mapping *mapping,
		     const struct file_key *key)
{
	struct known_file *file;
	u32 index;

	if (images->files.len == MAX_REMEMBERED)
		images_free(images);
	index = id_table_add(&images->files, key);
	file = id_table_at(&images->files, index);
	images->next_number += !file->mapping.path;
	free((char *)file->mapping.path);
	file->mapping = *mapping;
	file->mapping.path = mem_strdup(mapping->path);
	file->pid = pid;
	return images->next_number - images->files.len + index;
}

/* Files are numbered in the order of their table. */
static const struct known_file *recall(const struct images *images, u32 number)
{
	u32 index = number - (images->next_number - images->files.len);

	return index < images->files.len ? id_table_at(&images->files, index) : NULL;
}

u32 images_number(struct images *images, u32 pid, struct mapping *mapping)
{
	struct file_key key;
	struct stat status;
	int fd;

	if (mapping->image == IMAGE_GENERATED || recall(images, mapping->image))
		return mapping->image;
	fd = mapping->inode ? open_mapped(pid, mapping, &status) : -1;
	key = key_of(mapping, fd, &status);
	mapping->image = may_be_generated(mapping) && !is_elf(fd) ?
				 IMAGE_GENERATED :
				 know_file(images, pid, mapping, &key);
	if (fd >= 0)
		close(fd);
	return mapping->image;
}

int images_open(struct images *images, u32 number, char **path)
{
	const struct known_file *file = recall(images, number);
	struct file_key key;
	struct stat status;
	int fd;

	if (!file)
		return -ESTALE;
	*path = mem_strdup(file->mapping.path);
	fd = file->key.inode ? open_mapped(file->pid, &file->mapping, &status) : -1;
	if (fd < 0)
		return -ENOENT;
	key = key_of(&file->mapping, fd, &status);
	if (!memcmp(&key, &file->key, sizeof(key)))
		return fd;
	close(fd);
	return -ENOENT;
}
