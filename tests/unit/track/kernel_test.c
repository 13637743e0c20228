// SPDX-License-Identifier: GPL-2.0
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

static void assert_finds(const struct kernel *kernel, u64 address, const char *name,
			 const char *module)
{
	const char *found_module, *found = kernel_find(kernel, address, &found_module);

	assert_text(found, name);
	assert_text(found_module, module);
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
	assert_finds(kernel, 0xffff800001000000, NULL, NULL);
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
	put_text("sys/module/can/sections/.plt", "0xf1000040\n");
	kernel = kernel_load(".");
	assert_finds(kernel, 0xf100003f, "can_exit", "can");
	assert_finds(kernel, 0xf1000040, NULL, NULL);
	kernel_free(kernel);
}

TEST(hidden_addresses_give_no_names)
{
	struct kernel *kernel;

	put_text("proc/kallsyms", "00000000 T _stext\n00000000 T schedule\n\nc0\nc0 T");
	kernel = kernel_load(".");
	assert_false(kernel_has_names(kernel));
	assert_finds(kernel, 0xc0000000, NULL, NULL);
	assert_string_equal(kernel_identity(kernel), "");
	kernel_free(kernel);
}

TEST(the_kernels_identity_is_its_build_id)
{
	struct kernel *kernel;
	bytes notes = {};

	image_put_note(&notes, __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__, NT_GNU_BUILD_ID, "\xca\xfe");
	put_file("sys/kernel/notes", notes.at, notes.len);
	kernel = kernel_load(".");
	assert_string_equal(kernel_identity(kernel), "cafe");
	kernel_free(kernel);
	vec_free(&notes);
}
