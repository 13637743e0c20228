// SPDX-License-Identifier: GPL-2.0
/* Whether samples outlive a reset and, if they do not, which RAM to reserve for them. */
#include "base/text.h"
#include "doctor/checks.h"
#include "doctor/device_tree.h"
#include "doctor/spare_ram.h"

#define CHECK "black box"
#define ADVISED_BYTES (1U << 20)
#define USUAL_HZ 97
/* An estimate, with its stack and its share of a block's header. */
#define USUAL_SAMPLE_BYTES 48

static void advise_node(const struct reserved_memory *reserved, u64 address, finding_vec *findings)
{
	char *high = reserved->address_cells > 1 ? mem_printf("%#llx ", address >> 32) : NULL;

	finding_fix(findings, "Add to the device tree: / { reserved-memory {");
	if (!reserved->exists)
		finding_fix(findings, "#address-cells = <%u>; #size-cells = <%u>; ranges;",
			    reserved->address_cells, reserved->size_cells);
	finding_fix(findings,
		    "black-box@%llx { compatible = \"" BLACK_BOX_COMPATIBLE "\"; "
		    "reg = <%s%#x %s%#x>; no-map; }; }; };",
		    address, high ?: "", (u32)address, reserved->size_cells > 1 ? "0 " : "",
		    ADVISED_BYTES);
	free(high);
}

static void advise_reserving(const char *root, finding_vec *findings)
{
	u64 address = spare_ram_find(root, ADVISED_BYTES);
	struct reserved_memory reserved;
	bool has_tree = device_tree_find_reserved(root, &reserved);

	if (reserved.has_black_box) {
		finding_fix(findings, "The device tree has a node for it. Load fieldprof.ko, and "
				      "see what it says in 'dmesg'.");
		return;
	}
	if (!address) {
		finding_fix(findings, "Run this as root, to be told which RAM to reserve.");
		return;
	}
	if (has_tree)
		advise_node(&reserved, address, findings);
	else
		finding_fix(findings,
			    "Boot with memmap=1M$%#llx fieldprof.mem_address=%#llx "
			    "fieldprof.mem_size=%#x.",
			    address, address, ADVISED_BYTES);
	finding_fix(findings, "The boot loader must leave that RAM alone.");
}

static void check_nmi(const struct evidence *evidence, finding_vec *findings)
{
	if (evidence->box.state & FIELDPROF_BOX_SAW_NMI) {
		finding_add(findings, SEVERITY_OK, CHECK,
			    "the PMU interrupts as an NMI, so it sees code with interrupts off");
		return;
	}
	finding_add(
		findings, SEVERITY_NOTE, CHECK,
		"no sample has come in an NMI, so it misses a CPU that spins with interrupts off");
	finding_fix(findings,
		    "That takes 'collect' on the PMU of an x86, or of an arm64 with a GICv3, "
		    "CONFIG_ARM64_PSEUDO_NMI=y and irqchip.gicv3_pseudo_nmi=1.");
}

void check_black_box(const struct evidence *evidence, finding_vec *findings)
{
	const struct fieldprof_box_info *box = &evidence->box;
	const struct error *refusal = evidence->module.code ? &evidence->module :
							      &evidence->box_refusal;
	int nr_cpus = MAX(cpuset_count(&evidence->machine->cpus), 1);

	if (refusal->code == -EPERM) {
		finding_add(findings, SEVERITY_SKIPPED, CHECK, "not checked: %s", refusal->cause);
		return;
	}
	if (refusal->code) {
		finding_add(findings, SEVERITY_NOTE, CHECK, "a reset loses the latest samples: %s",
			    refusal->cause);
		advise_reserving(evidence->machine->root, findings);
		return;
	}
	finding_add(findings, SEVERITY_OK, CHECK,
		    "%u KiB at %#llx hold about %u s of %d busy CPU%s%s", box->bytes >> 10,
		    (u64)box->address, box->block_bytes / (USUAL_SAMPLE_BYTES * USUAL_HZ * nr_cpus),
		    nr_cpus, text_plural(nr_cpus),
		    box->found_bytes ? "; a reset's samples wait there for 'collect'" : "");
	if (!(box->state & FIELDPROF_BOX_FED)) {
		finding_add(findings, SEVERITY_NOTE, CHECK, "nothing feeds it now");
		finding_fix(findings, "Run 'fieldprof collect'.");
	}
	check_nmi(evidence, findings);
}
