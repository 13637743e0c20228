// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/mem.h"
#include "base/text.h"
#include "board/oom_kills.h"

/* The kernel's CONSOLE_EXT_LOG_MAX: a shorter read of a long record fails. */
#define RECORD_BYTES 8192
/* A driver may write faster than anyone reads. */
#define MAX_RECORDS 4096

void oom_watch_start(struct oom_watch *watch, const char *root)
{
	char *path = mem_printf("%s/dev/kmsg", root);

	*watch = (struct oom_watch){ root, level_of_oom_kills(root),
				     open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC) };
	free(path);
	if (watch->log_fd >= 0)
		lseek(watch->log_fd, 0, SEEK_END);
}

/* "3,...;Out of memory: Killed process 71 (NAME) total-vm:...". Only the kernel can write that 3. */
static void take_record(const char *record, struct oom_news *news)
{
	const char *name = strstr(record, ": Killed process "), *end;

	name = name && text_starts_with(record, "3,") ? strchr(name, '(') : NULL;
	end = name ? strstr(name, ") total-vm:") : NULL;
	if (!end)
		return;
	news->kills++;
	snprintf(news->victim, sizeof(news->victim), "%.*s", (int)(end - name - 1), name + 1);
}

/* Returns whether there was anything new. */
static bool read_log(int fd, struct oom_news *news)
{
	char record[RECORD_BYTES + 1];

	for (int i = 0; i < MAX_RECORDS; i++) {
		ssize_t len = read(fd, record, RECORD_BYTES);

		/* Records were overwritten, and the next read gets the oldest that is left. */
		if (len < 0 && errno == EPIPE)
			continue;
		if (len <= 0)
			return i;
		record[len] = '\0';
		take_record(record, news);
	}
	return true;
}

/*
 * A kernel may lack the counter, or the log, and a flood may push a kill out of the log. The counter
 * is costly to read, and cannot have moved while the log is silent.
 */
void oom_watch_poll(struct oom_watch *watch, struct oom_news *news)
{
	struct level kills;

	*news = (struct oom_news){};
	if (watch->log_fd >= 0 && !read_log(watch->log_fd, news))
		return;
	kills = level_of_oom_kills(watch->root);
	/* A kill is counted before it is logged. */
	if (watch->log_fd >= 0)
		read_log(watch->log_fd, news);
	if (kills.count && watch->kills.count)
		news->kills = MAX(news->kills, (u32)(kills.sum - watch->kills.sum));
	watch->kills = kills;
}

void oom_watch_stop(struct oom_watch *watch)
{
	if (watch->log_fd >= 0)
		close(watch->log_fd);
}
