// SPDX-License-Identifier: GPL-2.0
#include "event/catalog.h"
#include "support/test.h"

TEST(every_file_is_valid_json)
{
	assert_non_null(catalog_files[0].path);
	for (const struct catalog_file *file = catalog_files; file->path; file++) {
		json_error_t error;
		json_t *json = json_loads(file->text, JSON_REJECT_DUPLICATES, &error);

		if (!json)
			fail_msg("events/%s: %s", file->path, error.text);
		assert_int_equal(json_is_object(json), !!strstr(file->path, "/core.json"));
		json_decref(json);
	}
}

TEST(every_core_that_is_extended_exists)
{
	struct catalog catalog;

	catalog_init(&catalog);
	vec_for_each(core, &catalog.cores) {
		const char *parent = entry_text((*core)->facts, "Extends");

		assert_true(!parent || catalog_core(&catalog, parent));
	}
	catalog_free(&catalog);
}
