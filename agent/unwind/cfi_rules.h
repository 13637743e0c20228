/* SPDX-License-Identifier: GPL-2.0 */
/* unwind/cfi_rules.h: rules from DWARF's call frame instructions. */
#ifndef UNWIND_CFI_RULES_H
#define UNWIND_CFI_RULES_H

#include "unwind/fde.h"
#include "unwind/table_builder.h"

#define CFI_NO_COLUMN 0xff

/* An architecture's DWARF register numbers. */
struct cfi_columns {
	u8 sp;
	u8 fp;
	u8 fp2; /* or CFI_NO_COLUMN */
	u8 lr; /* the column of the return address */
	bool has_link_register;
};

/*
 * Adds the rules for @wanted, which lies in @fde's function. There is none where the entry is
 * damaged or says what a rule cannot. That includes the trampolines that end a signal, which are
 * known by their instructions.
 */
void cfi_rules_add(struct table_builder *builder, struct code *code,
		   const struct cfi_columns *columns, const struct fde *fde,
		   struct address_range wanted);

#endif
