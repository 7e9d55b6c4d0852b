#include "view/panes.h"

#include "base/nearest.h"

#include <fnmatch.h>

static bool matches_any(const strings *patterns, const char *name)
{
	vec_for_each(pattern, patterns) {
		if (fnmatch(*pattern, name, 0) == 0)
			return true;
	}
	return false;
}

bool pane_is_optional(const struct pane *pane, const char *column)
{
	return matches_any(&pane->optional, column);
}

bool pane_is_screen_only(const struct pane *pane, const char *column)
{
	return matches_any(&pane->screen_only, column);
}

bool pane_is_log_only(const struct pane *pane, const char *column)
{
	return matches_any(&pane->log_only, column);
}

bool group_is_screen_only(const struct event_group *group, const char *column)
{
	return matches_any(&group->screen_only, column);
}

static void pane_clear(struct pane *pane)
{
	free(pane->name);
	free(pane->description);
	column_specs_free(&pane->columns);
	strings_free(&pane->drop);
	strings_free(&pane->optional);
	strings_free(&pane->screen_only);
	strings_free(&pane->log_only);
	formula_free(&pane->idle);
	free(pane->short_name);
	free(pane->graph);
	formula_free(&pane->sort);
	formula_free(&pane->filter);
	column_specs_free(&pane->stack);
	formula_free(&pane->main);
	figures_free(&pane->figures);
	free(pane->title);
	free(pane->empty);
	free(pane->bar);
	free(pane->above);
}

static void key_clear(struct key_binding *binding)
{
	free(binding->description);
	strings_free(&binding->sort);
	formula_free(&binding->open);
	free(binding->hint);
	strings_free(&binding->hint_beside);
}

static void group_clear(struct event_group *group)
{
	free(group->name);
	free(group->description);
	column_specs_free(&group->columns);
	strings_free(&group->screen_only);
	free(group->bar);
}

struct pane *panes_lookup(const struct panes *panes, const char *name)
{
	uint32_t index = names_find_any_case(&panes->pane_names, name);

	return index == NO_INDEX ? NULL : panes->panes.at[index];
}

static struct event_group *find_group(const struct panes *panes, const char *name)
{
	uint32_t index = names_find_any_case(&panes->group_names, name);

	return index == NO_INDEX ? NULL : panes->groups.at[index];
}

struct pane *panes_define(struct panes *panes, const char *name, struct origin origin)
{
	struct pane *pane = panes_lookup(panes, name);

	if (!pane) {
		pane = NEW(struct pane);
		vec_push(&panes->panes, pane);
		names_add_any_case(&panes->pane_names, name);
	}
	pane_clear(pane);
	*pane = (struct pane){ .name = xstrdup(name), .origin = origin, .defined_in = panes };
	return pane;
}

struct event_group *panes_define_group(struct panes *panes, const char *name, struct origin origin)
{
	struct event_group *group = find_group(panes, name);

	if (!group) {
		group = NEW(struct event_group);
		vec_push(&panes->groups, group);
		names_add_any_case(&panes->group_names, name);
	}
	group_clear(group);
	*group = (struct event_group){ .name = xstrdup(name), .origin = origin };
	return group;
}

void panes_place_summary(struct panes *panes, const struct pane *summary)
{
	idmap_put(&panes->summary_by_pane, id_of_text_any_case(summary->above),
		  names_find_any_case(&panes->pane_names, summary->name));
}

const struct pane *panes_find_summary(const struct panes *panes, const char *name)
{
	uint32_t index = idmap_get(&panes->summary_by_pane, id_of_text_any_case(name));
	const struct pane *summary = index == NO_INDEX ? NULL : panes->panes.at[index];

	/* It may have been defined again since. */
	return summary && summary->above && strcasecmp(summary->above, name) == 0 ? summary : NULL;
}

const struct key_binding *panes_find_key(const struct panes *panes, int key)
{
	vec_for_each(binding, &panes->keys) {
		if (binding->key == key)
			return binding;
	}
	return NULL;
}

struct key_binding *panes_define_key(struct panes *panes, char key, struct origin origin)
{
	struct key_binding *binding = (struct key_binding *)panes_find_key(panes, key);

	if (!binding) {
		vec_push(&panes->keys, (struct key_binding){ 0 });
		binding = vec_last(&panes->keys);
	}
	key_clear(binding);
	*binding = (struct key_binding){ key, origin };
	return binding;
}

const struct pane *panes_find(const struct panes *panes, const char *name, struct error *error)
{
	const struct pane *found = panes_lookup(panes, name);
	struct nearest nearest = { .typed = name };
	AUTO_STRINGS strings names = { 0 };
	AUTO_FREE char *hint = NULL, *list = NULL;

	if (found)
		return found;
	vec_for_each(pane, &panes->panes) {
		nearest_offer(&nearest, (*pane)->name);
		if (!(*pane)->hidden)
			strings_add(&names, (*pane)->name);
	}
	hint = nearest_hint(&nearest);
	list = strings_join(&names, ", ");
	error_set(error, "unknown pane '%s'%s The panes are %s", name, *hint ? hint : ".", list);
	return NULL;
}

const struct event_group *panes_find_group(const struct panes *panes, const char *name)
{
	return find_group(panes, name);
}

const struct pane *panes_opened_by_key(const struct panes *panes, int key)
{
	const struct key_binding *binding = panes_find_key(panes, key);

	return binding && binding->open.text ? panes_lookup(panes, binding->open.text) : NULL;
}

char panes_key_for(const struct panes *panes, const struct pane *pane)
{
	vec_for_each(binding, &panes->keys) {
		if (binding->open.text && strcasecmp(binding->open.text, pane->name) == 0)
			return binding->key;
	}
	return 0;
}

void panes_free(struct panes *panes)
{
	vec_for_each(pane, &panes->panes) {
		pane_clear(*pane);
		free(*pane);
	}
	vec_free(&panes->panes);
	vec_for_each(group, &panes->groups) {
		group_clear(*group);
		free(*group);
	}
	vec_free(&panes->groups);
	vec_for_each(binding, &panes->keys)
		key_clear(binding);
	vec_free(&panes->keys);
	rule_list_free(&panes->rules);
	names_free(&panes->pane_names);
	names_free(&panes->group_names);
	idmap_free(&panes->summary_by_pane);
}
