// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <linux/perf_event.h>
#include <string.h>

#include "base/text.h"
#include "base/units.h"
#include "event/event.h"
#include "event/generic.h"

/* "NAME:u:45000", taken apart. */
struct spelling {
	char *base;
	char *modifiers; /* as written, each behind its colon */
	bool user;
	bool kernel;
	u64 period;
};

static int parse_suffix(struct spelling *spelling, const char *suffix, struct error *err)
{
	if (parse_u64(suffix, &spelling->period) && spelling->period)
		return 0;
	if (suffix[strspn(suffix, "ukUK")]) {
		error_describe(err, -EINVAL, "unknown modifier ':%s'", suffix);
		return error_advise(err, "Use :u for user code, :k for the kernel, or a period.");
	}
	spelling->user |= !!strpbrk(suffix, "uU");
	spelling->kernel |= !!strpbrk(suffix, "kK");
	text_append(&spelling->modifiers, ":%s", suffix);
	return 0;
}

static int parse_spelling(struct spelling *spelling, const char *text, struct error *err)
{
	size_t len = strcspn(text, ": ");
	string_vec suffixes = {};
	int ret = 0;

	*spelling = (struct spelling){ mem_strndup(text, len), mem_strdup(""), false, false, 0 };
	text_split(text + len, ":", &suffixes);
	vec_for_each(suffix, &suffixes)
		ret = ret ?: parse_suffix(spelling, *suffix, err);
	string_vec_free(&suffixes);
	return ret;
}

static void spelling_free(struct spelling *spelling)
{
	free(spelling->base);
	free(spelling->modifiers);
}

static bool parse_raw(const char *name, u64 *code)
{
	char *number;
	bool is_raw;

	if (tolower((u8)*name) != 'r')
		return false;
	number = mem_printf("0x%s", name + 1 + (strncasecmp(name, "r0x", 3) ? 0 : 2));
	is_raw = parse_number(number, code);
	free(number);
	return is_raw;
}

static char *make_meaning(const char *base, const struct spelling *spelling)
{
	const char *mode = spelling->user == spelling->kernel ? "" : spelling->user ? ":u" : ":k";
	char *meaning = mem_printf("%s%s", base, mode);

	for (char *letter = meaning; *letter; letter++)
		*letter = (char)tolower((u8)*letter);
	return meaning;
}

/* A code means something only on its own kind of core. */
static char *raw_meaning(u64 code, const char *where, const struct spelling *spelling)
{
	char *base = mem_printf("%s/r%llx/", where, code);
	char *meaning = make_meaning(base, spelling);

	free(base);
	return meaning;
}

static bool resolve(const struct machine *machine, const struct cluster *cluster,
		    const struct spelling *spelling, struct event *event)
{
	const json_t *entry = catalog_event(machine->catalog, cluster->core, spelling->base);
	struct generic_event generic;

	*event = (struct event){
		.pmu = cluster->pmu,
		.core = cluster->core ? cluster->core->name : "",
		.type = cluster->type,
		.cpus = cluster->cpus,
	};
	if (generic_find(spelling->base, &generic)) {
		event->type = generic.type;
		event->config[0] = generic.config;
		event->meaning = make_meaning(generic.name, spelling);
		if (generic.type == PERF_TYPE_SOFTWARE) {
			event->pmu = "software";
			event->cpus = machine->cpus;
		}
	} else if (entry && parse_number(entry_text(entry, "EventCode") ?: "", event->config)) {
		event->meaning = make_meaning(entry_meaning(entry), spelling);
	} else if (parse_raw(spelling->base, event->config)) {
		event->meaning = raw_meaning(event->config[0],
					     *event->core ? event->core : event->pmu, spelling);
	}
	return event->meaning;
}

static int unknown_event(const struct machine *machine, const char *name, struct error *err)
{
	if (catalog_any_event(machine->catalog, name))
		error_describe(err, -ENOENT, "event '%s' belongs to another kind of core", name);
	else
		error_describe(err, -ENOENT, "unknown event '%s'", name);
	return error_advise(err, "Use one of perf's names, such as cycles, instructions or "
				 "page-faults, or a raw code such as r0c.");
}

static int add_events(const struct machine *machine, const struct spelling *spelling,
		      event_vec *events, struct error *err)
{
	size_t before = events->len;

	vec_for_each(cluster, &machine->clusters) {
		struct event event;

		if (!resolve(machine, cluster, spelling, &event))
			continue;
		event.name = mem_printf("%s%s", spelling->base, spelling->modifiers);
		event.exclude_user = spelling->kernel && !spelling->user;
		event.exclude_kernel = spelling->user && !spelling->kernel;
		event.period = spelling->period;
		vec_push(events, event);

		for (size_t i = 0; i < before; i++) {
			if (strcmp(events->at[i].meaning, event.meaning) != 0)
				continue;
			error_describe(err, -EINVAL, "'%s' and '%s' are the same event",
				       events->at[i].name, event.name);
			return error_advise(err, "Name it once.");
		}
		if (event.type == PERF_TYPE_SOFTWARE)
			break;
	}
	return events->len == before ? unknown_event(machine, spelling->base, err) : 0;
}

int event_parse(const struct machine *machine, const char *list, event_vec *events,
		struct error *err)
{
	string_vec names = {};
	int ret = 0;

	text_split(list, ",", &names);
	if (!names.len)
		ret = unknown_event(machine, list, err);
	for (size_t i = 0; !ret && i < names.len; i++) {
		struct spelling spelling;

		ret = parse_spelling(&spelling, names.at[i], err) ?:
			      add_events(machine, &spelling, events, err);
		spelling_free(&spelling);
	}
	string_vec_free(&names);
	return ret;
}

void event_vec_free(event_vec *events)
{
	vec_for_each(event, events) {
		free(event->name);
		free(event->meaning);
	}
	vec_free(events);
}

bool event_is_cycles(const struct event *event)
{
	return !strcmp(event->meaning, "cycles") || text_starts_with(event->meaning, "cycles:");
}

void event_describe(const struct catalog *catalog, const char *text, const char *pmu,
		    event_vec *events)
{
	struct event event = { .pmu = pmu, .core = "" };
	struct generic_event generic;
	struct spelling spelling;
	const json_t *entry;
	struct error err;
	u64 code;

	/* Another tool's name may have colons and spaces of its own. */
	if (parse_spelling(&spelling, text, &err)) {
		spelling_free(&spelling);
		spelling =
			(struct spelling){ .base = mem_strdup(text), .modifiers = mem_strdup("") };
	}
	entry = catalog_any_event(catalog, spelling.base);
	if (generic_find(spelling.base, &generic))
		event.meaning = make_meaning(generic.name, &spelling);
	else if (!entry && parse_raw(spelling.base, &code))
		event.meaning = raw_meaning(code, pmu, &spelling);
	else
		event.meaning =
			make_meaning(entry ? entry_meaning(entry) : spelling.base, &spelling);
	event.name = mem_printf("%s%s", spelling.base, spelling.modifiers);
	event.period = spelling.period;
	vec_push(events, event);
	spelling_free(&spelling);
}
