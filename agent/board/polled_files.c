// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <unistd.h>

#include "base/file.h"
#include "board/polled_files.h"

static const char *const paths[NR_POLLED_FILES] = {
	[POLLED_STAT] = "proc/stat",
	[POLLED_LOADAVG] = "proc/loadavg",
	[POLLED_MEMINFO] = "proc/meminfo",
	[POLLED_NET_DEV] = "proc/net/dev",
	[POLLED_STALL_CPU] = "proc/pressure/cpu",
	[POLLED_STALL_MEMORY] = "proc/pressure/memory",
	[POLLED_STALL_IO] = "proc/pressure/io",
	[POLLED_ONLINE_CPUS] = "sys/devices/system/cpu/online",
	[POLLED_SUSPENDS] = "sys/power/suspend_stats/success",
};

const char *polled_file_read(struct polled_files *files, enum polled_file which)
{
	__auto_type file = &files->at[which];

	if (file->is_open) {
		lseek(file->fd, 0, SEEK_SET);
	} else if (!file->misses) {
		char *path = mem_printf("%s/%s", files->root, paths[which]);

		file->fd = open(path, O_RDONLY | O_CLOEXEC);
		file->is_open = file->fd >= 0;
		free(path);
	}
	if (file->is_open)
		return file_read_text(file->fd, &files->text) ? files->text.at : NULL;
	file->misses = (file->misses + 1) % POLLED_RETRY_READS;
	return NULL;
}

void polled_files_close(struct polled_files *files)
{
	array_for_each(file, files->at)
		if (file->is_open)
			close(file->fd);
	vec_free(&files->text);
	*files = (struct polled_files){ .root = files->root };
}
