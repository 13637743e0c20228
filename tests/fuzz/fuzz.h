/* SPDX-License-Identifier: GPL-2.0 */
/*
 * fuzz.h: what the libFuzzer targets share.
 *
 * With $FUZZ_SEEDS set, a target writes its seeds to that folder and ends. Whatever paths an input
 * holds, the only files that it can have opened by name are the target's own.
 */
#ifndef FUZZ_H
#define FUZZ_H

#include <stdio.h>

#include "format/bytes.h"
#include "track/tracker.h"

/* No process has this ID, since the kernel's end at 2^22. */
#define FUZZ_PID 5000000

/* Each target defines these two. The first passes each seed to fuzz_seed(). */
void fuzz_make_seeds(void);
void fuzz_one(const u8 *data, size_t len);

void fuzz_seed(const void *data, size_t len);
void fuzz_seed_text(const char *text);

/* Something that must hold for any input. */
#define fuzz_check(condition) ((condition) ? (void)0 : fuzz_fail(__FILE__, __LINE__, #condition))
__attribute__((noreturn)) void fuzz_fail(const char *file, int line, const char *what);

/* The input up to its first zero byte, to free(). */
char *fuzz_text(const u8 *data, size_t len);

/* A file in memory. There is only one, whose contents each call replaces. */
struct fuzz_file {
	int fd;
	char path[32];
};

const struct fuzz_file *fuzz_file(const void *data, size_t len);

/* The target's own folder, and a file to make in it, with the folders on the way. */
const char *fuzz_folder(void);
void fuzz_put(const char *name, const char *text);
void fuzz_link(const char *name, const char *target);

/* Discards what is printed. */
FILE *fuzz_sink(void);

/* Appends the paths of the small ELF files that specimen.c is built to. */
void fuzz_specimens(string_vec *paths);
/* A whole file, to vec_free(). */
bytes fuzz_read(const char *path);
/* All of a file, as if mapped at @start. It borrows @path. */
struct mapping fuzz_mapping(const char *path, u64 start);

#endif
