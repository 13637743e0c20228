/* SPDX-License-Identifier: GPL-2.0 */
/* support/recording.h: makes recordings, and reads them back as text. */
#ifndef SUPPORT_RECORDING_H
#define SUPPORT_RECORDING_H

#include "format/bytes.h"
#include "format/reader.h"
#include "format/writer.h"

#define READING_MAX_WINDOWS 64

struct recording {
	struct dict dict;
	struct window window;
	struct output *output;
	struct writer *writer;
	int fd;
};

/* The window starts as number 0 of @stream, with one event. */
void recording_start(struct recording *recording, u64 stream);
/* Adds samples in a stack such as "main;parse", of a task called "app". */
void recording_add(struct recording *recording, const char *stack, u64 samples);
/* Writes the window and begins the next. Returns the size so far. */
size_t recording_write(struct recording *recording);
/* Saves it as @path. Returns its bytes, until the test ends. */
bytes recording_finish(struct recording *recording, const char *path);

/* Where block @number of a sound recording starts, going by the lengths in the headers. */
size_t block_offset(const bytes *file, unsigned int number);

/* Its texts last until the test ends. */
struct reading {
	struct error err; /* code 0 if all went well */
	size_t nr_windows;
	const char *windows[READING_MAX_WINDOWS]; /* as from describe_window() */
	const char *rows; /* as from describe_rows(), with a line "-" after each window */
	const char *dates; /* a line for each window: "START END" in nanoseconds, or "none" */
	const char *warnings; /* a line each */
};

/* @paths has spaces between them. */
struct reading read_recordings(const char *paths);
struct reading read_recordings_with(const char *paths, const struct reader_options *options);
/* Saves the bytes as "x.data" and reads that. */
struct reading read_bytes(const void *data, size_t len);

typedef void window_visitor(void *context, const struct dict *dict, const struct window *window);
/* Shows each window of a folder or a file to @visit. There must be no warning. */
void visit_windows(const char *path, bool only_marked, window_visitor *visit, void *context);

#endif
