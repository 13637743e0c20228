/* SPDX-License-Identifier: GPL-2.0 */
/* exchange/pyroscope.h: sends windows to Grafana Pyroscope, through push.v1.PusherService/Push. */
#ifndef EXCHANGE_PYROSCOPE_H
#define EXCHANGE_PYROSCOPE_H

#include "exchange/http.h"
#include "exchange/push_unsent.h"
#include "symbol/symbolizer.h"

/* All that it points to must outlive the pusher. */
struct pusher_config {
	struct http_config http; /* with the server's own URL, and no headers */
	const char *tenant; /* may be NULL */
	const char *service;
	size_t max_bytes; /* of one profile, before it is compressed */
	u64 retries;
	struct receipts *receipts;
	struct dict *dict;
	struct symbolizer *symbolizer;
	const char *filter; /* takes the rows to send; "" for all */
	struct row_matcher matcher;
	/* Is told why the pusher is about to wait. */
	void (*waiting)(void *context, const char *cause, u64 pause_ns);
	void *context;
};

/* In blocks of windows, but for the first. */
struct push_counts {
	u64 requests;
	u64 sent;
	u64 sent_before;
	u64 doubtful; /* with rows that were left out, as they may have been sent before */
	u64 out_of_time; /* too old for the server, or in its future */
};

struct pusher;

struct pusher *pusher_new(const struct pusher_config *config);
void pusher_free(struct pusher *pusher);

/* Sends what the server does not have yet, in as many requests as its limits call for. */
int pusher_send(struct pusher *pusher, const struct window *window, s64 start_ns,
		struct error *err);
const struct push_counts *pusher_counts(const struct pusher *pusher);

#endif
