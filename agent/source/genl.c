// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <string.h>

#include "fieldprof_netlink.h"
#include "source/genl.h"

#define RCVBUF_BYTES (512 << 10)
/* Leaves the caller time for its other duties when samples never stop coming. */
#define MAX_DRAINED_MESSAGES 256
/* How netlink refuses one on the module's behalf. Its errno is that of any malformed request. */
#define UNKNOWN_ATTRIBUTE_TEXT "Unknown attribute type"

struct genl {
	struct mnl_socket *socket;
	u16 family;
	u32 version;
	u32 sequence;
	u32 bad_offset;
	bool module_is_older;
	genl_handler *unasked;
	void *context;
	struct nlmsghdr *request;
	struct nlmsghdr *message;
	size_t message_bytes;
};

static struct nlmsghdr *begin(struct genl *genl, u16 family, u8 command)
{
	struct nlmsghdr *request = mnl_nlmsg_put_header(genl->request);
	struct genlmsghdr *header = mnl_nlmsg_put_extra_header(request, sizeof(*header));

	request->nlmsg_type = family;
	request->nlmsg_flags = NLM_F_REQUEST;
	/* 0 marks a message that answers no request. */
	genl->sequence = genl->sequence % U32_MAX + 1;
	request->nlmsg_seq = genl->sequence;
	header->cmd = command;
	header->version = FIELDPROF_GENL_VERSION;
	return request;
}

struct nlmsghdr *genl_begin(struct genl *genl, u8 command)
{
	return begin(genl, genl->family, command);
}

/* Returns 1 with a message, 0 if none is waiting, or an error. Each comes in a datagram alone. */
static int receive(struct genl *genl, struct error *err)
{
	ssize_t len = mnl_socket_recvfrom(genl->socket, genl->message, genl->message_bytes);

	if (len < 0)
		return errno == EAGAIN ? 0 : error_errno(err, "cannot receive from the module");
	if (!mnl_nlmsg_ok(genl->message, (int)len))
		return error_set(err, -EPROTO, "the module sent a broken message");
	return 1;
}

static void handle_unasked(struct genl *genl)
{
	if (genl->unasked && genl->message->nlmsg_type == genl->family && !genl->message->nlmsg_seq)
		genl->unasked(genl->context, genl->message);
}

static int read_acknowledgement(struct genl *genl, struct error *err)
{
	const struct nlmsghdr *message = genl->message;
	const struct nlmsgerr *ack = mnl_nlmsg_get_payload(message);
	const struct nlattr *attr;

	if (!ack->error)
		return 0;
	error_describe(err, ack->error, "%s", strerror(-ack->error));
	if (!(message->nlmsg_flags & NLM_F_ACK_TLVS)) {
		/* The module explains all of its own refusals. This is netlink's, of a command. */
		genl->module_is_older = ack->error == -EOPNOTSUPP;
		return ack->error;
	}

	/* NETLINK_CAP_ACK is older than extended acks, so no copy of the request comes first. */
	mnl_attr_for_each(attr, message, sizeof(*ack)) {
		if (mnl_attr_get_type(attr) == NLMSGERR_ATTR_MSG)
			error_describe(err, ack->error, "%.*s", mnl_attr_get_payload_len(attr),
				       (const char *)mnl_attr_get_payload(attr));
		else if (mnl_attr_get_type(attr) == NLMSGERR_ATTR_OFFS)
			genl->bad_offset = mnl_attr_get_u32(attr);
	}
	genl->module_is_older = strstr(err->cause, FIELDPROF_UPDATE_TEXT) ||
				strstr(err->cause, UNKNOWN_ATTRIBUTE_TEXT);
	return ack->error;
}

int genl_call(struct genl *genl, genl_handler *reply, void *context, struct error *err)
{
	int ret;

	genl->bad_offset = 0;
	genl->module_is_older = false;
	if (!reply)
		genl->request->nlmsg_flags |= NLM_F_ACK;
	if (mnl_socket_sendto(genl->socket, genl->request, genl->request->nlmsg_len) < 0)
		return error_errno(err, "cannot reach the module");

	/* The kernel answers before the send returns, so there is never anything to wait for. */
	while ((ret = receive(genl, err)) > 0) {
		if (genl->message->nlmsg_seq != genl->sequence) {
			handle_unasked(genl);
			continue;
		}
		if (genl->message->nlmsg_type == NLMSG_ERROR)
			return read_acknowledgement(genl, err);
		if (reply)
			reply(context, genl->message);
		/* An acknowledgement left unread would keep waking whoever polls the socket. */
		if (!(genl->request->nlmsg_flags & NLM_F_ACK))
			return 0;
	}
	return ret ?: error_set(err, -EPROTO, "the module did not answer");
}

u32 genl_bad_offset(const struct genl *genl)
{
	return genl->bad_offset;
}

bool genl_module_is_older(const struct genl *genl)
{
	return genl->module_is_older;
}

int genl_drain(struct genl *genl, struct error *err)
{
	for (int i = 0; i < MAX_DRAINED_MESSAGES; i++) {
		int ret = receive(genl, err);

		if (ret <= 0)
			return ret;
		handle_unasked(genl);
	}
	return 0;
}

static void take_family(void *context, const struct nlmsghdr *message)
{
	struct genl *genl = context;
	const struct nlattr *attr;

	mnl_attr_for_each(attr, message, GENL_HDRLEN) {
		if (mnl_attr_get_type(attr) == CTRL_ATTR_FAMILY_ID)
			genl->family = mnl_attr_get_u16(attr);
		else if (mnl_attr_get_type(attr) == CTRL_ATTR_VERSION)
			genl->version = mnl_attr_get_u32(attr);
	}
}

static int find_family(struct genl *genl, struct error *err)
{
	mnl_attr_put_strz(begin(genl, GENL_ID_CTRL, CTRL_CMD_GETFAMILY), CTRL_ATTR_FAMILY_NAME,
			  FIELDPROF_GENL_NAME);
	if (genl_call(genl, take_family, genl, err)) {
		error_describe(err, -ENOENT, "the fieldprof module is not loaded");
		return error_advise(err, "Run 'insmod fieldprof.ko', or use --source perf.");
	}
	if (genl->version != FIELDPROF_GENL_VERSION) {
		error_describe(err, -EPROTO, "the module speaks protocol %u, and this program %u",
			       genl->version, FIELDPROF_GENL_VERSION);
		return error_advise(err, "Update the %s, or use --source perf.",
				    genl->version < FIELDPROF_GENL_VERSION ? "module" : "program");
	}
	return 0;
}

static int connect_socket(struct genl *genl, struct error *err)
{
	int on = 1, bytes = RCVBUF_BYTES;

	genl->socket = mnl_socket_open2(NETLINK_GENERIC, SOCK_CLOEXEC | SOCK_NONBLOCK);
	if (!genl->socket || mnl_socket_bind(genl->socket, 0, MNL_SOCKET_AUTOPID)) {
		error_describe_errno(err, "cannot open a netlink socket");
		err->code = -ENOENT;
		return error_advise(err,
				    "Build the kernel with CONFIG_NET=y, or use --source perf.");
	}

	/* All of these are improvements, which an old kernel or a lesser user does without. */
	mnl_socket_setsockopt(genl->socket, NETLINK_NO_ENOBUFS, &on, sizeof(on));
	mnl_socket_setsockopt(genl->socket, NETLINK_CAP_ACK, &on, sizeof(on));
	mnl_socket_setsockopt(genl->socket, NETLINK_EXT_ACK, &on, sizeof(on));
	if (setsockopt(genl_fd(genl), SOL_SOCKET, SO_RCVBUFFORCE, &bytes, sizeof(bytes)))
		setsockopt(genl_fd(genl), SOL_SOCKET, SO_RCVBUF, &bytes, sizeof(bytes));
	return 0;
}

struct genl *genl_open(size_t reply_bytes, genl_handler *unasked, void *context, struct error *err)
{
	struct genl *genl = mem_new(struct genl);

	genl->unasked = unasked;
	genl->context = context;
	genl->message_bytes = MAX(reply_bytes, FIELDPROF_MAX_MESSAGE_BYTES);
	genl->message = mem_zalloc(genl->message_bytes, 1);
	genl->request = mem_zalloc(GENL_REQUEST_BYTES, 1);
	if (!connect_socket(genl, err) && !find_family(genl, err))
		return genl;
	genl_close(genl);
	return NULL;
}

void genl_close(struct genl *genl)
{
	if (genl->socket)
		mnl_socket_close(genl->socket);
	free(genl->message);
	free(genl->request);
	free(genl);
}

int genl_fd(const struct genl *genl)
{
	return mnl_socket_get_fd(genl->socket);
}
