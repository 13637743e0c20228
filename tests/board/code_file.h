/* SPDX-License-Identifier: GPL-2.0 */
/* code_file.h: takes a sample in a file of the test's own making, by a page fault of its code. */
#ifndef TESTS_BOARD_CODE_FILE_H
#define TESTS_BOARD_CODE_FILE_H

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "request.h"
#include "resolve/sample_sections.h"

#define TOUCH_BYTES 32 /* at most */
#define TOUCH_OFFSET 0x100 /* in the files made here */

typedef void toucher(volatile char *byte);

/* It needs nothing around it, and so runs wherever it is copied to. */
static __attribute__((noinline, aligned(4))) void touch(volatile char *byte)
{
	*byte = 1;
}

static struct genl *owner;
static void (*watch_sample)(const struct fieldprof_sample *sample, const struct sections *sections);

static inline void take_batch(void *context, const struct nlmsghdr *message)
{
	const struct nlattr *records = mnl_nlmsg_get_payload_offset(message, GENL_HDRLEN);
	const u8 *at = mnl_attr_get_payload(records), *end = at + mnl_attr_get_payload_len(records);

	while (at < end) {
		const struct fieldprof_sample *sample = (const void *)at;
		struct sections sections;

		assert_in_range(sample->size, sizeof(*sample), end - at);
		assert_true(sections_find(&sections, sample));
		if (watch_sample)
			watch_sample(sample, &sections);
		at += sample->size;
	}
}

static inline void end_capture(void)
{
	if (owner)
		genl_close(owner);
	owner = NULL;
	watch_sample = NULL;
}

/* Ends the previous test's capture, even if that failed. The new one follows this thread. */
static inline void begin_capture(u32 flags)
{
	end_capture();
	owner = genl_open(0, take_batch, NULL, &err);
	assert_non_null(owner);
	request = genl_begin(owner, FIELDPROF_CMD_START);
	mnl_attr_put_u32(request, FIELDPROF_A_FLAGS, flags);
	mnl_attr_put_u32(request, FIELDPROF_A_TIDS, getpid());
}

/* The module does not walk the stack of the process that started the capture. */
static inline void start_from_child(void)
{
	int status;

	if (!fork())
		_exit(-call(owner));
	assert_true(wait(&status) > 0);
	assert_int_equal(status, 0);
}

static inline void start_sampling_faults(u32 flags)
{
	begin_capture(flags);
	put_flagged_event(FAULTS, 1, ON_THREADS, FIELDPROF_EVENT_EXCLUDE_KERNEL);
	start_from_child();
}

static inline void ignore_reply(void *context, const struct nlmsghdr *message)
{
}

static inline void flush(void)
{
	genl_begin(owner, FIELDPROF_CMD_FLUSH);
	assert_int_equal(genl_call(owner, ignore_reply, NULL, &err), 0);
}

static inline toucher *map_first_page(const char *path)
{
	int fd = open(path, O_RDONLY);
	char *page = mmap(NULL, getpagesize(), PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0);

	assert_true(page != MAP_FAILED);
	close(fd);
	return (toucher *)(page + TOUCH_OFFSET + ((uintptr_t)touch & 1));
}

/* Makes a file of so many bytes with a copy of touch(), and maps its first page. */
static inline toucher *map_new_file(const char *path, u32 file_bytes)
{
	const uintptr_t thumb_bit = (uintptr_t)touch & 1;
	int fd = open(path, O_RDWR | O_CREAT | O_EXCL, 0600);

	assert_int_equal(pwrite(fd, (char *)touch - thumb_bit, TOUCH_BYTES, TOUCH_OFFSET),
			 TOUCH_BYTES);
	assert_int_equal(ftruncate(fd, file_bytes), 0);
	close(fd);
	return map_first_page(path);
}

static inline void unmap_file(toucher *code)
{
	assert_int_equal(munmap((char *)code - (uintptr_t)code % getpagesize(), getpagesize()), 0);
}

struct touch_sample {
	u32 file; /* 0 if it is in none */
	u32 offset;
	u32 end; /* these three with stacks */
	u32 nr_frames;
	bool has_copy;
};

static struct touch_sample touched;
static u32 touch_offset;

static inline void note_touch(const struct fieldprof_sample *sample,
			      const struct sections *sections)
{
	if (!(sample->ip & FIELDPROF_FRAME_IN_FILE) ||
	    (u32)sample->ip - touch_offset >= TOUCH_BYTES)
		return;
	/* Fetching the code may fault too, on another CPU, whose samples may come later. */
	if ((u32)sample->ip < touched.offset)
		return;
	touched = (struct touch_sample){ .file = fieldprof_frame_file(sample->ip),
					 .offset = sample->ip,
					 .has_copy = sections->stack };
	if (sections->user) {
		touched.end = sections->user->end;
		touched.nr_frames = frames_count(sections->user);
	}
}

/* Has @code fault, and returns the sample from within TOUCH_BYTES of @offset in any file. */
static inline struct touch_sample sample_at(toucher *code, u32 offset)
{
	char *page = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	assert_true(page != MAP_FAILED);
	flush();
	touched = (struct touch_sample){};
	touch_offset = offset;
	watch_sample = note_touch;
	code(page);
	flush();
	munmap(page, 1);
	return touched;
}

static inline struct touch_sample sample_in(toucher *code)
{
	assert_true(sample_at(code, TOUCH_OFFSET).file >= FIELDPROF_FIRST_FILE);
	return touched;
}

#endif
