/* SPDX-License-Identifier: GPL-2.0 */
/* cmd/export_recording.h: 'export --format fieldprof', which the field build has too. */
#ifndef CMD_EXPORT_RECORDING_H
#define CMD_EXPORT_RECORDING_H

#include "cmd/cmd.h"
#include "exchange/excerpt.h"

#define RECORDING_FORMAT "fieldprof"

int parse_max_size(const char *text, u64 *max_bytes, struct error *err);
/* Supplies the request's output, which is @path or, if that is NULL, standard output. */
int export_recording(struct excerpt_request *request, const char *path, struct error *err);

#endif
