// SPDX-License-Identifier: GPL-2.0
#include <sys/wait.h>
#include <unistd.h>

#include "base/units.h"
#include "bench.h"
#include "support/records.h"

#define COMMAND(text) text, sizeof(text)

static struct fieldprof_sample *sample_of(u32 pid, const char *name, u8 form, u8 slot)
{
	struct fieldprof_sample *sample = sample_begin(FIELDPROF_CONTEXT_KERNEL, SCHEDULE);
	struct fieldprof_task *task = sample_add_task(sample, pid, name);

	task->form = form;
	task->slot = slot;
	return sample;
}

/* A name of one letter for each, the parent first. */
static struct fieldprof_ancestors *add_ancestors(struct fieldprof_sample *sample, const char *names)
{
	struct fieldprof_ancestors *ancestors =
		sample_add_section(sample, FIELDPROF_SECTION_ANCESTORS,
				   sizeof(*ancestors) + strlen(names) * FIELDPROF_COMM_BYTES);

	for (size_t i = 0; names[i]; i++)
		*ancestors->names[i] = names[i];
	return ancestors;
}

static struct fieldprof_command *add_command(struct fieldprof_sample *sample, const char *text,
					     size_t len)
{
	struct fieldprof_command *command = sample_add_section(
		sample, FIELDPROF_SECTION_COMMAND, sizeof(*command) + (len + 7) / 8 * 8);

	command->bytes = len;
	memcpy(command->text, text, len);
	return command;
}

static void add_programs(struct fieldprof_sample *sample, u32 pid, u32 parent_pid, u32 stamp)
{
	struct fieldprof_programs *programs = sample_add_section(
		sample, FIELDPROF_SECTION_PROGRAMS, sizeof(*programs) + 2 * sizeof(*programs->at));

	programs->at[0] = (struct fieldprof_program){ pid, stamp };
	programs->at[1] = (struct fieldprof_program){ parent_pid, stamp };
}

/* "ANCESTRY|COMMAND" of the only row since the last call. */
static const char *take_task(struct bench *bench)
{
	const struct dict *dict = resolver_dict(bench->resolver);
	struct task task;

	assert_int_equal(bench->window.rows.len, 1);
	task = dict_task(dict, window_row(&bench->window, 0)->key.task);
	window_clear(&bench->window);
	return test_printf("%s|%s", dict_string(dict, task.ancestry),
			   dict_string(dict, task.command));
}

static const char *task_on(struct bench *bench, int cpu, const struct fieldprof_sample *sample)
{
	add_on(bench, cpu, sample);
	return take_task(bench);
}

TEST(records_build_on_those_of_their_cpu_even_in_a_new_dictionary)
{
	struct fieldprof_sample *sample;
	struct bench bench;

	start(&bench);
	sample = sample_of(APP, "sed", FIELDPROF_TASK_NEW, 3);
	add_ancestors(sample, "ba");
	assert_string_equal(task_on(&bench, 0, sample), "a;b;sed|");
	sample = sample_of(APP + 1, "awk", FIELDPROF_TASK_NEW, 3);
	add_ancestors(sample, "c");
	assert_string_equal(task_on(&bench, 1, sample), "c;awk|");
	sample = sample_of(APP + 2, "cat", FIELDPROF_TASK_ALONE, 3);
	add_ancestors(sample, "d")->is_cut = true;
	assert_string_equal(task_on(&bench, 0, sample), "[...];d;cat|");

	resolver_renew_dict(bench.resolver);
	assert_string_equal(task_on(&bench, 1, sample_begin(FIELDPROF_CONTEXT_KERNEL, SCHEDULE)),
			    "c;awk|");
	assert_string_equal(task_on(&bench, 0, sample_of(APP + 3, "a;b", FIELDPROF_TASK_NEW, 4)),
			    "a;b;a\\x3bb|");
	assert_string_equal(task_on(&bench, 0, sample_of(APP, "sed", FIELDPROF_TASK_KNOWN, 3)),
			    "a;b;sed|");
	assert_string_equal(task_on(&bench, 0, sample_of(APP + 4, "b", FIELDPROF_TASK_PARENT, 5)),
			    "a;b|");
	assert_string_equal(task_on(&bench, 0, sample_of(APP + 4, "b", FIELDPROF_TASK_KNOWN, 5)),
			    "a;b|");
	finish(&bench);
}

TEST(a_sample_that_waits_keeps_its_task_in_a_new_dictionary)
{
	struct fieldprof_sample *sample;
	struct bench bench;

	start(&bench);
	sample = app_sample(FIELDPROF_CONTEXT_USER,
			    fieldprof_frame(fake_source_add(&bench.fake, "[loop]"), 0));
	add_ancestors(sample, "a");
	add(&bench, sample);
	assert_string_equal(task_on(&bench, 0, sample_of(APP + 1, "sed", 0, 0)), "sed|");
	resolver_renew_dict(bench.resolver);
	resolver_finish(bench.resolver);
	assert_string_equal(take_task(&bench), "a;app|");
	finish(&bench);
}

TEST(sections_that_overstep_their_bounds_are_refused)
{
	struct fieldprof_sample *sample;
	struct bench bench;

	start(&bench);
	sample = sample_of(APP, "sed", FIELDPROF_TASK_KNOWN, FIELDPROF_TASK_SLOTS);
	assert_int_equal(resolver_add(bench.resolver, 0, sample, sample->size), 0);
	sample = sample_of(APP, "sed", FIELDPROF_TASK_ALONE, 0);
	add_command(sample, COMMAND("sed"))->bytes = 9;
	assert_int_equal(resolver_add(bench.resolver, 0, sample, sample->size), 0);
	sample = sample_of(APP, "sed", FIELDPROF_TASK_ALONE, 0);
	add_ancestors(sample, test_printf("%*s", FIELDPROF_MAX_ANCESTORS + 1, ""));
	assert_int_equal(resolver_add(bench.resolver, 0, sample, sample->size), 0);
	finish(&bench);
}

static const char *running(struct bench *bench, const char *name, const char *text, size_t len,
			   bool is_cut)
{
	struct fieldprof_sample *sample = sample_of(APP, name, FIELDPROF_TASK_ALONE, 0);

	add_programs(sample, APP, 0, 1);
	add_command(sample, text, len)->is_cut = is_cut;
	return task_on(bench, 0, sample);
}

TEST(only_a_script_is_added_to_its_interpreters_name)
{
	struct bench bench;

	start(&bench);
	assert_string_equal(running(&bench, "sh", COMMAND("sh\0-ex\0/etc/a b.sh\0now"), false),
			    "sh a b.sh|sh -ex /etc/a b.sh now");
	assert_string_equal(running(&bench, "python3.11", COMMAND("python3.11\0-m\0pump"), false),
			    "python3.11 pump|python3.11 -m pump");
	assert_string_equal(running(&bench, "sh", COMMAND("sh\0-ec\0ls"), false), "sh|sh -ec ls");
	assert_string_equal(running(&bench, "perl", COMMAND("perl\0-e\0die"), false),
			    "perl|perl -e die");
	assert_string_equal(running(&bench, "sha1sum", COMMAND("sha1sum\0x"), false),
			    "sha1sum|sha1sum x");
	assert_string_equal(running(&bench, "sh", "sh\0back", 7, true), "sh|sh back[...]");
	assert_string_equal(running(&bench, "httpd", COMMAND("httpd: idle\0\0\0"), true),
			    "httpd|httpd: idle");
	finish(&bench);
}

static const char *child_of_sh(struct bench *bench, u32 parent_pid, u32 stamp, u64 started_ns)
{
	struct fieldprof_sample *sample = sample_begin(FIELDPROF_CONTEXT_KERNEL, SCHEDULE);

	sample_add_task(sample, APP + 1, "sed")->started_ns = started_ns;
	memcpy(add_ancestors(sample, "s")->names[0], "sh", 2);
	add_programs(sample, APP + 1, parent_pid, stamp);
	return task_on(bench, 0, sample);
}

TEST(an_ancestors_script_comes_from_its_own_sample_if_it_is_the_same_program)
{
	struct bench bench;

	start(&bench);
	running(&bench, "sh", COMMAND("sh\0backup.sh"), false);
	assert_string_equal(child_of_sh(&bench, APP, 1, 0), "sh backup.sh;sed|");
	assert_string_equal(child_of_sh(&bench, APP, 2, 0), "sh;sed|");
	finish(&bench);
}

TEST(an_ancestors_script_comes_from_proc_unless_that_process_is_too_young)
{
	struct bench bench;
	int in[2], out[2];
	char ready;
	pid_t pid;

	put_text("wait.sh", "echo; read -r line\n");
	assert_int_equal(pipe(in) | pipe(out), 0);
	pid = fork();
	if (!pid) {
		dup2(in[0], STDIN_FILENO);
		dup2(out[1], STDOUT_FILENO);
		close(in[1]);
		execl("/bin/sh", "sh", "wait.sh", NULL);
		_exit(1);
	}
	close(out[1]);
	assert_int_equal(read(out[0], &ready, 1), 1);
	start(&bench);
	assert_string_equal(child_of_sh(&bench, pid, 1, clock_ns(CLOCK_MONOTONIC)),
			    "sh wait.sh;sed|");
	assert_string_equal(child_of_sh(&bench, pid, 2, 1), "sh;sed|");
	finish(&bench);
	close(in[0]);
	close(in[1]);
	close(out[0]);
	waitpid(pid, NULL, 0);
}
