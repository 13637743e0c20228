// SPDX-License-Identifier: GPL-2.0
#include <curl/curl.h>
#include <string.h>

#include "exchange/http.h"

#define CONNECT_TIMEOUT_S 20L
#define STALL_TIMEOUT_S 60L

struct http {
	CURL *curl;
	struct curl_slist *headers;
	char cause[CURL_ERROR_SIZE];
};

static size_t take_body(char *data, size_t size, size_t count, void *context)
{
	struct http_reply *reply = context;
	size_t len = strlen(reply->body);

	memcpy(reply->body + len, data, MIN(count, sizeof(reply->body) - 1 - len));
	return count;
}

static void set_credentials(CURL *curl, const struct http_config *config)
{
	if (config->user) {
		curl_easy_setopt(curl, CURLOPT_USERNAME, config->user);
		curl_easy_setopt(curl, CURLOPT_PASSWORD, config->token);
	} else if (config->token) {
		curl_easy_setopt(curl, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
		curl_easy_setopt(curl, CURLOPT_XOAUTH2_BEARER, config->token);
	}
}

struct http *http_open(const struct http_config *config)
{
	struct http *http = mem_new(struct http);
	CURL *curl = http->curl = mem_check(curl_easy_init());

	vec_for_each(header, config->headers)
		http->headers = mem_check(curl_slist_append(http->headers, *header));
	curl_easy_setopt(curl, CURLOPT_URL, config->url);
	curl_easy_setopt(curl, CURLOPT_HTTPHEADER, http->headers);
	curl_easy_setopt(curl, CURLOPT_USERAGENT, "fieldprof/" FIELDPROF_VERSION);
	curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, http->cause);
	curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, take_body);
	curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, CONNECT_TIMEOUT_S);
	curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
	curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, STALL_TIMEOUT_S);
	if (config->ca_file)
		curl_easy_setopt(curl, CURLOPT_CAINFO, config->ca_file);
	set_credentials(curl, config);
	return http;
}

void http_close(struct http *http)
{
	curl_easy_cleanup(http->curl);
	curl_slist_free_all(http->headers);
	free(http);
}

static int explain(const struct http *http, CURLcode code, struct error *err)
{
	error_describe(err, -EAGAIN, "%s", *http->cause ? http->cause : curl_easy_strerror(code));
	switch (code) {
	case CURLE_PEER_FAILED_VERIFICATION:
	case CURLE_SSL_CACERT_BADFILE:
		err->code = -EPERM;
		return error_advise(err,
				    "Give --ca-file the certificate of the authority that signed "
				    "the server's certificate.");
	case CURLE_URL_MALFORMAT:
		err->code = -EINVAL;
		return error_advise(err, "Write --url as in https://pyroscope.example:4040.");
	default:
		return error_advise(err,
				    "Check --url, and run the command again to send the rest.");
	}
}

int http_post(struct http *http, const bytes *body, struct http_reply *reply, struct error *err)
{
	curl_off_t retry_after_s = 0;
	CURLcode code;

	*reply = (struct http_reply){};
	curl_easy_setopt(http->curl, CURLOPT_WRITEDATA, reply);
	curl_easy_setopt(http->curl, CURLOPT_POSTFIELDS, body->at);
	curl_easy_setopt(http->curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)body->len);
	code = curl_easy_perform(http->curl);
	if (code)
		return explain(http, code, err);
	curl_easy_getinfo(http->curl, CURLINFO_RESPONSE_CODE, &reply->status);
	curl_easy_getinfo(http->curl, CURLINFO_RETRY_AFTER, &retry_after_s);
	reply->retry_after_s = MAX(retry_after_s, 0);
	return 0;
}
