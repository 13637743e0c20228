// SPDX-License-Identifier: GPL-2.0
#include <elfutils/debuginfod.h>
#include <elfutils/libdwfl.h>
#include <string.h>
#include <unistd.h>

#include "symbol/dwarf_scopes.h"

/* libdwfl relocates a module's DWARF, and unpacks MiniDebugInfo. */
struct session {
	Dwfl *dwfl;
	Dwfl_Module *module;
};

struct dwarf {
	struct session own;
	Elf *shared_file;
	struct dwarf_view shared;
	struct split_files split_files;
	u64 base; /* where libdwfl placed a module's section */
	struct scope_index *index;
};

/* The files were chosen by identity, and libdwfl must not look for others. */
static int find_nothing(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
			const char *file, const char *link, GElf_Word crc, char **found)
{
	return -1;
}

static bool session_begin(struct session *session, const struct object *object)
{
	static const Dwfl_Callbacks callbacks = {
		.find_debuginfo = find_nothing,
		.section_address = dwfl_offline_section_address,
	};
	int fd = dwarf_file_descriptor(object);

	*session = (struct session){ .dwfl = mem_check(dwfl_begin(&callbacks)) };
	if (fd < 0)
		return false;
	session->module = dwfl_report_offline(session->dwfl, "", object->path, fd);
	if (!session->module)
		close(fd);
	return session->module && !dwfl_report_end(session->dwfl, NULL, NULL);
}

static Dwarf *session_dwarf(struct session *session, const struct object *object)
{
	Dwarf_Addr bias;

	return session_begin(session, object) ? dwfl_module_getdwarf(session->module, &bias) : NULL;
}

static bool find_base(struct dwarf *dwarf, const struct elf *elf, const char *name)
{
	const struct elf_section *section = elf_section_named(elf, name);
	Dwarf_Addr bias;
	Elf *placed = dwfl_module_getelf(dwarf->own.module, &bias);
	GElf_Shdr header;

	if (!section || !gelf_getshdr(elf_getscn(placed, section - elf->sections.at), &header))
		return false;
	dwarf->base = header.sh_addr;
	return true;
}

static void close_dwarf(struct dwarf *dwarf)
{
	if (dwarf->index)
		scope_index_free(dwarf->index);
	split_files_free(&dwarf->split_files);
	dwfl_end(dwarf->own.dwfl);
	dwarf_view_close(&dwarf->shared);
	elf_end(dwarf->shared_file);
	free(dwarf);
}

/* libdwfl refuses it for having no symbols; and libdw if it has only strings, which is common. */
static bool open_shared(struct dwarf *dwarf, const struct object *object)
{
	Elf *file = dwarf->shared_file = dwarf_file_open(object);
	struct cursor strings;

	if (!file)
		return false;
	dwarf->shared.dwarf = dwarf_begin_elf(file, DWARF_C_READ, NULL);
	strings = dwarf_file_section(file, ".debug_str");
	return dwarf->shared.dwarf ||
	       dwarf_view_open(&dwarf->shared, file,
			       (struct view_section[]){ { ".debug_str", strings },
							{ ".debug_frame", strings } },
			       2);
}

static struct dwarf *open_dwarf(const struct dwarf_request *request)
{
	const struct object *object = request->copies->dwarf;
	struct dwarf *dwarf = mem_new(struct dwarf);
	Dwarf *own = session_dwarf(&dwarf->own, object);

	if (!own || (request->shared && !open_shared(dwarf, request->shared)) ||
	    (request->section && !find_base(dwarf, &object->elf, request->section))) {
		close_dwarf(dwarf);
		return NULL;
	}
	if (request->shared)
		dwarf_setalt(own, dwarf->shared.dwarf);
	dwarf->split_files = (struct split_files){ request->copies, request->inventory,
						   .warnings = request->warnings };
	dwarf->index = scope_index_new(own, &dwarf->split_files);
	return dwarf;
}

static void find_scopes(struct dwarf *dwarf, u64 address, struct dwarf_scopes *scopes)
{
	scope_index_find(dwarf->index, dwarf->base + address, scopes);
	if (!scopes->chain.len)
		vec_push(&scopes->chain, (struct dwarf_scope){});
	if (scopes->end) {
		scopes->start -= dwarf->base;
		scopes->end -= dwarf->base;
	}
}

static void add_minidebuginfo(const struct object *object, struct symtab *symtab)
{
	struct session session;
	int count = session_begin(&session, object) ? dwfl_module_getsymtab(session.module) : 0;

	for (int i = 0; i < count; i++) {
		GElf_Addr placed;
		GElf_Sym entry;
		struct elf_symbol symbol = {
			.name = dwfl_module_getsym_info(session.module, i, &entry, &placed, NULL,
							NULL, NULL),
		};

		if (!symbol.name || GELF_ST_TYPE(entry.st_info) != STT_FUNC || !entry.st_size ||
		    entry.st_shndx == SHN_UNDEF)
			continue;
		symbol.local = GELF_ST_BIND(entry.st_info) == STB_LOCAL;
		symbol.thumb = object->elf.machine == EM_ARM && entry.st_value & 1;
		symbol.start = entry.st_value - symbol.thumb;
		symbol.end = symbol.start + entry.st_size;
		symtab_add(symtab, symbol);
	}
	dwfl_end(session.dwfl);
	symtab_sort(symtab);
}

static char *fetch(const char *build_id, bool code)
{
	const char *urls = getenv(DEBUGINFOD_URLS_ENV_VAR);
	debuginfod_client *client = urls && *urls ? debuginfod_begin() : NULL;
	char *path = NULL;
	int fd;

	if (!client)
		return NULL;
	fd = (code ? debuginfod_find_executable :
		     debuginfod_find_debuginfo)(client, (const u8 *)build_id, 0, &path);
	debuginfod_end(client);
	if (fd < 0)
		return NULL;
	close(fd);
	return path;
}

const struct dwarf_ops feature_dwarf = {
	.open = open_dwarf,
	.close = close_dwarf,
	.find = find_scopes,
	.add_minidebuginfo = add_minidebuginfo,
	.fetch = fetch,
};
