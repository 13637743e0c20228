// SPDX-License-Identifier: GPL-2.0
/* Holds libmnl and boards/lab/mnl_stand_in.c to the same behaviour. */
#include <errno.h>
#include <fcntl.h>
#include <libmnl/libmnl.h>
#include <linux/genetlink.h>

#include "support/test.h"

union message {
	struct nlmsghdr header;
	u8 bytes[4096];
};

TEST(a_message_has_netlinks_layout_and_reads_back)
{
	const struct nlattr *attr, *nest;
	union message message;
	struct nlmsghdr *header = mnl_nlmsg_put_header(memset(&message, 0xff, sizeof(message)));
	struct nlattr *start;
	int seen = 0;

	assert_memory_equal(mnl_nlmsg_put_extra_header(header, 3), "\0\0\0", 4);
	assert_ptr_equal(mnl_nlmsg_get_payload(header), message.bytes + 16);
	mnl_attr_put_strz(header, 1, "name");
	start = mnl_attr_nest_start(header, 2);
	mnl_attr_put_u64(header, 7, 0x0102030405060708);
	mnl_attr_nest_end(header, start);
	mnl_attr_put(header, 3, 2, &(u16){ 0x0102 });
	mnl_attr_put_u32(header, 4, 0x01020304);

	assert_int_equal(header->nlmsg_len, 16 + 4 + 12 + 16 + 8 + 8);
	assert_true(mnl_nlmsg_ok(header, 64));
	assert_false(mnl_nlmsg_ok(header, 63) || mnl_nlmsg_ok(header, 15));
	mnl_attr_for_each(attr, header, 3)
		assert_int_equal(mnl_attr_get_type(attr), ++seen);
	assert_int_equal(seen, 4);

	attr = (const void *)(message.bytes + 20);
	assert_int_equal(mnl_attr_get_payload_len(attr), 5);
	assert_string_equal(mnl_attr_get_payload(attr), "name");
	nest = mnl_attr_next(attr);
	assert_int_equal(nest->nla_type, 2 | NLA_F_NESTED);
	assert_int_equal(mnl_attr_get_u64(mnl_attr_get_payload(nest)), 0x0102030405060708);
	attr = mnl_attr_next(nest);
	assert_int_equal(mnl_attr_get_u16(attr), 0x0102);
	assert_int_equal(mnl_attr_get_u32(mnl_attr_next(attr)), 0x01020304);
	assert_false(mnl_attr_ok(attr, 5));
}

/* Asks this machine's controller about a family. The answer replaces the request. */
static ssize_t look_up(struct mnl_socket *socket, const char *family, union message *message,
		       size_t room)
{
	struct nlmsghdr *request = mnl_nlmsg_put_header(message);
	struct genlmsghdr *header = mnl_nlmsg_put_extra_header(request, sizeof(*header));

	request->nlmsg_type = GENL_ID_CTRL;
	request->nlmsg_flags = NLM_F_REQUEST;
	header->cmd = CTRL_CMD_GETFAMILY;
	mnl_attr_put_strz(request, CTRL_ATTR_FAMILY_NAME, family);
	assert_int_equal(mnl_socket_sendto(socket, request, request->nlmsg_len),
			 request->nlmsg_len);
	return mnl_socket_recvfrom(socket, message, room);
}

TEST(a_socket_looks_up_a_family_and_never_waits_or_cuts_a_message)
{
	struct mnl_socket *socket = mnl_socket_open2(NETLINK_GENERIC, SOCK_CLOEXEC | SOCK_NONBLOCK);
	const struct nlattr *attr;
	union message message;
	int on = 1, family = 0;
	ssize_t len;

	if (!socket)
		skip();
	assert_int_equal(mnl_socket_bind(socket, 0, MNL_SOCKET_AUTOPID), 0);
	assert_int_equal(fcntl(mnl_socket_get_fd(socket), F_GETFD), FD_CLOEXEC);
	assert_int_equal(mnl_socket_setsockopt(socket, NETLINK_CAP_ACK, &on, sizeof(on)), 0);
	assert_true(mnl_socket_recvfrom(socket, &message, sizeof(message)) < 0 && errno == EAGAIN);

	len = look_up(socket, "nlctrl", &message, sizeof(message));
	assert_true(len > 0 && mnl_nlmsg_ok(&message.header, (int)len));
	mnl_attr_for_each(attr, &message.header, GENL_HDRLEN)
		if (mnl_attr_get_type(attr) == CTRL_ATTR_FAMILY_ID)
			family = mnl_attr_get_u16(attr);
	assert_int_equal(family, GENL_ID_CTRL);

	assert_true(look_up(socket, "nlctrl", &message, 20) < 0 && errno == ENOSPC);
	assert_int_equal(mnl_socket_close(socket), 0);
}
