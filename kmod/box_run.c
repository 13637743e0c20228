// SPDX-License-Identifier: GPL-2.0
#include <linux/ktime.h>
#include <linux/math64.h>
#include <linux/random.h>
#include <linux/string.h>
#include <linux/utsname.h>

#include "box_memory.h"
#include "box_run.h"
#include "counted_alloc.h"
#include "kernel_addresses.h"

#define COPIES 2
/* Objects take a sixteenth of the RAM, and symbols an eighth. */
#define OBJECTS_SHARE 16
#define SYMBOLS_SHARE 8

struct box_run box_run;
static struct fieldprof_box_run header;
static unsigned int own_pair;
static bool has_ended_in_order;

static_assert(sizeof(header) == SZ_2K);

u64 box_time_us(void)
{
	return div_u64(ktime_get_boot_fast_ns(), NSEC_PER_USEC);
}

__le64 box_realtime_us(void)
{
	return cpu_to_le64(div_u64(ktime_get_real_fast_ns(), NSEC_PER_USEC) - box_time_us());
}

static u32 offset_of_header(unsigned int pair, unsigned int copy)
{
	return (pair * COPIES + copy) * sizeof(header);
}

static void write_header(void)
{
	unsigned int copy;

	header.realtime_us = box_realtime_us();
	for (copy = 0; copy < COPIES; copy++)
		box_memory_write_part(offset_of_header(own_pair, copy), &header, sizeof(header), 0);
}

/* With the check, the magic and the version gone, no flipped bit can bring it back. */
static void erase_pair(unsigned int pair)
{
	const u32 zeros[3] = {};
	unsigned int copy;

	for (copy = 0; copy < COPIES; copy++)
		box_memory_write(offset_of_header(pair, copy), zeros, sizeof(zeros));
}

/* Leaves the run in @header. One of another version is the agent's to judge. */
static bool __init read_pair(unsigned int pair)
{
	unsigned int copy;

	for (copy = 0; copy < COPIES; copy++) {
		box_memory_read(&header, offset_of_header(pair, copy), sizeof(header));
		if (header.magic == cpu_to_le32(FIELDPROF_BOX_MAGIC) &&
		    box_part_passes(&header, sizeof(header), 0))
			return true;
	}
	return false;
}

/*
 * Takes a free pair, or else that of the latest run. So in a loop of resets the first runs stay, which
 * show how it began. Returns the number of this run, which is 0 if there is no other.
 */
static u32 __init find_earlier_runs(void)
{
	u32 salts[FIELDPROF_BOX_RUNS], number = 0;
	unsigned int pair, used = 0, latest = 0;

	for (pair = 0; pair < FIELDPROF_BOX_RUNS; pair++) {
		if (!read_pair(pair))
			continue;
		used |= BIT(pair);
		salts[pair] = le32_to_cpu(header.salt);
		if (le32_to_cpu(header.number) >= number) {
			number = le32_to_cpu(header.number) + 1;
			box_run.latest_salt = salts[pair];
			latest = pair;
		}
	}
	own_pair = ffz(used) < FIELDPROF_BOX_RUNS ? ffz(used) : latest;
	for (pair = 0; pair < FIELDPROF_BOX_RUNS; pair++)
		if (used & BIT(pair) && pair != own_pair)
			box_run.earlier_salts[box_run.nr_earlier++] = salts[pair];
	return number;
}

/* Returns where the next array can begin. */
static u32 __init place(struct box_array *array, struct fieldprof_box_array *stored, u32 offset,
			u32 bytes, u32 each)
{
	*array = (struct box_array){ offset, bytes / each };
	*stored = (struct fieldprof_box_array){ cpu_to_le32(offset), cpu_to_le32(array->count) };
	return round_up(offset + bytes, BOX_BLOCK_BYTES);
}

static void __init lay_out(void)
{
	const u32 bytes = box_memory.bytes;
	u32 at = offset_of_header(FIELDPROF_BOX_RUNS, 0);

	at = place(&box_run.objects, &header.objects, at, bytes / OBJECTS_SHARE,
		   sizeof(struct fieldprof_box_object));
	at = place(&box_run.symbols, &header.symbols, at,
		   IS_ENABLED(CONFIG_KALLSYMS) ? bytes / SYMBOLS_SHARE : 0,
		   sizeof(struct fieldprof_box_symbol));
	place(&box_run.blocks, &header.blocks, at, bytes - at, BOX_BLOCK_BYTES);
}

/*
 * Early in a boot, a board may draw the same random numbers each time. But a run that has left blocks
 * behind has changed what is mixed in here.
 */
static void __init choose_id(void)
{
	struct fieldprof_box_block block;
	u32 i, salt;

	get_random_bytes(box_run.id, sizeof(box_run.id));
	salt = box_crc(le32_to_cpu(header.number), box_run.id, sizeof(box_run.id));
	for (i = 0; i < box_run.blocks.count; i++) {
		box_memory_read(&block, box_run.blocks.offset + i * BOX_BLOCK_BYTES, sizeof(block));
		salt = box_crc(salt, &block, sizeof(block));
	}
	box_run.salt = salt;
	header.salt = cpu_to_le32(salt);
	memcpy(box_run.id, &salt, sizeof(salt));
	memcpy(header.id, box_run.id, sizeof(header.id));
}

static void __init describe_kernel(void)
{
	const struct new_utsname *names = init_utsname();
	u32 stamp = box_crc(kernel_addresses_hash(), names->release, sizeof(names->release));

	box_run.kernel_stamp = box_crc(stamp, names->version, sizeof(names->version));
	box_run.anchor = kernel_addresses_anchor();
	header.kernel_stamp = cpu_to_le32(box_run.kernel_stamp);
	header.anchor = cpu_to_le64(box_run.anchor);
	header.word_bytes = sizeof(long);
	memcpy(header.release, names->release, sizeof(header.release));
}

int __init box_run_init(void)
{
	u32 number = find_earlier_runs();

	if (number) {
		box_run.found = counted_alloc(box_memory.bytes, GFP_KERNEL, NUMA_NO_NODE);
		if (!box_run.found)
			return -ENOMEM;
		box_memory_read(box_run.found, 0, box_memory.bytes);
	}
	memset(&header, 0, sizeof(header));
	header.magic = cpu_to_le32(FIELDPROF_BOX_MAGIC);
	header.version = cpu_to_le32(FIELDPROF_BOX_VERSION);
	header.number = cpu_to_le32(number);
	header.block_bytes = cpu_to_le32(BOX_BLOCK_BYTES);
	header.started_us = cpu_to_le64(box_time_us());
	lay_out();
	choose_id();
	describe_kernel();
	write_header();
	return 0;
}

void box_run_exit(void)
{
	box_run_end_in_order();
	if (box_run.found)
		box_memory_write(0, box_run.found, box_memory.bytes);
	counted_free(box_run.found, box_memory.bytes);
}

void box_run_drop_found(void)
{
	unsigned int pair;

	for (pair = 0; pair < FIELDPROF_BOX_RUNS; pair++)
		if (pair != own_pair)
			erase_pair(pair);
	counted_free(box_run.found, box_memory.bytes);
	box_run.found = NULL;
}

void box_run_set_notes(const void *notes, u32 bytes)
{
	memset(header.notes, 0, sizeof(header.notes));
	memcpy(header.notes, notes, bytes);
	header.notes_bytes = cpu_to_le16(bytes);
	if (!has_ended_in_order)
		write_header();
}

void box_run_end_in_order(void)
{
	has_ended_in_order = true;
	erase_pair(own_pair);
}

void box_run_end(enum fieldprof_box_end end, const char *message)
{
	header.end = end;
	header.ended_us = cpu_to_le64(box_time_us());
	strscpy_pad(header.message, message, sizeof(header.message));
	write_header();
}
