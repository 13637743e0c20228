/* SPDX-License-Identifier: GPL-2.0 */
/*
 * unwind/go_rules.h: the rules for Go code, from the tables of its runtime.
 *
 * A stack ends at the goroutine's entry or, on a thread's system stack, at the function that switched
 * there. Only the runtime's own structures lead from that to the goroutine.
 */
#ifndef UNWIND_GO_RULES_H
#define UNWIND_GO_RULES_H

#include "unwind/insn.h"
#include "unwind/table_builder.h"

struct go_rules;

/* @set is NULL for x86-64, whose calls are left to a scanner. */
struct go_rules *go_rules_new(const struct insn_set *set);
/* Takes NULL. */
void go_rules_free(struct go_rules *rules);

/*
 * For @gap, which reaches into @wanted and has no rules yet. Either does a little, moves the gap's start
 * past what is done, and returns the work that it took. Or returns 0, having narrowed the gap to its
 * first stretch in @wanted, which is not Go's.
 */
int go_rules_step(struct go_rules *rules, struct code *code, struct table_builder *builder,
		  struct address_range wanted, struct address_range *gap);

#endif
