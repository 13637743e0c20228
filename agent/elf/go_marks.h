/* SPDX-License-Identifier: GPL-2.0 */
/* elf/go_marks.h: the signs that a file has Go code, which take a few small reads to check. */
#ifndef ELF_GO_MARKS_H
#define ELF_GO_MARKS_H

#include "elf/elf.h"

/* Either of these is enough. A build can leave out the first, and before Go 1.13 has no second. */
bool go_has_build_id(const struct elf *elf);
bool go_has_build_info(const struct elf *elf);

/*
 * The offset up to which the file has headers that strip rewrites. Go's linker puts those of the sections
 * in the first page, which is loaded with the code.
 */
u64 elf_unstable_bytes(const struct elf *elf);

#endif
