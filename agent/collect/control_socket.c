// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "collect/control_socket.h"

#define SOCKET_NAME ".control"
#define MAX_CLIENTS 8

struct control {
	char *dir;
	char *path;
	int epoll_fd;
	int fd;
	int clients[MAX_CLIENTS];
	unsigned int next_client;
};

static void close_fd(int *fd)
{
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
}

/* Binds or connects. An address holds only a short path, so it goes through a descriptor. */
static bool attach(int fd, const char *dir, bool as_server)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	int dir_fd = open(dir, O_PATH | O_DIRECTORY | O_CLOEXEC), ret;

	if (dir_fd < 0)
		return false;
	snprintf(address.sun_path, sizeof(address.sun_path), "/proc/self/fd/%d/" SOCKET_NAME,
		 dir_fd);
	ret = as_server ? bind(fd, (struct sockaddr *)&address, sizeof(address)) :
			  connect(fd, (struct sockaddr *)&address, sizeof(address));
	close(dir_fd);
	return !ret;
}

static void watch(const struct control *control, int fd)
{
	epoll_ctl(control->epoll_fd, EPOLL_CTL_ADD, fd,
		  &(struct epoll_event){ .events = EPOLLIN | EPOLLET });
}

struct control *control_new(const char *dir, int epoll_fd)
{
	struct control *control = mem_new(struct control);

	*control = (struct control){ .dir = mem_strdup(dir),
				     .path = mem_printf("%s/" SOCKET_NAME, dir),
				     .epoll_fd = epoll_fd,
				     .fd = -1 };
	array_for_each(client, control->clients)
		*client = -1;
	return control;
}

void control_free(struct control *control)
{
	if (!control)
		return;
	if (control->fd >= 0)
		unlink(control->path);
	close_fd(&control->fd);
	array_for_each(client, control->clients)
		close_fd(client);
	free(control->path);
	free(control->dir);
	free(control);
}

int control_listen(struct control *control, struct error *err)
{
	if (control->fd >= 0 && !access(control->path, F_OK))
		return 0;
	close_fd(&control->fd);
	unlink(control->path);
	control->fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	/* The file takes the socket's mode, so it is never open to others. */
	if (control->fd >= 0 && !fchmod(control->fd, 0600) &&
	    attach(control->fd, control->dir, true) && !listen(control->fd, MAX_CLIENTS)) {
		watch(control, control->fd);
		return 0;
	}
	error_describe_errno(err, "cannot listen on %s", control->path);
	close_fd(&control->fd);
	return err->code;
}

static void answer(int *client, control_handler *handle, void *context)
{
	struct control_request request = {};
	struct control_reply reply = {};
	ssize_t len = recv(*client, &request, sizeof(request), MSG_DONTWAIT);

	if (len < 0 && errno == EAGAIN)
		return;
	if (len == sizeof(request) && request.version == CONTROL_VERSION) {
		request.text[MARK_MAX_BYTES] = '\0';
		handle(context, &request, &reply);
		send(*client, &reply, sizeof(reply), MSG_DONTWAIT | MSG_NOSIGNAL);
	}
	close_fd(client);
}

void control_serve(struct control *control, control_handler *handle, void *context)
{
	int fd;

	array_for_each(client, control->clients)
		if (*client >= 0)
			answer(client, handle, context);
	while (control->fd >= 0 && (fd = accept4(control->fd, NULL, NULL, SOCK_CLOEXEC)) >= 0) {
		int *place;

		answer(&fd, handle, context);
		if (fd < 0)
			continue;
		/* One that stays silent gives way in the end. */
		place = &control->clients[control->next_client++ % MAX_CLIENTS];
		close_fd(place);
		*place = fd;
		watch(control, fd);
	}
}

static void terminate_strings(struct error *err)
{
	err->cause[sizeof(err->cause) - 1] = err->next_step[sizeof(err->next_step) - 1] = '\0';
}

static int exchange(int fd, const char *dir, const struct control_request *request,
		    struct control_reply *reply, struct error *err)
{
	struct timeval patience = { .tv_sec = CONTROL_PATIENCE_S };

	setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof(patience));
	setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience));
	if (!attach(fd, dir, false)) {
		if (errno != ENOENT && errno != ECONNREFUSED) {
			error_describe_errno(err, "cannot reach the collector of %s", dir);
			return error_advise(err,
					    "Check the folder, and run as the collector's user.");
		}
		error_describe(err, -ESRCH, "no collector listens in %s", dir);
		return error_advise(err,
				    "Start 'fieldprof collect', or name its folder with --dir.");
	}
	if (send(fd, request, sizeof(*request), MSG_NOSIGNAL) < 0 ||
	    recv(fd, reply, sizeof(*reply), 0) != sizeof(*reply)) {
		error_describe(err, -EPROTO, "the collector of %s does not answer", dir);
		return error_advise(err, "Restart the collector: it is suspended, or is another "
					 "version of fieldprof.");
	}
	reply->source[sizeof(reply->source) - 1] = '\0';
	terminate_strings(&reply->refusal);
	terminate_strings(&reply->trouble);
	*err = reply->refusal;
	return err->code;
}

int control_ask(const char *dir, enum control_verb verb, const char *text,
		struct control_reply *reply, struct error *err)
{
	struct control_request request = { .version = CONTROL_VERSION, .verb = verb };
	int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0), ret;

	if (fd < 0)
		return error_errno(err, "cannot make a socket");
	snprintf(request.text, sizeof(request.text), "%s", text);
	ret = exchange(fd, dir, &request, reply, err);
	close(fd);
	return ret;
}
