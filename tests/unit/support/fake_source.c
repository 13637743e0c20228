// SPDX-License-Identifier: GPL-2.0
#include "base/file.h"
#include "support/fake_source.h"
#include "support/test.h"

static struct fake_file *answer_about(struct source *source, u32 id)
{
	struct fake_source *fake = container_of(source, struct fake_source, source);

	if (fake->meanwhile)
		fake->meanwhile(fake);
	return vec_reach(&fake->files, id);
}

static int open_file(struct source *source, u32 id, char **path)
{
	struct fake_file *file = answer_about(source, id);
	int fd;

	file->opens++;
	if (!file->path)
		return -ESTALE;
	if (file->refusal && file->refusal != -ENOENT)
		return file->refusal;
	*path = mem_strdup(file->path);
	fd = file->refusal ? -1 : file_open_regular(file->path);
	return fd < 0 ? -ENOENT : fd;
}

static int take_table(struct source *source, u32 id, u32 part, const struct fieldprof_table *table)
{
	struct fake_file *file = answer_about(source, id);

	assert_true(!table || fieldprof_table_is_sound(table, fieldprof_table_bytes(table)));
	file->tables += table != NULL;
	file->withheld += table == NULL;
	return 0;
}

void fake_source_init(struct fake_source *fake, bool walks_stacks)
{
	static const struct source_ops copying = { .name = "fake", .open_file = open_file };
	static const struct source_ops walking = { .name = "fake",
						   .open_file = open_file,
						   .take_table = take_table };

	*fake = (struct fake_source){ .source.ops = walks_stacks ? &walking : &copying };
	vec_reach(&fake->files, FIELDPROF_FIRST_FILE - 1);
}

void fake_source_free(struct fake_source *fake)
{
	vec_free(&fake->files);
}

u32 fake_source_add(struct fake_source *fake, const char *path)
{
	vec_push(&fake->files, (struct fake_file){ .path = path });
	return fake->files.len - 1;
}
