// SPDX-License-Identifier: GPL-2.0
#include <setjmp.h>
#include <string.h>

#include "base/vec.h"
#include "symbol/demangle.h"

/* libiberty has one of its own. */
#undef ARRAY_SIZE
#include <libiberty/demangle.h>

#define MAX_PLAIN_BYTES 65535
#define OPTIONS (DMGL_AUTO | DMGL_PARAMS | DMGL_ANSI)

typedef int demangler(const char *name, int options, demangle_callbackref append, void *plain);

struct plain {
	VEC(char) text;
	jmp_buf too_long;
};

/* A name may refer back to its own parts, and double with every few bytes. Only a jump ends that. */
static void append(const char *part, size_t len, void *context)
{
	struct plain *plain = context;

	if (len > MAX_PLAIN_BYTES - plain->text.len)
		longjmp(plain->too_long, 1);
	vec_reserve(&plain->text, plain->text.len + len);
	memcpy(plain->text.at + plain->text.len, part, len);
	plain->text.len += len;
}

static bool try_language(demangler *language, const char *name, struct plain *plain)
{
	plain->text.len = 0;
	if (setjmp(plain->too_long))
		return false;
	return language(name, OPTIONS, append, plain) && plain->text.len;
}

/* The parameters stay, since they tell overloads apart. So does a suffix such as "@plt". */
static char *demangle(const char *name)
{
	size_t len = strcspn(name, "@");
	char *bare = mem_strndup(name, len), *whole = NULL;
	struct plain plain = {};

	/* Rust's older names are valid C++ too. */
	if (try_language(rust_demangle_callback, bare, &plain) ||
	    try_language(cplus_demangle_v3_callback, bare, &plain))
		whole = mem_printf("%.*s%s", (int)plain.text.len, plain.text.at, name + len);
	vec_free(&plain.text);
	free(bare);
	return whole;
}

const struct demangle_ops feature_demangle = { .demangle = demangle };
