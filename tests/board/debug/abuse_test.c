// SPDX-License-Identifier: GPL-2.0
/* Treats the module roughly, on two CPUs. The kernel's own checks say whether it came to harm. */
#include <fcntl.h>
#include <linux/genetlink.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "../request.h"
#include "base/file.h"
#include "fieldprof_record.h"
#include "support/test.h"

#define LOADS 1000
#define MESSAGES 5000
#define PERIOD 2000000
#define KINDS_OF_START 5

static struct genl *connect_socket(void)
{
	struct genl *genl = genl_open(0, count_batch, NULL, &err);

	assert_non_null(genl);
	return genl;
}

static void begin_start(struct genl *genl, u32 kind)
{
	request = genl_begin(genl, FIELDPROF_CMD_START);
	mnl_attr_put_u32(request, FIELDPROF_A_RING_BYTES, FIELDPROF_MIN_RING_BYTES);
	switch (kind % KINDS_OF_START) {
	case 0:
		put_flagged_event(CYCLES, PERIOD, ON_BOTH_CPUS, FIELDPROF_EVENT_JITTER);
		break;
	case 1:
		mnl_attr_put_u32(request, FIELDPROF_A_FLAGS, FIELDPROF_CAPTURE_STACKS);
		put_event(CLOCK, PERIOD, ON_BOTH_CPUS);
		break;
	case 2:
		put_grouped(CYCLES, PERIOD, ON_BOTH_CPUS);
		put_grouped(FAULTS, 0, ON_BOTH_CPUS);
		break;
	case 3:
		mnl_attr_put_u32(request, FIELDPROF_A_FLAGS,
				 FIELDPROF_CAPTURE_STACKS | FIELDPROF_CAPTURE_SWITCHES |
					 FIELDPROF_CAPTURE_SWITCH_STACKS);
		mnl_attr_put_u32(request, FIELDPROF_A_TIDS, getpid());
		put_event(CLOCK, PERIOD, ON_THREADS);
		break;
	default:
		mnl_attr_put_u32(request, FIELDPROF_A_FLAGS,
				 FIELDPROF_CAPTURE_INHERIT | FIELDPROF_CAPTURE_STACKS);
		mnl_attr_put_u32(request, FIELDPROF_A_TIDS, getpid());
		put_event(CLOCK, PERIOD, ON_THREADS);
		put_event(FAULTS, 1, ON_THREADS);
	}
}

static void assert_no_capture_is_left(void)
{
	assert_text(until_test_ends(file_text("/sys/module/fieldprof/refcnt")), "0");
}

TEST(a_thousand_rounds_of_load_capture_and_unload)
{
	int module = open("/lib/modules/fieldprof.ko", O_RDONLY);

	batches = 0;
	for (u32 round = 0; round < LOADS; round++) {
		struct genl *genl;

		assert_int_equal(syscall(SYS_delete_module, "fieldprof", 0), 0);
		assert_int_equal(lseek(module, 0, SEEK_SET), 0);
		assert_int_equal(syscall(SYS_finit_module, module, "", 0), 0);
		genl = connect_socket();
		begin_start(genl, round);
		assert_int_equal(call(genl), 0);
		usleep(random_below(10000));
		/* The others end with samples still in their rings. */
		if (round % 3)
			assert_int_equal(command(genl, FIELDPROF_CMD_FLUSH), 0);
		genl_close(genl);
	}
	close(module);
	assert_in_range(batches, LOADS / 3, U32_MAX);
}

static void begin_any(struct genl *genl)
{
	u32 choice = random_below(KINDS_OF_START + 5);

	if (choice < KINDS_OF_START) {
		begin_start(genl, choice);
	} else if (choice == KINDS_OF_START) {
		request = genl_begin(genl, FIELDPROF_CMD_SET_PERIOD);
		mnl_attr_put_u32(request, FIELDPROF_A_EVENT_INDEX, 0);
		mnl_attr_put_u32(request, FIELDPROF_A_PERIOD, PERIOD);
	} else if (choice == KINDS_OF_START + 1) {
		u8 piece[128];

		array_for_each(byte, piece)
			*byte = random_wide();
		begin_table(genl, FIELDPROF_FILE_VDSO_32 + random_below(2), 0,
			    random_below(3) * sizeof(piece));
		mnl_attr_put_u32(request, FIELDPROF_A_OFFSET, random_below(2) * sizeof(piece));
		mnl_attr_put(request, FIELDPROF_A_DATA, sizeof(piece), piece);
	} else if (choice == KINDS_OF_START + 2) {
		request = genl_begin(genl, FIELDPROF_CMD_OPEN);
		mnl_attr_put_u32(request, FIELDPROF_A_FILE, random_wide());
	} else {
		request = genl_begin(genl, random_below(FIELDPROF_CMD_TABLE + 2));
		put_event(CYCLES, PERIOD, ON_CPU_0);
	}
}

TEST(malformed_messages_are_answered)
{
	struct genl *genl = connect_socket();
	u32 accepted = 0;

	for (u32 i = 0; i < MESSAGES; i++) {
		size_t bytes;

		if (!random_below(8)) {
			genl_close(genl);
			genl = connect_socket();
		}
		begin_any(genl);
		bytes = request->nlmsg_len - NLMSG_HDRLEN - GENL_HDRLEN;
		if (random_below(8))
			random_mutate(mnl_nlmsg_get_payload_offset(request, GENL_HDRLEN), bytes);
		if (!random_below(8))
			request->nlmsg_len -= random_below(bytes + GENL_HDRLEN);
		accepted += !call(genl);
	}
	genl_close(genl);
	assert_in_range(accepted, MESSAGES / 100, MESSAGES / 2);
	assert_no_capture_is_left();
}

/* Has the task's @nth allocation from now fail. Returns whether the one asked for before did. */
static bool fail_allocation(int fd, u32 nth)
{
	char left[16] = "", *text = test_printf("%u", nth);

	assert_true(pread(fd, left, sizeof(left) - 1, 0) > 0);
	assert_true(pwrite(fd, text, strlen(text), 0) > 0);
	return *left == '0';
}

static void set_debugfs(const char *name, const char *value)
{
	int fd = open(test_printf("/sys/kernel/debug/%s", name), O_WRONLY);

	assert_true(fd >= 0 && file_write(fd, value, strlen(value)));
	close(fd);
}

/* The socket does not wait for an answer, because that may be what could not be allocated. */
static bool start_with_failure(int fd, u32 kind, u32 nth)
{
	struct mnl_socket *socket = mnl_socket_open2(NETLINK_GENERIC, SOCK_CLOEXEC);
	struct genl *builder = connect_socket();
	bool failed;

	assert_non_null(socket);
	begin_start(builder, kind);
	fail_allocation(fd, nth);
	mnl_socket_sendto(socket, request, request->nlmsg_len);
	usleep(2 * PERIOD / 1000);
	begin_table(builder, FIELDPROF_FILE_VDSO_64, 0, sizeof(struct fieldprof_table));
	mnl_attr_put_u32(request, FIELDPROF_A_DATA, 0);
	mnl_socket_sendto(socket, request, request->nlmsg_len);
	request = genl_begin(builder, FIELDPROF_CMD_FLUSH);
	mnl_socket_sendto(socket, request, request->nlmsg_len);
	mnl_socket_close(socket);
	failed = fail_allocation(fd, 0);
	genl_close(builder);
	return failed;
}

TEST(each_allocation_may_fail)
{
	int fd = open("/proc/self/fail-nth", O_RDWR);

	set_debugfs("failslab/ignore-gfp-wait", "N");
	set_debugfs("failslab/verbose", "0");
	set_debugfs("fail_page_alloc/ignore-gfp-wait", "N");
	set_debugfs("fail_page_alloc/ignore-gfp-highmem", "N");
	set_debugfs("fail_page_alloc/min-order", "0");
	set_debugfs("fail_page_alloc/verbose", "0");
	for (u32 kind = 0; kind < KINDS_OF_START; kind++) {
		u32 nth = 1;

		while (start_with_failure(fd, kind, nth))
			nth++;
		print_message("capture %u: %u allocations\n", kind, nth - 1);
		assert_in_range(nth, 10, 10000);
		assert_no_capture_is_left();
	}
	close(fd);
}
