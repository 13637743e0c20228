// SPDX-License-Identifier: GPL-2.0
#include "base/sort.h"
#include "profile/pivotal_sampling.h"

#define MAX_WEIGHT (1ULL << 62)
/* What the sizes of one event and CPU add up to. */
#define WHOLE_SIZE ((double)(1ULL << 38))
#define MAX_ROUNDS 32
/* Exact totals by task may take up this share of the rows. */
#define MAX_STRATA_SHARE 4

/* No weight passes from one stratum to another. Each level divides those of the one before. */
enum level {
	LEVEL_CPU, /* or a kind of wait */
	LEVEL_CONTEXT,
	LEVEL_PROCESS,
	LEVEL_TASK,
	LEVELS
};

struct entrant {
	u64 period;
	u64 size; /* its share of its event and CPU */
	u32 cpu;
	u32 process;
	u32 task;
	u32 rank;
	u32 number; /* of the row */
	u16 event;
	u16 context;
};

/* A row, and what it has won so far. Its weight is its samples, or else its own count. */
struct stake {
	const struct row *row;
	u64 weight;
	u64 samples;
};

struct contest {
	const struct pivotal_plan *plan;
	const struct id_table *rows;
	struct id_table *thinned;
	VEC(struct entrant) entrants;
	u64 random;
	struct stake holder; /* its row is NULL if there is none */
	u64 cap; /* the weight at which the holder stays for good */
	double mean_cap;
	double cap_owed; /* from rounding it */
};

static u64 weight_of(const struct row *row)
{
	return row->key.period ? row->samples : row->own_count;
}

/* Below @limit, by SplitMix64. */
static u64 draw(struct contest *contest, u64 limit)
{
	u64 bits = contest->random += 0x9e3779b97f4a7c15ULL;

	bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9ULL;
	bits = (bits ^ bits >> 27) * 0x94d049bb133111ebULL;
	return u128_product(bits ^ bits >> 31, limit).high;
}

static void displace(const struct contest *contest, const struct row *row)
{
	if (contest->plan->displace && !row->key.estimated)
		contest->plan->displace(contest->plan->context, row);
}

/*
 * A row that goes from weight w to W, or else to nothing, has the variance E[W(W - w)]. It also
 * stands for the variance that the dropped rows had.
 */
static void keep(struct contest *contest, const struct stake *stake)
{
	struct row row = *stake->row;
	u64 before = weight_of(&row);

	if (stake->weight != before || stake->samples != row.samples) {
		double unit = (double)(row.key.period ?: 1), weight = (double)stake->weight;

		displace(contest, &row);
		row.key.estimated = true;
		row.samples = stake->samples;
		row.own_count = row.key.period ? 0 : stake->weight;
		row.variance = before ? row.variance * weight / (double)before : 0;
		row.variance += unit * unit * weight * MAX(weight - (double)before, 0);
	}
	rows_add(contest->thinned, &row);
}

/* Weights are whole numbers, so the cap goes to and fro about its mean. */
static void next_cap(struct contest *contest)
{
	double cap = MIN(contest->mean_cap + contest->cap_owed, (double)MAX_WEIGHT);

	contest->cap = (u64)cap;
	contest->cap_owed = cap - (double)contest->cap;
}

static void take_all(struct contest *contest, struct stake challenger)
{
	struct stake *holder = &contest->holder;
	bool wins = draw(contest, holder->weight + challenger.weight) < challenger.weight;

	displace(contest, wins ? holder->row : challenger.row);
	holder->row = wins ? challenger.row : holder->row;
	holder->weight += challenger.weight;
	holder->samples += challenger.samples;
}

/* The winner stays with @cap, and the loser holds what is left. */
static void take_cap(struct contest *contest, struct stake challenger, u64 cap)
{
	struct stake *holder = &contest->holder;
	u64 weight = holder->weight + challenger.weight;
	u64 samples = holder->samples + challenger.samples;
	bool wins = draw(contest, 2 * cap - weight) < cap - holder->weight;
	struct stake winner = wins ? challenger : *holder;

	if (winner.row->key.period)
		winner.samples = cap;
	else if (winner.weight != cap && samples > 1)
		winner.samples = 1 + (u64)((double)(samples - 2) * (double)cap / (double)weight);
	winner.weight = cap;
	winner.samples = MIN(winner.samples, samples);
	keep(contest, &winner);
	*holder = (struct stake){ wins ? holder->row : challenger.row, weight - cap,
				  samples - winner.samples };
	next_cap(contest);
}

static void challenge(struct contest *contest, const struct row *row)
{
	struct stake challenger = { row, weight_of(row), row->samples };
	u64 cap = MAX(contest->cap, MAX(contest->holder.weight, challenger.weight));

	if (!contest->holder.row)
		contest->holder = challenger;
	else if (contest->holder.weight + challenger.weight <= cap)
		take_all(contest, challenger);
	else
		take_cap(contest, challenger, cap);
}

static void end_stratum(struct contest *contest)
{
	if (contest->holder.row)
		keep(contest, &contest->holder);
	contest->holder = (struct stake){};
}

/* The coarsest level at which @entrant begins a stratum, or LEVELS. */
static enum level begins(const struct contest *contest, const struct entrant *entrant)
{
	const struct entrant *last = entrant - 1;

	if (entrant == contest->entrants.at || entrant->event != last->event ||
	    entrant->cpu != last->cpu ||
	    (entrant->context != last->context && context_is_wait(entrant->context)))
		return LEVEL_CPU;
	if (entrant->period != last->period || entrant->context != last->context)
		return LEVEL_CONTEXT;
	if (entrant->process != last->process)
		return LEVEL_PROCESS;
	return entrant->task != last->task ? LEVEL_TASK : LEVELS;
}

static enum level choose_level(const struct contest *contest)
{
	u32 strata[LEVELS + 1] = {}, room = contest->plan->max_rows / MAX_STRATA_SHARE;

	vec_for_each(entrant, &contest->entrants)
		strata[begins(contest, entrant)]++;
	if (strata[LEVEL_PROCESS] > room)
		return LEVEL_CONTEXT;
	return strata[LEVEL_PROCESS] + strata[LEVEL_TASK] > room ? LEVEL_PROCESS : LEVEL_TASK;
}

static double count_of(const struct contest *contest, const struct entrant *entrant)
{
	return (double)weight_of(rows_at(contest->rows, entrant->number)) *
	       (double)(entrant->period ?: 1);
}

/* What a size is in counts, for the event and CPU that @first begins. */
static double find_scale(const struct contest *contest, const struct entrant *first)
{
	const struct entrant *end = contest->entrants.at + contest->entrants.len;
	double parts = context_is_wait(first->context) ? CONTEXTS - CONTEXT_SLEEP : 1;
	struct u128 count = {};

	do
		u128_add(&count, row_count(rows_at(contest->rows, first->number)));
	while (++first < end && begins(contest, first) != LEVEL_CPU);
	return MAX(u128_to_double(count), 1) * parts / WHOLE_SIZE;
}

static void enter(struct contest *contest)
{
	static const struct sort_member order[] = {
		SORT_MEMBER(struct entrant, event),   SORT_MEMBER(struct entrant, cpu),
		SORT_MEMBER(struct entrant, period),  SORT_MEMBER(struct entrant, context),
		SORT_MEMBER(struct entrant, process), SORT_MEMBER(struct entrant, task),
		SORT_MEMBER(struct entrant, rank),
	};
	const struct pivotal_plan *plan = contest->plan;
	double scale = 1;

	for (u32 i = 0; i < contest->rows->len; i++) {
		const struct row *row = rows_at(contest->rows, i);
		const struct row_key *key = &row->key;

		if (plan->spared && plan->spared[i]) {
			rows_add(contest->thinned, row);
			continue;
		}
		vec_push(&contest->entrants,
			 (struct entrant){
				 .period = key->period,
				 .cpu = key->cpu,
				 .process = plan->dict ? dict_task(plan->dict, key->task).process :
							 0,
				 .task = key->task,
				 .rank = plan->ranks ? plan->ranks[key->stack] : key->stack,
				 .number = i,
				 .event = key->event,
				 .context = key->context,
			 });
	}
	sort_by_members(contest->entrants.at, contest->entrants.len, sizeof(struct entrant), order,
			ARRAY_SIZE(order));
	vec_for_each(entrant, &contest->entrants) {
		if (begins(contest, entrant) == LEVEL_CPU)
			scale = 1 / find_scale(contest, entrant);
		entrant->size = (u64)(count_of(contest, entrant) * scale);
	}
}

/* The size from which rows are heavy, so that they and the winners are as many as planned. */
static u64 find_threshold(const struct contest *contest)
{
	u64 threshold = U64_MAX;

	for (int round = 0; round < MAX_ROUNDS; round++) {
		u64 light_size = 0;
		u32 heavy = 0;

		vec_for_each(entrant, &contest->entrants) {
			heavy += entrant->size >= threshold;
			light_size += entrant->size >= threshold ? 0 : entrant->size;
		}
		if (heavy >= contest->plan->max_rows ||
		    light_size / (contest->plan->max_rows - heavy) >= threshold)
			break;
		threshold = MAX(light_size / (contest->plan->max_rows - heavy), 1);
	}
	return threshold;
}

/* Whether the process that @first begins is worth several rows. */
static bool is_busy(const struct contest *contest, const struct entrant *first, u64 threshold)
{
	const struct entrant *end = contest->entrants.at + contest->entrants.len;
	u64 size = 0;

	do
		size += first->size;
	while (++first < end && begins(contest, first) > LEVEL_PROCESS);
	return size / MAX_STRATA_SHARE >= threshold;
}

static void hold(struct contest *contest)
{
	u64 threshold = find_threshold(contest);
	enum level finest = choose_level(contest);
	bool was_busy = false;
	double scale = 1;

	vec_for_each(entrant, &contest->entrants) {
		const struct row *row = rows_at(contest->rows, entrant->number);
		enum level level = begins(contest, entrant);

		if (level <= LEVEL_PROCESS) {
			bool busy = is_busy(contest, entrant, threshold);

			if (busy || was_busy)
				end_stratum(contest);
			was_busy = busy;
		}
		if (level <= finest)
			end_stratum(contest);
		if (level == LEVEL_CPU)
			scale = find_scale(contest, entrant);
		if (level <= LEVEL_CONTEXT) {
			contest->mean_cap =
				(double)threshold * scale / (double)(entrant->period ?: 1);
			next_cap(contest);
		}
		if (entrant->size >= threshold)
			rows_add(contest->thinned, row);
		else
			challenge(contest, row);
	}
	end_stratum(contest);
}

void pivotal_thin(struct id_table *thinned, const struct id_table *rows,
		  const struct pivotal_plan *plan)
{
	struct contest contest = { plan, rows, thinned, .random = plan->seed };

	rows_init(thinned);
	enter(&contest);
	if (contest.entrants.len > plan->max_rows && rows_are_modest(rows))
		hold(&contest);
	else
		vec_for_each(entrant, &contest.entrants)
			rows_add(thinned, rows_at(rows, entrant->number));
	vec_free(&contest.entrants);
}
