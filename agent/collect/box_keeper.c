// SPDX-License-Identifier: GPL-2.0
#include <sys/stat.h>

#include "base/units.h"
#include "board/reset_cause.h"
#include "box/notes.h"
#include "collect/box_keeper.h"
#include "collect/reset_marks.h"
#include "record/origin.h"
#include "source/kmod_box.h"
#include "track/module_list.h"

#define LOOK_AGAIN_NS NS_PER_S
/* For a module that is loaded again while the collector samples without it. */
#define LOOK_AGAIN_AT_REST_NS (10 * NS_PER_S)
#define FIRST_RETRY_NS (10 * NS_PER_S)
#define LAST_RETRY_NS (3600 * NS_PER_S)

struct found_image {
	struct box_image image;
	struct kmod_box *box;
	struct error error;
};

/* A run may have been written when more RAM was reserved. */
static bool read_found(struct box_image *image, u32 offset, void *to, size_t len)
{
	struct found_image *found = container_of(image, struct found_image, image);

	return !found->error.code && offset + len <= found->box->info.found_bytes &&
	       !kmod_box_read(found->box, offset, to, len, &found->error);
}

void box_keeper_describe(struct box_keeper *keeper, const struct collect_plan *collect_plan,
			 const struct settings *settings)
{
	char identity[IDENTITY_BYTES] = "";
	struct dict dict;

	identity_from_sysfs(mem_strdup("/sys/kernel/notes"), identity);
	dict_init(&dict);
	keeper->notes.len = 0;
	box_notes_write(&keeper->notes, &dict,
			origin_describe(&dict, &collect_plan->machine, kmod_source.name,
					settings->board_id, &settings->labels),
			&collect_plan->plan.events, identity);
	dict_free(&dict);
	keeper->is_noted = false;
	keeper->due_ns = 0;
}

static int save(struct kmod_box *box, struct folder *folder, const struct settings *settings,
		void (*log)(const char *line), struct error *err)
{
	struct found_image found = { .image.read = read_found, .box = box };
	struct reset_marks_config config = {
		.image = &found.image,
		.read_error = &found.error,
		.info = &box->info,
		.folder = folder,
		.settings = settings,
		.cause = board_reset_cause(""),
		.log = log,
	};

	return reset_marks_store(&config, err) ?: kmod_box_drop(box, err);
}

static void put_off_saving(struct box_keeper *keeper, void (*log)(const char *line),
			   struct error *err)
{
	error_prefix(err, "the black box keeps the samples from before a reset for now");
	if (!keeper->pause_ns)
		log(err->cause);
	keeper->pause_ns = MIN(2 * keeper->pause_ns ?: FIRST_RETRY_NS, LAST_RETRY_NS);
	keeper->save_ns = clock_ns(CLOCK_MONOTONIC) + keeper->pause_ns;
}

void box_keeper_tend(struct box_keeper *keeper, struct folder *folder,
		     const struct settings *settings, void (*log)(const char *line))
{
	u64 now_ns = clock_ns(CLOCK_MONOTONIC);
	struct kmod_box *box;
	struct stat status;
	struct error err;

	if (now_ns < keeper->due_ns)
		return;
	keeper->due_ns = now_ns + LOOK_AGAIN_NS;
	if (stat("/sys/module/fieldprof", &status))
		return;
	if (keeper->module != status.st_ino) {
		keeper->module = status.st_ino;
		keeper->save_ns = 0;
		keeper->is_noted = false;
	}
	if (keeper->is_noted && now_ns < keeper->save_ns) {
		keeper->due_ns = MIN(now_ns + LOOK_AGAIN_AT_REST_NS, keeper->save_ns);
		return;
	}

	box = kmod_box_open(&err);
	/* The module shows in sysfs a moment before it answers. */
	if (!box && err.code == -ENOENT)
		return;
	keeper->is_noted = true;
	if (box && keeper->notes.len &&
	    kmod_box_note(box, keeper->notes.at, keeper->notes.len, &err))
		log(err.cause);
	if (now_ns >= keeper->save_ns) {
		keeper->save_ns = U64_MAX;
		if (box && box->info.found_bytes && save(box, folder, settings, log, &err))
			put_off_saving(keeper, log, &err);
	}
	if (box)
		kmod_box_close(box);
}

void box_keeper_free(struct box_keeper *keeper)
{
	vec_free(&keeper->notes);
}
