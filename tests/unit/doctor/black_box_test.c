// SPDX-License-Identifier: GPL-2.0
#include <endian.h>

#include "doctor/checks.h"
#include "doctor/spare_ram.h"
#include "event/board.h"

#define TREE "sys/firmware/devicetree/base/"
#define NO_BOX .box_refusal = { -ENODEV, "no RAM is reserved" }
#define MIB (1U << 20)

/* A line of "TEXT. FIX" for each finding, none of which may be a warning. */
static const char *findings_of(struct evidence evidence)
{
	finding_vec findings = {};
	const char *text = "";
	struct board board;

	put_cpus(A15, A15);
	board_init(&board);
	evidence.machine = &board.machine;
	check_black_box(&evidence, &findings);
	vec_for_each(finding, &findings) {
		assert_true(finding->severity <= SEVERITY_NOTE);
		text = test_printf("%s%s. %s\n", text, finding->text, finding->fix ?: "");
	}
	findings_free(&findings);
	board_free(&board);
	return text;
}

#define found(...) findings_of((struct evidence){ __VA_ARGS__ })

static void put_cells(const char *node, u32 address, u32 size)
{
	put_file(test_printf(TREE "%s#address-cells", node), &(u32){ htobe32(address) }, 4);
	put_file(test_printf(TREE "%s#size-cells", node), &(u32){ htobe32(size) }, 4);
}

TEST(the_advised_ram_is_unused_and_three_quarters_up_the_largest_bank)
{
	assert_int_equal(spare_ram_find(".", MIB), 0);
	put_text("proc/iomem", "00000000-00000000 : System RAM\n  00000000-00000000 : reserved\n");
	assert_int_equal(spare_ram_find(".", MIB), 0);
	put_text("proc/iomem", "00000000-0fffffff : System RAM\n");
	assert_int_equal(spare_ram_find(".", MIB), 0x0c000000);
	put_text("proc/iomem", "00100000-001fffff : System RAM\n"
			       "09000000-09000fff : pl011\n"
			       "40000000-5fffffff : System RAM\n"
			       "  40210000-40cfffff : Kernel code\n"
			       "  57ff0000-58000fff : reserved\n");
	assert_int_equal(spare_ram_find(".", MIB), 0x57e00000);
}

TEST(the_node_to_paste_has_the_cells_of_this_tree)
{
	put_text("proc/iomem", "180000000-19fffffff : System RAM\n");
	put_cells("", 2, 2);
	assert_contains(found(NO_BOX),
			"no RAM is reserved. Add to the device tree: / { reserved-memory { "
			"#address-cells = <2>; #size-cells = <2>; ranges; black-box@198000000 { "
			"compatible = \"fieldprof,black-box\"; reg = <0x1 0x98000000 0 0x100000>; "
			"no-map; }; }; };");
	put_text("proc/iomem", "80000000-9fffffff : System RAM\n");
	put_cells("reserved-memory/", 1, 1);
	assert_contains(found(.module.code = -ENOENT),
			"/ { reserved-memory { black-box@98000000 { compatible = "
			"\"fieldprof,black-box\"; reg = <0x98000000 0x100000>;");
}

TEST(without_a_device_tree_parameters_are_advised)
{
	assert_contains(found(NO_BOX), "Run this as root");
	put_text("proc/iomem", "00000000-3fffffff : System RAM\n");
	assert_contains(found(NO_BOX), "memmap=1M$0x30000000 fieldprof.mem_address=0x30000000 "
				       "fieldprof.mem_size=0x100000.");
}

TEST(a_node_that_is_there_is_not_advised_again_unless_it_is_disabled)
{
	put_text("proc/iomem", "80000000-9fffffff : System RAM\n");
	put_text(TREE "reserved-memory/box@0/compatible", "fieldprof,black-box");
	assert_contains(found(.module.code = -ENOENT), "The device tree has a node for it.");
	put_text(TREE "reserved-memory/box@0/status", "disabled");
	assert_contains(found(NO_BOX), "Add to the device tree");
	assert_contains(found(.module.code = -EPERM), "not checked");
}

TEST(a_box_is_described_with_what_it_misses)
{
	struct fieldprof_box_info box = { .address = 0x58000000,
					  .bytes = MIB,
					  .block_bytes = 48 * 97 * 2 * 100 };
	const char *text = found(.box = box);

	assert_contains(text, "1024 KiB at 0x58000000 hold about 100 s of 2 busy CPUs. \n");
	assert_contains(text, "nothing feeds it now");
	assert_contains(text, "and irqchip.gicv3_pseudo_nmi=1");
	box.state = FIELDPROF_BOX_FED | FIELDPROF_BOX_SAW_NMI;
	box.found_bytes = MIB;
	text = found(.box = box);
	assert_contains(text, "a reset's samples wait there");
	assert_contains(text, "the PMU interrupts as an NMI");
	assert_null(strstr(text, "feeds"));
}
