// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "base/vec.h"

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

void string_vec_free(string_vec *strings)
{
	vec_for_each(string, strings)
		free(*string);
	vec_free(strings);
}
