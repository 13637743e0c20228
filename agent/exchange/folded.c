// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "base/text.h"
#include "base/units.h"
#include "exchange/folded.h"

struct folded {
	struct dict *dict;
	struct window *window;
	u64 period;
	u64 total;
};

/* Ends a line at LF, CRLF or CR. Returns 1, 0 at the end of the file, or an error. */
static int read_line(FILE *file, char *line, struct error *err)
{
	size_t len = 0;
	int byte;

	while ((byte = getc_unlocked(file)) != EOF && byte != '\n' && byte != '\r') {
		if (!byte) {
			error_describe(err, -EILSEQ,
				       "a zero byte: this is binary, or text in UTF-16");
			return error_advise(err, "Give folded stacks, saved as UTF-8.");
		}
		if (len == FOLDED_MAX_LINE_BYTES)
			return error_set(err, -E2BIG, "longer than %d bytes",
					 FOLDED_MAX_LINE_BYTES);
		line[len++] = (char)byte;
	}
	line[len] = '\0';
	if (byte == '\r') {
		int next = getc_unlocked(file);

		if (next != '\n')
			ungetc(next, file);
	}
	if (ferror(file))
		return error_errno(err, "cannot read");
	return byte != EOF || len;
}

static u32 add_frame(struct dict *dict, char *text)
{
	char *tick = strchr(text, '`');

	if (!tick || tick == text || !tick[1])
		return dict_add_named_frame(dict, ID_NONE, text);
	*tick = '\0';
	return dict_add_named_frame(dict, dict_add_binary(dict, text_trim(text), ""),
				    text_trim(tick + 1));
}

static int add_stack(struct dict *dict, char *frames, u32 *stack, struct error *err)
{
	unsigned int depth = 0;

	while (frames) {
		char *frame = text_trim(strsep(&frames, ";"));

		if (!*frame)
			continue;
		if (++depth > FOLDED_MAX_DEPTH)
			return error_set(err, -E2BIG, "deeper than %d frames", FOLDED_MAX_DEPTH);
		if (strlen(frame) > DICT_MAX_STRING)
			return error_set(err, -E2BIG, "a name of over %d bytes", DICT_MAX_STRING);
		*stack = dict_add_stack(dict, *stack, add_frame(dict, frame));
	}
	return depth ? 0 : error_set(err, -EINVAL, "a count with no stack");
}

static int add_line(struct folded *folded, char *line, struct error *err)
{
	struct row_key key = { .period = folded->period };
	char *count = line + strlen(line);
	struct row *row;
	u64 samples;

	while (count > line && !strchr(" \t", count[-1]))
		count--;
	if (!parse_u64(count, &samples))
		return error_set(err, -EINVAL, "it ends in '%.40s', not in a count", count);
	*count = '\0';
	if (add_stack(folded->dict, line, &key.stack, err))
		return err->code;
	if (__builtin_add_overflow(folded->total, samples, &folded->total))
		return error_set(err, -ERANGE, "the counts so far add up to 2^64 or more");
	if (!samples)
		return 0;

	row = table_entry(&folded->window->rows, &key);
	row->samples += samples;
	if (folded->window->rows.len > FOLDED_MAX_STACKS)
		return error_set(err, -E2BIG, "more than %d different stacks", FOLDED_MAX_STACKS);
	return 0;
}

static void advise(struct error *err)
{
	if (err->code == -EINVAL)
		error_advise(err, "A line is 'outer;inner COUNT', where COUNT is digits alone, "
				  "below 2^64.");
	else if (err->code == -E2BIG || err->code == -ERANGE)
		error_advise(err,
			     "Shorten or split the file; 'report' adds up several recordings.");
}

int folded_read(FILE *file, u64 period, struct dict *dict, struct window *window, struct error *err)
{
	struct folded folded = { dict, window, period, 0 };
	char *buffer = mem_zalloc(FOLDED_MAX_LINE_BYTES + 1, 1);
	u64 number = 1;
	int ret;

	for (; (ret = read_line(file, buffer, err)) > 0; number++) {
		char *line = text_trim(text_skip_bom(buffer));
		bool is_comment = *line == '#' && strchr(" \t#", line[1]);

		ret = *line && !is_comment ? add_line(&folded, line, err) : 0;
		if (ret)
			break;
	}
	free(buffer);
	if (ret) {
		advise(err);
		return error_prefix(err, "line %llu", number);
	}
	window_count_recorded(window);
	return 0;
}
