/* SPDX-License-Identifier: GPL-2.0 */
/* symbol/image.h: what is known of one recorded binary, by address. Each part is read on demand. */
#ifndef SYMBOL_IMAGE_H
#define SYMBOL_IMAGE_H

#include "base/error.h"
#include "profile/dict.h"
#include "symbol/function_bounds.h"
#include "symbol/binary_copies.h"
#include "symbol/dwarf.h"
#include "symbol/code_folding.h"
#include "symbol/go_names.h"
#include "symbol/namesakes.h"
#include "symbol/relocations.h"

/* What all images share. */
struct library {
	struct dict *dict;
	struct warnings *warnings;
	struct inventory inventory;
	char *kernel; /* the path given with -k */
};

enum image_kind {
	IMAGE_PROGRAM, /* or a library, or the vDSO */
	IMAGE_KERNEL,
	IMAGE_MODULE,
	IMAGE_NO_FILE,
};

struct extent {
	u64 start;
	u64 bytes;
};

struct image {
	struct library *library;
	u32 binary;
	enum image_kind kind;
	const char *path; /* as recorded */
	char *file_name; /* what a build calls it */
	const char *anchor; /* a kernel's symbol or a module's section, that offsets count from */
	struct copies copies;
	bool asked; /* about a frame that is shown, and not only for a comparison */
	bool missed; /* something had to go without, for want of a file */
	VEC(struct extent) glue; /* read with the stubs */
	bool has_dwarf; /* in the first search, so that names do not depend on what is asked first */

	struct symtab symbols;
	struct folding_clues folding;
	struct symtab labels; /* of a kernel or a module */
	struct symtab all_labels; /* of a module, in any section */
	struct namesakes *namesakes;
	struct symtab stubs;
	struct bounds bounds;
	struct relocations relocations; /* of a module */
	struct dwarf *dwarf;
	struct go_names *go;
	bool read_stubs;
	bool read_dwarf;

	/* For the kernel. */
	bool placed; /* @base is known, and nothing has contradicted the file */
	bool confirmed; /* something says that the file is the recorded kernel */
	u64 base;
	u32 frames_checked;
	u32 properties_checked;
	const char *refusal; /* why a file that may be the right one is not used */
};

struct image *image_new(struct library *library, u32 binary);
void image_free(struct image *image);
/* It is opened again if need be. */
void image_close_dwarf(struct image *image);
/* The dso's name within a recorded path, to free(). */
char *image_dso(const char *path);

/* Turns a frame's offset into an address. Fails if no file says how. */
bool image_address(struct image *image, u64 offset, u64 *address);
/* From the symbol tables and the PLT, or NULL. */
const struct elf_symbol *image_symbol(struct image *image, u64 address);
/* The function without a symbol that holds @address, and where in the file it begins. */
bool image_unnamed_function(struct image *image, u64 address, struct traced_function *function,
			    u64 *offset);
/* Of all its functions, in a module also those of other sections. */
const struct namesakes *image_namesakes(struct image *image);
/* Whether the symbol table says which source files the static functions are from. */
bool image_knows_files(const struct image *image);
/* Whether the linker made the code there, so that no source file has it. */
bool image_is_glue(struct image *image, u64 address);
/* Fills @scopes from DWARF or Go's tables with at least one; vec_free() its chain. */
void image_scopes(struct image *image, u64 address, struct dwarf_scopes *scopes);
/* To free(), or NULL. */
u8 *image_code(struct image *image, u64 address, u64 bytes);
/* What a module's relocation at @address refers to; see relocations_find(). */
const char *image_relocation(struct image *image, u64 address);

#endif
