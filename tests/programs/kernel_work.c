// SPDX-License-Identifier: GPL-2.0
/* kernel_work ROUNDS: spends its time in many parts of the kernel, and sleeps now and then. */
#include <err.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#define BYTES 9000
#define CHECK(result) ((result) < 0 ? err(1, #result) : (void)0)

static char buffer[BYTES];

static void use_files(void)
{
	int fd = open("/tmp/kernel_work", O_RDWR | O_CREAT, 0600);
	struct stat status;
	char *pages;

	CHECK(fd);
	CHECK(write(fd, buffer, BYTES));
	CHECK(pread(fd, buffer, BYTES, 0));
	CHECK(stat("/tmp/../tmp/kernel_work", &status));
	pages = mmap(NULL, BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE, fd, 0);
	if (pages == MAP_FAILED)
		err(1, "mmap");
	/* The kernel's own copy takes the page faults. */
	CHECK(pread(fd, pages, BYTES, 0));
	munmap(pages, BYTES);
	close(fd);
	unlink("/tmp/kernel_work");

	fd = open("/proc/self/stat", O_RDONLY);
	CHECK(read(fd, buffer, BYTES));
	close(fd);
}

static void use_sockets(int type)
{
	int ends[2];

	CHECK(socketpair(AF_UNIX, type, 0, ends));
	for (int i = 0; i < 4; i++) {
		CHECK(send(ends[0], buffer, 300, 0));
		CHECK(poll(&(struct pollfd){ ends[1], POLLIN, 0 }, 1, -1));
		CHECK(recv(ends[1], buffer, BYTES, 0));
	}
	close(ends[0]);
	close(ends[1]);
}

static void take_signal(int number)
{
	(void)number;
}

int main(int argc, char **argv)
{
	signal(SIGUSR1, take_signal);
	for (long left = argc > 1 ? strtol(argv[1], NULL, 10) : 0; left > 0; left--) {
		use_files();
		use_sockets(SOCK_STREAM);
		use_sockets(SOCK_DGRAM);
		raise(SIGUSR1);
		if (left % 16 == 0)
			usleep(200);
	}
	return 0;
}
