// SPDX-License-Identifier: GPL-2.0
#include <elf.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "source/perf_stacks.h"
#include "source/perf_waiter.h"

#define STAT_FIELDS_FROM_NAME_TO_CPU 37
#define TRIAL_MS 100
#define MAX_HUNG_PROCESSES 8
#define LOST_LINK 1 /* UNWIND_LOST_LR, as 0 would say that there is no caller */

static u64 number_after(const char *status, const char *key)
{
	const char *line = strstr(status, key);

	return line ? strtoull(line + strlen(key), NULL, 10) : 0;
}

static enum fieldprof_thread_state state_of(char letter)
{
	switch (letter) {
	case 'R':
		return FIELDPROF_THREAD_RUNNABLE;
	case 'D':
		return FIELDPROF_THREAD_UNINTERRUPTIBLE;
	case 'I':
	case 'P':
		return FIELDPROF_THREAD_IDLE;
	case 'Z':
	case 'X':
		return FIELDPROF_THREAD_DEAD;
	default:
		return FIELDPROF_THREAD_SLEEPING;
	}
}

static char *thread_text(u32 tid, const char *name)
{
	return file_kernel_text("/proc/%u/task/%u/%s", tid, tid, name);
}

bool perf_waiter_find(struct perf_waiter *waiter, u32 tid)
{
	char *status = thread_text(tid, "status"), *stat = thread_text(tid, "stat");
	const char *name_end = status && stat ? strrchr(stat, ')') : NULL, *cpu = name_end;

	for (int i = 0; cpu && i < STAT_FIELDS_FROM_NAME_TO_CPU; i++)
		cpu = strchr(cpu + 1, ' ');
	if (cpu)
		*waiter = (struct perf_waiter){
			.origin = { number_after(status, "\nTgid:"), tid,
				    clock_ns(CLOCK_MONOTONIC) },
			.state = state_of(name_end[2]),
			.cpu = (int)strtol(cpu, NULL, 10),
			.nr_switches = number_after(status, "\nvoluntary_ctxt_switches:") +
				       number_after(status, "\nnonvoluntary_ctxt_switches:"),
		};
	free(stat);
	free(status);
	return cpu;
}

static struct kallsyms *take_all(void *table, const char *module)
{
	return table;
}

static const char *name_of(const struct kallsyms *table, const struct kallsym *symbol)
{
	return symbol->is_code ? table->names.at + symbol->name : "";
}

static int compare_names(const void *a, const void *b, void *table)
{
	return strcmp(name_of(table, a), name_of(table, b));
}

/* Returns 0 unless exactly one function has that name. */
static u64 address_of(struct perf_waiter_symbols *symbols, const char *name)
{
	struct kallsyms *table = &symbols->table;
	size_t first = 0, end;

	if (!symbols->is_read) {
		kallsyms_read("", take_all, table);
		if (table->symbols.len)
			qsort_r(table->symbols.at, table->symbols.len, sizeof(struct kallsym),
				compare_names, table);
		symbols->is_read = true;
	}
	for (end = table->symbols.len; first < end;) {
		size_t middle = first + (end - first) / 2;

		if (strcmp(name_of(table, &table->symbols.at[middle]), name) < 0)
			first = middle + 1;
		else
			end = middle;
	}
	while (end < table->symbols.len && !strcmp(name_of(table, &table->symbols.at[end]), name))
		end++;
	return *name && end == first + 1 ? table->symbols.at[first].address : 0;
}

void perf_waiter_symbols_free(struct perf_waiter_symbols *symbols)
{
	kallsyms_free(&symbols->table);
	array_for_each(pids, symbols->tried)
		vec_free(pids);
	*symbols = (struct perf_waiter_symbols){};
}

/* "[<0>] name+0x1c/0x80" from the file `stack`, or "name" from `wchan`. Returns 0 if in doubt. */
static u64 parse_return_address(struct perf_waiter_symbols *symbols, char *line)
{
	char *offset = *line == '[' ? strchrnul(line, ' ') : line;
	const char *name;
	u64 address;

	offset += *offset == ' ';
	name = strsep(&offset, "+");
	address = address_of(symbols, name);
	/* With no offset, it stands for a call at the function's very start. */
	return address ? address + (offset ? strtoul(offset, NULL, 16) : 2) : 0;
}

/* PowerPC's @stack begins with a stale word, so it counts only from the function that waits. */
static char *find_function(char *stack, const char *wchan)
{
	char *pattern = mem_printf("] %s+", wchan), *last = NULL;

	for (char *at = stack; (at = strstr(at, pattern)); at++)
		last = at + strlen("] ");
	free(pattern);
	return last;
}

static void add_kernel_frames(u32 tid, struct perf_waiter_symbols *symbols,
			      struct fieldprof_sample *sample)
{
	struct fieldprof_frames *frames = (void *)((u8 *)sample + sample->size);
	char *text = thread_text(tid, "stack"), *wchan = thread_text(tid, "wchan");
	char *stack = text && wchan && *wchan != '0' ? find_function(text, wchan) : text;
	char *rest = stack ?: wchan;
	u64 address = rest ? parse_return_address(symbols, strsep(&rest, "\n")) : 0;
	size_t count = 0;

	if (address) {
		sample->ip = (address & ~1ULL) - 1;
		while (rest && count < FIELDPROF_MAX_KERNEL_FRAMES &&
		       (address = parse_return_address(symbols, strsep(&rest, "\n"))))
			frames->at[count++] = address;
		*frames = (struct fieldprof_frames){
			{ FIELDPROF_SECTION_KERNEL_FRAMES, sizeof(*frames) + count * sizeof(u64) },
			.end = stack && address && !rest ? FIELDPROF_WALK_WHOLE :
							   FIELDPROF_WALK_NO_RULE,
		};
		sample->size += frames->section.bytes;
	}
	free(wchan);
	free(text);
}

/* Returns how many bytes it has read. */
static size_t read_part(u32 tid, const char *name, void *buffer, size_t bytes, u64 offset)
{
	char *path = mem_printf("/proc/%u/task/%u/%s", tid, tid, name);
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t len = fd < 0 ? 0 : pread(fd, buffer, bytes, (off_t)offset);

	if (fd >= 0)
		close(fd);
	free(path);
	return MAX(len, 0);
}

/* The file `syscall` ends with sp and pc. The walk stops where it needs any other register. */
static const struct fieldprof_stack *add_user_stack(u32 tid, struct fieldprof_sample *sample)
{
	struct fieldprof_stack *stack = (void *)((u8 *)sample + sample->size);
	char *call = thread_text(tid, "syscall");
	u8 ident[EI_NIDENT] = {};
	u64 sp = 0, pc = 0;

	for (const char *at = call; at && (at = strchr(at + 1, ' '));) {
		sp = pc;
		pc = strtoull(at, NULL, 16);
	}
	free(call);
	if (!pc || !read_part(tid, "exe", ident, sizeof(ident), 0))
		return NULL;
	*stack = (struct fieldprof_stack){
		.section.kind = FIELDPROF_SECTION_STACK,
		.word_bytes = ident[EI_CLASS] == ELFCLASS64 ? sizeof(u64) : sizeof(u32),
		.interrupted = true,
		.pc = pc,
		.registers[FIELDPROF_SP] = sp,
		.registers[FIELDPROF_LR] = LOST_LINK,
		/* What sleeps in clone() is the parent. */
		.anchors[0] = true,
	};
	stack->data_bytes = read_part(tid, "mem", stack->data, PERF_STACK_BYTES, sp);
	if (stack->data_bytes < PERF_STACK_BYTES)
		stack->asked_bytes = PERF_STACK_BYTES;
	stack->section.bytes = sizeof(*stack) + (stack->data_bytes + 7U) / 8 * 8;
	sample->size += stack->section.bytes;
	return stack;
}

static bool has_stayed(const struct perf_waiter *waiter)
{
	struct perf_waiter after;

	return perf_waiter_find(&after, waiter->origin.tid) && after.state == waiter->state &&
	       after.nr_switches == waiter->nr_switches;
}

const struct fieldprof_stack *perf_waiter_add_stacks(const struct perf_waiter *waiter,
						     struct perf_waiter_symbols *symbols,
						     struct fieldprof_sample *sample)
{
	const struct fieldprof_sample bare = *sample;
	const struct fieldprof_stack *stack;

	if (waiter->state == FIELDPROF_THREAD_RUNNABLE || waiter->state == FIELDPROF_THREAD_DEAD)
		return NULL;
	add_kernel_frames(waiter->origin.tid, symbols, sample);
	stack = add_user_stack(waiter->origin.tid, sample);
	if (has_stayed(waiter))
		return stack;
	*sample = bare;
	return NULL;
}

/* Reading takes the process's mmap lock, and only a fatal signal ends that wait. So a child tries. */
static bool try_memory(u32 tid)
{
	bool answers = false;
	int ends[2];
	pid_t child;

	if (pipe2(ends, O_CLOEXEC))
		return false;
	child = fork();
	if (!child) {
		read_part(tid, "mem", &answers, sizeof(answers), 0);
		_exit(0);
	}
	close(ends[1]);
	if (child > 0) {
		answers = poll(&(struct pollfd){ .fd = ends[0] }, 1, TRIAL_MS) == 1;
		kill(child, SIGKILL);
		waitpid(child, NULL, 0);
	}
	close(ends[0]);
	return answers;
}

static bool memory_answers(struct perf_waiter_symbols *symbols, const struct perf_origin *origin)
{
	bool answers;

	array_for_each(pids, symbols->tried)
		vec_for_each(pid, pids)
			if (*pid == origin->pid)
				return pids - symbols->tried;
	answers = symbols->tried[false].len < MAX_HUNG_PROCESSES && try_memory(origin->tid);
	vec_push(&symbols->tried[answers], origin->pid);
	return answers;
}

struct found_record {
	struct fieldprof_sample sample;
	struct fieldprof_switch found;
	struct fieldprof_task task;
	u8 stacks[PERF_STACKS_MAX_BYTES + PERF_NAMING_MAX_BYTES];
};

int perf_waiter_describe(struct perf_naming *naming, struct perf_waiter_symbols *symbols, u32 tid,
			 enum thread_detail detail, struct fieldprof_sample **record)
{
	const struct fieldprof_stack *stack;
	struct fieldprof_sample *sample;
	struct perf_waiter waiter;
	struct found_record *all;

	if (!naming || !perf_waiter_find(&waiter, tid))
		return -ESRCH;
	if (waiter.state == FIELDPROF_THREAD_RUNNABLE)
		return -EBUSY;
	perf_naming_follow(naming);
	all = mem_resize(NULL, 1, sizeof(*all));
	*record = sample = &all->sample;
	*sample = (struct fieldprof_sample){ offsetof(struct found_record, stacks),
					     .context = FIELDPROF_CONTEXT_KERNEL,
					     .time_ns = waiter.origin.time_ns };
	all->found = (struct fieldprof_switch){ { FIELDPROF_SECTION_SWITCH, sizeof(all->found) },
						FIELDPROF_SWITCH_FOUND,
						.state = waiter.state };
	all->task = perf_naming_task(naming, &waiter.origin);
	if (detail == THREAD_STATE)
		return 0;
	add_kernel_frames(tid, symbols, sample);
	stack = detail == THREAD_STACKS || memory_answers(symbols, &waiter.origin) ?
			add_user_stack(tid, sample) :
			NULL;
	if (stack)
		sample->size += perf_naming_mappings(naming, &waiter.origin, stack->pc,
						     (void *)((u8 *)all + sample->size));
	return has_stayed(&waiter) ? 0 : -EBUSY;
}
