/* SPDX-License-Identifier: GPL-2.0 */
/* folder/encoded_window.h: a window that waits in memory, as small as in a file before zstd. */
#ifndef FOLDER_ENCODED_WINDOW_H
#define FOLDER_ENCODED_WINDOW_H

#include "profile/window.h"
#include "format/bytes.h"

/* It needs no dictionary. A zeroed or freed one is empty. */
struct encoded_window {
	bytes names;
	bytes payload;
};

/* The window's origin is not kept, and has to be ID_NONE. */
void encoded_window_init(struct encoded_window *encoded, const struct window *window,
			 const struct dict *dict);
void encoded_window_free(struct encoded_window *encoded);
/* Replaces what @window held, and adds its names to @dict. Returns false if it is empty. */
bool encoded_window_read(const struct encoded_window *encoded, struct window *window,
			 struct dict *dict);

static inline size_t encoded_window_bytes(const struct encoded_window *encoded)
{
	return encoded->names.cap + encoded->payload.cap;
}

#endif
