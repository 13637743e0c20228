// SPDX-License-Identifier: GPL-2.0
/* The source that talks to fieldprof.ko. */
#include <string.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "base/file.h"
#include "source/permission_advice.h"
#include "source/genl.h"
#include "source/kmod_threads.h"
#include "source/source.h"

/* Each empties the socket, which holds several rings' worth. */
#define MAX_FLUSH_ROUNDS 256
/* Until its tables have come, a sample may take most of a message. */
#define STACKS_RING_BYTES (1 << 20)
/* Of the module's share of memory, the rings for switches leave most to other captures. */
#define SWITCHES_RAM_SHARE (4 * FIELDPROF_RAM_SHARE)
/* What a ring that is to last gives a sample, with the gaps that its messages leave. */
#define LASTING_STACK_BYTES 320
#define LASTING_FLAT_BYTES 80
#define LASTING_RAM_SHARE (8 * FIELDPROF_RAM_SHARE)
#define TABLE_PIECE_BYTES (31U << 10)

struct kmod {
	struct source source;
	struct source_config config;
	struct genl *genl;
	u64 flushed_ns;
	u32 boot_period;
	total_vec *totals;
};

static struct kmod *to_kmod(struct source *source)
{
	return container_of(source, struct kmod, source);
}

static void take_samples(void *context, const struct nlmsghdr *message)
{
	const struct source_config *config = &((struct kmod *)context)->config;
	const struct nlattr *attr, *records = NULL;

	mnl_attr_for_each(attr, message, GENL_HDRLEN) {
		if (mnl_attr_get_type(attr) == FIELDPROF_A_RECORDS)
			records = attr;
		else if (mnl_attr_get_type(attr) == FIELDPROF_A_CPU && records)
			config->take_samples(config->context, (int)mnl_attr_get_u32(attr),
					     mnl_attr_get_payload(records),
					     mnl_attr_get_payload_len(records));
	}
}

/* With NULL @cpus, it follows threads. */
static void put_event(struct nlmsghdr *request, const struct event *event,
		      const struct cpuset *cpus, u32 held_hz)
{
	struct nlattr *nest = mnl_attr_nest_start(request, FIELDPROF_A_EVENT);

	mnl_attr_put_u32(request, FIELDPROF_EVENT_A_TYPE, event->type);
	mnl_attr_put_u64(request, FIELDPROF_EVENT_A_CONFIG, event->config[0]);
	mnl_attr_put_u64(request, FIELDPROF_EVENT_A_CONFIG1, event->config[1]);
	mnl_attr_put_u64(request, FIELDPROF_EVENT_A_CONFIG2, event->config[2]);
	mnl_attr_put_u32(request, FIELDPROF_EVENT_A_PERIOD, event->period);
	mnl_attr_put_u32(request, FIELDPROF_EVENT_A_FLAGS,
			 (event->exclude_user ? FIELDPROF_EVENT_EXCLUDE_USER : 0) |
				 (event->exclude_kernel ? FIELDPROF_EVENT_EXCLUDE_KERNEL : 0) |
				 (event->paced ? FIELDPROF_EVENT_JITTER : 0) |
				 (event->one_sample ? FIELDPROF_EVENT_GROUPED : 0));
	if (held_hz && event->paced && event_trigger(event) != FIELDPROF_TRIGGER_TIMER)
		mnl_attr_put_u32(request, FIELDPROF_EVENT_A_RATE, MIN(held_hz, FIELDPROF_MAX_RATE));
	if (cpus)
		mnl_attr_put(request, FIELDPROF_EVENT_A_CPUS, sizeof(cpus->words), cpus->words);
	mnl_attr_nest_end(request, nest);
}

static u32 capture_flags(const struct source_config *config)
{
	return (config->scope->inherit ? FIELDPROF_CAPTURE_INHERIT : 0) |
	       (config->scope->on_exec ? FIELDPROF_CAPTURE_ON_EXEC : 0) |
	       (config->stacks ? FIELDPROF_CAPTURE_STACKS : 0) |
	       (config->prompt ? FIELDPROF_CAPTURE_PROMPT : 0) |
	       (config->times ? FIELDPROF_CAPTURE_TIMES : 0) |
	       (config->feeds_box ? FIELDPROF_CAPTURE_BLACK_BOX : 0) |
	       (config->lasting_hz ? FIELDPROF_CAPTURE_LASTING : 0) |
	       (config->args ? FIELDPROF_CAPTURE_ARGS : 0) |
	       (config->switches ? FIELDPROF_CAPTURE_SWITCHES : 0) |
	       (config->switches == SWITCHES_WITH_STACKS ? FIELDPROF_CAPTURE_SWITCH_STACKS : 0);
}

/* Nothing holds the rate of switches down, and in a storm of them the agent gets a CPU late. */
static u32 ring_bytes(const struct source_config *config)
{
	u32 bytes = config->stacks ? STACKS_RING_BYTES : FIELDPROF_DEFAULT_RING_BYTES;
	u64 wanted = (u64)config->lasting_hz * FIELDPROF_LASTING_S *
		     (config->stacks ? LASTING_STACK_BYTES : LASTING_FLAT_BYTES);
	u64 room = (u64)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) /
		   (config->switches ? SWITCHES_RAM_SHARE : LASTING_RAM_SHARE) /
		   sysconf(_SC_NPROCESSORS_CONF);

	while ((config->switches || bytes < wanted) &&
	       2 * bytes <= MIN(room, FIELDPROF_MAX_RING_BYTES))
		bytes *= 2;
	return bytes;
}

static void take_start_reply(void *context, const struct nlmsghdr *message)
{
	struct kmod *kmod = context;
	const struct nlattr *attr;

	mnl_attr_for_each(attr, message, GENL_HDRLEN) {
		if (mnl_attr_get_type(attr) == FIELDPROF_A_TIME)
			kmod->source.started_ns = kmod->flushed_ns = mnl_attr_get_u64(attr);
		else if (mnl_attr_get_type(attr) == FIELDPROF_A_PERIOD)
			kmod->boot_period = mnl_attr_get_u32(attr);
	}
}

static int start(struct kmod *kmod, struct error *err)
{
	struct nlmsghdr *request = genl_begin(kmod->genl, FIELDPROF_CMD_START);
	const struct scope *scope = kmod->config.scope;
	const event_vec *events = kmod->config.events;
	u32 offsets[FIELDPROF_MAX_EVENTS];

	if (scope->tids.len > FIELDPROF_MAX_COUNTERS) {
		error_describe(err, -E2BIG, "the module cannot follow as many as %zu threads",
			       scope->tids.len);
		return error_advise(err, "Profile the whole system with -a.");
	}
	if (scope->tids.len)
		mnl_attr_put(request, FIELDPROF_A_TIDS, scope->tids.len * sizeof(u32),
			     scope->tids.at);
	mnl_attr_put_u32(request, FIELDPROF_A_FLAGS, capture_flags(&kmod->config));
	mnl_attr_put_u32(request, FIELDPROF_A_RING_BYTES, ring_bytes(&kmod->config));
	for (size_t i = 0; i < events->len; i++) {
		struct cpuset cpus;
		bool per_cpu = source_event_cpus(scope, &events->at[i], &cpus);

		offsets[i] = request->nlmsg_len;
		put_event(request, &events->at[i], per_cpu ? &cpus : NULL, kmod->config.lasting_hz);
	}

	/* An older module only acknowledges. */
	request->nlmsg_flags |= NLM_F_ECHO | NLM_F_ACK;
	if (!genl_call(kmod->genl, take_start_reply, kmod, err))
		return 0;
	if (genl_module_is_older(kmod->genl)) {
		error_advise(err, "Update the module, or use --source perf.");
		return error_prefix(err, "the module is older than this program");
	}
	for (size_t i = 0; i < events->len; i++)
		if (offsets[i] == genl_bad_offset(kmod->genl))
			return source_explain(&events->at[i], err);
	error_advise(err,
		     err->code == -EPERM ?
			     "Run as root, or use --source perf." :
			     "Stop another fieldprof, ask for fewer events, or use --source perf.");
	return error_prefix(err, "the module refused");
}

static void kmod_close(struct source *source)
{
	struct kmod *kmod = to_kmod(source);

	if (kmod->genl)
		genl_close(kmod->genl);
	free(kmod);
}

static size_t flush_reply_bytes(const struct source_config *config)
{
	size_t totals = 1; /* stands for the headers and the time */

	if (config->switches)
		totals += sysconf(_SC_NPROCESSORS_CONF) + 1;
	vec_for_each(event, config->events)
		totals += cpuset_count(&event->cpus) + 1;
	return totals * (MNL_ATTR_HDRLEN + sizeof(struct fieldprof_total));
}

static struct source *connect_and(int (*begin)(struct kmod *kmod, struct error *err),
				  const struct source_config *config, struct error *err)
{
	struct kmod *kmod = mem_new(struct kmod);

	kmod->source.ops = &kmod_source;
	kmod->source.tells_outsiders = config->switches;
	kmod->config = *config;
	if (source_check_events(config->events, err))
		goto close;
	kmod->genl = genl_open(MAX(flush_reply_bytes(config), KMOD_THREAD_REPLY_BYTES),
			       take_samples, kmod, err);
	if (kmod->genl && !begin(kmod, err))
		return &kmod->source;

close:
	kmod_close(&kmod->source);
	return NULL;
}

static struct source *kmod_open(const struct source_config *config, struct error *err)
{
	struct source *source = connect_and(start, config, err);

	if (source)
		epoll_ctl(config->epoll_fd, EPOLL_CTL_ADD, genl_fd(to_kmod(source)->genl),
			  &(struct epoll_event){ .events = EPOLLIN });
	return source;
}

static int take_boot(struct kmod *kmod, struct error *err)
{
	genl_begin(kmod->genl, FIELDPROF_CMD_TAKE_BOOT);
	return genl_call(kmod->genl, take_start_reply, kmod, err);
}

struct source *kmod_take_boot(const struct source_config *config, u32 *period, struct error *err)
{
	struct source *source = connect_and(take_boot, config, err);

	if (source)
		*period = to_kmod(source)->boot_period;
	return source;
}

static int kmod_drain(struct source *source, struct error *err)
{
	return genl_drain(to_kmod(source)->genl, err);
}

static void take_totals(void *context, const struct nlmsghdr *message)
{
	struct kmod *kmod = context;
	struct fieldprof_total total;
	const struct nlattr *attr;

	kmod->totals->len = 0;
	mnl_attr_for_each(attr, message, GENL_HDRLEN) {
		if (mnl_attr_get_type(attr) == FIELDPROF_A_TIME)
			kmod->flushed_ns = mnl_attr_get_u64(attr);
		if (mnl_attr_get_type(attr) == FIELDPROF_A_TELLS) {
			kmod->source.tells_delays = mnl_attr_get_u32(attr) & FIELDPROF_TELLS_DELAYS;
			kmod->source.tells_wakers = mnl_attr_get_u32(attr) & FIELDPROF_TELLS_WAKERS;
		}
		if (mnl_attr_get_type(attr) != FIELDPROF_A_TOTAL ||
		    mnl_attr_get_payload_len(attr) < sizeof(total))
			continue;
		memcpy(&total, mnl_attr_get_payload(attr), sizeof(total));
		if (total.event < kmod->config.events->len + !!kmod->config.switches)
			vec_push(kmod->totals, total);
	}
}

static int kmod_flush(struct source *source, total_vec *totals, u64 *time_ns, struct error *err)
{
	struct kmod *kmod = to_kmod(source);
	u64 before = kmod->flushed_ns;
	int ret = 0;

	kmod->totals = totals;
	for (int round = 0; !ret && kmod->flushed_ns == before && round < MAX_FLUSH_ROUNDS;
	     round++) {
		if (round && kmod->config.between_batches)
			kmod->config.between_batches(kmod->config.context);
		genl_begin(kmod->genl, FIELDPROF_CMD_FLUSH);
		ret = genl_call(kmod->genl, take_totals, kmod, err);
	}
	*time_ns = kmod->flushed_ns;
	return ret;
}

static bool kmod_set_period(struct source *source, u32 event, u32 period)
{
	struct genl *genl = to_kmod(source)->genl;
	struct nlmsghdr *request = genl_begin(genl, FIELDPROF_CMD_SET_PERIOD);
	struct error err;

	mnl_attr_put_u32(request, FIELDPROF_A_EVENT_INDEX, event);
	mnl_attr_put_u32(request, FIELDPROF_A_PERIOD, period);
	return !genl_call(genl, NULL, NULL, &err);
}

struct opened_file {
	char *path;
	int fd;
};

static void take_file(void *context, const struct nlmsghdr *message)
{
	struct opened_file *file = context;
	const struct nlattr *attr;

	mnl_attr_for_each(attr, message, GENL_HDRLEN) {
		if (mnl_attr_get_type(attr) == FIELDPROF_A_PATH && !file->path)
			file->path = mem_strndup(mnl_attr_get_payload(attr),
						 mnl_attr_get_payload_len(attr));
		else if (mnl_attr_get_type(attr) == FIELDPROF_A_FD)
			file->fd = (int)mnl_attr_get_u32(attr);
	}
}

static int kmod_open_file(struct source *source, u32 id, char **path)
{
	struct genl *genl = to_kmod(source)->genl;
	struct opened_file file = { NULL, -ENOENT };
	struct error err;
	int ret;

	mnl_attr_put_u32(genl_begin(genl, FIELDPROF_CMD_OPEN), FIELDPROF_A_FILE, id);
	ret = genl_call(genl, take_file, &file, &err);
	*path = file.path;
	return ret == -ESTALE ? ret : ret ? -EAGAIN : file.fd;
}

/* A table that the module refuses costs only speed: it goes on copying those stacks. */
static int kmod_take_table(struct source *source, u32 file, u32 part,
			   const struct fieldprof_table *table)
{
	u32 bytes = table ? fieldprof_table_bytes(table) : 0, offset = 0;
	struct genl *genl = to_kmod(source)->genl;
	struct error err;
	int ret;

	do {
		struct nlmsghdr *request = genl_begin(genl, FIELDPROF_CMD_TABLE);
		u32 piece = MIN(bytes - offset, TABLE_PIECE_BYTES);

		mnl_attr_put_u32(request, FIELDPROF_A_FILE, file);
		mnl_attr_put_u32(request, FIELDPROF_A_PART, part);
		mnl_attr_put_u32(request, FIELDPROF_A_TABLE_BYTES, bytes);
		mnl_attr_put_u32(request, FIELDPROF_A_OFFSET, offset);
		if (piece)
			mnl_attr_put(request, FIELDPROF_A_DATA, piece, (const u8 *)table + offset);
		offset += piece;
		ret = genl_call(genl, NULL, NULL, &err);
	} while (!ret && offset < bytes);
	return ret;
}

struct expected_file {
	u32 *id;
	bool *has_tables;
};

static void take_id(void *context, const struct nlmsghdr *message)
{
	const struct expected_file *file = context;
	const struct nlattr *attr;

	mnl_attr_for_each(attr, message, GENL_HDRLEN) {
		if (mnl_attr_get_type(attr) == FIELDPROF_A_FILE)
			*file->id = mnl_attr_get_u32(attr);
		*file->has_tables |= mnl_attr_get_type(attr) == FIELDPROF_A_HAS_TABLES;
	}
}

static bool kmod_expect_file(struct source *source, int fd, u32 *id, bool *has_tables)
{
	struct genl *genl = to_kmod(source)->genl;
	struct error err;

	*has_tables = false;
	mnl_attr_put_u32(genl_begin(genl, FIELDPROF_CMD_EXPECT), FIELDPROF_A_FD, fd);
	return !genl_call(genl, take_id, &(struct expected_file){ id, has_tables }, &err);
}

static int kmod_find_threads(struct source *source, const u32_vec *tids, struct error *err)
{
	struct kmod *kmod = to_kmod(source);

	return kmod_threads_find(kmod->genl, tids, kmod->config.switches == SWITCHES_WITH_STACKS,
				 take_samples, kmod, err);
}

static int kmod_describe_thread(struct source *source, u32 tid, enum thread_detail detail,
				struct fieldprof_sample **record)
{
	return kmod_threads_describe(to_kmod(source)->genl, tid, detail != THREAD_STATE, record);
}

static int kmod_stop(struct source *source, struct error *err)
{
	struct genl *genl = to_kmod(source)->genl;

	genl_begin(genl, FIELDPROF_CMD_STOP);
	return genl_call(genl, NULL, NULL, err);
}

int kmod_check(struct error *err)
{
	struct genl *genl = genl_open(0, NULL, NULL, err);
	int ret;

	if (!genl)
		return err->code;
	/* With no capture this does nothing, and tells whether we may ask. */
	genl_begin(genl, FIELDPROF_CMD_STOP);
	ret = genl_call(genl, NULL, NULL, err);
	genl_close(genl);
	if (ret != -EPERM)
		return 0;
	error_advise(err, "Run as root, or use --source perf.");
	return error_prefix(err, "no permission to use the module");
}

bool kmod_drives(const struct event *event)
{
	char *driver;
	bool own;

	if (!fieldprof_is_core_event(event->type))
		return false;
	driver = file_text("/sys/module/fieldprof/parameters/counters");
	own = driver && !strcmp(driver, "own");
	free(driver);
	return own;
}

bool kmod_drives_any(const event_vec *events)
{
	vec_for_each(event, events)
		if (fieldprof_is_core_event(event->type))
			return kmod_drives(event);
	return false;
}

bool kmod_can_count(const struct event *event)
{
	struct error err;
	struct genl *genl = genl_open(0, NULL, NULL, &err);
	int ret;

	if (!genl)
		return true;
	put_event(genl_begin(genl, FIELDPROF_CMD_CHECK), event, NULL, 0);
	ret = genl_call(genl, NULL, NULL, &err);
	genl_close(genl);
	return ret != -EOPNOTSUPP && ret != -EINVAL;
}

const struct source_ops kmod_source = {
	.name = "kmod",
	.open = kmod_open,
	.close = kmod_close,
	.drain = kmod_drain,
	.flush = kmod_flush,
	.set_period = kmod_set_period,
	.open_file = kmod_open_file,
	.take_table = kmod_take_table,
	.expect_file = kmod_expect_file,
	.find_threads = kmod_find_threads,
	.describe_thread = kmod_describe_thread,
	.stop = kmod_stop,
};
