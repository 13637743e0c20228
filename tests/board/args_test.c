// SPDX-License-Identifier: GPL-2.0
/* What the module's messages hold of a program's arguments. */
#include <sys/wait.h>
#include <unistd.h>

#include "base/units.h"
#include "fieldprof_record.h"
#include "request.h"

#define SECRET "hunter2"

static bool saw_name, saw_secret;

static void search(void *context, const struct nlmsghdr *message)
{
	saw_name |= memmem(message, message->nlmsg_len, "split", strlen("split")) != NULL;
	saw_secret |= memmem(message, message->nlmsg_len, SECRET, strlen(SECRET)) != NULL;
}

static void ignore(void *context, const struct nlmsghdr *message)
{
}

static bool sends_secret(u32 flags)
{
	struct genl *genl = genl_open(0, search, NULL, &err);
	pid_t pid;

	assert_non_null(genl);
	saw_name = saw_secret = false;
	request = genl_begin(genl, FIELDPROF_CMD_START);
	mnl_attr_put_u32(request, FIELDPROF_A_RING_BYTES, 256 << 10);
	mnl_attr_put_u32(request, FIELDPROF_A_FLAGS, flags);
	put_event(FAULTS, 1, ON_BOTH_CPUS);
	assert_int_equal(call(genl), 0);
	pid = fork();
	if (!pid) {
		execlp("split", "split", "1", SECRET, NULL);
		_exit(1);
	}
	waitpid(pid, NULL, 0);
	genl_begin(genl, FIELDPROF_CMD_FLUSH);
	assert_int_equal(genl_call(genl, ignore, NULL, &err), 0);
	assert_int_equal(genl_drain(genl, &err), 0);
	genl_close(genl);
	assert_true(saw_name);
	return saw_secret;
}

TEST(arguments_are_sent_only_if_they_are_asked_for)
{
	assert_true(sends_secret(FIELDPROF_CAPTURE_ARGS));
	assert_false(sends_secret(0));
	assert_false(sends_secret(FIELDPROF_CAPTURE_STACKS));
}
