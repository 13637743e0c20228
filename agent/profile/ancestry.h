/* SPDX-License-Identifier: GPL-2.0 */
/*
 * profile/ancestry.h: the chain of processes that led to a task, as a string such as "init;sh;sed".
 * A semicolon within a name is written as \x3b.
 */
#ifndef PROFILE_ANCESTRY_H
#define PROFILE_ANCESTRY_H

#include "profile/dict.h"

/* Begins an ancestry and ends a command line that went on. */
#define CUT_MARK "[...]"

/* The ancestry of a child called @name. @parent is an ancestry, or ID_NONE. */
u32 ancestry_add(struct dict *dict, u32 parent, const char *name);
/* Appends the IDs of its names, the oldest first. */
void ancestry_split(struct dict *dict, u32 ancestry, u32_vec *names);

#endif
