// SPDX-License-Identifier: GPL-2.0
#include <elf.h>
#include <string.h>

#include "base/id_table.h"
#include "symbol/plt.h"
#include "symbol/relocations.h"

/* Each stub gets a copy of its name, and all of them may have the same long one. */
#define MAX_NAMES_BYTES (16 << 20)

struct scan {
	const struct elf *elf;
	struct symtab *stubs;
	struct relocations slots;
	const struct elf_section *section;
	u8 *code; /* of that section */
	size_t names_bytes;
};

/* The word at an offset in the section, or 0 outside it. */
static u32 word_at(const struct scan *scan, u64 at)
{
	if (at >= scan->section->bytes || scan->section->bytes - at < 4)
		return 0;
	return elf_number(elf_code_is_big_endian(scan->elf), scan->code + at, 4);
}

static s64 sign_extend(u64 value, int bits)
{
	u64 sign = 1ULL << (bits - 1);

	return (s64)(((value & (2 * sign - 1)) ^ sign) - sign);
}

static void add_stub(struct scan *scan, u64 address, u64 bytes, u64 slot, bool thumb)
{
	const char *target = relocations_find(&scan->slots, scan->elf->is_64 ? slot : (u32)slot);
	char *name;

	if (!target || !*target || scan->names_bytes > MAX_NAMES_BYTES)
		return;
	name = mem_printf("%s@plt", target);
	scan->names_bytes += strlen(name);
	symtab_add(scan->stubs, (struct elf_symbol){
					.start = address,
					.end = address + bytes,
					.name = name,
					.thumb = thumb,
				});
	free(name);
}

#define X86_ENDBR64 0xfa1e0ff3
#define X86_BND 0xf2
#define X86_JMP_RIP 0x25ff

static void scan_x86_64(struct scan *scan)
{
	u64 size = scan->section->entry_bytes == 8 ? 8 : 16, base = scan->section->address;

	for (u64 start = 0; start + size <= scan->section->bytes; start += size) {
		u64 at = start + (word_at(scan, start) == X86_ENDBR64 ? 4 : 0);

		at += (u8)word_at(scan, at) == X86_BND;
		if ((u16)word_at(scan, at) == X86_JMP_RIP)
			add_stub(scan, base + start, size,
				 base + at + 6 + sign_extend(word_at(scan, at + 2), 32), false);
	}
}

#define A64_BTI_C 0xd503245f
#define A64_BR_X17 0xd61f0220
#define a64_is_adrp_x16(word) (((word)&0x9f00001f) == 0x90000010)
#define a64_is_ldr_x17_x16(word) (((word)&0xffc003ff) == 0xf9400211)

static void scan_arm64(struct scan *scan)
{
	u64 base = scan->section->address;

	for (u64 at = 0; at < scan->section->bytes; at += 4) {
		u32 adrp = word_at(scan, at), ldr = word_at(scan, at + 4);
		u64 start = word_at(scan, at - 4) == A64_BTI_C ? at - 4 : at;
		/* Pointer authentication puts one more instruction before the branch. */
		u64 end = at + (word_at(scan, at + 12) == A64_BR_X17 ? 16 : 20);
		u64 pages = sign_extend((adrp >> 5 & 0x7ffff) << 2 | (adrp >> 29 & 3), 21);

		if (a64_is_adrp_x16(adrp) && a64_is_ldr_x17_x16(ldr))
			add_stub(scan, base + start, end - start,
				 ((base + at) & ~0xfffULL) + (pages << 12) +
					 (ldr >> 10 & 0xfff) * 8,
				 false);
	}
}

#define ARM_ADD_IP_PC 0xe28fc
#define ARM_ADD_IP_IP 0xe28cc
#define ARM_LDR_PC_IP 0xe5bcf
#define THUMB_BX_PC 0x4778

static u32 arm_immediate(u32 word)
{
	u32 value = word & 0xff, rotation = (word >> 8 & 0xf) * 2;

	return value >> rotation | value << (-rotation & 31);
}

static void scan_arm(struct scan *scan)
{
	int first_half = elf_code_is_big_endian(scan->elf) ? 16 : 0;
	u64 base = scan->section->address;

	for (u64 start = 0; start < scan->section->bytes; start += 4) {
		u64 at = start, slot = base + start + 8;

		if (word_at(scan, start) >> 12 != ARM_ADD_IP_PC)
			continue;
		do {
			slot += arm_immediate(word_at(scan, at));
			at += 4;
		} while (word_at(scan, at) >> 12 == ARM_ADD_IP_IP);
		if (word_at(scan, at) >> 12 != ARM_LDR_PC_IP)
			continue;
		slot += word_at(scan, at) & 0xfff;
		add_stub(scan, base + start, at + 4 - start, slot, false);
		/* A tail call from Thumb cannot change the mode itself. */
		if ((u16)(word_at(scan, start - 4) >> first_half) == THUMB_BX_PC)
			add_stub(scan, base + start - 4, 4, slot, true);
	}
}

#define PPC_STUB_BYTES 16
#define PPC_BSS_STUB_BYTES 8
#define PPC_NO_REGISTER 32
#define PPC_MTCTR_R11 0x7d6903a6
#define PPC_BCTR 0x4e800420
#define PPC_BCL_NEXT 0x429f0005
#define PPC_BL_NEXT 0x48000005 /* as clang has it */
/* These are the upper halves. */
#define PPC_LIS_R11 0x3d60
#define PPC_ADDIS_R11_R30 0x3d7e
#define PPC_LWZ_R11_R11 0x816b
#define PPC_LWZ_R11_R30 0x817e
#define PPC_ADDIS_R30 0x3fc0 /* plus the source register */
#define PPC_ADDI_R30_R30 0x3bde
#define PPC_STWU_R1 0x9421
#define ppc_is_mflr(word) (((word)&0xfc1fffff) == 0x7c0802a6)
#define ppc_is_branch(word) (((word)&0xfc000002) == 0x48000000)

/* Decodes a secure-PLT call stub. *@slot is absolute after a lis, and otherwise counts from r30. */
static bool ppc_stub(const struct scan *scan, u64 at, u32 *slot)
{
	u32 first = word_at(scan, at), second = word_at(scan, at + 4);

	if (first >> 16 == PPC_LWZ_R11_R30) {
		*slot = sign_extend(first, 16);
	} else if ((first >> 16 == PPC_LIS_R11 || first >> 16 == PPC_ADDIS_R11_R30) &&
		   second >> 16 == PPC_LWZ_R11_R11) {
		*slot = (first << 16) + sign_extend(second, 16);
		at += 4;
	} else {
		return false;
	}
	return word_at(scan, at + 4) == PPC_MTCTR_R11 && word_at(scan, at + 8) == PPC_BCTR;
}

struct ppc_call {
	u32 stub;
	u32 slot;
	bool disputed;
};

static void ppc_note_call(const struct scan *scan, struct id_table *calls, u32 stub, u32 r30)
{
	struct ppc_call *call;
	u32 slot;

	if (!ppc_stub(scan, stub, &slot) || word_at(scan, stub) >> 16 == PPC_LIS_R11)
		return;
	call = id_table_entry(calls, &stub);
	call->disputed |= call->slot && call->slot != r30 + slot;
	call->slot = r30 + slot;
}

/*
 * Each object file has its own value of r30, and stubs to suit it. So a stub's slot is known only
 * from its callers, each of which adds a constant to its own address: bcl, mflr, addis, addi.
 */
static void scan_powerpc(struct scan *scan)
{
	u64 base = scan->section->address;
	u32 link = 0, holder = PPC_NO_REGISTER, r30 = 0, slot;
	bool has_called = false;
	struct id_table calls;

	id_table_init(&calls, sizeof(u32), sizeof(struct ppc_call));
	for (u64 at = 0; at < scan->section->bytes; at += 4) {
		u32 word = word_at(scan, at);

		if (word == PPC_BCL_NEXT || word == PPC_BL_NEXT) {
			link = base + at + 4;
			holder = PPC_NO_REGISTER;
		} else if (link && holder == PPC_NO_REGISTER && ppc_is_mflr(word)) {
			holder = word >> 21 & 31;
		} else if (link && holder && holder != PPC_NO_REGISTER &&
			   word >> 16 == PPC_ADDIS_R30 + holder) {
			r30 = link + (word << 16);
			link = 0;
			has_called = false;
		} else if (word >> 16 == PPC_ADDI_R30_R30 && r30 && !has_called) {
			r30 += sign_extend(word, 16);
		} else if (word >> 16 == PPC_STWU_R1 && has_called) {
			r30 = 0;
		} else if (ppc_is_branch(word) && r30) {
			ppc_note_call(scan, &calls, at + sign_extend(word & ~3U, 26), r30);
			has_called = true;
		} else if (word >> 16 == PPC_LIS_R11 && ppc_stub(scan, at, &slot)) {
			add_stub(scan, base + at, PPC_STUB_BYTES, slot, false);
		}
	}
	for (u32 i = 0; i < calls.len; i++) {
		const struct ppc_call *call = id_table_at(&calls, i);

		if (!call->disputed)
			add_stub(scan, base + call->stub, PPC_STUB_BYTES, call->slot, false);
	}
	id_table_free(&calls);
}

/* The loader writes each stub of a BSS PLT where its relocation points. */
static void add_bss_plt(struct scan *scan, const struct elf_section *plt)
{
	if (!plt || plt->type != SHT_NOBITS || !(plt->flags & SHF_EXECINSTR))
		return;
	vec_for_each(slot, &scan->slots.list)
		if (slot->address - plt->address < plt->bytes)
			add_stub(scan, slot->address, PPC_BSS_STUB_BYTES, slot->address, false);
}

static const struct {
	u16 machine;
	const char *section;
	void (*scan)(struct scan *scan);
} places[] = {
	{ EM_X86_64, ".plt", scan_x86_64 },	{ EM_X86_64, ".plt.sec", scan_x86_64 },
	{ EM_X86_64, ".plt.got", scan_x86_64 }, { EM_AARCH64, ".plt", scan_arm64 },
	{ EM_ARM, ".plt", scan_arm },		{ EM_PPC, ".text", scan_powerpc },
};

void plt_load(struct symtab *stubs, const struct elf *elf)
{
	struct scan scan = { .elf = elf, .stubs = stubs };

	*stubs = (struct symtab){};
	relocations_load(&scan.slots, elf, NULL);
	array_for_each(place, places) {
		if (place->machine != elf->machine || !scan.slots.list.len)
			continue;
		scan.section = elf_section_named(elf, place->section);
		scan.code = elf_read_section(elf, scan.section);
		if (scan.code)
			place->scan(&scan);
		free(scan.code);
	}
	if (elf->machine == EM_PPC)
		add_bss_plt(&scan, elf_section_named(elf, ".plt"));
	relocations_free(&scan.slots);
	symtab_sort(stubs);
}
