// SPDX-License-Identifier: GPL-2.0
#include "board/oom_kills.h"
#include "support/files.h"
#include "support/test.h"

#define KILLED(priority, name) \
	priority ",91,7,-;Out of memory: Killed process 71 (" name ") total-vm:9kB, anon-rss:8kB\n"

static void put_kills(unsigned int count)
{
	put_text("proc/vmstat", test_printf("pgfault 7\noom_kill %u\nnuma_hit 3\n", count));
}

/* A file gives what has been appended at once, so each poll gets one record. */
static void log_record(const char *record)
{
	FILE *log = fopen("dev/kmsg", "a");

	fputs(record, log);
	fclose(log);
}

static const char *poll_news(struct oom_watch *watch)
{
	struct oom_news news;

	oom_watch_poll(watch, &news);
	return test_printf("%u %s", news.kills, news.victim);
}

TEST(a_kill_is_told_once_with_its_victim_and_earlier_ones_are_not)
{
	struct oom_watch watch;

	put_kills(2);
	put_text("dev/kmsg", KILLED("3", "old"));
	oom_watch_start(&watch, ".");
	assert_text(poll_news(&watch), "0 ");
	put_kills(3);
	log_record(KILLED("3", "a (b) c"));
	assert_text(poll_news(&watch), "1 a (b) c");
	assert_text(poll_news(&watch), "0 ");
	oom_watch_stop(&watch);
}

TEST(the_counter_alone_will_do)
{
	struct oom_watch watch;

	put_kills(0);
	oom_watch_start(&watch, ".");
	put_kills(2);
	assert_text(poll_news(&watch), "2 ");
	oom_watch_stop(&watch);
}

TEST(the_log_alone_will_do_but_not_what_a_program_writes_there)
{
	struct oom_watch watch;

	put_text("dev/kmsg", "");
	oom_watch_start(&watch, ".");
	log_record(KILLED("11", "quoted"));
	assert_text(poll_news(&watch), "0 ");
	log_record(KILLED("3", "ui"));
	assert_text(poll_news(&watch), "1 ui");
	oom_watch_stop(&watch);
}

TEST(a_kill_that_a_flood_has_pushed_out_of_the_log_is_counted)
{
	struct oom_watch watch;

	put_kills(0);
	put_text("dev/kmsg", "");
	oom_watch_start(&watch, ".");
	put_kills(1);
	log_record("6,92,8,-;eth0: link is down\n");
	assert_text(poll_news(&watch), "1 ");
	assert_text(poll_news(&watch), "0 ");
	oom_watch_stop(&watch);
}
