/* SPDX-License-Identifier: GPL-2.0 */
/* doctor/rule_gaps.h: makes a binary's unwind tables, and measures where they have no rule. */
#ifndef DOCTOR_RULE_GAPS_H
#define DOCTOR_RULE_GAPS_H

#include "elf/code.h"

/* Bytes alone would mislead: code is mixed with data, which has no rules either. */
struct rule_gaps {
	u64 calls;
	u64 calls_without_rule;
	u64 function_bytes; /* of the functions with a symbol that have next to no rules */
};

/* @elf gives the symbols of the same file. */
struct rule_gaps rule_gaps_measure(struct code *code, const struct elf *elf);

#endif
