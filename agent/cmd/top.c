// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "base/units.h"
#include "cmd/measure_options.h"
#include "profile/copy.h"
#include "record/recorder.h"
#include "view/top.h"
#include "output/screen.h"

#define DEFAULT_DELAY_NS (2 * NS_PER_S)
#define MIN_DELAY_NS (100 * NS_PER_MS)
/* Past this it starts afresh, and reads symbols again. */
#define MAX_DICT_BYTES (8 << 20)
#define CTRL_L '\f'
#define FOOTER "f function  l library  p process  t thread  e event  space %s  q quit"

enum {
	OPTION_SYSROOT = OPTION_FIRST_FREE,
	OPTION_ARGS
};

static const struct {
	char key;
	const char *sort;
} views[] = { { 'f', "dso,symbol" }, { 'l', "dso" }, { 'p', "pid,process" }, { 't', "tid,comm" } };

struct top {
	struct measure measure;
	name_vec sysroots;
	sort_key_vec keys;
	u64 delay_ns;
	size_t lead_event;
	bool paused;
	bool quits;

	struct run *run;
	struct dict dict;
	struct symbolizer *symbolizer;
	struct warnings naming; /* the symbolizer's */
	struct window window; /* the one that is shown; it has no events before the first */
	bool on_screen;
	struct screen screen;
};

static int take_option(void *context, int option, const char *argument, struct error *err)
{
	struct top *top = context;

	switch (option) {
	case 'd':
		if (parse_duration(argument, &top->delay_ns) && top->delay_ns >= MIN_DELAY_NS)
			return 0;
		error_describe(err, -EINVAL, "-d takes a time of 100ms or more, not '%s'",
			       argument);
		return error_advise(err, "%s", duration_advice(argument));
	case 's':
		return keys_parse(&top->keys, argument, err);
	case OPTION_ARGS:
		top->measure.plan.args = true;
		return 0;
	case OPTION_SYSROOT:
		return add_sysroot(&top->sysroots, argument, err);
	default:
		return measure_option(&top->measure, option, argument, err);
	}
}

static int parse(struct top *top, int argc, char **argv, struct error *err)
{
	static const struct option options[] = {
		MEASURE_OPTIONS,
		SAMPLING_OPTIONS,
		{ "delay", required_argument, NULL, 'd' },
		{ "sort", required_argument, NULL, 's' },
		{ "sysroot", required_argument, NULL, OPTION_SYSROOT },
		{ "args", no_argument, NULL, OPTION_ARGS },
		{ "help", no_argument, NULL, 'h' },
		{},
	};

	if (parse_options(&cmd_top, argc, argv, "+:hd:s:" SAMPLING_LETTERS MEASURE_LETTERS, options,
			  take_option, top, err) ||
	    measure_resolve_sampling(&top->measure, argv + optind, err))
		return err->code;
	if (keys_have(&top->keys, KEY_COMMAND) && !top->measure.plan.args) {
		error_describe(err, -EINVAL, "--sort command needs --args");
		return error_advise(err,
				    "Command lines may hold secrets, so none is read without it.");
	}
	return top->keys.len ? 0 : keys_parse(&top->keys, views->sort, err);
}

static int print_table(struct top *top, FILE *out, struct error *err)
{
	char *footer = mem_printf(FOOTER, top->paused ? "GO ON" : "pause");
	struct top_options options = {
		.sums = { .dict = &top->dict,
			  .symbolizer = top->symbolizer,
			  .keys = &top->keys,
			  .selection = &(struct selection){},
			  .warnings = &top->naming,
			  .callers = top->measure.plan.stacks },
		.catalog = &top->measure.catalog,
		.metric_lists = &top->measure.metric_lists,
		.lead_event = top->lead_event,
		.terminal = top->screen.terminal,
		.footer = top->screen.has_keys ? footer : NULL,
	};
	int ret = top_print(&top->window, &options, out, err);

	free(footer);
	return ret;
}

static int draw(struct top *top, struct error *err)
{
	char *text = NULL;
	size_t len = 0;
	FILE *out = mem_check(open_memstream(&text, &len));
	int ret = top->window.events.len ? print_table(top, out, err) : 0;

	fclose(out);
	if (top->on_screen)
		screen_show(&top->screen, len ? text : "Sampling...");
	else if (len && (printf("%s\n", text) < 0 || fflush(stdout)))
		top->quits = true;
	free(text);
	return ret;
}

static void renew_names(struct top *top)
{
	symbolizer_free(top->symbolizer);
	window_renew_dict(&top->window, &top->dict);
	top->symbolizer = symbolizer_new(&top->dict, &top->sysroots, &top->naming);
}

static int take_window(void *context, const struct closed_window *closed, struct error *err)
{
	struct top *top = context;
	struct dict_copier copier;

	if (top->paused || top->quits)
		return 0;
	if (dict_memory_bytes(&top->dict) > MAX_DICT_BYTES)
		renew_names(top);
	dict_copier_init(&copier, &top->dict, closed->dict);
	window_free(&top->window);
	window_copy(&top->window, closed->window, &copier);
	dict_copier_free(&copier);
	return draw(top, err);
}

static void take_fault(void *context, const struct error *fault, bool lasting)
{
	warn(&((struct top *)context)->measure.notes, "%s. %s", fault->cause, fault->next_step);
}

static void take_key(struct top *top, int key)
{
	struct error err;

	array_for_each(view, views) {
		if (key == view->key) {
			keys_free(&top->keys);
			keys_parse(&top->keys, view->sort, &err);
		}
	}
	top->lead_event += key == 'e';
	top->paused ^= key == ' ';
	top->quits |= key == 'q' || key == EOF;
	if (key == CTRL_L)
		screen_reset(&top->screen);
}

static int tend_screen(struct top *top, struct error *err)
{
	bool stopped = run_signalled(top->run, SIGTSTP);
	bool resized = run_signalled(top->run, SIGWINCH), pressed = false;

	top->quits |= run_signalled(top->run, SIGQUIT);
	if (stopped) {
		screen_leave(&top->screen);
		raise(SIGSTOP);
		screen_enter(&top->screen);
	} else if (resized) {
		screen_reset(&top->screen);
	}
	for (int key; !top->quits && (key = screen_key(&top->screen)); pressed = true)
		take_key(top, key);
	return stopped || resized || pressed ? draw(top, err) : 0;
}

static void take_screen(struct top *top)
{
	run_heed(top->run, SIGWINCH);
	run_heed(top->run, SIGTSTP);
	run_heed(top->run, SIGQUIT);
	screen_enter(&top->screen);
	if (top->screen.has_keys)
		epoll_ctl(run_epoll_fd(top->run), EPOLL_CTL_ADD, STDIN_FILENO,
			  &(struct epoll_event){ .events = EPOLLIN });
}

static int watch(struct top *top, struct recorder *recorder, struct error *err)
{
	int ret;

	top->on_screen = isatty(STDOUT_FILENO) && strcmp(getenv("TERM") ?: "", "dumb") != 0;
	if (top->on_screen)
		take_screen(top);
	ret = draw(top, err);
	while (!ret && !top->quits && run_wait(top->run, recorder_due_ns(recorder)))
		ret = recorder_step(recorder, err) ?: top->on_screen ? tend_screen(top, err) : 0;
	if (top->on_screen)
		screen_leave(&top->screen);
	/* A command that ended within the first window still gets its table. */
	top->screen = (struct screen){};
	top->on_screen = false;
	return ret || top->window.events.len ? ret : recorder_finish(recorder, err);
}

static int sample(struct top *top, struct error *err)
{
	struct recorder_config config = {
		.machine = &top->measure.machine,
		.plan = &top->measure.plan,
		.run = top->run,
		.window_ns = top->delay_ns,
		.stores_notes = true,
		.max_dict_bytes = MAX_DICT_BYTES / 4,
		.tables = recorder_bench_tables(),
		.labels = &(name_vec){},
		.counters = &(name_vec){},
		.notes = &top->measure.notes,
		.take_window = take_window,
		.take_fault = take_fault,
		.context = top,
	};
	struct recorder *recorder = recorder_open(&config, err);
	int ret = recorder ? run_start(top->run, err) ?: watch(top, recorder, err) : err->code;

	recorder_close(recorder);
	free((char *)config.tables.folder);
	return ret;
}

/* The command must neither write over the table nor take its keys. */
static struct run *prepare_quietly(const struct target *target, struct error *err)
{
	int saved[] = { -1, -1, -1 }, nowhere = open("/dev/null", O_RDWR | O_CLOEXEC);
	bool quiet = isatty(STDOUT_FILENO);
	struct run *run;

	for (int fd = 0; quiet && fd < (int)ARRAY_SIZE(saved); fd++) {
		saved[fd] = isatty(fd) ? fcntl(fd, F_DUPFD_CLOEXEC, 3) : -1;
		if (saved[fd] >= 0)
			dup2(nowhere, fd);
	}
	run = run_prepare(target, false, err);
	for (int fd = 0; fd < (int)ARRAY_SIZE(saved); fd++) {
		if (saved[fd] >= 0) {
			dup2(saved[fd], fd);
			close(saved[fd]);
		}
	}
	close(nowhere);
	return run;
}

static int show(struct top *top)
{
	struct error err;
	int ret, status;

	top->run = prepare_quietly(&top->measure.target, &err);
	if (!top->run)
		return fail(&err);
	dict_init(&top->dict);
	window_init(&top->window);
	top->symbolizer = symbolizer_new(&top->dict, &top->sysroots, &top->naming);
	ret = sample(top, &err);
	status = run_finish(top->run, &top->measure.notes);
	say_warnings(&top->measure.notes);
	symbolizer_free(top->symbolizer);
	window_free(&top->window);
	dict_free(&top->dict);
	return ret ? measure_fail(&err, status) : top->quits ? EXIT_SUCCESS : status;
}

static int run(int argc, char **argv)
{
	struct top top = { .delay_ns = DEFAULT_DELAY_NS };
	struct error err;
	int status = parse(&top, argc, argv, &err) ? measure_refuse(&cmd_top, &err) : show(&top);

	keys_free(&top.keys);
	vec_free(&top.sysroots);
	warnings_free(&top.naming);
	measure_free(&top.measure);
	return status;
}

const struct cmd cmd_top = {
	.name = "top",
	.task = TASK_MEASURE,
	.purpose = "show the busiest functions live",
	.run = run,
};
