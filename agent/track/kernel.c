// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "base/units.h"
#include "fieldprof_record.h"
#include "track/kernel.h"
#include "track/module_list.h"

/* Samples wait for about a second. */
#define KEEP_GONE_NS (5 * NS_PER_S)

struct kernel {
	const char *root;
	char identity[IDENTITY_BYTES];
	struct kallsyms symbols;
	char *base;
	u64 base_address;
	char *landmarks;
	module_vec modules; /* the oldest first */
	int uevents_fd;
	/* As of the last look: */
	u64 looked_ns;
	u64 uevents;
	char *listing;
};

static u64 count_uevents(const struct kernel *kernel)
{
	char text[24] = "";

	if (kernel->uevents_fd < 0 || pread(kernel->uevents_fd, text, sizeof(text) - 1, 0) < 0)
		return 0;
	return strtoull(text, NULL, 10);
}

bool kernel_has_news(const struct kernel *kernel)
{
	return count_uevents(kernel) != kernel->uevents;
}

/* A module that is on its way out has lost its notes. */
static bool is_among(const struct module *module, const module_vec *modules)
{
	vec_for_each(other, modules)
		if (!other->gone_ns && other->start == module->start &&
		    other->starting == module->starting && !strcmp(other->name, module->name) &&
		    (!*other->identity || !*module->identity ||
		     !strcmp(other->identity, module->identity)))
			return true;
	return false;
}

/* Returns whether any came or went. Those that came have no names yet. */
static bool update_modules(struct kernel *kernel, u64 now_ns)
{
	module_vec loaded = {};
	bool changed = false;

	module_list_read(kernel->root, kernel->listing, &loaded);
	vec_for_each(module, &kernel->modules) {
		if (!module->gone_ns && !is_among(module, &loaded)) {
			module->gone_ns = now_ns;
			changed = true;
		}
	}
	vec_for_each(module, &loaded) {
		if (is_among(module, &kernel->modules)) {
			module_free(module);
			continue;
		}
		module->absent_ns = kernel->looked_ns;
		module->seen_ns = now_ns;
		module_read_sections(kernel->root, module);
		vec_push(&kernel->modules, *module);
		changed = true;
	}
	vec_free(&loaded);
	return changed;
}

static void forget_modules(struct kernel *kernel, u64 now_ns)
{
	size_t kept = 0;

	vec_for_each(module, &kernel->modules) {
		if (module->gone_ns && module->gone_ns + KEEP_GONE_NS < now_ns)
			module_free(module);
		else
			kernel->modules.at[kept++] = *module;
	}
	kernel->modules.len = kept;
}

static bool look(struct kernel *kernel)
{
	u64 now_ns = clock_ns(CLOCK_MONOTONIC), uevents = count_uevents(kernel);
	char *listing = file_text("%s/proc/modules", kernel->root) ?: mem_strdup("");
	bool changed = !kernel->listing || uevents != kernel->uevents ||
		       strcmp(listing, kernel->listing) != 0;

	free(kernel->listing);
	kernel->listing = listing;
	kernel->uevents = uevents;
	forget_modules(kernel, now_ns);
	changed = changed && update_modules(kernel, now_ns);
	kernel->looked_ns = now_ns;
	return changed;
}

static struct kallsyms *choose_newcomer(void *context, const char *name)
{
	struct kernel *kernel = context;

	if (!name)
		return NULL;
	vec_for_each(module, &kernel->modules)
		if (module->seen_ns == kernel->looked_ns && !strcmp(module->name, name))
			return &module->symbols;
	return NULL;
}

static struct kallsyms *choose_any(void *context, const char *name)
{
	return name ? choose_newcomer(context, name) : &((struct kernel *)context)->symbols;
}

static void read_names(struct kernel *kernel, kallsyms_chooser *choose)
{
	kallsyms_read(kernel->root, choose, kernel);
	vec_for_each(module, &kernel->modules)
		if (module->seen_ns == kernel->looked_ns)
			kallsyms_finish(&module->symbols);
}

static bool any_is_in_flux(const struct kernel *kernel)
{
	vec_for_each(module, &kernel->modules)
		if (module->starting || module->gone_ns)
			return true;
	return false;
}

bool kernel_glance(struct kernel *kernel)
{
	u64 now_ns = clock_ns(CLOCK_MONOTONIC);

	if (!kernel->uevents || any_is_in_flux(kernel) || kernel_has_news(kernel))
		return kernel_refresh(kernel);
	kernel->looked_ns = now_ns;
	return false;
}

bool kernel_refresh(struct kernel *kernel)
{
	if (!look(kernel))
		return false;
	if (kernel_has_names(kernel) && kernel->modules.len &&
	    vec_last(&kernel->modules)->seen_ns == kernel->looked_ns)
		read_names(kernel, choose_newcomer);
	return true;
}

/* The module's parameter is "symbol address". */
static void find_base(struct kernel *kernel)
{
	char *anchor, *space;

	kernel->base_address = kernel->symbols.stext;
	if (kernel->base_address)
		return;
	anchor = file_text("%s/sys/module/fieldprof/parameters/anchor", kernel->root);
	space = anchor ? strchr(anchor, ' ') : NULL;
	if (space)
		kernel->base_address = strtoull(space, NULL, 16) & ~THUMB_BIT;
	kernel->base = kernel->base_address ? mem_strndup(anchor, space - anchor) : mem_strdup("0");
	free(anchor);
}

/* Each line is like the anchor's. Distances from that are the same wherever KASLR puts the kernel. */
static void read_landmarks(struct kernel *kernel)
{
	char *text = file_text("%s/sys/module/fieldprof/parameters/landmarks", kernel->root);

	for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
		const char *name = strsep(&line, " ");
		u64 address = line ? strtoull(line, NULL, 16) & ~THUMB_BIT : 0;
		bool is_before = address < kernel->base_address;

		if (address)
			text_append(&kernel->landmarks, "%s%s=%s%llx", kernel->landmarks ? " " : "",
				    name, is_before ? "-" : "",
				    is_before ? kernel->base_address - address :
						address - kernel->base_address);
	}
	free(text);
}

struct kernel *kernel_load(const char *root)
{
	struct kernel *kernel = mem_new(struct kernel);
	char *path = mem_printf("%s/sys/kernel/uevent_seqnum", root);

	kernel->root = root;
	kernel->uevents_fd = open(path, O_RDONLY | O_CLOEXEC);
	free(path);
	identity_from_sysfs(mem_printf("%s/sys/kernel/notes", root), kernel->identity);
	look(kernel);
	read_names(kernel, choose_any);
	kallsyms_finish(&kernel->symbols);
	find_base(kernel);
	if (kernel_has_base(kernel) && !kernel_has_names(kernel))
		read_landmarks(kernel);
	/* A sample may be older than this look, but no other is. */
	kernel->looked_ns = 0;
	return kernel;
}

void kernel_free(struct kernel *kernel)
{
	if (!kernel)
		return;
	vec_for_each(module, &kernel->modules)
		module_free(module);
	vec_free(&kernel->modules);
	kallsyms_free(&kernel->symbols);
	if (kernel->uevents_fd >= 0)
		close(kernel->uevents_fd);
	free(kernel->listing);
	free(kernel->base);
	free(kernel->landmarks);
	free(kernel);
}

bool kernel_has_names(const struct kernel *kernel)
{
	return kernel->symbols.symbols.len;
}

bool kernel_has_base(const struct kernel *kernel)
{
	return kernel->base_address;
}

const char *kernel_identity(const struct kernel *kernel)
{
	return kernel->identity;
}

const char *kernel_landmarks(const struct kernel *kernel)
{
	return kernel->landmarks;
}

static const struct module_section *section_at(const struct module *module, u64 address)
{
	vec_for_each(section, &module->sections)
		if (address >= section->start && address < section->end)
			return section;
	return NULL;
}

static bool may_be_loaded(const struct module *module, u64 time_ns)
{
	return module->absent_ns <= time_ns && !(module->gone_ns && module->gone_ns <= time_ns);
}

static bool are_alike(const struct module *a, const struct module *b)
{
	return a->start == b->start && !strcmp(a->name, b->name) &&
	       !strcmp(a->identity, b->identity);
}

static void find_in_modules(const struct kernel *kernel, u64 address, u64 time_ns,
			    struct kernel_place *place)
{
	const struct module_section *section = NULL;
	const struct module *owner = NULL;

	vec_for_each(module, &kernel->modules) {
		const struct module_section *candidate = section_at(module, address);

		if (!candidate || !may_be_loaded(module, time_ns))
			continue;
		if (owner && owner->gone_ns && owner->gone_ns <= module->seen_ns &&
		    !are_alike(owner, module))
			return;
		/* Of two that were there together, the lower ends where the higher starts. */
		if (!section || candidate->start >= section->start) {
			owner = module;
			section = candidate;
		}
	}
	if (!owner)
		return;
	*place = (struct kernel_place){
		.module = owner->name,
		.identity = owner->identity,
		.base = strcmp(section->name, ".text") != 0 ? section->name : NULL,
		.offset = address - section->start,
		.function = kallsyms_find(&owner->symbols, section->start, address),
	};
}

const char *kernel_find_in_module(const struct kernel *kernel, const char *identity, u64 offset)
{
	vec_for_each(module, &kernel->modules) {
		if (!*identity || strcmp(module->identity, identity) != 0)
			continue;
		vec_for_each(section, &module->sections)
			if (!strcmp(section->name, ".text") &&
			    offset < section->end - section->start)
				return kallsyms_find(&module->symbols, section->start,
						     section->start + offset);
	}
	return NULL;
}

struct kernel_place kernel_find_built_in(const struct kernel *kernel, u64 address)
{
	struct kernel_place place = { .identity = kernel->identity,
				      .base = kernel->base,
				      .offset = address - kernel->base_address };

	if (kernel_has_names(kernel) && address < vec_last(&kernel->symbols.symbols)->address)
		place.function = kallsyms_find(&kernel->symbols, 0, address);
	return place;
}

struct kernel_place kernel_find(const struct kernel *kernel, u64 address, u64 time_ns)
{
	struct kernel_place place = kernel_find_built_in(kernel, address);

	/* A caller's address has been moved back into its call. */
	if (FIELDPROF_FRAME_FREED - address <= sizeof(u32))
		return (struct kernel_place){ "unloaded", "", .function = "[unloaded code]" };
	if (!place.function)
		find_in_modules(kernel, address, time_ns, &place);
	return place;
}
