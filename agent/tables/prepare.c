// SPDX-License-Identifier: GPL-2.0
#include <elf.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "elf/firmware.h"
#include "tables/path_list.h"
#include "tables/prepare.h"
#include "tables/prepared_folder.h"
#include "unwind/table_maker.h"

/* A debug file has its program's build ID and segments, but not the code. */
static bool is_runnable(const struct elf *elf)
{
	vec_for_each(section, &elf->sections)
		if (section->type == SHT_NOBITS && section->bytes &&
		    (section->flags & (SHF_EXECINSTR | SHF_WRITE)) == SHF_EXECINSTR)
			return false;
	return elf->type == ET_EXEC || elf->type == ET_DYN;
}

static bool part_has_code(const struct elf *elf, u32 part)
{
	u64 start = (u64)part << FIELDPROF_PART_BITS;

	vec_for_each(segment, &elf->segments)
		if (elf_code_bytes(elf, segment) &&
		    segment->offset < start + FIELDPROF_PART_BYTES &&
		    segment->offset + elf_code_bytes(elf, segment) > start)
			return true;
	return false;
}

/* Returns how many tables the file has, or an error. */
static int prepare_binary(struct prepared_folder *folder, struct code *code, struct error *err)
{
	const struct elf *elf = code_elf(code);
	u32 nr_parts = fieldprof_count_parts(elf->file_bytes);
	char identity[IDENTITY_BYTES];
	struct table_key key;
	struct stat status;
	int count = 0;

	elf_identity(elf, identity);
	if (!*identity || fstat(elf->fd, &status))
		return 0;
	table_key_init(&key, elf, identity);
	for (u32 part = 0; part < nr_parts; part++) {
		const struct table_label label = {
			&key, part, elf->big_endian, { .code_sum = table_code_sum(elf, part) }
		};
		struct fieldprof_table *table;
		int ret;

		if (!part_has_code(elf, part))
			continue;
		if (prepared_folder_keep(folder, &label, &status.st_mtim)) {
			count++;
			continue;
		}
		table = table_make(code, part, NULL);
		if (!table)
			continue;
		ret = prepared_folder_write(folder, &label, &status.st_mtim, table, err);
		free(table);
		if (ret)
			return ret;
		count++;
	}
	return count;
}

/* The place of the first of @starts that @path lies in. */
static u32 rank_of(const string_vec *starts, const char *path)
{
	vec_for_each(start, starts)
		if (text_starts_with(path, *start) && strchr("/", path[strlen(*start)]))
			return start - starts->at;
	return starts->len;
}

static int prepare_file(struct prepared_folder *folder, struct path_list *list, const char *path,
			u32 rank, struct error *err)
{
	char *whole_path = mem_printf("%s%s", folder->root, path);
	int fd = file_open_regular(whole_path);
	struct code *code = fd < 0 ? NULL : code_open(fd);
	int ret = code && is_runnable(code_elf(code)) ? prepare_binary(folder, code, err) : 0;

	if (ret > 0)
		path_list_add(list, path, code, rank);
	code_close(code);
	free(whole_path);
	return ret;
}

static int add_start(string_vec *starts, const char *root, const char *path, struct error *err)
{
	char *resolved = firmware_resolve(root, path), *whole_path;
	int ret = 0;

	if (!resolved)
		return error_errno(err, "cannot resolve the path %s in %s", path, root);
	vec_push(starts, resolved);
	whole_path = mem_printf("%s%s", root, resolved);
	if (access(whole_path, R_OK)) {
		error_describe_errno(err, "cannot read %s in %s", path, root);
		ret = error_advise(err, "Give each path as the board sees it, such as /usr/bin.");
	}
	free(whole_path);
	return ret;
}

static int find_files(const struct prepare_options *options, string_vec *starts, string_vec *files,
		      struct warnings *warnings, struct error *err)
{
	int ret = options->paths.len ? 0 : add_start(starts, options->root, "/", err);

	vec_for_each(path, &options->paths)
		ret = ret ?: add_start(starts, options->root, *path, err);
	if (!ret)
		firmware_list(options->root,
			      &(name_vec){ .at = (const char **)starts->at, .len = starts->len },
			      files, warnings);
	return ret;
}

/* Returns how many of the @files have tables, or an error. */
static int prepare_files(struct prepared_folder *folder, struct path_list *list,
			 const struct prepare_options *options, const string_vec *starts,
			 const string_vec *files, struct error *err)
{
	int nr_binaries = 0;

	for (size_t i = 0; i < files->len; i++) {
		u64 before = folder->bytes;
		int ret = prepare_file(folder, list, files->at[i], rank_of(starts, files->at[i]),
				       err);

		if (ret < 0)
			return ret;
		if (!ret)
			continue;
		nr_binaries++;
		options->prepared(options->context, files->at[i], folder->bytes - before,
				  (double)(i + 1) / (double)files->len);
	}
	if (!nr_binaries) {
		error_describe(err, -ENOEXEC, "found no program or library %s %s",
			       options->paths.len ? "at those paths in" : "in", options->root);
		return error_advise(err, "Unwind tables are made from ELF files for ARM, arm64, "
					 "PowerPC and x86-64.");
	}
	return nr_binaries;
}

static int finish_folder(struct prepared_folder *folder, struct path_list *list, struct error *err)
{
	char *text = path_list_text(list);
	int ret = prepared_folder_list(folder, text, err) ?: prepared_folder_sweep(folder, err);

	free(text);
	return ret;
}

int prepare_firmware(const struct prepare_options *options, struct prepare_summary *summary,
		     struct warnings *warnings, struct error *err)
{
	struct prepared_folder folder;
	string_vec starts = {}, files = {};
	struct path_list list;
	struct stat status;
	int ret;

	if (stat(options->root, &status))
		return error_errno(err, "cannot open %s", options->root);
	if (!S_ISDIR(status.st_mode)) {
		error_describe(err, -ENOTDIR, "%s is not a folder", options->root);
		return error_advise(err,
				    "Name the folder that the board's root file system is made "
				    "from.");
	}
	path_list_init(&list);
	ret = prepared_folder_open(&folder, options->root, err) ?:
		      find_files(options, &starts, &files, warnings, err);
	ret = ret ?: prepare_files(&folder, &list, options, &starts, &files, err);
	if (ret > 0)
		ret = finish_folder(&folder, &list, err) ?: ret;
	if (ret > 0 && geteuid())
		warn(warnings, "the board trusts the tables only if root owns them in the image");
	*summary = (struct prepare_summary){
		.nr_binaries = MAX(ret, 0),
		.nr_tables = folder.names.texts.len,
		.nr_made = folder.nr_written,
		.nr_removed = folder.nr_removed,
		.bytes = folder.bytes,
	};
	prepared_folder_close(&folder);
	path_list_free(&list);
	string_vec_free(&starts);
	string_vec_free(&files);
	return MIN(ret, 0);
}
