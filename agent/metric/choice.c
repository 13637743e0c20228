// SPDX-License-Identifier: GPL-2.0
#include "base/text.h"
#include "metric/choice.h"

static int choose_in(struct metric_menu *menu, int part, const char *name, struct error *err)
{
	const struct metric_part *where = part == METRIC_WHOLE ? NULL : &menu->parts.at[part];
	struct metric_choice choice = { metric_bind(where ? where->set : menu->whole, name, err),
					part, NULL };

	if (!choice.metric)
		return err->code;
	vec_for_each(old, &menu->chosen)
		if (old->metric == choice.metric)
			return 0;
	choice.title = where ? mem_printf("%s/%s/", where->name, name) : mem_strdup(name);
	vec_push(&menu->chosen, choice);
	return 0;
}

static int choose_in_parts(struct metric_menu *menu, const char *name, struct warnings *warnings,
			   struct error *err)
{
	struct warnings lacks = {};
	int result = -ENODEV;

	for (size_t i = 0; i < menu->parts.len && (!result || result == -ENODEV); i++) {
		int ret = choose_in(menu, (int)i, name, err);

		if (ret == -ENODEV)
			warn(&lacks, "%s has no %s: %s", menu->parts.at[i].name, name, err->cause);
		else
			result = ret;
	}
	for (size_t i = 0; !result && i < lacks.texts.len; i++)
		warn(warnings, "%s", lacks.texts.at[i]);
	warnings_free(&lacks);
	return result;
}

static int choose_metric(struct metric_menu *menu, const char *name, struct warnings *warnings,
			 struct error *err)
{
	int ret = menu->parts_first ? choose_in_parts(menu, name, warnings, err) : -ENODEV;

	if (ret == -ENODEV)
		ret = choose_in(menu, METRIC_WHOLE, name, err);
	return ret != -ENODEV || menu->parts_first ? ret :
						     choose_in_parts(menu, name, warnings, err);
}

static int choose_word(struct metric_menu *menu, const char *word, struct warnings *warnings,
		       struct error *err)
{
	name_vec names = {};
	bool is_group, any = false;
	int ret = metric_set_expand(menu->whole, word, &names, &is_group, err);

	for (size_t i = 0; i < names.len && (!ret || ret == -ENODEV); i++) {
		ret = choose_metric(menu, names.at[i], warnings, err);
		any |= !ret;
	}
	if (ret == -ENODEV && !any)
		error_prefix(err,
			     is_group ? "cannot work out any metric of the group %s, such as %s" :
					"cannot work out %s%.0s",
			     word, *vec_last(&names));
	vec_free(&names);
	return ret == -ENODEV && any ? 0 : ret;
}

int metric_choose(struct metric_menu *menu, const char *list, struct warnings *warnings,
		  struct error *err)
{
	string_vec words = {};
	int ret;

	text_split(list, ",", &words);
	ret = words.len ? 0 : choose_word(menu, list, warnings, err);
	vec_for_each(word, &words)
		ret = ret ?: choose_word(menu, *word, warnings, err);
	string_vec_free(&words);
	return ret;
}

void metric_menu_truncate(struct metric_menu *menu, size_t count)
{
	while (menu->chosen.len > count)
		free(menu->chosen.at[--menu->chosen.len].title);
}

void metric_menu_free(struct metric_menu *menu)
{
	metric_menu_truncate(menu, 0);
	vec_free(&menu->chosen);
	vec_free(&menu->parts);
}
