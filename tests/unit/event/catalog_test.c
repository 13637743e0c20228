// SPDX-License-Identifier: GPL-2.0
#include "event/catalog.h"
#include "support/test.h"

TEST(every_file_is_valid_json)
{
	const char *text = until_test_ends(packed_unpack(&catalog_packed));

	assert_true(catalog_next_file(text, &(struct catalog_file){}));
	for (struct catalog_file file = {}; catalog_next_file(text, &file);) {
		json_error_t error;
		json_t *json = catalog_file_read(&file, &error);

		if (!json)
			fail_msg("events/%s: %s", file.path, error.text);
		assert_int_equal(json_is_object(json), !!strstr(file.path, "/core.json"));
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

TEST(every_event_of_a_core_is_complete_and_has_a_name_of_its_own)
{
	struct catalog catalog;

	catalog_init(&catalog);
	vec_for_each(core, &catalog.cores) {
		const json_t *entries = catalog_built_in(*core);
		json_t *entry;
		size_t i;

		json_array_foreach(entries, i, entry) {
			if (!(*core)->facts || entry_text(entry, "MetricName"))
				continue;
			assert_true(catalog_complete(&catalog, *core, entry));
			assert_true(entry_has_code(entry) && entry_text(entry, "BriefDescription"));
			if (catalog_event(&catalog, *core, entry_name(entry)) != entry)
				assert_string_equal(entry_name(entry), (*core)->name);
			if (json_object_get(entry, "TakesThreshold"))
				assert_contains(entry_text(entry, "BriefDescription"), "threshold");
		}
	}
	catalog_free(&catalog);
}
