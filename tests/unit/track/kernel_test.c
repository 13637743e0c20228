// SPDX-License-Identifier: GPL-2.0
#include "base/units.h"
#include "support/elf_image.h"
#include "support/files.h"
#include "support/test.h"
#include "track/kernel.h"

#define CORE_SYMBOLS                       \
	"ffff800008000000 T _stext\n"      \
	"ffff800008000000 t __start\n"     \
	"ffff800008000100 T __memcpy\n"    \
	"ffff800008000100 W memcpy\n"      \
	"ffff800008000120 t $x\n"          \
	"ffff800008000130 t .Lloop\n"      \
	"ffff800008000200 T _etext\n"      \
	"ffff800008000300 t early_setup\n" \
	"ffff800008000400 D jiffies\n"     \
	"ffff800008000500 t last_of_unknown_size\n"

static struct kernel_place find_now(const struct kernel *kernel, u64 address)
{
	return kernel_find(kernel, address, clock_ns(CLOCK_MONOTONIC));
}

/* "module@base+offset<identity>" */
static const char *place_at(const struct kernel *kernel, u64 address, u64 time_ns)
{
	struct kernel_place place = kernel_find(kernel, address, time_ns);

	return test_printf("%s@%s+%llx<%s>", place.module ?: "", place.base ?: "", place.offset,
			   place.identity);
}

static const char *place_now(const struct kernel *kernel, u64 address)
{
	return place_at(kernel, address, clock_ns(CLOCK_MONOTONIC));
}

static void put_build_id(const char *path, const char *build_id)
{
	bytes notes = {};

	image_put_note(&notes, __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__, NT_GNU_BUILD_ID, build_id);
	put_file(path, notes.at, notes.len);
	vec_free(&notes);
}

/* Returns a time just before the look. */
static u64 list_modules(struct kernel *kernel, const char *listing)
{
	u64 before_ns = clock_ns(CLOCK_MONOTONIC);

	put_text("proc/modules", listing);
	assert_true(kernel_refresh(kernel));
	return before_ns;
}

static void assert_finds(const struct kernel *kernel, u64 address, const char *name,
			 const char *module)
{
	struct kernel_place place = find_now(kernel, address);

	assert_text(place.function, name);
	assert_text(place.module, module);
}

TEST(a_function_reaches_to_the_next_symbol_and_has_its_best_name)
{
	struct kernel *kernel;

	put_text("proc/kallsyms", CORE_SYMBOLS);
	kernel = kernel_load(".");
	assert_true(kernel_has_names(kernel));
	assert_finds(kernel, 0x08000100, NULL, NULL);
	assert_finds(kernel, 0xffff8000080000ff, "__start", NULL);
	assert_finds(kernel, 0xffff8000080001ff, "memcpy", NULL);
	assert_finds(kernel, 0xffff800008000200, NULL, NULL);
	assert_finds(kernel, 0xffff800008000300, "early_setup", NULL);
	assert_finds(kernel, 0xffff800008000400, NULL, NULL);
	assert_finds(kernel, 0xffff800009000000, NULL, NULL);
	kernel_free(kernel);
}

TEST(the_label_at_the_end_of_a_section_names_nothing)
{
	struct kernel *kernel;

	put_text("proc/kallsyms", "c0000000 T _stext\nc0000010 t irq\nc0000020 t idle\n"
				  "c0000020 T __irqentry_text_end\nc0000030 T __idmap_text_end\n"
				  "c0000040 t after\nc0000050 T _etext\n");
	kernel = kernel_load(".");
	assert_finds(kernel, 0xc0000024, "idle", NULL);
	assert_finds(kernel, 0xc0000034, NULL, NULL);
	assert_finds(kernel, 0xc0000044, "after", NULL);
	kernel_free(kernel);
}

TEST(functions_of_one_name_are_numbered_within_the_kernel_and_within_each_module)
{
	struct kernel *kernel;

	put_text("proc/modules", "can 4096 0 - Live 0xbf000000\nspi 4096 0 - Live 0xbf001000\n");
	put_text("proc/kallsyms", "c0000000 T _stext\nc0000010 t show\nc0000020 t store\n"
				  "c0000030 T show\nc0000040 t show\nc0000050 T _etext\n"
				  "c0000060 d store\n"
				  "bf000020 t show\t[can]\nbf000010 t show\t[can]\n"
				  "bf001000 t show\t[spi]\n");
	kernel = kernel_load(".");
	assert_finds(kernel, 0xc0000014, "show#1/3", NULL);
	assert_finds(kernel, 0xc0000024, "store", NULL);
	assert_finds(kernel, 0xc0000034, "show#2/3", NULL);
	assert_finds(kernel, 0xc0000044, "show#3/3", NULL);
	assert_finds(kernel, 0xbf000014, "show#1/2", "can");
	assert_finds(kernel, 0xbf000024, "show#2/2", "can");
	assert_finds(kernel, 0xbf001004, "show", "spi");
	kernel_free(kernel);
}

TEST(a_module_has_names_only_inside_it_and_while_it_is_loaded)
{
	struct kernel *kernel;

	put_text("proc/kallsyms", CORE_SYMBOLS);
	kernel = kernel_load(".");
	assert_false(kernel_refresh(kernel));

	put_text("proc/modules", "can 4096 1 can_raw, Live 0xffff800001000000 (O)\n");
	put_text("proc/kallsyms", CORE_SYMBOLS "ffff800001000010 t can_rcv\t[can]\n"
					       "ffff800000f00000 t can_init\t[can]\n"
					       "ffff800002000000 t bpf_prog_1\t[bpf]\n");
	assert_true(kernel_refresh(kernel));
	assert_false(kernel_refresh(kernel));
	assert_finds(kernel, 0xffff800001000fff, "can_rcv", "can");
	assert_finds(kernel, 0xffff800001001000, NULL, NULL);
	assert_finds(kernel, 0xffff800001000000, NULL, "can");
	assert_finds(kernel, 0xffff800002000000, NULL, NULL);

	put_text("proc/modules", "");
	assert_true(kernel_refresh(kernel));
	assert_finds(kernel, 0xffff800001000010, NULL, NULL);
	kernel_free(kernel);
}

TEST(a_modules_stubs_are_not_named_after_the_function_before_them)
{
	struct kernel *kernel;

	put_text("proc/modules", "can 4096 0 - Live 0xf1000000\n");
	put_text("proc/kallsyms", "c0000000 T _stext\nf1000010 t can_exit\t[can]\n");
	put_text("sys/module/can/sections/.text", "0xf1000000\n");
	put_text("sys/module/can/sections/.plt", "0xf1000040\n");
	kernel = kernel_load(".");
	assert_finds(kernel, 0xf100003f, "can_exit", "can");
	assert_finds(kernel, 0xf1000040, NULL, "can");
	assert_string_equal(place_now(kernel, 0xf1000044), "can@.plt+4<>");
	kernel_free(kernel);
}

TEST(hidden_addresses_give_no_names)
{
	struct kernel *kernel;

	put_text("proc/kallsyms", "00000000 T _stext\n00000000 T schedule\n\nc0\nc0 T");
	kernel = kernel_load(".");
	assert_false(kernel_has_names(kernel));
	assert_finds(kernel, 0xc0000000, NULL, NULL);
	assert_false(kernel_has_base(kernel));
	assert_string_equal(place_now(kernel, 0xc0000010), "@0+c0000010<>");
	kernel_free(kernel);
}

TEST(the_kernel_has_its_build_id_and_offsets_from_stext)
{
	struct kernel *kernel;

	put_text("proc/kallsyms", CORE_SYMBOLS);
	put_build_id("sys/kernel/notes", "\xca\xfe");
	kernel = kernel_load(".");
	assert_string_equal(place_now(kernel, 0xffff800008000104), "@+104<cafe>");
	kernel_free(kernel);
}

TEST(without_kallsyms_our_module_tells_where_everything_is)
{
	struct kernel *kernel;

	put_text("sys/module/fieldprof/parameters/anchor", "schedule c0400000\n");
	put_text("proc/modules", "can 8192 0 - Live 0x00000000\nspi 8192 1 - Loading 0x00000000\n"
				 "untold 8192 0 - Live 0x00000000\n");
	put_text("proc/driver/fieldprof",
		 "can bf000000 1000 0 0 beef\nspi bf004000 1000 bf008000 100 -\n");
	kernel = kernel_load(".");
	assert_true(kernel_has_base(kernel));
	assert_string_equal(place_now(kernel, 0xc0400010), "@schedule+10<>");
	assert_string_equal(place_now(kernel, 0xc03ffff0), "@schedule+fffffffffffffff0<>");
	assert_string_equal(place_now(kernel, 0xbf000fff), "can@+fff<beef>");
	assert_string_equal(place_now(kernel, 0xbf008020), "spi@.init.text+20<>");
	assert_null(find_now(kernel, 0xbf001000).module);
	assert_null(find_now(kernel, 0x10).module);
	kernel_free(kernel);
}

TEST(landmarks_count_from_the_anchor_and_are_kept_only_without_names)
{
	struct kernel *kernel;

	put_text("sys/module/fieldprof/parameters/anchor", "schedule c0400000\n");
	put_text("sys/module/fieldprof/parameters/landmarks", "kfree c0100010\npanic c0400200\n");
	kernel = kernel_load(".");
	assert_text(kernel_landmarks(kernel), "kfree=-2ffff0 panic=200");
	kernel_free(kernel);

	put_text("proc/kallsyms", CORE_SYMBOLS);
	kernel = kernel_load(".");
	assert_null(kernel_landmarks(kernel));
	kernel_free(kernel);
}

TEST(a_module_has_its_init_code_only_while_it_starts)
{
	struct kernel *kernel;
	u64 starting_ns;

	put_text("proc/kallsyms", CORE_SYMBOLS "bf008000 t can_init\t[can]\n");
	put_text("sys/module/can/sections/.text", "0xbf000000\n");
	put_text("sys/module/can/sections/.init.text", "0xbf008000\n");
	put_build_id("sys/module/can/notes/.note.gnu.build-id", "\xbe\xef");
	kernel = kernel_load(".");
	list_modules(kernel, "can 8192 1 - Loading 0xbf000000\n");
	assert_finds(kernel, 0xbf008010, "can_init", "can");
	starting_ns = list_modules(kernel, "can 4096 0 - Live 0xbf000000\n");
	assert_finds(kernel, 0xbf008010, NULL, NULL);
	assert_string_equal(place_at(kernel, 0xbf008010, starting_ns), "can@.init.text+10<beef>");
	assert_string_equal(place_at(kernel, 0xbf000010, starting_ns), "can@+10<beef>");
	kernel_free(kernel);
}

TEST(a_late_sample_goes_to_the_module_of_its_time_or_to_none)
{
	struct kernel *kernel = kernel_load(".");
	u64 first_ns, second_ns, unsure_ns;

	list_modules(kernel, "first 4096 0 - Live 0xbf000000\n");
	first_ns = list_modules(kernel, "");
	assert_false(kernel_refresh(kernel));
	second_ns = list_modules(kernel, "second 4096 0 - Live 0xbf000000\n");
	assert_false(kernel_refresh(kernel));
	unsure_ns = list_modules(kernel, "third 4096 0 - Live 0xbf000000\n");

	assert_text(kernel_find(kernel, 0xbf000010, first_ns).module, "first");
	assert_string_equal(place_at(kernel, 0xbf000010, second_ns), "second@+10<>");
	assert_string_equal(place_at(kernel, 0xbf000010, unsure_ns), "@0+bf000010<>");
	assert_string_equal(place_now(kernel, 0xbf000010), "third@+10<>");
	kernel_free(kernel);
}
