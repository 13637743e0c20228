/* SPDX-License-Identifier: GPL-2.0 */
/* exchange/http.h: posts to one URL, through libcurl. */
#ifndef EXCHANGE_HTTP_H
#define EXCHANGE_HTTP_H

#include "base/error.h"
#include "format/bytes.h"

/* All but the URL may be NULL. */
struct http_config {
	const char *url;
	const char *ca_file;
	const char *user; /* with it the token is a password; without, a bearer's */
	const char *token;
	const name_vec *headers;
};

struct http_reply {
	long status;
	u64 retry_after_s; /* 0 if it does not say */
	char body[1024]; /* its start */
};

struct http;

/* Keeps its connection from one request to the next. */
struct http *http_open(const struct http_config *config);
void http_close(struct http *http);
/* Fails only if there is no reply: with -EAGAIN if the next try may get one. */
int http_post(struct http *http, const bytes *body, struct http_reply *reply, struct error *err);

#endif
