/* SPDX-License-Identifier: GPL-2.0 */
/* view/annotation_print.h: lists a function's source and code, with each event's share of it. */
#ifndef VIEW_ANNOTATION_PRINT_H
#define VIEW_ANNOTATION_PRINT_H

#include "view/annotation.h"
#include "view/source_files.h"

/* Where the code cannot be had, it lists the sampled addresses and warns of the reason. */
void annotation_print(const struct annotation *annotation, const struct stack_sums *sums,
		      struct source_files *sources, bool in_full, FILE *out);

#endif
