/* SPDX-License-Identifier: GPL-2.0 */
/*
 * symbol/namesakes.h: tells apart the functions of one binary that have the same name.
 *
 * A static function is known by its source file. Where that is not known or not enough, the
 * functions are numbered in the order of linking. What the compiler has split off or copied from a
 * function, such as "parse.cold", is of that function.
 */
#ifndef SYMBOL_NAMESAKES_H
#define SYMBOL_NAMESAKES_H

#include "elf/symtab.h"

struct namesake {
	const char *file; /* of a static function, or NULL */
	u32 number; /* from 1 to @count */
	u32 count; /* of the functions with this name and @file */
	bool is_shared; /* the name is another function's too */
	bool is_verbatim; /* as in struct elf_symbol */
	bool keeps_suffix; /* it is a part or a copy, and nothing says of which function */
};

#define NAMESAKE_NONE ((struct namesake){ .number = 1, .count = 1 })

struct namesakes;

/* Borrows @symtab. */
struct namesakes *namesakes_new(const struct symtab *symtab);
/* Takes NULL. */
void namesakes_free(struct namesakes *namesakes);

/* @symbol may be from another table of the same file. */
struct namesake namesakes_find(const struct namesakes *namesakes, const struct elf_symbol *symbol);
/* The symbol that kallsyms lists as the @number-th of @count with @name, or NULL if that is unsure. */
const struct elf_symbol *namesakes_pick(const struct namesakes *namesakes, const char *name,
					u32 number, u32 count);

/* The length of @name without what the compiler adds to its copies and parts of a function. */
size_t source_name_length(const char *name);
/* The same, but with a ".lto_priv.1", by which link-time optimisation tells two functions apart. */
size_t private_name_length(const char *name);
/* The length of @name without its "#2/3", whose numbers go to @namesake. */
size_t namesake_parse(const char *name, struct namesake *namesake);
/* "name@file.c#2/3", or as much of that as is needed; to free(). */
char *namesake_format(const char *name, const struct namesake *namesake);
/* Whether @name is such a @full name, or that without its number or without its file too. */
bool namesake_answers_to(const char *full, const char *name);

#endif
