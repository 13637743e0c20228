// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "base/units.h"
#include "event/pmu.h"

/* Some drivers name an instance after its address, as in "arm_dmc620_10008c000". */
static const char *skip_instance(const char *text)
{
	size_t digits = *text == '_' ? strspn(text + 1, "0123456789abcdef") : 0;

	if (digits > 2 && !text[1 + digits] && strpbrk(text, "0123456789"))
		return text + 1 + digits;
	while (isdigit((u8)*text) || (*text == '_' && isdigit((u8)text[1])))
		text++;
	return text;
}

/* A comma stands for an instance's number in the middle, as in "hisi_sccl,ddrc". */
bool pmu_matches(const char *pmu, const char *pattern)
{
	size_t len = strcspn(pattern, ",");

	if (text_starts_with(pmu, "uncore_") && pmu_matches(pmu + strlen("uncore_"), pattern))
		return true;
	if (strpbrk(pattern, "*?["))
		return !fnmatch(pattern, pmu, FNM_CASEFOLD);
	if (!len || strncasecmp(pmu, pattern, len) != 0)
		return false;
	/* "ddr1" is not the start of "ddr12". */
	if (isdigit((u8)pattern[len - 1]) && isdigit((u8)pmu[len]))
		return false;
	pmu = skip_instance(pmu + len);
	return pattern[len] ? *pmu == '_' && pmu_matches(pmu + 1, pattern + len + 1) : !*pmu;
}

bool pmu_fits_entry(const struct machine *machine, const char *pmu, const json_t *entry)
{
	char *identifier;
	bool fits;

	if (!pmu_matches(pmu, entry_text(entry, "Unit") ?: "*"))
		return false;
	identifier = machine_pmu_file(machine, pmu, "identifier");
	fits = entry_is_compatible(entry, identifier);
	free(identifier);
	return fits;
}

/* Its cpumask names one CPU for each instance of the hardware. Without one, it follows tasks. */
bool pmu_start_event(const struct machine *machine, const char *pmu, struct event *event)
{
	char *type = machine_pmu_file(machine, pmu, "type");
	char *cpus = machine_pmu_file(machine, pmu, "cpumask");
	u64 number = 0;
	bool found = type && parse_u64(type, &number);

	*event = (struct event){ .pmu = pmu, .core = "", .type = number, .scale = 1 };
	event->system = cpus && cpuset_parse(&event->cpus, cpus) && cpuset_count(&event->cpus);
	if (!event->system)
		event->cpus = machine->cpus;
	free(type);
	free(cpus);
	return found;
}

/* "config1:0-7,16-19", to free(), or NULL. */
static char *term_format(const struct machine *machine, const char *pmu, const struct core *core,
			 const char *key)
{
	const char *known = entry_text(catalog_fact(machine->catalog, core, "Format"), key);
	char *file = mem_printf("format/%s", key), *format = machine_pmu_file(machine, pmu, file);

	free(file);
	if (format || known)
		return format ?: mem_strdup(known);
	if (!strcmp(key, "config") || !strcmp(key, "config1") || !strcmp(key, "config2"))
		return mem_printf("%s:0-63", key);
	return strcmp(key, "event") ? NULL : mem_strdup("config:0-63");
}

bool pmu_has_term(const struct machine *machine, const char *pmu, const struct core *core,
		  const char *key)
{
	char *lower = text_lower(mem_strdup(key)), *format = term_format(machine, pmu, core, lower);
	bool found = format;

	free(lower);
	free(format);
	return found;
}

/* Spreads @value over the format's bits, the lowest first. Returns false if it does not fit. */
static bool deposit(struct event *event, const char *format, u64 value)
{
	const char *ranges = strchrnul(format, ':');
	struct cpuset bits;
	size_t word;

	if (!text_starts_with(format, "config") || !*ranges)
		return false;
	word = text_starts_with(format, "config:") ? 0 : (size_t)(ranges[-1] - '0');
	if (word >= ARRAY_SIZE(event->config) || !cpuset_parse(&bits, ranges + 1) ||
	    cpuset_next(&bits, 64) >= 0)
		return false;
	for_each_cpu(bit, &bits) {
		event->config[word] = (event->config[word] & ~(1ULL << bit)) | (value & 1) << bit;
		value >>= 1;
	}
	return !value;
}

static int apply_term(const struct machine *machine, const struct core *core, char *term,
		      struct event *event, struct error *err)
{
	const char *key = text_lower(text_trim(strsep(&term, "=")));
	char *format = term_format(machine, event->pmu, core, key);
	u64 value = 1;
	int ret = 0;

	if (!format)
		ret = error_set(err, -EINVAL, "the PMU '%s' has no term '%s'", event->pmu, key);
	else if (term && !parse_number(text_trim(term), &value))
		ret = error_set(err, -EINVAL, "the term '%s' takes a number, not '%s'", key, term);
	else if (!deposit(event, format, value))
		ret = error_set(err, -EINVAL, "%llu does not fit the term '%s' (%s)", value, key,
				format);
	free(format);
	return ret ? error_advise(
			     err,
			     "The PMU's format/ folder in /sys/bus/event_source/devices has its terms.") :
		     0;
}

int pmu_apply_terms(const struct machine *machine, const struct core *core, const char *terms,
		    struct event *event, struct error *err)
{
	string_vec words = {};
	int ret = 0;

	text_split(terms, ",", &words);
	vec_for_each(word, &words)
		if (!strstr(*word, "=?")) /* left for the user to give */
			ret = ret ?: apply_term(machine, core, *word, event, err);
	string_vec_free(&words);
	return ret;
}

void pmu_list_names(const struct machine *machine, const char *pmu, string_vec *names)
{
	string_vec files = {};

	machine_pmu_list(machine, pmu, "events", &files);
	vec_for_each(file, &files)
		if (!strchr(*file, '.'))
			vec_push(names, mem_strdup(*file));
	string_vec_free(&files);
}

static char *event_file(const struct machine *machine, const char *pmu, const char *name,
			const char *suffix)
{
	char *file = mem_printf("events/%s%s", name, suffix),
	     *text = machine_pmu_file(machine, pmu, file);

	free(file);
	return text;
}

static int apply_files(const struct machine *machine, const struct core *core, const char *name,
		       struct event *event, struct error *err)
{
	char *terms = event_file(machine, event->pmu, name, "");
	char *scale = event_file(machine, event->pmu, name, ".scale");
	char *unit = event_file(machine, event->pmu, name, ".unit");
	int ret = pmu_apply_terms(machine, core, terms ?: "", event, err);

	event->scale = scale ? strtod(scale, NULL) : 1;
	snprintf(event->unit, sizeof(event->unit), "%s", unit ?: "");
	free(terms);
	free(scale);
	free(unit);
	return ret;
}

int pmu_apply_name(const struct machine *machine, const struct core *core, const char *name,
		   struct event *event, struct error *err)
{
	string_vec names = {};
	int ret = error_set(err, -ENOENT, "the PMU '%s' has no event '%s'", event->pmu, name);

	pmu_list_names(machine, event->pmu, &names);
	vec_for_each(known, &names)
		if (ret == -ENOENT && !strcasecmp(*known, name))
			ret = apply_files(machine, core, *known, event, err);
	string_vec_free(&names);
	return ret;
}

int pmu_apply_entry(const struct machine *machine, const struct core *core, const json_t *entry,
		    struct event *event, struct error *err)
{
	const char *unit = "";
	char *text = NULL;
	u64 number;
	int ret;

	/* Files spell out zeros for terms that the PMU may not have. */
	for (const struct entry_code *code = entry_codes; *code->member; code++)
		if (entry_number(entry, code->member, &number) && number)
			text_append(&text, "%s=%llu,", code->term, number);
	if (!entry_has_code(entry))
		return error_set(err, -EINVAL, "the event %s has no EventCode",
				 entry_text(entry, "EventName"));
	text_append(&text, "%s", entry_text(entry, "Filter") ?: "");
	ret = pmu_apply_terms(machine, core, text, event, err);
	free(text);
	if (!parse_scale(entry_text(entry, "ScaleUnit") ?: "1", &event->scale, &unit))
		event->scale = 1;
	snprintf(event->unit, sizeof(event->unit), "%s", unit);
	return ret;
}
