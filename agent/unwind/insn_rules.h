/* SPDX-License-Identifier: GPL-2.0 */
/* unwind/insn_rules.h: derives the rules for a stretch of code from its instructions. */
#ifndef UNWIND_INSN_RULES_H
#define UNWIND_INSN_RULES_H

#include "unwind/dynamic_symbols.h"
#include "unwind/insn.h"
#include "unwind/table_builder.h"

/* How far a function may reach out of what is wanted, on either side. */
#define INSN_MARGIN_BYTES (128U << 10)

struct insn_rules;

/*
 * Rules are wanted for @wanted. It lies in @stretch, which begins and ends between functions, and
 * that lies in @all_code. It borrows @exported, which may serve many stretches.
 */
struct insn_rules *insn_rules_new(const struct insn_set *set, struct code *code,
				  struct address_range wanted, struct address_range stretch,
				  struct address_range all_code,
				  struct exported_functions *exported);
/* Before the first step: the stretch is one function, which has the frame @body at its calls. */
void insn_rules_know_function(struct insn_rules *rules, const struct frame_layout *body);
/* Returns whether there is more to do, once it has spent *@budget, in the units of a trial's work. */
bool insn_rules_step(struct insn_rules *rules, struct code *code, struct table_builder *builder,
		     int *budget);
/* Takes NULL. */
void insn_rules_free(struct insn_rules *rules);

#endif
