// SPDX-License-Identifier: GPL-2.0
#include "base/hash.h"
#include "base/strtab.h"
#include "support/test.h"

TEST(a_string_keeps_its_number_and_its_place)
{
	struct strtab strtab;
	const char *first;

	strtab_init(&strtab);
	first = strtab_text(&strtab, strtab_add(&strtab, "0"));
	for (u32 i = 0; i < 1000; i++)
		assert_int_equal(strtab_add(&strtab, test_printf("%u", i % 500)), i % 500);
	assert_ptr_equal(strtab_text(&strtab, 0), first);
	assert_string_equal(strtab_text(&strtab, 499), "499");
	strtab_free(&strtab);
}

TEST(strings_with_one_hash_stay_apart)
{
	const char *a = "zlfvswx", *b = "qekrrkp";
	struct strtab strtab;

	assert_int_equal((u32)hash_fnv(HASH_FNV_START, a, strlen(a)),
			 (u32)hash_fnv(HASH_FNV_START, b, strlen(b)));
	strtab_init(&strtab);
	for (int i = 0; i < 4; i++)
		assert_int_equal(strtab_add(&strtab, i % 2 ? b : a), i % 2);
	strtab_free(&strtab);
}
