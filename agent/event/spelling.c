// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "base/text.h"
#include "base/units.h"
#include "event/spelling.h"

#define SPACES " \t\r\n"
#define MAX_LIST_BYTES 16384
#define MAX_MODIFIERS_BYTES 128 /* a group's are copied to each member */

static int malformed(const char *what, const char *at, struct error *err)
{
	error_describe(err, -EINVAL,
		       *at ? "expected %s in the list of events, not '%.20s'" :
			     "expected %s at the end of the list of events%s",
		       what, at);
	return error_advise(err, "Write events as in cycles,r0c:u or cpu/event=0x11/ or "
				 "'{cycles,instructions}:S'.");
}

static void add_mode(struct spelling *spelling, const char *letters)
{
	spelling->user |= !!strpbrk(letters, "uU");
	spelling->kernel |= !!strpbrk(letters, "kK");
	text_append(&spelling->name, ":%s", letters);
}

/* OProfile's NAME:PERIOD:UNIT_MASK:KERNEL:USER. */
static int apply_numbers(struct spelling *spelling, const u64 *numbers, size_t count,
			 struct error *err)
{
	bool kernel = count < 3 || numbers[2], user = count < 4 || numbers[3];

	if (!numbers[0] || (count > 1 && numbers[1]) || (!kernel && !user)) {
		error_describe(err, -EINVAL,
			       "the numbers after %s give a period of 0, a unit mask, or neither "
			       "kernel nor user code",
			       spelling->base);
		return error_advise(err, "Write NAME:PERIOD or NAME:PERIOD:0:KERNEL:USER.");
	}
	spelling->period = numbers[0];
	if (kernel != user)
		add_mode(spelling, user ? "u" : "k");
	return 0;
}

static int apply_letters(struct spelling *spelling, char *letters, bool of_group, struct error *err)
{
	char *sample = of_group ? strpbrk(letters, "sS") : NULL;

	if (sample) {
		spelling->one_sample = true;
		memmove(sample, sample + 1, strlen(sample));
	}
	if (letters[strspn(letters, "ukUK")]) {
		error_describe(err, -EINVAL, "unknown modifier ':%s'", letters);
		return error_advise(
			err,
			"Use :u for user code, :k for the kernel, a period, or :S after a {group}.");
	}
	if (*letters)
		add_mode(spelling, letters);
	return 0;
}

static int apply_modifiers(struct spelling *spelling, const char *text, size_t len, bool of_group,
			   struct error *err)
{
	string_vec words = {};
	size_t count = 0;
	u64 numbers[4];
	int ret = 0;
	char *copy;

	if (len > MAX_MODIFIERS_BYTES)
		return malformed("a few modifiers", text, err);
	copy = mem_strndup(text, len);
	text_split(copy, ":", &words);
	for (size_t i = 0; !ret && i < words.len; i++) {
		if (count < ARRAY_SIZE(numbers) && parse_number(words.at[i], &numbers[count]))
			count++;
		else
			ret = apply_letters(spelling, words.at[i], of_group, err);
	}
	string_vec_free(&words);
	free(copy);
	return ret || !count ? ret : apply_numbers(spelling, numbers, count, err);
}

static int parse_terms(struct spelling *spelling, const char **at, struct error *err)
{
	size_t len = strcspn(++*at, "/");
	char *terms;

	if (!(*at)[len])
		return malformed("a closing '/'", *at + len, err);
	terms = mem_strndup(*at, len);
	spelling->has_terms = true;
	text_split(terms, ",", &spelling->terms);
	text_append(&spelling->name, "/%s/", terms);
	free(terms);
	*at += len + 1;
	return 0;
}

static int parse_event(spelling_vec *spellings, const char **at, u32 group, struct error *err)
{
	size_t len = strcspn(*at, ",:/{}" SPACES);
	struct spelling *spelling;

	if (!len)
		return malformed("a name", *at, err);
	vec_push(spellings, (struct spelling){ .name = mem_strndup(*at, len),
					       .base = mem_strndup(*at, len),
					       .group = group });
	spelling = vec_last(spellings);
	*at += len + strspn(*at + len, SPACES);
	if (**at == '/' && parse_terms(spelling, at, err))
		return err->code;
	if (!spelling->has_terms && !strchr(":,}", **at))
		return malformed("a comma", *at, err);
	len = strcspn(*at, ",}");
	*at += len;
	return apply_modifiers(spelling, *at - len, len, false, err);
}

static bool skip_commas(const char **at)
{
	*at += strspn(*at, "," SPACES);
	return **at;
}

static int parse_group(spelling_vec *spellings, const char **at, u32 group, struct error *err)
{
	size_t first = spellings->len, len;
	int ret = 0;

	for (++*at; !ret && skip_commas(at) && **at != '}';)
		ret = parse_event(spellings, at, group, err);
	if (ret || **at != '}' || spellings->len == first)
		return ret ?: malformed(**at ? "a name" : "a closing '}'", *at, err);
	len = strcspn(++*at, ",");
	while (!ret && first < spellings->len)
		ret = apply_modifiers(&spellings->at[first++], *at, len, true, err);
	*at += len;
	return ret;
}

int spellings_parse(spelling_vec *spellings, const char *list, struct error *err)
{
	u32 groups = 0;
	int ret = 0;

	*spellings = (spelling_vec){};
	if (strlen(list) > MAX_LIST_BYTES) {
		error_describe(err, -E2BIG, "the list of events is longer than %d bytes",
			       MAX_LIST_BYTES);
		return error_advise(err, "Name fewer events.");
	}
	while (!ret && skip_commas(&list))
		ret = *list == '{' ? parse_group(spellings, &list, ++groups, err) :
				     parse_event(spellings, &list, 0, err);
	return ret || spellings->len ? ret : malformed("a name", list, err);
}

void spellings_free(spelling_vec *spellings)
{
	vec_for_each(spelling, spellings) {
		free(spelling->name);
		free(spelling->base);
		string_vec_free(&spelling->terms);
	}
	vec_free(spellings);
}
