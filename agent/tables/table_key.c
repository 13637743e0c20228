// SPDX-License-Identifier: GPL-2.0
/*
 * A build ID alone would give a patched binary the original's tables, so the key adds a
 * fingerprint: of the machine, the layout of the executable segments, and their bytes. Of large
 * code it reads only a few probes, to stay cheap. A patch between those is left to
 * table_code_sum(), which is checked when the binary's modification time is not the table's.
 */
#include <elf.h>
#include <endian.h>
#include <string.h>

#include "base/file.h"
#include "base/hash.h"
#include "base/text.h"
#include "elf/go_marks.h"
#include "unwind/insn_rules.h"
#include "tables/table_cache.h"

#define MAX_WHOLE_BYTES (64 << 10)
#define PROBES 16
#define PROBE_BYTES 256

struct extent {
	u64 start;
	u64 bytes;
};

/* The part of the file that a segment runs, less the first @skipped bytes, which strip rewrites. */
static struct extent code_of(const struct elf *elf, const struct elf_segment *segment, u64 skipped)
{
	u64 offset = MIN(segment->offset, elf->file_bytes);
	u64 end = offset + MIN(segment->file_bytes, elf->file_bytes - offset);
	u64 start = MAX(offset, skipped);

	if (segment->type != PT_LOAD || !(segment->flags & PF_X) || start >= end)
		return (struct extent){};
	return (struct extent){ start, end - start };
}

static u64 hash_numbers(u64 hash, u64 a, u64 b, u64 c)
{
	const u64 numbers[] = { htole64(a), htole64(b), htole64(c) };

	return hash_words(hash, numbers, sizeof(numbers));
}

static u64 hash_extent(u64 hash, const struct elf *elf, struct extent extent)
{
	u32 chunk[4096];

	for (u64 done = 0; done < extent.bytes; done += sizeof(chunk)) {
		size_t len = MIN(extent.bytes - done, sizeof(chunk));

		/* A file that cannot be read must match no other's tables. */
		if (!file_read_at(elf->fd, chunk, len, extent.start + done))
			return hash_words(hash_unique() >> 1, &hash, sizeof(hash));
		hash = hash_words(hash, chunk, len);
	}
	return hash;
}

/* The probes are spread evenly over all segments, from the first byte to nearly the last. */
static u64 hash_code(u64 hash, const struct elf *elf, u64 skipped, u64 total_bytes)
{
	u64 stride = (total_bytes - PROBE_BYTES) / (PROBES - 1), next = 0;

	vec_for_each(segment, &elf->segments) {
		struct extent code = code_of(elf, segment, skipped);

		if (total_bytes <= MAX_WHOLE_BYTES) {
			hash = hash_extent(hash, elf, code);
			continue;
		}
		for (; next < code.bytes; next += stride) {
			struct extent probe = { code.start + next,
						MIN(code.bytes - next, PROBE_BYTES) };

			hash = hash_extent(hash, elf, probe);
		}
		next -= code.bytes;
	}
	return hash;
}

bool table_key_init(struct table_key *key, const struct elf *elf, const char *identity)
{
	u64 hash = hash_numbers(HASH_WORDS_START, elf->machine, elf->is_64, elf->big_endian);
	bool is_hash = text_starts_with(identity, IDENTITY_HASH_PREFIX);
	u64 skipped = elf_unstable_bytes(elf), total_bytes = 0;

	vec_for_each(segment, &elf->segments) {
		u64 bytes = code_of(elf, segment, skipped).bytes;

		if (bytes)
			hash = hash_numbers(hash, segment->offset, segment->address, bytes);
		total_bytes += bytes;
	}
	if (!is_hash)
		hash = hash_code(hash, elf, skipped, total_bytes);

	*key = (struct table_key){ .fingerprint = hash };
	memcpy(key->identity, identity, strnlen(identity, sizeof(key->identity) - 1));
	return is_hash || total_bytes <= MAX_WHOLE_BYTES;
}

u64 table_code_sum(const struct elf *elf, u32 part)
{
	u64 first = (u64)part << FIELDPROF_PART_BITS, hash = HASH_WORDS_START;
	u64 skipped = elf_unstable_bytes(elf);

	vec_for_each(segment, &elf->segments) {
		struct extent code = code_of(elf, segment, skipped);
		u64 start = MAX(code.start, first - MIN(first, INSN_MARGIN_BYTES));
		u64 end = MIN(code.start + code.bytes,
			      first + FIELDPROF_PART_BYTES + INSN_MARGIN_BYTES);

		if (start < end)
			hash = hash_extent(hash, elf, (struct extent){ start, end - start });
	}
	return hash;
}
