// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "base/text.h"
#include "exchange/pprof.h"
#include "exchange/protobuf.h"

/* The numbers of the fields, message by message. */
enum {
	PROFILE_SAMPLE_TYPE = 1,
	PROFILE_SAMPLE = 2,
	PROFILE_MAPPING = 3,
	PROFILE_LOCATION = 4,
	PROFILE_FUNCTION = 5,
	PROFILE_STRING = 6,
	PROFILE_TIME = 9,
	PROFILE_DURATION = 10,
	PROFILE_PERIOD_TYPE = 11,
	PROFILE_PERIOD = 12,
	PROFILE_COMMENT = 13,
	PROFILE_DEFAULT_TYPE = 14,

	TYPE_NAME = 1,
	TYPE_UNIT = 2,

	SAMPLE_LOCATIONS = 1,
	SAMPLE_VALUES = 2,
	SAMPLE_LABEL = 3,

	LABEL_KEY = 1,
	LABEL_TEXT = 2,

	MAPPING_ID = 1,
	MAPPING_LIMIT = 3,
	MAPPING_FILE = 5,
	MAPPING_BUILD_ID = 6,
	MAPPING_HAS_FUNCTIONS = 7,
	MAPPING_HAS_INLINE_FRAMES = 10,

	LOCATION_ID = 1,
	LOCATION_MAPPING = 2,
	LOCATION_ADDRESS = 3,
	LOCATION_LINE = 4,

	LINE_FUNCTION = 1,
	LINE_NUMBER = 2,

	FUNCTION_ID = 1,
	FUNCTION_NAME = 2,
	FUNCTION_FILE = 4,
};

/* Each begins at 0, so that addresses are the file offsets of the recording. */
struct pprof_mapping {
	u32 binary;
	u64 limit;
};

struct location_key {
	u32 frame;
	u32 root;
};

struct function_key {
	u32 symbol;
	u32 file;
};

struct pprof {
	struct dict *dict;
	struct symbolizer *symbolizer;
	bool inlined;
	size_t nr_types;
	struct strtab strings;
	/* An ID is an entry's number plus one. */
	struct id_table mappings;
	struct id_table locations;
	struct id_table functions;
	bytes message;
};

/* Protobuf's strings must be UTF-8. */
static u32 string_of(struct pprof *pprof, const char *text)
{
	char *printable = text_printable(text);
	u32 number = strtab_add(&pprof->strings, printable);

	free(printable);
	return number;
}

static void put_name(struct pprof *pprof, bytes *out, u32 field, u32 name)
{
	protobuf_number(out, field, string_of(pprof, dict_string(pprof->dict, name)));
}

struct pprof *pprof_new(struct dict *dict, struct symbolizer *symbolizer, bool inlined)
{
	struct pprof *pprof = mem_new(struct pprof);

	*pprof = (struct pprof){ .dict = dict, .symbolizer = symbolizer, .inlined = inlined };
	strtab_init(&pprof->strings);
	string_of(pprof, "");
	id_table_init(&pprof->mappings, sizeof(u32), sizeof(struct pprof_mapping));
	id_table_init(&pprof->locations, sizeof(struct location_key), sizeof(struct location_key));
	id_table_init(&pprof->functions, sizeof(struct function_key), sizeof(struct function_key));
	return pprof;
}

void pprof_free(struct pprof *pprof)
{
	strtab_free(&pprof->strings);
	id_table_free(&pprof->mappings);
	id_table_free(&pprof->locations);
	id_table_free(&pprof->functions);
	vec_free(&pprof->message);
	free(pprof);
}

static void put_type(struct pprof *pprof, u32 field, const char *name, const char *unit)
{
	bytes type = {};

	protobuf_number(&type, TYPE_NAME, string_of(pprof, name));
	protobuf_number(&type, TYPE_UNIT, string_of(pprof, unit));
	protobuf_nest(&pprof->message, field, &type);
}

void pprof_add_type(struct pprof *pprof, const char *name, const char *unit)
{
	put_type(pprof, PROFILE_SAMPLE_TYPE, name, unit);
	if (!pprof->nr_types++)
		protobuf_number(&pprof->message, PROFILE_DEFAULT_TYPE, string_of(pprof, name));
}

void pprof_set_period(struct pprof *pprof, const char *name, const char *unit, u64 period)
{
	put_type(pprof, PROFILE_PERIOD_TYPE, name, unit);
	protobuf_number(&pprof->message, PROFILE_PERIOD, period);
}

void pprof_set_time(struct pprof *pprof, s64 start_ns, u64 duration_ns)
{
	protobuf_number(&pprof->message, PROFILE_TIME, (u64)start_ns);
	protobuf_number(&pprof->message, PROFILE_DURATION, duration_ns);
}

void pprof_add_comment(struct pprof *pprof, const char *text)
{
	protobuf_number(&pprof->message, PROFILE_COMMENT, string_of(pprof, text));
}

/* With no system name, pprof leaves the name as it is. */
static u32 function_id(struct pprof *pprof, struct function_key key)
{
	u32 known = pprof->functions.len, id = id_table_add(&pprof->functions, &key) + 1;
	bytes function = {};

	if (id > known) {
		protobuf_number(&function, FUNCTION_ID, id);
		put_name(pprof, &function, FUNCTION_NAME, key.symbol);
		put_name(pprof, &function, FUNCTION_FILE, key.file);
		protobuf_nest(&pprof->message, PROFILE_FUNCTION, &function);
	}
	return id;
}

static void put_line(struct pprof *pprof, bytes *location, const struct source_frame *source)
{
	bytes line = {};

	protobuf_number(&line, LINE_FUNCTION,
			function_id(pprof, (struct function_key){ source->symbol, source->file }));
	protobuf_number(&line, LINE_NUMBER, source->line);
	protobuf_nest(location, LOCATION_LINE, &line);
}

static void put_place(struct pprof *pprof, bytes *location, u32 binary, u64 offset)
{
	u32 number = id_table_add(&pprof->mappings, &binary);
	struct pprof_mapping *mapping = id_table_at(&pprof->mappings, number);

	mapping->limit = MAX(mapping->limit, MIN(offset, U64_MAX - 1) + 1);
	protobuf_number(location, LOCATION_MAPPING, number + 1);
	protobuf_number(location, LOCATION_ADDRESS, offset);
}

static void put_frame(struct pprof *pprof, bytes *location, u32 id)
{
	struct frame frame = dict_frame(pprof->dict, id);
	const struct source_frame *chain;
	size_t len = symbolizer_inlined(pprof->symbolizer, id, &chain);

	put_place(pprof, location, frame.binary, frame_offset(&frame));
	for (size_t i = pprof->inlined ? 0 : len - 1; i < len; i++)
		put_line(pprof, location, &chain[i]);
}

static u32 location_id(struct pprof *pprof, struct location_key key)
{
	u32 known = pprof->locations.len, id = id_table_add(&pprof->locations, &key) + 1;
	bytes location = {};

	if (id <= known)
		return id;
	protobuf_number(&location, LOCATION_ID, id);
	if (key.root) {
		put_place(pprof, &location, ID_NONE, 0);
		put_line(pprof, &location, &(struct source_frame){ .symbol = key.root });
	} else {
		put_frame(pprof, &location, key.frame);
	}
	protobuf_nest(&pprof->message, PROFILE_LOCATION, &location);
	return id;
}

void pprof_add_sample(struct pprof *pprof, const struct pprof_sample *sample)
{
	struct stack stack = sample->stack;
	bytes message = {}, inner = {};

	for (;; stack = dict_stack(pprof->dict, stack.caller)) {
		put_varint(&inner,
			   location_id(pprof, (struct location_key){ .frame = stack.frame }));
		if (stack.caller == ID_NONE)
			break;
	}
	if (sample->root)
		put_varint(&inner,
			   location_id(pprof, (struct location_key){ .root = sample->root }));
	protobuf_nest(&message, SAMPLE_LOCATIONS, &inner);
	for (size_t i = 0; i < pprof->nr_types; i++)
		put_varint(&inner, sample->values[i]);
	protobuf_nest(&message, SAMPLE_VALUES, &inner);
	for (size_t i = 0; i < sample->nr_labels; i++) {
		protobuf_number(&inner, LABEL_KEY, string_of(pprof, sample->labels[i].key));
		protobuf_number(&inner, LABEL_TEXT, string_of(pprof, sample->labels[i].value));
		protobuf_nest(&message, SAMPLE_LABEL, &inner);
	}
	protobuf_nest(&pprof->message, PROFILE_SAMPLE, &message);
}

/* The flags keep pprof from looking for the files, and replacing the names. */
static void put_mapping(struct pprof *pprof, u32 number)
{
	const struct pprof_mapping *mapping = id_table_at(&pprof->mappings, number);
	struct binary binary = dict_binary(pprof->dict, mapping->binary);
	bytes message = {};

	protobuf_number(&message, MAPPING_ID, number + 1);
	protobuf_number(&message, MAPPING_LIMIT, mapping->limit);
	put_name(pprof, &message, MAPPING_FILE, binary.path);
	put_name(pprof, &message, MAPPING_BUILD_ID, binary.identity);
	for (u32 flag = MAPPING_HAS_FUNCTIONS; flag <= MAPPING_HAS_INLINE_FRAMES; flag++)
		protobuf_number(&message, flag, true);
	protobuf_nest(&pprof->message, PROFILE_MAPPING, &message);
}

bytes pprof_finish(struct pprof *pprof)
{
	bytes message;

	for (u32 number = 0; number < pprof->mappings.len; number++)
		put_mapping(pprof, number);
	vec_for_each(text, &pprof->strings.texts)
		protobuf_string(&pprof->message, PROFILE_STRING, *text);
	message = pprof->message;
	pprof->message = (bytes){};
	return message;
}

const char *pprof_unit(const char *meaning)
{
	bool is_time = text_starts_with(meaning, "cpu-clock") ||
		       text_starts_with(meaning, "task-clock") || !strcmp(meaning, BLOCKED_NAME) ||
		       !strcmp(meaning, RUNNABLE_NAME);

	return is_time ? "nanoseconds" : "count";
}
