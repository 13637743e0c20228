/* SPDX-License-Identifier: GPL-2.0 */
/* output/screen.h: takes over a terminal, redraws the lines that have changed, and gives it back. */
#ifndef OUTPUT_SCREEN_H
#define OUTPUT_SCREEN_H

#include <termios.h>

#include "base/vec.h"
#include "output/terminal.h"

/* Standard output's, with keys from standard input if that is a terminal too. Starts zeroed. */
struct screen {
	struct terminal terminal;
	bool has_keys;
	struct termios saved;
	string_vec shown;
};

void screen_enter(struct screen *screen);
void screen_leave(struct screen *screen);
/* Learns the size anew, and has the next screen_show() draw everything. */
void screen_reset(struct screen *screen);
/* Shows as many lines of @text as fit. On a serial line, each byte saved is time. */
void screen_show(struct screen *screen, const char *text);
/* Returns a key that was pressed, 0 if none is waiting, or EOF if none will ever come. */
int screen_key(const struct screen *screen);

#endif
