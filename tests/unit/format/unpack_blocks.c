// SPDX-License-Identifier: GPL-2.0
/* unpack_blocks FILE: prints the payload of each block of a recording, for tests to search. */
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "format/block.h"

int main(int argc, char **argv)
{
	int fd = argc == 2 ? open(argv[1], O_RDONLY) : -1, ret;
	struct block_scanner scanner = {};
	struct block block;
	struct error err;

	if (fd < 0)
		return 2;
	block_scanner_start(&scanner, fd, lseek(fd, 0, SEEK_END));
	while ((ret = block_scanner_next(&scanner, &block, &err)) > 0)
		fwrite(block.payload.at, 1, block.payload.end - block.payload.at, stdout);
	block_scanner_free(&scanner);
	return ret < 0;
}
