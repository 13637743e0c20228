// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <sys/epoll.h>
#include <sys/stat.h>

#include "collect/mark_socket.h"
#include "fieldprof_mark.h"
#include "support/test.h"

struct ends {
	struct mark_socket socket;
	struct fieldprof_marker marker;
	int epoll_fd;
	unsigned int count;
	int verdict; /* this and the rest are of the last mark */
	char text[2 * MARK_MAX_BYTES];
	u64 time_ns;
};

static void open_ends(struct ends *ends)
{
	struct error err;

	*ends = (struct ends){ .epoll_fd = epoll_create1(0) };
	assert_int_equal(
		mark_socket_listen(&ends->socket, "s", MARK_NO_GROUP, ends->epoll_fd, &err), 0);
	assert_int_equal(fieldprof_mark_open(&ends->marker, "s"), 0);
}

static void close_ends(struct ends *ends)
{
	fieldprof_mark_close(&ends->marker);
	mark_socket_close(&ends->socket);
	close(ends->epoll_fd);
}

static int take(void *context, const struct mark *mark, struct error *err)
{
	struct ends *ends = context;

	ends->count++;
	ends->time_ns = mark->time_ns;
	memcpy(ends->text, mark->text, strlen(mark->text) + 1);
	return ends->verdict = mark_check(mark->text, err);
}

/* As if a second had passed since the last time. */
static void serve_one(struct ends *ends)
{
	ends->count = 0;
	ends->socket.second = U64_MAX;
	mark_socket_serve(&ends->socket, take, ends);
	assert_int_equal(ends->count, 1);
}

TEST(any_datagram_is_a_mark_exactly_if_it_is_one_short_line)
{
	struct ends ends;

	open_ends(&ends);
	for (int round = 0; round < 2000; round++) {
		size_t len = random_below(2) ? random_below(4) :
					       MARK_MAX_BYTES - 2 + random_below(6);
		bool is_sound = len && len <= MARK_MAX_BYTES;
		char text[MARK_MAX_BYTES + 8] = "";

		for (size_t i = 0; i < len; i++) {
			u8 byte = random_below(len + 1) ? 0x20 + random_below(0x5f) :
							  random_below(256);

			is_sound &= byte >= 0x20 && byte != 0x7f;
			text[i] = (char)byte;
		}
		assert_int_equal(send(ends.marker.fd, text, len, 0), len);
		serve_one(&ends);
		assert_int_equal(ends.verdict, is_sound ? 0 : -EINVAL);
		if (strlen(text) == len)
			assert_int_equal(fieldprof_mark(&ends.marker, text), ends.verdict);
		if (!is_sound)
			continue;
		serve_one(&ends);
		assert_string_equal(ends.text, text);
	}
	close_ends(&ends);
}

TEST(a_mark_has_the_time_of_its_sending)
{
	struct ends ends;
	u64 before_ns, after_ns;

	open_ends(&ends);
	before_ns = clock_ns(CLOCK_BOOTTIME);
	assert_int_equal(fieldprof_mark(&ends.marker, "now"), 0);
	after_ns = clock_ns(CLOCK_BOOTTIME);
	usleep(200000);
	serve_one(&ends);
	/* The two clocks cannot be read at once. */
	assert_in_range(ends.time_ns, before_ns - NS_PER_MS, after_ns + 100 * NS_PER_MS);
	close_ends(&ends);
}

TEST(a_descriptor_that_comes_with_a_mark_is_not_taken)
{
	_Alignas(struct cmsghdr) char room[CMSG_SPACE(sizeof(int))] = "";
	struct msghdr message = { .msg_iov = &(struct iovec){ (char[]){ 'm' }, 1 },
				  .msg_iovlen = 1,
				  .msg_control = room,
				  .msg_controllen = sizeof(room) };
	struct cmsghdr *header = CMSG_FIRSTHDR(&message);
	struct ends ends;
	int pipe_fds[2];

	open_ends(&ends);
	assert_int_equal(pipe2(pipe_fds, O_NONBLOCK), 0);
	header->cmsg_len = CMSG_LEN(sizeof(int));
	header->cmsg_level = SOL_SOCKET;
	header->cmsg_type = SCM_RIGHTS;
	memcpy(CMSG_DATA(header), &pipe_fds[1], sizeof(int));
	assert_int_equal(sendmsg(ends.marker.fd, &message, 0), 1);
	close(pipe_fds[1]);
	serve_one(&ends);
	assert_int_equal(read(pipe_fds[0], room, 1), 0);
	close(pipe_fds[0]);
	close_ends(&ends);
}

TEST(without_a_group_the_socket_is_its_owners_alone)
{
	mode_t mask = umask(0);
	struct stat status;
	struct ends ends;

	open_ends(&ends);
	umask(mask);
	assert_int_equal(stat("s", &status), 0);
	assert_int_equal(status.st_mode & 0777, 0600);
	close_ends(&ends);
	assert_int_equal(access("s", F_OK), -1);
}
