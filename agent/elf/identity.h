/* SPDX-License-Identifier: GPL-2.0 */
/* elf/identity.h: a name for a binary's code that is the same wherever, and however, it is stored. */
#ifndef ELF_IDENTITY_H
#define ELF_IDENTITY_H

#include "elf/elf.h"

#define IDENTITY_BYTES 80
#define IDENTITY_HASH_PREFIX "code-"

/*
 * The GNU build ID in hexadecimal or, without one, "code-" and a hash of the executable segments,
 * which strip leaves alone. Empty if the file has neither.
 */
void elf_identity(const struct elf *elf, char identity[IDENTITY_BYTES]);

/* A recording may also know a Go file by a hash that takes in its sections' headers. Else empty. */
void elf_second_identity(const struct elf *elf, char identity[IDENTITY_BYTES]);

/* The identity without the hash, which reads all the code. */
bool elf_build_id(const struct elf *elf, char identity[IDENTITY_BYTES]);

/* Finds a build ID among notes that are padded to @align. */
bool identity_from_notes(const u8 *notes, size_t len, bool big_endian, size_t align,
			 char identity[IDENTITY_BYTES]);

#endif
