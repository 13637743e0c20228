/* SPDX-License-Identifier: GPL-2.0 */
/* view/code_lines.h: a function's bytes as lines of instructions and of data. */
#ifndef VIEW_CODE_LINES_H
#define VIEW_CODE_LINES_H

#include "symbol/symbolizer.h"

struct code_line {
	u64 address;
	char *text;
};

typedef VEC(struct code_line) code_line_vec;

/* Appends lines that cover the function, in order. Returns NULL, or else why there are none. */
const char *code_lines_read(code_line_vec *lines, const struct dict *dict,
			    struct symbolizer *symbolizer, const struct function *function);
void code_lines_free(code_line_vec *lines);

#endif
