// SPDX-License-Identifier: GPL-2.0
/* An emulated board has no source of entropy, and would spend its first read on gathering some. */
#include <fcntl.h>
#include <linux/random.h>
#include <sys/ioctl.h>

int main(void)
{
	int bits = 256;

	return ioctl(open("/dev/urandom", O_WRONLY | O_CLOEXEC), RNDADDTOENTCNT, &bits) != 0;
}
