// SPDX-License-Identifier: GPL-2.0
/* The collector's config file. What is accepted must lie within the documented ranges. */
#include <string.h>

#include "base/units.h"
#include "collect/marker.h"
#include "collect/triggers.h"
#include "fuzz.h"

static void check_settings(const struct settings *settings)
{
	fuzz_check(*settings->dir && settings->hz >= 1 && settings->hz <= 20000);
	fuzz_check(settings->window_ns >= 100 * NS_PER_MS &&
		   settings->window_ns <= 3600 * NS_PER_S);
	fuzz_check(settings->memory_bytes >= 8 << 20 && settings->memory_bytes <= 1ULL << 31);
	fuzz_check(!settings->quota_bytes || settings->quota_bytes >= 256 << 10);
	vec_for_each(label, &settings->labels)
		fuzz_check(strchr(*label, '='));
	vec_for_each(counter, &settings->counters)
		fuzz_check(strchr(*counter, '='));
}

/* Whatever a trigger says, it sets a mark only with a text that is allowed. */
static void run_triggers(struct trigger_plan *plan)
{
	struct triggers *triggers = triggers_new("no folder", "no board");
	struct window interval;
	struct error err;
	struct dict dict;

	dict_init(&dict);
	window_init(&interval);
	interval.end_ns = 10 * NS_PER_S;
	triggers_judge(triggers, plan, &dict, &interval, NULL);
	for (const char *text; (text = triggers_next_mark(triggers));)
		fuzz_check(!mark_check(text, &err));
	triggers_free(triggers);
	window_free(&interval);
	dict_free(&dict);
}

static void check_triggers(const struct settings *settings)
{
	static struct catalog catalog;
	static struct machine machine;
	struct trigger_plan plan = {};
	struct metric_plan metrics;
	event_vec counted = {};
	struct error err = {};

	if (!machine.catalog) {
		catalog_init(&catalog);
		machine_imagine(&machine, &catalog, NULL, "cpu");
	}
	metric_plan_init(&metrics, &machine, "", true);
	if (trigger_plan_load(&plan, settings, &metrics, &counted, NULL, &err))
		fuzz_check(err.code < 0 && *err.cause);
	else if (plan.list.len)
		run_triggers(&plan);
	trigger_plan_free(&plan);
	event_vec_free(&counted);
	metric_plan_free(&metrics);
}

void fuzz_one(const u8 *data, size_t len)
{
	struct warnings warnings = {};
	struct settings *settings;
	config_vec flags = {};
	struct error err = {};

	config_add(&flags, "label", "rig=7", "--label");
	settings = settings_load(fuzz_file(data, len)->path, &flags, &warnings, &err);
	if (settings) {
		check_settings(settings);
		check_triggers(settings);
	} else {
		fuzz_check(err.code < 0 && *err.cause);
	}
	settings_free(settings);
	config_free(&flags);
	warnings_free(&warnings);
}

void fuzz_make_seeds(void)
{
	fuzz_seed_text(
		"dir = /data # here\nwindow = 1.5min\nflush=15m\nquota = 64 MiB\nmemory=16M\n");
	fuzz_seed_text(
		"\xef\xbb\xbf; old\r\nBoard_ID\xc2\xa0= 'a #1'\r\nfreq = max\rstacks = off\r");
	fuzz_seed_text("on-file = gzip -k \"a b\"'c'\ncount = 100000\nsource = perf\nqouta = 1\n");
	fuzz_seed_text("label = rig = 8\nlabel = a=b\ncounter = frames=/run/f\nevent = cycles\n"
		       "event = r0c\nmetrics = IPC\ncatalog = /etc/events\n");
	fuzz_seed_text("trigger = none\ntrigger = not temp >= 80C or free < 2 MiB || 1 for 1.5 s\n"
		       "trigger = share('a #1') <= 50% / #num_cpus && page-faults != IPC # why\n");
	fuzz_seed_text(
		"off-cpu = yes\ncounter = a b=/f\ntrigger = delay( rt ) > 5ms and \"a b\"\n"
		"trigger = min(board:khz_n, 1) if has_event(cycles) else -load == 0 for 2m\n");
}
