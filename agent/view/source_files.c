// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "view/source_files.h"

#define MAX_FILE_BYTES (64 << 20)
#define MAX_LINE_BYTES 200

void source_files_init(struct source_files *sources, const name_vec *folders,
		       struct warnings *warnings)
{
	*sources = (struct source_files){ .folders = folders, .warnings = warnings };
	strtab_init(&sources->paths);
}

void source_files_free(struct source_files *sources)
{
	vec_for_each(lines, &sources->files)
		string_vec_free(lines);
	vec_free(&sources->files);
	strtab_free(&sources->paths);
}

static int open_below(const name_vec *folders, const char *path)
{
	int fd = -1;

	for (size_t i = 0; fd < 0 && i < folders->len; i++) {
		char *joined = mem_printf("%s/%s", folders->at[i], path);

		fd = file_open_regular(joined);
		free(joined);
	}
	return fd;
}

static int open_source(const name_vec *folders, const char *path)
{
	int fd = open_below(folders, path);

	if (fd < 0)
		fd = file_open_regular(path);
	for (path = strchr(path, '/'); fd < 0 && path; path = strchr(path + 1, '/'))
		fd = open_below(folders, path + 1);
	return fd;
}

static char *tidy(char *line)
{
	size_t len = MAX_LINE_BYTES;

	line = text_trim(line);
	for (char *tab = strchr(line, '\t'); tab; tab = strchr(tab, '\t'))
		*tab = ' ';
	if (strlen(line) <= len)
		return mem_strdup(line);
	/* Half a character would make the whole line show as bytes. */
	while (len && ((u8)line[len] & 0xc0) == 0x80)
		len--;
	return mem_printf("%.*s...", (int)len, line);
}

static void read_lines(int fd, string_vec *lines)
{
	struct stat status;
	char *text, *end;

	if (fstat(fd, &status) || status.st_size > MAX_FILE_BYTES)
		return;
	text = mem_zalloc(status.st_size + 1, 1);
	end = file_read_at(fd, text, status.st_size, 0) ? text + status.st_size : text;
	for (char *line = text, *stop; line < end; line = stop + 1) {
		stop = memchr(line, '\n', end - line) ?: end;
		*stop = '\0';
		vec_push(lines, tidy(line));
	}
	free(text);
}

static string_vec load(struct source_files *sources, const char *path)
{
	int fd = open_source(sources->folders, path);
	string_vec lines = {};

	if (fd >= 0) {
		read_lines(fd, &lines);
		close(fd);
	}
	if (!lines.len)
		warn(sources->warnings, "no source for %s; give --sysroot a folder that holds it",
		     path);
	return lines;
}

const char *source_files_line(struct source_files *sources, const char *path, u32 line)
{
	u32 number = strtab_add(&sources->paths, path);
	const string_vec *lines;

	if (number == sources->files.len)
		vec_push(&sources->files, load(sources, path));
	lines = &sources->files.at[number];
	return line && line <= lines->len ? lines->at[line - 1] : "";
}
