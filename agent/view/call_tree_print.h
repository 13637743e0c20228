/* SPDX-License-Identifier: GPL-2.0 */
/* view/call_tree_print.h: prints a line's tree, with each event's share of its total. */
#ifndef VIEW_CALL_TREE_PRINT_H
#define VIEW_CALL_TREE_PRINT_H

#include <stdio.h>

#include "query/call_tree.h"

#define INLINED_MARK " (inlined)"

/* Only a fork indents, and only so far, so no stack is too deep for the screen. */
void tree_print_text(const struct tree *tree, FILE *out);
/* A further member of an object: a list of nodes with their depths, since parsers limit nesting. */
void tree_print_json(const struct tree *tree, FILE *out);

#endif
