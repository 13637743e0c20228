// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <string.h>

#include "base/table.h"
#include "base/text.h"
#include "elf/go_function.h"
#include "symbol/go_names.h"

#define MAX_TEXT_BYTES 4096
#define MAX_INLINING_DEPTH 128

struct text_key {
	u32 first_file; /* U32_MAX for a function's name */
	u32 number;
};

struct known_text {
	struct text_key key;
	char *text;
};

struct go_names {
	struct object *object;
	struct go_module module;
	struct table texts; /* of struct known_text */
};

struct named_function {
	struct address_range code;
	u32 index;
	char *name;
};

typedef VEC(struct named_function) function_vec;

static struct code *open_code(struct object *object)
{
	int fd;

	if (!object_resume(object))
		return NULL;
	fd = fcntl(object->elf.fd, F_DUPFD_CLOEXEC, 0);
	object_suspend(object);
	return fd < 0 ? NULL : code_open(fd);
}

static bool value_at(struct go_names *names, struct code *code, const struct go_function *function,
		     u32 offset, u64 address, int *value)
{
	struct go_program program = go_program_start(&names->module, function, offset);
	bool found = go_program_seek(&program, &names->module, code, address);

	*value = program.value;
	return found && *value >= 0;
}

/* Returns NULL for an empty one. @function is NULL for a name, or else has the file @number. */
static const char *text_of(struct go_names *names, struct code *code,
			   const struct go_function *function, u32 number)
{
	struct text_key key = { function ? function->first_file : U32_MAX, number };
	struct known_text *known = table_entry(&names->texts, &key);
	char text[MAX_TEXT_BYTES];

	if (!known->text) {
		if (function)
			go_file_name(&names->module, code, function, number, text, sizeof(text));
		else
			go_name(&names->module, code, number, text, sizeof(text));
		known->text = mem_strdup(text);
	}
	return *known->text ? known->text : NULL;
}

static struct dwarf_scope line_at(struct go_names *names, struct code *code,
				  const struct go_function *function, u64 address)
{
	int file, line;

	if (!value_at(names, code, function, function->file_program, address, &file) ||
	    !value_at(names, code, function, function->line_program, address, &line))
		return (struct dwarf_scope){};
	return (struct dwarf_scope){ .file = text_of(names, code, function, file), .line = line };
}

/*
 * A linker may put code of its own between this and the next function. Go's own lists its trampolines,
 * but also C functions, with no word of where they end.
 */
static u64 end_of(const struct go_module *module, struct code *code,
		  const struct go_function *function, const char *name, s64 *budget)
{
	struct go_program sizes = go_program_start(module, function, function->frame_program);

	if (!function->frame_program && strstr(name, "-tramp"))
		return function->code.end;
	while (sizes.end < function->code.end && --*budget > 0 &&
	       go_program_seek(&sizes, module, code, sizes.end))
		;
	return MIN(sizes.end, function->code.end);
}

static void read_functions(const struct go_module *module, struct code *code,
			   function_vec *functions)
{
	/* Hostile functions can share one long name or program. */
	s64 budget = 2 * code_elf(code)->file_bytes;
	char name[MAX_TEXT_BYTES];
	struct go_function function;
	u64 last_end = 0;

	for (u32 i = 0; i < module->nr_functions && budget > 0; i++) {
		if (!go_function_read(module, code, i, &function) || function.code.start < last_end)
			continue;
		go_name(module, code, function.name, name, sizeof(name));
		budget -= strlen(name);
		last_end = function.code.end = end_of(module, code, &function, name, &budget);
		if (*name && function.code.end > function.code.start)
			vec_push(functions,
				 (struct named_function){ function.code, i, mem_strdup(name) });
	}
}

static int by_name(const void *left, const void *right)
{
	const struct named_function *a = left, *b = right;

	return strcmp(a->name, b->name) ?: COMPARE(a->index, b->index);
}

static int by_address(const void *left, const void *right)
{
	const struct named_function *a = left, *b = right;

	return COMPARE(a->code.start, b->code.start);
}

static const char *file_of(struct go_names *names, struct code *code,
			   const struct named_function *named)
{
	struct go_function function;

	if (!go_function_read(&names->module, code, named->index, &function))
		return "";
	return line_at(names, code, &function, function.code.start).file ?: "";
}

/*
 * Assembly and Go code pass arguments differently, and call each other through a wrapper that has the
 * function's own name. It gets the suffix that Go's linker has for its convention.
 */
static void mark_wrappers(struct go_names *names, struct code *code, function_vec *functions)
{
	vec_sort(functions, by_name);
	for (size_t i = 0; i + 1 < functions->len; i++) {
		struct named_function *pair = &functions->at[i];
		const char *files[2];
		bool is_generated[2];

		if (strcmp(pair[0].name, pair[1].name) != 0)
			continue;
		for (int j = 0; j < 2; j++) {
			files[j] = file_of(names, code, &pair[j]);
			is_generated[j] = text_ends_with(files[j], "<autogenerated>");
		}
		if (is_generated[0] == is_generated[1] || strstr(pair->name, "[...]"))
			continue;
		text_append(&pair[is_generated[1]].name,
			    text_ends_with(files[is_generated[0]], ".s") ? ".abiinternal" :
									   ".abi0");
		i++;
	}
	vec_sort(functions, by_address);
}

static struct named_function *function_at(function_vec *functions, u64 address)
{
	struct named_function key = { .code.start = address };

	return bsearch(&key, functions->at, functions->len, sizeof(key), by_address);
}

/* Up to Go 1.20, only the symbol has the types of a generic function. */
static void replace_symbols(struct symtab *symtab, function_vec *functions)
{
	size_t kept = 0;

	vec_for_each(symbol, &symtab->symbols) {
		struct named_function *function = function_at(functions, symbol->start);

		if (!function) {
			symtab->symbols.at[kept++] = *symbol;
		} else if (strstr(function->name, "[...]") && strchr(symbol->name, '[')) {
			free(function->name);
			function->name = mem_strdup(symbol->name);
		}
	}
	symtab->symbols.len = kept;
	vec_for_each(function, functions) {
		symtab_add(symtab, (struct elf_symbol){ .start = function->code.start,
							.end = function->code.end,
							.name = function->name,
							.verbatim = true });
		free(function->name);
	}
	symtab_sort(symtab);
}

struct go_names *go_names_load(struct object *object, struct symtab *symtab)
{
	struct code *code = open_code(object);
	struct go_names *names = NULL;
	struct go_search search = {};
	function_vec functions = {};

	while (code && go_search_step(&search, code))
		;
	if (search.module.format)
		read_functions(&search.module, code, &functions);
	if (functions.len) {
		names = mem_new(struct go_names);
		names->object = object;
		names->module = search.module;
		table_init(&names->texts, sizeof(struct text_key), sizeof(struct known_text));
		mark_wrappers(names, code, &functions);
		replace_symbols(symtab, &functions);
	}
	vec_free(&functions);
	code_close(code);
	return names;
}

void go_names_free(struct go_names *names)
{
	if (!names)
		return;
	for (u32 i = 0; i < names->texts.len; i++)
		free(((struct known_text *)table_at(&names->texts, i))->text);
	table_free(&names->texts);
	free(names);
}

/* An inlined call names an instruction of its caller, which may be inlined in turn. */
static void add_scopes(struct go_names *names, struct code *code,
		       const struct go_function *function, u64 address, struct dwarf_scopes *scopes)
{
	u32 inlining = go_inlining_program(&names->module, code, function);
	struct go_inlined_call call;
	int number;

	for (;; address = call.site) {
		vec_push(&scopes->chain, line_at(names, code, function, address));
		if (scopes->chain.len == MAX_INLINING_DEPTH ||
		    !value_at(names, code, function, inlining, address, &number) ||
		    !go_inlined_call_read(&names->module, code, function, number, &call))
			break;
		vec_last(&scopes->chain)->function = text_of(names, code, NULL, call.name);
	}
	vec_last(&scopes->chain)->function = text_of(names, code, NULL, function->name);
	scopes->start = function->code.start;
	scopes->end = function->code.end;
}

bool go_names_scopes(struct go_names *names, u64 address, struct dwarf_scopes *scopes)
{
	struct go_function function;
	struct code *code;
	int line;

	if (!names || address < names->module.code.start || address >= names->module.code.end)
		return false;
	code = open_code(names->object);
	if (code &&
	    go_function_read(&names->module, code, go_function_find(&names->module, code, address),
			     &function) &&
	    address >= function.code.start &&
	    value_at(names, code, &function, function.line_program, address, &line))
		add_scopes(names, code, &function, address, scopes);
	code_close(code);
	return scopes->chain.len;
}
