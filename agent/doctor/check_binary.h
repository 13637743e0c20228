/* SPDX-License-Identifier: GPL-2.0 */
/* doctor/check_binary.h: whether a program or library will give whole stacks, and names. */
#ifndef DOCTOR_CHECK_BINARY_H
#define DOCTOR_CHECK_BINARY_H

#include "symbol/sysroot_inventory.h"
#include "symbol/elf_object.h"

/* The texts are constant. */
struct flaw {
	const char *kind; /* "stacks" or "names" */
	const char *cause;
	const char *fix;
	int percent; /* of the code or of its calls, that it concerns */
};

typedef VEC(struct flaw) flaw_vec;

/* False for an object file, a module, debug data, or a library with nothing in it. */
bool binary_is_runnable(const struct object *object);
/* Appends the flaws of an open @object. Its symbols may be in another file of @inventory. */
void binary_examine(const struct object *object, struct inventory *inventory, flaw_vec *flaws);

#endif
