// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <strings.h>

#include "base/file.h"
#include "base/hash.h"
#include "base/text.h"
#include "base/units.h"
#include "cmd/progress.h"
#include "cmd/query_options.h"
#include "exchange/pyroscope.h"
#include "query/row_filter.h"

/* Half of the burst that the server allows by default. */
#define DEFAULT_MAX_BYTES (1 << 20)
#define MIN_MAX_BYTES 1024
#define DEFAULT_RETRIES 8

enum {
	OPTION_URL = QUERY_OPTIONS_END,
	OPTION_TENANT,
	OPTION_SERVICE,
	OPTION_USER,
	OPTION_TOKEN_FILE,
	OPTION_CA_FILE,
	OPTION_STATE,
	OPTION_MAX_SIZE,
	OPTION_RETRIES,
};

struct push {
	struct query query;
	struct pusher_config config;
	struct pusher *pusher;
	const char *token_path;
	char *token;
	char *state_path;
	char *filter;
	s64 undated; /* windows so far */
};

static int take_option(void *context, int option, const char *argument, struct error *err)
{
	struct push *push = context;
	struct pusher_config *config = &push->config;
	u64 size;

	switch (option) {
	case OPTION_URL:
		config->http.url = argument;
		return 0;
	case OPTION_TENANT:
		config->tenant = argument;
		return 0;
	case OPTION_SERVICE:
		config->service = argument;
		return 0;
	case OPTION_USER:
		config->http.user = argument;
		return 0;
	case OPTION_TOKEN_FILE:
		push->token_path = argument;
		return 0;
	case OPTION_CA_FILE:
		config->http.ca_file = argument;
		return 0;
	case OPTION_STATE:
		free(push->state_path);
		push->state_path = mem_strdup(argument);
		return 0;
	case OPTION_MAX_SIZE:
		if (!parse_size(argument, &size) || size < MIN_MAX_BYTES || size > U32_MAX / 4)
			return error_set(err, -EINVAL,
					 "--max-size takes a size from 1K to 1000M, not '%s'",
					 argument);
		config->max_bytes = size;
		return 0;
	case OPTION_RETRIES:
		if (parse_u64(argument, &config->retries))
			return 0;
		return error_set(err, -EINVAL, "--retries takes a number, not '%s'", argument);
	default:
		return take_query_option(&push->query, option, argument, err);
	}
}

/* It goes into a header, which a line break would end. */
static bool is_one_word(const char *text)
{
	for (; *text; text++)
		if ((u8)*text <= ' ' || (u8)*text >= 0x7f)
			return false;
	return true;
}

static bool has_scheme(const char *url, const char *scheme)
{
	return !strncasecmp(url, scheme, strlen(scheme));
}

static int parse(struct push *push, int argc, char **argv, struct error *err)
{
	static const struct option options[] = {
		{ "url", required_argument, NULL, OPTION_URL },
		{ "tenant", required_argument, NULL, OPTION_TENANT },
		{ "service", required_argument, NULL, OPTION_SERVICE },
		{ "user", required_argument, NULL, OPTION_USER },
		{ "token-file", required_argument, NULL, OPTION_TOKEN_FILE },
		{ "ca-file", required_argument, NULL, OPTION_CA_FILE },
		{ "state", required_argument, NULL, OPTION_STATE },
		{ "max-size", required_argument, NULL, OPTION_MAX_SIZE },
		{ "retries", required_argument, NULL, OPTION_RETRIES },
		QUERY_OPTIONS,
		{},
	};
	struct selection *selection = &push->query.selection;
	const struct pusher_config *config = &push->config;

	if (parse_options(&feature_push, argc, argv, QUERY_LETTERS, options, take_option, push,
			  err) ||
	    take_query_operands(&push->query, argc, argv, err))
		return err->code;
	if (!config->http.url ||
	    !(has_scheme(config->http.url, "http://") || has_scheme(config->http.url, "https://")))
		return error_set(err, -EINVAL, "push needs a --url with http:// or https://");
	if (config->tenant && !is_one_word(config->tenant))
		return error_set(err, -EINVAL, "--tenant takes one word of ASCII");
	if (selection_names_marks(selection))
		return error_set(err, -EINVAL,
				 "push cannot select by mark; it sends those samples with the "
				 "ordinary windows");
	/* The server goes by a window's start, and by its own clock, not by the recording's end. */
	selection->part = PART_START;
	selection->boot_order.end_ns = (s64)clock_ns(CLOCK_REALTIME);
	return 0;
}

static int load_token(struct push *push, struct error *err)
{
	const char *origin = push->token_path ?: "FIELDPROF_TOKEN", *token;

	push->token = push->token_path ? file_text("%s", origin) : mem_strdup(getenv(origin) ?: "");
	if (!push->token) {
		error_describe_errno(err, "cannot read %s", origin);
		return error_advise(err, "Give --token-file a file that holds the token.");
	}
	token = text_trim(text_skip_bom(push->token));
	if (!is_one_word(token) || (!*token && (push->token_path || push->config.http.user))) {
		error_describe(err, -EINVAL, "%s holds no token, or more than one word", origin);
		return error_advise(err, "Put the token there alone, without 'Bearer'.");
	}
	push->config.http.token = *token ? token : NULL;
	if (*token && has_scheme(push->config.http.url, "http://"))
		say("the token travels unencrypted; use https://");
	return 0;
}

/* A file for each destination, where the XDG Base Directory Specification keeps state. */
static int choose_state_path(struct push *push, struct error *err)
{
	const struct pusher_config *config = &push->config;
	const char *state = getenv("XDG_STATE_HOME") ?: "", *home = getenv("HOME") ?: "";
	size_t len = strlen(config->http.url);
	char *destination;

	if (push->state_path)
		return 0;
	if (!*state && !*home) {
		error_describe(err, -ENOENT,
			       "HOME is not set, so push has nowhere to note what it has sent");
		return error_advise(err, "Name a file for that with --state.");
	}
	destination = mem_printf("%.*s %s %s %s", (int)(len - (config->http.url[len - 1] == '/')),
				 config->http.url, config->tenant ?: "", config->http.user ?: "",
				 config->service);
	push->state_path = mem_printf("%s%s/fieldprof/pushed-%016llx", *state ? state : home,
				      *state ? "" : "/.local/state",
				      hash_fnv(HASH_FNV_START, destination, strlen(destination)));
	free(destination);
	return 0;
}

static bool match_rows(void *context, const char *filter, const struct window *window, bool loosely,
		       bool *matches)
{
	struct query *query = context;
	struct row_frame place = { &query->dict, query->symbolizer, window, NULL, ID_NONE };

	return row_filter_apply(filter, place, loosely, matches);
}

static void say_waiting(void *context, const char *cause, u64 pause_ns)
{
	progress_clear();
	say("%s; trying again in %.1f s", cause, (double)pause_ns / 1e9);
}

static int take_window(void *context, const struct window *window, const struct dates *dates,
		       struct error *err)
{
	struct push *push = context;
	struct query *query = &push->query;
	const struct boot_order *boot_order = &query->selection.boot_order;
	struct dates place = boot_order_place(boot_order, &query->dict, window);

	if (dates->known)
		return pusher_send(push->pusher, window, dates->start_ns, err);
	warn(&query->warnings, "%s",
	     place.known ?
		     "the clock was never set in some boots; they are dated back to back, to end at the "
		     "next boot or now" :
		     "windows without a date are sent with the current time");
	/* The server would take windows of one time for copies. */
	if (!place.known)
		place.start_ns = boot_order->end_ns - ++push->undated * (s64)NS_PER_S;
	return pusher_send(push->pusher, window, place.start_ns, err);
}

static int sum_up(const struct push_counts *counts, int ret, struct error *err)
{
	say("sent %llu window%s in %llu request%s; %llu had been sent before", counts->sent,
	    text_plural(counts->sent), counts->requests, text_plural(counts->requests),
	    counts->sent_before);
	if (counts->doubtful)
		say("left out samples of %llu window%s, which may have been sent already: "
		    "either they were since merged with windows that were sent, or an earlier "
		    "push with --where had a --sysroot that this one lacks",
		    counts->doubtful, text_plural(counts->doubtful));
	if (ret || !counts->out_of_time)
		return ret;
	error_describe(err, -ETIME,
		       "the server refused %llu window%s as too old or too new; by default it "
		       "accepts dates from an hour ago to ten minutes ahead",
		       counts->out_of_time, text_plural(counts->out_of_time));
	return error_advise(err, "Start Pyroscope with -validation.reject-older-than=0 "
				 "(reject_older_than under limits), or leave old windows out with "
				 "--since 55m.");
}

static int send_all(struct push *push, struct error *err)
{
	struct query *query = &push->query;
	struct pusher_config *config = &push->config;
	struct window_request request = {
		.paths = &query->paths,
		.selection = &query->selection,
		.take = take_window,
		.context = push,
	};
	int ret;

	if (load_token(push, err) || choose_state_path(push, err))
		return err->code;
	config->receipts = receipts_open(push->state_path, err);
	if (!config->receipts)
		return err->code;
	config->dict = &query->dict;
	config->symbolizer = query->symbolizer;
	config->filter = push->filter = row_filter_of(&query->selection);
	push->pusher = pusher_new(config);
	ret = query_read(query, &request, err);
	ret = sum_up(pusher_counts(push->pusher), ret, err);
	pusher_free(push->pusher);
	receipts_close(config->receipts);
	return ret;
}

static int run(int argc, char **argv)
{
	struct push push = { .config = { .service = "fieldprof",
					 .max_bytes = DEFAULT_MAX_BYTES,
					 .retries = DEFAULT_RETRIES,
					 .matcher = { match_rows, &push.query },
					 .waiting = say_waiting,
					 .context = &push } };
	struct error err;
	int status;

	if (parse(&push, argc, argv, &err))
		status = fail_usage(&feature_push, &err);
	else
		status = end_query(&push.query,
				   begin_query(&push.query, &err) ?: send_all(&push, &err), &err);
	free(push.token);
	free(push.state_path);
	free(push.filter);
	query_free(&push.query);
	return status;
}

const struct cmd feature_push = {
	.name = "push",
	.task = TASK_EXCHANGE,
	.purpose = "send recordings to Grafana Pyroscope",
	.run = run,
};
