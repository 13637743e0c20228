/* SPDX-License-Identifier: GPL-2.0 */
/* board/identity.h: what the machine says of itself. Each string is to free(), and may be empty. */
#ifndef BOARD_IDENTITY_H
#define BOARD_IDENTITY_H

/* The device tree's serial number, else the machine ID, else the host name. */
char *board_id(void);
/* The device tree's model. */
char *board_model(void);
/* The release and the architecture. */
char *board_kernel(void);
/* From os-release: the image's name and version if it gives them, else the system's. */
char *board_firmware(void);
/* The kernel's, else a new one at each call. */
char *board_boot_id(void);

#endif
