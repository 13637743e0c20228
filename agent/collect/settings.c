// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <strings.h>

#include "base/name_guess.h"
#include "base/text.h"
#include "base/units.h"
#include "collect/settings.h"
#include "fieldprof_mark.h"
#include "measure/plan.h"
#include "folder/folder.h"

#define DEFAULT_HZ 97
#define DEFAULT_WINDOW_NS (60 * NS_PER_S)
#define MIN_WINDOW_NS (100 * NS_PER_MS)
#define MAX_WINDOW_NS (3600 * NS_PER_S)
#define DEFAULT_MEMORY_BYTES (16ULL << 20)
#define MIN_MEMORY_BYTES (8ULL << 20)
/* Code, libraries, the kernel's symbols, unwind rules and the compressor. */
#define PROGRAM_BYTES (5ULL << 20)

enum repeat {
	REPEAT_NEVER,
	REPEAT_LIST, /* a flag replaces all of the file's */
	REPEAT_BY_NAME, /* NAME=VALUE, once for each name */
};

struct setting_key {
	const char *name;
	int (*take)(struct settings *settings, const char *value,
		    struct error *err); /* may be NULL */
	enum repeat repeat;
};

static int refuse(const char *wanted, const char *value, struct error *err)
{
	return error_set(err, -EINVAL, "expected %s, not '%s'", wanted, value);
}

static int refuse_time(const char *wanted, const char *value, struct error *err)
{
	refuse(wanted, value, err);
	return error_advise(err, "%s", duration_advice(value));
}

static int take_dir(struct settings *settings, const char *value, struct error *err)
{
	settings->dir = value;
	return 0;
}

static int take_board_id(struct settings *settings, const char *value, struct error *err)
{
	settings->board_id = value;
	return 0;
}

/* node_exporter reads no other ending. */
static int take_textfile(struct settings *settings, const char *value, struct error *err)
{
	settings->textfile = value;
	if (!strcmp(strrchr(value, '.') ?: "", ".prom"))
		return 0;
	return refuse("a file whose name ends in .prom", value, err);
}

static int take_mark_group(struct settings *settings, const char *value, struct error *err)
{
	settings->mark_socket = settings->mark_socket ?: FIELDPROF_MARK_SOCKET;
	return mark_group_find(value, &settings->mark_group, err);
}

static int take_mark_socket(struct settings *settings, const char *value, struct error *err)
{
	settings->mark_socket = value;
	if (strlen(value) < sizeof(((struct sockaddr_un *)NULL)->sun_path))
		return 0;
	return refuse("a path of at most 107 bytes", value, err);
}

static int take_window(struct settings *settings, const char *value, struct error *err)
{
	if (parse_duration(value, &settings->window_ns) && settings->window_ns >= MIN_WINDOW_NS &&
	    settings->window_ns <= MAX_WINDOW_NS)
		return 0;
	return refuse_time("a window from 100ms to 1h", value, err);
}

static int take_flush(struct settings *settings, const char *value, struct error *err)
{
	return parse_duration(value, &settings->flush_ns) ?
		       0 :
		       refuse_time("a time such as 15m", value, err);
}

static int take_quota(struct settings *settings, const char *value, struct error *err)
{
	if (parse_size(value, &settings->quota_bytes) &&
	    settings->quota_bytes >= FOLDER_MIN_QUOTA_BYTES)
		return 0;
	return refuse("a quota of 256K or more, such as 64M", value, err);
}

static int take_memory(struct settings *settings, const char *value, struct error *err)
{
	if (parse_size(value, &settings->memory_bytes) &&
	    settings->memory_bytes >= MIN_MEMORY_BYTES && settings->memory_bytes <= U32_MAX / 2 + 1)
		return 0;
	return refuse("a memory limit from 8M to 2G", value, err);
}

static int take_freq(struct settings *settings, const char *value, struct error *err)
{
	settings->hz = PLAN_MAX_HZ;
	if (!strcasecmp(value, "max") ||
	    (parse_u64(value, &settings->hz) && settings->hz && settings->hz <= PLAN_MAX_HZ))
		return 0;
	return refuse("a rate from 1 to 20000", value, err);
}

static int take_count(struct settings *settings, const char *value, struct error *err)
{
	if (parse_u64(value, &settings->period) && settings->period &&
	    settings->period <= FIELDPROF_MAX_PERIOD)
		return 0;
	return refuse("a period from 1 to 2^31", value, err);
}

static int take_switch(bool *on, const char *value, struct error *err)
{
	static const char *const words[] = { "no", "yes", "false", "true", "off", "on", "0", "1" };

	array_for_each(word, words) {
		if (!strcasecmp(value, *word)) {
			*on = (word - words) % 2;
			return 0;
		}
	}
	return refuse("yes or no", value, err);
}

static int check_stacks(const struct settings *settings, struct error *err)
{
	if (settings->stacks || !settings->off_cpu)
		return 0;
	return error_set(err, -EINVAL,
			 "off-cpu needs call stacks, so it conflicts with stacks = no");
}

static int take_stacks(struct settings *settings, const char *value, struct error *err)
{
	return take_switch(&settings->stacks, value, err) ?: check_stacks(settings, err);
}

static int take_off_cpu(struct settings *settings, const char *value, struct error *err)
{
	return take_switch(&settings->off_cpu, value, err) ?: check_stacks(settings, err);
}

static int take_args(struct settings *settings, const char *value, struct error *err)
{
	return take_switch(&settings->args, value, err);
}

static int take_source(struct settings *settings, const char *value, struct error *err)
{
	settings->source = plan_source_named(value);
	return settings->source ? 0 : refuse("kmod or perf", value, err);
}

static int take_on_file(struct settings *settings, const char *value, struct error *err)
{
	if (config_split_words(value, &settings->on_file) && settings->on_file.len)
		return 0;
	return refuse("a command whose quotes are closed", value, err);
}

/* Readers split their keys at commas. */
static int take_pair(name_vec *pairs, const char *form, const char *value, struct error *err)
{
	size_t len = strcspn(value, "=,");

	if (!len || value[len] != '=')
		return refuse(form, value, err);
	vec_push(pairs, value);
	return 0;
}

static int take_label(struct settings *settings, const char *value, struct error *err)
{
	return take_pair(&settings->labels, "KEY=VALUE, with no comma in KEY", value, err);
}

static int take_counter(struct settings *settings, const char *value, struct error *err)
{
	if (text_starts_with(value, "board:") || text_starts_with(value, "collector:"))
		return refuse("a name that begins with neither board: nor collector:", value, err);
	return take_pair(&settings->counters, "NAME=FILE, with no comma in NAME", value, err);
}

static const struct setting_key keys[] = {
	{ "dir", take_dir, REPEAT_NEVER },
	{ "window", take_window, REPEAT_NEVER },
	{ "flush", take_flush, REPEAT_NEVER },
	{ "quota", take_quota, REPEAT_NEVER },
	{ "memory", take_memory, REPEAT_NEVER },
	{ "board-id", take_board_id, REPEAT_NEVER },
	{ "on-file", take_on_file, REPEAT_NEVER },
	{ "textfile", take_textfile, REPEAT_NEVER },
	{ "mark-group", take_mark_group, REPEAT_NEVER },
	{ "mark-socket", take_mark_socket, REPEAT_NEVER },
	{ "freq", take_freq, REPEAT_NEVER },
	{ "count", take_count, REPEAT_NEVER },
	{ "stacks", take_stacks, REPEAT_NEVER },
	{ "off-cpu", take_off_cpu, REPEAT_NEVER },
	{ "args", take_args, REPEAT_NEVER },
	{ "source", take_source, REPEAT_NEVER },
	{ "label", take_label, REPEAT_BY_NAME },
	{ "counter", take_counter, REPEAT_BY_NAME },
	{ "event", NULL, REPEAT_LIST },
	{ "metrics", NULL, REPEAT_LIST },
	{ "catalog", NULL, REPEAT_LIST },
	{ "trigger", NULL, REPEAT_LIST },
};

static const struct setting_key *find_key(const struct config_entry *entry,
					  struct warnings *warnings)
{
	struct guess guess = { .wanted = entry->key };

	array_for_each(key, keys) {
		if (!strcmp(key->name, entry->key))
			return key;
		guess_offer(&guess, key->name);
	}
	warn(warnings, "%s: ignored the unknown key '%s'%s%s%s", entry->place, entry->key,
	     *guess.best ? "; did you mean '" : "", guess.best, *guess.best ? "'?" : "");
	return NULL;
}

/* Takes out the spaces around a pair's =. */
static char *tidy_value(const struct setting_key *key, const char *value)
{
	char *copy = mem_strdup(value), *equals = strchr(copy, '='), *tidy;

	if (key->repeat != REPEAT_BY_NAME || !equals)
		return copy;
	*equals = '\0';
	tidy = mem_printf("%s=%s", text_trim(copy), text_trim(equals + 1));
	free(copy);
	return tidy;
}

static bool is_rate(const char *key)
{
	return !strcmp(key, "freq") || !strcmp(key, "count");
}

/* One of the first @count entries that sets the same thing, or NULL. */
static const struct config_entry *find_rival(const struct settings *settings, size_t count,
					     const struct setting_key *key, const char *value)
{
	for (size_t i = 0; i < count; i++) {
		const struct config_entry *old = &settings->entries.at[i];

		if (is_rate(old->key) && is_rate(key->name))
			return old;
		if (!strcmp(old->key, key->name) &&
		    (key->repeat != REPEAT_BY_NAME ||
		     !strncmp(old->value, value, strcspn(value, "=") + 1)))
			return old;
	}
	return NULL;
}

static int take_entry(struct settings *settings, const struct setting_key *key, const char *value,
		      const char *place, struct error *err)
{
	const struct config_entry *rival = find_rival(settings, settings->entries.len, key, value);

	if (!*value)
		return error_set(err, -EINVAL, "%s needs a value", key->name);
	if (rival && key->repeat != REPEAT_LIST)
		return error_set(err, -EINVAL, "this setting conflicts with %s", rival->place);
	config_add(&settings->entries, key->name, value, place);
	return key->take ? key->take(settings, vec_last(&settings->entries)->value, err) : 0;
}

/* What is set already wins over all of @entries. */
static int take_entries(struct settings *settings, const config_vec *entries,
			struct warnings *warnings, struct error *err)
{
	size_t nr_winners = settings->entries.len;

	vec_for_each(entry, entries) {
		const struct setting_key *key = find_key(entry, warnings);
		char *value = key ? tidy_value(key, entry->value) : NULL;
		int ret = 0;

		if (key && !find_rival(settings, nr_winners, key, value))
			ret = take_entry(settings, key, value, entry->place, err);
		free(value);
		if (ret)
			return error_prefix(err, "%s", entry->place);
	}
	return 0;
}

struct settings *settings_load(const char *path, const config_vec *flags, struct warnings *warnings,
			       struct error *err)
{
	struct settings *settings = mem_new(struct settings);
	config_vec lines = {};

	*settings = (struct settings){ .dir = COLLECT_DEFAULT_DIR,
				       .window_ns = DEFAULT_WINDOW_NS,
				       .memory_bytes = DEFAULT_MEMORY_BYTES,
				       .mark_group = MARK_NO_GROUP,
				       .hz = DEFAULT_HZ,
				       .stacks = true };
	if (take_entries(settings, flags, warnings, err) ||
	    (path && config_read(&lines, path, err)) ||
	    take_entries(settings, &lines, warnings, err)) {
		settings_free(settings);
		settings = NULL;
	}
	config_free(&lines);
	return settings;
}

void settings_free(struct settings *settings)
{
	if (!settings)
		return;
	config_free(&settings->entries);
	vec_free(&settings->labels);
	vec_free(&settings->counters);
	string_vec_free(&settings->on_file);
	free(settings);
}

u64 settings_spare_bytes(const struct settings *settings)
{
	return settings->memory_bytes - PROGRAM_BYTES;
}
