/* SPDX-License-Identifier: GPL-2.0 */
/*
 * stack_copy.h: copies the rest of a user stack into the sample when the walk lacks an unwind
 * table, and lists the code that its words point to. The agent finishes the walk once it has the
 * table.
 *
 * Context: as for address_lookup.h, with page faults disabled and arch_user_open() in effect.
 */
#ifndef FIELDPROF_STACK_COPY_H
#define FIELDPROF_STACK_COPY_H

#include "code_map.h"
#include "ring.h"

/*
 * The reserved record has @size bytes, followed by a struct fieldprof_stack that lacks only its
 * data. Completes that and adds the mappings. The record may move. Returns its new size,
 * which is still @size if the ring takes no such copy now.
 */
u32 stack_copy_add(struct ring *ring, u32 size, const struct pt_regs *regs, struct code_map *map);

#endif
