// SPDX-License-Identifier: GPL-2.0
#include "unwind/code_window.h"

void code_window_load(struct code_window *window, struct code *code, struct address_range range)
{
	u32 len = range.end - range.start;

	*window = (struct code_window){
		.bytes = mem_resize(NULL, len + sizeof(u32), 1),
		.address = range.start,
		.code_is_big_endian = elf_code_is_big_endian(code_elf(code)),
		.data_is_big_endian = code_elf(code)->big_endian,
	};
	if (code_read(code, range.start, window->bytes, len))
		window->len = len;
	memset(window->bytes + window->len, 0, sizeof(u32));
}

void code_window_free(struct code_window *window)
{
	free(window->bytes);
}
