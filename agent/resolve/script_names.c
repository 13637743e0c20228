// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "base/units.h"
#include "resolve/script_names.h"
#include "track/proc.h"

#define KNOWN_SCRIPTS 256

struct script {
	struct fieldprof_program program;
	char name[56]; /* empty if there is none */
};

struct script_names {
	u64 began_ns;
	struct script known[KNOWN_SCRIPTS];
};

/* @words has a space on each side of each. A version, as in "python3.11", does not count. */
static bool is_among(const char *name, const char *words)
{
	char word[FIELDPROF_COMM_BYTES + 2];

	snprintf(word, sizeof(word), " %.*s ", (int)strcspn(name, "0123456789"), name);
	return strstr(words, word);
}

/* The letters of options that the script may follow; NULL unless @name is an interpreter's. */
static const char *plain_options(const char *name)
{
	if (is_among(name, " sh ash bash dash hush ksh mksh zsh "))
		return "-aefluvx";
	return is_among(name, " lua luajit node perl php python ruby tclsh ") ? "-BOmuw" : NULL;
}

static void take_command(struct script *script, const char *name, const char *text, size_t bytes)
{
	const char *arg = text, *end;

	*script->name = '\0';
	/* An argument that was cut has no end. */
	for (; (end = memchr(arg, 0, text + bytes - arg)); arg = end + 1) {
		if (arg == text ||
		    (*arg == '-' && arg[1] && !arg[strspn(arg, plain_options(name))]))
			continue;
		if (*arg && *arg != '-' && *arg != '+')
			snprintf(script->name, sizeof(script->name), "%s %s", name,
				 text_basename(arg));
		return;
	}
}

static void read_command(struct script *script, const char *name, u64 started_ns)
{
	u64 awake_ns = clock_ns(CLOCK_MONOTONIC), slept_ns = clock_ns(CLOCK_BOOTTIME) - awake_ns;
	char text[FIELDPROF_MAX_COMMAND_BYTES];
	size_t bytes = proc_command(script->program.pid, text, sizeof(text));
	struct proc_stat stat;

	/* A later owner of the ID is younger. */
	if (!proc_stat(script->program.pid, &stat) || strcmp(stat.name, name) != 0 ||
	    stat.started_ns > started_ns + slept_ns)
		bytes = 0;
	take_command(script, name, text, bytes);
}

const char *script_name(struct script_names **cache, const char *name,
			struct fieldprof_program program, const struct fieldprof_command *command,
			u64 started_ns)
{
	struct script *script;
	bool is_known;

	if (!*cache) {
		*cache = mem_new(struct script_names);
		(*cache)->began_ns = clock_ns(CLOCK_MONOTONIC);
	}
	if (!program.pid || !plain_options(name))
		return NULL;
	script = &(*cache)->known[program.pid % KNOWN_SCRIPTS];
	is_known = script->program.pid == program.pid && script->program.stamp == program.stamp;
	script->program = program;
	if (command)
		take_command(script, name, command->text, command->bytes);
	else if (!is_known)
		read_command(script, name, started_ns ?: (*cache)->began_ns);
	return *script->name ? script->name : NULL;
}
