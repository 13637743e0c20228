// SPDX-License-Identifier: GPL-2.0
#include <fnmatch.h>

#include "base/text.h"
#include "query/culprits.h"

#define MAX_FUNCTIONS 3 /* for one task */

static const char *const system_libraries[] = {
	"libc[.-]*", "libm[.-]*",  "libpthread[.-]*", "librt[.-]*",  "libdl[.-]*",
	"ld[.-]*",   "libgcc_s.*", "libstdc++.*",     "libc++[.a]*", "libuClibc*",
};

/* For static programs, and what headers bring into others. C reserves a leading underscore. */
static const char *const system_functions[] = {
	"_*",	   "std::*",	   "pthread_*",	   "futex_*", "lll_*",	"sem_*wait", "*nanosleep",
	"usleep",  "sleep",	   "poll",	   "ppoll",   "select", "pselect",   "epoll_*wait",
	"read",	   "write",	   "pread*",	   "pwrite*", "fsync",	"fdatasync", "ioctl",
	"syscall", "start_thread", "thread_start", "clone",   "clone3", "runtime.*", "mtx_*lock",
};

static const char *const locking_functions[] = {
	"*pthread_mutex_lock*",
	"*pthread_mutex_timedlock*",
	"*pthread_mutex_clocklock*",
	"*pthread_rwlock_*rdlock*",
	"*pthread_rwlock_*wrlock*",
	"*futex_lock_pi*",
	"*mtx_lock*",
	"*mtx_timedlock*",
};

static const char *const timer_functions[] = { "*nanosleep*", "timerfd_read*" };
static const char *const disk_functions[] = { "io_schedule*", "fsync", "fdatasync" };

/* One part of a wait's meanwhile. */
struct stretch {
	u32_vec path; /* locations, innermost first */
	u64 ns;
};

typedef VEC(struct stretch) stretch_vec;

/* A function, with all that it calls. */
struct candidate {
	struct function_name name; /* the key */
	u32 location;
	u32 last_stretch; /* plus one; keeps recursion from counting twice */
	double ns;
	double height; /* frames above the innermost, weighted by time */
};

static bool fits_any(const char *const *patterns, size_t count, const char *name)
{
	for (size_t i = 0; i < count; i++)
		if (!fnmatch(patterns[i], name, 0))
			return true;
	return false;
}

static u32 symbol_of(const struct locations *locations, u32 location)
{
	return locations_at(locations, location)->symbol;
}

static const char *dso_of(const struct locations *locations, u32 location)
{
	return dict_string(locations->dict, locations_at(locations, location)->dso);
}

bool location_is_mark(const struct locations *locations, u32 location)
{
	const char *name = dict_string(locations->dict, symbol_of(locations, location));

	return *name == '[' && text_ends_with(name, "]");
}

bool location_is_kernel(const struct locations *locations, u32 location)
{
	static const char *const others[] = { "[jit]", "[anon]", "[vdso]", "[vectors]",
					      "[unknown]" };
	const char *dso = dso_of(locations, location);

	array_for_each(other, others)
		if (!strcmp(dso, *other))
			return false;
	return *dso == '[';
}

static bool is_system_function(const struct locations *locations, u32 symbol)
{
	return fits_any(system_functions, ARRAY_SIZE(system_functions),
			dict_string(locations->dict, symbol));
}

bool location_is_system(const struct locations *locations, u32 location)
{
	const char *dso = dso_of(locations, location);

	return (*dso == '[' && strcmp(dso, "[jit]") != 0) ||
	       location_is_mark(locations, location) ||
	       fits_any(system_libraries, ARRAY_SIZE(system_libraries), dso) ||
	       is_system_function(locations, symbol_of(locations, location));
}

/* What the program has inlined into a template of the system's stands alone. */
static struct function_name name_of(const struct locations *locations, u32 location)
{
	u32 host = locations_at(locations, location)->host, symbol = symbol_of(locations, location);

	if (host == ID_NONE || host == symbol || is_system_function(locations, host))
		return (struct function_name){ symbol, ID_NONE };
	return (struct function_name){ host, symbol };
}

static int compare_names(struct function_name a, struct function_name b)
{
	return COMPARE(a.outer, b.outer) ?: COMPARE(a.inlined, b.inlined);
}

static u32_vec path_of(struct locations *locations, u32 stack)
{
	u32_vec path = {};

	locations_of_stack_id(locations, stack, &path);
	return path;
}

struct function_name own_function(struct locations *locations, u32 stack)
{
	u32_vec path = path_of(locations, stack);
	struct function_name name = {};

	vec_for_each(location, &path)
		if (!name.outer && !location_is_system(locations, *location))
			name = name_of(locations, *location);
	vec_free(&path);
	return name;
}

static bool calls_any(struct locations *locations, u32 stack, const char *const *patterns,
		      size_t count)
{
	u32_vec path = path_of(locations, stack);
	bool found = false;

	vec_for_each(location, &path)
		found |= fits_any(patterns, count,
				  dict_string(locations->dict, symbol_of(locations, *location)));
	vec_free(&path);
	return found;
}

enum context context_by_stack(struct locations *locations, u32 stack, enum context recorded)
{
	if (recorded != CONTEXT_SLEEP)
		return recorded;
	if (calls_any(locations, stack, disk_functions, ARRAY_SIZE(disk_functions)))
		return CONTEXT_UNINTERRUPTIBLE;
	if (calls_any(locations, stack, locking_functions, ARRAY_SIZE(locking_functions)))
		return CONTEXT_LOCK;
	return recorded;
}

bool stack_waits_for_timer(struct locations *locations, u32 stack)
{
	return calls_any(locations, stack, timer_functions, ARRAY_SIZE(timer_functions));
}

static void free_stretches(stretch_vec *stretches)
{
	vec_for_each(stretch, stretches)
		vec_free(&stretch->path);
	vec_free(stretches);
}

static bool is_better(const struct locations *locations, const struct candidate *a,
		      const struct candidate *b)
{
	int order = COMPARE(location_is_system(locations, b->location),
			    location_is_system(locations, a->location));

	return (order ?: COMPARE(b->ns, a->ns) ?: COMPARE(b->height, a->height)) > 0;
}

/*
 * The deepest function with more than one part in @parts of the time; the program's own, if there
 * is such a one. A callee never has more time than its only caller.
 */
static struct function_name deepest_function(const struct locations *locations,
					     const stretch_vec *stretches, int parts)
{
	const struct candidate *best = NULL;
	struct id_table candidates;
	struct function_name name;
	double whole_ns = 0;

	id_table_init(&candidates, sizeof(name), sizeof(struct candidate));
	for (u32 i = 0; i < stretches->len; i++) {
		const struct stretch *stretch = &stretches->at[i];

		whole_ns += stretch->path.len ? (double)stretch->ns : 0;
		for (u32 height = 0; height < stretch->path.len; height++) {
			u32 location = stretch->path.at[height];
			struct candidate *candidate;

			name = name_of(locations, location);
			candidate = id_table_entry(&candidates, &name);
			if (candidate->last_stretch == i + 1)
				continue;
			candidate->last_stretch = i + 1;
			candidate->location = location;
			candidate->ns += (double)stretch->ns;
			candidate->height += (double)stretch->ns * height;
		}
	}
	for (u32 i = 0; i < candidates.len; i++) {
		const struct candidate *candidate = id_table_at(&candidates, i);

		if (candidate->ns * parts > whole_ns &&
		    !location_is_mark(locations, candidate->location) &&
		    (!best || is_better(locations, candidate, best)))
			best = candidate;
	}
	name = best ? best->name : (struct function_name){};
	id_table_free(&candidates);
	return name;
}

struct function_name busiest_function(struct locations *locations, const struct listed_wait *wait)
{
	stretch_vec stretches = {};
	struct function_name name;

	vec_for_each(part, &wait->meanwhile)
		if (part->task == wait->span.task)
			vec_push(&stretches,
				 (struct stretch){ path_of(locations, part->stack), part->ns });
	name = deepest_function(locations, &stretches, 2);
	free_stretches(&stretches);
	return name;
}

/* Moves the time of the stretches that pass through the culprit's function to the culprit. */
static void take_stretches(const struct locations *locations, stretch_vec *stretches,
			   struct culprit *culprit)
{
	stretch_vec callees = {};

	vec_for_each(stretch, stretches) {
		u32_vec *path = &stretch->path;
		size_t at = 0;

		while (at < path->len &&
		       compare_names(name_of(locations, path->at[at]), culprit->function))
			at++;
		if (at == path->len)
			continue;
		/* Where it called no library of the system's, it stands for itself. */
		at -= at && location_is_system(locations, path->at[at - 1]) &&
		      !location_is_kernel(locations, path->at[at - 1]);
		vec_push(&callees, (struct stretch){ { &path->at[at], 1, 0 }, stretch->ns });
		culprit->ns += stretch->ns;
		path->len = stretch->ns = 0;
	}
	vec_for_each(callee, &callees) {
		u32 symbol = symbol_of(locations, *callee->path.at);
		u64 ns = 0;

		vec_for_each(other, &callees)
			ns += symbol_of(locations, *other->path.at) == symbol ? other->ns : 0;
		if (ns > culprit->ns / 2 &&
		    symbol != (culprit->function.inlined ?: culprit->function.outer))
			culprit->callee = symbol;
	}
	vec_free(&callees);
}

static bool are_of_one_task(const struct meanwhile *a, const struct meanwhile *b)
{
	return a->task == b->task && a->blocked == b->blocked;
}

static void add_task(struct locations *locations, const struct listed_wait *wait,
		     const struct meanwhile *first, culprit_vec *culprits)
{
	struct culprit rest = { .task = first->task, .blocked = first->blocked };
	stretch_vec stretches = {};

	vec_for_each(part, &wait->meanwhile)
		if (are_of_one_task(part, first))
			vec_push(&stretches,
				 (struct stretch){ path_of(locations, part->stack), part->ns });
	for (int i = 0; i < MAX_FUNCTIONS; i++) {
		struct culprit culprit = rest;

		/* A third, so that two even halves are named, and not just their caller. */
		culprit.function = deepest_function(locations, &stretches, 3);
		if (culprit.function.outer == ID_NONE)
			break;
		take_stretches(locations, &stretches, &culprit);
		vec_push(culprits, culprit);
	}
	vec_for_each(stretch, &stretches)
		rest.ns += stretch->ns;
	if (rest.ns)
		vec_push(culprits, rest);
	free_stretches(&stretches);
}

static int compare_culprits(const void *left, const void *right)
{
	const struct culprit *a = left, *b = right;
	int order = COMPARE(b->ns, a->ns) ?: COMPARE(a->task, b->task);

	return order ?: COMPARE(a->blocked, b->blocked) ?: compare_names(a->function, b->function);
}

void culprits_find(struct locations *locations, const struct listed_wait *wait,
		   culprit_vec *culprits)
{
	culprits->len = 0;
	vec_for_each(part, &wait->meanwhile) {
		const struct meanwhile *first = wait->meanwhile.at;

		while (!are_of_one_task(first, part))
			first++;
		if (first == part)
			add_task(locations, wait, first, culprits);
	}
	vec_sort(culprits, compare_culprits);
}
