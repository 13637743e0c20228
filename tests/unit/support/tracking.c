// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <sys/stat.h>

#include "support/test.h"
#include "support/tracking.h"

void map_page(struct tracker *tracker, u64 time_ns, u32 pid, u64 start, const char *path)
{
	tracker_map(
		tracker, pid,
		&(struct mapping){
			.start = start, .end = start + 0x1000, .since_ns = time_ns, .path = path });
}

struct mapping mapping_of_file(const char *name)
{
	struct stat status;

	assert_int_equal(stat(name, &status), 0);
	return (struct mapping){ .inode = status.st_ino,
				 .device = status.st_dev,
				 .path = until_test_ends(realpath(name, NULL)) };
}

void map_file(struct tracker *tracker, u32 pid, u64 start, const char *name)
{
	struct mapping mapping = mapping_of_file(name);

	mapping.start = start;
	mapping.end = start + 0x1000;
	tracker_map(tracker, pid, &mapping);
}

const char *thread_at(struct tracker *tracker, u64 time_ns, u32 pid, u32 tid)
{
	const struct thread *thread = tracker_thread(tracker, pid, tid, time_ns);

	return thread ? test_printf("%s/%s", thread->process, thread->comm) : NULL;
}

const char *path_at(struct tracker *tracker, u64 time_ns, u32 pid, u64 address)
{
	const struct mapping *found = tracker_mapping(tracker, pid, address, time_ns);

	return found ? found->path : NULL;
}
