/* SPDX-License-Identifier: GPL-2.0 */
/*
 * unwind/table_builder.h: gathers the rules of one part of a file, and lays them out as a table.
 *
 * It takes link-time addresses, and leaves out what lies beyond the part. What does not fit in a
 * table gets no rule.
 */
#ifndef UNWIND_TABLE_BUILDER_H
#define UNWIND_TABLE_BUILDER_H

#include "base/id_table.h"
#include "base/vec.h"
#include "fieldprof_table.h"

#define NO_RULE 0

struct rule_override {
	u64 start;
	u64 end;
	u32 rule;
};

/* As far as its instructions could be followed, whether or not they get rules. */
struct traced_function {
	u64 start;
	u64 end;
	bool is_continued; /* it begins before @start */
	bool is_thumb;
};

typedef VEC(struct traced_function) traced_function_vec;

struct table_builder {
	u64 address; /* of the part's first byte */
	u32 return_shift;
	u32_vec entries;
	struct id_table rules;
	VEC(u8) returns;
	VEC(struct rule_override) overrides;
	traced_function_vec *traced; /* NULL unless they are wanted */
};

void table_builder_init(struct table_builder *builder, u64 address, u32 return_shift);
void table_builder_free(struct table_builder *builder);

/* Returns the number by which the functions below know @rule. */
u32 table_builder_rule(struct table_builder *builder, const struct fieldprof_rule *rule);

/* @rule holds from @address on. These two take addresses in ascending order. */
void table_builder_set(struct table_builder *builder, u64 address, u32 rule);
void table_builder_start_function(struct table_builder *builder, u64 address);

/* A call, or a signal's handler, returns to @address. */
void table_builder_add_return(struct table_builder *builder, u64 address);
/* @rule holds from @start up to @end, whatever is set there before or afterwards. */
void table_builder_override(struct table_builder *builder, u64 start, u64 end, u32 rule);
/* The code from @start up to @end returns from a signal. */
void table_builder_add_trampoline(struct table_builder *builder, u64 start, u64 end,
				  const struct fieldprof_rule *rule);

/* Returns the table, to free(), with the bounds of its code still to be filled in. */
struct fieldprof_table *table_builder_finish(struct table_builder *builder);

#endif
