// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <unistd.h>

#include "elf/symtab.h"
#include "record/framer.h"
#include "track/jit.h"

#define CALL_CACHE_BITS 9

/* A new stack is mostly calls that have been met before. */
struct call {
	u64 offset;
	u32 binary;
	u32 caller;
	u32 stack;
};

struct framer {
	struct dict *dict;
	struct images *images;
	struct kernel *kernel;
	struct jit *jit;
	struct symtab vdso;
	u64 vdso_address; /* of its start, at link time */
	u32 kernel_binary; /* 0 until it is needed */
	u32 unknown_binary;
	bool vdso_read;
	bool omit_offsets;
	bool modules_checked; /* during this batch */
	bool names_changed;
	struct call calls[1 << CALL_CACHE_BITS];
};

struct framer *framer_new(struct dict *dict, struct images *images, struct kernel *kernel)
{
	struct framer *framer = mem_new(struct framer);

	framer->dict = dict;
	framer->images = images;
	framer->kernel = kernel;
	framer->jit = jit_new();
	framer->unknown_binary = dict_add_binary(dict, "[unknown]", "");
	return framer;
}

void framer_free(struct framer *framer)
{
	symtab_free(&framer->vdso);
	jit_free(framer->jit);
	free(framer);
}

void framer_omit_offsets(struct framer *framer)
{
	framer->omit_offsets = true;
}

static void check_modules(struct framer *framer)
{
	framer->modules_checked = true;
	framer->names_changed |= kernel_refresh(framer->kernel);
}

void framer_begin_batch(struct framer *framer)
{
	framer->modules_checked = false;
	if (framer->kernel && kernel_has_news(framer->kernel))
		check_modules(framer);
	framer->names_changed |= jit_refresh(framer->jit);
}

bool framer_names_changed(struct framer *framer)
{
	bool changed = framer->names_changed;

	framer->names_changed = false;
	return changed;
}

u32 framer_binary(struct framer *framer, u32 pid, struct mapping *mapping)
{
	if (!mapping)
		return framer->unknown_binary;
	if (!mapping->cookie) {
		char *name = mapping_name(mapping);

		mapping->cookie = dict_add_binary(framer->dict, name,
						  images_identify(framer->images, pid, mapping));
		free(name);
	}
	return mapping->cookie;
}

static void read_vdso(struct framer *framer, u32 pid, const struct mapping *mapping)
{
	int fd = images_open(framer->images, pid, mapping);
	struct elf elf;

	framer->vdso_read = true;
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
static const char *find_in_vdso(struct framer *framer, u32 pid, struct mapping *mapping, u64 offset)
{
	/* A 64-bit process has it beside its stack, far above 4 GiB. */
	size_t word_bytes = mapping->start > U32_MAX ? sizeof(u64) : sizeof(u32);

	if (strcmp(mapping->path, "[vdso]") != 0 ||
	    images_number(framer->images, pid, mapping, word_bytes) != IMAGE_VDSO)
		return NULL;
	if (!framer->vdso_read)
		read_vdso(framer, pid, mapping);
	return symtab_find(&framer->vdso, framer->vdso_address + offset);
}

static u32 user_frame(struct framer *framer, u32 pid, struct mapping *mapping, u64 address)
{
	u32 binary = framer_binary(framer, pid, mapping);
	struct dict *dict = framer->dict;
	const char *name = NULL;
	u64 offset = address;

	if (mapping && !dict_binary(dict, binary).identity)
		name = jit_find(framer->jit, pid, mapping, address);
	if (name)
		return dict_add_named_frame(dict, dict_add_binary(dict, "[jit]", ""), name);

	/* With no file, only the vDSO and its like have a start that means anything. */
	if (mapping && mapping->inode) {
		offset = address - mapping->start + mapping->offset;
	} else if (mapping && *mapping->path == '[') {
		offset = address - mapping->start;
		name = find_in_vdso(framer, pid, mapping, offset);
	}
	return name ? dict_add_named_frame(dict, binary, name) :
		      dict_add_offset_frame(dict, binary, offset);
}

u32 framer_user_stack(struct framer *framer, u32 caller, u32 pid, struct mapping *mapping,
		      u64 address)
{
	u32 binary = mapping && mapping->inode ? mapping->cookie : ID_NONE, stack;
	u64 offset = binary ? address - mapping->start + mapping->offset : 0;
	u32 hash = ((u32)offset + (caller << 16) + caller) * 0x9e3779b1U;
	struct call *call = &framer->calls[hash >> (32 - CALL_CACHE_BITS)];

	if (binary && call->binary == binary && call->offset == offset && call->caller == caller)
		return call->stack;
	stack = dict_add_stack(framer->dict, caller, user_frame(framer, pid, mapping, address));
	/* Code in a file that could not be read may yet get a name from a JIT's map. */
	if (binary && dict_binary(framer->dict, binary).identity)
		*call = (struct call){ offset, binary, caller, stack };
	return stack;
}

/* A module is announced only after its code has begun to run. */
static struct kernel_place find_in_kernel(struct framer *framer, u64 address, u64 time_ns,
					  struct span *span)
{
	struct kernel_place place = { .identity = "", .base = "0", .offset = address };

	if (!framer->kernel)
		return place;
	place = kernel_find(framer->kernel, address, time_ns, span);
	if (place.function || place.module || framer->modules_checked)
		return place;
	check_modules(framer);
	return kernel_find(framer->kernel, address, time_ns, span);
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

u32 framer_kernel(struct framer *framer, u64 address, u64 time_ns, struct span *span)
{
	struct kernel_place place = find_in_kernel(framer, address, time_ns, span);
	struct frame frame = { .kind = FRAME_NAMED, .binary = kernel_binary(framer, &place) };

	if (!place.function)
		return dict_add_offset_frame(framer->dict, frame.binary, place.offset);
	frame.name = dict_add_string(framer->dict, place.function);
	if (!framer->omit_offsets) {
		frame.offset_high = place.offset >> 32;
		frame.offset_low = (u32)place.offset;
	}
	return table_add(&framer->dict->tables[DICT_FRAME], &frame);
}

u64 framer_kernel_function(struct framer *framer, u64 address)
{
	return (unsigned long)find_in_kernel(framer, address, U64_MAX - 1, &(struct span){})
		.function;
}
