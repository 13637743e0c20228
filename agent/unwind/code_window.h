/* SPDX-License-Identifier: GPL-2.0 */
/*
 * unwind/code_window.h: a copy of some of a file's code.
 *
 * A position counts bytes from the window's start, modulo 2^32. Outside it everything reads as 0.
 */
#ifndef UNWIND_CODE_WINDOW_H
#define UNWIND_CODE_WINDOW_H

#include <endian.h>
#include <string.h>

#include "elf/code.h"

struct code_window {
	u8 *bytes;
	u32 len;
	u64 address;
	u64 got_blrl; /* its address, or 0: see unwind/powerpc_bss_plt.h */
	bool code_is_big_endian;
	bool data_is_big_endian;
};

/* The window is empty if the file does not have all that it asks for. */
void code_window_load(struct code_window *window, struct code *code, struct address_range range);
void code_window_free(struct code_window *window);

static inline u32 window_number(const struct code_window *window, u32 at, u32 size, bool is_big)
{
	u32 word;
	u16 half;

	/* The copy is followed by a word of zeros. */
	if (at >= window->len)
		return 0;
	if (size == 1)
		return window->bytes[at];
	if (size == 2) {
		memcpy(&half, window->bytes + at, sizeof(half));
		return is_big ? be16toh(half) : le16toh(half);
	}
	memcpy(&word, window->bytes + at, sizeof(word));
	return is_big ? be32toh(word) : le32toh(word);
}

static inline u32 window_half(const struct code_window *window, u32 at)
{
	return window_number(window, at, 2, window->code_is_big_endian);
}

static inline u32 window_word(const struct code_window *window, u32 at)
{
	return window_number(window, at, 4, window->code_is_big_endian);
}

/* @size is 1, 2 or 4. */
static inline u32 window_data(const struct code_window *window, u32 at, u32 size)
{
	return window_number(window, at, size, window->data_is_big_endian);
}

#endif
