// SPDX-License-Identifier: GPL-2.0
#include <elf.h>

#include "elf/elf.h"
#include "view/code_lines.h"
#include "symbol/disassembly.h"

/* A Thumb instruction whose first half is this or more has a second. */
#define THUMB_WIDE 0xe800

struct walk {
	const struct dict *dict;
	struct symbolizer *symbolizer;
	const struct function *function;
	struct disassembler *disassembler;
	u8 *code;
	size_t len;
	bool *loaded; /* for each byte; finds literal pools in a file without mapping symbols */
};

static enum code_kind kind_at(const struct walk *walk, size_t at)
{
	if (walk->loaded[at])
		return CODE_DATA;
	return symbolizer_code_kind(walk->symbolizer, walk->function, walk->function->start + at);
}

static u64 number_at(const struct walk *walk, size_t at, size_t bytes)
{
	return elf_number(walk->function->big_endian, walk->code + at, bytes);
}

/* The widest aligned unit that holds one kind of bytes. x86 code may begin again at any byte. */
static size_t data_bytes(const struct walk *walk, size_t at, enum code_kind kind)
{
	u16 machine = walk->function->machine;
	size_t bytes = machine == EM_X86_64 || machine == EM_386 ? 1 : 4;

	if (kind == CODE_THUMB)
		bytes = 2;
	while (bytes > 1 && (bytes > walk->len - at || (walk->function->start + at) % bytes ||
			     kind_at(walk, at + bytes - 1) != kind))
		bytes /= 2;
	return bytes;
}

static size_t read_data(const struct walk *walk, size_t at, enum code_kind kind, char **text)
{
	static const char *const names[] = { [1] = ".byte", [2] = ".short", [4] = ".word" };
	size_t bytes = data_bytes(walk, at, kind);
	u64 value = number_at(walk, at, bytes);

	if (kind == CODE_THUMB && value >= THUMB_WIDE && walk->len - at >= 4) {
		value = value << 16 | number_at(walk, at + 2, 2);
		bytes = 4;
	}
	*text = mem_printf("%-7s 0x%0*llx", names[bytes], (int)bytes * 2, value);
	return bytes;
}

static void note_literal(struct walk *walk, const struct instruction *instruction)
{
	u64 first = instruction->literal - walk->function->start;

	for (u64 at = first; at < walk->len && at - first < instruction->literal_bytes; at++)
		walk->loaded[at] = true;
}

/* Returns how many bytes the line takes. */
static size_t read_line(struct walk *walk, size_t at, struct code_line *line)
{
	enum code_kind kind = kind_at(walk, at);
	struct instruction instruction;
	u32 target = ID_NONE;

	line->address = walk->function->start + at;
	if (kind == CODE_DATA ||
	    !feature_disassembly.decode(walk->disassembler, kind == CODE_THUMB, walk->code + at,
					walk->len - at, line->address, &instruction))
		return read_data(walk, at, kind, &line->text);

	note_literal(walk, &instruction);
	if (instruction.branches)
		target = symbolizer_branch_target(walk->symbolizer, walk->function, line->address,
						  instruction.target);
	line->text = target == ID_NONE ? mem_strdup(instruction.text) :
					 mem_printf("%s <%s>", instruction.text,
						    dict_string(walk->dict, target));
	return instruction.bytes;
}

static const char *read_lines(struct walk *walk, code_line_vec *lines)
{
	walk->disassembler = feature_disassembly.open(walk->function);
	if (!walk->disassembler)
		return "its instruction set is not one that can be disassembled";
	walk->loaded = mem_zalloc(walk->len, sizeof(bool));
	for (size_t at = 0; at < walk->len;) {
		struct code_line line;

		at += read_line(walk, at, &line);
		vec_push(lines, line);
	}
	free(walk->loaded);
	feature_disassembly.close(walk->disassembler);
	return NULL;
}

const char *code_lines_read(code_line_vec *lines, const struct dict *dict,
			    struct symbolizer *symbolizer, const struct function *function)
{
	struct walk walk = { dict, symbolizer, function, .len = function->end - function->start };
	const char *why_not;

	if (!&feature_disassembly)
		return "this fieldprof was built without capstone; a workstation's build shows the code";
	walk.code = symbolizer_code(symbolizer, function);
	if (!walk.code)
		return "no file that was found holds its code; give --sysroot the binary, or -k vmlinux";
	why_not = read_lines(&walk, lines);
	free(walk.code);
	return why_not;
}

void code_lines_free(code_line_vec *lines)
{
	vec_for_each(line, lines)
		free(line->text);
	vec_free(lines);
}
