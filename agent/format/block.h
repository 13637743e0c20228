/* SPDX-License-Identifier: GPL-2.0 */
/* format/block.h: the framing of a recording, as docs/reference/file-format.md lays it out. */
#ifndef FORMAT_BLOCK_H
#define FORMAT_BLOCK_H

#include "base/error.h"
#include "format/bytes.h"

#define FORMAT_VERSION 1
#define FILE_HEADER_BYTES 16
#define BLOCK_HEADER_BYTES 24
#define BLOCK_MAX_BYTES (32U << 20) /* unpacked */

/*
 * Recordings may unpack to this much, and to so many times their size besides. Real ones stay
 * below 20 times; zstd reaches 30,000.
 */
#define BLOCK_FREE_BYTES (64U << 20)
#define BLOCK_MAX_EXPANSION 128
/* What a reader needs for a range of windows, of which a payload can hold one in two bytes. */
#define BLOCK_RANGE_BYTES 64

enum block_type {
	BLOCK_DICTIONARY = 1,
	BLOCK_WINDOW,
	BLOCK_ANCHOR,
	BLOCK_MARKED, /* no longer written */
	BLOCK_RUN,
	BLOCK_SERIES,
};

void block_put_file_header(bytes *out);

struct block_packer;

struct block_packer *block_packer_new(void);
void block_packer_free(struct block_packer *packer);
/* Appends a block to @out. @dictionary names the numbering that its IDs belong to. */
int block_pack(struct block_packer *packer, bytes *out, enum block_type type, u32 dictionary,
	       const bytes *payload, struct error *err);

/* Fails with -E2BIG if @unpacked_bytes are more than @file_bytes of recordings may give. */
int block_check_expansion(u64 file_bytes, u64 unpacked_bytes, struct error *err);

struct block {
	u64 offset;
	u64 size; /* in the file */
	u32 type;
	u32 dictionary;
	struct cursor payload; /* valid until the scanner's next call */
};

/* Walks through the sound blocks of a file, and counts what lies between them. */
struct block_scanner {
	int fd;
	u64 size;
	u64 offset;
	u64 file_start; /* just past the latest file header; files may be joined */
	u64 damaged_bytes;
	u64 damaged_places;
	u64 cut_bytes; /* of a block that the file ends in the middle of */
	u64 handled_bytes; /* read or unpacked, for damaged blocks too */
	bool saw_header;

	struct ZSTD_DCtx_s *zstd;
	bytes packed;
	bytes unpacked;
};

/* Starts on a file, which it borrows. The scanner is zeroed, or has been used before. */
void block_scanner_start(struct block_scanner *scanner, int fd, u64 size);
void block_scanner_free(struct block_scanner *scanner);
/*
 * Returns 1, 0 at the end, or an error: a failed read, a newer format, no recording at all, or one
 * that expands too far.
 */
int block_scanner_next(struct block_scanner *scanner, struct block *block, struct error *err);

#endif
