// SPDX-License-Identifier: GPL-2.0
#include <linux/jiffies.h>
#include <linux/mm.h>

#include "extack.h"
#include "fieldprof_netlink.h"
#include "counted_alloc.h"
#include "unwind_tables.h"

void unwind_tables_init(struct unwind_tables *tables)
{
	*tables = (struct unwind_tables){ .files = LIST_HEAD_INIT(tables->files) };
}

static void *charged_alloc(struct unwind_tables *tables, size_t bytes)
{
	void *memory = counted_alloc(bytes, GFP_KERNEL, NUMA_NO_NODE);

	if (memory)
		tables->bytes += bytes;
	return memory;
}

static void charged_free(struct unwind_tables *tables, const void *memory, size_t bytes)
{
	tables->bytes -= bytes;
	counted_free((void *)memory, bytes);
}

static void abandon_arrival(struct unwind_tables *tables)
{
	if (tables->arriving)
		charged_free(tables, tables->arriving, tables->awaited.table_bytes);
	tables->arriving = NULL;
}

void unwind_tables_destroy(struct unwind_tables *tables)
{
	abandon_arrival(tables);
}

static struct table_list *list_of(const struct file_tables *file)
{
	return rcu_dereference_protected(file->list, true);
}

static struct table_list *detach(struct file_tables *file)
{
	struct table_list *list = list_of(file);

	list_del(&file->node);
	RCU_INIT_POINTER(file->list, NULL);
	WRITE_ONCE(file->missed, 0);
	return list;
}

static void free_list(struct unwind_tables *tables, struct table_list *list)
{
	unsigned int part;

	for (part = 0; part < list->nr_parts; part++)
		if (list->parts[part] && list->parts[part] != TABLE_WITHHELD)
			charged_free(tables, list->parts[part],
				     fieldprof_table_bytes(list->parts[part]));
	charged_free(tables, list, struct_size(list, parts, list->nr_parts));
}

void unwind_tables_drop(struct unwind_tables *tables, struct file_tables *file)
{
	if (list_of(file))
		free_list(tables, detach(file));
}

/* Of the files that were never used, the last to come goes first, and none pushes another out. */
static bool make_room(struct unwind_tables *tables, const struct file_tables *spared, size_t bytes)
{
	size_t limit = min_t(u64, FIELDPROF_MAX_TABLES_BYTES,
			     (u64)(totalram_pages() / FIELDPROF_TABLES_RAM_SHARE) << PAGE_SHIFT);

	while (tables->bytes + bytes > limit) {
		struct file_tables *file, *oldest = NULL;
		struct table_list *list;

		list_for_each_entry(file, &tables->files, node)
			if (file != spared && (!oldest || file_tables_are_staler(file, oldest)))
				oldest = file;
		if (!oldest || READ_ONCE(spared->used) == FILE_NEVER_USED)
			return false;
		list = detach(oldest);
		synchronize_rcu();
		free_list(tables, list);
	}
	return true;
}

static int add_list(struct unwind_tables *tables, struct file_tables *file, unsigned int nr_parts)
{
	struct table_list *list;
	size_t bytes = struct_size(list, parts, nr_parts);

	if (!make_room(tables, file, bytes))
		return -ENOSPC;
	list = charged_alloc(tables, bytes);
	if (!list)
		return -ENOMEM;
	memset(list, 0, bytes);
	list->nr_parts = nr_parts;
	if (READ_ONCE(file->used) != FILE_NEVER_USED)
		WRITE_ONCE(file->used, jiffies);
	list_add(&file->node, &tables->files);
	rcu_assign_pointer(file->list, list);
	return 0;
}

static void install(struct file_tables *file, u32 part, const struct fieldprof_table *table)
{
	/* Pairs with the acquire in unwind_tables_find(). */
	smp_store_release(&list_of(file)->parts[part], table);
	clear_bit(part % BITS_PER_LONG, &file->missed);
}

static int begin_arrival(struct unwind_tables *tables, struct file_tables *file,
			 unsigned int nr_parts, const struct table_piece *piece)
{
	int err;

	abandon_arrival(tables);
	err = list_of(file) ? 0 : add_list(tables, file, nr_parts);
	if (err || !piece->table_bytes)
		return err;
	if (!make_room(tables, file, piece->table_bytes))
		return -ENOSPC;
	tables->arriving = charged_alloc(tables, piece->table_bytes);
	tables->awaited = *piece;
	return tables->arriving ? 0 : -ENOMEM;
}

static bool is_awaited(const struct unwind_tables *tables, const struct table_piece *piece)
{
	const struct table_piece *awaited = &tables->awaited;

	return tables->arriving && piece->file == awaited->file && piece->part == awaited->part &&
	       piece->table_bytes == awaited->table_bytes && piece->offset == awaited->offset &&
	       piece->bytes <= awaited->table_bytes - awaited->offset;
}

int unwind_tables_take_piece(struct unwind_tables *tables, struct file_tables *file,
			     unsigned int nr_parts, const struct table_piece *piece,
			     struct netlink_ext_ack *ack)
{
	int err;

	if (piece->part >= nr_parts || piece->table_bytes > FIELDPROF_MAX_TABLE_BYTES)
		return refuse(ack, -EINVAL, "the file has no such part, or the table is too large");
	/* Handlers may be using it, and have cached its rules. */
	if (list_of(file) && list_of(file)->parts[piece->part])
		return refuse(ack, -EEXIST, "the part has its table already");

	err = piece->offset ? 0 : begin_arrival(tables, file, nr_parts, piece);
	if (err)
		return refuse(ack, err, "there is no room for the table");
	if (!piece->offset && !piece->table_bytes) {
		install(file, piece->part, TABLE_WITHHELD);
		return 0;
	}
	if (!is_awaited(tables, piece) || !list_of(file))
		return refuse(ack, -EINVAL, "a table's pieces must come in order");

	memcpy((void *)tables->arriving + piece->offset, piece->data, piece->bytes);
	tables->awaited.offset += piece->bytes;
	if (tables->awaited.offset < piece->table_bytes)
		return 0;
	if (!fieldprof_table_is_sound(tables->arriving, piece->table_bytes)) {
		abandon_arrival(tables);
		return refuse(ack, -EINVAL, "the table is not sound");
	}
	install(file, piece->part, tables->arriving);
	tables->arriving = NULL;
	return 0;
}
