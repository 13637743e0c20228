// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <unistd.h>

#include "base/file.h"
#include "resolve/preloader.h"
#include "support/files.h"
#include "support/program.h"
#include "support/test.h"

#define LIST "tables/" TABLE_PATHS_NAME

/* A file's ID is the number that it is named by. */
static struct {
	bool has_tables[10];
	unsigned int room; /* in tables */
	const char *sent;
} module;

static bool expect_file(struct source *source, int fd, u32 *id, bool *has_tables)
{
	char path[256];
	ssize_t len = readlink(test_printf("/proc/self/fd/%d", fd), path, sizeof(path));

	*id = path[len - 1] - '0';
	*has_tables = module.has_tables[*id];
	return true;
}

static int take_table(struct source *source, u32 id, u32 part, const struct fieldprof_table *table)
{
	if (!module.room)
		return -ENOSPC;
	module.room--;
	module.has_tables[id] = true;
	module.sent = test_printf("%s%u", module.sent, id);
	return 0;
}

static struct table_store *store;
static struct preloader *preloader;

static void start(unsigned int room)
{
	static const struct source_ops ops = { .take_table = take_table,
					       .expect_file = expect_file };
	static struct source source = { .ops = &ops };

	module = (__typeof__(module)){ .room = room };
	store = table_store_new(
		&(struct table_store_config){ "tables", TABLE_CACHE_BYTES, 1 << 20, NULL, NULL });
	preloader = preloader_new(&source, store);
}

static void finish(void)
{
	preloader_free(preloader);
	table_store_free(store);
}

static const char *path_of(const char *name)
{
	return test_printf("%s/%s", (char *)until_test_ends(getcwd(NULL, 0)), name);
}

/* Installs a program, caches its table, and has it seen. */
static void run_program(const char *name)
{
	int fd = file_open_regular(program_install(name, test_printf("id%s", name)));
	char identity[IDENTITY_BYTES];
	struct code_image *image;
	struct elf elf;

	assert_true(elf_open(&elf, fd));
	elf_identity(&elf, identity);
	image = table_store_get(store, &elf, identity);
	elf_close(&elf);
	while (table_store_find(store, image, 0, 0).status == TABLE_PENDING)
		if (!table_store_load(store))
			table_store_make(store);
	table_store_put(store, image);
	preloader_note_use(preloader, 0, path_of(name), true);
}

/* Returns the files whose tables were sent. */
static const char *run_round(void)
{
	u64 now_ns = preloader_due_ns(preloader);

	module.sent = "";
	do
		preloader_step(preloader, now_ns);
	while (!preloader_due_ns(preloader));
	return module.sent;
}

static void run_three_programs(void)
{
	start(0);
	run_program("1");
	run_program("2");
	run_program("3");
	run_program("2");
	finish();
}

TEST(the_next_run_loads_what_this_one_has_seen_and_later_rounds_only_what_is_missing)
{
	run_three_programs();
	start(9);
	assert_string_equal(run_round(), "321");
	assert_int_equal(preloader_due_ns(preloader) / NS_PER_S, 10);
	assert_string_equal(run_round(), "");
	assert_int_equal(preloader_due_ns(preloader) / NS_PER_S, 30);
	module.has_tables[2] = false;
	assert_string_equal(run_round(), "2");
	finish();
}

TEST(it_stops_where_the_module_is_full_and_a_large_file_comes_last)
{
	run_three_programs();
	assert_int_equal(truncate("3", TABLE_SMALL_FILE_BYTES + 1), 0);
	start(1);
	assert_string_equal(run_round(), "2");
	module.room = 9;
	assert_string_equal(run_round(), "13");
	finish();
}

TEST(a_path_that_leads_to_no_binary_or_to_another_gets_no_table)
{
	run_three_programs();
	program_install("2", "changed");
	put_text("4", "text");
	assert_int_equal(mkfifo("5", 0600), 0);
	put_text(LIST, test_printf("\n\n/\n%s\n%s\n%s\n\xff\n%s\n%s", path_of("5"), path_of("4"),
				   path_of("6"), path_of("2"), path_of("1")));
	start(9);
	assert_string_equal(run_round(), "1");
	finish();
}

TEST(the_list_keeps_the_latest_paths_that_fit)
{
	char *text;

	start(0);
	for (int i = 1000; i < 3000; i++)
		preloader_note_use(preloader, 0, test_printf("/bin/%d", i), true);
	preloader_note_use(preloader, 0, "/two\n/lines", true);
	preloader_note_use(preloader, 0, "[vdso]", true);
	preloader_note_use(preloader, 0, "/no/tables", false);
	finish();
	text = until_test_ends(file_text(LIST));
	assert_memory_equal(text, "/bin/2999\n/bin/2998\n", 20);
	assert_in_range(strlen(text), TABLE_PATHS_BYTES - 20, TABLE_PATHS_BYTES);
}
