// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "base/vec.h"

/* Every VEC has this layout. */
struct __attribute__((may_alias)) any_vec {
	char *at;
	size_t len;
	size_t cap;
};

void *vec_grow(void *at, size_t *cap, size_t want, size_t size)
{
	if (at && want <= *cap)
		return at;
	*cap = MAX(want, *cap + *cap / 2 + 4);
	return mem_resize(at, *cap, size);
}

void *vec_extend(void *at, size_t *len, size_t *cap, size_t want, size_t size)
{
	at = vec_grow(at, cap, want, size);
	memset((char *)at + *len * size, 0, (want - *len) * size);
	*len = want;
	return at;
}

void *vec_append(void *vec, size_t size)
{
	struct any_vec *any = vec;

	if (any->len >= any->cap)
		any->at = vec_grow(any->at, &any->cap, any->len + 1, size);
	return any->at + any->len++ * size;
}

NOINLINE void vec_append_copy(void *vec, const void *item, size_t size)
{
	memcpy(vec_append(vec, size), item, size);
}

void vec_release(void *vec)
{
	struct any_vec *any = vec;

	free(any->at);
	*any = (struct any_vec){};
}

void string_vec_free(string_vec *strings)
{
	vec_for_each(string, strings)
		free(*string);
	vec_free(strings);
}
