// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/text.h"
#include "format/run_list.h"

void run_list_init(struct id_table *runs)
{
	id_table_init(runs, sizeof(u64), sizeof(struct listed_run));
}

u64 run_home(int fd)
{
	struct stat status;

	return fstat(fd, &status) ? 0 : ((u64)status.st_dev << 32 ^ status.st_ino) << 2 >> 2;
}

static bool is_locked(int fd)
{
	if (flock(fd, LOCK_SH | LOCK_NB))
		return errno == EWOULDBLOCK;
	flock(fd, LOCK_UN);
	return false;
}

/* While they run, 'record' holds a lock on its file, and a collector on its folder. */
static enum run_life find_life(const struct run_entry *run, const char *path, int fd)
{
	char *folder;
	bool locked;

	if (!run->boot)
		return is_locked(fd) ? RUN_ALIVE : RUN_DEAD;
	if (run->home != run_home(fd))
		return RUN_UNKNOWN;
	folder = mem_printf("%.*s.", (int)(text_basename(path) - path), path);
	fd = open(folder, O_RDONLY | O_CLOEXEC);
	free(folder);
	if (fd < 0)
		return RUN_UNKNOWN;
	locked = is_locked(fd);
	close(fd);
	return locked ? RUN_ALIVE : RUN_DEAD;
}

bool run_list_add(struct id_table *runs, struct dict *dict, struct cursor *in, const char *path,
		  int fd)
{
	struct listed_run *run;
	struct run_entry entry;
	enum run_life life;

	if (!run_decode(&entry, dict, in))
		return false;
	run = id_table_entry(runs, &entry.id);
	if (entry.state >= run->entry.state)
		run->entry = entry;
	life = entry.state == RUN_OPEN ? find_life(&entry, path, fd) : RUN_DEAD;
	run->life = MAX(run->life, life);
	return true;
}
