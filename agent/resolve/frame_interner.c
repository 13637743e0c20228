// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <unistd.h>

#include "base/units.h"
#include "resolve/frame_interner.h"
#include "track/jit.h"

/*
 * In place of a caller, for an entry that gives a frame and not a stack. No stack has such an ID.
 */
#define FRAME_OF_PROCESS(pid) (~(u32)(pid))
#define FRAME_OF_KERNEL FRAME_OF_PROCESS(0)

/* Such a caller is no stack's ID and stands for no process, so these match nothing. */
static void forget_calls(struct frame_interner *interner)
{
	memset(interner->calls, 0x80, sizeof(*interner->calls) << FRAME_INTERNER_CACHE_BITS);
}

void frame_interner_init(struct frame_interner *interner)
{
	interner->jit = jit_new();
	id_table_init(&interner->kernel_roles, sizeof(u32), sizeof(struct kernel_role));
	id_table_init(&interner->kernel_calls, sizeof(struct kernel_call),
		      sizeof(struct kernel_call));
	interner->calls =
		mem_resize(NULL, 1 << FRAME_INTERNER_CACHE_BITS, sizeof(*interner->calls));
	forget_calls(interner);
}

void frame_interner_free(struct frame_interner *interner)
{
	symtab_free(&interner->vdso);
	jit_free(interner->jit);
	free(interner->calls);
	id_table_free(&interner->kernel_roles);
	id_table_free(&interner->kernel_calls);
}

void frame_interner_forget(struct frame_interner *interner)
{
	forget_calls(interner);
	memset(interner->binaries, 0, sizeof(interner->binaries));
	files_forget_binaries(interner->files);
	interner->kernel_binary = ID_NONE;
	id_table_clear(&interner->kernel_roles);
	id_table_clear(&interner->kernel_calls);
}

static void note_change(struct frame_interner *interner, bool changed)
{
	if (!changed)
		return;
	interner->kernel_changed_ns = clock_ns(CLOCK_MONOTONIC);
	forget_calls(interner);
}

static void check_modules(struct frame_interner *interner)
{
	interner->modules_checked = true;
	note_change(interner, kernel_refresh(interner->kernel));
}

void frame_interner_glance_at_modules(struct frame_interner *interner)
{
	note_change(interner, interner->kernel && kernel_glance(interner->kernel));
}

void frame_interner_begin_batch(struct frame_interner *interner)
{
	interner->modules_checked = interner->news_checked = false;
	if (jit_refresh(interner->jit))
		forget_calls(interner);
}

void frame_interner_begin_kernel(struct frame_interner *interner, u64 time_ns)
{
	interner->time_ns = time_ns;
	if (!interner->news_checked && interner->kernel && kernel_has_news(interner->kernel))
		check_modules(interner);
	interner->news_checked = true;
}

static bool is_vdso(const struct user_file *file)
{
	return file->id == FIELDPROF_FILE_VDSO_32 || file->id == FIELDPROF_FILE_VDSO_64;
}

static u32 file_binary(struct frame_interner *interner, struct user_file *file)
{
	if (!file->path) {
		interner->pending = &file->is_awaited;
		return file->is_awaited && interner->wait_limit != WAITS_FOR_NOTHING ?
			       ID_NONE :
			       dict_add_binary(interner->dict, "[unknown]", "");
	}
	if (!file->binary)
		file->binary = dict_add_binary(interner->dict, file->path,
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

u32 frame_interner_user_binary(struct frame_interner *interner, u64 frame)
{
	if (frame & FIELDPROF_FRAME_IN_FILE)
		return file_binary(interner,
				   files_find(interner->files, fieldprof_frame_file(frame)));
	if (kernel_helper_at(frame))
		return dict_add_binary(interner->dict, "[vectors]", "");
	return dict_add_binary(interner->dict,
			       frame & FIELDPROF_FRAME_GENERATED ? "[anon]" : "[unknown]", "");
}

static void read_vdso(struct frame_interner *interner, const struct user_file *file)
{
	int fd = files_reopen(interner->files, file->id);
	struct elf elf;

	interner->vdso_is_read = true;
	if (fd < 0)
		return;
	if (elf_open(&elf, fd)) {
		if (elf_code_address(&elf, 0, &interner->vdso_address))
			symtab_load(&interner->vdso, &elf);
		elf_close(&elf);
	}
	close(fd);
}

/* No reader has the file, so its names are stored. */
static const char *find_in_vdso(struct frame_interner *interner, const struct user_file *file,
				u32 offset)
{
	const char *name;

	if (!is_vdso(file) || !*file->identity)
		return NULL;
	if (!interner->vdso_is_read)
		read_vdso(interner, file);
	name = symtab_find(&interner->vdso, interner->vdso_address + offset);
	if (name)
		return name;
	/*
	 * A thread in a system call shows the address after it, which here is the function's end.
	 */
	name = symtab_find(&interner->vdso, interner->vdso_address + offset - 1);
	return name && strstr(name, "sigreturn") ? name : NULL;
}

static struct known_binary *known_binary(struct frame_interner *interner, u64 frame)
{
	return &interner->binaries[(u32)(frame >> 32) * 0x9e3779b1U >>
				   (32 - FRAME_INTERNER_BINARY_BITS)];
}

static u32 frame_outside_files(struct frame_interner *interner, u64 frame)
{
	const struct fieldprof_task *task = interner->task;
	struct known_call *known =
		frame_interner_known_call(interner, FRAME_OF_PROCESS(task->pid), frame);
	u64 address = frame & FIELDPROF_FRAME_ADDRESS;
	struct dict *dict = interner->dict;
	const char *name = NULL;

	if (known->place == frame && known->caller == FRAME_OF_PROCESS(task->pid))
		return known->id;
	if (kernel_helper_at(frame))
		return dict_add_named_frame(dict, frame_interner_user_binary(interner, frame),
					    kernel_helper_at(frame));
	if (frame & FIELDPROF_FRAME_GENERATED && !interner->find_old_place)
		name = jit_find(interner->jit, task->pid, task->started_ns, address);
	*known = (struct known_call){
		frame, FRAME_OF_PROCESS(task->pid),
		name ? dict_add_named_frame(dict, dict_add_binary(dict, "[jit]", ""), name) :
		       dict_add_offset_frame(dict, frame_interner_user_binary(interner, frame),
					     address)
	};
	return known->id;
}

static NOINLINE u32 add_unusual_call(struct frame_interner *interner, u32 caller, u64 frame)
{
	struct dict *dict = interner->dict;
	struct user_file *file;
	const char *name;
	u32 binary, stack;

	if (!(frame & FIELDPROF_FRAME_IN_FILE))
		return dict_add_stack(dict, caller, frame_outside_files(interner, frame));
	file = files_find(interner->files, fieldprof_frame_file(frame));
	binary = file->binary ?: file_binary(interner, file);
	if (!binary)
		return ID_NONE;
	if (file->binary && !is_vdso(file)) {
		known_binary(interner, frame)->file = frame >> 32;
		known_binary(interner, frame)->binary = binary;
	}
	name = find_in_vdso(interner, file, (u32)frame);
	stack = name ? dict_add_stack(dict, caller, dict_add_named_frame(dict, binary, name)) :
		       dict_add_offset_call(dict, caller, binary, (u32)frame);
	if (file->binary)
		*frame_interner_known_call(interner, caller, frame) =
			(struct known_call){ frame, caller, stack };
	return stack;
}

u32 frame_interner_add_user_call(struct frame_interner *interner, struct known_call *call,
				 u32 caller, u64 frame)
{
	const struct known_binary *known = known_binary(interner, frame);

	if (known->file != frame >> 32 || !known->binary)
		return add_unusual_call(interner, caller, frame);
	call->place = frame;
	call->caller = caller;
	call->id = dict_add_offset_call(interner->dict, caller, known->binary, (u32)frame);
	return call->id;
}

/* A module is announced only after its code has begun to run. */
static struct kernel_place find_in_kernel(struct frame_interner *interner, u64 address)
{
	struct kernel_place place = { .identity = "", .base = "0", .offset = address };

	if (interner->find_old_place)
		return interner->find_old_place(interner, address);
	if (!interner->kernel)
		return place;
	place = kernel_find(interner->kernel, address, interner->time_ns);
	if (place.function || place.module || interner->modules_checked)
		return place;
	check_modules(interner);
	return kernel_find(interner->kernel, address, interner->time_ns);
}

static u32 kernel_binary(struct frame_interner *interner, const struct kernel_place *place)
{
	char *path;
	u32 binary;

	if (!place->module && interner->kernel_binary)
		return interner->kernel_binary;
	path = mem_printf("[%s]%s%s", place->module ?: "kernel", place->base ? "@" : "",
			  place->base ?: "");
	binary = dict_add_binary(interner->dict, path, place->identity);
	free(path);
	if (!place->module)
		interner->kernel_binary = binary;
	return binary;
}

static u32 add_kernel_frame(struct frame_interner *interner, u64 address)
{
	struct kernel_place place = find_in_kernel(interner, address);
	struct frame frame = { .kind = FRAME_NAMED, .binary = kernel_binary(interner, &place) };

	if (!place.function)
		return dict_add_offset_frame(interner->dict, frame.binary, place.offset);
	frame.name = dict_add_string(interner->dict, place.function);
	if (!interner->omits_offsets) {
		frame.offset_high = place.offset >> 32;
		frame.offset_low = (u32)place.offset;
	}
	return id_table_add(&interner->dict->tables[DICT_FRAME], &frame);
}

/* What is cached holds since the modules last changed. */
static u32 remember(struct frame_interner *interner, u32 caller, u64 address, u32 id)
{
	if (interner->time_ns >= interner->kernel_changed_ns)
		*frame_interner_known_call(interner, caller, address) =
			(struct known_call){ address, caller, id };
	return id;
}

u32 frame_interner_kernel_frame(struct frame_interner *interner, u64 address)
{
	const struct known_call *known =
		frame_interner_known_call(interner, FRAME_OF_KERNEL, address);

	if (known->place == address && known->caller == FRAME_OF_KERNEL &&
	    interner->time_ns >= interner->kernel_changed_ns)
		return known->id;
	return remember(interner, FRAME_OF_KERNEL, address, add_kernel_frame(interner, address));
}

u32 frame_interner_add_kernel_call(struct frame_interner *interner, u32 caller, u64 address)
{
	return remember(interner, caller, address,
			dict_add_stack(interner->dict, caller,
				       frame_interner_kernel_frame(interner, address)));
}
