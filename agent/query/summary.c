// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <strings.h>

#include "base/text.h"
#include "query/summary.h"

void summary_init(struct summary *summary, struct dict *dict, bool per_pmu)
{
	*summary = (struct summary){ .dict = dict, .per_pmu = per_pmu };
	truncation_init(&summary->truncation, dict);
	wait_bounds_init(&summary->bounds);
	id_table_init(&summary->origins, sizeof(u32), sizeof(u32));
	id_table_init(&summary->facts, sizeof(struct property), sizeof(struct property));
}

static void free_sums(event_sum_vec *sums)
{
	vec_for_each(sum, sums) {
		free(sum->title);
		vec_free(&sum->members);
	}
	vec_free(sums);
}

void summary_free(struct summary *summary)
{
	free_sums(&summary->events);
	free_sums(&summary->unsampled);
	vec_free(&summary->counters);
	vec_free(&summary->incidents);
	truncation_free(&summary->truncation);
	wait_bounds_free(&summary->bounds);
	id_table_free(&summary->origins);
	id_table_free(&summary->facts);
}

static u32 find_sum(struct summary *summary, const struct window_event *event)
{
	bool is_wait = !strcmp(dict_string(summary->dict, event->pmu), WAITS_PMU_NAME);
	u32 index = summary->events.len;

	vec_for_each(sum, &summary->events)
		if (sum->event.meaning == event->meaning &&
		    (!summary->per_pmu || sum->event.pmu == event->pmu))
			return sum->index;
	vec_push(&summary->events,
		 (struct event_sum){ .event = *event, .index = index, .is_wait = is_wait });
	summary->has_waits |= is_wait;
	return index;
}

static void add_member(struct event_sum *sum, const struct window_event *event)
{
	vec_for_each(member, &sum->members)
		if (member->pmu == event->pmu && member->core == event->core)
			return;
	vec_push(&sum->members, *event);
}

static void add_totals(struct summary *summary, const struct window *window, const u32 *sums)
{
	bool of_threads = window_follows_threads(window, summary->dict);
	u64 *threads_ns = mem_zalloc(summary->events.len, sizeof(*threads_ns));

	vec_for_each(total, &window->totals) {
		u32 index = sums[total->event];
		struct event_sum *sum = &summary->events.at[index];

		u128_add(&sum->recorded, u128_from(total->recorded));
		u128_add(&sum->lost, u128_from(total->lost));
		u128_add(&sum->throttled, u128_from(total->throttled));
		u128_add(&sum->counted, u128_from(total->count));
		if (sum->is_wait)
			continue;
		u128_add(&sum->running_ns, u128_from(total->running_ns));
		if (total->cpu < CPUSET_MAX)
			cpuset_add(&sum->cpus, (int)total->cpu);
		if (of_threads && total->cpu == WINDOW_ANY_CPU)
			threads_ns[index] = MAX(threads_ns[index], total->enabled_ns);
		else
			u128_add(&sum->enabled_ns, u128_from(total->enabled_ns));
	}
	for (size_t i = 0; i < summary->events.len; i++)
		u128_add(&summary->events.at[i].enabled_ns, u128_from(threads_ns[i]));
	free(threads_ns);
}

static void add_counter(struct summary *summary, const struct window_counter *counter)
{
	vec_for_each(sum, &summary->counters) {
		if (sum->name == counter->name) {
			u128_add(&sum->growth, u128_from(counter->growth));
			return;
		}
	}
	vec_push(&summary->counters,
		 (struct counter_sum){ counter->name, u128_from(counter->growth) });
}

static void add_fact(struct summary *summary, u32 key, u32 value)
{
	if (value != ID_NONE)
		id_table_add(&summary->facts, &(struct property){ 0, key, value });
}

static void add_origin(struct summary *summary, const struct window *window)
{
	static const char *const identities[] = { "board", "firmware" };
	struct dict *dict = summary->dict;
	u32 list = window->origin;

	array_for_each(name, identities)
		add_fact(summary, dict_add_string(dict, *name), identity_of(dict, window, *name));
	while (list >= ID_FIRST_FREE &&
	       id_table_find(&summary->origins, &list) == ID_TABLE_ABSENT) {
		struct property property = dict_property(dict, list);

		id_table_add(&summary->origins, &list);
		if (!key_is_identity(dict_string(dict, property.key)))
			add_fact(summary, property.key, property.value);
		list = property.next;
	}
}

/* Several PMUs of a window may share one sum. */
static bool is_first_use(const u32 *sums, size_t index)
{
	size_t first = 0;

	while (sums[first] != sums[index])
		first++;
	return first == index;
}

static void add_scheduling(struct summary *summary, const struct window *window, const u32 *sums)
{
	bool has_rows = false;

	for (size_t i = 0; i < window->events.len; i++)
		has_rows |= summary->events.at[sums[i]].is_wait;
	summary->has_switches |= has_rows || window->waits || window->trace;
	if (has_rows)
		wait_bounds_set(&summary->bounds, window);
	if (has_rows || (summary->shows_waits && (window->waits || window->trace)))
		summary->lacks_delays |=
			dict_find_property(summary->dict, window->origin, "delays") == ID_NONE;
}

void summary_add_window(struct summary *summary, const struct window *window,
			const struct dates *dates, u32 sums[WINDOW_MAX_EVENTS])
{
	for (size_t i = 0; i < window->events.len; i++) {
		sums[i] = find_sum(summary, &window->events.at[i]);
		add_member(&summary->events.at[sums[i]], &window->events.at[i]);
		if (is_first_use(sums, i))
			u128_add(&summary->events.at[sums[i]].duration_ns,
				 u128_from(window->end_ns - window->start_ns));
	}
	add_totals(summary, window, sums);
	add_scheduling(summary, window, sums);
	vec_for_each(counter, &window->counters)
		add_counter(summary, counter);
	add_origin(summary, window);
	coverage_add(&summary->coverage, summary->dict, window, dates);
	u128_add(&summary->duration_ns, u128_from(window->end_ns - window->start_ns));
	summary->windows++;
}

void summary_add_units(struct summary *summary, const u32 *sums, size_t count, u64 units)
{
	for (size_t i = 0; i < count; i++)
		if (is_first_use(sums, i))
			u128_add(&summary->events.at[sums[i]].units, u128_from(units));
}

void summary_add_row(struct summary *summary, u32 index, const struct row *row)
{
	struct event_sum *sum = &summary->events.at[index];

	if (u128_is_zero(sum->samples) || row->key.period < sum->min_period)
		sum->min_period = row->key.period;
	u128_add(&sum->samples, u128_from(row->samples));
	u128_add(&sum->count, row_count(row));
	sum->max_period = MAX(sum->max_period, row->key.period);
}

/* Samples with counts of their own are taken to be worth the same. */
double summary_row_squares(const struct summary *summary, u32 index, const struct row *row)
{
	double samples = (double)row->samples, worth = (double)row->key.period;

	if (summary->events.at[index].is_wait)
		return wait_bounds_squares(&summary->bounds, row);
	if (!row->key.period && row->samples)
		worth = (double)row->own_count / samples;
	return samples * worth * worth;
}

/*
 * Each column needs a name of its own, and boards with different cores may call their PMUs alike.
 */
static char *make_title(const struct summary *summary, const struct event_sum *sum)
{
	const struct window_event *event = &sum->event;
	const char *name = dict_string(summary->dict, event->name);
	u32 place = ID_NONE;

	vec_for_each(other, &summary->events) {
		if (other == sum ||
		    (other->event.name != event->name && other->event.meaning != event->meaning))
			continue;
		if (other->event.pmu == event->pmu && event->core)
			place = event->core;
		place = place ?: event->pmu;
	}
	return place ? mem_printf("%s/%s/", dict_string(summary->dict, place), name) :
		       mem_strdup(name);
}

static bool has_samples(const struct event_sum *sum)
{
	return !u128_is_zero(sum->samples) || !u128_is_zero(sum->recorded) ||
	       !u128_is_zero(sum->lost);
}

/* The collector only counts its metrics' events. They have no rows. */
static void set_unsampled_apart(struct summary *summary)
{
	event_sum_vec *events = &summary->events;
	bool any_sampled = false;
	name_vec boots = {};
	size_t kept = 0;

	summary_facts(summary, "boot_number", &boots);
	vec_for_each(sum, events)
		any_sampled |= !sum->is_wait && has_samples(sum);
	vec_for_each(sum, events) {
		if (!boots.len || sum->is_wait || has_samples(sum) || (!any_sampled && !kept))
			events->at[kept++] = *sum;
		else
			vec_push(&summary->unsampled, *sum);
	}
	events->len = kept;
	vec_free(&boots);
}

void summary_finish(struct summary *summary)
{
	vec_for_each(sum, &summary->events)
		sum->title = make_title(summary, sum);
	set_unsampled_apart(summary);
	vec_free(&summary->truncation.outermost);
	vec_for_each(sum, &summary->events)
		vec_for_each(other, &summary->events)
			for_each_cpu(cpu, &other->cpus)
				sum->partial |= !sum->is_wait && !cpuset_has(&sum->cpus, cpu);
}

int summary_find_event(const struct summary *summary, const char *title, struct error *err)
{
	char *titles = NULL;

	vec_for_each(sum, &summary->events)
		if (!strcasecmp(sum->title, title))
			return (int)(sum - summary->events.at);
	vec_for_each(sum, &summary->events)
		text_append(&titles, "%s%s", titles ? ", " : "", sum->title);
	error_describe(err, -ENOENT, "the recording has no event '%s'", title);
	if (!strcasecmp(title, BLOCKED_NAME) || !strcasecmp(title, RUNNABLE_NAME))
		error_advise(err, "Record with --off-cpu to have it.");
	else
		error_advise(err, "Its events are: %s.", titles ?: "none");
	free(titles);
	return -ENOENT;
}

void summary_facts(const struct summary *summary, const char *key, name_vec *values)
{
	for (u32 i = 0; i < summary->facts.len; i++) {
		const struct property *fact = id_table_at(&summary->facts, i);

		if (!strcmp(dict_string(summary->dict, fact->key), key))
			vec_push(values, dict_string(summary->dict, fact->value));
	}
}

struct u128 summary_lost_switches(const struct summary *summary)
{
	struct u128 lost = {};

	vec_for_each(sum, &summary->events)
		if (sum->is_wait)
			u128_add(&lost, sum->lost);
	return lost;
}

bool event_was_counted(const struct event_sum *sum)
{
	return u128_is_zero(sum->enabled_ns) || !u128_is_zero(sum->running_ns);
}

double event_loss_factor(const struct event_sum *sum)
{
	if (sum->is_wait || u128_is_zero(sum->recorded))
		return 1;
	return 1 + u128_to_double(sum->lost) / u128_to_double(sum->recorded);
}

double event_extrapolation(const struct event_sum *sum)
{
	double running = event_running_percent(sum);

	return (running > 0 ? 100 / running : 1) * event_loss_factor(sum);
}

double event_running_percent(const struct event_sum *sum)
{
	if (u128_is_zero(sum->enabled_ns))
		return -1;
	return MIN(u128_percent(sum->running_ns, sum->enabled_ns), 100);
}
