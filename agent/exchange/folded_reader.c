// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <string.h>

#include "base/hash.h"
#include "base/text.h"
#include "exchange/folded_reader.h"

#define DIGITS "0123456789"
#define BLANKS " \t"
/* Of this many events, the halves that a million stacks round by move no share that is shown. */
#define FINE_ENOUGH_TOTAL 1e12

struct count {
	u64 whole;
	double fraction;
	unsigned int decimals; /* up to the last that is not 0 */
};

/* A stack less the number that its last name ends in. */
struct stem {
	u64 hash;
	u32 stack; /* the first that had it */
};

struct folded {
	const struct folded_options *options;
	struct dict *dict;
	struct window *window;
	u64 line;
	u64 total;
	VEC(double) fractions; /* by row */
	unsigned int decimals;

	struct id_table stems;
	u64 first_numbered_line; /* whose last name ends in a number, or 0 */
	char *first_numbered_name;
	bool has_one_count; /* for certain */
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
			return error_set(err, -E2BIG, "the line is longer than %d bytes",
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
			return error_set(err, -E2BIG, "the stack is deeper than %d frames",
					 FOLDED_MAX_DEPTH);
		if (strlen(frame) > DICT_MAX_STRING)
			return error_set(err, -E2BIG, "a name of over %d bytes", DICT_MAX_STRING);
		*stack = dict_add_stack(dict, *stack, add_frame(dict, frame));
	}
	return depth ? 0 : error_set(err, -EINVAL, "a count with no stack");
}

/* "31", "31." or "1.5". */
static bool parse_count(const char *text, struct count *count)
{
	size_t digits = strspn(text, DIGITS);
	const char *decimals = text + digits + (text[digits] == '.');
	size_t len = strspn(decimals, DIGITS);

	if (decimals[len] || !(digits + len))
		return false;
	errno = 0;
	count->whole = strtoull(text, NULL, 10);
	if (digits && errno)
		return false;
	count->fraction = strtod(text + digits, NULL);
	while (len && decimals[len - 1] == '0')
		len--;
	count->decimals = len;
	return true;
}

static char *last_word(char *line)
{
	char *word = line + strlen(line);

	while (word > line && !strchr(BLANKS, word[-1]))
		word--;
	return word;
}

/* Takes the last word off @line, and the blanks before it. */
static int cut_count(char *line, struct count *count, struct error *err)
{
	char *word = last_word(line);

	if (!parse_count(word, count))
		return error_set(err, -EINVAL, "it ends in '%.40s', not in a count", word);
	*word = '\0';
	text_trim(line);
	return 0;
}

static int cut_counts(enum folded_side side, char *line, struct count *count, struct error *err)
{
	int ret = cut_count(line, count, err);
	struct count old;

	if (ret || (side != FOLDED_OLD && side != FOLDED_NEW))
		return ret;
	if (cut_count(line, &old, err))
		return error_set(err, -EDOM, "it has one count, not two");
	if (side == FOLDED_OLD)
		*count = old;
	return 0;
}

/* Returns the hash of what stands before the number that @frames end in, or 0 if there is none. */
static u64 find_stem(struct folded *folded, char *frames)
{
	char *word = last_word(frames), *name;

	if (word == frames || !parse_count(word, &(struct count){}))
		return 0;
	if (!folded->first_numbered_line) {
		name = strrchr(frames, ';');
		folded->first_numbered_line = folded->line;
		folded->first_numbered_name = mem_strdup(name ? name + 1 : frames);
	}
	return hash_fnv(HASH_FNV_START, frames, word - frames) | 1;
}

/*
 * A file of two counts has both in every line, and each stack once. So "Thread 1 5" has one count
 * if another line has no two numbers, or is "Thread 2 7".
 */
static void weigh_evidence(struct folded *folded, u64 hash, u32 stack)
{
	struct stem *stem;

	folded->has_one_count |= !hash;
	if (folded->has_one_count)
		return;
	stem = id_table_entry(&folded->stems, &hash);
	stem->stack = stem->stack ?: stack;
	folded->has_one_count = stem->stack != stack;
}

static int add_line(struct folded *folded, char *line, struct error *err)
{
	struct row_key key = { .period = folded->options->period };
	struct count count;
	u32 number;
	u64 stem;
	int ret = cut_counts(folded->options->side, line, &count, err);

	if (ret)
		return ret;
	stem = folded->options->side == FOLDED_UNSURE ? find_stem(folded, line) : 0;
	if (add_stack(folded->dict, line, &key.stack, err))
		return err->code;
	weigh_evidence(folded, stem, key.stack);
	if (__builtin_add_overflow(folded->total, count.whole, &folded->total))
		return error_set(err, -ERANGE, "the counts so far add up to 2^64 or more");
	if (!count.whole && !count.decimals)
		return 0;

	number = id_table_add(&folded->window->rows, &key);
	window_row(folded->window, number)->samples += count.whole;
	if (count.decimals)
		*vec_reach(&folded->fractions, number) += count.fraction;
	folded->decimals = MAX(folded->decimals, count.decimals);
	if (folded->window->rows.len > FOLDED_MAX_STACKS)
		return error_set(err, -E2BIG, "more than %d different stacks", FOLDED_MAX_STACKS);
	return 0;
}

static int check_one_count(struct folded *folded, struct error *err)
{
	if (!folded->first_numbered_line)
		return 0;
	if (folded->has_one_count) {
		warn(folded->options->warnings,
		     "line %llu: took '%.60s' for a name that ends in a number, since other "
		     "lines have only one count",
		     folded->first_numbered_line, folded->first_numbered_name);
		return 0;
	}
	folded->line = folded->first_numbered_line;
	return error_set(
		err, -EDOM,
		"every line ends in two counts, as from difffolded.pl, unless '%.60s' is a name",
		folded->first_numbered_name);
}

/* The power of ten that makes whole numbers of events of all the counts. */
static u64 choose_scale(const struct folded *folded)
{
	unsigned int decimals = folded->decimals;
	u64 period = folded->options->period, scale = 1;
	double total = (double)folded->total;

	vec_for_each(fraction, &folded->fractions)
		total += *fraction;
	for (u64 rest = period; decimals && rest % 10 == 0; rest /= 10)
		decimals--;
	for (; decimals && period * scale <= U64_MAX / 10; decimals--, scale *= 10)
		if (total * (double)(period * scale) >= FINE_ENOUGH_TOTAL)
			break;
	return scale;
}

/*
 * Shares go by events, so those keep the fractions. The samples are rounded rather than scaled,
 * since they tell how much noise there is.
 */
static int keep_fractions(struct folded *folded, u64 period, struct error *err)
{
	struct window *window = folded->window;
	struct id_table whole_rows = window->rows;
	double total = 0;

	id_table_init(&window->rows, whole_rows.key_size, whole_rows.entry_size);
	for (u32 i = 0; i < whole_rows.len; i++) {
		struct row row = *(struct row *)id_table_at(&whole_rows, i);
		double fraction = i < folded->fractions.len ? folded->fractions.at[i] : 0;

		total += ((double)row.samples + fraction) * (double)period;
		if (total >= 0x1p62)
			break;
		row.key.period = 0;
		row.own_count = row.samples * period + (u64)llround(fraction * (double)period);
		row.samples = MAX(row.samples + (u64)llround(fraction), 1ULL);
		rows_add(&window->rows, &row);
	}
	id_table_free(&whole_rows);
	if (total >= 0x1p62)
		return error_set(err, -ERANGE,
				 "counts with fractions add up to 2^62 events or more");
	return 0;
}

static int finish_fractions(struct folded *folded, struct error *err)
{
	u64 scale = choose_scale(folded), period = folded->options->period * scale;
	char *note;

	if (keep_fractions(folded, period, err))
		return err->code;
	if (scale == 1)
		return 0;
	note = mem_printf(
		"the counts had fractions, so a sample stands for %llu events; use -c %llu to "
		"import other files that will be added to this one",
		period, period);
	folded->window->origin =
		dict_add_property(folded->dict, folded->window->origin, "note", note);
	warn(folded->options->warnings, "%s", note);
	free(note);
	return 0;
}

static void advise(struct error *err)
{
	if (err->code == -EINVAL)
		error_advise(err, "A line is 'outer;inner COUNT', where COUNT is as in 42 or 1.5, "
				  "below 2^64.");
	else if (err->code == -EDOM)
		error_advise(err, "Choose a count with --side old or --side new, or give "
				  "--side none if each line has only one.");
	else if (err->code == -E2BIG || err->code == -ERANGE)
		error_advise(err,
			     "Shorten or split the file; 'report' adds up several recordings.");
}

static int add_lines(struct folded *folded, FILE *file, struct error *err)
{
	char *buffer = mem_zalloc(FOLDED_MAX_LINE_BYTES + 1, 1);
	int ret;

	for (; (ret = read_line(file, buffer, err)) > 0; folded->line++) {
		char *line = text_trim(text_skip_bom(buffer));
		bool is_comment = *line == '#' && strchr(" \t#", line[1]);

		ret = *line && !is_comment ? add_line(folded, line, err) : 0;
		if (ret)
			break;
	}
	free(buffer);
	ret = ret ?: check_one_count(folded, err);
	return ret ? error_prefix(err, "line %llu", folded->line) : 0;
}

int folded_read(FILE *file, const struct folded_options *options, struct dict *dict,
		struct window *window, struct error *err)
{
	struct folded folded = { .options = options, .dict = dict, .window = window, .line = 1 };
	int ret;

	id_table_init(&folded.stems, sizeof(u64), sizeof(struct stem));
	ret = add_lines(&folded, file, err);
	if (!ret && folded.decimals)
		ret = finish_fractions(&folded, err);
	if (ret)
		advise(err);
	else
		window_count_recorded(window);
	id_table_free(&folded.stems);
	vec_free(&folded.fractions);
	free(folded.first_numbered_name);
	return ret;
}
