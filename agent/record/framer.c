// SPDX-License-Identifier: GPL-2.0
#include "record/framer.h"

struct framer {
	struct dict *dict;
	struct images *images;
	struct kernel *kernel;
	u32 kernel_binary;
	u32 unknown_binary;
	bool modules_checked; /* during this batch */
	bool names_changed;
};

struct framer *framer_new(struct dict *dict, struct images *images, struct kernel *kernel)
{
	struct framer *framer = mem_new(struct framer);

	*framer = (struct framer){ .dict = dict, .images = images, .kernel = kernel };
	framer->kernel_binary =
		dict_add_binary(dict, "[kernel]", kernel ? kernel_identity(kernel) : "");
	framer->unknown_binary = dict_add_binary(dict, "[unknown]", "");
	return framer;
}

void framer_free(struct framer *framer)
{
	free(framer);
}

void framer_begin_batch(struct framer *framer)
{
	framer->modules_checked = false;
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

u32 framer_user(struct framer *framer, u32 pid, struct mapping *mapping, u64 address)
{
	u64 offset = address;

	/* With no file, only the vDSO and its like have a start that means anything. */
	if (mapping && mapping->inode)
		offset = address - mapping->start + mapping->offset;
	else if (mapping && *mapping->path == '[')
		offset = address - mapping->start;
	return dict_add_offset_frame(framer->dict, framer_binary(framer, pid, mapping), offset);
}

static const char *find_in_kernel(struct framer *framer, u64 address, const char **module)
{
	const char *name = framer->kernel ? kernel_find(framer->kernel, address, module) : NULL;

	if (name || !framer->kernel || framer->modules_checked)
		return name;
	framer->modules_checked = true;
	if (!kernel_refresh(framer->kernel))
		return NULL;
	framer->names_changed = true;
	return kernel_find(framer->kernel, address, module);
}

u32 framer_kernel(struct framer *framer, u64 address)
{
	const char *module = NULL, *name = find_in_kernel(framer, address, &module);
	u32 binary = framer->kernel_binary;

	if (!name)
		return dict_add_offset_frame(framer->dict, binary, address);
	if (module) {
		char *path = mem_printf("[%s]", module);

		binary = dict_add_binary(framer->dict, path, "");
		free(path);
	}
	return dict_add_named_frame(framer->dict, binary, name);
}

u64 framer_kernel_function(struct framer *framer, u64 address)
{
	const char *module;

	return (unsigned long)find_in_kernel(framer, address, &module);
}
