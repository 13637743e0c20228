// SPDX-License-Identifier: GPL-2.0
/* Follows this process through the kernel's own news, and asks what was where at each time. */
#include <fcntl.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/units.h"
#include "source/perf_naming.h"
#include "support/files.h"
#include "support/test.h"

static struct perf_naming *naming;
static struct warnings notes;
static int epoll_fd;

static void start(void)
{
	static struct source_config config;
	static struct scope scope;
	static struct cpuset cpus;
	static u32 tid;
	struct error err;

	tid = getpid();
	scope.tids = (u32_vec){ &tid, 1, 1 };
	for (int cpu = 0; cpu < sysconf(_SC_NPROCESSORS_ONLN); cpu++)
		cpuset_add(&cpus, cpu);
	epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	config = (struct source_config){
		.scope = &scope, .epoll_fd = epoll_fd, .all_cpus = &cpus, .notes = &notes
	};
	naming = perf_naming_open(&config, &err);
	if (!naming)
		skip();
}

static void finish(void)
{
	perf_naming_close(naming);
	close(epoll_fd);
	assert_int_equal(notes.texts.len, 0);
}

static struct perf_origin now(void)
{
	perf_naming_follow(naming);
	return (struct perf_origin){ getpid(), getpid(), clock_ns(CLOCK_MONOTONIC) };
}

/* Maps the second page of a new file, or no file if @name is NULL. @at may be NULL. */
static u8 *map_code(void *at, const char *name)
{
	int fd = -1;

	if (name) {
		put_text(name, "");
		assert_int_equal(truncate(name, 2L * getpagesize()), 0);
		fd = open(name, O_RDONLY | O_CLOEXEC);
	}
	at = mmap(at, getpagesize(), PROT_READ | PROT_EXEC,
		  MAP_PRIVATE | (at ? MAP_FIXED : 0) | (name ? 0 : MAP_ANONYMOUS), fd,
		  name ? getpagesize() : 0);
	assert_true(at != MAP_FAILED);
	if (name)
		close(fd);
	return at;
}

static void assert_frame(u64 frame, const char *name, u32 offset)
{
	char *path = NULL;
	int fd = perf_naming_open_file(naming, fieldprof_frame_file(frame), &path);

	assert_true(frame & FIELDPROF_FRAME_IN_FILE && fd >= 0);
	close(fd);
	assert_text(until_test_ends(path), (char *)until_test_ends(realpath(name, NULL)));
	assert_int_equal((u32)frame, offset);
}

TEST(an_address_is_an_offset_in_the_file_that_was_there_at_the_time)
{
	struct perf_origin before, first, second, third;
	u64 address;
	u8 *code;

	start();
	before = now();
	code = map_code(NULL, "one");
	first = now();
	map_code(code, "two");
	second = now();
	map_code(code, NULL);
	third = now();

	address = (uintptr_t)code + 0x10;
	assert_int_equal(perf_naming_frame(naming, &before, address), address);
	assert_frame(perf_naming_frame(naming, &second, address), "two", getpagesize() + 0x10);
	assert_frame(perf_naming_frame(naming, &first, address), "one", getpagesize() + 0x10);
	assert_int_equal(perf_naming_frame(naming, &third, address),
			 FIELDPROF_FRAME_GENERATED | address);
	finish();
}

TEST(a_task_has_the_name_of_its_time)
{
	struct perf_origin first, second;

	prctl(PR_SET_NAME, "first");
	start();
	first = now();
	prctl(PR_SET_NAME, "second");
	second = now();
	assert_string_equal(perf_naming_task(naming, &second).comm, "second");
	assert_string_equal(perf_naming_task(naming, &first).comm, "first");
	finish();
}

/* Returns whether the list is complete. Its first match for @pc must be what a frame says. */
static bool check_mappings(u64 pc)
{
	struct fieldprof_mappings *list = until_test_ends(mem_zalloc(PERF_NAMING_MAX_BYTES, 1));
	struct perf_origin origin = now();
	size_t size = perf_naming_mappings(naming, &origin, pc, list);
	const struct fieldprof_mapping *match = list->at;

	assert_in_range(size, 0, PERF_NAMING_MAX_BYTES);
	for (; pc - match->address >= match->bytes; match++)
		assert_true((const u8 *)(match + 1) < (const u8 *)list + size);
	assert_int_equal(match->frame + (pc - match->address),
			 perf_naming_frame(naming, &origin, pc));
	return list->is_complete;
}

TEST(a_list_of_mappings_has_the_running_code_however_many_there_are)
{
	u8 *code;

	start();
	code = map_code(map_code(NULL, "hidden"), "shown");
	assert_true(check_mappings((uintptr_t)code));
	for (int i = 0; i < PERF_NAMING_MAX_MAPPINGS; i++) {
		map_code(NULL, "other");
		perf_naming_follow(naming);
	}
	assert_false(check_mappings((uintptr_t)code));
	assert_false(check_mappings((uintptr_t)map_code(NULL, NULL)));
	finish();
}

TEST(a_reaped_task_is_called_exited_and_keeps_a_process_that_lives_on)
{
	struct fieldprof_task task, main_thread;
	struct perf_origin origin;

	start();
	origin = now();
	main_thread = perf_naming_task(naming, &origin);
	origin.tid = PERF_REAPED_ID;
	task = perf_naming_task(naming, &origin);
	assert_text(task.comm, "[exited]");
	assert_text(task.process, main_thread.comm);
	assert_int_equal(task.pid, getpid());
	assert_int_equal(task.tid, 0);

	origin.pid = PERF_REAPED_ID;
	task = perf_naming_task(naming, &origin);
	assert_text(task.comm, "[exited]");
	assert_text(task.process, "[exited]");
	assert_int_equal(task.pid, 0);
	finish();
}
