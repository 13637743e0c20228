/* SPDX-License-Identifier: GPL-2.0 */
/*
 * base/mem.h: allocation that does not return on failure.
 *
 * This is the one place outside cmd/ that ends the program. A recording is whole at every moment,
 * so nothing would be saved by unwinding first.
 */
#ifndef BASE_MEM_H
#define BASE_MEM_H

#include <stdarg.h>
#include <stdlib.h>

#include "base/types.h"

#define NEVER_NULL __attribute__((returns_nonnull))

NEVER_NULL void *mem_zalloc(size_t count, size_t size);
NEVER_NULL void *mem_resize(void *old, size_t count, size_t size);
NEVER_NULL char *mem_strdup(const char *text);
NEVER_NULL char *mem_strndup(const char *text, size_t len);
NEVER_NULL PRINTF_LIKE(1, 2) char *mem_printf(const char *format, ...);
NEVER_NULL PRINTF_LIKE(1, 0) char *mem_vprintf(const char *format, va_list args);
/* For what a library allocates. */
NEVER_NULL void *mem_check(void *pointer);

#define mem_new(type) ((type *)mem_zalloc(1, sizeof(type)))

#endif
