// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include "base/file.h"
#include "base/hash.h"
#include "tables/table_file.h"
#include "unwind/table_maker.h"

#include "support/elf_image.h"
#include "support/test.h"

#define TABLE_AT TABLE_FILE_HEADER_BYTES
#define ENTRIES_AT (TABLE_AT + 24 + 2 * 1026)
#define RULE_AT (ENTRIES_AT + 2 * 4)
#define FILE_BYTES (RULE_AT + 20 + 3)

static const struct table_key key = { "0123abcd", 0x1122334455667788 };

static int write_file(const struct table_label *label, u8 file[FILE_BYTES])
{
	static const struct fieldprof_rule rule = { 2,	     1,	      1,     0,	   0x10203,
						    0x40506, 0x70809, 0xa0b, 0xc0d };
	struct fieldprof_table *table = until_test_ends(mem_zalloc(FILE_BYTES, 1));
	int fd = image_fd("", 0);

	*table = (struct fieldprof_table){ 0x100, 0x20000, 2, 1, 3, 2, { [1024] = 1 } };
	table->entries[1] = 0x12345678;
	memcpy(table->entries + 2, &rule, sizeof(rule));
	memcpy((u8 *)(table->entries + 2) + sizeof(rule), (u8[]){ 7, 8, 9 }, 3);
	assert_true(table_file_write(fd, label, table) && file_read_at(fd, file, FILE_BYTES, 0));
	assert_int_equal(lseek(fd, 0, SEEK_END), FILE_BYTES);
	return fd;
}

TEST(every_member_is_stored_in_the_byte_order_that_is_asked_for)
{
	static const struct {
		u32 at, size;
		u64 value;
	} members[] = {
		{ 8, 4, TABLE_MAKER_VERSION },	   { 12, 4, 5 },
		{ 96, 8, 0x1122334455667788 },	   { TABLE_AT, 4, 0x100 },
		{ TABLE_AT + 4, 4, 0x20000 },	   { TABLE_AT + 8, 4, 2 },
		{ TABLE_AT + 12, 4, 1 },	   { TABLE_AT + 16, 4, 3 },
		{ TABLE_AT + 20, 4, 2 },	   { ENTRIES_AT - 4, 2, 1 },
		{ ENTRIES_AT + 4, 4, 0x12345678 }, { RULE_AT, 1, 2 },
		{ RULE_AT + 4, 4, 0x10203 },	   { RULE_AT + 8, 4, 0x40506 },
		{ RULE_AT + 12, 4, 0x70809 },	   { RULE_AT + 16, 2, 0xa0b },
		{ RULE_AT + 18, 2, 0xc0d },	   { RULE_AT + 20, 1, 7 },
		{ 112, 8, 0x2122232425262728 },	   { 120, 8, 0x3132333435363738 },
	};
	u8 *file = until_test_ends(mem_zalloc(FILE_BYTES, 1));

	for (int big_endian = 0; big_endian < 2; big_endian++) {
		close(write_file(
			&(struct table_label){
				&key, 5, big_endian, { 0x2122232425262728, 0x3132333435363738 } },
			file));
		assert_memory_equal(file, "FPUNWIND", 8);
		assert_string_equal(file + 16, "0123abcd");
		array_for_each(member, members)
			assert_int_equal(elf_number(big_endian, file + member->at, member->size),
					 member->value);
		assert_int_equal(elf_number(big_endian, file + 104, 8),
				 hash_words(hash_words(HASH_WORDS_START, file + 112, 16),
					    file + TABLE_AT, FILE_BYTES - TABLE_AT));
	}
}

TEST(a_table_for_the_other_byte_order_can_be_checked_but_not_used)
{
	struct table_label native = { &key, 5, TABLE_FILE_NATIVE_ORDER, {} };
	struct table_label foreign = { &key, 5, !TABLE_FILE_NATIVE_ORDER, { 1, 2 } };
	u8 file[FILE_BYTES];
	int fd = write_file(&foreign, file);

	assert_true(table_file_is_current(fd, FILE_BYTES, &foreign));
	assert_false(table_file_is_current(fd, FILE_BYTES, &native));
	foreign.origin.code_sum++;
	assert_false(table_file_is_current(fd, FILE_BYTES, &foreign));
	assert_null(table_file_read(fd, FILE_BYTES, &foreign));
	assert_null(table_file_read(fd, FILE_BYTES, &native));
	close(fd);
	fd = write_file(&native, file);
	assert_non_null(until_test_ends(table_file_read(fd, FILE_BYTES, &native)));
	close(fd);
}
