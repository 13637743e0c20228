// SPDX-License-Identifier: GPL-2.0
#include <stdint.h>
#include <string.h>
#include <unistd.h>

#include "base/hash.h"
#include "profile/copy.h"
#include "profile/merge.h"
#include "profile/thin.h"
#include "folder/compaction.h"
#include "folder/append_buffer.h"
#include "format/window_codec.h"

/* Halving a smaller window would free no room that matters. */
#define LEAST_WINDOW_BYTES 4096
#define SPAN_PARTS 6

struct compaction {
	struct directory *dir;
	u64 quota_bytes;
	bool frees_room; /* and does not just join files */
	size_t max_sum_bytes;
	file_name_vec sources;
	u64 sources_bytes;
	struct file_name result;

	size_t source; /* that is being read */
	int fd; /* or -1 between sources */
	struct block_scanner scanner;
	u32 numbering;
	struct dict source_dict;
	struct dict_decoder decoder;
	struct window window;
	u64 window_bytes; /* in the source, with its dictionary */

	struct dict sum_dict;
	struct dict_copier copier;
	struct window sum;
	u64 sum_bytes; /* in the sources */
	u64 part; /* of an hour or a day, that the sum has reached */
	struct dating dating; /* of the sum's boot */
	bool dating_drafted;
	struct append_buffer buffer;
};

static struct file_name name_result(const file_name_vec *sources)
{
	struct file_name name = *vec_last(sources);

	name.first = sources->at[0].first;
	name.salt = hash_unique();
	name.kind = MIN(name.kind + 1, (unsigned int)FILE_KIND_THINNEST_DAYS);
	return name;
}

struct compaction *compaction_new(struct directory *dir, file_name_vec *sources, u64 quota_bytes,
				  bool frees_room, size_t memory_bytes, struct block_packer *packer)
{
	struct compaction *c = mem_new(struct compaction);

	c->dir = dir;
	c->quota_bytes = quota_bytes;
	c->frees_room = frees_room;
	c->max_sum_bytes = memory_bytes / 2;
	c->sources = *sources;
	*sources = (file_name_vec){};
	vec_for_each(name, &c->sources) {
		const struct directory_file *file = directory_find(dir, name);

		c->sources_bytes += file ? file->size : 0;
	}
	c->result = name_result(&c->sources);
	c->fd = -1;
	dict_init(&c->source_dict);
	dict_decoder_init(&c->decoder, &c->source_dict);
	window_init(&c->window);
	dict_init(&c->sum_dict);
	dict_copier_init(&c->copier, &c->sum_dict, &c->source_dict);
	window_init(&c->sum);
	append_buffer_init(&c->buffer, packer, memory_bytes / 8);
	block_put_file_header(&c->buffer.blocks);
	return c;
}

void compaction_free(struct compaction *c)
{
	if (!c)
		return;
	directory_drop_scratch(c->dir);
	append_buffer_free(&c->buffer);
	free(c->dating.boot);
	window_free(&c->sum);
	dict_copier_free(&c->copier);
	dict_free(&c->sum_dict);
	window_free(&c->window);
	dict_decoder_reset(&c->decoder);
	dict_free(&c->source_dict);
	block_scanner_free(&c->scanner);
	if (c->fd >= 0)
		close(c->fd);
	vec_free(&c->sources);
	free(c);
}

const struct file_name *compaction_result(const struct compaction *c)
{
	return &c->result;
}

static bool has_sum(const struct compaction *c)
{
	return c->sum.id.ranges.len;
}

/* Windows that merge with nothing, such as those of short boots, shrink by half all the same. */
static size_t goal_bytes(const struct compaction *c)
{
	u64 most = retention_window_bytes(c->quota_bytes, c->result.kind);

	if (!c->frees_room || c->sources.at[0].kind == c->result.kind)
		return most;
	return MIN(most, MAX(c->sum_bytes / 2, LEAST_WINDOW_BYTES));
}

/* Buffers the anchor and the sum, and starts the next sum. */
static void close_sum(struct compaction *c)
{
	struct window copy;

	if (c->dating.boot && !c->dating_drafted)
		append_buffer_add_anchor(&c->buffer, &c->dating);
	c->dating_drafted = true;
	if (!has_sum(c))
		return;

	append_buffer_import(&c->buffer, &copy, &c->sum_dict, &c->sum, 0);
	window_free(&c->sum);
	window_init(&c->sum);
	dict_copier_free(&c->copier);
	dict_free(&c->sum_dict);
	dict_init(&c->sum_dict);
	append_buffer_add(&c->buffer, &copy, goal_bytes(c), SIZE_MAX);
	c->sum_bytes = 0;
}

static bool take_anchor(struct compaction *c, struct cursor *in)
{
	struct anchor anchor;

	if (!anchor_decode(&anchor, &c->source_dict, in))
		return false;
	if (!c->dating.boot ||
	    strcmp(c->dating.boot, dict_string(&c->source_dict, anchor.boot)) != 0)
		close_sum(c);
	else if (anchor.boottime_ns <= c->dating.boottime_ns)
		return true;
	dating_set(&c->dating, &c->source_dict, &anchor);
	c->dating_drafted = false;
	return true;
}

/* An hour or a day with many stacks stays in parts, which keep more than one sum has memory for. */
static bool ends_sum(const struct compaction *c, u64 part)
{
	if (part / SPAN_PARTS != c->part / SPAN_PARTS)
		return true;
	if (c->result.kind > FILE_KIND_DAYS ||
	    c->sum_bytes <= retention_window_bytes(c->quota_bytes, c->result.kind))
		return false;
	return part != c->part || c->sum_bytes > c->sources_bytes / SPAN_PARTS;
}

static bool take_window(struct compaction *c, struct cursor *in)
{
	u64 span_ns = c->result.kind == FILE_KIND_HOURS ? NS_PER_HOUR : NS_PER_DAY, part;

	if (!window_decode(&c->window, WANT_WAITS, &c->decoder, in))
		return false;
	part = dating_span(&c->dating, &c->window, span_ns / SPAN_PARTS);
	if (ends_sum(c, part) || !window_merge(&c->sum, &c->window, &c->copier, U32_MAX)) {
		close_sum(c);
		if (!window_merge(&c->sum, &c->window, &c->copier, U32_MAX))
			return false;
	}
	c->part = part;
	c->sum_bytes += c->window_bytes;
	c->window_bytes = 0;
	id_table_free(&c->window.rows);
	id_table_free(&c->window.leaves);

	if (dict_memory_bytes(&c->sum_dict) + window_memory_bytes(&c->sum) > c->max_sum_bytes) {
		dict_copier_free(&c->copier);
		window_shrink(&c->sum, &c->sum_dict, c->max_sum_bytes / 4 * 3);
	}
	return true;
}

static bool copy_run(struct compaction *c, const struct cursor *in)
{
	const bytes payload = { .at = (u8 *)in->at, .len = in->end - in->at };
	struct error err;

	return !block_pack(c->buffer.encoder.packer, &c->buffer.blocks, BLOCK_RUN, 0, &payload,
			   &err);
}

static void forget_numbering(struct compaction *c)
{
	dict_copier_free(&c->copier);
	dict_decoder_reset(&c->decoder);
	dict_free(&c->source_dict);
	dict_init(&c->source_dict);
}

/* Returns false if the block holds anything that merging would lose. */
static bool take_block(struct compaction *c, struct block *block)
{
	struct cursor *in = &block->payload;
	bool understood = false;

	if (block->type == BLOCK_RUN)
		return copy_run(c, in);
	if (block->type != BLOCK_ANCHOR && block->dictionary != c->numbering) {
		forget_numbering(c);
		c->numbering = block->dictionary;
	}
	c->window_bytes += block->size;
	if (block->type == BLOCK_DICTIONARY)
		understood = dict_decode(&c->decoder, in);
	else if (block->type == BLOCK_WINDOW)
		understood = take_window(c, in);
	else if (block->type == BLOCK_ANCHOR)
		understood = take_anchor(c, in);
	return understood && in->at == in->end;
}

/* Reads up to the next window, or the end of a source. Returns false if that is unmergeable. */
static bool read_some(struct compaction *c)
{
	struct block block;
	struct error err;
	int ret;

	if (c->fd < 0) {
		c->fd = directory_open(c->dir, &c->sources.at[c->source], &err);
		if (c->fd < 0)
			return false;
		block_scanner_start(&c->scanner, c->fd, lseek(c->fd, 0, SEEK_END));
		forget_numbering(c);
	}
	while ((ret = block_scanner_next(&c->scanner, &block, &err)) > 0) {
		if (!take_block(c, &block))
			return false;
		if (block.type == BLOCK_WINDOW)
			return true;
	}
	/* A power cut may leave a new file with nothing but zeroes. */
	if (ret && ret != -ENOEXEC)
		return false;
	close(c->fd);
	c->fd = -1;
	c->source++;
	return true;
}

static enum compaction_state decline(struct compaction *c, size_t source)
{
	struct directory_file *file = directory_find(c->dir, &c->sources.at[source]);

	if (file)
		file->unmergeable = true;
	return COMPACTION_DECLINED;
}

enum compaction_state compaction_step(struct compaction *c, struct error *err)
{
	struct directory *dir = c->dir;
	bytes *blocks = &c->buffer.blocks;
	bool finished = c->source == c->sources.len;

	/* The scratch file goes with the directory, if that is replaced. */
	if (!blocks->len && dir->scratch_fd < 0) {
		error_describe(err, -ESTALE, "the folder %s was replaced during a merge",
			       dir->path);
		return COMPACTION_FAILED;
	}
	if (finished)
		close_sum(c);
	else if (!read_some(c))
		return decline(c, c->source);

	if (directory_charge(dir, dir->scratch_size + blocks->len) >
	    retention_scratch_bytes(dir, c->quota_bytes))
		return decline(c, 0);
	if (blocks->len && directory_write_scratch(dir, blocks, err))
		return COMPACTION_FAILED;
	blocks->len = 0;
	if (!finished)
		return COMPACTION_GOING;
	return directory_commit_scratch(dir, &c->result, err) ? COMPACTION_FAILED : COMPACTION_DONE;
}
