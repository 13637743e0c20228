// SPDX-License-Identifier: GPL-2.0
#include "base/search.h"
#include "profile/cpu_history.h"

/* Leaves the busiest tasks room for several stacks. */
#define MAX_SHARES (WAITS_MAX_MEANWHILE * 3 / 4)

/* One task's time within a wait. */
struct share {
	u32 task; /* these two are the key */
	u32 blocked;
	u64 ns;
	u64 unplaced_ns; /* since its last sample */
	u32 last_stack;
};

/* A share's time at one stack. */
struct part {
	u32 share; /* these two are the key */
	u32 stack;
	u64 ns;
	u64 share_ns;
	u32 order;
};

struct explanation {
	const struct cpu_history *history;
	struct id_table shares;
	struct id_table parts;
};

/* A stay of the thread whose run is being explained. */
struct piece {
	const struct stay *stay;
	int cpu; /* -1 for a wait */
};

void cpu_history_free(struct cpu_history *history)
{
	vec_for_each(cpu, &history->cpus) {
		vec_free(&cpu->stays);
		vec_free(&cpu->samples);
	}
	vec_free(&history->cpus);
	vec_free(&history->uninterruptible);
}

void cpu_history_add_samples(struct cpu_history *history, const struct trace *trace)
{
	vec_for_each(sample, &trace->samples) {
		const struct row_key *key = &sample->key;
		struct cpu_past *cpu;

		if (key->cpu != (u16)key->cpu)
			continue;
		cpu = vec_reach(&history->cpus, key->cpu);
		if (!cpu->samples.len || key->event < cpu->event) {
			cpu->samples.len = 0;
			cpu->event = key->event;
		}
		if (key->event == cpu->event)
			vec_push(&cpu->samples,
				 (struct past_sample){ sample->time_ns, key->task, key->stack });
	}
}

void cpu_history_trim(struct cpu_history *history, u32 count)
{
	vec_for_each(cpu, &history->cpus) {
		if (cpu->stays.len > count) {
			cpu->stays_from_ns = cpu->stays.at[cpu->stays.len - count - 1].end_ns;
			vec_drop_first(&cpu->stays, cpu->stays.len - count);
		}
		if (cpu->samples.len > count) {
			cpu->samples_from_ns =
				cpu->samples.at[cpu->samples.len - count - 1].time_ns;
			vec_drop_first(&cpu->samples, cpu->samples.len - count);
		}
	}
	if (history->uninterruptible.len > count)
		vec_drop_first(&history->uninterruptible, history->uninterruptible.len - count);
}

static void renumber_stays(stay_vec *stays, struct dict_copier *copier)
{
	vec_for_each(stay, stays) {
		stay->task = dict_copy(copier, DICT_TASK, stay->task);
		stay->stack = dict_copy(copier, DICT_STACK, stay->stack);
	}
}

void cpu_history_renumber(struct cpu_history *history, struct dict_copier *copier)
{
	vec_for_each(cpu, &history->cpus) {
		renumber_stays(&cpu->stays, copier);
		vec_for_each(sample, &cpu->samples) {
			sample->task = dict_copy(copier, DICT_TASK, sample->task);
			sample->stack = dict_copy(copier, DICT_STACK, sample->stack);
		}
	}
	renumber_stays(&history->uninterruptible, copier);
}

static u32 find_share(struct explanation *why, u32 task, bool blocked)
{
	return id_table_add(&why->shares, (u32[]){ task, blocked });
}

static void place(struct explanation *why, u32 number, u32 stack, u64 ns)
{
	struct share *share = id_table_at(&why->shares, number);
	struct part *part;

	if (!ns)
		return;
	part = id_table_entry(&why->parts, (u32[]){ number, stack });
	part->ns += ns;
	share->ns += ns;
}

/* Each moment goes to the task's nearest sample, by the clock of its own time on a CPU. */
static void explain_stay(struct explanation *why, const struct cpu_past *cpu, u32 task, u64 from_ns,
			 u64 to_ns)
{
	u32 number = find_share(why, task, false);
	struct share *share = id_table_at(&why->shares, number);
	u64 at_ns = MIN(MAX(from_ns, cpu->samples_from_ns), to_ns);

	place(why, number, ID_NONE, at_ns - from_ns);
	for (size_t i = vec_count_below(&cpu->samples, time_ns, at_ns);
	     i < cpu->samples.len && cpu->samples.at[i].time_ns < to_ns; i++) {
		const struct past_sample *sample = &cpu->samples.at[i];
		u64 gap_ns = share->unplaced_ns + sample->time_ns - at_ns;
		u64 earlier_ns = share->last_stack == ID_NONE ? 0 : gap_ns / 2;

		if (sample->task != task || sample->time_ns < at_ns)
			continue;
		place(why, number, share->last_stack, earlier_ns);
		place(why, number, sample->stack, gap_ns - earlier_ns);
		share->last_stack = sample->stack;
		share->unplaced_ns = 0;
		at_ns = sample->time_ns;
	}
	share->unplaced_ns += to_ns - at_ns;
}

static void explain_idle(struct explanation *why, u64 from_ns, u64 to_ns)
{
	from_ns = MAX(from_ns, why->history->idle_from_ns);
	if (from_ns < to_ns)
		place(why, find_share(why, ID_NONE, false), ID_NONE, to_ns - from_ns);
}

static void explain_cpu(struct explanation *why, u32 number, u64 at_ns, u64 to_ns)
{
	const struct cpu_past *cpu;

	if (number >= why->history->cpus.len) {
		explain_idle(why, at_ns, to_ns);
		return;
	}
	cpu = &why->history->cpus.at[number];
	at_ns = MAX(at_ns, cpu->stays_from_ns);
	for (size_t i = vec_count_up_to(&cpu->stays, end_ns, at_ns);
	     i < cpu->stays.len && cpu->stays.at[i].start_ns < to_ns; i++) {
		const struct stay *stay = &cpu->stays.at[i];
		u64 until_ns = MIN(stay->end_ns, to_ns);

		if (MAX(stay->start_ns, at_ns) >= until_ns)
			continue;
		explain_idle(why, at_ns, MAX(stay->start_ns, at_ns));
		explain_stay(why, cpu, stay->task, MAX(stay->start_ns, at_ns), until_ns);
		at_ns = until_ns;
	}
	explain_idle(why, at_ns, to_ns);
}

static int compare_pieces(const void *left, const void *right)
{
	const struct piece *a = left, *b = right;

	return COMPARE(a->stay->start_ns, b->stay->start_ns) ?:
		       COMPARE(b->stay->end_ns, a->stay->end_ns);
}

/* Follows the thread from CPU to CPU. While it is runnable, it waits for the one that it gets. */
static void explain_run(struct explanation *why, const struct span *run)
{
	const struct cpu_history *history = why->history;
	VEC(struct piece) pieces = {};
	u64 at_ns = run->start_ns;

	for (int cpu = -1; cpu < (int)history->cpus.len; cpu++) {
		const stay_vec *stays = cpu < 0 ? &history->uninterruptible :
						  &history->cpus.at[cpu].stays;

		for (size_t i = cpu < 0 ? 0 : vec_count_up_to(stays, end_ns, at_ns); i < stays->len;
		     i++) {
			const struct stay *stay = &stays->at[i];

			if (stay->start_ns < run->end_ns && stay->task == run->task)
				vec_push(&pieces, (struct piece){ stay, cpu });
			else if (stay->start_ns >= run->end_ns && cpu >= 0)
				break;
		}
	}
	vec_sort(&pieces, compare_pieces);
	vec_for_each(piece, &pieces) {
		u64 until_ns = MIN(piece->stay->end_ns, run->end_ns);

		/* Where the first piece is forgotten, so is what the thread did before the next. */
		if (piece->cpu < 0 || at_ns == run->start_ns)
			at_ns = MAX(at_ns, piece->stay->start_ns);
		if (at_ns >= until_ns)
			continue;
		if (piece->cpu < 0)
			place(why, find_share(why, run->task, true), piece->stay->stack,
			      until_ns - at_ns);
		else
			explain_cpu(why, piece->cpu, at_ns, until_ns);
		at_ns = until_ns;
	}
	if (at_ns > run->start_ns)
		explain_cpu(why, run->cpu, at_ns, run->end_ns);
	vec_free(&pieces);
}

static int compare_parts(const void *left, const void *right)
{
	const struct part *a = left, *b = right;

	return COMPARE(b->share_ns, a->share_ns)   ?:
		       COMPARE(a->share, b->share) ?:
						     COMPARE(a->order, b->order);
}

/*
 * Joins neighbours of one share that are no longer than @grain_ns together. Either's stack stands for
 * both, by a draw in proportion to their times, so no stack gains on average. Returns what is left.
 */
static u32 join_parts(struct part *parts, u32 count, u64 grain_ns, u64 *seed)
{
	struct part *last = parts;

	for (u32 i = 1; i < count; i++) {
		if (parts[i].share != last->share || last->ns + parts[i].ns > grain_ns ||
		    last - parts + 1 + count - i <= WAITS_MAX_MEANWHILE) {
			*++last = parts[i];
			continue;
		}
		last->ns += parts[i].ns;
		*seed = *seed * 6364136223846793005ULL + 1442695040888963407ULL;
		if ((*seed >> 16) % last->ns < parts[i].ns)
			last->stack = parts[i].stack;
	}
	return last - parts + 1;
}

/* Tasks keep their exact times. Of too many tasks, those with the least are left out. */
static u32 thin_parts(struct part *parts, u32 count, u64 seed)
{
	u64 grain_ns = parts->share_ns / (2 * WAITS_MAX_MEANWHILE) + 4;

	for (u32 i = 1, shares = 1; i < count && count > WAITS_MAX_MEANWHILE; i++)
		if (parts[i].share != parts[i - 1].share && ++shares > MAX_SHARES)
			count = i;
	for (; count > WAITS_MAX_MEANWHILE; grain_ns += MIN(grain_ns / 4, U64_MAX - grain_ns))
		count = join_parts(parts, count, grain_ns, &seed);
	return count;
}

static void list_parts(struct explanation *why, struct long_wait *wait)
{
	struct part *parts = (struct part *)why->parts.entries;
	u32 count = why->parts.len;

	for (u32 i = 0; i < count; i++) {
		parts[i].share_ns = ((struct share *)id_table_at(&why->shares, parts[i].share))->ns;
		parts[i].order = i;
	}
	qsort(parts, count, sizeof(*parts), compare_parts);
	count = thin_parts(parts, count, wait->span.start_ns);
	for (u32 i = 0; i < count; i++) {
		const struct share *share = id_table_at(&why->shares, parts[i].share);

		vec_push(&wait->meanwhile, (struct meanwhile){ share->task, parts[i].stack,
							       parts[i].ns, share->blocked });
	}
}

void cpu_history_explain(const struct cpu_history *history, struct long_wait *wait)
{
	const struct span *span = &wait->span;
	struct explanation why = { .history = history };

	id_table_init(&why.shares, 2 * sizeof(u32), sizeof(struct share));
	id_table_init(&why.parts, 2 * sizeof(u32), sizeof(struct part));
	if (context_is_wait(span->context))
		explain_cpu(&why, span->cpu, span->start_ns, span->end_ns);
	else
		explain_run(&why, span);
	for (u32 i = 0; i < why.shares.len; i++) {
		const struct share *share = id_table_at(&why.shares, i);

		place(&why, i, share->last_stack, share->unplaced_ns);
	}
	if (why.parts.len)
		list_parts(&why, wait);
	id_table_free(&why.shares);
	id_table_free(&why.parts);
}
