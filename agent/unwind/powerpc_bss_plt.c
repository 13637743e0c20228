// SPDX-License-Identifier: GPL-2.0
#include <elf.h>

#include "elf/dynamic.h"
#include "unwind/powerpc_bss_plt.h"
#include "unwind/code_ranges.h"

#define BLRL 0x4e800021
/* Only half of the GOT and the small data follow it, and each has 16-bit offsets. */
#define MAX_BYTES_AFTER_BLRL (96U << 10)

#define HEADER_BYTES 72
#define STUB_BYTES 8
#define SHORT_STUBS 8192 /* the rest are twice as long */

static const struct elf_segment *data_segment(const struct code *code)
{
	const struct elf *elf = code_elf(code);

	vec_for_each(segment, &elf->segments)
		if (elf_may_have_bss_plt(elf, segment))
			return segment;
	return NULL;
}

u64 bss_plt_end(const struct code *code)
{
	const struct elf_segment *data = data_segment(code);

	return data ? data->address + elf_code_bytes(code_elf(code), data) : 0;
}

/* The GOT's first word comes next, which is the address of the dynamic section if there is one. */
u64 bss_plt_find_blrl(struct code *code)
{
	const struct elf_segment *data = data_segment(code);
	const struct elf_segment *dynamic = code_segment(code, PT_DYNAMIC);
	u64 next = U64_MAX, word;

	for (u32 back = 4; data && back <= MIN(data->file_bytes, MAX_BYTES_AFTER_BLRL); back += 4) {
		u64 address = ((data->address + data->file_bytes) & ~3ULL) - back;

		if (!code_number(code, address, 4, &word))
			break;
		if (word == BLRL && next == (dynamic ? dynamic->address : 0))
			return address;
		next = word;
	}
	return 0;
}

static struct address_range find_plt(struct code *code)
{
	u64 start = dynamic_value(code, DT_PLTGOT);
	u64 stubs = dynamic_value(code, DT_PLTRELSZ) / sizeof(Elf32_Rela);

	vec_for_each(section, &code_elf(code)->sections)
		if (section->type == SHT_NOBITS && section->flags & SHF_EXECINSTR)
			return (struct address_range){ section->address,
						       section->address + section->bytes };
	if (!stubs || dynamic_value(code, DT_PPC_GOT))
		return (struct address_range){};
	stubs += stubs - MIN(stubs, SHORT_STUBS);
	return (struct address_range){ start, start + HEADER_BYTES + stubs * STUB_BYTES };
}

void bss_plt_add_rules(struct table_builder *builder, struct code *code, u64 bias)
{
	const struct elf_segment *data = data_segment(code);
	/* A function that calls the blrl has its own return address in r0 meanwhile. */
	struct fieldprof_rule rule = { .kind = FIELDPROF_RULE_CALLED,
				       .pc = FIELDPROF_SLOT_SAME,
				       .fp = FIELDPROF_SLOT_SAME,
				       .fp2 = FIELDPROF_SLOT_SAME,
				       .lr = FIELDPROF_SLOT_LOST };
	struct address_range plt;
	u64 blrl;

	if (!data)
		return;
	bias += data->offset - data->address;
	blrl = bss_plt_find_blrl(code);
	if (blrl)
		table_builder_override(builder, blrl + bias, blrl + bias + 4,
				       table_builder_rule(builder, &rule));
	/* Whatever the loader writes there leaves sp and lr alone. */
	rule.fp = rule.fp2 = FIELDPROF_SLOT_LOST;
	plt = range_overlap(find_plt(code),
			    (struct address_range){ data->address, bss_plt_end(code) });
	if (range_bytes(plt))
		table_builder_override(builder, plt.start + bias, plt.end + bias,
				       table_builder_rule(builder, &rule));
}
