// SPDX-License-Identifier: GPL-2.0
#include <regex.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "base/units.h"
#include "event/entries.h"

#define MAX_COMPAT_BYTES 256

static const char *const text_members[] = {
	"Architecture",
	"ArchStdEvent",
	"BriefDescription",
	"Compat",
	"ConfigCode",
	"EventCode",
	"EventName",
	"Extends",
	"Filter",
	"MetricConstraint",
	"MetricExpr",
	"MetricGroup",
	"MetricName",
	"MetricThreshold",
	"PublicDescription",
	"ScaleUnit",
	"Title",
	"UMask",
	"Unit",
};

static const char *const other_members[] = {
	"Aliases",     "Counters", "Cpuid", "CycleCounter",
	"FallbackPmu", "Format",   "Pmu",   "TakesThreshold",
};

const char *entry_text(const json_t *entry, const char *member)
{
	return json_string_value(json_object_get(entry, member));
}

const char *entry_meaning(const json_t *entry)
{
	return json_string_value(json_array_get(json_object_get(entry, "Aliases"), 0)) ?:
		       entry_text(entry, "EventName");
}

bool entry_is_system(const json_t *entry)
{
	const char *unit = entry_text(entry, "Unit");

	return unit && strcasecmp(unit, "cpu") != 0 && strcasecmp(unit, "default_core") != 0;
}

/* Counted repeats are left out: a few nested ones take regcomp() gigabytes. */
static bool compile_compat(regex_t *regex, const char *compat)
{
	char *whole = mem_printf("^(%s)$", compat);
	bool sound = strlen(compat) <= MAX_COMPAT_BYTES && !strchr(compat, '{') &&
		     !regcomp(regex, whole, REG_EXTENDED | REG_NOSUB);

	free(whole);
	return sound;
}

bool entry_is_compatible(const json_t *entry, const char *identifier)
{
	const char *compat = entry_text(entry, "Compat");
	regex_t regex;
	bool matches;

	if (!compat || !identifier || !compile_compat(&regex, compat))
		return !compat;
	matches = !regexec(&regex, identifier, 0, NULL, 0);
	regfree(&regex);
	return matches;
}

static const char *usual_name(const char *const *names, size_t count, const char *key)
{
	for (size_t i = 0; i < count; i++)
		if (!strcasecmp(names[i], key))
			return names[i];
	return NULL;
}

/* An empty text is the same as none. An expression keeps its spaces, for the sake of columns. */
static int put_text(json_t *entry, const char *name, const json_t *value, struct error *err)
{
	char *text;

	if (json_is_null(value))
		return 0;
	if (!json_is_string(value) && !json_is_number(value))
		return error_set(err, -EINVAL, "%s must be a string", name);
	text = json_is_string(value) ? mem_strdup(json_string_value(value)) :
				       mem_check(json_dumps(value, JSON_ENCODE_ANY));
	if (*text_trim(text))
		json_object_set_new(entry, name,
				    json_string(strstr(name, "Expr") || strstr(name, "Threshold") ?
							text :
							text_trim(text)));
	free(text);
	return 0;
}

static int copy_members(json_t *entry, json_t *written, struct error *err)
{
	const char *key;
	json_t *value;

	if (!json_is_object(written))
		return error_set(err, -EINVAL, "expected an object, in { }");
	json_object_foreach(written, key, value) {
		char *copy = mem_strdup(key);
		const char *text =
			usual_name(text_members, ARRAY_SIZE(text_members), text_trim(copy));
		const char *other =
			usual_name(other_members, ARRAY_SIZE(other_members), text_trim(copy));

		free(copy);
		if (text && json_object_get(entry, text))
			return error_set(err, -EINVAL, "%s is given twice", text);
		if (text && put_text(entry, text, value, err))
			return err->code;
		if (other)
			json_object_set(entry, other, value);
	}
	return 0;
}

static int check_entry(const json_t *entry, struct error *err)
{
	static const char *const numbers[] = { "EventCode", "ConfigCode", "UMask" };
	const char *compat = entry_text(entry, "Compat");
	regex_t regex;
	u64 number;

	if (!entry_text(entry, "EventName") && !entry_text(entry, "MetricName") &&
	    !entry_text(entry, "ArchStdEvent"))
		return error_set(err, -EINVAL, "it has no MetricName, EventName or ArchStdEvent");
	array_for_each(name, numbers)
		if (!parse_number(entry_text(entry, *name) ?: "0", &number) &&
		    !strchr(entry_text(entry, *name), ','))
			return error_set(err, -EINVAL, "%s: column 1: expected a number", *name);
	if (compat && !compile_compat(&regex, compat))
		return error_set(
			err, -EINVAL,
			"Compat: column 1: expected a short regular expression without { }");
	if (compat)
		regfree(&regex);
	return 0;
}

static int add_entry(json_t *entries, json_t *written, const char *path, struct error *err)
{
	json_t *entry = mem_check(json_object());
	char *printable = text_printable(path);
	const char *name;

	json_object_set_new(entry, "File", json_string(printable));
	free(printable);
	json_array_append_new(entries, entry);
	if (!copy_members(entry, written, err) && !check_entry(entry, err))
		return 0;
	name = entry_text(entry, "MetricName") ?: entry_text(entry, "EventName");
	if (!name)
		return error_prefix(err, "entry %zu", json_array_size(entries));
	return error_prefix(err, "%s %s", entry_text(entry, "MetricName") ? "metric" : "event",
			    name);
}

static json_t *read_json(const char *path, struct error *err)
{
	int fd = file_open_regular(path);
	off_t size = fd < 0 ? 0 : lseek(fd, 0, SEEK_END);
	char *text = mem_zalloc(MIN(size, ENTRIES_MAX_FILE_BYTES) + 1, 1), *start;
	json_t *json = NULL;
	json_error_t fault;

	if (size > ENTRIES_MAX_FILE_BYTES) {
		error_describe(err, -EFBIG, "larger than %d MiB", ENTRIES_MAX_FILE_BYTES >> 20);
	} else if (fd < 0 || !file_read_at(fd, text, size, 0)) {
		error_describe_errno(err, "cannot read");
	} else if (strlen(text) < (size_t)size) {
		error_describe(err, -EILSEQ, "a zero byte: this is binary, or text in UTF-16");
	} else {
		start = text_skip_bom(text);
		json = json_loads(start, JSON_REJECT_DUPLICATES, &fault);
		if (!json)
			error_describe(err, -EINVAL, "line %d, column %d: %s", fault.line,
				       fault.column, fault.text);
	}
	if (fd >= 0)
		close(fd);
	free(text);
	return json;
}

static int convert(json_t *result, json_t *json, const char *path, struct error *err)
{
	json_t *written;
	size_t i;

	if (json_is_object(result))
		return copy_members(result, json, err);
	/* perf's metricgroups.json only describes groups. */
	if (json_is_object(json))
		return strcmp(text_basename(path), "metricgroups.json") ?
			       add_entry(result, json, path, err) :
			       0;
	json_array_foreach(json, i, written)
		if (add_entry(result, written, path, err))
			return err->code;
	return 0;
}

json_t *entries_read(const char *path, struct error *err)
{
	json_t *json = read_json(path, err);
	json_t *result = mem_check(strcasecmp(text_basename(path), "core.json") ? json_array() :
										  json_object());
	int ret = json ? convert(result, json, path, err) : err->code;

	json_decref(json);
	if (!ret)
		return result;
	json_decref(result);
	error_prefix(err, "%s", path);
	error_advise(
		err,
		"It should be UTF-8 JSON such as [{\"MetricName\": \"m\", \"MetricExpr\": \"a / b\"}].");
	return NULL;
}
