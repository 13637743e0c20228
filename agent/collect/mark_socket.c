// SPDX-License-Identifier: GPL-2.0
#include <poll.h>
#include <sys/epoll.h>

#include "base/file.h"
#include "base/text.h"
#include "collect/control_socket.h"
#include "collect/mark_socket.h"
#include "fieldprof_mark.h"

_Static_assert(FIELDPROF_MARK_MAX_BYTES == MARK_MAX_BYTES, "both ends check a text alike");

/* getgrnam() would have a static build load libraries. */
int mark_group_find(const char *name, gid_t *group, struct error *err)
{
	char *text = file_text("/etc/group"), *rest = text, *line;
	u64 number;
	bool found = parse_u64(name, &number);

	while (!found && (line = strsep(&rest, "\n")))
		found = !strcmp(strsep(&line, ":"), name) && strsep(&line, ":") && line &&
			parse_u64(strsep(&line, ":"), &number);
	free(text);
	if (!found || number >= MARK_NO_GROUP)
		return error_set(err, -EINVAL,
				 "expected a group's number, or a name in /etc/group, not '%s'",
				 name);
	*group = number;
	return 0;
}

static void watch(const struct mark_socket *marks, int operation, u32 events)
{
	epoll_ctl(marks->epoll_fd, operation, marks->fd, &(struct epoll_event){ .events = events });
}

static u64 date_of_boot_ns(void)
{
	return clock_ns(CLOCK_REALTIME) - clock_ns(CLOCK_BOOTTIME);
}

/* Not every root file system has a /run. Whatever the umask is, the group must get through. */
static void make_parent(const char *path)
{
	char *folder = mem_strndup(path, text_basename(path) - path);

	if (!mkdir(folder, 0755))
		chmod(folder, 0755);
	free(folder);
}

/* The socket of a collector that was killed stays behind. Nothing else is ours to remove. */
static void remove_stale(const char *path)
{
	struct fieldprof_marker probe;
	struct stat status;

	if (lstat(path, &status) || !S_ISSOCK(status.st_mode) || fieldprof_mark_open(&probe, path))
		return;
	if (fieldprof_mark_connect(&probe) && errno == ECONNREFUSED)
		unlink(path);
	fieldprof_mark_close(&probe);
}

int mark_socket_listen(struct mark_socket *marks, const char *path, gid_t group, int epoll_fd,
		       struct error *err)
{
	struct fieldprof_marker own;
	int on = 1;

	if (marks->path && path && !strcmp(marks->path, path) && marks->group == group &&
	    !access(path, F_OK))
		return 0;
	mark_socket_close(marks);
	if (!path)
		return 0;
	make_parent(path);
	remove_stale(path);
	errno = -fieldprof_mark_open(&own, path);
	/* The file takes the socket's mode, so it is never open to another group. */
	if (errno || fchmod(own.fd, 0600) ||
	    setsockopt(own.fd, SOL_SOCKET, SO_TIMESTAMPNS, &on, sizeof(on)) ||
	    bind(own.fd, (struct sockaddr *)&own.address, sizeof(own.address))) {
		error_describe_errno(err, "applications cannot set marks through %s", path);
		fieldprof_mark_close(&own);
		return err->code;
	}
	*marks = (struct mark_socket){ mem_strdup(path),
				       group,
				       own.fd,
				       epoll_fd,
				       .emptied_ns = clock_ns(CLOCK_BOOTTIME),
				       .booted_ns = date_of_boot_ns() };
	watch(marks, EPOLL_CTL_ADD, EPOLLIN);
	if (group == MARK_NO_GROUP || (!lchown(path, -1, group) && !chmod(path, 0660)))
		return 0;
	error_describe_errno(err, "cannot let the group %u set marks through %s", group, path);
	mark_socket_close(marks);
	return err->code;
}

void mark_socket_close(struct mark_socket *marks)
{
	if (!marks->path)
		return;
	unlink(marks->path);
	close(marks->fd);
	free(marks->path);
	marks->path = NULL;
}

/* The kernel stamps a datagram with the date, and the clock may have been set before or after. */
static u64 time_of_sending_ns(const struct mark_socket *marks, const struct msghdr *message)
{
	const struct cmsghdr *header = CMSG_FIRSTHDR(message);
	u64 booted_ns = date_of_boot_ns(), now_ns = clock_ns(CLOCK_BOOTTIME), date_ns, time_ns;
	struct timespec date;

	if (!header || header->cmsg_type != SCM_TIMESTAMPNS ||
	    header->cmsg_len != CMSG_LEN(sizeof(date)))
		return now_ns;
	memcpy(&date, CMSG_DATA(header), sizeof(date));
	date_ns = date.tv_sec * NS_PER_S + date.tv_nsec;
	time_ns = date_ns - booted_ns;
	if (time_ns < marks->emptied_ns || time_ns > now_ns)
		time_ns = date_ns - marks->booted_ns;
	return MIN(MAX(time_ns, marks->emptied_ns), now_ns);
}

/* Returns false if there was none. */
static bool take_one(const struct mark_socket *marks, mark_taker *take, void *context)
{
	/* The time fills this, which leaves no room for descriptors that a sender may attach. */
	_Alignas(struct cmsghdr) char stamp[CMSG_SPACE(sizeof(struct timespec))];
	char text[MARK_MAX_BYTES + 2] = "";
	struct sockaddr_un sender;
	struct msghdr message = {
		.msg_name = &sender,
		.msg_namelen = sizeof(sender),
		.msg_iov = &(struct iovec){ text, sizeof(text) - 1 },
		.msg_iovlen = 1,
		.msg_control = stamp,
		.msg_controllen = sizeof(stamp),
	};
	ssize_t len = recvmsg(marks->fd, &message, MSG_DONTWAIT);
	struct error refusal = {};

	if (len < 0)
		return false;
	take(context,
	     &(struct mark){ strlen(text) == (size_t)len ? text : "", MARK_MANUAL,
			     time_of_sending_ns(marks, &message) },
	     &refusal);
	/* Only a sender with an address wants an answer. */
	if (message.msg_namelen > sizeof(sender.sun_family))
		sendto(marks->fd, &refusal, sizeof(refusal), MSG_DONTWAIT | MSG_NOSIGNAL,
		       (struct sockaddr *)&sender, message.msg_namelen);
	return true;
}

void mark_socket_serve(struct mark_socket *marks, mark_taker *take, void *context)
{
	u64 now_ns = clock_ns(CLOCK_BOOTTIME);

	if (!marks->path)
		return;
	if (now_ns / NS_PER_S != marks->second) {
		if (marks->nr_read == MARK_SOCKET_RATE)
			watch(marks, EPOLL_CTL_MOD, EPOLLIN);
		marks->second = now_ns / NS_PER_S;
		marks->nr_read = 0;
	}
	while (marks->nr_read < MARK_SOCKET_RATE) {
		u64 booted_ns = date_of_boot_ns();

		if (!take_one(marks, take, context)) {
			marks->emptied_ns = now_ns;
			marks->booted_ns = booted_ns;
			return;
		}
		if (++marks->nr_read == MARK_SOCKET_RATE)
			watch(marks, EPOLL_CTL_MOD, 0);
	}
}

static int exchange(const struct fieldprof_marker *marker, const char *text, struct error *err)
{
	static const struct sockaddr unnamed = { .sa_family = AF_UNIX };
	struct pollfd answer = { .fd = marker->fd, .events = POLLIN };
	int ret;

	/* The kernel makes up an address, for the answer. */
	if (bind(marker->fd, &unnamed, sizeof(unnamed.sa_family)))
		return -errno;
	ret = fieldprof_mark(marker, text);
	if (ret)
		return ret;
	if (poll(&answer, 1, CONTROL_PATIENCE_S * 1000) != 1 ||
	    recv(marker->fd, err, sizeof(*err), 0) != sizeof(*err))
		return -ETIMEDOUT;
	err->cause[sizeof(err->cause) - 1] = err->next_step[sizeof(err->next_step) - 1] = '\0';
	return 0;
}

int mark_socket_ask(const char *path, const char *text, struct error *err)
{
	struct fieldprof_marker marker;
	int ret = fieldprof_mark_open(&marker, path) ?: exchange(&marker, text, err);

	fieldprof_mark_close(&marker);
	if (!ret)
		return err->code;
	error_describe(err, ret, "cannot mark through %s: %s", path,
		       ret == -ESRCH	 ? "no collector listens there" :
		       ret == -EAGAIN	 ? "the collector's queue is full" :
		       ret == -ETIMEDOUT ? "the mark is queued, but the collector does not answer" :
					   strerror(-ret));
	if (ret == -ESRCH || ret == -EACCES)
		error_advise(err, "Run as a member of the group in the collector's 'mark-group'.");
	return ret;
}
