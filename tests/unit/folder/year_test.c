// SPDX-License-Identifier: GPL-2.0
/* A few days in a small quota; or a year in the default one, of $YEAR_ROWS rows a minute. */
#include <malloc.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/load.h"
#include "support/test.h"

static const struct scale {
	u64 quota_bytes;
	u32 days;
	u32 last_rows; /* for the last day */
	u32 copy_minutes;
	u32 boot_minutes;
} small = { 1536 << 10, 7, 4, 611, 3000 }, whole = { 64 << 20, 365, 14000, 9001, 40000 };

static u64 disk_bytes, peak_disk_bytes;

/* The folder is at its fullest when a file has grown, and then that file is synced. */
int fdatasync(int fildes)
{
	static struct stat last;
	struct stat status;

	assert_int_equal(fstat(fildes, &status), 0);
	disk_bytes += (status.st_blocks - last.st_blocks) * 512;
	if (status.st_ino != last.st_ino || status.st_size < last.st_size ||
	    disk_bytes > peak_disk_bytes)
		disk_bytes = folder_disk_bytes("folder");
	peak_disk_bytes = MAX(peak_disk_bytes, disk_bytes);
	last = status;
	return 0;
}

int fsync(int fd)
{
	return 0;
}

static void copy(const struct scale *scale)
{
	if (scale == &whole)
		assert_int_equal(system("rsync -a folder/ copy"), 0); /* NOLINT(cert-env33-c) */
	else
		folder_copy("folder", "copy");
}

/* AddressSanitizer has a heap of its own. */
__attribute__((weak)) size_t __sanitizer_get_current_allocated_bytes(void);

static size_t heap_bytes(void)
{
	struct mallinfo2 heap = mallinfo2();

	if (__sanitizer_get_current_allocated_bytes)
		return __sanitizer_get_current_allocated_bytes();
	return heap.uordblks + heap.hblkhd;
}

static void print_peak_memory(void)
{
	FILE *status = fopen("/proc/self/status", "r");
	char line[128];

	while (status && fgets(line, sizeof(line), status))
		if (!strncmp(line, "VmHWM", 5))
			print_message("%s", line);
	assert_true(status && !fclose(status));
}

TEST(months_stay_within_the_quota_and_keep_every_day_s_totals_and_functions)
{
	const char *year_rows = getenv("YEAR_ROWS");
	const struct scale *scale = year_rows ? &whole : &small;
	u32 rows = year_rows ? strtoul(year_rows, NULL, 10) : small.last_rows;
	u32 minutes = scale->days * LOAD_DAY_MINUTES, even = minutes - LOAD_DAY_MINUTES;
	size_t heap[2] = {}; /* the most in each half of the even load */
	const struct holdings *held;
	static struct load load;

	load_init(&load, "folder", scale->quota_bytes);
	for (u32 minute = 0; minute < minutes; minute++) {
		if (minute % scale->boot_minutes == 0) {
			if (minute)
				load_stop(&load);
			load_boot(&load);
		}
		if (minute % scale->boot_minutes == 2)
			load_set_clock(&load);
		if (minute % scale->copy_minutes == 1)
			copy(scale);
		if (minute % 5000 == 100)
			load_mark(&load, "stutter", 35);
		load.rows = minute < even ? rows : scale->last_rows;
		load_run(&load, 1);
		if (minute < even && minute % 7 == 0)
			heap[minute >= even / 2] = MAX(heap[minute >= even / 2], heap_bytes());
	}
	assert_int_equal(folder_health(load.folder)->deleted_files, 0);
	load_stop(&load);
	print_message("disk: at most %llu of %llu; heap: at most %zu, then %zu\n", peak_disk_bytes,
		      scale->quota_bytes, heap[0], heap[1]);
	print_peak_memory();
	assert_in_range(peak_disk_bytes, scale->quota_bytes / 2, scale->quota_bytes);
	assert_in_range(heap[1], 0, heap[0] + (512 << 10));

	held = load_check(&load, "folder");
	print_message("%llu samples in %llu windows; %llu thinned\n", held->all.samples,
		      held->windows, held->thinned_samples);
	assert_int_equal(held->minutes[scale->days - 1], LOAD_DAY_MINUTES);
	assert_int_equal(held->minutes[0], 0);
	copy(scale);
	assert_true(load_check(&load, "copy")->minutes[0] > 0);
}
