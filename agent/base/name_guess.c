// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <string.h>

#include "base/name_guess.h"

#define MAX_LEN (sizeof(((struct guess *)0)->best) - 1)

static bool alike(char a, char b)
{
	return tolower((u8)a) == tolower((u8)b) || (strchr("-_", a) && strchr("-_", b));
}

/* The fewest insertions, deletions, changes and swaps of neighbours that turn @a into @b. */
static size_t edit_distance(const char *a, size_t a_len, const char *b, size_t b_len)
{
	u8 edits[MAX_LEN + 1][MAX_LEN + 1];

	for (size_t i = 0; i <= a_len; i++) {
		for (size_t j = 0; j <= b_len; j++) {
			if (!i || !j) {
				edits[i][j] = i + j;
				continue;
			}
			edits[i][j] = MIN(MIN(edits[i - 1][j], edits[i][j - 1]) + 1,
					  edits[i - 1][j - 1] + !alike(a[i - 1], b[j - 1]));
			if (i > 1 && j > 1 && alike(a[i - 1], b[j - 2]) &&
			    alike(a[i - 2], b[j - 1]))
				edits[i][j] = MIN(edits[i][j], edits[i - 2][j - 2] + 1);
		}
	}
	return edits[a_len][b_len];
}

void guess_offer(struct guess *guess, const char *name)
{
	size_t wanted_len = strlen(guess->wanted), len = strlen(name), distance;

	if (wanted_len > MAX_LEN || len > MAX_LEN)
		return;
	distance = edit_distance(guess->wanted, wanted_len, name, len);
	if (distance > MAX(wanted_len / 3, 1) || (*guess->best && distance >= guess->distance))
		return;
	memcpy(guess->best, name, len + 1);
	guess->distance = distance;
}
