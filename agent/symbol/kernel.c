// SPDX-License-Identifier: GPL-2.0
#include <elf.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "symbol/kernel.h"
#include "symbol/labels.h"

#define ABSOLUTE_ANCHOR "0"

int kernel_check_file(const char *path, struct error *err)
{
	int fd = file_open_regular(path);
	struct symtab labels = {};
	struct object *object;
	bool usable;

	if (fd < 0) {
		error_describe_errno(err, "cannot read %s", path);
		return error_advise(err,
				    "Give -k the vmlinux or System.map of the kernel's build.");
	}
	close(fd);
	object = object_open(path);
	usable = object ? object->has_symtab && object->elf.type != ET_REL :
			  labels_read_map(&labels, path);
	if (object)
		object_free(object);
	symtab_free(&labels);
	if (usable)
		return 0;
	error_describe(err, -EINVAL, "%s is neither a vmlinux with symbols nor a System.map", path);
	return error_advise(err, "Both are at the top of the kernel's build folder.");
}

void kernel_offer_file(struct image *image)
{
	const char *path = image->library->kernel;
	struct object *object;

	if (path && *image->copies.identity) {
		copies_offer(&image->copies, path);
	} else if (path) {
		object = object_open(path);
		if (object)
			copies_adopt(&image->copies, object);
	}
}

static bool is_vouched_for(const struct image *image)
{
	return image->copies.symbols && *image->copies.identity;
}

static bool is_stored_name(const struct image *image, const struct frame *frame)
{
	return frame->binary == image->binary && frame->kind == FRAME_NAMED && frame_offset(frame);
}

static bool has_stored_names(const struct image *image)
{
	const struct dict *dict = image->library->dict;

	for (u32 id = ID_FIRST_FREE; id < dict->tables[DICT_FRAME].len; id++) {
		struct frame frame = dict_frame(dict, id);

		if (is_stored_name(image, &frame))
			return true;
	}
	return false;
}

static bool has_rival(const struct image *image)
{
	const struct dict *dict = image->library->dict;
	u32 identity = dict_binary(dict, image->binary).identity;

	for (u32 id = ID_FIRST_FREE; id < dict->tables[DICT_BINARY].len; id++) {
		struct binary other = dict_binary(dict, id);

		if (other.identity && other.identity != identity &&
		    text_starts_with(dict_string(dict, other.path), "[kernel]"))
			return true;
	}
	return false;
}

static bool may_have_moved(const struct image *image)
{
	return labels_show_kaslr(&image->labels) ||
	       (image->copies.symbols && image->copies.symbols->elf.type == ET_DYN);
}

void kernel_place(struct image *image)
{
	const char *path = image->library->kernel;
	const struct elf_symbol *anchor;

	if (!image->labels.symbols.len) {
		symtab_free(&image->labels);
		if (!path || !labels_read_map(&image->labels, path))
			return;
	}
	anchor = labels_named(&image->labels, image->anchor);
	image->base = anchor ? anchor->start : 0;
	if (!anchor && strcmp(image->anchor, ABSOLUTE_ANCHOR) != 0)
		image->refusal = "its file lacks the symbol that the addresses count from";
	else if (!anchor && may_have_moved(image))
		image->refusal = "it may have run at a random address, which was not recorded";
	else if (!is_vouched_for(image) && has_rival(image) && !has_stored_names(image))
		image->refusal = "several kernels were recorded, and -k does not say which it is";
	else
		image->placed = true;
}

bool kernel_check_names(struct image *image)
{
	const struct dict *dict = image->library->dict;

	while (image->placed && !is_vouched_for(image) &&
	       image->frames_checked < dict->tables[DICT_FRAME].len) {
		struct frame frame = dict_frame(dict, image->frames_checked++);

		if (is_stored_name(image, &frame) &&
		    !labels_agree(&image->labels, image->base + frame_offset(&frame),
				  dict_string(dict, frame.name))) {
			copies_note_mismatch(&image->copies, image->library->kernel);
			image->placed = false;
		}
	}
	return image->placed;
}
