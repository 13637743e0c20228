// SPDX-License-Identifier: GPL-2.0
#include <byteswap.h>
#include <endian.h>
#include <stdio.h>
#include <string.h>
#include <sys/uio.h>

#include "base/file.h"
#include "base/hash.h"
#include "tables/table_file.h"
#include "unwind/table_maker.h"

struct header {
	char magic[8];
	u32 version;
	u32 part;
	struct table_key key;
	u64 checksum; /* of the rest, as it is stored */
	struct table_origin origin;
};

_Static_assert(sizeof(struct header) == TABLE_FILE_HEADER_BYTES, "the same on every machine");
_Static_assert(sizeof(struct fieldprof_rule) == 20 &&
		       offsetof(struct fieldprof_table, blocks) == 24,
	       "swap_table() knows every member");

const char *table_file_name(const struct table_label *label, char name[TABLE_FILE_NAME_BYTES])
{
	const struct table_key *key = label->key;
	u64 hash = hash_fnv(key->fingerprint, key->identity,
			    strnlen(key->identity, sizeof(key->identity)));

	snprintf(name, TABLE_FILE_NAME_BYTES, "%08x%08x-%u" TABLE_FILE_ENDING, (u32)(hash >> 32),
		 (u32)hash, label->part);
	return name;
}

static u32 ordered_32(const struct table_label *label, u32 value)
{
	return label->big_endian ? htobe32(value) : htole32(value);
}

static u64 ordered_64(const struct table_label *label, u64 value)
{
	return label->big_endian ? htobe64(value) : htole64(value);
}

static struct table_origin ordered_origin(const struct table_label *label,
					  struct table_origin origin)
{
	return (struct table_origin){ ordered_64(label, origin.modified_ns),
				      ordered_64(label, origin.code_sum) };
}

static struct header header_of(const struct table_label *label, const void *table, size_t bytes)
{
	struct header header = {
		.version = ordered_32(label, TABLE_MAKER_VERSION),
		.part = ordered_32(label, label->part),
		.key = *label->key,
		.origin = ordered_origin(label, label->origin),
	};
	u64 checksum = hash_words(HASH_WORDS_START, &header.origin, sizeof(header.origin));

	memcpy(header.magic, "FPUNWIND", sizeof(header.magic));
	header.key.fingerprint = ordered_64(label, header.key.fingerprint);
	header.checksum = ordered_64(label, hash_words(checksum, table, bytes));
	return header;
}

#define swap(member) ((member) = sizeof(member) == 2 ? bswap_16(member) : bswap_32(member))

static void swap_table(struct fieldprof_table *table)
{
	struct fieldprof_rule *rules = (struct fieldprof_rule *)fieldprof_table_rules(table);

	for (struct fieldprof_rule *rule = rules; rule < rules + table->nr_rules; rule++) {
		swap(rule->cfa);
		swap(rule->pc);
		swap(rule->fp);
		swap(rule->fp2);
		swap(rule->lr);
	}
	for (u32 i = 0; i < table->nr_entries; i++)
		swap(table->entries[i]);
	array_for_each(block, table->blocks)
		swap(*block);
	swap(table->code_start);
	swap(table->code_end);
	swap(table->nr_entries);
	swap(table->nr_rules);
	swap(table->nr_return_bytes);
	swap(table->return_shift);
}

bool table_file_write(int fd, const struct table_label *label, const struct fieldprof_table *table)
{
	size_t bytes = fieldprof_table_bytes(table);
	struct header *file = mem_resize(NULL, 1, sizeof(*file) + bytes);
	struct fieldprof_table *copy = memcpy(file + 1, table, bytes);
	bool written;

	if (label->big_endian != TABLE_FILE_NATIVE_ORDER)
		swap_table(copy);
	*file = header_of(label, copy, bytes);
	written = file_write(fd, file, sizeof(*file) + bytes);
	free(file);
	return written;
}

/* Returns what follows a header that is right for it, to free(); or NULL. */
static void *read_checked(int fd, u64 file_bytes, struct table_label *label)
{
	struct header found, wanted;
	struct iovec parts[2] = { { &found, sizeof(found) } };
	u64 bytes = file_bytes - sizeof(found);
	void *table;

	if (bytes < sizeof(struct fieldprof_table) || bytes > FIELDPROF_MAX_TABLE_BYTES)
		return NULL;
	table = mem_resize(NULL, 1, bytes);
	parts[1] = (struct iovec){ table, bytes };
	if (preadv(fd, parts, ARRAY_SIZE(parts), 0) == (ssize_t)file_bytes) {
		label->origin = ordered_origin(label, found.origin);
		wanted = header_of(label, table, bytes);
		if (!memcmp(&found, &wanted, sizeof(found)))
			return table;
	}
	free(table);
	return NULL;
}

struct fieldprof_table *table_file_read(int fd, u64 file_bytes, struct table_label *label)
{
	struct fieldprof_table *table = read_checked(fd, file_bytes, label);

	if (table && label->big_endian == TABLE_FILE_NATIVE_ORDER &&
	    fieldprof_table_is_sound(table, file_bytes - sizeof(struct header)))
		return table;
	free(table);
	return NULL;
}

bool table_file_is_current(int fd, u64 file_bytes, const struct table_label *label)
{
	struct table_label found = *label;
	void *table = read_checked(fd, file_bytes, &found);
	bool current = table && found.origin.code_sum == label->origin.code_sum;

	free(table);
	return current;
}
