/* SPDX-License-Identifier: GPL-2.0 */
/* exchange/gzip.h: what zlib adds. In a build without it, &feature_gzip is NULL. */
#ifndef EXCHANGE_GZIP_H
#define EXCHANGE_GZIP_H

#include "store/bytes.h"

struct gzip_ops {
	/* Replaces *@data. */
	void (*pack)(bytes *data);
};

extern const struct gzip_ops feature_gzip __attribute__((weak));

#endif
