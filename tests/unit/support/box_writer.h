/* SPDX-License-Identifier: GPL-2.0 */
/* support/box_writer.h: writes a black box from fieldprof_blackbox.h alone, and shares no code. */
#ifndef SUPPORT_BOX_WRITER_H
#define SUPPORT_BOX_WRITER_H

#include "box/image.h"

#define MADE_CPUS 8
#define MADE_MAX_FRAMES 12
#define MADE_OBJECTS 8
#define MADE_SYMBOLS 16
#define MADE_ANCHOR 0xffff800008900000ULL

/* clang-format off */
#define IN_OBJECT(id, offset) { FIELDPROF_BOX_OBJECT + (id), offset }
#define IN_KERNEL(offset) \
	{ (offset) < 0 ? FIELDPROF_BOX_BEFORE_ANCHOR : FIELDPROF_BOX_AFTER_ANCHOR, \
	  (offset) < 0 ? -(offset) : (offset) }
/* clang-format on */

/* Each list of frames ends before the first whose place is 0. */
struct made_sample {
	u32 cpu;
	u64 time_us;
	u64 events;
	u32 repeats; /* besides itself */
	u8 context;
	bool is_panic;
	u32 tid; /* its names are "thread" and "process" with that number */
	u8 kernel_end;
	u8 user_end;
	struct box_frame kernel[MADE_MAX_FRAMES];
	struct box_frame user[MADE_MAX_FRAMES];
};

struct made_block {
	u32 offset;
	u32 used; /* 0 until it is opened */
	u32 sequence;
	u32 check;
	u64 time_us;
	u64 events;
	u32 slot;
	u32 tids[FIELDPROF_BOX_TASK_SLOTS];
	VEC(struct box_frame) history;
};

struct box_writer {
	struct box_image image; /* reads @ram */
	u8 *ram;
	u32 bytes;
	struct fieldprof_box_run header;
	struct fieldprof_box_block block; /* its feed and event go into each new one */
	u32 nr_objects;
	u32 nr_symbols;
	u32 nr_blocks;
	struct made_block cpus[MADE_CPUS];
};

/* Lays a run out in @size bytes, which are zero unless @ram lends some. */
void box_writer_init(struct box_writer *writer, u8 *ram, u32 size, u32 block_bytes, u32 salt);
/* Frees the RAM too, unless that has been set to NULL. */
void box_writer_free(struct box_writer *writer);

/* Puts writer->header in both places of a pair. */
void box_writer_put_header(struct box_writer *writer, u32 pair);
/* @pairs has '=' after each key and '\n' after each value. */
void box_writer_set_notes(struct box_writer *writer, const char *pairs);
/* @object is little-endian, but needs no check. */
void box_writer_add_object(struct box_writer *writer, struct fieldprof_box_object object);
/* A file of the present feed whose build ID is two bytes of @id. */
void box_writer_add_file(struct box_writer *writer, u32 id, const char *path);
void box_writer_add_symbol(struct box_writer *writer, u32 module, int offset, u32 size,
			   const char *name);
/* Returns the offset just past its record. */
u32 box_writer_add(struct box_writer *writer, const struct made_sample *sample);
/* Has each CPU begin a new block, of the next feed. */
void box_writer_next_feed(struct box_writer *writer);

u32 made_crc32(u32 seed, const void *data, size_t len);
/* Sets the check at the start of a part. */
void made_seal(u32 seed, void *part, size_t len);
size_t made_depth(const struct box_frame frames[MADE_MAX_FRAMES]);

#endif
