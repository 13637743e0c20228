// SPDX-License-Identifier: GPL-2.0
#include <sys/mman.h>
#include <unistd.h>

#include "base/text.h"
#include "support/describe.h"
#include "support/files.h"
#include "support/recording.h"
#include "support/test.h"

/* A disk would take milliseconds to sync each window. */
static struct output *open_in_memory(int *fd)
{
	int saved = dup(STDOUT_FILENO);
	struct output *output;
	struct error err;

	*fd = memfd_create("recording", MFD_CLOEXEC);
	assert_true(*fd >= 0);
	dup2(*fd, STDOUT_FILENO);
	output = output_open("-", &err);
	dup2(saved, STDOUT_FILENO);
	close(saved);
	assert_non_null(output);
	return output;
}

void recording_start(struct recording *recording, u64 stream)
{
	struct error err;
	u32 cycles;

	dict_init(&recording->dict);
	window_init(&recording->window);
	window_start_stream(&recording->window);
	recording->window.id.stream = stream;
	cycles = dict_add_string(&recording->dict, "cycles");
	vec_push(&recording->window.events, (struct window_event){ cycles, cycles, 0, 0 });

	recording->output = open_in_memory(&recording->fd);
	recording->writer = writer_new(recording->output, &recording->dict, &err);
	assert_non_null(recording->writer);
}

static u32 add_frame(struct dict *dict, const char *name)
{
	if (!strcmp(name, "[truncated]"))
		return id_table_add(&dict->tables[DICT_FRAME],
				    &(struct frame){ .kind = FRAME_TRUNCATED });
	return dict_add_named_frame(dict, ID_NONE, name);
}

void recording_add(struct recording *recording, const char *stack, u64 samples)
{
	struct dict *dict = &recording->dict;
	struct row_key key = { .period = 1000, .task = dict_add_task(dict, "app", "app", 7, 7) };
	struct row *row;

	for (char *rest = test_printf("%s", stack); rest;)
		key.stack = dict_add_stack(dict, key.stack, add_frame(dict, strsep(&rest, ";")));
	row = id_table_entry(&recording->window.rows, &key);
	row->samples += samples;
	window_count_recorded(&recording->window);
}

size_t recording_write(struct recording *recording)
{
	struct error err;

	assert_int_equal(writer_add_window(recording->writer, &recording->window, &err), 0);
	window_advance(&recording->window);
	return writer_bytes(recording->writer);
}

bytes recording_finish(struct recording *recording, const char *path)
{
	bytes file = get_file(test_printf("/proc/self/fd/%d", recording->fd));

	assert_int_equal(file.len, writer_bytes(recording->writer));
	put_file(path, file.at, file.len);
	writer_free(recording->writer);
	output_close(recording->output);
	close(recording->fd);
	window_free(&recording->window);
	dict_free(&recording->dict);
	return file;
}

size_t block_offset(const bytes *file, unsigned int number)
{
	size_t offset = 16;

	while (number--) {
		const u8 *packed = file->at + offset + 12;

		assert_true(offset + 24 <= file->len);
		offset += 24 + (packed[0] | packed[1] << 8 | packed[2] << 16);
	}
	return offset;
}

static void read_windows(struct reader *reader, const struct dict *dict, struct reading *reading)
{
	struct window window;
	s64 start_ns, end_ns;

	window_init(&window);
	while (reader_next(reader, &window, &reading->err) > 0) {
		assert_true(reading->nr_windows < READING_MAX_WINDOWS);
		reading->windows[reading->nr_windows++] = describe_window(dict, &window);
		reading->rows = test_printf("%s%s-\n", reading->rows, describe_rows(dict, &window));
		if (reader_date(reader, &window, &start_ns, &end_ns))
			reading->dates =
				test_printf("%s%lld %lld\n", reading->dates, start_ns, end_ns);
		else
			reading->dates = test_printf("%snone\n", reading->dates);
	}
	window_free(&window);
}

struct reading read_recordings_with(const char *paths, const struct reader_options *options)
{
	struct reading reading = { .rows = "", .dates = "", .warnings = "" };
	struct warnings warnings = {};
	struct reader *reader;
	name_vec names = {};
	struct dict dict;

	for (char *rest = test_printf("%s", paths); rest;)
		vec_push(&names, strsep(&rest, " "));
	dict_init(&dict);
	reader = reader_open(&names, options, &dict, &warnings, &reading.err);
	if (reader) {
		/* A file that a folder's survey passed over may have left an error behind. */
		reading.err.code = 0;
		read_windows(reader, &dict, &reading);
		reader_close(reader);
	}
	vec_for_each(text, &warnings.texts)
		reading.warnings = test_printf("%s%s\n", reading.warnings, *text);
	warnings_free(&warnings);
	dict_free(&dict);
	vec_free(&names);
	return reading;
}

struct reading read_recordings(const char *paths)
{
	return read_recordings_with(paths, &(struct reader_options){});
}

struct reading read_bytes(const void *data, size_t len)
{
	put_file("x.data", data, len);
	return read_recordings("x.data");
}

void visit_windows(const char *path, bool only_marked, window_visitor *visit, void *context)
{
	struct reader_options options = { .only_marked = only_marked };
	struct warnings warnings = {};
	struct reader *reader;
	struct window window;
	struct error err;
	struct dict dict;

	dict_init(&dict);
	window_init(&window);
	reader = reader_open(&(name_vec){ &path, 1, 1 }, &options, &dict, &warnings, &err);
	assert_non_null(reader);
	while (reader_next(reader, &window, &err) > 0)
		visit(context, &dict, &window);
	assert_int_equal(warnings.texts.len, 0);
	reader_close(reader);
	window_free(&window);
	dict_free(&dict);
}
