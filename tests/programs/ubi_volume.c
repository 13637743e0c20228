// SPDX-License-Identifier: GPL-2.0
/* ubi_volume DEVICE BYTES: makes a volume called "data". Debian's BusyBox has no ubimkvol. */
#include <fcntl.h>
#include <mtd/ubi-user.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>

int main(int argc, char **argv)
{
	struct ubi_mkvol_req request = {
		.vol_id = UBI_VOL_NUM_AUTO,
		.alignment = 1,
		.vol_type = UBI_DYNAMIC_VOLUME,
		.name = "data",
		.name_len = 4,
	};

	if (argc != 3)
		return 2;
	request.bytes = strtol(argv[2], NULL, 10);
	if (!ioctl(open(argv[1], O_RDONLY), UBI_IOCMKVOL, &request))
		return 0;
	perror(argv[1]);
	return 1;
}
