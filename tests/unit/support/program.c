// SPDX-License-Identifier: GPL-2.0
#include <endian.h>

#include "fieldprof_record.h"
#include "support/elf_image.h"
#include "support/files.h"
#include "support/program.h"
#include "support/test.h"

static const u32 program[] = {
	0xd280001d, /* 100 start: mov x29, #0 */
	0xd280001e, /*            mov x30, #0 */
	0x94000008, /*            bl  small */
	0x14000000, /*            b   . */
	0xd14013ff, /* 110 large: sub sp, sp, #0x4000 */
	0xf91ffffe, /*            str x30, [sp, #0x3ff8] */
	0x94000008, /*            bl  leaf */
	0xf95ffffe, /*            ldr x30, [sp, #0x3ff8] */
	0x914013ff, /*            add sp, sp, #0x4000 */
	0xd65f03c0, /*            ret */
	0xa9bf7bfd, /* 128 small: stp x29, x30, [sp, #-16]! */
	0x94000003, /*            bl  leaf */
	0xa8c17bfd, /*            ldp x29, x30, [sp], #16 */
	0xd65f03c0, /*            ret */
	0xd503201f, /* 138 leaf:  nop */
	0xd65f03c0, /*            ret */
	0xa9bf7bfd, /* 140 variable: stp x29, x30, [sp, #-16]! */
	0x910003fd, /*            mov x29, sp */
	0xcb2063ff, /*            sub sp, sp, x0 */
	0x97fffffb, /*            bl  leaf */
	0x910003bf, /*            mov sp, x29 */
	0xa8c17bfd, /*            ldp x29, x30, [sp], #16 */
	0xd65f03c0, /*            ret */
};

const char *program_install(const char *path, const char *build_id)
{
	bytes file = image_build(&(struct image){ .is_64 = true,
						  .machine = EM_AARCH64,
						  .build_id = build_id,
						  .entry = IMAGE_CODE_OFFSET });

	for (size_t i = 0; i < ARRAY_SIZE(program); i++)
		memcpy(file.at + IMAGE_CODE_OFFSET + 4 * i, &(u32){ htole32(program[i]) }, 4);
	put_file(path, file.at, file.len);
	return path;
}

struct fieldprof_sample *program_sample(u32 file, u64 caller, u16 data_bytes,
					struct fieldprof_stack **stack)
{
	const struct fieldprof_mapping mapping = { LOADED_AT, fieldprof_frame(file, 0), 0x1000 };
	struct fieldprof_sample *sample =
		sample_begin(FIELDPROF_CONTEXT_USER, fieldprof_frame(file, IN_LEAF - LOADED_AT));

	*stack = sample_add_stack(sample, sizeof(u64), IN_LEAF, STACK_AT, data_bytes);
	(*stack)->registers[FIELDPROF_LR] = caller;
	sample_add_mappings(sample, true, &mapping, 1);
	return sample;
}

struct fieldprof_sample *program_whole_sample(u32 file, u16 data_bytes)
{
	struct fieldprof_stack *stack;
	struct fieldprof_sample *sample = program_sample(file, IN_SMALL, data_bytes, &stack);

	stack_set_word(stack, 1, IN_START);
	return sample;
}
