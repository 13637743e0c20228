// SPDX-License-Identifier: GPL-2.0
#include <linux/file.h>
#include <linux/mm.h>
#include <linux/sched/mm.h>
#include <linux/sched/rt.h>
#include <linux/slab.h>

#include "extack.h"
#include "fieldprof_netlink.h"
#include "file_head.h"
#include "file_ids.h"
#include "counted_alloc.h"

/* In place of an inode: the slot is being filled, or is a vDSO's; it waits for a grace period. */
#define SLOT_TAKEN ((const struct inode *)1)
#define SLOT_RETIRED ((const struct inode *)2)
/* The worker keeps this many ways free in each set, for the files that come during two grace periods. */
#define SPARE_WAYS 3
#define NR_VDSOS 2 /* in the first set */
#define WANTS_ALL (BIT(FILE_WANTS_HOLD) | BIT(FILE_WANTS_MAPPER))

static bool is_inode(const struct inode *key)
{
	return (unsigned long)key > (unsigned long)SLOT_RETIRED;
}

static bool take_slot(struct code_file *file)
{
	return !READ_ONCE(file->inode) && !cmpxchg(&file->inode, NULL, SLOT_TAKEN);
}

static void fill_slot(struct code_file *file, const struct inode *inode,
		      const struct file_stamp *stamp, unsigned long used)
{
	file->stamp = *stamp;
	file->id = (file->id + FILE_SLOTS) & FIELDPROF_MAX_FILE_ID;
	file->wants = WANTS_ALL;
	WRITE_ONCE(file->tables.used, used);
	file->links = inode->i_nlink;
	file->modified_ns = file_modified_ns(inode);
	/* Pairs with the acquires in file_is() and slot_in_use(). */
	smp_store_release(&file->inode, inode);
}

/*
 * Finds an announced file whose inode has been evicted, and read again as @inode. The stamp alone
 * could be that of another image's file, mounted in the same place.
 */
static struct code_file *find_evicted(struct file_ids *files, const struct inode *inode,
				      const struct file_stamp *stamp)
{
	struct code_file *file = &files->slots[file_first_way(stamp)],
			 *end = file + FILE_SETS_TRIED * FILE_WAYS;

	for (; file < end; file++) {
		/* Pairs with the release in fill_slot(). */
		const struct inode *old = smp_load_acquire(&file->inode);
		u32 sum = READ_ONCE(file->head_sum);

		if (!sum || !is_inode(old) || !file_stamps_are_equal(&file->stamp, stamp) ||
		    sum != file_head_sum(inode))
			continue;
		if (cmpxchg(&file->inode, old, inode) == old || file_is(file, inode))
			return file;
	}
	return NULL;
}

struct code_file *file_ids_add(struct file_ids *files, const struct inode *inode)
{
	const struct file_stamp stamp = file_stamp_of(inode);
	unsigned int slot = file_first_way(&stamp), end = slot + FILE_SETS_TRIED * FILE_WAYS;
	struct code_file *file = find_evicted(files, inode, &stamp);

	if (file) {
		file_note_use(file);
		return file;
	}
	while (!take_slot(&files->slots[slot]))
		if (++slot == end)
			return NULL;

	if (slot % FILE_WAYS >= FILE_WAYS - SPARE_WAYS)
		set_bit(slot / FILE_WAYS, files->crowded);
	fill_slot(&files->slots[slot], inode, &stamp, jiffies);
	return &files->slots[slot];
}

static void note_reference(struct file_ids *files, struct code_file *file)
{
	WRITE_ONCE(file->hold_has_begun, false);
	/* Pairs with the test_and_clear_bit() in drop_old_references(), which then finds the reference. */
	smp_mb__before_atomic();
	set_bit(file - files->slots, files->holding);
	irq_work_queue(&files->wake);
	irq_work_queue(READ_ONCE(files->announce));
}

/* A bit goes from @wants to a handler, then to @spent, so these never overwrite a reference. */
void file_ids_offer_hold(struct file_ids *files, struct code_file *file, struct file *mapped)
{
	if (!test_and_clear_bit(FILE_WANTS_HOLD, &file->wants))
		return;
	/* Pairs with the xchg() in take_reference(). */
	smp_store_release(&file->held, get_file(mapped));
	note_reference(files, file);
}

static void note_spare_name(struct file_ids *files, const struct code_file *file)
{
	const struct inode *inode = READ_ONCE(file->inode);

	if (is_inode(inode))
		spare_names_note(&files->names, file->id, inode);
}

void file_ids_offer_mapper(struct file_ids *files, struct code_file *file, struct mm_struct *mm,
			   unsigned long address)
{
	if (!test_and_clear_bit(FILE_WANTS_MAPPER, &file->wants))
		return;
	if (SPARE_NAMES && mm == current->mm && rt_task(current))
		note_spare_name(files, file);
	/* Only the structure: a reference on its contents would keep the program's file busy. */
	mmgrab(mm);
	file->mapped_at = address;
	/* Pairs with the acquire in ask_mapper(). */
	smp_store_release(&file->mapper, mm);
	note_reference(files, file);
}

static struct seen_file as_seen(const struct code_file *file)
{
	return (struct seen_file){ file->stamp, file->links, file->modified_ns };
}

static struct file *find_mapped(const struct code_file *file, struct mm_struct *mm)
{
	struct vm_area_struct *vma = find_vma(mm, file->mapped_at);
	const struct seen_file seen = as_seen(file);

	if (!vma || !vma->vm_file || !seen_file_is(&seen, vma->vm_file->f_mapping->host))
		return NULL;
	return get_file(vma->vm_file);
}

/* Never waits for the mmap lock. If that is busy, the mapper is kept unless this is the last try. */
static struct file *ask_mapper(struct code_file *file, bool is_last_try)
{
	/* Pairs with the release in file_ids_offer_mapper(). */
	struct mm_struct *mm = smp_load_acquire(&file->mapper);
	struct file *mapped = NULL;
	bool busy = false;

	if (!mm)
		return NULL;
	if (mmget_not_zero(mm)) {
		busy = !mmap_read_trylock(mm);
		if (!busy) {
			mapped = find_mapped(file, mm);
			mmap_read_unlock(mm);
		}
		mmput(mm);
	}
	if (!busy || is_last_try) {
		WRITE_ONCE(file->mapper, NULL);
		mmdrop(mm);
		file->spent |= BIT(FILE_WANTS_MAPPER);
	}
	return mapped;
}

/* Takes over whatever handlers have left. Returns a file to fput(), or NULL. */
static struct file *take_reference(struct code_file *file, bool is_last_try)
{
	struct file *held = xchg(&file->held, NULL);
	struct file *mapped = ask_mapper(file, held || is_last_try);

	if (held)
		file->spent |= BIT(FILE_WANTS_HOLD);
	if (held && mapped)
		fput(mapped);
	return held ?: mapped;
}

/* Moves each bit that is set in @from to @to. */
static void move_wants(unsigned long *to, unsigned long *from)
{
	int want;

	for (want = FILE_WANTS_HOLD; want <= FILE_WANTS_MAPPER; want++)
		if (test_and_clear_bit(want, from))
			set_bit(want, to);
}

/* The path is as the calling task sees it. From now on no sample has to hold the file. */
static void learn_path(struct code_file *file, struct file *mapped)
{
	char *buffer = __getname(), *old = file->path;
	const char *path = buffer ? d_path(compat_user_path(mapped), buffer, PATH_MAX) : NULL;

	/* Pairs with the handler's read of it for the black box. */
	smp_store_release(&file->path,
			  kstrdup(IS_ERR_OR_NULL(path) ? "//toolong" : path, GFP_KERNEL));
	if (buffer)
		__putname(buffer);
	if (old)
		synchronize_rcu();
	kfree(old);
	move_wants(&file->spent, &file->wants);
}

/* Context: no reference is left to learn a better path from. */
static void use_spare_name(struct file_ids *files, struct code_file *file)
{
	char *path = spare_names_take(&files->names, file->id);

	if (file->path)
		kfree(path);
	else /* Pairs with the handler's read of it for the black box. */
		smp_store_release(&file->path, path);
}

/* Nobody unmounts the initramfs, so its files may stay open. But switch_root deletes them. */
static void drop_reference(struct file_ids *files, struct code_file *file)
{
	struct file *mapped = take_reference(file, true);

	if (mapped) {
		learn_path(file, mapped);
		if (files->awaits_owner && !file->kept &&
		    !strcmp(file_inode(mapped)->i_sb->s_type->name, "rootfs"))
			file->kept = mapped;
		else
			fput(mapped);
	} else if (!file->path) {
		move_wants(&file->wants, &file->spent);
	}
	use_spare_name(files, file);
}

static bool slot_in_use(const struct file_ids *files, unsigned int slot)
{
	/* Pairs with the release in fill_slot(). */
	return is_inode(smp_load_acquire(&files->slots[slot].inode));
}

/*
 * Returns whether any file is still held. The time counts from when this worker could run, since
 * whatever kept it from that has kept the owner too.
 */
static bool drop_old_references(struct file_ids *files)
{
	unsigned long hold = files->is_resident ? 0 : msecs_to_jiffies(FIELDPROF_HOLD_MS / 2);
	unsigned int slot;

	for_each_set_bit(slot, files->holding, FILE_SLOTS) {
		struct code_file *file = &files->slots[slot];

		if (!READ_ONCE(file->hold_has_begun)) {
			file->held_since = jiffies;
			WRITE_ONCE(file->hold_has_begun, true);
		}
		if (time_after_eq(jiffies, file->held_since + hold) &&
		    test_and_clear_bit(slot, files->holding) && slot_in_use(files, slot))
			drop_reference(files, file);
	}
	return !bitmap_empty(files->holding, FILE_SLOTS);
}

static void empty_slot(struct file_ids *files, unsigned int slot)
{
	struct code_file *file = &files->slots[slot];
	struct file *mapped = take_reference(file, true);

	if (mapped)
		fput(mapped);
	if (file->kept)
		fput(file->kept);
	file->kept = NULL;
	unwind_tables_drop(&files->tables, &file->tables);
	use_spare_name(files, file);
	kfree(file->path);
	file->path = NULL;
	file->spent = 0;
	WRITE_ONCE(file->head_sum, 0);
	file->tables.missed = 0;
	/* Pairs with the cmpxchg() in take_slot(). */
	smp_store_release(&files->slots[slot].inode, NULL);
}

/* Retires the file that has gone unused for longest, if the set is short of room. */
static bool retire_oldest(struct file_ids *files, unsigned int first)
{
	unsigned int slot, oldest = first, used = 0;

	for (slot = first; slot < first + FILE_WAYS; slot++) {
		if (!slot_in_use(files, slot))
			continue;
		if (!used++ || file_tables_are_staler(&files->slots[slot].tables,
						      &files->slots[oldest].tables))
			oldest = slot;
	}
	if (used + SPARE_WAYS + (first ? 0 : NR_VDSOS) <= FILE_WAYS)
		return false;
	WRITE_ONCE(files->slots[oldest].inode, SLOT_RETIRED);
	return true;
}

static void make_room(struct file_ids *files)
{
	unsigned int set, slot;
	bool any = false;

	for_each_set_bit(set, files->crowded, FILE_SETS) {
		clear_bit(set, files->crowded);
		while (retire_oldest(files, set * FILE_WAYS))
			any = true;
	}
	if (!any)
		return;
	mutex_unlock(&files->lock);
	synchronize_rcu();
	mutex_lock(&files->lock);
	for (slot = 0; slot < FILE_SLOTS; slot++)
		if (READ_ONCE(files->slots[slot].inode) == SLOT_RETIRED)
			empty_slot(files, slot);
}

static void upkeep_work(struct work_struct *work)
{
	struct file_ids *files = container_of(to_delayed_work(work), struct file_ids, upkeep);

	mutex_lock(&files->lock);
	if (!files->awaits_owner)
		make_room(files);
	if (drop_old_references(files))
		queue_delayed_work(system_power_efficient_wq, &files->upkeep,
				   msecs_to_jiffies(FIELDPROF_HOLD_MS / 2));
	mutex_unlock(&files->lock);
}

/* Context: IRQ. The handler itself may be an NMI, or hold the scheduler's locks. */
static void wake_upkeep(struct irq_work *wake)
{
	struct file_ids *files = container_of(wake, struct file_ids, wake);

	mod_delayed_work(system_power_efficient_wq, &files->upkeep, 0);
}

struct file_ids *file_ids_alloc(struct irq_work *announce)
{
	struct file_ids *files =
		counted_alloc(sizeof(*files), GFP_KERNEL | __GFP_ZERO, NUMA_NO_NODE);
	unsigned int slot;

	if (!files)
		return NULL;
	for (slot = 0; slot < FILE_SLOTS; slot++)
		files->slots[slot].id = slot;
	files->slots[FIELDPROF_FILE_VDSO_32].inode = SLOT_TAKEN;
	files->slots[FIELDPROF_FILE_VDSO_64].inode = SLOT_TAKEN;
	files->announce = announce;
	init_irq_work(&files->wake, wake_upkeep);
	INIT_DELAYED_WORK(&files->upkeep, upkeep_work);
	mutex_init(&files->lock);
	unwind_tables_init(&files->tables);
	return files;
}

void file_ids_free(struct file_ids *files)
{
	unsigned int slot;

	if (!files)
		return;
	irq_work_sync(&files->wake);
	cancel_delayed_work_sync(&files->upkeep);
	for (slot = 0; slot < FILE_SLOTS; slot++)
		if (files->slots[slot].inode)
			empty_slot(files, slot);
	unwind_tables_destroy(&files->tables);
	counted_free(files, sizeof(*files));
}

/* Locks @files and returns the file, or returns NULL if it has been forgotten. */
static struct code_file *lock_file(struct file_ids *files, u32 id)
{
	unsigned int slot = id % FILE_SLOTS;

	mutex_lock(&files->lock);
	if ((id == FIELDPROF_FILE_VDSO_32 || id == FIELDPROF_FILE_VDSO_64 ||
	     slot_in_use(files, slot)) &&
	    files->slots[slot].id == id)
		return &files->slots[slot];
	mutex_unlock(&files->lock);
	return NULL;
}

static void unlock_files(struct file_ids *files)
{
	mutex_unlock(&files->lock);
}

static void hold_again(struct file_ids *files, u32 id)
{
	struct code_file *file = lock_file(files, id);

	if (!file)
		return;
	move_wants(&file->wants, &file->spent);
	unlock_files(files);
}

char *file_ids_open(struct file_ids *files, u32 id, struct file **opened)
{
	struct code_file *file = lock_file(files, id);
	struct seen_file seen;
	struct file *mapped;
	char *path;

	*opened = NULL;
	if (!file)
		return ERR_PTR(-ESTALE);
	mapped = take_reference(file, false);
	if (mapped)
		learn_path(file, mapped);
	else if (file->kept)
		mapped = get_file(file->kept);
	if (!READ_ONCE(file->mapper))
		use_spare_name(files, file);
	path = kstrdup(file->path, GFP_KERNEL);
	seen = as_seen(file);
	/* A file system may take long to answer. */
	unlock_files(files);

	if (path)
		*opened = mapped ? seen_file_open(&seen, compat_user_path(mapped)) :
				   seen_file_open_name(&seen, path);
	if (mapped)
		fput(mapped);
	else if (!*opened)
		hold_again(files, id);
	return path ?: ERR_PTR(-EAGAIN);
}

/* It leaves each set a way more than the spare ones, so that most new files push none out. */
static struct code_file *add_unused(struct file_ids *files, const struct inode *inode)
{
	const struct file_stamp stamp = file_stamp_of(inode);
	unsigned int slot = file_first_way(&stamp), end = slot + FILE_SETS_TRIED * FILE_WAYS;
	struct code_file *file;

	for (file = &files->slots[slot]; file < &files->slots[end]; file++)
		if (file_is(file, inode))
			return file;
	file = find_evicted(files, inode, &stamp);
	for (; !file && slot < end; slot++) {
		if (slot % FILE_WAYS >= FILE_WAYS - SPARE_WAYS - 1) {
			/* So that file_ids_find() looks beyond it. */
			cmpxchg(&files->slots[slot].stamp.sb, NULL, stamp.sb);
		} else if (take_slot(&files->slots[slot])) {
			file = &files->slots[slot];
			fill_slot(file, inode, &stamp, FILE_NEVER_USED);
		}
	}
	return file;
}

int file_ids_expect(struct file_ids *files, int fd, bool *has_tables, struct netlink_ext_ack *ack)
{
	struct file *opened = fget(fd);
	const struct inode *inode;
	struct code_file *file;
	int ret;

	if (!opened)
		return refuse(ack, -EBADF, "the descriptor is not open");
	/* Under overlayfs, this is the one whose pages a process maps. */
	inode = d_real_inode(opened->f_path.dentry);
	if (!S_ISREG(inode->i_mode) || !(opened->f_mode & FMODE_READ) ||
	    mapping_writably_mapped(inode->i_mapping)) {
		fput(opened);
		return refuse(ack, -EINVAL, "it is no regular file that is open only for reading");
	}

	mutex_lock(&files->lock);
	file = add_unused(files, inode);
	if (file) {
		WRITE_ONCE(file->head_sum, file_head_sum(inode) ?: file->head_sum);
		if (!file->path)
			learn_path(file, opened);
		*has_tables = rcu_access_pointer(file->tables.list);
	}
	ret = file ? file->id : refuse(ack, -ENOSPC, "there is no room for another file");
	mutex_unlock(&files->lock);
	fput(opened);
	return ret;
}

int file_ids_take_table(struct file_ids *files, const struct table_piece *piece,
			struct netlink_ext_ack *ack)
{
	struct code_file *file = lock_file(files, piece->file);
	unsigned int nr_parts;
	int err;

	if (!file)
		return refuse(ack, -ESTALE, "no file has this ID");
	nr_parts = fieldprof_count_parts(file->stamp.size);
	err = unwind_tables_take_piece(&files->tables, &file->tables, nr_parts, piece, ack);
	unlock_files(files);
	return err;
}
