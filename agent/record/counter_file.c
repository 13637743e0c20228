// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "base/units.h"
#include "record/counter_file.h"

#define MAX_TEXT_BYTES 256
/* No samples are taken meanwhile, and the counter may go on growing. */
#define SLEEPING_PATIENCE_NS (100 * NS_PER_MS)
#define MIN_PAUSE_NS NS_PER_MS
/* A gap leaves two more windows for good, so after a burst of them one lasts until it is paid for. */
#define GAP_COST_NS (3600 * NS_PER_S)
#define GAP_BURST 16

/* Returns an errno: EBADMSG if the file holds no number. */
static int take_reading(const char *path, struct counter_reading *reading)
{
	char text[MAX_TEXT_BYTES + 1];
	int fd = file_open_regular(path), cause;
	ssize_t len;

	if (fd < 0)
		return errno;
	len = read(fd, text, MAX_TEXT_BYTES);
	cause = errno;
	close(fd);
	if (len < 0)
		return cause;
	text[len] = '\0';
	reading->ends_line = strchr(text, '\n');
	reading->taken = len < MAX_TEXT_BYTES &&
			 parse_number(text_trim(text_skip_bom(text)), &reading->value);
	return reading->taken ? 0 : EBADMSG;
}

static int describe_fault(const struct counter_file *file, struct error *err)
{
	if (file->fault == EBADMSG)
		return error_set(err, -EINVAL,
				 "counter %s: %s holds something other than one whole number",
				 file->name, file->path);
	errno = file->fault;
	return error_errno(err, "counter %s: cannot read %s", file->name, file->path);
}

static void begin_gap(struct counter_file *file)
{
	if (!file->in_gap)
		file->gaps_paid_ns =
			MAX(file->gaps_paid_ns, clock_ns(CLOCK_MONOTONIC)) + GAP_COST_NS;
	file->in_gap = true;
}

static void believe(struct counter_file *file, struct counter_reading reading)
{
	bool fell = reading.value < file->last.value;
	u64 growth = !file->last.taken ? 0 : reading.value - (fell ? 0 : file->last.value);

	/* Nothing tells how far it got before it fell. */
	if (fell && file->was_growing)
		begin_gap(file);
	file->growth += growth;
	file->was_growing = growth;
	file->last = reading;
	file->doubted.taken = false;
	file->fault = 0;
	file->given_up = false;
}

/* The first digits of a number look like a reset, but lack its line's end and do not count on. */
static bool may_be_half_written(const struct counter_file *file, struct counter_reading reading)
{
	if (reading.value >= file->last.value || reading.ends_line)
		return false;
	return file->last.ends_line || !file->doubted.taken || reading.value == file->doubted.value;
}

static void read_file(struct counter_file *file, u64 now_ns)
{
	struct counter_reading reading = {};
	int fault = take_reading(file->path, &reading);

	if (!fault && !may_be_half_written(file, reading)) {
		believe(file, reading);
		return;
	}
	fault = fault ?: EBADMSG;
	/* A file that was missing and is now empty is about to be read. */
	if (!file->fault || (file->given_up && fault != file->fault)) {
		file->fault_since_ns = now_ns;
		file->given_up = false;
	}
	file->fault = fault;
	file->doubted = reading;
}

u64 counter_files_read(counter_file_vec *files)
{
	u64 now_ns = files->len ? clock_ns(CLOCK_MONOTONIC) : 0, pause_ns = 0;

	vec_for_each(file, files) {
		read_file(file, now_ns);
		if (file->fault && !file->given_up &&
		    now_ns - file->fault_since_ns < COUNTER_PATIENCE_NS)
			pause_ns = MAX(MIN_PAUSE_NS, (now_ns - file->fault_since_ns) / 8);
	}
	return pause_ns;
}

void counter_files_read_last(counter_file_vec *files)
{
	u64 until_ns = clock_ns(CLOCK_MONOTONIC) + SLEEPING_PATIENCE_NS;

	while (counter_files_read(files) && clock_ns(CLOCK_MONOTONIC) < until_ns)
		clock_nanosleep(CLOCK_MONOTONIC, 0, &(struct timespec){ .tv_nsec = MIN_PAUSE_NS },
				NULL);
}

static void give_up(struct counter_file *file)
{
	file->given_up = true;
	begin_gap(file);
}

int counter_files_open(counter_file_vec *files, const name_vec *specs, struct error *err)
{
	int ret = 0;

	vec_for_each(spec, specs) {
		const char *equals = strchr(*spec, '=');

		vec_push(files, (struct counter_file){ .name = mem_strndup(*spec, equals - *spec),
						       .path = equals + 1 });
	}
	counter_files_read_last(files);
	vec_for_each(file, files) {
		if (!file->fault)
			continue;
		give_up(file);
		describe_fault(file, err);
		ret = error_advise(err, "Name a file such as "
					"/sys/class/net/eth0/statistics/rx_packets.");
	}
	return ret;
}

void counter_files_free(counter_file_vec *files)
{
	vec_for_each(file, files)
		free(file->name);
	vec_free(files);
}

static void add_to_window(const struct counter_file *file, struct dict *dict, struct window *window)
{
	char *key;

	if (file->last.taken)
		vec_push(&window->counters,
			 (struct window_counter){ dict_add_string(dict, file->name),
						  file->growth });
	if (!file->in_gap)
		return;
	key = mem_printf("counter_gap:%s", file->name);
	window->origin = dict_add_property(dict, window->origin, key, "yes");
	free(key);
}

/* A file without line ends that fell and then stood still has been reset after all. */
static bool was_reset(const struct counter_file *file)
{
	return file->doubted.taken && !file->last.ends_line;
}

void counter_files_warn(const counter_file_vec *files, struct warnings *warnings)
{
	struct error err;

	vec_for_each(file, files) {
		if (!file->fault || was_reset(file))
			continue;
		describe_fault(file, &err);
		warn(warnings, "%s", err.cause);
	}
}

void counter_files_end_window(counter_file_vec *files, struct dict *dict, struct window *window)
{
	vec_for_each(file, files) {
		if (was_reset(file))
			believe(file, file->doubted);
		if (file->fault)
			give_up(file);
		add_to_window(file, dict, window);
		file->growth = 0;
		file->in_gap = file->fault || file->gaps_paid_ns > clock_ns(CLOCK_MONOTONIC) +
									   GAP_BURST * GAP_COST_NS;
	}
}
