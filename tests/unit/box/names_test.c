// SPDX-License-Identifier: GPL-2.0
#include <elf.h>
#include <endian.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "box/names.h"
#include "box/old_files.h"
#include "support/box_writer.h"
#include "support/describe.h"
#include "support/files.h"
#include "support/test.h"

#define KERNEL .context = FIELDPROF_CONTEXT_KERNEL
#define OLD "[kernel]@schedule<old>"
#define APP "/bin/app<0303>"

static struct box_writer writer;
static struct box_kinship kinship;

static void start(void)
{
	box_writer_init(&writer, NULL, 32 << 10, 1024, 1);
	kinship = (struct box_kinship){ .kernel_identity = "old" };
	box_writer_add_file(&writer, 3, "/bin/app");
	box_writer_add_symbol(&writer, 0, -0x100, 0x40, "caller");
	box_writer_add_symbol(&writer, 0, 0x200, 0x40, "leaf");
	box_writer_add_symbol(&writer, 0, 0x300, 0x40, "linked");
}

#define add(...) box_writer_add(&writer, &(struct made_sample){ .tid = 5, __VA_ARGS__ })

/* The stack as describe_rows() has it, and then why it is truncated. */
static const char *describe_sample(struct box_names *names, struct dict *dict)
{
	struct row row = { .key = { 1, box_names_task(names), { box_names_stack(names) } } };
	struct window window;
	char *text;

	window_init(&window);
	rows_add(&window.rows, &row);
	text = test_printf("%s", describe_rows(dict, &window));
	*strrchr(text, ' ') = '\0';
	window_free(&window);
	for (u32 stack = row.key.stack; stack; stack = dict_stack(dict, stack).caller) {
		struct frame frame = dict_frame(dict, dict_stack(dict, stack).frame);

		if (frame.kind == FRAME_TRUNCATED)
			text = test_printf("%s (%s)", text, dict_string(dict, frame.name));
	}
	return text;
}

static void finish_with(const char *expected)
{
	struct box_run *run = box_run_open(&writer.image, &writer.header);
	struct box_names *names;
	const char *text = "";
	struct dict dict;

	dict_init(&dict);
	names = box_names_new(run, &kinship, &dict);
	vec_for_each(extent, &run->extents) {
		box_run_read_block(run, extent->index);
		while (box_block_next(&run->block))
			text = test_printf("%s%s\n", text, describe_sample(names, &dict));
	}
	box_names_free(names);
	dict_free(&dict);
	box_run_close(run);
	box_writer_free(&writer);
	assert_string_equal(text, expected);
}

TEST(user_frames_keep_their_file_and_say_why_they_end)
{
	start();
	add(.user = { IN_OBJECT(3, 0x10), IN_OBJECT(3, 0x20) });
	add(.user = { IN_OBJECT(3, 0x10) }, .user_end = FIELDPROF_WALK_GOES_ON);
	add(.user = { IN_OBJECT(3, 0x10), IN_OBJECT(3, 0x20) }, .user_end = FIELDPROF_WALK_GOES_ON);
	add(.user = { IN_OBJECT(3, 0x10), IN_OBJECT(3, 0x20) },
	    .user_end = FIELDPROF_WALK_BAD_STACK);
	add(.user = { IN_OBJECT(3, 0x10) }, .user_end = FIELDPROF_WALK_NO_RULE);
	add(.user = { IN_OBJECT(3, 0x10) }, .user_end = FIELDPROF_BOX_NOT_WALKED);
	add(.user = { { FIELDPROF_BOX_GENERATED, 0x7000 } }, .user_end = FIELDPROF_WALK_NO_FRAME);
	finish_with("thread5 " APP "+0x20;" APP "+0x10\n"
		    "thread5 [truncated];" APP "+0x10 (table)\n"
		    "thread5 [truncated];" APP "+0x20;" APP "+0x10 (table)\n"
		    "thread5 [truncated];" APP "+0x10 (stack)\n"
		    "thread5 [truncated];" APP "+0x10 (rule)\n"
		    "thread5 " APP "+0x10\n"
		    "thread5 [truncated];[anon]+0x7000 (frameless)\n");
}

TEST(the_id_of_a_file_holds_only_within_its_feed)
{
	start();
	add(.user = { IN_OBJECT(3, 0x10) });
	box_writer_next_feed(&writer);
	add(.user = { IN_OBJECT(3, 0x10) });
	box_writer_next_feed(&writer);
	box_writer_add_file(&writer, 3, "/bin/other");
	add(.user = { IN_OBJECT(3, 0x10) });
	finish_with("thread5 " APP "+0x10\n"
		    "thread5 [unknown]+0x10\n"
		    "thread5 /bin/other<0303>+0x10\n");
}

TEST(damaged_names_leave_frames_unnamed)
{
	start();
	writer.ram[le32toh(writer.header.objects.offset) + 70] ^= 2;
	writer.ram[le32toh(writer.header.symbols.offset) + 64 + 17] ^= 2;
	add(KERNEL, .kernel = { IN_KERNEL(0x204) }, .user = { IN_OBJECT(3, 0x10) });
	finish_with("thread5 [unknown]+0x10;" OLD "+0x204\n");
}

TEST(another_kernel_is_named_by_the_box_alone)
{
	start();
	box_writer_add_symbol(&writer, 0, 0x400, 8,
			      "a_name_that_is_so_long_that_it_has_to_be_cut_short");
	add(KERNEL, .kernel = { IN_KERNEL(0x23f), IN_KERNEL(-0xc0) }, .user = { IN_OBJECT(3, 8) });
	add(KERNEL, .kernel = { IN_KERNEL(0x240) }, .kernel_end = FIELDPROF_WALK_NO_RULE);
	add(.context = FIELDPROF_CONTEXT_HARDIRQ, .kernel = { IN_KERNEL(0x400) });
	finish_with("thread5 " APP "+0x8;" OLD "`caller;" OLD "`leaf\n"
		    "thread5 [truncated];" OLD "+0x240 (kernel)\n"
		    "[hardirq] " OLD "`a_name_that_is_so_long_that_it_has_to_be_cut_sho[...]\n");
}

TEST(a_link_register_counts_only_where_it_leads_out_of_the_function)
{
	const struct box_frame link = { FIELDPROF_BOX_ADDRESS, FIELDPROF_FRAME_LINK };

	start();
	add(KERNEL, .kernel = { IN_KERNEL(0x204), link, IN_KERNEL(0x310), IN_KERNEL(-0xf0) });
	add(KERNEL, .kernel = { IN_KERNEL(0x224), link, IN_KERNEL(0x210), IN_KERNEL(-0xf0) });
	finish_with("thread5 " OLD "`caller;" OLD "`linked;" OLD "`leaf\n"
		    "thread5 " OLD "`caller;" OLD "`leaf\n");
}

TEST(the_same_kernel_gives_its_names_wherever_it_lies_now)
{
	struct kernel *kernel;

	put_text("proc/kallsyms", "c1000000 T _stext\nc1001000 T schedule\nc1001200 t leaf\n"
				  "c1001500 t rare\nc1001600 t leaf\nc1002000 T _etext\n");
	kernel = kernel_load(".");
	start();
	kinship.kernel = kernel;
	kinship.anchor = 0xc1001000;
	add(KERNEL, .kernel = { IN_KERNEL(0x204), IN_KERNEL(0x510) });
	finish_with("thread5 [kernel]`rare;[kernel]`leaf#1/2\n");
	kernel_free(kernel);
}

static void add_module(u32 id, const char *name, u8 flags)
{
	struct fieldprof_box_object object = { .id = htole32(id),
					       .flags = FIELDPROF_BOX_MODULE | flags,
					       .build_id_bytes = 1,
					       .build_id = { id },
					       .bytes = htole64(0x1000),
					       .address = htole64(MADE_ANCHOR + 0x100000) };

	snprintf(object.name, sizeof(object.name), "%s", name);
	box_writer_add_object(&writer, object);
}

TEST(modules_that_have_had_one_address_are_kept_apart)
{
	start();
	add_module(1, "first", 0);
	add_module(2, "second", FIELDPROF_BOX_MODULE_INIT);
	box_writer_add_symbol(&writer, 1, 0, 0x100, "spin");
	for (int i = 0; i < 2; i++) {
		add(KERNEL, .kernel = { IN_OBJECT(1, 0x10), IN_KERNEL(-0xf0) });
		add(KERNEL, .kernel = { IN_OBJECT(2, 0x10) });
	}
	add(KERNEL, .kernel = { IN_KERNEL(0x100010) });
	add(KERNEL, .kernel = { IN_OBJECT(9, 0x10) });
	finish_with("thread5 " OLD "`caller;[first]<01>`spin\n"
		    "thread5 [second]@.init.text<02>+0x10\n"
		    "thread5 " OLD "`caller;[first]<01>`spin\n"
		    "thread5 [second]@.init.text<02>+0x10\n"
		    "thread5 " OLD "+0x100010\n"
		    "thread5 [unknown]+0x0\n");
}

TEST(a_module_that_is_loaded_again_gives_the_names_that_the_box_lacks)
{
	const u32 note[] = { 4, 1, NT_GNU_BUILD_ID, htobe32(0x474e5500), htobe32(0x01000000) };
	struct kernel *kernel;

	put_text("proc/kallsyms", "c1000000 T _stext\nc1002000 T _etext\n"
				  "bf000000 t spin\t[first]\n");
	put_text("proc/modules", "first 4096 0 - Live 0xbf000000\n");
	put_file("sys/module/first/notes/.note.gnu.build-id", note, sizeof(note));
	kernel = kernel_load(".");
	start();
	kinship.kernel = kernel;
	add_module(1, "first", 0);
	add_module(2, "first", 0);
	add(KERNEL, .kernel = { IN_OBJECT(1, 0x10) });
	add(KERNEL, .kernel = { IN_OBJECT(2, 0x10) });
	finish_with("thread5 [first]<01>`spin\nthread5 [first]<02>+0x10\n");
	kernel_free(kernel);
}

/* A copy of this program, as the module describes a file whose build ID it could not read. */
static struct fieldprof_box_object describe_copy(const char *path)
{
	struct fieldprof_box_object object = { .flags = FIELDPROF_BOX_HAS_HEAD };
	bytes program = get_file("/proc/self/exe");
	struct stat status;

	put_file(path, program.at, program.len);
	assert_int_equal(stat(path, &status), 0);
	object.bytes = htole64(program.len);
	object.modified_ns = htole64(file_modified_ns(&status));
	object.head_check = htole32(made_crc32(0, program.at, FIELDPROF_BOX_HEAD_BYTES));
	snprintf(object.name, sizeof(object.name), "%s", path);
	return object;
}

static bool has_identity(const struct fieldprof_box_object *object, bool is_new_firmware)
{
	char identity[IDENTITY_BYTES];

	assert_string_equal(until_test_ends(box_file_find(object, is_new_firmware, identity)),
			    object->name);
	return *identity;
}

TEST(a_file_without_a_build_id_gets_an_identity_only_while_it_is_unchanged)
{
	struct fieldprof_box_object object = describe_copy("app"), other;

	assert_true(has_identity(&object, false));
	assert_false(has_identity(&object, true));
	other = object;
	other.bytes ^= htole64(8);
	assert_false(has_identity(&other, false));
	other = object;
	other.modified_ns ^= htole64(1);
	assert_false(has_identity(&other, false));
	other = object;
	other.head_check ^= htole32(1);
	assert_false(has_identity(&other, false));
	unlink("app");
	assert_false(has_identity(&object, false));
}

TEST(a_path_that_is_cut_leads_to_no_file)
{
	struct fieldprof_box_object object = describe_copy("app");
	char identity[IDENTITY_BYTES];

	object.flags |= FIELDPROF_BOX_CUT;
	assert_string_equal(until_test_ends(box_file_find(&object, false, identity)), "...app");
	assert_string_equal(identity, "");
	object = (struct fieldprof_box_object){};
	assert_string_equal(until_test_ends(box_file_find(&object, false, identity)), "...");
}

/* This program is also a file below /proc. */
TEST(a_path_within_its_file_system_is_sought_below_each_mount)
{
	struct fieldprof_box_object object = { .flags = FIELDPROF_BOX_UNMOUNTED,
					       .name = "/self/exe" };
	char identity[IDENTITY_BYTES];
	struct stat status;

	assert_int_equal(stat("/proc/self/exe", &status), 0);
	assert_false(has_identity(&object, false));
	object.bytes = htole64(status.st_size);
	object.modified_ns = htole64(file_modified_ns(&status));
	assert_string_equal(until_test_ends(box_file_find(&object, false, identity)),
			    "/proc/self/exe");
	assert_true(*identity);
}
