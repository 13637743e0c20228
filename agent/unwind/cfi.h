/* SPDX-License-Identifier: GPL-2.0 */
/* unwind/cfi.h: rules from DWARF's call frame instructions. */
#ifndef UNWIND_CFI_H
#define UNWIND_CFI_H

#include "unwind/rule.h"

/* An architecture's DWARF register numbers. */
struct cfi_columns {
	u8 sp;
	u8 fp;
	u8 lr; /* the column of the return address */
	bool has_link_register;
};

/*
 * Returns false if no table covers the code. Otherwise it sets @rule, to RULE_UNKNOWN where the
 * table is damaged or says what a rule cannot. That includes the trampolines that end a signal,
 * which an architecture knows by their instructions.
 */
bool cfi_find_rule(struct code *code, const struct cfi_columns *columns, u64 address,
		   bool is_return, struct unwind_rule *rule);

#endif
