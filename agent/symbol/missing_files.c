// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "base/text.h"
#include "symbol/kernel.h"
#include "symbol/missing_files.h"
#include "symbol/unpack.h"

#define MAX_MISMATCHES_NAMED 3U

static bool is_found(const struct image *image)
{
	return image->kind == IMAGE_KERNEL ? kernel_is_usable(image) :
					     image->copies.symbols != NULL;
}

static bool is_named_by_user(const struct image *image, const char *path)
{
	return image->library->kernel && !strcmp(path, image->library->kernel);
}

/* Another build is of no interest once the right one has given all its names. */
static char *list_mismatches(const struct image *image)
{
	bool lacks_names = !is_found(image) || (image->copies.symbols &&
						!image->copies.symbols->has_symtab && !image->go);
	size_t count = 0;
	char *text = NULL;

	vec_for_each(path, &image->copies.mismatches) {
		bool is_this_machines = is_found(image) && !strcmp(*path, image->path);

		if ((is_named_by_user(image, *path) || (lacks_names && !is_this_machines)) &&
		    count++ < MAX_MISMATCHES_NAMED)
			text_append(&text, "%s%s", text ? ", " : "", *path);
	}
	if (count > MAX_MISMATCHES_NAMED)
		text_append(&text, " and %zu more", count - MAX_MISMATCHES_NAMED);
	if (count)
		text_append(&text, count > 1 ? " are other builds" : " is another build");
	return text;
}

static const char *absence(const struct image *image)
{
	if (image->kind == IMAGE_NO_FILE || is_found(image) || !image->missed)
		return NULL;
	if (image->kind == IMAGE_PROGRAM && !*image->copies.identity)
		return "it could not be read while recording";
	if (image->copies.failed_to_unpack)
		return &feature_unpack ?
			       "its compressed file is damaged, or holds over 1 GiB" :
			       "its file is compressed, and this fieldprof was built without liblzma";
	return image->refusal ?: "not found";
}

void missing_warn(struct image *const *images, size_t count, struct warnings *warnings)
{
	bool kernel = false, others = false;
	char *text = NULL;

	for (size_t i = 0; i < count; i++) {
		const struct image *image = images[i] && images[i]->asked ? images[i] : NULL;
		char *mismatches = image ? list_mismatches(image) : NULL;
		const char *reason = image ? mismatches ?: absence(image) : NULL;

		if (image && image->kind == IMAGE_KERNEL && is_found(image) && !image->confirmed)
			warn(warnings,
			     "the file given with -k cannot be checked against this recording, "
			     "so the kernel's names are right only if it is from the same build");
		if (!reason)
			continue;
		text_append(&text, "%s%s for %s (%s): %s", text ? "; " : "",
			    is_found(image) || !image->missed ? "a file is ignored" : "no names",
			    image->path,
			    *image->copies.identity ? image->copies.identity : "no identity",
			    reason);
		kernel |= image->kind == IMAGE_KERNEL;
		others |= image->kind != IMAGE_KERNEL;
		free(mismatches);
	}
	if (text)
		warn(warnings, "%s; point %s%s%s", text,
		     others ? "--sysroot at the board's files" : "",
		     kernel && others ? " and " : "", kernel ? "-k at the board's vmlinux" : "");
	free(text);
}
