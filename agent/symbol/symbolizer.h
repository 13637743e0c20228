/* SPDX-License-Identifier: GPL-2.0 */
/*
 * symbol/symbolizer.h: gives frames their library's and function's names, on any machine.
 *
 * Names are the IDs of strings in the dictionary, and are demangled. What has no name is called
 * "dso+0xoffset", by the start of its function if that is known. Functions that share a name in
 * their binary are "name@file.c" or "name#2/3". Those that were folded into one are "a = b = c".
 * A file is read only when an answer needs it.
 *
 * How much of that a name needs can depend on the other frames in the dictionary, so names to add
 * up by are asked for once all is read.
 */
#ifndef SYMBOL_SYMBOLIZER_H
#define SYMBOL_SYMBOLIZER_H

#include "base/error.h"
#include "profile/window.h"

struct symbolizer;

/*
 * Looks for each binary in each of @sysroots and on this machine, and uses only a file with the
 * recorded identity. Borrows its arguments.
 */
struct symbolizer *symbolizer_new(struct dict *dict, const name_vec *sysroots,
				  struct warnings *warnings);
void symbolizer_free(struct symbolizer *symbolizer);

/* Offers a vmlinux or a System.map, before the first question. Fails if @path is neither. */
int symbolizer_set_kernel(struct symbolizer *symbolizer, const char *path, struct error *err);
/*
 * Before the first question, asks for names that are the same in another build. Libraries lose
 * their versions, and functions what the compiler adds to a copy. All that has no name in a
 * library is one "[unnamed]", but for the functions of a library whose windows have only one build.
 */
void symbolizer_match_builds(struct symbolizer *symbolizer);
/*
 * With that, shows it each window of a side of the comparison. Two libraries that one boot of a
 * side has used keep enough of their versions to stay two.
 */
void symbolizer_begin_side(struct symbolizer *symbolizer);
void symbolizer_note_window(struct symbolizer *symbolizer, const struct window *window);
/* Frees the DWARF that it has read. Its answers stay. */
void symbolizer_rest(struct symbolizer *symbolizer);
/* After the last question: warns, once, of the binaries not found and the files that differ. */
void symbolizer_finish(struct symbolizer *symbolizer);

/* Here and below, @id is a frame's. This one reads no file. */
u32 symbolizer_dso(struct symbolizer *symbolizer, u32 id);
/* The real function, never an inlined one. Reads no DWARF if a symbol table has the answer. */
u32 symbolizer_symbol(struct symbolizer *symbolizer, u32 id);
/* Whether those are @name or have that alias, with or without what tells namesakes apart. */
bool symbolizer_dso_is(struct symbolizer *symbolizer, u32 id, const char *name);
bool symbolizer_symbol_is(struct symbolizer *symbolizer, u32 id, const char *name);

struct aliases {
	u32_vec names;
	bool are_folded; /* so @names has the first function's too */
};

/* The other names of symbolizer_symbol()'s function. They last as long as the symbolizer. */
const struct aliases *symbolizer_aliases(struct symbolizer *symbolizer, u32 id);

struct source_frame {
	u32 symbol;
	u32 srcline; /* "file.c:123", or "dso+0xoffset"; a stored name or a marker stands for itself */
	u32 file; /* the whole path; this and @line are 0 if they are not known */
	u32 line;
};

/*
 * Points *@chain at the functions that are active at the frame, innermost first, and returns their
 * number, at least 1. The last is symbolizer_symbol()'s, and the others are inlined into it. The
 * chain lasts as long as the symbolizer.
 */
size_t symbolizer_inlined(struct symbolizer *symbolizer, u32 id, const struct source_frame **chain);

/* Addresses are those of link time, without a Thumb bit. In a module they count from a section. */
struct function {
	u32 binary;
	u64 address; /* of the frame */
	u64 start;
	u64 end;
	u16 machine; /* EM_*, or EM_NONE from a System.map */
	bool is_64;
	bool big_endian; /* of the instructions, which on arm64 and BE8 ARM is not that of data */
};

enum code_kind {
	CODE_NATIVE, /* on ARM: not Thumb */
	CODE_THUMB,
	CODE_DATA,
};

struct source_line {
	u32 path; /* a string's ID: the full path, as it was when compiling */
	u32 line;
};

/* Fails if no file says which function holds the frame. */
bool symbolizer_function(struct symbolizer *symbolizer, u32 id, struct function *function);
/* The bytes from its start to its end, to free(); or NULL if no copy of the binary has code. */
u8 *symbolizer_code(struct symbolizer *symbolizer, const struct function *function);

/* These take any address in the binary of @function. */
enum code_kind symbolizer_code_kind(struct symbolizer *symbolizer, const struct function *function,
				    u64 address);
/* The innermost line: that of the inlined function, if there is one. */
bool symbolizer_source_line(struct symbolizer *symbolizer, const struct function *function,
			    u64 address, struct source_line *line);
/*
 * Where the branch at @from leads, whose encoded target is @to: "name" or "name+0x1c", or ID_NONE.
 * In a module a relocation of the branch overrides @to.
 */
u32 symbolizer_branch_target(struct symbolizer *symbolizer, const struct function *function,
			     u64 from, u64 to);

#endif
