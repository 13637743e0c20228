// SPDX-License-Identifier: GPL-2.0
#include "base/vec.h"

void *vec_grow(void *at, size_t *cap, size_t want, size_t size)
{
	if (at && want <= *cap)
		return at;
	*cap = MAX(want, *cap + *cap / 2 + 4);
	return mem_resize(at, *cap, size);
}

void string_vec_free(string_vec *strings)
{
	vec_for_each(string, strings)
		free(*string);
	vec_free(strings);
}
