// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>

#include "box/little_endian.h"
#include "box/names.h"
#include "box/old_files.h"
#include "profile/ancestry.h"
#include "resolve/stack_copy_walk.h"
#include "resolve/stacks.h"

/* For the frames of a module or a file whose description is gone. No kernel has code there. */
#define LOST_ADDRESS 0x100
#define LOST_FILE FIELDPROF_FIRST_FILE

struct box_names {
	const struct box_run *run;
	const struct box_kinship *kinship;
	struct frame_interner interner;
	/* Those whose addresses are meant now. Others may have had the same ones at other times. */
	VEC(const struct box_object *) modules;
	struct fieldprof_frames *kernel_frames;
	struct fieldprof_frames *user_frames;

	/* The texts of the last place. */
	char module[sizeof((struct fieldprof_box_object){}.name) + 1];
	char identity[IDENTITY_BYTES];
	char function[sizeof((struct fieldprof_box_symbol){}.name) + sizeof(CUT_MARK)];
};

static u64 offset_in(const struct box_object *module, u64 address)
{
	return address - from_le64(module->stored.address);
}

static bool holds(const struct box_object *module, u64 address)
{
	return offset_in(module, address) < from_le64(module->stored.bytes);
}

static const char *stored_function(struct box_names *names, u32 module, u64 offset)
{
	const struct fieldprof_box_symbol *symbol = box_run_symbol(names->run, module, (s64)offset);

	if (!symbol || !*symbol->name)
		return NULL;
	snprintf(names->function, sizeof(names->function), "%.*s%s", (int)sizeof(symbol->name),
		 symbol->name, symbol->name[sizeof(symbol->name) - 1] ? CUT_MARK : "");
	return names->function;
}

static struct kernel_place place_in_module(struct box_names *names, const struct box_object *module,
					   u64 address)
{
	const struct fieldprof_box_object *stored = &module->stored;
	struct kernel_place place = {
		.module = names->module,
		.identity = names->identity,
		.base = stored->flags & FIELDPROF_BOX_MODULE_INIT ? ".init.text" : NULL,
		.offset = offset_in(module, address),
	};

	memcpy(names->module, stored->name, sizeof(stored->name));
	box_object_build_id(stored, names->identity);
	place.function = stored_function(names, module->id, place.offset);
	if (!place.function && !place.base && names->kinship->kernel)
		place.function =
			kernel_find_in_module(names->kinship->kernel, place.identity, place.offset);
	return place;
}

/* The running kernel has all names, and numbers namesakes as it does in the ordinary windows. */
static struct kernel_place find_place(struct frame_interner *interner, u64 address)
{
	struct box_names *names = container_of(interner, struct box_names, interner);
	const struct box_kinship *kinship = names->kinship;
	u64 offset = address - from_le64(names->run->header->anchor);
	struct kernel_place place = { .identity = kinship->kernel_identity,
				      .base = "schedule",
				      .offset = offset };

	if (address <= LOST_ADDRESS)
		return (struct kernel_place){ .module = "unknown", .identity = "" };
	vec_for_each(module, &names->modules)
		if (holds(*module, address))
			return place_in_module(names, *module, address);
	if (kinship->kernel)
		place = kernel_find_built_in(kinship->kernel, kinship->anchor + offset);
	place.function = place.function ?: stored_function(names, 0, offset);
	return place;
}

/* From now on @address lies in @owner or, if that is NULL, in no module. */
static void claim(struct box_names *names, const struct box_object *owner, u64 address)
{
	bool is_new = owner, has_changed = false;

	for (size_t i = names->modules.len; i--;) {
		if (names->modules.at[i] == owner) {
			is_new = false;
		} else if (holds(names->modules.at[i], address)) {
			names->modules.at[i] = names->modules.at[--names->modules.len];
			has_changed = true;
		}
	}
	if (is_new)
		vec_push(&names->modules, owner);
	if (is_new || has_changed)
		frame_interner_forget(&names->interner);
}

static u64 kernel_entry(struct box_names *names, const struct box_frame *frame)
{
	u64 anchor = from_le64(names->run->header->anchor), address;
	const struct box_object *module = NULL;

	if (frame->place == FIELDPROF_BOX_AFTER_ANCHOR) {
		address = anchor + frame->value;
	} else if (frame->place == FIELDPROF_BOX_BEFORE_ANCHOR) {
		address = anchor - frame->value;
	} else if (frame->place >= FIELDPROF_BOX_OBJECT) {
		module = box_run_object(names->run, 0, frame->place - FIELDPROF_BOX_OBJECT);
		if (!module || !(module->stored.flags & FIELDPROF_BOX_MODULE))
			return LOST_ADDRESS;
		address = from_le64(module->stored.address) + frame->value;
	} else {
		return MIN(frame->value, LOST_ADDRESS);
	}
	claim(names, module, address);
	return address;
}

/* The interner's number for a file, whose ID holds only within one feed. */
static u32 number_file(struct box_names *names, u32 id)
{
	const struct box_run *run = names->run;
	const struct box_object *object, *first;
	struct user_file *file;

	if (id && id < FIELDPROF_FIRST_FILE)
		return id;
	object = box_run_object(run, from_le32(run->block.header.feed), id);
	if (!object || object->stored.flags & FIELDPROF_BOX_MODULE)
		return LOST_FILE;
	first = id_table_at(&run->objects, 0);
	file = files_find(names->interner.files, LOST_FILE + 1 + (object - first));
	if (!file->path)
		file->path = box_file_find(&object->stored, names->kinship->is_new_firmware,
					   file->identity);
	return file->id;
}

static u64 user_entry(struct box_names *names, const struct box_frame *frame)
{
	if (frame->place >= FIELDPROF_BOX_OBJECT)
		return fieldprof_frame(number_file(names, frame->place - FIELDPROF_BOX_OBJECT),
				       frame->value);
	return (frame->value & FIELDPROF_FRAME_ADDRESS) |
	       (frame->place == FIELDPROF_BOX_GENERATED ? FIELDPROF_FRAME_GENERATED : 0);
}

/* Returns NULL if there was no walk. */
static const struct fieldprof_frames *end_frames(struct fieldprof_frames *frames, size_t count,
						 u8 end)
{
	frames->section.bytes = sizeof(*frames) + count * sizeof(*frames->at);
	frames->end = end;
	return end == FIELDPROF_BOX_NOT_WALKED ? NULL : frames;
}

static const struct fieldprof_frames *rebuild_user_frames(struct box_names *names,
							  const struct box_sample *sample)
{
	struct fieldprof_frames *frames = names->user_frames;
	size_t count = sample->nr_user;
	u8 end = sample->user_end;

	if (!count)
		return NULL;
	for (size_t i = 0; i < count; i++)
		frames->at[i] = user_entry(names, &sample->frames[sample->nr_kernel + i]);
	/* Then the last frame is both a true one, and where the walk stopped. */
	if (end == FIELDPROF_WALK_GOES_ON || (end != FIELDPROF_WALK_WHOLE && count == 1)) {
		frames->at[count] = frames->at[count - 1];
		count++;
	}
	if (!end_frames(frames, count, end))
		return NULL;
	if (end == FIELDPROF_WALK_GOES_ON)
		frames->end = WALK_NO_TABLE;
	return frames;
}

u32 box_names_stack(struct box_names *names)
{
	const struct box_sample *sample = &names->run->block.sample;
	struct sections sections = { .user = rebuild_user_frames(names, sample) };
	struct fieldprof_sample rebuilt = { .context = sample->context,
					    .ip = names->user_frames->at[0] };

	if (sample->nr_kernel) {
		rebuilt.ip = kernel_entry(names, sample->frames);
		for (size_t i = 1; i < sample->nr_kernel; i++)
			names->kernel_frames->at[i - 1] = kernel_entry(names, &sample->frames[i]);
		sections.kernel =
			end_frames(names->kernel_frames, sample->nr_kernel - 1, sample->kernel_end);
	}
	return stack_of_sample(&names->interner, &rebuilt, &sections, false);
}

u32 box_names_task(struct box_names *names)
{
	static const char contexts[][10] = { "[softirq]", "[hardirq]", "[idle]" };
	const struct box_sample *sample = &names->run->block.sample;
	const struct box_task *named = sample->task;
	struct dict *dict = names->interner.dict;
	struct task task;

	if (sample->context >= FIELDPROF_CONTEXT_SOFTIRQ) {
		const char *name = contexts[sample->context - FIELDPROF_CONTEXT_SOFTIRQ];

		return dict_add_task(dict, name, name, 0, 0);
	}
	if (!named)
		return ID_NONE;
	task = (struct task){
		.comm = dict_add_string(dict, named->comm),
		.process = dict_add_string(dict, named->process),
		.pid = named->pid,
		.tid = named->tid,
		.ancestry = ancestry_add(dict, dict_add_string(dict, CUT_MARK), named->process),
	};
	return id_table_add(&dict->tables[DICT_TASK], &task);
}

/* The interner takes a vDSO's names from the running kernel's, if the file has an identity. */
static void add_pathless_files(struct box_names *names)
{
	for (u32 id = FIELDPROF_FILE_VDSO_32; id <= LOST_FILE; id++) {
		struct user_file *file = files_find(names->interner.files, id);

		file->path = mem_strdup(id == LOST_FILE ? "[unknown]" : "[vdso]");
		if (id != LOST_FILE && names->kinship->kernel)
			strcpy(file->identity, "same");
	}
}

static struct fieldprof_frames *frames_new(size_t count)
{
	return mem_zalloc(1, sizeof(struct fieldprof_frames) + count * sizeof(u64));
}

struct box_names *box_names_new(const struct box_run *run, const struct box_kinship *kinship,
				struct dict *dict)
{
	static const struct fieldprof_task no_task;
	struct box_names *names = mem_new(struct box_names);

	names->run = run;
	names->kinship = kinship;
	names->kernel_frames = frames_new(BOX_MAX_KERNEL_FRAMES);
	names->user_frames = frames_new(BOX_MAX_USER_FRAMES + 1);
	names->interner.dict = dict;
	names->interner.files = files_new(NULL);
	names->interner.find_old_place = find_place;
	names->interner.task = &no_task;
	frame_interner_init(&names->interner);
	add_pathless_files(names);
	return names;
}

void box_names_free(struct box_names *names)
{
	frame_interner_free(&names->interner);
	files_free(names->interner.files);
	vec_free(&names->modules);
	free(names->kernel_frames);
	free(names->user_frames);
	free(names);
}
