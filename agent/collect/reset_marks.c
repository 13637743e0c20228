// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <stdio.h>

#include "base/text.h"
#include "board/identity.h"
#include "box/little_endian.h"
#include "box/recovery.h"
#include "collect/marker.h"
#include "collect/reset_marks.h"

struct old_boot {
	const struct reset_marks_config *config;
	const struct fieldprof_box_run *header;
	const char *cause;
	struct box_run *run;
	struct dict dict;
	struct box_notes notes;
	struct box_stored stored;
	char *id;
};

static const char *property(const struct old_boot *boot, const char *key)
{
	return dict_string(&boot->dict, dict_find_property(&boot->dict, boot->notes.origin, key));
}

/* Frees @value. */
static void fill_in(struct old_boot *boot, const char *key, char *value)
{
	if (*value && !*property(boot, key))
		boot->notes.origin = dict_add_property(&boot->dict, boot->notes.origin, key, value);
	free(value);
}

/* If no collector ran, nothing is known of the firmware or the labels, which may have changed. */
static void complete_origin(struct old_boot *boot)
{
	const struct fieldprof_box_run *header = boot->header;
	const char *board = boot->config->settings->board_id;
	char *id = NULL, *kernel = board_kernel();

	for (size_t i = 0; i < sizeof(header->id); i++)
		text_append(&id, "%s%02x", i >= 4 && i <= 10 && !(i % 2) ? "-" : "", header->id[i]);
	fill_in(boot, "boot", id);
	fill_in(boot, "board", board ? mem_strdup(board) : board_id());
	fill_in(boot, "model", board_model());
	fill_in(boot, "kernel",
		mem_printf("%.*s%s", (int)sizeof(header->release), header->release,
			   strchrnul(kernel, ' ')));
	free(kernel);
}

/* Returns the running kernel, to free, if it is the one that ran then. */
static struct kernel *find_kinship(const struct old_boot *boot, const char *identity,
				   struct box_kinship *kinship)
{
	const struct fieldprof_box_info *info = boot->config->info;
	bool is_alike = from_le32(boot->header->kernel_stamp) == info->kernel_stamp;
	struct kernel *kernel = is_alike ? kernel_load("") : NULL;
	char *firmware = board_firmware();

	if (kernel && (!kernel_has_base(kernel) ||
		       (*identity && strcmp(identity, kernel_identity(kernel)) != 0))) {
		kernel_free(kernel);
		kernel = NULL;
	}
	*kinship = (struct box_kinship){
		.kernel_identity = identity,
		.kernel = kernel,
		.anchor = info->anchor,
		.is_new_firmware = *property(boot, "firmware") ?
					   strcmp(property(boot, "firmware"), firmware) != 0 :
					   !is_alike,
	};
	free(firmware);
	return kernel;
}

/* Many boards restart through their watchdog, which then says nothing of the cause. */
static void name_mark(const struct old_boot *boot, char text[MARK_MAX_BYTES + 1])
{
	const struct fieldprof_box_run *header = boot->header;
	const char *cause = header->end == FIELDPROF_BOX_END_UNKNOWN ? boot->cause : NULL;
	bool has_message = header->end == FIELDPROF_BOX_END_PANIC && *header->message;

	if (header->end == FIELDPROF_BOX_END_PANIC)
		cause = has_message ? "panic: " : "panic";
	snprintf(text, MARK_MAX_BYTES + 1, "reset%s%s%.*s", cause ? ": " : "", cause ?: "",
		 has_message ? MARK_MAX_BYTES - (int)strlen("reset: panic: ") : 0, header->message);
	for (char *at = text; *at; at++)
		if (iscntrl((u8)*at))
			*at = ' ';
	text_trim(text);
}

static int write_mark(struct old_boot *boot, struct box_recovery *recovery, struct error *err)
{
	const struct reset_marks_config *config = boot->config;
	char text[MARK_MAX_BYTES + 1], number[16], *line;
	struct mark mark = { text, MARK_RESET, vec_last(&recovery->slices)->end_ns };
	u64 date_us = (u64)boot->run->realtime_us + boot->run->end_us;
	struct anchor anchor = { dict_add_string(&boot->dict, boot->id),
				 boot->run->end_us * NS_PER_US, (s64)(date_us * NS_PER_US) };
	struct earlier_mark earlier = {
		.boot_id = boot->id,
		.boot_number = folder_number_earlier_boot(config->folder, boot->id),
		.anchor = date_us <= BOX_MAX_US ? &anchor : NULL,
		.dict = &boot->dict,
		.slices = recovery->slices.at,
		.nr_slices = recovery->slices.len,
	};

	name_mark(boot, text);
	snprintf(number, sizeof(number), "%u", earlier.boot_number);
	vec_for_each(slice, &recovery->slices)
		slice->origin = mark_describe(&mark, &boot->dict,
					      dict_add_property(&boot->dict, slice->origin,
								"boot_number", number));
	if (folder_add_earlier_mark(config->folder, &earlier, err))
		return err->code;
	line = mem_printf("marked '%s' in boot %s, with %llu samples from the black box", text,
			  number, recovery->nr_samples);
	config->log(line);
	free(line);
	return 0;
}

static int recover(struct old_boot *boot, struct error *err)
{
	const struct reset_marks_config *config = boot->config;
	char *identity = mem_strdup(box_notes_kernel(&boot->notes, &boot->dict));
	struct box_kinship kinship;
	struct kernel *kernel = find_kinship(boot, identity, &kinship);
	struct box_recovery recovery = {
		.run = boot->run,
		.notes = &boot->notes,
		.kinship = &kinship,
		.stored = &boot->stored,
		.dict = &boot->dict,
		.max_bytes = settings_spare_bytes(config->settings) / 2,
	};
	int ret;

	box_recover(&recovery);
	kernel_free(kernel);
	free(identity);
	*err = *config->read_error;
	ret = err->code ?: write_mark(boot, &recovery, err);
	box_slices_free(&recovery.slices);
	return ret;
}

static int store_run(const struct reset_marks_config *config,
		     const struct fieldprof_box_run *header, const char *cause, struct error *err)
{
	struct old_boot boot = { .config = config, .header = header, .cause = cause };
	int ret;

	dict_init(&boot.dict);
	boot.run = box_run_open(config->image, header);
	boot.notes = box_notes_read(&boot.dict, header);
	complete_origin(&boot);
	boot.id = mem_strdup(property(&boot, "boot"));
	ret = box_stored_find(&boot.stored, config->settings->dir, boot.id,
			      boot.run->start_us * NS_PER_US, err);
	if (!ret && !boot.stored.has_reset_mark)
		ret = recover(&boot, err);
	free(boot.id);
	vec_free(&boot.stored.spans);
	box_run_close(boot.run);
	dict_free(&boot.dict);
	return ret;
}

int reset_marks_store(const struct reset_marks_config *config, struct error *err)
{
	box_header_vec headers = {};
	int ret;

	box_image_find_runs(config->image, &headers);
	*err = *config->read_error;
	ret = err->code;
	vec_for_each(header, &headers)
		ret = ret   ?:
			      store_run(config, header,
					header == vec_last(&headers) ? config->cause : NULL, err);
	vec_free(&headers);
	return ret;
}
