/* SPDX-License-Identifier: GPL-2.0 */
/* symbol/demangle.h: C++ and Rust names. In a build without it, &feature_demangle is NULL. */
#ifndef SYMBOL_DEMANGLE_H
#define SYMBOL_DEMANGLE_H

struct demangle_ops {
	/* The name as its source spells it, to free(); or NULL if it is not mangled. */
	char *(*demangle)(const char *name);
};

extern const struct demangle_ops feature_demangle __attribute__((weak));

#endif
