/*
 * unwind/table_maker.h: makes the unwind table of one part of a file, a little at a time.
 *
 * It trusts nothing in the file, and a rule is never a guess. The result depends on the file alone,
 * whichever machine does the work: on its loaded bytes and, if it has them, on the headers of its
 * sections, which only save work and find a static program's .eh_frame.
 */
#ifndef UNWIND_TABLE_MAKER_H
#define UNWIND_TABLE_MAKER_H

#include "elf/code.h"
#include "unwind/table_builder.h"

/* Raise it with any change to what is made, so that stored tables are made again. */
#define TABLE_MAKER_VERSION 8

struct table_maker;

/* Returns NULL if the part has no code, or the file is for a machine that is not known here. */
struct table_maker *table_maker_new(struct code *code, u32 part);
/*
 * Does about a million instructions' worth of the work, and returns whether there is more. It keeps
 * no pointer to @code, so the file may be closed and opened again between steps.
 */
bool table_maker_step(struct table_maker *maker, struct code *code);
/* Frees @maker. Returns the table, in this machine's byte order and to free(); NULL if unfinished. */
struct fieldprof_table *table_maker_finish(struct table_maker *maker);

/*
 * All of that at once; NULL as for table_maker_new(). Unless @functions is NULL, it gets in order
 * those that are found by their instructions.
 */
struct fieldprof_table *table_make(struct code *code, u32 part, traced_function_vec *functions);

#endif
