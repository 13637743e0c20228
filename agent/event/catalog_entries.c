// SPDX-License-Identifier: GPL-2.0
#include <regex.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "base/units.h"
#include "event/catalog_entries.h"

#define MAX_COMPAT_BYTES 256
#define MAX_COUNTERS 64

const struct entry_code entry_codes[] = {
	{ "ConfigCode", "config" },
	{ "EventCode", "event" },
	{ "UMask", "umask" },
	{ "NodeType", "type" },
	{ "EventidCode", "eventid" },
	{ "CounterMask", "cmask" },
	{ "Invert", "inv" },
	{ "EdgeDetect", "edge" },
	{ "AnyThread", "any" },
	{ "PortMask", "ch_mask" },
	{ "FCMask", "fc_mask" },
	{ "MSRValue", "config1" },
	{},
};

enum shape {
	TEXT,
	EXPRESSION, /* keeps its leading spaces, for the sake of columns */
	LIST,
	COUNT,
	FLAG,
	TERMS,
};

struct member {
	const char *name;
	enum shape shape;
};

static const struct {
	char name[20]; /* a pointer would cost a relocation */
	enum shape shape;
} members[] = {
	{ "Aliases", LIST },
	{ "Architecture", TEXT },
	{ "ArchStdEvent", TEXT },
	{ "BriefDescription", TEXT },
	{ "ChainCodes", LIST },
	{ "Compat", TEXT },
	{ "Counters", COUNT },
	{ "Cpuid", LIST },
	{ "CycleCounter", FLAG },
	{ "EventName", TEXT },
	{ "Extends", TEXT },
	{ "FallbackPmu", LIST },
	{ "Filter", TEXT },
	{ "Format", TERMS },
	{ "MetricConstraint", TEXT },
	{ "MetricExpr", EXPRESSION },
	{ "MetricGroup", TEXT },
	{ "MetricName", TEXT },
	{ "MetricThreshold", EXPRESSION },
	{ "Pmu", LIST },
	{ "PublicDescription", TEXT },
	{ "ScaleUnit", TEXT },
	{ "TakesThreshold", FLAG },
	{ "Title", TEXT },
	{ "SpareCycleCode", TEXT },
	{ "Unit", TEXT },
};

const char *entry_text(const json_t *entry, const char *member)
{
	return json_string_value(json_object_get(entry, member));
}

const char *entry_name(const json_t *entry)
{
	const char *name = entry_text(entry, "MetricName") ?: entry_text(entry, "EventName");

	return name ?: entry_text(entry, "ArchStdEvent");
}

const char *entry_meaning(const json_t *entry)
{
	return json_string_value(json_array_get(json_object_get(entry, "Aliases"), 0)) ?:
		       entry_text(entry, "EventName");
}

bool entry_is_system(const json_t *entry)
{
	const char *unit = entry_text(entry, "Unit");

	if (!unit)
		return entry_text(entry, "Compat");
	return strcasecmp(unit, "cpu") != 0 && strcasecmp(unit, "default_core") != 0;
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

/* The name is NULL for a member that means nothing here. */
static struct member find_member(const char *written)
{
	char *copy = mem_strdup(written), *key = text_trim(copy);
	struct member found = {};

	for (size_t i = 0; !found.name && i < ARRAY_SIZE(members); i++)
		if (!strcasecmp(members[i].name, key))
			found = (struct member){ members[i].name, members[i].shape };
	for (const struct entry_code *code = entry_codes; !found.name && *code->member; code++)
		if (!strcasecmp(code->member, key))
			found.name = code->member;
	free(copy);
	return found;
}

/* An empty text is the same as none. */
static bool put_text(json_t *entry, struct member member, const json_t *value)
{
	char *text, *trimmed;

	if (!json_is_string(value) && !json_is_number(value))
		return false;
	text = json_is_string(value) ? mem_strdup(json_string_value(value)) :
				       mem_check(json_dumps(value, JSON_ENCODE_ANY));
	trimmed = text_trim(text);
	if (*trimmed)
		json_object_set_new(entry, member.name,
				    json_string(member.shape == EXPRESSION ? text : trimmed));
	free(text);
	return true;
}

static bool holds_only_strings(json_t *container)
{
	const char *key;
	json_t *item;
	bool sound = true;
	size_t i;

	json_array_foreach(container, i, item)
		sound &= json_is_string(item);
	json_object_foreach(container, key, item)
		sound &= json_is_string(item);
	return sound;
}

/* Returns what the value should have been, or NULL. */
static const char *put_member(json_t *entry, struct member member, json_t *value)
{
	if (member.shape == TEXT || member.shape == EXPRESSION)
		return put_text(entry, member, value) ? NULL : "a string";
	if (member.shape == LIST && json_is_string(value)) {
		json_object_set_new(entry, member.name, json_pack("[O]", value));
		return NULL;
	}
	if (member.shape == LIST && !(json_is_array(value) && holds_only_strings(value)))
		return "a list of strings";
	if (member.shape == TERMS && !(json_is_object(value) && holds_only_strings(value)))
		return "an object of strings";
	if (member.shape == FLAG && !json_is_boolean(value))
		return "true or false";
	if (member.shape == COUNT &&
	    (json_integer_value(value) < 1 || json_integer_value(value) > MAX_COUNTERS))
		return "a small number above 0, without quotes";
	json_object_set(entry, member.name, value);
	return NULL;
}

static void copy_members(json_t *entry, json_t *written, string_vec *faults)
{
	const char *key, *expected;
	json_t *value;

	json_object_foreach(written, key, value) {
		struct member member = find_member(key);

		if (!member.name || json_is_null(value))
			continue;
		if (json_object_get(entry, member.name)) {
			vec_push(faults, mem_printf("%s is given twice", member.name));
			continue;
		}
		expected = put_member(entry, member, value);
		if (expected)
			vec_push(faults, mem_printf("%s must be %s", member.name, expected));
	}
}

bool entry_number(const json_t *entry, const char *member, u64 *number)
{
	const char *text = entry_text(entry, member) ?: "0";
	char *first = mem_strndup(text, strcspn(text, ","));
	bool sound = parse_number(text_trim(first), number);

	free(first);
	return sound;
}

bool entry_has_code(const json_t *entry)
{
	for (const struct entry_code *code = entry_codes; *code->member; code++)
		if (entry_text(entry, code->member))
			return true;
	/* perf's files leave out a system PMU's code 0. */
	return entry_is_system(entry);
}

static void check_entry(const json_t *entry, string_vec *faults)
{
	const char *compat = entry_text(entry, "Compat");
	regex_t regex;
	u64 number;

	if (!entry_name(entry) && !faults->len)
		vec_push(faults, mem_strdup("it has no MetricName, EventName or ArchStdEvent"));
	for (const struct entry_code *code = entry_codes; *code->member; code++)
		if (!entry_number(entry, code->member, &number))
			vec_push(faults,
				 mem_printf("%s: column 1: expected a number", code->member));
	if (compat && compile_compat(&regex, compat))
		regfree(&regex);
	else if (compat)
		vec_push(faults, mem_strdup("Compat: column 1: expected a short regular expression "
					    "without { }"));
}

char *entry_place(const json_t *entry)
{
	bool is_metric = entry_text(entry, "MetricName") || entry_text(entry, "MetricExpr");

	return mem_printf("%s: %s %s", entry_text(entry, "File") ?: "built in",
			  is_metric ? "metric" : "event", entry_name(entry));
}

/* Frees @place and @found. */
static void report(char *place, string_vec *found, string_vec *faults)
{
	vec_for_each(fault, found)
		vec_push(faults, mem_printf("%s: %s", place, *fault));
	string_vec_free(found);
	free(place);
}

static void add_entry(json_t *entries, json_t *written, json_t *file, size_t index,
		      string_vec *faults)
{
	json_t *entry = mem_check(json_object());
	string_vec found = {};

	json_object_set(entry, "File", file);
	if (!json_is_object(written))
		vec_push(&found, mem_strdup("expected an object, in { }"));
	copy_members(entry, written, &found);
	check_entry(entry, &found);
	if (!found.len)
		json_array_append(entries, entry);
	else if (entry_name(entry))
		report(entry_place(entry), &found, faults);
	else
		report(mem_printf("%s: entry %zu", json_string_value(file), index + 1), &found,
		       faults);
	json_decref(entry);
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
				       fault.column,
				       strstr(fault.text, "JSON_ALLOW_NUL") ?
					       "a string holds \\u0000" :
					       fault.text);
	}
	if (fd >= 0)
		close(fd);
	free(text);
	return json;
}

/* Beside its entries, perf describes its groups and counts each PMU's counters. */
static bool is_aside(const char *name, const json_t *json)
{
	return !strcmp(name, "metricgroups.json") ||
	       json_object_get(json_array_get(json, 0), "CountersNumGeneric");
}

static json_t *convert(json_t *json, json_t *file, string_vec *faults)
{
	const char *path = json_string_value(file), *name = text_basename(path);
	/* perf has lists of events by this name too. */
	bool is_core = json_is_object(json) && !strcasecmp(name, ENTRIES_CORE_FILE);
	json_t *result = mem_check(is_core ? json_object() : json_array()), *written;
	string_vec found = {};
	size_t i;

	if (is_core) {
		copy_members(result, json, &found);
		report(mem_strdup(path), &found, faults);
	} else if (!is_aside(name, json)) {
		if (json_is_object(json))
			add_entry(result, json, file, 0, faults);
		json_array_foreach(json, i, written)
			add_entry(result, written, file, i, faults);
	}
	return result;
}

json_t *entries_salvage(const char *path, string_vec *faults)
{
	char *printable = text_printable(path);
	json_t *file = mem_check(json_string(printable));
	struct error err;
	json_t *json = read_json(path, &err), *result = convert(json, file, faults);

	if (!json)
		vec_push(faults, mem_printf("%s: %s", path, err.cause));
	json_decref(json);
	json_decref(file);
	free(printable);
	return result;
}

json_t *entries_read(const char *path, struct error *err)
{
	string_vec faults = {};
	json_t *result = entries_salvage(path, &faults);

	if (!faults.len)
		return result;
	error_describe(err, -EINVAL, "%s", *faults.at);
	error_advise(err, "It should be UTF-8 JSON such as "
			  "[{\"MetricName\": \"m\", \"MetricExpr\": \"a / b\"}].");
	string_vec_free(&faults);
	json_decref(result);
	return NULL;
}
