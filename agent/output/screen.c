// SPDX-License-Identifier: GPL-2.0
#include <poll.h>
#include <string.h>
#include <unistd.h>

#include "output/screen.h"

/* A real VT100 ignores the first two: the other page, and hiding the cursor. */
#define TAKE_OVER "\033[?1049h\033[?25l\033[?7l"
#define GIVE_BACK "\033[?7h\033[?25h\033[?1049l"
#define CLEAR_ALL "\033[H\033[J"
#define MOVE_TO_LINE "\033[%zuH"
#define CLEAR_LINE "\033[K"

void screen_reset(struct screen *screen)
{
	screen->terminal = terminal_of(stdout);
	string_vec_free(&screen->shown);
	fputs(CLEAR_ALL, stdout);
}

void screen_enter(struct screen *screen)
{
	struct termios keys;

	screen->has_keys = !tcgetattr(STDIN_FILENO, &screen->saved);
	keys = screen->saved;
	keys.c_lflag &= ~(ICANON | ECHO);
	keys.c_cc[VMIN] = 1;
	keys.c_cc[VTIME] = 0;
	if (screen->has_keys)
		tcsetattr(STDIN_FILENO, TCSANOW, &keys);
	fputs(TAKE_OVER, stdout);
	screen_reset(screen);
}

void screen_leave(struct screen *screen)
{
	printf(MOVE_TO_LINE CLEAR_LINE GIVE_BACK, screen->terminal.lines);
	fflush(stdout);
	if (screen->has_keys)
		tcsetattr(STDIN_FILENO, TCSAFLUSH, &screen->saved);
	string_vec_free(&screen->shown);
}

void screen_show(struct screen *screen, const char *text)
{
	for (size_t i = 0; i < screen->terminal.lines; i++) {
		size_t len = strcspn(text, "\n");
		char *line = mem_strndup(text, len);

		if (i == screen->shown.len)
			vec_push(&screen->shown, mem_strdup(""));
		if (strcmp(line, screen->shown.at[i]) != 0)
			printf(MOVE_TO_LINE CLEAR_LINE "%s", i + 1, line);
		free(screen->shown.at[i]);
		screen->shown.at[i] = line;
		text += len + !!text[len];
	}
	fflush(stdout);
}

int screen_key(const struct screen *screen)
{
	struct pollfd input = { .fd = STDIN_FILENO, .events = POLLIN };
	u8 key;

	if (!screen->has_keys || poll(&input, 1, 0) <= 0)
		return 0;
	return read(STDIN_FILENO, &key, 1) == 1 ? key : EOF;
}
