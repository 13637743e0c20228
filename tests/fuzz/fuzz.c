// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "fuzz.h"

static char *home; /* holds the targets, and specimens/ */
static char *folder;
static const char *seed_folder;
static struct fuzz_file input;

void fuzz_fail(const char *file, int line, const char *what)
{
	fprintf(stderr, "%s:%d: not true: %s\n", file, line, what);
	abort();
}

static void make_folders(char *path)
{
	for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		mkdir(path, 0755);
		*slash = '/';
	}
}

/* Frees @path. */
static void save(char *path, const void *data, size_t len)
{
	int fd;

	make_folders(path);
	fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);
	fuzz_check(fd >= 0 && file_write(fd, data, len));
	close(fd);
	free(path);
}

void fuzz_seed(const void *data, size_t len)
{
	static unsigned int count;

	save(mem_printf("%s/%04u", seed_folder, count++), data, len);
}

void fuzz_seed_text(const char *text)
{
	fuzz_seed(text, strlen(text));
}

char *fuzz_text(const u8 *data, size_t len)
{
	return mem_strndup(len ? (const char *)data : "", len);
}

const struct fuzz_file *fuzz_file(const void *data, size_t len)
{
	fuzz_check(!ftruncate(input.fd, 0) && pwrite(input.fd, data, len, 0) == (ssize_t)len);
	return &input;
}

const char *fuzz_folder(void)
{
	return folder;
}

void fuzz_put(const char *name, const char *text)
{
	save(mem_printf("%s/%s", folder, name), text, strlen(text));
}

void fuzz_link(const char *name, const char *target)
{
	char *path = mem_printf("%s/%s", folder, name);

	make_folders(path);
	unlink(path);
	fuzz_check(!symlink(target, path));
	free(path);
}

FILE *fuzz_sink(void)
{
	static FILE *sink;

	sink = sink ?: mem_check(fopen("/dev/null", "we"));
	return sink;
}

void fuzz_specimens(string_vec *paths)
{
	char *specimens = mem_printf("%s/specimens", home);
	string_vec names = {};

	fuzz_check(file_list(specimens, &names) && names.len);
	vec_for_each(name, &names)
		vec_push(paths, mem_printf("%s/%s", specimens, *name));
	string_vec_free(&names);
	free(specimens);
}

bytes fuzz_read(const char *path)
{
	int fd = file_open_regular(path);
	struct stat status;
	bytes file = {};

	fuzz_check(fd >= 0 && !fstat(fd, &status));
	file.len = status.st_size;
	vec_reserve(&file, file.len);
	fuzz_check(file_read_at(fd, file.at, file.len, 0));
	close(fd);
	return file;
}

struct mapping fuzz_mapping(const char *path, u64 start)
{
	struct stat status;

	fuzz_check(!stat(path, &status));
	return (struct mapping){
		.start = start,
		.end = start + status.st_size,
		.inode = status.st_ino,
		.device = status.st_dev,
		.path = path,
	};
}

/* The linker sends the agent's calls of file_open_regular() to the second of these. */
int __real_file_open_regular(const char *path);
int __wrap_file_open_regular(const char *path);

int __wrap_file_open_regular(const char *path)
{
	if (!strcmp(path, input.path) ||
	    (text_starts_with(path, home) && !strstr(path + strlen(home), "..")))
		return __real_file_open_regular(path);
	errno = ENOENT;
	return -1;
}

int LLVMFuzzerInitialize(const int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const u8 *data, size_t len);

int LLVMFuzzerInitialize(const int *argc, char ***argv)
{
	home = mem_check(realpath("/proc/self/exe", NULL));
	folder = mem_printf("%s.work/files", home);
	*strrchr(home, '/') = '\0';

	input.fd = memfd_create("input", MFD_CLOEXEC);
	fuzz_check(input.fd >= 0);
	snprintf(input.path, sizeof(input.path), "/proc/self/fd/%d", input.fd);

	seed_folder = getenv("FUZZ_SEEDS");
	if (seed_folder) {
		fuzz_make_seeds();
		exit(0);
	}
	return 0;
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t len)
{
	fuzz_one(data, len);
	return 0;
}
