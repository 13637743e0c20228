// SPDX-License-Identifier: GPL-2.0
/* What a module has really written, on another machine: see tests/samples/README.md. */
#include <zstd.h>

#include "box/recovery.h"
#include "support/box_writer.h"
#include "support/describe.h"
#include "support/files.h"
#include "support/test.h"

#define RAM_BYTES (1U << 20)
#define SPLIT "/split<dcebe2c9d97af56ab9f864f8206aa5f3588a2173>"
#define KERNEL "[kernel]@schedule<12c9ff55b3ce83b6eedcf696b523888cfc626da5>`"
#define BURNER "[burner]<5857536c1dda4d564207f60b81e96a5443102940>`"

static u64 samples_with(const struct box_recovery *recovery, const char *part)
{
	u64 samples = 0;

	vec_for_each(slice, &recovery->slices) {
		char *rows = test_printf("%s", describe_rows(recovery->dict, slice));

		for (const char *line; (line = strsep(&rows, "\n"));)
			if (strstr(line, part))
				samples += strtoull(strrchr(line, ' '), NULL, 10);
	}
	return samples;
}

/* The functions' places are from nm. */
static u64 samples_at(const struct box_recovery *recovery, u32 start, u32 size)
{
	u64 samples = 0;

	for (u32 offset = start; offset < start + size; offset += 4)
		samples += samples_with(recovery, test_printf(SPLIT "+0x%x ", offset));
	return samples;
}

static void assert_contents(const struct box_recovery *recovery)
{
	const char *panic = describe_window(recovery->dict, vec_last(&recovery->slices));

	assert_int_equal(recovery->run->nr_damaged, 0);
	assert_int_equal(recovery->nr_samples, 693);
	assert_int_equal(samples_at(recovery, 0x740, 0xd4), 240);
	assert_int_equal(samples_at(recovery, 0x840, 0xd4), 118);
	assert_int_equal(samples_at(recovery, 0x940, 0xd4), 33);
	assert_int_equal(samples_with(recovery, KERNEL "param_attr_store;" BURNER
						       "spin_in_task;" BURNER "burner_spin "),
			 98);
	assert_contains(panic, "\nboot=fff73dbe-34e6-4806-bdd7-5d4c0adc5ff0\n");
	assert_contains(panic, "\nfirmware=fieldprof-lab-7\n");
	assert_contains(panic, "\nlabel:site=north\n");
	assert_contains(panic, KERNEL "sysrq_handle_crash;" KERNEL "panic 1");
	assert_contains(describe_window(recovery->dict, recovery->slices.at), ",e500v2\n");
}

TEST(the_first_version_opens_whole)
{
	bytes packed = get_file(tests_path("samples/black-box-1.zst"));
	struct box_kinship kinship = {};
	box_header_vec headers = {};
	struct box_writer box;
	struct box_notes notes;
	struct dict dict;
	struct box_recovery recovery = { .notes = &notes,
					 .kinship = &kinship,
					 .stored = &(struct box_stored){},
					 .dict = &dict,
					 .max_bytes = SIZE_MAX };

	box_writer_init(&box, NULL, RAM_BYTES, 4096, 0);
	assert_int_equal(ZSTD_decompress(box.ram, RAM_BYTES, packed.at, packed.len), RAM_BYTES);
	box_image_find_runs(&box.image, &headers);
	assert_int_equal(headers.len, 1);
	assert_int_equal(headers.at->end, FIELDPROF_BOX_END_PANIC);
	assert_string_equal(headers.at->message, "sysrq triggered crash");

	dict_init(&dict);
	notes = box_notes_read(&dict, headers.at);
	kinship.kernel_identity = test_printf("%s", box_notes_kernel(&notes, &dict));
	recovery.run = box_run_open(&box.image, headers.at);
	box_recover(&recovery);
	assert_contents(&recovery);

	box_slices_free(&recovery.slices);
	box_run_close(recovery.run);
	dict_free(&dict);
	vec_free(&headers);
	box_writer_free(&box);
}
