// SPDX-License-Identifier: GPL-2.0
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/mm.h>
#include <linux/slab.h>

#include "black_box.h"
#include "box_feeder.h"
#include "stack_walk.h"

#define FEEDER_HZ 97

static DEFINE_MUTEX(feeder_lock);
static struct capture *collectors[FIELDPROF_MAX_CAPTURES]; /* the oldest first */
static unsigned int nr_collectors;
static struct capture *resident;

static void end_resident(void)
{
	if (resident)
		capture_free(resident);
	resident = NULL;
}

static void start_resident(struct capture *predecessor)
{
	struct capture_request *request = request_resident(
		NSEC_PER_SEC / FEEDER_HZ, stack_walk_is_supported() ? FIELDPROF_CAPTURE_STACKS : 0);
	struct capture *capture = ERR_PTR(-ENOMEM);

	end_resident();
	if (request) {
		request->predecessor = predecessor;
		request->rests_when_idle = true;
		capture = capture_start(request, NULL);
		kvfree(request);
	}
	if (IS_ERR(capture)) {
		pr_warn("nothing feeds the black box: error %ld\n", PTR_ERR(capture));
		return;
	}
	resident = capture;
	capture_feed_box(resident);
}

void __init box_feeder_init(void)
{
	if (black_box_exists())
		start_resident(NULL);
}

void box_feeder_exit(void)
{
	end_resident();
}

static bool is_collector(const struct capture *capture)
{
	return black_box_exists() && capture_offers_feed(capture);
}

void box_feeder_add(struct capture *capture)
{
	if (!is_collector(capture))
		return;
	mutex_lock(&feeder_lock);
	/* One whose socket has closed may still be on its way out. */
	if (nr_collectors < ARRAY_SIZE(collectors))
		collectors[nr_collectors++] = capture;
	if (nr_collectors == 1) {
		capture_feed_box(capture);
		end_resident();
	}
	mutex_unlock(&feeder_lock);
}

void box_feeder_stop(struct capture *capture, bool is_last_use)
{
	unsigned int i, kept = 0;
	bool was_feeding;

	if (!is_collector(capture)) {
		capture_stop(capture);
		return;
	}
	mutex_lock(&feeder_lock);
	was_feeding = nr_collectors && collectors[0] == capture;
	for (i = 0; i < nr_collectors; i++)
		if (collectors[i] != capture)
			collectors[kept++] = collectors[i];
	nr_collectors = kept;
	if (kept && was_feeding)
		capture_feed_box(collectors[0]);
	else if (!kept && (was_feeding || is_last_use))
		start_resident(is_last_use ? capture : NULL);
	/* Under the lock, so that its handlers cannot outlive the heir of its files. */
	capture_stop(capture);
	mutex_unlock(&feeder_lock);
}
