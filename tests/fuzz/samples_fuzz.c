// SPDX-License-Identifier: GPL-2.0
/*
 * A batch of the module's records, through the walk of their stacks to a window's rows. The one
 * process has mapped every specimen, so that a stack's words can lead to real rules.
 */
#include <elf.h>
#include <string.h>

#include "fuzz.h"
#include "record/attribute.h"
#include "unwind/walker.h"

#define MAPPING_BYTES 0x10000
#define KERNEL_TEXT 0xc0000000
#define STACK_POINTER 0x7f000000
#define STACK_WORDS 12

static VEC(struct mapping) mappings;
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
	vec_for_each(path, &specimens)
		if (strstr(*path, ".so"))
			vec_push(&mappings,
				 fuzz_mapping(*path, (mappings.len + 1) * MAPPING_BYTES));
}

static struct tracker *start_process(void)
{
	struct tracker *tracker = tracker_new();

	tracker_exec(tracker, 0, FUZZ_PID, "app");
	vec_for_each(mapping, &mappings)
		tracker_map(tracker, FUZZ_PID, mapping);
	tracker_map(tracker, FUZZ_PID, &(struct mapping){ 0x1000, 0x2000, .path = "//anon" });
	tracker_map(tracker, FUZZ_PID, &(struct mapping){ 0x2000, 0x3000, .path = "[sigpage]" });
	tracker_map(tracker, FUZZ_PID,
		    &(struct mapping){ 0x3000, 0x4000, .inode = 1, .since_ns = 100,
				       .path = "gone" });
	return tracker;
}

static void check_rows(const struct window *window, const struct dict *dict, size_t taken)
{
	u64 samples = 0;

	for (u32 i = 0; i < window->rows.len; i++) {
		const struct row *row = window_row(window, i);

		fuzz_check(row->key.event < window->events.len && row->key.context <= CONTEXT_IDLE);
		fuzz_check(row->key.stack >= ID_FIRST_FREE &&
			   row->key.stack < dict->tables[DICT_STACK].len);
		samples += row->samples;
	}
	/* One of a group counts for each of its events. */
	fuzz_check(samples >= taken);
}

void fuzz_one(const u8 *data, size_t len)
{
	struct attributor *attributor;
	struct tracker *tracker;
	struct lessons lessons;
	struct window window;
	struct dict dict;
	size_t taken;

	set_up();
	tracker = start_process();
	dict_init(&dict);
	window_init(&window);
	for (int i = 0; i < 3; i++)
		vec_push(&window.events, (struct window_event){});
	attributor = attributor_new(tracker, kernel, &dict, &window);
	attributor_expect_stacks(attributor, 1);
	walker_distrust(attributor_walker(attributor), FUZZ_PID, 100);

	/* libFuzzer's copy of the input comes from malloc(), and so is aligned as a batch is. */
	taken = attributor_add(attributor, 0, data, len);
	/* Again from the cache, and then as the collector takes them. */
	taken += attributor_add(attributor, 0, data, len);
	attributor_slice(attributor, 50, 100);
	attributor_reset(attributor);
	taken += attributor_add(attributor, 1, data, len);
	check_rows(&window, &dict, taken);

	lessons = walker_take_lessons(attributor_walker(attributor));
	vec_free(&lessons.rules);
	attributor_free(attributor);
	window_free(&window);
	dict_free(&dict);
	tracker_free(tracker);
}

static void put_sample(bytes *batch, enum fieldprof_context context, u64 ip, const bytes *sections)
{
	struct fieldprof_sample sample = {
		sizeof(sample) + sections->len, 0, context, 1000, FUZZ_PID, FUZZ_PID, 200, .ip = ip,
	};

	put_raw(batch, &sample, sizeof(sample));
	put_raw(batch, sections->at, sections->len);
}

/* Counts and frames are both a header, a 32-bit field and 64-bit values. */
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
		.space = 1,
		.data_bytes = STACK_WORDS * word_bytes,
		.word_bytes = word_bytes,
		.key = ip | FIELDPROF_KEY_INTERRUPTED,
		.registers = { STACK_POINTER, STACK_POINTER + 16, STACK_POINTER + 16, caller },
	};

	put_raw(sections, &stack, sizeof(stack));
	for (int i = 0; i < STACK_WORDS; i++)
		put_raw(sections, elf->is_64 ? (void *)&caller : &(u32){ caller }, word_bytes);
}

static void seed_batch(const struct elf *elf, u64 ip, u64 caller)
{
	const u64 kernel_frames[] = { FIELDPROF_FRAME_LINK, KERNEL_TEXT + 0x48, KERNEL_TEXT + 0x50,
				      FIELDPROF_FRAME_INTERRUPTED, 0xbf000010 };
	bytes batch = {}, sections = {};

	put_sample(&batch, FIELDPROF_CONTEXT_USER, ip, &sections);
	put_section(&sections, FIELDPROF_SECTION_USER_FRAMES, 0, (u64[]){ ip, caller }, 2);
	put_sample(&batch, FIELDPROF_CONTEXT_USER, ip, &sections);
	sections.len = 0;
	put_section(&sections, FIELDPROF_SECTION_COUNTS, 0x5, (u64[]){ 1000, 700 }, 2);
	put_section(&sections, FIELDPROF_SECTION_KERNEL_FRAMES, 0, kernel_frames,
		    ARRAY_SIZE(kernel_frames));
	put_stack(&sections, elf, ip, caller);
	put_sample(&batch, FIELDPROF_CONTEXT_KERNEL, KERNEL_TEXT + 8, &sections);
	fuzz_seed(batch.at, batch.len);
	vec_free(&sections);
	vec_free(&batch);
}

/* Stops at the first places that a call returns to, which only the rules can tell. */
static void seed_returns(struct rulebook *book, struct mapping mapping, const struct elf *elf)
{
	struct question question = { .pid = FUZZ_PID, .is_return = true };
	int found = 0;

	for (question.address = mapping.start; question.address < mapping.end && found < 4;
	     question.address++) {
		if (!rulebook_ask(book, &mapping, &question)->rule.kind)
			continue;
		seed_batch(elf, question.address, question.address);
		found++;
	}
	fuzz_check(found);
}

void fuzz_make_seeds(void)
{
	struct rulebook *book;
	struct images images;

	set_up();
	images_init(&images);
	book = rulebook_new(&images);
	vec_for_each(mapping, &mappings) {
		bytes file = fuzz_read(mapping->path);
		struct elf elf;

		fuzz_check(elf_open(&elf, fuzz_file(file.at, file.len)->fd));
		seed_returns(book, *mapping, &elf);
		elf_close(&elf);
		vec_free(&file);
	}
	rulebook_free(book);
	images_free(&images);
}
