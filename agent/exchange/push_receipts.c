// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/file.h"
#include "base/strtab.h"
#include "base/text.h"
#include "base/units.h"
#include "exchange/push_receipts.h"

#define MAX_LINE_BYTES (1 << 20)

struct entry {
	const char *filter;
	u64 stream;
	struct range range;
	u64 rows; /* 0 for whole windows */
};

typedef VEC(struct entry) entry_vec;

/* What this run adds is only written: it meets each window once. */
struct receipts {
	char *path;
	int lock_fd;
	FILE *file;
	struct strtab filters;
	entry_vec whole; /* sorted, and apart */
	entry_vec begun;
};

static bool parse_entry(struct strtab *filters, char *line, struct entry *entry)
{
	const char *numbers = strsep(&line, "?");
	string_vec words = {};
	char *end = NULL;
	bool sound;

	*entry = (struct entry){ .filter = strtab_text(filters, strtab_add(filters, line ?: "")) };
	text_split(numbers, " \t", &words);
	if (words.len == 3 || words.len == 4)
		entry->stream = strtoull(words.at[0], &end, 16);
	sound = end && !*end && parse_u64(words.at[1], &entry->range.first) &&
		parse_u64(words.at[2], &entry->range.last) &&
		entry->range.first <= entry->range.last && entry->range.last < U64_MAX &&
		(words.len == 3 || (parse_u64(words.at[3], &entry->rows) && entry->rows));
	string_vec_free(&words);
	return sound;
}

/* A last line without its end was cut short, and may look like a receipt for more. */
static int load(struct receipts *receipts, FILE *file, struct error *err)
{
	char *line = mem_zalloc(MAX_LINE_BYTES, 1);
	struct entry entry;
	int ret = 0;

	for (u64 number = 1; !ret && fgets(line, MAX_LINE_BYTES, file); number++) {
		if (!strchr(line, '\n') && feof(file) && number > 1)
			break;
		if (!*text_trim(line))
			continue;
		if (parse_entry(&receipts->filters, line, &entry)) {
			vec_push(entry.rows ? &receipts->begun : &receipts->whole, entry);
			continue;
		}
		error_describe(err, -EINVAL, "%s:%llu: this is not a line of push's state file",
			       receipts->path, number);
		ret = error_advise(err, "Give --state a file of its own.");
	}
	free(line);
	return ret;
}

static int compare_entries(const void *left, const void *right)
{
	const struct entry *a = left, *b = right;

	return strcmp(a->filter, b->filter)	     ?:
		       COMPARE(a->stream, b->stream) ?:
						       COMPARE(a->range.first, b->range.first);
}

static bool same_series(const struct entry *a, const struct entry *b)
{
	return a->stream == b->stream && !strcmp(a->filter, b->filter);
}

static void join_neighbours(entry_vec *entries)
{
	size_t kept = 0;

	vec_sort(entries, compare_entries);
	vec_for_each(entry, entries) {
		struct entry *last = kept ? &entries->at[kept - 1] : NULL;

		if (last && same_series(last, entry) && entry->range.first <= last->range.last + 1)
			last->range.last = MAX(last->range.last, entry->range.last);
		else
			entries->at[kept++] = *entry;
	}
	entries->len = kept;
}

static bool overlap(const struct entry *a, const struct entry *b)
{
	return same_series(a, b) && a->range.first <= b->range.last &&
	       b->range.first <= a->range.last;
}

static int compare_overlap(const void *key, const void *item)
{
	return overlap(key, item) ? 0 : compare_entries(key, item);
}

static enum receipt find_range(const struct receipts *receipts, const char *filter, u64 stream,
			       struct range range)
{
	struct entry wanted = { filter, stream, range, 0 };
	const struct entry *found = NULL;

	if (receipts->whole.len)
		found = bsearch(&wanted, receipts->whole.at, receipts->whole.len, sizeof(wanted),
				compare_overlap);
	if (!found)
		return RECEIPT_NONE;
	return found->range.first <= range.first && range.last <= found->range.last ? RECEIPT_ALL :
										      RECEIPT_SOME;
}

static void print_entry(const struct entry *entry, FILE *file)
{
	fprintf(file, "%llx %llu %llu", entry->stream, entry->range.first, entry->range.last);
	if (entry->rows)
		fprintf(file, " %llu", entry->rows);
	if (*entry->filter)
		fprintf(file, " ?%s", entry->filter);
	fputc('\n', file);
}

static int sync_file(const struct receipts *receipts, struct error *err)
{
	if (receipts->file && !fflush(receipts->file) && !fdatasync(fileno(receipts->file)))
		return 0;
	error_describe_errno(err, "cannot write %s", receipts->path);
	return error_advise(err, "Give --state a file that can be written.");
}

/* Whether a wider receipt says all that this one does. */
static bool is_implied(const struct receipts *receipts, const struct entry *entry)
{
	return (entry->rows &&
		find_range(receipts, entry->filter, entry->stream, entry->range) == RECEIPT_ALL) ||
	       (*entry->filter &&
		find_range(receipts, "", entry->stream, entry->range) == RECEIPT_ALL);
}

static int rewrite(struct receipts *receipts, struct error *err)
{
	char *temporary = mem_printf("%s.new", receipts->path);
	int ret;

	join_neighbours(&receipts->whole);
	receipts->file = fopen(temporary, "we");
	if (receipts->file) {
		fputc('\n', receipts->file);
		vec_for_each(entry, &receipts->whole)
			if (!is_implied(receipts, entry))
				print_entry(entry, receipts->file);
		vec_for_each(entry, &receipts->begun)
			if (!is_implied(receipts, entry))
				print_entry(entry, receipts->file);
	}
	ret = sync_file(receipts, err);
	if (!ret && rename(temporary, receipts->path))
		ret = error_errno(err, "cannot write %s", receipts->path);
	free(temporary);
	return ret;
}

static int lock(struct receipts *receipts, struct error *err)
{
	char *path = mem_printf("%s.lock", receipts->path);

	file_make_parents(path);
	receipts->lock_fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	free(path);
	if (receipts->lock_fd < 0)
		return sync_file(receipts, err);
	if (!flock(receipts->lock_fd, LOCK_EX | LOCK_NB))
		return 0;
	error_describe(err, -EBUSY, "another push is using %s", receipts->path);
	return error_advise(err, "Wait for it to end.");
}

static int load_if_there(struct receipts *receipts, struct error *err)
{
	FILE *file = fopen(receipts->path, "re");
	int ret;

	if (!file)
		return errno == ENOENT ? 0 : error_errno(err, "cannot read %s", receipts->path);
	ret = load(receipts, file, err);
	fclose(file);
	return ret;
}

struct receipts *receipts_open(const char *path, struct error *err)
{
	struct receipts *receipts = mem_new(struct receipts);

	receipts->path = mem_strdup(path);
	strtab_init(&receipts->filters);
	if (!lock(receipts, err) && !load_if_there(receipts, err) && !rewrite(receipts, err))
		return receipts;
	receipts_close(receipts);
	return NULL;
}

void receipts_close(struct receipts *receipts)
{
	if (!receipts)
		return;
	if (receipts->file)
		fclose(receipts->file);
	if (receipts->lock_fd >= 0)
		close(receipts->lock_fd);
	strtab_free(&receipts->filters);
	vec_free(&receipts->whole);
	vec_free(&receipts->begun);
	free(receipts->path);
	free(receipts);
}

static struct range hull(const struct window_id *id)
{
	return (struct range){ id->ranges.at->first, vec_last(&id->ranges)->last };
}

const string_vec *receipts_filters(const struct receipts *receipts)
{
	return &receipts->filters.texts;
}

enum receipt receipts_find(const struct receipts *receipts, const char *filter,
			   const struct window_id *id, u32 *rows)
{
	enum receipt receipt = find_range(receipts, filter, id->stream, *id->ranges.at);
	struct entry all = { filter, id->stream, hull(id), 0 };

	*rows = 0;
	vec_for_each(range, &id->ranges)
		if (find_range(receipts, filter, id->stream, *range) != receipt)
			return RECEIPT_SOME;
	for (size_t i = 0; receipt == RECEIPT_NONE && i < receipts->begun.len; i++) {
		const struct entry *entry = &receipts->begun.at[i];

		if (!overlap(entry, &all))
			continue;
		if (memcmp(&entry->range, &all.range, sizeof(all.range)) != 0)
			return RECEIPT_SOME;
		*rows = MIN(MAX(*rows, entry->rows), U32_MAX);
	}
	return receipt;
}

int receipts_add_rows(struct receipts *receipts, const char *filter, const struct window_id *id,
		      u32 rows, struct error *err)
{
	print_entry(&(struct entry){ filter, id->stream, hull(id), rows }, receipts->file);
	return sync_file(receipts, err);
}

int receipts_add(struct receipts *receipts, const char *filter, const struct window_id *id,
		 struct error *err)
{
	vec_for_each(range, &id->ranges)
		print_entry(&(struct entry){ filter, id->stream, *range, 0 }, receipts->file);
	return sync_file(receipts, err);
}
