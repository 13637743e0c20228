// SPDX-License-Identifier: GPL-2.0
#include "support/elf_image.h"
#include "support/files.h"
#include "support/test.h"
#include "symbol/symbolizer.h"

#define FUNCTION ELF32_ST_INFO(STB_GLOBAL, STT_FUNC)

struct fixture {
	struct dict dict;
	name_vec sysroots;
	struct warnings warnings;
	struct symbolizer *symbolizer;
};

static void begin(struct fixture *test)
{
	*test = (struct fixture){};
	unsetenv("DEBUGINFOD_URLS");
	dict_init(&test->dict);
	vec_push(&test->sysroots, "root");
	test->symbolizer = symbolizer_new(&test->dict, &test->sysroots, &test->warnings);
}

static void end(struct fixture *test)
{
	symbolizer_free(test->symbolizer);
	warnings_free(&test->warnings);
	vec_free(&test->sysroots);
	dict_free(&test->dict);
}

static u32 frame_in(struct fixture *test, const char *path, const char *identity, u64 offset)
{
	return dict_add_offset_frame(&test->dict, dict_add_binary(&test->dict, path, identity),
				     offset);
}

static const char *symbol_of(struct fixture *test, u32 frame)
{
	return dict_string(&test->dict, symbolizer_symbol(test->symbolizer, frame));
}

static bytes build(struct image image, const char *build_id, const char *function)
{
	struct image_symbol symbols[] = {
		{ function, IMAGE_ADDRESS + IMAGE_CODE_OFFSET, 0x10, FUNCTION, false },
		{},
	};

	image.build_id = build_id;
	image.table_type = SHT_SYMTAB;
	image.symbols = symbols;
	return image_build(&image);
}

TEST(two_builds_at_one_path_keep_their_own_names)
{
	array_for_each(kind, image_kinds) {
		bytes old = build(*kind, "AAAA", "before"), new = build(*kind, "BBBB", "after");
		struct fixture test;

		put_file("root/v1/app", old.at, old.len);
		put_file("root/bin/app", new.at, new.len);
		begin(&test);
		assert_text(symbol_of(&test, frame_in(&test, "/bin/app", "41414141", 0x10f)),
			    "before");
		assert_text(symbol_of(&test, frame_in(&test, "/bin/app", "42424242", 0x100)),
			    "after");
		assert_text(symbol_of(&test, frame_in(&test, "/bin/app", "42424242", 0x110)),
			    "app+0x110");
		symbolizer_finish(test.symbolizer);
		assert_int_equal(test.warnings.texts.len, 0);
		end(&test);
	}
}

TEST(code_is_not_read_from_a_file_that_changed_after_it_was_matched)
{
	bytes old = build(image_kinds[0], "AAAA", "before");
	struct function function;
	struct fixture test;

	put_file("root/app", old.at, old.len);
	begin(&test);
	assert_true(symbolizer_function(test.symbolizer, frame_in(&test, "/app", "41414141", 0x100),
					&function));
	assert_non_null(until_test_ends(symbolizer_code(test.symbolizer, &function)));
	put_file("root/app", old.at, old.len - 1);
	assert_null(symbolizer_code(test.symbolizer, &function));
	end(&test);
}

TEST(a_system_map_names_only_code)
{
	struct fixture test;
	struct error err;

	put_text("map", "         w absent\n"
			"00000010 A size\n"
			"c0000000 T _stext\n"
			"c0000010 t idle\n"
			"c0000020 T _etext\n"
			"c0000030 D jiffies\n");
	begin(&test);
	assert_int_equal(symbolizer_set_kernel(test.symbolizer, "map", &err), 0);
	dict_add_property(&test.dict, ID_NONE, "landmarks:", "idle=10");
	assert_text(symbol_of(&test, frame_in(&test, "[kernel]", "", 0x1f)), "idle");
	assert_text(symbol_of(&test, frame_in(&test, "[kernel]", "", 0x20)), "[kernel]+0x20");
	assert_text(symbol_of(&test, frame_in(&test, "[kernel]@idle", "", 0x24)), "[kernel]+0x24");
	end(&test);
}

TEST(a_damaged_file_still_gives_every_frame_a_chain)
{
	for (int i = 0; i < 200; i++) {
		bytes file = build(image_kinds[i % 4], "AAAA", "work");
		const struct source_frame *chain;
		struct fixture test;
		u32 frame;

		random_mutate(file.at, file.len);
		put_file("root/app", file.at, file.len);
		begin(&test);
		frame = frame_in(&test, "/app", "41414141", 0x100);
		assert_int_equal(symbolizer_inlined(test.symbolizer, frame, &chain), 1);
		assert_int_equal(chain->symbol, symbolizer_symbol(test.symbolizer, frame));
		assert_text(dict_string(&test.dict, chain->srcline), "app+0x100");
		end(&test);
	}
}
