// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <unistd.h>

#include "base/units.h"
#include "profile/window.h"
#include "resolve/backlog.h"
#include "resolve/cpu_budget.h"
#include "resolve/resolver.h"
#include "resolve/stacks.h"

#define NOINLINE __attribute__((noinline))
/* Copying so many stacks costs about as much as making a few tables. */
#define WORTHWHILE_SAMPLES 1500
/* A file that the source could not name within this time will not be named. */
#define NAMELESS_NS (2 * FIELDPROF_HOLD_MS * NS_PER_MS)
#define ASK_AGAIN_NS (20 * NS_PER_MS)
/* For tables that no sample needs, but the next run may. */
#define COMPLETION_NS (2 * NS_PER_S)

_Static_assert((int)CONTEXT_USER == FIELDPROF_CONTEXT_USER &&
		       (int)CONTEXT_KERNEL == FIELDPROF_CONTEXT_KERNEL &&
		       (int)CONTEXT_SOFTIRQ == FIELDPROF_CONTEXT_SOFTIRQ &&
		       (int)CONTEXT_HARDIRQ == FIELDPROF_CONTEXT_HARDIRQ &&
		       (int)CONTEXT_IDLE == FIELDPROF_CONTEXT_IDLE,
	       "a sample's context is stored as it comes");

/* The task that samples from one CPU are of. */
struct cpu_task {
	struct fieldprof_task task;
	u32 id; /* 0 until it is needed */
};

struct resolver {
	struct resolver_config config;
	struct dict dict;
	struct files *files;
	struct table_store *tables; /* NULL without stacks */
	unsigned int nr_events;
	u32 own_pid; /* whose user stack is not walked; U32_MAX without stacks */
	VEC(struct cpu_task) cpus;
	u32 context_tasks[CONTEXT_IDLE + 1]; /* for work that is no task's own */

	struct backlog backlog;
	bool has_work;
	bool is_hurrying; /* until no sample waits */
	struct cpu_budget budget;
	u64 now_ns; /* as of the last work */
	u64 due_ns;
	struct framer framer;
};

static void start_dict(struct resolver *resolver)
{
	struct dict *dict = &resolver->dict;

	dict_init(dict);
	resolver->context_tasks[CONTEXT_SOFTIRQ] =
		dict_add_task(dict, "[softirq]", "[softirq]", 0, 0);
	resolver->context_tasks[CONTEXT_HARDIRQ] =
		dict_add_task(dict, "[hardirq]", "[hardirq]", 0, 0);
	resolver->context_tasks[CONTEXT_IDLE] = dict_add_task(dict, "[idle]", "[idle]", 0, 0);
}

struct resolver *resolver_new(const struct resolver_config *config)
{
	struct resolver *resolver = mem_new(struct resolver);
	struct table_store_config tables = {
		.folder = config->tables.folder,
		.folder_bytes = config->tables.folder_bytes,
		.memory_bytes = config->tables.memory_bytes,
	};

	resolver->config = *config;
	resolver->files = files_new(config->stacks ? &tables : NULL);
	resolver->tables = files_tables(resolver->files);
	resolver->own_pid = config->stacks ? (u32)getpid() : U32_MAX;
	resolver->due_ns = U64_MAX;
	start_dict(resolver);
	resolver->framer.dict = &resolver->dict;
	resolver->framer.files = resolver->files;
	resolver->framer.kernel = config->kernel;
	resolver->framer.omits_offsets = config->omits_kernel_offsets;
	framer_init(&resolver->framer);
	cpu_budget_init(&resolver->budget, clock_ns(CLOCK_MONOTONIC),
			clock_ns(CLOCK_PROCESS_CPUTIME_ID));
	return resolver;
}

void resolver_free(struct resolver *resolver)
{
	if (!resolver)
		return;
	backlog_free(&resolver->backlog);
	framer_free(&resolver->framer);
	files_free(resolver->files);
	dict_free(&resolver->dict);
	vec_free(&resolver->cpus);
	free(resolver);
}

void resolver_set_source(struct resolver *resolver, struct source *source, unsigned int nr_events)
{
	resolver->nr_events = nr_events;
	resolver->cpus.len = 0;
	files_set_source(resolver->files, source);
	framer_forget(&resolver->framer);
}

struct dict *resolver_dict(struct resolver *resolver)
{
	return &resolver->dict;
}

void resolver_renew_dict(struct resolver *resolver)
{
	dict_free(&resolver->dict);
	start_dict(resolver);
	vec_for_each(cpu, &resolver->cpus)
		cpu->id = ID_NONE;
	framer_forget(&resolver->framer);
}

static NOINLINE u32 add_task(struct resolver *resolver, const struct fieldprof_task *task)
{
	char comm[FIELDPROF_COMM_BYTES] = "", process[FIELDPROF_COMM_BYTES] = "";
	bool omit = resolver->config.omits_task_ids;

	memcpy(comm, task->comm, sizeof(comm) - 1);
	memcpy(process, task->process, sizeof(process) - 1);
	return dict_add_task(&resolver->dict, comm, process, omit ? 0 : task->pid,
			     omit ? 0 : task->tid);
}

static inline u32 task_of(struct resolver *resolver, struct cpu_task *task, u8 context)
{
	if (resolver->context_tasks[context])
		return resolver->context_tasks[context];
	if (!task->id)
		task->id = add_task(resolver, &task->task);
	return task->id;
}

static void hand_over_counts(struct sample_sink *sink, struct resolved_sample *resolved,
			     const struct fieldprof_counts *counts)
{
	const __u64 *growth = counts->growth;

	resolved->period = 0;
	for (u32 events = counts->events; events; events &= events - 1) {
		resolved->event = __builtin_ctz(events);
		resolved->count = *growth++;
		sink->take(sink, resolved);
	}
}

static inline void hand_over(struct resolver *resolver, int cpu, struct cpu_task *task,
			     const struct fieldprof_sample *sample, u32 stack,
			     const struct fieldprof_counts *counts)
{
	struct sample_sink *sink = resolver->config.sink;
	struct resolved_sample resolved = {
		.time_ns = sample->time_ns,
		.period = sample->period,
		.task = task_of(resolver, task, sample->context),
		.stack = stack,
		.cpu = cpu,
		.event = sample->event,
		.context = sample->context,
	};

	if (counts)
		hand_over_counts(sink, &resolved, counts);
	else
		sink->take(sink, &resolved);
}

/* Returns false if it has to wait for the framer's @pending. */
static bool resolve(struct resolver *resolver, int cpu, struct cpu_task *task,
		    const struct fieldprof_sample *sample, const struct sections *sections,
		    bool is_impatient)
{
	struct framer *framer = &resolver->framer;
	u32 stack;

	framer->task = &task->task;
	framer->is_impatient = is_impatient;
	stack = stack_of_sample(framer, sample, sections, task->task.pid == resolver->own_pid);
	framer->is_impatient = false;
	if (stack)
		hand_over(resolver, cpu, task, sample, stack, sections->counts);
	return stack;
}

/* The copy may be too short for the walk, which the source's own walk would not be. */
static bool is_cut_short(const struct sections *sections)
{
	return sections->user && sections->stack &&
	       sections->stack->data_bytes > FIELDPROF_MAX_STACK_BYTES * 3 / 4;
}

static void add_to_backlog(struct resolver *resolver, int cpu, const struct cpu_task *task,
			   const struct fieldprof_sample *sample, const struct sections *sections)
{
	struct backlog *backlog = &resolver->backlog;
	struct waiting_sample *waiting = backlog_add(backlog, sample);

	waiting->pending = resolver->framer.pending;
	waiting->cpu = cpu;
	waiting->since_ns = 0;
	waiting->task = task->task;
	if (backlog->samples.len >= WORTHWHILE_SAMPLES || is_cut_short(sections) ||
	    backlog->bytes > resolver->config.tables.memory_bytes / 2)
		resolver->is_hurrying = true;
}

static NOINLINE bool add_any(struct resolver *resolver, int cpu, struct cpu_task *task,
			     const struct fieldprof_sample *sample)
{
	bool is_full = resolver->backlog.bytes > resolver->config.tables.memory_bytes;
	struct sections sections;

	if (!sections_find(&sections, sample) ||
	    (sections.counts ? (u64)sections.counts->events >> resolver->nr_events :
			       !sample->period))
		return false;
	if (sections.task)
		*task = (struct cpu_task){ *sections.task, ID_NONE };
	/* A copy of a stack may wait for long. Any other sample is small, and waits only for a name. */
	if (!resolve(resolver, cpu, task, sample, &sections, is_full && sections.stack)) {
		add_to_backlog(resolver, cpu, task, sample, &sections);
		resolver->has_work = true;
	}
	resolver->has_work |= sections.stack != NULL;
	return true;
}

/* Nearly every sample is of user code, with no section or with a whole stack. Else returns ID_NONE. */
static inline u32 usual_stack(struct resolver *resolver, const struct fieldprof_sample *sample)
{
	const struct fieldprof_frames *frames = (const void *)(sample + 1);

	if (sample->context != FIELDPROF_CONTEXT_USER || !sample->period)
		return ID_NONE;
	if (sample->size == sizeof(*sample))
		return resolver->config.stacks ?
			       ID_NONE :
			       framer_user_call(&resolver->framer, ID_NONE, sample->ip);
	if (frames->section.kind != FIELDPROF_SECTION_USER_FRAMES ||
	    frames->section.bytes != sample->size - sizeof(*sample) ||
	    frames->end != FIELDPROF_WALK_WHOLE || frames_count(frames) > FIELDPROF_MAX_USER_FRAMES)
		return ID_NONE;
	return stack_of_frames(&resolver->framer, ID_NONE, frames->at, frames_count(frames));
}

size_t resolver_add(struct resolver *resolver, int cpu, const void *records, size_t len)
{
	const struct fieldprof_sample *sample = records;
	struct cpu_task *task;
	size_t count = 0;

	if (cpu < 0 || cpu >= CPUSET_MAX)
		return 0;
	task = vec_reach(&resolver->cpus, cpu);
	resolver->framer.task = &task->task;
	framer_begin_batch(&resolver->framer);
	for (; len >= sizeof(*sample); count++) {
		u32 stack;

		if (sample->size < sizeof(*sample) || sample->size > len ||
		    sample->size % sizeof(u64) || sample->event >= resolver->nr_events ||
		    sample->context > CONTEXT_IDLE)
			break;
		stack = usual_stack(resolver, sample);
		if (stack)
			hand_over(resolver, cpu, task, sample, stack, NULL);
		else if (!add_any(resolver, cpu, task, sample))
			break;
		len -= sample->size;
		sample = (const void *)((const u8 *)sample + sample->size);
	}
	return count;
}

static bool resolve_waiting(struct resolver *resolver, struct waiting_sample *waiting,
			    bool is_impatient)
{
	struct cpu_task task = { waiting->task, ID_NONE };
	struct sections sections;

	sections_find(&sections, &waiting->sample);
	return resolve(resolver, waiting->cpu, &task, &waiting->sample, &sections, is_impatient);
}

static bool retry(void *context, struct waiting_sample *waiting)
{
	struct resolver *resolver = context;
	const bool *before = waiting->pending;

	if (*before)
		return false;
	if (resolve_waiting(resolver, waiting, false))
		return true;
	waiting->pending = resolver->framer.pending;
	if (waiting->pending != before)
		return false;
	/* The source has been asked in vain. */
	waiting->since_ns = waiting->since_ns ?: resolver->now_ns;
	return resolver->now_ns - waiting->since_ns > NAMELESS_NS &&
	       resolve_waiting(resolver, waiting, true);
}

static bool give_up(void *context, struct waiting_sample *waiting)
{
	return resolve_waiting(context, waiting, true);
}

void resolver_give_up(struct resolver *resolver)
{
	resolver->has_work |= resolver->backlog.samples.len > 0;
	backlog_retry(&resolver->backlog, give_up, resolver);
}

static void note_time(struct resolver *resolver, bool was_work)
{
	if (resolver->config.tables.pace == TABLES_WITHIN_BUDGET)
		cpu_budget_note(&resolver->budget, clock_ns(CLOCK_MONOTONIC),
				clock_ns(CLOCK_PROCESS_CPUTIME_ID), was_work);
}

static bool has_time(const struct resolver *resolver)
{
	return resolver->config.tables.pace != TABLES_WITHIN_BUDGET ||
	       cpu_budget_allows(&resolver->budget);
}

/* Does all that is cheap, until nothing more comes of it. Returns whether a file is still nameless. */
static bool fetch(struct resolver *resolver, bool has_news)
{
	struct files *files = resolver->files;
	bool was_busy;

	do {
		bool asks = files_are_pending(files);

		has_news |= files_open_pending(files) > 0;
		while (resolver->tables && has_time(resolver) &&
		       table_store_load(resolver->tables)) {
			note_time(resolver, true);
			has_news = true;
		}
		if (has_news || asks)
			backlog_retry(&resolver->backlog, retry, resolver);
		for (was_busy = has_news; has_time(resolver) && files_offer_table(files);
		     was_busy = true)
			note_time(resolver, true);
		has_news = false;
	} while (was_busy);
	return files_are_pending(files);
}

static bool may_make(const struct resolver *resolver)
{
	if (resolver->config.tables.pace == TABLES_WITHIN_BUDGET)
		return cpu_budget_allows(&resolver->budget);
	return resolver->is_hurrying;
}

void resolver_work(struct resolver *resolver, bool in_haste)
{
	struct table_store *tables = resolver->tables;
	bool has_news = false, samples_wait;

	if (!resolver->has_work)
		return;
	resolver->now_ns = clock_ns(CLOCK_MONOTONIC);
	resolver->is_hurrying |= in_haste;
	note_time(resolver, false);
	if (tables && may_make(resolver) && table_store_due_ns(tables) <= resolver->now_ns) {
		has_news = table_store_make(tables);
		note_time(resolver, true);
	}
	resolver->due_ns = fetch(resolver, has_news) ? resolver->now_ns + ASK_AGAIN_NS : U64_MAX;

	samples_wait = resolver->backlog.samples.len;
	resolver->is_hurrying &= samples_wait;
	resolver->has_work = samples_wait || resolver->due_ns != U64_MAX || !has_time(resolver);
	if (!samples_wait)
		files_trim(resolver->files);
	if (!tables)
		return;
	if (!samples_wait && files_source_has_tables(resolver->files))
		table_store_unload_cached(tables);
	table_store_rest(tables, samples_wait);
	resolver->has_work |= table_store_due_ns(tables) != U64_MAX;
	if (may_make(resolver))
		resolver->due_ns = MIN(resolver->due_ns, table_store_due_ns(tables));
}

u64 resolver_due_ns(const struct resolver *resolver)
{
	return resolver->due_ns;
}

void resolver_check_modules(struct resolver *resolver)
{
	framer_check_modules(&resolver->framer);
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
