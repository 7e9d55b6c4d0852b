#include "metrics/catalogue.h"

#include "base/nearest.h"

#include <ctype.h>
#include <math.h>

struct metric *metric_new(const char *name)
{
	struct metric *metric = NEW(struct metric);

	metric->name = xstrdup(name);
	metric->scale = 1;
	return metric;
}

void metric_free(struct metric *metric)
{
	if (!metric)
		return;
	free(metric->name);
	free(metric->title);
	free(metric->description);
	formula_free(&metric->formula);
	formula_free(&metric->threshold);
	free(metric->unit);
	strings_free(&metric->groups);
	strings_free(&metric->loose_groups);
	free(metric->pmu);
	free(metric);
}

void metric_set_unit(struct metric *metric, const char *scale_unit)
{
	char *rest;
	double scale = strtod(scale_unit, &rest);
	/* strtod would find a number in "nanoseconds" and "inflight". */
	bool has_scale = rest != scale_unit && isfinite(scale);

	metric->scale = has_scale ? scale : 1;
	string_replace(&metric->unit, has_scale ? rest + strspn(rest, " ") : scale_unit);
}

bool metric_is_foreign(const struct metric *metric)
{
	return metric && metric->formula.origin.strictness == NAMES_FOREIGN;
}

static uint64_t id_ignoring_case(const char *name)
{
	AUTO_FREE char *lower = xstrdup(name);

	for (char *letter = lower; *letter; letter++)
		*letter = (char)tolower((unsigned char)*letter);
	return id_of_text(lower);
}

void catalogue_add(struct catalogue *catalogue, struct metric *metric)
{
	uint64_t id = id_ignoring_case(metric->name);

	metric->namesake = idmap_get(&catalogue->latest_by_name, id);
	idmap_put(&catalogue->latest_by_name, id, catalogue->metrics.len);
	vec_push(&catalogue->metrics, metric);
}

void catalogue_drop_latest(struct catalogue *catalogue)
{
	struct metric *metric = catalogue->metrics.at[--catalogue->metrics.len];

	idmap_put(&catalogue->latest_by_name, id_ignoring_case(metric->name), metric->namesake);
	metric_free(metric);
}

const char *catalogue_keep_source(struct catalogue *catalogue, const char *name)
{
	strings_add(&catalogue->sources, name);
	return *vec_last(&catalogue->sources);
}

void catalogue_free(struct catalogue *catalogue)
{
	vec_for_each(metric, &catalogue->metrics)
		metric_free(*metric);
	vec_free(&catalogue->metrics);
	idmap_free(&catalogue->latest_by_name);
	strings_free(&catalogue->sources);
}

static bool same_pmu(const struct metric *a, const struct metric *b)
{
	return a->pmu && b->pmu ? strcmp(a->pmu, b->pmu) == 0 : a->pmu == b->pmu;
}

const struct metric *catalogue_find(const struct catalogue *catalogue, const char *name,
				    const struct metric *referrer)
{
	uint32_t index = idmap_get(&catalogue->latest_by_name, id_ignoring_case(name));
	const struct metric *best = NULL;
	int best_score = -1;

	while (index != NO_INDEX) {
		const struct metric *metric = catalogue->metrics.at[index];
		int score = 4 * (strcmp(metric->name, name) == 0);

		if (referrer)
			score += 2 * (metric_is_foreign(metric) == metric_is_foreign(referrer)) +
				 same_pmu(metric, referrer);
		if (score > best_score && strcasecmp(metric->name, name) == 0) {
			best = metric;
			best_score = score;
		}
		index = metric->namesake;
	}
	return best;
}

bool catalogue_is_current(const struct catalogue *catalogue, const struct metric *metric)
{
	/* A hybrid processor's tables define a name once for each kind of core. */
	return catalogue_find(catalogue, metric->name, metric->pmu ? metric : NULL) == metric;
}

void catalogue_find_group(const struct catalogue *catalogue, const char *group, metric_list *out)
{
	vec_for_each(metric, &catalogue->metrics) {
		vec_for_each(name, &(*metric)->groups) {
			if (strcasecmp(*name, group) == 0 &&
			    catalogue_is_current(catalogue, *metric))
				vec_push(out, *metric);
		}
	}
}

void catalogue_list_groups(const struct catalogue *catalogue, strings *names)
{
	vec_for_each(metric, &catalogue->metrics) {
		if (!catalogue_is_current(catalogue, *metric))
			continue;
		vec_for_each(name, &(*metric)->groups)
			strings_add_once(names, *name);
	}
}

void catalogue_suggest_metric(const struct catalogue *catalogue, struct nearest *nearest)
{
	vec_for_each(metric, &catalogue->metrics)
		nearest_offer(nearest, (*metric)->name);
}

void catalogue_suggest_group(const struct catalogue *catalogue, struct nearest *nearest)
{
	vec_for_each(metric, &catalogue->metrics) {
		vec_for_each(name, &(*metric)->groups)
			nearest_offer(nearest, *name);
	}
}
