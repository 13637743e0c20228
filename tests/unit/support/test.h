/* SPDX-License-Identifier: GPL-2.0 */
/*
 * support/test.h: what every test program includes. main() comes with it.
 *
 * Each TEST() runs in an empty folder of its own, and gets the same random numbers on every run.
 */
#ifndef SUPPORT_TEST_H
#define SUPPORT_TEST_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <cmocka.h>

#include "base/u128.h"
#include "base/vec.h"

void test_register(const char *name, CMUnitTestFunction function);

#define TEST(name)                                                     \
	static void name(void **state);                                \
	static __attribute__((constructor)) void register_##name(void) \
	{                                                              \
		test_register(#name, name);                            \
	}                                                              \
	static void name(void **state)

/* Frees @pointer when the test ends, and returns it. */
void *until_test_ends(void *pointer);
#define test_printf(...) ((char *)until_test_ends(mem_printf(__VA_ARGS__)))

void assert_contains(const char *text, const char *part);
/* Either may be NULL. */
#define assert_text(text, expected) assert_string_equal((text) ?: "(null)", (expected) ?: "(null)")
#define assert_u128(value, digits) assert_string_equal(u128_text(value), digits)

u64 random_u64(void);
u32 random_below(u32 limit);
/* Is as likely to have few bits as many. */
u64 random_wide(void);
/* Overwrites a few of the bytes, often with values at the edge of a range. */
void random_mutate(u8 *data, size_t len);

#endif
