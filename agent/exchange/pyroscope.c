// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "base/hash.h"
#include "base/text.h"
#include "base/units.h"
#include "exchange/gzip.h"
#include "exchange/pprof.h"
#include "exchange/protobuf.h"
#include "exchange/pyroscope.h"

/* The server's defaults. */
#define MAX_SAMPLES 16000
#define MAX_LABELS 30
#define MAX_LABEL_CHARACTERS 500 /* of up to four bytes each */

#define FIRST_PAUSE_NS (NS_PER_S / 2)
#define MAX_PAUSE_S 120

#define OUT_OF_TIME_TEXT "outside of ingestion window"
#define WINDOW_START_TEXT "ingestion window starts at "

/* The numbers of the fields, message by message. */
enum {
	REQUEST_SERIES = 1,

	SERIES_LABEL = 1,
	SERIES_SAMPLE = 2,

	LABEL_NAME = 1,
	LABEL_VALUE = 2,

	SAMPLE_PROFILE = 1,
	SAMPLE_ID = 2,
};

struct pusher {
	struct pusher_config config;
	struct http *http;
	struct push_counts counts;
	s64 oldest_ns; /* that the server takes, once it has said */
};

/* Rows of one event, by their numbers. */
struct portion {
	const struct window *window;
	s64 start_ns;
	const u32 *rows;
	u32 count;
};

struct pusher *pusher_new(const struct pusher_config *config)
{
	struct pusher *pusher = mem_new(struct pusher);
	struct http_config http = config->http;
	size_t len = strlen(http.url);
	char *url = mem_printf("%.*s/push.v1.PusherService/Push",
			       (int)(len - (http.url[len - 1] == '/')), http.url);
	char *tenant = config->tenant ? mem_printf("X-Scope-OrgID: %s", config->tenant) : NULL;
	const char *headers[] = { "Content-Type: application/proto", "Connect-Protocol-Version: 1",
				  "Expect:", tenant };

	http.url = url;
	http.headers = &(name_vec){ .at = headers, .len = ARRAY_SIZE(headers) - !tenant };
	pusher->config = *config;
	pusher->http = http_open(&http);
	free(tenant);
	free(url);
	return pusher;
}

void pusher_free(struct pusher *pusher)
{
	http_close(pusher->http);
	free(pusher);
}

const struct push_counts *pusher_counts(const struct pusher *pusher)
{
	return &pusher->counts;
}

/* The server takes a name only of letters, digits and underscores. */
static char *plain_name(const char *text)
{
	char *name = mem_printf("%s%.200s", isdigit((u8)*text) ? "_" : "", text);

	for (char *letter = name; *letter; letter++)
		if (!isalnum((u8)*letter))
			*letter = '_';
	return name;
}

/* Of two labels with one name, the first counts. */
static void put_label(bytes *series, struct strtab *names, const char *key, const char *value)
{
	char *name = plain_name(key), *printable = text_printable(value);
	size_t known = names->texts.len;
	bytes label = {};

	if (*printable && known < MAX_LABELS && strtab_add(names, name) == known) {
		protobuf_string(&label, LABEL_NAME, name);
		protobuf_bytes(&label, LABEL_VALUE, printable,
			       text_after(printable, MAX_LABEL_CHARACTERS) - printable);
		protobuf_nest(series, SERIES_LABEL, &label);
	}
	free(printable);
	free(name);
}

static void put_labels(const struct pusher *pusher, const char *kind, u32 origin, bytes *series)
{
	const struct dict *dict = pusher->config.dict;
	struct strtab names;

	strtab_init(&names);
	put_label(series, &names, "__name__", kind);
	put_label(series, &names, "service_name", pusher->config.service);
	put_label(series, &names, "board",
		  dict_string(dict, dict_find_property(dict, origin, "board")));
	/*
	 * The user's own comes first here. The board stays, as it keeps the boards' series apart.
	 */
	put_label(series, &names, "firmware",
		  dict_string(dict, dict_find_property(dict, origin, "label:firmware")));
	put_label(series, &names, "firmware",
		  dict_string(dict, dict_find_property(dict, origin, "firmware")));
	for (; origin >= ID_FIRST_FREE; origin = dict_property(dict, origin).next) {
		const char *key = dict_string(dict, dict_property(dict, origin).key);

		if (text_starts_with(key, "label:"))
			put_label(series, &names, strchr(key, ':') + 1,
				  dict_string(dict, dict_property(dict, origin).value));
	}
	strtab_free(&names);
}

static const char *meaning_of(const struct pusher *pusher, const struct portion *portion)
{
	u16 event = window_row(portion->window, *portion->rows)->key.event;

	return dict_string(pusher->config.dict, portion->window->events.at[event].meaning);
}

/* Grafana has this one as its default type of profile. */
static bool is_cpu_time(const char *meaning)
{
	return !strcmp(meaning, "cpu-clock");
}

static u32 root_of(const struct dict *dict, const struct window *window, const struct row *row)
{
	return window->keys & WINDOW_HAS_COMM ? dict_task(dict, row->key.task).comm : ID_NONE;
}

static bytes make_profile(const struct pusher *pusher, const struct portion *portion)
{
	const struct pusher_config *config = &pusher->config;
	const struct window *window = portion->window;
	const char *meaning = meaning_of(pusher, portion);
	struct pprof *pprof = pprof_new(config->dict, config->symbolizer, true);
	char *type = plain_name(is_cpu_time(meaning) ? "cpu" : meaning);
	bytes profile;

	pprof_add_type(pprof, type, pprof_unit(meaning));
	pprof_set_period(pprof, type, pprof_unit(meaning),
			 window_row(window, *portion->rows)->key.period);
	pprof_set_time(pprof, portion->start_ns, window->end_ns - window->start_ns);
	for (u32 i = 0; i < portion->count; i++) {
		const struct row *row = window_row(window, portion->rows[i]);
		u64 count = row_count(row).high ? U64_MAX : row_count(row).low;

		pprof_add_sample(pprof, &(struct pprof_sample){
						.stack = dict_stack(config->dict, row->key.stack),
						.root = root_of(config->dict, window, row),
						.values = &(u64){ MIN(count, U64_MAX / 2) } });
	}
	profile = pprof_finish(pprof);
	pprof_free(pprof);
	free(type);
	return profile;
}

/* A UUID that is the same if the portion has to be sent again. */
static void put_id(bytes *sample, const struct portion *portion)
{
	const struct window_id *id = &portion->window->id;
	u64 place[] = { id->ranges.at->first, *portion->rows,
			portion->rows[portion->count - 1] + 1ULL };
	u64 high = id->stream, low = hash_fnv(HASH_FNV_START, place, sizeof(place));
	char text[40];

	snprintf(text, sizeof(text), "%08llx-%04llx-%04llx-%04llx-%012llx", high >> 32,
		 high >> 16 & 0xffff, high & 0xffff, low >> 48, low & 0xffffffffffffULL);
	protobuf_string(sample, SAMPLE_ID, text);
}

/* Frees @profile. */
static bytes make_request(const struct pusher *pusher, const struct portion *portion,
			  bytes *profile)
{
	bytes request = {}, series = {}, sample = {};

	put_labels(pusher, is_cpu_time(meaning_of(pusher, portion)) ? "process_cpu" : "fieldprof",
		   portion->window->origin, &series);
	gzip_pack(profile);
	protobuf_nest(&sample, SAMPLE_PROFILE, profile);
	put_id(&sample, portion);
	protobuf_nest(&series, SERIES_SAMPLE, &sample);
	protobuf_nest(&request, REQUEST_SERIES, &series);
	return request;
}

static void note_oldest(struct pusher *pusher, const char *body)
{
	const char *start = strstr(body, WINDOW_START_TEXT);
	char *date;

	if (!start)
		return;
	date = mem_strndup(start + strlen(WINDOW_START_TEXT), strlen("2026-03-01 12:30:00"));
	parse_date(date, &pusher->oldest_ns);
	free(date);
}

static int judge(struct pusher *pusher, struct http_reply *reply, struct error *err)
{
	long status = reply->status;

	if (status / 100 == 2)
		return 0;
	error_describe(err, -EPROTO, "the server answered %ld: %s", status, text_trim(reply->body));
	if (strstr(reply->body, OUT_OF_TIME_TEXT)) {
		note_oldest(pusher, reply->body);
		return err->code = -ETIME;
	}
	if (status == 413 || (status == 400 && strstr(reply->body, "exceeds the s"))) {
		err->code = -E2BIG;
		return error_advise(err, "Raise the server's limit: one stack alone is too large.");
	}
	if (status == 429 || status / 100 == 5) {
		err->code = -EAGAIN;
		return error_advise(err, "Run the command again to send the rest.");
	}
	if (status == 401 || status == 403)
		return error_advise(err, "Check the token, --user and --tenant.");
	return error_advise(err, "Check that --url is that of a Pyroscope server, with no path.");
}

static int post_patiently(struct pusher *pusher, const bytes *request, struct error *err)
{
	const struct pusher_config *config = &pusher->config;
	u64 backoff_ns = FIRST_PAUSE_NS;

	for (u64 tries = 0;; tries++) {
		struct http_reply reply;
		int ret = http_post(pusher->http, request, &reply, err) ?:
									  judge(pusher, &reply, err);
		u64 pause_ns;

		if (ret != -EAGAIN || tries == config->retries)
			return ret;
		/* A fleet that was turned away together must not come back together. */
		pause_ns = MAX(backoff_ns, MIN(reply.retry_after_s, MAX_PAUSE_S) * NS_PER_S) +
			   hash_unique() % (backoff_ns / 2);
		config->waiting(config->context, err->cause, pause_ns);
		nanosleep(&(struct timespec){ .tv_sec = (time_t)(pause_ns / NS_PER_S),
					      .tv_nsec = (long)(pause_ns % NS_PER_S) },
			  NULL);
		backoff_ns = MIN(2 * backoff_ns, MAX_PAUSE_S * NS_PER_S);
	}
}

static int send_portion(struct pusher *pusher, const struct portion *portion, struct error *err)
{
	bytes profile = make_profile(pusher, portion), request;
	size_t size = profile.len;
	int ret;

	if (size > pusher->config.max_bytes && portion->count > 1) {
		vec_free(&profile);
		return -E2BIG;
	}
	request = make_request(pusher, portion, &profile);
	ret = post_patiently(pusher, &request, err);
	vec_free(&request);
	pusher->counts.requests += !ret;
	if (ret == -E2BIG)
		pusher->config.max_bytes = MIN(pusher->config.max_bytes, size - 1);
	return ret;
}

static u32 count_of_first_event(const struct window *window, const u32 *rows, u32 max_count)
{
	u32 count = 1;

	while (count < max_count &&
	       window_row(window, rows[count])->key.event == window_row(window, *rows)->key.event)
		count++;
	return count;
}

/*
 * The server takes profiles of one series and one millisecond for copies. No two begin with the
 * same row, so that gives each a time of its own, as far as the window's length allows.
 */
static s64 time_of(const struct window *window, s64 start_ns, u32 first_row)
{
	u64 length_ms = MAX((window->end_ns - window->start_ns) / NS_PER_MS, 1000ULL);
	u64 spread_ms = MIN(length_ms, (u64)window->rows.len);

	return start_ns + (s64)(first_row * spread_ms / window->rows.len * NS_PER_MS);
}

static int send_rows(struct pusher *pusher, const struct window *window, s64 start_ns,
		     const struct unsent *unsent, struct error *err)
{
	const u32_vec *rows = &unsent->rows;
	const struct pusher_config *config = &pusher->config;
	u32 max_count = MAX_SAMPLES;

	for (u32 done = 0; done < rows->len;) {
		const u32 *next = &rows->at[done];
		u32 count =
			count_of_first_event(window, next, MIN(max_count, (u32)rows->len - done));
		struct portion portion = { window, time_of(window, start_ns, *next), next, count };
		int ret = send_portion(pusher, &portion, err);

		if (ret == -E2BIG && count > 1) {
			max_count = count / 2;
			continue;
		}
		done += count;
		if (!ret && done < rows->len)
			ret = receipts_add_rows(config->receipts, config->filter, &window->id,
						rows->at[done], err);
		if (ret)
			return ret;
	}
	if (unsent->any_nameless)
		return receipts_add_rows(config->receipts, config->filter, &window->id,
					 window->rows.len, err);
	return receipts_add(config->receipts, config->filter, &window->id, err);
}

int pusher_send(struct pusher *pusher, const struct window *window, s64 start_ns, struct error *err)
{
	const struct pusher_config *config = &pusher->config;
	struct unsent unsent =
		unsent_find(config->receipts, &config->matcher, config->filter, window);
	struct push_counts *counts = &pusher->counts;
	int ret;

	counts->doubtful += unsent.any_doubtful;
	/* Without a receipt, an empty window would put the hour that it is merged into in doubt. */
	if (!unsent.rows.len && (window->rows.len || unsent.any_sent || *config->filter)) {
		counts->sent_before += unsent.any_sent && !unsent.any_doubtful;
		return 0;
	}
	ret = start_ns < pusher->oldest_ns && unsent.rows.len ?
		      -ETIME :
		      send_rows(pusher, window, start_ns, &unsent, err);
	vec_free(&unsent.rows);
	counts->sent += !ret;
	counts->out_of_time += ret == -ETIME;
	return ret == -ETIME ? 0 : ret;
}
