// SPDX-License-Identifier: GPL-2.0
/* FIELDPROF_CMD_OPEN, and the IDs that it takes, as fieldprof_netlink.h describes them. */
#include <sys/stat.h>

#include "base/units.h"
#include "code_file.h"
#include "support/files.h"

#define FILE_BYTES 4096
#define MAX_TRIES 20

struct opened {
	const char *path;
	int fd;
};

static void take_reply(void *context, const struct nlmsghdr *message)
{
	struct opened *opened = context;
	const struct nlattr *attr;

	mnl_attr_for_each(attr, message, GENL_HDRLEN) {
		if (mnl_attr_get_type(attr) == FIELDPROF_A_PATH)
			opened->path = test_printf("%s", (const char *)mnl_attr_get_payload(attr));
		else if (mnl_attr_get_type(attr) == FIELDPROF_A_FD)
			opened->fd = mnl_attr_get_u32(attr);
	}
}

static int open_id(u32 id, struct opened *opened)
{
	*opened = (struct opened){ NULL, -1 };
	mnl_attr_put_u32(genl_begin(owner, FIELDPROF_CMD_OPEN), FIELDPROF_A_FILE, id);
	return genl_call(owner, take_reply, opened, &err);
}

static u64 inode_of(const char *path)
{
	struct stat status;

	assert_int_equal(stat(path, &status), 0);
	return status.st_ino;
}

/* @name may be in the test's folder. An @inode of 0 stands for no descriptor. */
static void assert_opened(struct opened opened, const char *name, u64 inode)
{
	struct stat status;

	if (*name != '/')
		name = test_printf("%s/%s", (char *)until_test_ends(getcwd(NULL, 0)), name);
	assert_text(opened.path, name);
	assert_int_equal(opened.fd >= 0, inode != 0);
	if (!inode)
		return;
	assert_int_equal(fstat(opened.fd, &status), 0);
	assert_int_equal(status.st_ino, inode);
	assert_int_equal(fcntl(opened.fd, F_GETFL) & O_ACCMODE, O_RDONLY);
	assert_int_equal(fcntl(opened.fd, F_GETFD), FD_CLOEXEC);
	close(opened.fd);
}

static void assert_opens(u32 id, const char *name, u64 inode)
{
	struct opened opened;

	assert_int_equal(open_id(id, &opened), 0);
	assert_opened(opened, name, inode);
}

static void outwait_the_hold(void)
{
	usleep(2 * 1000 * FIELDPROF_HOLD_MS);
}

/* By the kernel's own list of mappings. */
static u32 offset_in_program(uintptr_t address)
{
	FILE *maps = fopen("/proc/self/maps", "re");
	unsigned long start = 0, end = 0, offset = 0;

	assert_non_null(maps);
	while (address - start >= end - start)
		/* NOLINTNEXTLINE(cert-err34-c) */
		assert_int_equal(fscanf(maps, "%lx-%lx %*s %lx%*[^\n]", &start, &end, &offset), 3);
	fclose(maps);
	return offset + address - start;
}

TEST(a_sample_names_this_program_and_the_offset_of_its_code)
{
	const char *program = until_test_ends(realpath("/proc/self/exe", NULL));
	u32 offset = offset_in_program((uintptr_t)touch & ~1UL);
	struct touch_sample here;

	start_sampling_faults(0);
	here = sample_at(touch, offset);
	assert_opens(here.file, program, inode_of(program));
	/* The same instruction of a copy. */
	assert_int_equal(sample_in(map_new_file("code", FILE_BYTES)).offset - TOUCH_OFFSET,
			 here.offset - offset);
	assert_int_not_equal(touched.file, here.file);
}

TEST(a_file_is_held_though_it_is_unmapped_and_deleted_but_only_until_it_is_opened)
{
	u64 inode, began_ns;
	struct opened opened;
	int tries = 0;
	u32 id;

	start_sampling_faults(0);
	/* The board's clock runs on while a busy workstation keeps the emulator waiting. */
	do {
		toucher *code = map_new_file("code", FILE_BYTES);

		assert_true(tries++ < MAX_TRIES);
		inode = inode_of("code");
		began_ns = clock_ns(CLOCK_MONOTONIC);
		id = sample_in(code).file;
		unmap_file(code);
		assert_int_equal(unlink("code"), 0);
		assert_int_equal(open_id(id, &opened), 0);
	} while (opened.fd < 0 &&
		 clock_ns(CLOCK_MONOTONIC) - began_ns >= FIELDPROF_HOLD_MS / 2 * NS_PER_MS);
	assert_opened(opened, "code (deleted)", inode);
	assert_opens(id, "code (deleted)", 0);
}

TEST(after_the_hold_a_file_goes_by_its_path_and_no_other_can_take_its_place)
{
	toucher *kept = map_new_file("kept", FILE_BYTES), *gone = map_new_file("gone", FILE_BYTES);
	u32 kept_id, gone_id;

	start_sampling_faults(0);
	kept_id = sample_in(kept).file;
	gone_id = sample_in(gone).file;
	outwait_the_hold();
	assert_int_equal(unlink("gone"), 0);
	assert_opens(kept_id, "kept", inode_of("kept"));
	assert_opens(gone_id, "gone", 0);
	map_new_file("gone", FILE_BYTES);
	assert_opens(gone_id, "gone", 0);
}

TEST(a_file_whose_path_fails_is_held_again_at_its_next_sample)
{
	toucher *code;
	u32 id;

	assert_int_equal(mkdir("old", 0700), 0);
	code = map_new_file("old/code", FILE_BYTES);
	start_sampling_faults(0);
	id = sample_in(code).file;
	assert_opens(id, "old/code", inode_of("old/code"));
	assert_int_equal(rename("old", "new"), 0);
	assert_opens(id, "old/code", 0);
	assert_int_equal(sample_in(code).file, id);
	assert_opens(id, "new/code", inode_of("new/code"));
}

TEST(a_file_that_is_written_to_gets_a_new_id_and_the_old_one_opens_nothing)
{
	toucher *code = map_new_file("code", FILE_BYTES);
	int fd = open("code", O_WRONLY);
	u32 id;

	/* A file's dates move only with the kernel's tick. */
	usleep(50000);
	start_sampling_faults(0);
	id = sample_in(code).file;
	assert_int_equal(pwrite(fd, "x", 1, 0), 1);
	close(fd);
	assert_opens(id, "code", 0);
	assert_int_not_equal(sample_in(code).file, id);
	assert_opens(touched.file, "code", inode_of("code"));
}

TEST(a_file_that_the_sender_may_not_read_gives_only_its_path)
{
	toucher *code = map_new_file("code", FILE_BYTES);
	struct opened held, by_path;
	u32 id;

	assert_int_equal(chmod("code", 0100), 0);
	start_sampling_faults(0);
	id = sample_in(code).file;
	heed_permissions(true);
	open_id(id, &held);
	open_id(id, &by_path);
	heed_permissions(false);
	assert_true(held.path && held.fd < 0);
	assert_true(by_path.path && by_path.fd < 0);
	assert_opens(id, "code", inode_of("code"));
}

TEST(an_id_that_no_sample_gave_opens_nothing)
{
	struct opened opened;
	u32 id;

	start_sampling_faults(0);
	id = sample_in(map_new_file("code", FILE_BYTES)).file;
	assert_refusal(command(owner, FIELDPROF_CMD_OPEN), -EINVAL, "ID is needed");
	assert_refusal(open_id(0, &opened), -ESTALE, "no file");
	assert_refusal(open_id(id + (1 << 20), &opened), -ESTALE, "no file");
	assert_refusal(open_id(U32_MAX, &opened), -ESTALE, "no file");
	assert_refusal(open_id(FIELDPROF_FILE_VDSO_32, &opened), -EAGAIN, "not known");

	begin_capture(0);
	put_event(FAULTS, 0, ON_THREADS);
	assert_int_equal(call(owner), 0);
	assert_refusal(open_id(id, &opened), -ESTALE, "no file");
}

TEST(among_many_files_an_idle_one_is_forgotten_and_memory_does_not_grow)
{
	toucher *busy = map_new_file("busy", FILE_BYTES);
	u32 idle_id, busy_id, count, named = 0;
	struct opened opened;
	u64 before;

	start_sampling_faults(0);
	before = module_bytes();
	idle_id = sample_in(map_new_file("idle", FILE_BYTES)).file;
	busy_id = sample_in(busy).file;
	for (count = 0; count % 50 || !open_id(idle_id, &opened); count++) {
		toucher *code = map_new_file("brief", FILE_BYTES);

		assert_in_range(count, 0, 10000);
		named += sample_at(code, TOUCH_OFFSET).file != 0;
		assert_int_not_equal(touched.file, idle_id);
		unmap_file(code);
		assert_int_equal(unlink("brief"), 0);
		if (count % 10 == 0)
			assert_int_equal(sample_in(busy).file, busy_id);
	}
	assert_in_range(named, count - count / 20, count);
	assert_refusal(open_id(idle_id, &opened), -ESTALE, "no file");
	assert_int_equal(module_bytes(), before);
	end_capture();
	assert_int_equal(module_bytes(), 0);
}
