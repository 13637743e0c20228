// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/hash.h"
#include "collect/trigger_state.h"

/* Seeds the checksum. Raise it when the file's layout or meaning changes. */
#define STATE_VERSION 1

/* In the board's byte order, and rewritten in place. It fits one block. */
struct state_file {
	u64 checksum; /* of the rest */
	u64 saved_ns; /* CLOCK_REALTIME */
	struct trigger_budget budget;
	struct board_habits habits;
};

_Static_assert(sizeof(struct state_file) <= 4096, "one block");

bool trigger_budget_spend(struct trigger_budget *budget, const char *name)
{
	u32 key = (u32)hash_fnv(HASH_FNV_START, name, strlen(name));
	struct trigger_account *own = budget->accounts;

	array_for_each(account, budget->accounts)
		if (own->key != key && (account->key == key || account->debt_s < own->debt_s))
			own = account;
	if (own->key != key)
		*own = (struct trigger_account){ key, 0 };
	if (own->debt_s > (TRIGGER_BURST - 1) * TRIGGER_REFILL_S)
		return false;
	own->debt_s += TRIGGER_REFILL_S;
	return true;
}

bool trigger_budget_rest(struct trigger_budget *budget, u32 seconds)
{
	bool had_debt = false;

	array_for_each(account, budget->accounts) {
		had_debt |= account->debt_s;
		account->debt_s -= MIN(account->debt_s, seconds);
	}
	return had_debt;
}

/* The folder may be another user's, who could have put a link or a FIFO there. */
static int open_state(const char *folder, int flags)
{
	char *path = mem_printf("%s/.triggers", folder);
	int fd = open(path, flags | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0600);

	free(path);
	return fd;
}

static u64 checksum(const struct state_file *file)
{
	return hash_fnv(HASH_FNV_START + STATE_VERSION, (const char *)file + sizeof(file->checksum),
			sizeof(*file) - sizeof(file->checksum));
}

void trigger_state_save(const char *folder, const struct trigger_budget *budget,
			const struct board_habits *habits)
{
	struct state_file file = { 0, clock_ns(CLOCK_REALTIME), *budget, *habits };
	int fd = open_state(folder, O_WRONLY | O_CREAT);

	if (fd < 0)
		return;
	file.checksum = checksum(&file);
	if (file_write(fd, &file, sizeof(file)))
		fdatasync(fd);
	close(fd);
}

void trigger_state_load(const char *folder, struct trigger_budget *budget,
			struct board_habits *habits)
{
	u64 now_ns = clock_ns(CLOCK_REALTIME);
	int fd = open_state(folder, O_RDONLY);
	struct state_file file;

	if (fd < 0)
		return;
	if (file_read_at(fd, &file, sizeof(file), 0) && file.checksum == checksum(&file)) {
		*budget = file.budget;
		*habits = file.habits;
		array_for_each(process, habits->processes)
			process->name[PROCESS_NAME_BYTES - 1] = '\0';
		if (file.saved_ns >= EARLIEST_DATE_NS && now_ns > file.saved_ns)
			trigger_budget_rest(budget, (now_ns - file.saved_ns) / NS_PER_S);
	}
	close(fd);
}
