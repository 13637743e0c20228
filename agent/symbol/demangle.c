// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "base/mem.h"
#include "symbol/demangle.h"

/* libiberty has one of its own. */
#undef ARRAY_SIZE
#include <libiberty/demangle.h>

/* The parameters stay, since they tell overloads apart. So does a suffix such as "@plt". */
static char *demangle(const char *name)
{
	size_t len = strcspn(name, "@");
	char *bare = mem_strndup(name, len);
	char *plain = cplus_demangle(bare, DMGL_AUTO | DMGL_PARAMS | DMGL_ANSI);
	char *whole = plain ? mem_printf("%s%s", plain, name + len) : NULL;

	free(plain);
	free(bare);
	return whole;
}

const struct demangle_ops feature_demangle = { .demangle = demangle };
