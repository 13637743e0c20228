/* SPDX-License-Identifier: GPL-2.0 */
/* exchange/gzip.h: the wrapping that pprof's readers expect. */
#ifndef EXCHANGE_GZIP_H
#define EXCHANGE_GZIP_H

#include "format/bytes.h"

/* Replaces *@data. */
void gzip_pack(bytes *data);

#endif
