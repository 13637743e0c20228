// SPDX-License-Identifier: GPL-2.0
/*
 * A batch of a source's records, through the walk of their stacks to a window's rows. The specimens
 * have the first IDs, so that a stack's words can lead to real rules.
 */
#include <errno.h>
#include <string.h>

#include "base/file.h"
#include "fuzz.h"
#include "profile/trace.h"
#include "record/sequencer.h"
#include "record/window_sink.h"
#include "resolve/sample_sections.h"
#include "unwind/table_maker.h"

#define NR_EVENTS 3
#define MAPPED_AT 0x10000
#define GENERATED_AT 0x1000
#define KERNEL_TEXT 0xc0000000
#define STACK_POINTER 0x7f000000
#define STACK_WORDS 12

static string_vec specimens;
static struct kernel *kernel;

static void set_up(void)
{
	if (kernel)
		return;
	fuzz_put("proc/kallsyms", "c0000000 T _stext\nc0000000 T schedule\nc0000040 T vfs_read\n"
				  "c0000100 T _etext\nbf000000 t can_rcv\t[can]\n");
	fuzz_put("proc/modules", "can 4096 0 - Live 0xbf000000\n");
	kernel = kernel_load(fuzz_folder());
	fuzz_specimens(&specimens);
}

/* Any other ID fails in one of the three ways. */
static int open_file(struct source *source, u32 id, char **path)
{
	if (id - FIELDPROF_FIRST_FILE < specimens.len) {
		*path = mem_strdup(specimens.at[id - FIELDPROF_FIRST_FILE]);
		return file_open_regular(*path);
	}
	if (id % 3)
		return id % 3 == 1 ? -EAGAIN : -ESTALE;
	*path = mem_strdup("gone");
	return -ENOENT;
}

static int take_table(struct source *source, u32 file, u32 part,
		      const struct fieldprof_table *table)
{
	fuzz_check(part < FIELDPROF_MAX_PARTS);
	fuzz_check(!table || fieldprof_table_is_sound(table, fieldprof_table_bytes(table)));
	return 0;
}

/* Returns their samples, and removes them. */
static u64 check_rows(struct window *window, const struct dict *dict)
{
	u64 samples = 0;

	for (u32 i = 0; i < window->rows.len; i++) {
		const struct row *row = window_row(window, i);

		fuzz_check(row->key.event < NR_EVENTS && row->key.context <= CONTEXT_IDLE);
		fuzz_check(row->key.stack >= ID_FIRST_FREE &&
			   row->key.stack < dict->tables[DICT_STACK].len);
		samples += row->samples;
	}
	id_table_clear(&window->rows);
	return samples;
}

/* A JIT's map is looked for by its process's ID, so the input may name no real process. */
static void *copy_with_own_pids(const u8 *data, size_t len)
{
	u8 *copy = memcpy(mem_zalloc(len ?: 1, 1), data, len);
	struct fieldprof_sample *sample;
	struct sections sections;

	for (size_t at = 0; len - at >= sizeof(*sample); at += sample->size) {
		sample = (void *)(copy + at);
		if (sample->size < sizeof(*sample) || sample->size > len - at ||
		    sample->size % sizeof(u64) || !sections_find(&sections, sample))
			break;
		if (sections.task)
			((struct fieldprof_task *)sections.task)->pid =
				FUZZ_PID + sections.task->pid % 4;
	}
	return copy;
}

/* Its records of scheduling count only here. No wait may be longer than its window. */
static void sequence(struct source *source, const void *batch, size_t len)
{
	struct sequencer *sequencer = sequencer_new(&(struct sequencer_config){
		.switches = SWITCHES_WITH_STACKS, .keeps_trace = true, .waits_room = 2 });
	struct resolver *resolver =
		resolver_new(&(struct resolver_config){ .sink = sequencer_sink(sequencer),
							.kernel = kernel,
							.stacks = true,
							.tables.memory_bytes = 8192 });
	struct window head, window;

	window_init(&head);
	resolver_set_source(resolver, source, NR_EVENTS);
	sequencer_begin(sequencer, resolver_dict(resolver), &head, 50);
	for (u64 time_ns = 150; time_ns < 400; time_ns += 100) {
		resolver_add(resolver, time_ns / 100 % 2, batch, len);
		resolver_finish(resolver);
		sequencer_add_flush(sequencer,
				    &(struct flush){ .time_ns = time_ns, .done_ns = time_ns + 60 });
		sequencer_end_window(sequencer, &head);
		fuzz_check(sequencer_next(sequencer, U64_MAX, &window));
		vec_for_each(span, &window.trace->spans)
			fuzz_check(span->start_ns < span->end_ns &&
				   span->end_ns > window.start_ns &&
				   span->end_ns <= window.end_ns && span->context < CONTEXTS);
		window_free(&window);
	}
	resolver_free(resolver);
	sequencer_free(sequencer);
	window_free(&head);
}

void fuzz_one(const u8 *data, size_t len)
{
	static const struct source_ops ops = { .open_file = open_file, .take_table = take_table };
	void *batch = copy_with_own_pids(data, len);
	struct source source = { &ops };
	struct resolver *resolver;
	struct window_sink sink;
	struct window window;
	size_t taken;
	u64 samples;

	set_up();
	window_init(&window);
	window_sink_init(&sink, &window, 0);
	resolver = resolver_new(&(struct resolver_config){ .sink = &sink.sink,
							   .kernel = kernel,
							   .stacks = true,
							   .tables.memory_bytes = 8192 });
	resolver_set_source(resolver, &source, NR_EVENTS);

	taken = resolver_add(resolver, 0, batch, len);
	resolver_finish(resolver);
	samples = check_rows(&window, resolver_dict(resolver));
	/* One of a group counts for each of its events. */
	fuzz_check(samples >= taken);

	/* Again with all files and tables at hand, and then as the collector takes them. */
	fuzz_check(resolver_add(resolver, 0, batch, len) == taken);
	resolver_give_up(resolver);
	fuzz_check(check_rows(&window, resolver_dict(resolver)) == samples);
	resolver_renew_dict(resolver);
	window_sink_init(&sink, &window, 100);
	sink.start_ns = 50;
	fuzz_check(resolver_add(resolver, 1, batch, len) == taken);
	resolver_finish(resolver);
	fuzz_check(check_rows(&window, resolver_dict(resolver)) == samples);

	resolver_free(resolver);
	window_free(&window);
	sequence(&source, batch, len);
	free(batch);
}

/* Empties @sections. */
static void put_sample(bytes *batch, enum fieldprof_context context, u64 ip, bytes *sections)
{
	struct fieldprof_sample sample = {
		sizeof(sample) + sections->len, 0, context, 1000, 200, ip
	};

	put_raw(batch, &sample, sizeof(sample));
	put_raw(batch, sections->at, sections->len);
	sections->len = 0;
}

/* Counts, frames and mappings are all a header, a 32-bit field and 64-bit values. */
static void put_section(bytes *sections, u16 kind, u32 field, const u64 *values, size_t count)
{
	struct fieldprof_frames head = { { kind, sizeof(head) + count * sizeof(*values) }, field };

	put_raw(sections, &head, sizeof(head));
	put_raw(sections, values, count * sizeof(*values));
}

/* Every word, and the link register, is @caller. */
static void put_stack(bytes *sections, const struct elf *elf, u64 ip, u64 caller)
{
	u8 word_bytes = elf->is_64 ? sizeof(u64) : sizeof(u32);
	struct fieldprof_stack stack = {
		.section = { FIELDPROF_SECTION_STACK, sizeof(stack) + STACK_WORDS * word_bytes },
		.data_bytes = STACK_WORDS * word_bytes,
		.word_bytes = word_bytes,
		.interrupted = true,
		.pc = ip,
		.registers = { STACK_POINTER, STACK_POINTER + 16, STACK_POINTER + 16, caller },
	};

	put_raw(sections, &stack, sizeof(stack));
	for (int i = 0; i < STACK_WORDS; i++)
		put_raw(sections, elf->is_64 ? (void *)&caller : &(u32){ caller }, word_bytes);
}

static void put_switches(bytes *batch, const u64 *kernel_frames, size_t count, u64 frame)
{
	bytes sections = {};

	for (int i = 0; i < 2 * FIELDPROF_SWITCH_KINDS; i++) {
		const struct fieldprof_switch what = { { FIELDPROF_SECTION_SWITCH, sizeof(what) },
						       .kind = i % FIELDPROF_SWITCH_KINDS,
						       .state = i % FIELDPROF_THREAD_STATES,
						       .thread = 1 + i % 2,
						       .since_ns = 100 + i };
		const struct fieldprof_task task = { { FIELDPROF_SECTION_TASK, sizeof(task) },
						     .form = i ? FIELDPROF_TASK_KNOWN :
								 FIELDPROF_TASK_NEW };
		size_t start = batch->len;

		put_raw(&sections, &what, sizeof(what));
		put_raw(&sections, &task, sizeof(task));
		put_section(&sections, FIELDPROF_SECTION_KERNEL_FRAMES, FIELDPROF_WALK_WHOLE,
			    kernel_frames, count);
		put_section(&sections, FIELDPROF_SECTION_USER_FRAMES, FIELDPROF_WALK_WHOLE, &frame,
			    1);
		put_sample(batch, FIELDPROF_CONTEXT_KERNEL, KERNEL_TEXT + 8, &sections);
		batch->at[start + offsetof(struct fieldprof_sample, event)] = NR_EVENTS;
	}
	vec_free(&sections);
}

static void seed_batch(const struct elf *elf, u32 id, u32 offset)
{
	const u64 kernel_frames[] = { FIELDPROF_FRAME_LINK, KERNEL_TEXT + 0x48, KERNEL_TEXT + 0x50,
				      FIELDPROF_FRAME_INTERRUPTED, 0xbf000010 };
	const u64 frame = fieldprof_frame(id, offset), address = MAPPED_AT + offset;
	const u64 generated = FIELDPROF_FRAME_GENERATED | GENERATED_AT;
	const u64 frames[] = { frame, fieldprof_frame(FIELDPROF_FILE_VDSO_64, 0x800), generated };
	const struct fieldprof_task task = { { FIELDPROF_SECTION_TASK, sizeof(task) },
					     .comm = "app" };
	bytes batch = {}, sections = {};

	put_raw(&sections, &task, sizeof(task));
	put_sample(&batch, FIELDPROF_CONTEXT_USER, frame, &sections);
	put_section(&sections, FIELDPROF_SECTION_USER_FRAMES, FIELDPROF_WALK_WHOLE, frames,
		    ARRAY_SIZE(frames));
	put_sample(&batch, FIELDPROF_CONTEXT_USER, frame, &sections);

	/* As the module sends a copy. */
	put_section(&sections, FIELDPROF_SECTION_USER_FRAMES, FIELDPROF_WALK_GOES_ON, &frame, 1);
	put_stack(&sections, elf, address, address);
	put_section(&sections, FIELDPROF_SECTION_MAPPINGS, false, (u64[]){ address, frame, 0 }, 3);
	put_sample(&batch, FIELDPROF_CONTEXT_USER, frame, &sections);

	/* As the perf source does. */
	put_section(&sections, FIELDPROF_SECTION_COUNTS, 0x5, (u64[]){ 1000, 700 }, 2);
	put_section(&sections, FIELDPROF_SECTION_KERNEL_FRAMES, FIELDPROF_WALK_WHOLE, kernel_frames,
		    ARRAY_SIZE(kernel_frames));
	put_stack(&sections, elf, address, address);
	put_section(&sections, FIELDPROF_SECTION_MAPPINGS, true,
		    (u64[]){ GENERATED_AT, generated, 0x1000, MAPPED_AT, fieldprof_frame(id, 0),
			     elf->file_bytes },
		    6);
	put_sample(&batch, FIELDPROF_CONTEXT_KERNEL, KERNEL_TEXT + 8, &sections);
	put_switches(&batch, kernel_frames, ARRAY_SIZE(kernel_frames), frame);
	fuzz_seed(batch.at, batch.len);
	vec_free(&sections);
	vec_free(&batch);
}

/* Stops at the first places that a call returns to, which only the table can tell. */
static void seed_returns(u32 id, struct code *code)
{
	struct fieldprof_table *table = table_make(code, 0, NULL);
	int found = 0;

	for (u32 at = 0; at < table->code_end && found < 4; at += 1U << table->return_shift) {
		if (!fieldprof_table_ends_call(table, at))
			continue;
		seed_batch(code_elf(code), id, at + (1U << table->return_shift));
		found++;
	}
	fuzz_check(found);
	free(table);
}

void fuzz_make_seeds(void)
{
	set_up();
	for (u32 i = 0; i < specimens.len; i++) {
		struct code *code;

		if (!strstr(specimens.at[i], ".so"))
			continue;
		code = mem_check(code_open(file_open_regular(specimens.at[i])));
		seed_returns(FIELDPROF_FIRST_FILE + i, code);
		code_close(code);
	}
}
