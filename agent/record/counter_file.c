// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "base/file.h"
#include "base/text.h"
#include "base/units.h"
#include "record/counter_file.h"

static int read_value(const struct counter_file *file, u64 *value, struct error *err)
{
	char *text = file_text("%s", file->path);
	bool sound = text && parse_number(text_trim(text_skip_bom(text)), value);

	if (!text)
		return error_errno(err, "counter %s: cannot read %s", file->name, file->path);
	free(text);
	return sound ? 0 :
		       error_set(err, -EINVAL,
				 "counter %s: %s holds something other than one whole number",
				 file->name, file->path);
}

int counter_files_open(counter_file_vec *files, const name_vec *specs, struct error *err)
{
	int ret = 0;

	vec_for_each(spec, specs) {
		const char *equals = strchr(*spec, '=');

		vec_push(files, (struct counter_file){ mem_strndup(*spec, equals - *spec),
						       equals + 1, 0, false });
		if (!read_value(vec_last(files), &vec_last(files)->value, err))
			continue;
		vec_last(files)->missed = true;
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

void counter_files_read(counter_file_vec *files, struct dict *dict, struct window *window,
			struct warnings *warnings)
{
	vec_for_each(file, files) {
		struct window_counter counter = { .name = dict_add_string(dict, file->name) };
		struct error err;
		u64 value;

		if (read_value(file, &value, &err)) {
			warn(warnings, "%s", err.cause);
			file->missed = true;
			continue;
		}
		counter.growth = value < file->value ? value : value - file->value;
		file->value = value;
		if (!file->missed)
			vec_push(&window->counters, counter);
		file->missed = false;
	}
}
