// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <unistd.h>

#include "base/file.h"
#include "folder/appender.h"
#include "folder/run_file.h"
#include "format/reader.h"
#include "format/run_list.h"

/* A power cut may have left the newest with no whole window. */
#define LAST_FILES 2

/* The flags keep a link or a FIFO of that name from doing harm. */
static int open_run_file(const struct folder *folder, int flags)
{
	return openat(folder->dir.fd, RUN_FILE_NAME, flags | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK,
		      0600);
}

u64 folder_run_home(const struct folder *folder)
{
	int fd = open_run_file(folder, O_RDONLY);
	u64 home = run_home(fd);

	if (fd >= 0)
		close(fd);
	return home;
}

static void find_stored_in(const char *path, struct dict *dict, struct run_entry *run)
{
	static const struct reader_options options = { .only_totals = true };
	const name_vec paths = { .at = &path, .len = 1 };
	struct reader *reader;
	struct window window;
	struct error err;

	reader = reader_open(&paths, &options, dict, NULL, &err);
	if (!reader)
		return;
	window_init(&window);
	while (reader_next(reader, &window, &err) > 0)
		if (dict_find_property(dict, window.origin, "boot") == run->boot)
			run->stored_ns = MAX(run->stored_ns, window.end_ns);
	window_free(&window);
	reader_close(reader);
}

static void find_stored(const struct directory *dir, struct dict *dict, struct run_entry *run)
{
	for (size_t i = dir->files.len, left = LAST_FILES; i-- && left;) {
		const struct file_name *name = &dir->files.at[i].name;
		char *path;

		if (file_kind_is_mark(name->kind))
			continue;
		path = mem_printf("%s/%s", dir->path, file_name_text(name));
		find_stored_in(path, dict, run);
		free(path);
		left--;
	}
}

bool folder_find_open_run(const struct folder *folder, struct dict *dict, struct run_entry *run)
{
	int fd = open_run_file(folder, O_RDONLY);
	struct block_scanner scanner = {};
	struct block block;
	struct error err;
	bool is_open;

	if (fd < 0)
		return false;
	block_scanner_start(&scanner, fd, MAX(lseek(fd, 0, SEEK_END), 0));
	is_open = block_scanner_next(&scanner, &block, &err) > 0 && block.type == BLOCK_RUN &&
		  run_decode(run, dict, &block.payload) && run->state == RUN_OPEN;
	block_scanner_free(&scanner);
	close(fd);
	if (is_open)
		find_stored(&folder->dir, dict, run);
	return is_open;
}

static void put_run(const struct folder *folder, const struct dict *dict,
		    const struct run_entry *run, bool begins_file, bytes *out)
{
	bytes payload = {};
	struct error err;

	if (begins_file)
		block_put_file_header(out);
	run_encode(run, dict, &payload);
	/* It is too small to be refused. */
	block_pack(folder->packer, out, BLOCK_RUN, 0, &payload, &err);
	vec_free(&payload);
}

/* In place, since that needs no free space, and leaves the file's home as it is. */
void folder_write_run(struct folder *folder, const struct dict *dict, struct run_entry *run)
{
	bool is_new = !folder_run_home(folder);
	int fd = open_run_file(folder, O_WRONLY | O_CREAT);
	bytes blocks = {};
	struct error err;

	run->home = run_home(fd);
	if (fd < 0)
		return;
	put_run(folder, dict, run, true, &blocks);
	folder->dir.written_bytes += blocks.len;
	folder->dir.syncs++;
	if (!file_write(fd, blocks.at, blocks.len) || ftruncate(fd, blocks.len) || fdatasync(fd) ||
	    (is_new && directory_sync(&folder->dir, &err)))
		run->home = 0;
	close(fd);
	vec_free(&blocks);
}

void folder_add_cut_off(struct folder *folder, const struct dict *dict, struct run_entry *run,
			const struct run_entry *next)
{
	struct appender *minutes = &folder->minutes;
	bool begins_file = !minutes->size && !minutes->buffer.blocks.len;

	run->state = RUN_CUT_OFF;
	run->next_boot = next->boot;
	run->next_start_ns = next->start_ns;
	run->next_boot_date_ns = next->boot_date_ns;
	if (run->boot != next->boot)
		run->boot_number = folder_number_earlier_boot(folder, dict_string(dict, run->boot));
	/* So that the first window goes to the same file. */
	if (begins_file)
		minutes->hour = (next->boot_date_ns + next->start_ns) / NS_PER_HOUR;
	put_run(folder, dict, run, begins_file, &minutes->buffer.blocks);
	appender_flush(folder, minutes);
}
