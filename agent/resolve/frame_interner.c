// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <unistd.h>

#include "base/units.h"
#include "resolve/frame_interner.h"
#include "track/jit.h"

/* In place of a caller, for an entry that gives a frame and not a stack. No stack has such an ID. */
#define FRAME_OF_PROCESS(pid) (~(u32)(pid))
#define FRAME_OF_KERNEL FRAME_OF_PROCESS(0)

/* Such a caller is no stack's ID and stands for no process, so these match nothing. */
static void forget_calls(struct framer *framer)
{
	memset(framer->calls, 0x80, sizeof(*framer->calls) << FRAMER_CACHE_BITS);
}

void framer_init(struct framer *framer)
{
	framer->jit = jit_new();
	table_init(&framer->kernel_roles, sizeof(u32), sizeof(struct kernel_role));
	table_init(&framer->kernel_calls, sizeof(struct kernel_call), sizeof(struct kernel_call));
	framer->calls = mem_resize(NULL, 1 << FRAMER_CACHE_BITS, sizeof(*framer->calls));
	forget_calls(framer);
}

void framer_free(struct framer *framer)
{
	symtab_free(&framer->vdso);
	jit_free(framer->jit);
	free(framer->calls);
	table_free(&framer->kernel_roles);
	table_free(&framer->kernel_calls);
}

void framer_forget(struct framer *framer)
{
	forget_calls(framer);
	memset(framer->binaries, 0, sizeof(framer->binaries));
	files_forget_binaries(framer->files);
	framer->kernel_binary = ID_NONE;
	table_clear(&framer->kernel_roles);
	table_clear(&framer->kernel_calls);
}

static void note_change(struct framer *framer, bool changed)
{
	if (!changed)
		return;
	framer->kernel_changed_ns = clock_ns(CLOCK_MONOTONIC);
	forget_calls(framer);
}

static void check_modules(struct framer *framer)
{
	framer->modules_checked = true;
	note_change(framer, kernel_refresh(framer->kernel));
}

void framer_glance_at_modules(struct framer *framer)
{
	note_change(framer, framer->kernel && kernel_glance(framer->kernel));
}

void framer_begin_batch(struct framer *framer)
{
	framer->modules_checked = framer->news_checked = false;
	if (jit_refresh(framer->jit))
		forget_calls(framer);
}

void framer_begin_kernel(struct framer *framer, u64 time_ns)
{
	framer->time_ns = time_ns;
	if (!framer->news_checked && framer->kernel && kernel_has_news(framer->kernel))
		check_modules(framer);
	framer->news_checked = true;
}

static bool is_vdso(const struct user_file *file)
{
	return file->id == FIELDPROF_FILE_VDSO_32 || file->id == FIELDPROF_FILE_VDSO_64;
}

static u32 file_binary(struct framer *framer, struct user_file *file)
{
	if (!file->path) {
		framer->pending = &file->is_awaited;
		return file->is_awaited && framer->patience != WAITS_FOR_NOTHING ?
			       ID_NONE :
			       dict_add_binary(framer->dict, "[unknown]", "");
	}
	if (!file->binary)
		file->binary = dict_add_binary(framer->dict, file->path,
					       is_vdso(file) ? "" : file->identity);
	return file->binary;
}

/* Or NULL. */
static const char *kernel_helper_at(u64 frame)
{
	if (frame < FIELDPROF_KUSER_CMPXCHG64 || frame >= FIELDPROF_KUSER_END)
		return NULL;
	return frame < FIELDPROF_KUSER_MEMORY_BARRIER ? "__kuser_cmpxchg64" :
	       frame < FIELDPROF_KUSER_CMPXCHG	      ? "__kuser_memory_barrier" :
	       frame < FIELDPROF_KUSER_GET_TLS	      ? "__kuser_cmpxchg" :
							"__kuser_get_tls";
}

u32 framer_user_binary(struct framer *framer, u64 frame)
{
	if (frame & FIELDPROF_FRAME_IN_FILE)
		return file_binary(framer, files_find(framer->files, fieldprof_frame_file(frame)));
	if (kernel_helper_at(frame))
		return dict_add_binary(framer->dict, "[vectors]", "");
	return dict_add_binary(framer->dict,
			       frame & FIELDPROF_FRAME_GENERATED ? "[anon]" : "[unknown]", "");
}

static void read_vdso(struct framer *framer, const struct user_file *file)
{
	int fd = files_reopen(framer->files, file->id);
	struct elf elf;

	framer->vdso_is_read = true;
	if (fd < 0)
		return;
	if (elf_open(&elf, fd)) {
		if (elf_code_address(&elf, 0, &framer->vdso_address))
			symtab_load(&framer->vdso, &elf);
		elf_close(&elf);
	}
	close(fd);
}

/* No reader has the file, so its names are stored. */
static const char *find_in_vdso(struct framer *framer, const struct user_file *file, u32 offset)
{
	const char *name;

	if (!is_vdso(file) || !*file->identity)
		return NULL;
	if (!framer->vdso_is_read)
		read_vdso(framer, file);
	name = symtab_find(&framer->vdso, framer->vdso_address + offset);
	if (name)
		return name;
	/* A thread in a system call shows the address after it, which here is the function's end. */
	name = symtab_find(&framer->vdso, framer->vdso_address + offset - 1);
	return name && strstr(name, "sigreturn") ? name : NULL;
}

static struct known_binary *known_binary(struct framer *framer, u64 frame)
{
	return &framer->binaries[(u32)(frame >> 32) * 0x9e3779b1U >> (32 - FRAMER_BINARY_BITS)];
}

static u32 frame_outside_files(struct framer *framer, u64 frame)
{
	const struct fieldprof_task *task = framer->task;
	struct known_call *known = framer_known_call(framer, FRAME_OF_PROCESS(task->pid), frame);
	u64 address = frame & FIELDPROF_FRAME_ADDRESS;
	struct dict *dict = framer->dict;
	const char *name = NULL;

	if (known->place == frame && known->caller == FRAME_OF_PROCESS(task->pid))
		return known->id;
	if (kernel_helper_at(frame))
		return dict_add_named_frame(dict, framer_user_binary(framer, frame),
					    kernel_helper_at(frame));
	if (frame & FIELDPROF_FRAME_GENERATED)
		name = jit_find(framer->jit, task->pid, task->started_ns, address);
	*known = (struct known_call){
		frame, FRAME_OF_PROCESS(task->pid),
		name ? dict_add_named_frame(dict, dict_add_binary(dict, "[jit]", ""), name) :
		       dict_add_offset_frame(dict, framer_user_binary(framer, frame), address)
	};
	return known->id;
}

static __attribute__((noinline)) u32 add_unusual_call(struct framer *framer, u32 caller, u64 frame)
{
	struct dict *dict = framer->dict;
	struct user_file *file;
	const char *name;
	u32 binary, stack;

	if (!(frame & FIELDPROF_FRAME_IN_FILE))
		return dict_add_stack(dict, caller, frame_outside_files(framer, frame));
	file = files_find(framer->files, fieldprof_frame_file(frame));
	binary = file->binary ?: file_binary(framer, file);
	if (!binary)
		return ID_NONE;
	if (file->binary && !is_vdso(file)) {
		known_binary(framer, frame)->file = frame >> 32;
		known_binary(framer, frame)->binary = binary;
	}
	name = find_in_vdso(framer, file, (u32)frame);
	stack = name ? dict_add_stack(dict, caller, dict_add_named_frame(dict, binary, name)) :
		       dict_add_offset_call(dict, caller, binary, (u32)frame);
	if (file->binary)
		*framer_known_call(framer, caller, frame) =
			(struct known_call){ frame, caller, stack };
	return stack;
}

u32 framer_add_user_call(struct framer *framer, struct known_call *call, u32 caller, u64 frame)
{
	const struct known_binary *known = known_binary(framer, frame);

	if (known->file != frame >> 32 || !known->binary)
		return add_unusual_call(framer, caller, frame);
	call->place = frame;
	call->caller = caller;
	call->id = dict_add_offset_call(framer->dict, caller, known->binary, (u32)frame);
	return call->id;
}

/* A module is announced only after its code has begun to run. */
static struct kernel_place find_in_kernel(struct framer *framer, u64 address)
{
	struct kernel_place place = { .identity = "", .base = "0", .offset = address };

	if (!framer->kernel)
		return place;
	place = kernel_find(framer->kernel, address, framer->time_ns);
	if (place.function || place.module || framer->modules_checked)
		return place;
	check_modules(framer);
	return kernel_find(framer->kernel, address, framer->time_ns);
}

static u32 kernel_binary(struct framer *framer, const struct kernel_place *place)
{
	char *path;
	u32 binary;

	if (!place->module && framer->kernel_binary)
		return framer->kernel_binary;
	path = mem_printf("[%s]%s%s", place->module ?: "kernel", place->base ? "@" : "",
			  place->base ?: "");
	binary = dict_add_binary(framer->dict, path, place->identity);
	free(path);
	if (!place->module)
		framer->kernel_binary = binary;
	return binary;
}

static u32 add_kernel_frame(struct framer *framer, u64 address)
{
	struct kernel_place place = find_in_kernel(framer, address);
	struct frame frame = { .kind = FRAME_NAMED, .binary = kernel_binary(framer, &place) };

	if (!place.function)
		return dict_add_offset_frame(framer->dict, frame.binary, place.offset);
	frame.name = dict_add_string(framer->dict, place.function);
	if (!framer->omits_offsets) {
		frame.offset_high = place.offset >> 32;
		frame.offset_low = (u32)place.offset;
	}
	return table_add(&framer->dict->tables[DICT_FRAME], &frame);
}

/* What is cached holds since the modules last changed. */
static u32 remember(struct framer *framer, u32 caller, u64 address, u32 id)
{
	if (framer->time_ns >= framer->kernel_changed_ns)
		*framer_known_call(framer, caller, address) =
			(struct known_call){ address, caller, id };
	return id;
}

u32 framer_kernel_frame(struct framer *framer, u64 address)
{
	const struct known_call *known = framer_known_call(framer, FRAME_OF_KERNEL, address);

	if (known->place == address && known->caller == FRAME_OF_KERNEL &&
	    framer->time_ns >= framer->kernel_changed_ns)
		return known->id;
	return remember(framer, FRAME_OF_KERNEL, address, add_kernel_frame(framer, address));
}

u32 framer_add_kernel_call(struct framer *framer, u32 caller, u64 address)
{
	return remember(framer, caller, address,
			dict_add_stack(framer->dict, caller, framer_kernel_frame(framer, address)));
}
