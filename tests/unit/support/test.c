// SPDX-License-Identifier: GPL-2.0
#include <regex.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/test.h"

static VEC(struct CMUnitTest) tests;
static VEC(void *) garbage;
static u64 random_state;

static int enter_folder(void **state)
{
	char folder[] = "test-XXXXXX";

	random_state = 0x0123456789abcdefULL;
	return !mkdtemp(folder) || chdir(folder) ? -1 : 0;
}

static int leave_folder(void **state)
{
	vec_for_each(pointer, &garbage)
		free(*pointer);
	vec_free(&garbage);
	return chdir("..");
}

static bool is_chosen(const char *name)
{
	const char *only = getenv("ONLY");
	regex_t pattern;
	bool chosen;

	if (!only || !*only || regcomp(&pattern, only, REG_EXTENDED | REG_NOSUB))
		return true;
	chosen = !regexec(&pattern, name, 0, NULL, 0);
	regfree(&pattern);
	return chosen;
}

void test_register(const char *name, CMUnitTestFunction function)
{
	if (is_chosen(name))
		vec_push(&tests,
			 (struct CMUnitTest){ name, function, enter_folder, leave_folder, NULL });
}

void *until_test_ends(void *pointer)
{
	vec_push(&garbage, pointer);
	return pointer;
}

void assert_contains(const char *text, const char *part)
{
	if (!strstr(text, part))
		assert_string_equal(text, test_printf("...%s...", part));
}

/* Marsaglia's xorshift. */
u64 random_u64(void)
{
	random_state ^= random_state << 13;
	random_state ^= random_state >> 7;
	random_state ^= random_state << 17;
	return random_state;
}

u32 random_below(u32 limit)
{
	return (u32)(random_u64() >> 32) % limit;
}

u64 random_wide(void)
{
	u32 shift = random_below(64);

	return random_u64() >> shift;
}

void random_mutate(u8 *data, size_t len)
{
	static const u8 edges[] = { 0, 1, 2, 0x7f, 0x80, 0xff };

	for (u32 left = 1 + random_below(4); left; left--) {
		u32 at = random_below(len);

		data[at] = random_below(2) ? edges[random_below(sizeof(edges))] : random_below(256);
	}
}

/* Weak, for a program that links with support/ but lists its own tests. */
__attribute__((weak)) int main(void)
{
	return _cmocka_run_group_tests("tests", tests.at, tests.len, NULL, NULL) ? 1 : 0;
}
