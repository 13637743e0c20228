// SPDX-License-Identifier: GPL-2.0
#include <elf.h>
#include <string.h>

#include "unwind/arm_text.h"
#include "unwind/rulebook.h"

#define MAX_RULINGS 16384
#define OPEN_FILES 16
/* How many words on either side of an address are looked at to tell ARM from Thumb. */
#define NEAR_WORDS 6
#define FAR_WORDS 40

struct place {
	u64 offset; /* with any Thumb bit */
	u32 image;
	u16 is_return;
	u16 mode_unknown;
};

/* Thousands of places share a few hundred rules. */
struct page {
	struct place place;
	u32 rule;
	bool follows_call;
	bool has_thumb;
};

struct open_file {
	u32 image;
	struct code *code;
};

struct rulebook {
	struct images *images;
	struct table pages;
	struct table rules;
	struct ruling answer;
	struct open_file files[OPEN_FILES];
	unsigned int next_file;
};

struct rulebook *rulebook_new(struct images *images)
{
	struct rulebook *book = mem_new(struct rulebook);

	book->images = images;
	table_init(&book->pages, sizeof(struct place), sizeof(struct page));
	table_init(&book->rules, sizeof(struct unwind_rule), sizeof(struct unwind_rule));
	return book;
}

void rulebook_close_files(struct rulebook *book)
{
	array_for_each(file, book->files) {
		code_close(file->code);
		*file = (struct open_file){};
	}
}

void rulebook_free(struct rulebook *book)
{
	rulebook_close_files(book);
	table_free(&book->pages);
	table_free(&book->rules);
	free(book);
}

static struct code *open_code(struct rulebook *book, u32 pid, const struct mapping *mapping)
{
	struct open_file *file;
	int fd;

	array_for_each(open, book->files)
		if (open->image == mapping->image)
			return open->code;
	fd = images_open(book->images, pid, mapping);
	if (fd < 0)
		return NULL;
	file = &book->files[book->next_file++ % OPEN_FILES];
	code_close(file->code);
	*file = (struct open_file){ mapping->image, code_open(fd) };
	return file->code;
}

static const struct unwind_arch *arch_of(const struct code *code)
{
	static const struct unwind_arch *const known[] = { &unwind_arm, &unwind_arm64,
							   &unwind_powerpc, &unwind_x86_64 };

	array_for_each(arch, known)
		if ((*arch)->machine == code_elf(code)->machine)
			return *arch;
	return NULL;
}

/*
 * perf's samples lack the status register. Most ARM instructions have the condition "always" in
 * their top four bits, or are branches, NEON or preloads; about one in five Thumb pairs looks so.
 * Returns the percentage of such words around @address, the nearer counting for more.
 */
static int arm_likeness(struct code *code, u64 address, int reach)
{
	int weight = 0, arm_weight = 0;
	struct arm_text text;

	if (!arm_text_open(&text, code, address))
		return 50;
	for (int i = -reach; i <= reach; i++) {
		int nearness = reach + 1 - abs(i);
		u32 word = arm_text_word(&text, (u32)address + (u32)(4 * i));

		if (word == ARM_NO_WORD || !(word >> 20))
			continue;
		weight += nearness;
		if (word >> 28 == 0xe || (word >> 24 >= 0xf2 && word >> 24 <= 0xf5) ||
		    (word >> 24 & 0xf) == 0xa)
			arm_weight += nearness;
	}
	return weight ? 100 * arm_weight / weight : 50;
}

/* Where the words nearby are mixed, code that is read in the wrong mode seldom leads to a return. */
static struct unwind_rule rule_in_likely_mode(struct code *code, u64 address)
{
	int likeness = address % 4 ? 0 : arm_likeness(code, address, NEAR_WORDS);
	struct unwind_rule arm, thumb;

	if (likeness < 20 || likeness > 80)
		return unwind_arm.find_rule(code, address | (likeness < 20), false);
	arm = unwind_arm.find_rule(code, address, false);
	thumb = unwind_arm.find_rule(code, address | 1, false);
	if (arm.kind == RULE_UNKNOWN || thumb.kind == RULE_UNKNOWN)
		return arm.kind == RULE_UNKNOWN ? thumb : arm;
	if (arm.kind == thumb.kind && arm.base == thumb.base &&
	    arm.cfa_offset == thumb.cfa_offset && !memcmp(&arm.pc, &thumb.pc, sizeof(arm.pc)))
		return arm;
	likeness = arm_likeness(code, address, FAR_WORDS);
	return likeness > 60 ? arm : likeness < 30 ? thumb : (struct unwind_rule){};
}

static void work_out(struct code *code, const struct place *place, struct ruling *ruling)
{
	const struct unwind_arch *arch = arch_of(code);
	u64 address;

	*ruling = (struct ruling){ .readable = true, .has_thumb = arch == &unwind_arm };
	/* A call that never returns may be a segment's last instruction. */
	if (!arch ||
	    !elf_code_address(code_elf(code), place->offset - 2 * place->is_return, &address))
		return;
	address += 2 * place->is_return;
	if (ruling->has_thumb && place->mode_unknown) {
		ruling->rule = rule_in_likely_mode(code, address);
		return;
	}
	ruling->follows_call = place->is_return && arch->is_return_address(code, address);
	if (ruling->follows_call || !place->is_return)
		ruling->rule = arch->find_rule(code, address, place->is_return);
}

static void note_down(struct rulebook *book, const struct place *place, const struct ruling *ruling)
{
	struct page *page;

	if (book->pages.len == MAX_RULINGS) {
		table_clear(&book->pages);
		table_clear(&book->rules);
	}
	page = table_entry(&book->pages, place);
	page->rule = table_add(&book->rules, &ruling->rule);
	page->follows_call = ruling->follows_call;
	page->has_thumb = ruling->has_thumb;
}

static const struct ruling *recall(struct rulebook *book, const struct page *page)
{
	book->answer.rule = *(const struct unwind_rule *)table_at(&book->rules, page->rule);
	book->answer.readable = true;
	book->answer.follows_call = page->follows_call;
	book->answer.has_thumb = page->has_thumb;
	return &book->answer;
}

const struct ruling *rulebook_ask(struct rulebook *book, struct mapping *mapping,
				  const struct question *question)
{
	static const struct ruling unreadable;
	struct place place = {
		.offset = question->address - mapping->start + mapping->offset,
		.image = images_number(book->images, question->pid, mapping, question->word_bytes),
		.is_return = question->is_return,
		.mode_unknown = question->mode_unknown,
	};
	u32 number = table_find(&book->pages, &place);
	struct code *code;

	if (number != TABLE_ABSENT)
		return recall(book, table_at(&book->pages, number));
	code = place.image == IMAGE_UNREADABLE ? NULL : open_code(book, question->pid, mapping);
	if (!code)
		return &unreadable;
	work_out(code, &place, &book->answer);
	note_down(book, &place, &book->answer);
	return &book->answer;
}
