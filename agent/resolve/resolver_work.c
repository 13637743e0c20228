// SPDX-License-Identifier: GPL-2.0
/* The half of resolve/resolver.h that decides when to open files, and to load or make tables. */
#include "base/units.h"
#include "resolve/resolver_state.h"

/* A program that has just needed one table soon needs another, and those of its callers again. */
#define UNLOAD_AFTER_NS (5 * NS_PER_S)
/* Reading from slow flash costs no CPU time, but must not hold up the samples. */
#define PRELOAD_TURN_NS (20 * NS_PER_MS)
#define ASK_AGAIN_NS (20 * NS_PER_MS)
/* For tables that no sample needs, but the next run may. */
#define COMPLETION_NS (2 * NS_PER_S)

static void note_time(struct resolver *resolver, enum cpu_use use)
{
	if (resolver->config.tables.pace == TABLES_WITHIN_BUDGET)
		cpu_budget_note(&resolver->budget, clock_ns(CLOCK_MONOTONIC),
				clock_ns(CLOCK_PROCESS_CPUTIME_ID), use);
}

static bool may_load(const struct resolver *resolver)
{
	return resolver->config.tables.pace != TABLES_WITHIN_BUDGET || resolver->ignores_budget ||
	       cpu_budget_allows(&resolver->budget, CPU_LOADING);
}

/*
 * Does all that is cheap, until nothing more comes of it. Returns whether a file is still nameless.
 */
static bool fetch(struct resolver *resolver, bool has_news)
{
	struct files *files = resolver->files;
	bool was_busy;

	do {
		has_news |= files_open_pending(files) > 0;
		resolver->is_losing_stacks = files_fetch_wanted(files);
		note_time(resolver, CPU_SAMPLING);
		while (resolver->tables && may_load(resolver) &&
		       table_store_load(resolver->tables)) {
			note_time(resolver, CPU_LOADING);
			has_news = true;
		}
		if (has_news) {
			resolver_retry_backlog(resolver);
			note_time(resolver, CPU_SAMPLING);
		}
		for (was_busy = has_news; may_load(resolver) && files_offer_table(files);
		     was_busy = true)
			note_time(resolver, CPU_LOADING);
		has_news = false;
	} while (was_busy);
	resolver_empty_batch(resolver);
	return files_are_pending(files);
}

static bool may_make(const struct resolver *resolver)
{
	if (resolver->config.tables.pace != TABLES_WITHIN_BUDGET)
		return resolver->is_hurrying || resolver->is_losing_stacks;
	if (resolver->ignores_budget)
		return true;
	/* What ran before a hog is resolved first, and must leave some of a grant for the hog. */
	if (cpu_budget_grant_is_half_spent(&resolver->budget))
		return table_store_has_high_demand(resolver->tables);
	return cpu_budget_allows(&resolver->budget, CPU_MAKING);
}

static void work_for_samples(struct resolver *resolver, bool is_urgent)
{
	struct table_store *tables = resolver->tables;
	bool has_news = false, samples_wait;

	resolver->now_ns = clock_ns(CLOCK_MONOTONIC);
	resolver->is_hurrying |= is_urgent;
	note_time(resolver, CPU_SAMPLING);
	if (tables && may_make(resolver) && table_store_due_ns(tables) <= resolver->now_ns) {
		has_news = table_store_make(tables);
		note_time(resolver, CPU_MAKING);
	}
	resolver->due_ns = fetch(resolver, has_news) ? resolver->now_ns + ASK_AGAIN_NS : U64_MAX;

	priority_set(&resolver->priority,
		     resolver->is_losing_stacks && resolver->config.may_outrun_load);
	samples_wait = resolver->backlog.samples.len || resolver->is_losing_stacks ||
		       resolver->holds_stacks;
	resolver->is_hurrying |= has_many_cut_stacks(resolver);
	resolver->is_hurrying &= samples_wait;
	resolver->has_work = samples_wait || resolver->due_ns != U64_MAX || !may_load(resolver);
	if (!samples_wait)
		files_trim(resolver->files);
	if (!tables)
		return;
	if (!samples_wait && files_source_has_tables(resolver->files))
		resolver->has_work |= !table_store_unload_cached(tables, UNLOAD_AFTER_NS);
	table_store_rest(tables, samples_wait);
	resolver->has_work |= table_store_due_ns(tables) != U64_MAX;
	/* A table that has yet to be looked for in the cache counts as due, but cannot be made. */
	if (may_make(resolver) && may_load(resolver))
		resolver->due_ns = MIN(resolver->due_ns, table_store_due_ns(tables));
}

static bool may_preload(const struct resolver *resolver, u64 now_ns)
{
	const struct preloader *preloader = files_preloader(resolver->files);

	return preloader && preloader_due_ns(preloader) <= now_ns &&
	       cpu_budget_allows(&resolver->budget, CPU_PRELOADING);
}

static void preload(struct resolver *resolver)
{
	u64 now_ns = clock_ns(CLOCK_MONOTONIC), until_ns = now_ns + PRELOAD_TURN_NS;
	struct preloader *preloader = files_preloader(resolver->files);

	if (preloader_due_ns(preloader) > now_ns)
		return;
	note_time(resolver, CPU_SAMPLING);
	for (; now_ns < until_ns && may_preload(resolver, now_ns);
	     now_ns = clock_ns(CLOCK_MONOTONIC)) {
		preloader_step(preloader, now_ns);
		note_time(resolver, CPU_PRELOADING);
	}
	/* No file stays open until the next turn, if that could keep a file system from unmounting. */
	resolver->has_work = true;
}

void resolver_work(struct resolver *resolver, bool is_urgent)
{
	if (files_preloader(resolver->files))
		preload(resolver);
	if (resolver->has_work)
		work_for_samples(resolver, is_urgent);
}

bool resolver_is_crowded(const struct resolver *resolver)
{
	return resolver->backlog.bytes > resolver->config.tables.memory_bytes / 8;
}

void resolver_catch_up(struct resolver *resolver, bool was_starved)
{
	note_time(resolver, CPU_SAMPLING);
	if (was_starved && resolver->backlog.samples.len)
		cpu_budget_grant(&resolver->budget);
	do
		work_for_samples(resolver, true);
	while (resolver->backlog.samples.len && resolver->due_ns <= resolver->now_ns);
	if (resolver_is_crowded(resolver))
		resolver_give_up_tables(resolver);
}

u64 resolver_due_ns(const struct resolver *resolver)
{
	/* Ticks come often enough for the start of a round. */
	return may_preload(resolver, resolver->now_ns) ? 0 : resolver->due_ns;
}

static void sleep_until(u64 time_ns)
{
	struct timespec until = { time_ns / NS_PER_S, time_ns % NS_PER_S };

	clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL);
}

/* No sample will come that could help to name a file, so only tables are waited for. */
static void make_needed_tables(struct resolver *resolver)
{
	while (resolver->backlog.samples.len && table_store_due_ns(resolver->tables) != U64_MAX) {
		sleep_until(table_store_due_ns(resolver->tables));
		resolver_work(resolver, true);
	}
}

static void complete_tables(struct table_store *tables)
{
	u64 until_ns = clock_ns(CLOCK_MONOTONIC) + COMPLETION_NS;

	table_store_complete(tables);
	while (!table_store_due_ns(tables) && clock_ns(CLOCK_MONOTONIC) < until_ns) {
		if (!table_store_load(tables))
			table_store_make(tables);
		table_store_rest(tables, false);
	}
}

void resolver_finish(struct resolver *resolver)
{
	resolver_work(resolver, true);
	if (resolver->tables && resolver->config.tables.pace == TABLES_WHEN_WORTHWHILE)
		make_needed_tables(resolver);
	resolver_give_up(resolver);
}

void resolver_fill_cache(struct resolver *resolver)
{
	if (resolver->tables)
		complete_tables(resolver->tables);
}
