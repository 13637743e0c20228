/* SPDX-License-Identifier: GPL-2.0 */
/* symbol/binary_copies.h: finds the files that hold one binary, and picks the best for each purpose. */
#ifndef SYMBOL_BINARY_COPIES_H
#define SYMBOL_BINARY_COPIES_H

#include "symbol/sysroot_inventory.h"
#include "symbol/elf_object.h"

#define DEBUG_FOLDER "/usr/lib/debug"

struct copies {
	/* What to look for; these are borrowed. */
	const char *path; /* on the board, or the bare name of a file that is only in a build */
	const char *identity;

	/* Each is NULL or one of @all. */
	struct object *code;
	struct object *symbols;
	struct object *dwarf;
	VEC(struct object *) all;

	char *debuglink;
	u32 debuglink_crc;
	string_vec mismatches; /* files of that name from another build */
	bool failed_to_unpack; /* a compressed file of that name */
	bool searched_everywhere;
};

void copies_free(struct copies *copies);

/* Takes the file if it matches. */
void copies_offer(struct copies *copies, const char *path);
/* Takes over an open object, whatever its identity. */
void copies_adopt(struct copies *copies, struct object *object);
void copies_note_mismatch(struct copies *copies, const char *path);

/* Looks in the usual places, and then at files with a like name, until nothing is lacking. */
void copies_search(struct copies *copies, struct inventory *inventory);
/* The slow way: at every file in the sysroots, and then on the servers of DEBUGINFOD_URLS. */
void copies_search_everywhere(struct copies *copies, struct inventory *inventory);
/* The slowest: at every compressed module there. */
void copies_search_packed(struct copies *copies, struct inventory *inventory);
/* Asks those servers for the binary itself. */
void copies_fetch_code(struct copies *copies);

#endif
