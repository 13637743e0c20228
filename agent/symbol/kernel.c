// SPDX-License-Identifier: GPL-2.0
#include <elf.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "symbol/kernel.h"
#include "symbol/kernel_labels.h"

#define ABSOLUTE_ANCHOR "0"
#define LANDMARKS_KEY "landmarks:" /* and the kernel's identity */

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
		image->refusal = "its file lacks the symbol that the recorded addresses are "
				 "relative to";
	else if (!anchor && may_have_moved(image))
		image->refusal = "it may have run at a random address (KASLR), which was not "
				 "recorded";
	else
		image->placed = true;
	image->confirmed = image->copies.symbols && *image->copies.identity;
	if (image->confirmed)
		image->frames_checked = image->properties_checked = U32_MAX;
}

static void take_verdict(struct image *image, bool agrees)
{
	image->confirmed = image->placed = agrees;
	if (!agrees)
		copies_note_mismatch(&image->copies, image->library->kernel);
}

static void check_stored_names(struct image *image)
{
	const struct dict *dict = image->library->dict;

	while (image->placed && image->frames_checked < dict->tables[DICT_FRAME].len) {
		struct frame frame = dict_frame(dict, image->frames_checked++);
		u64 address = image->base + frame_offset(&frame);

		/* kallsyms gives a function the padding that follows it, so a gap proves nothing. */
		if (frame.binary == image->binary && frame.kind == FRAME_NAMED &&
		    frame_offset(&frame) && symtab_symbol(&image->labels, address))
			take_verdict(image, labels_agree(&image->labels, address,
							 dict_string(dict, frame.name)));
	}
}

/* "function=offset ..." */
static void check_landmarks(struct image *image, const char *text)
{
	string_vec landmarks = {};

	text_split(text, " ", &landmarks);
	vec_for_each(landmark, &landmarks) {
		char *offset = *landmark;
		const char *name = strsep(&offset, "=");

		if (offset && image->placed)
			take_verdict(image,
				     labels_start_at(&image->labels,
						     image->base + strtoull(offset, NULL, 16),
						     name));
	}
	string_vec_free(&landmarks);
}

static void check_properties(struct image *image)
{
	const struct dict *dict = image->library->dict;

	while (image->placed && image->properties_checked < dict->tables[DICT_PROPERTY].len) {
		struct property property = dict_property(dict, image->properties_checked++);
		const char *key = dict_string(dict, property.key);

		if (!text_starts_with(key, LANDMARKS_KEY))
			continue;
		if (!strcmp(key + strlen(LANDMARKS_KEY), image->copies.identity))
			check_landmarks(image, dict_string(dict, property.value));
		else
			image->refusal = "several kernels were recorded, and the file given with "
					 "-k may belong to another of them";
	}
}

bool kernel_check(struct image *image)
{
	check_properties(image);
	check_stored_names(image);
	return kernel_is_usable(image);
}
