#include "engine/compile.h"

#include "base/nearest.h"
#include "engine/origin.h"
#include "metrics/compiler.h"

struct scope {
	struct engine *engine;
	enum row_kind kind;
	needs *needs;
};

static enum lookup find_event(void *context, const char *name, const char *pmu, bool is_sealed,
			      struct event_info *info, struct error *error)
{
	const struct scope *scope = context;
	const struct row_kind_spec *kind = &row_kinds[scope->kind];
	struct events *events = &scope->engine->events;
	const struct event *event;
	enum lookup lookup;

	/* On a group's rows, the kind's name means the event that they are grouped by. */
	if ((kind->flags & KIND_GROUP) && strcmp(name, kind->name) == 0)
		event = events_find_builtin(events, kind->by);
	else
		event = is_sealed ? events_find_builtin(events, name) : NULL;
	lookup = event ? LOOKUP_FOUND : events_resolve(events, name, pmu, &event, error);
	if (lookup == LOOKUP_FOUND) {
		*info = (struct event_info){
			.handle = event,
			.unit = event->spec->unit,
			.pmu_scale = event->spec->flags & EVENT_PMU_SCALE ? event->spec->scale : 1,
			.source_count = MAX(event->spec->source_count, 1),
		};
	}
	return lookup;
}

static bool has_event(void *context, const void *handle)
{
	const struct scope *scope = context;
	const struct event *event = handle;

	return !(scope->engine->compiles_frugally && (event->spec->flags & EVENT_HOT_PATH)) &&
	       event_exists_here(event);
}

static uint32_t use_event(void *context, const void *handle, bool whole_machine,
			  struct error *error)
{
	const struct scope *scope = context;
	struct need need = { handle, whole_machine ? ROWS_MACHINE : scope->kind };
	bool is_new = true;

	if (event_origin(need.event, need.kind, &scope->engine->target) == ROWS_NONE) {
		event_explain_refusal(need.event, need.kind, &scope->engine->target, error);
		return 0;
	}
	vec_for_each(earlier, scope->needs)
		is_new &= need_id(*earlier) != need_id(need);
	if (is_new)
		vec_push(scope->needs, need);
	return need_id(need);
}

static bool counts_cpus(const struct scope *scope, bool whole_machine)
{
	return whole_machine || row_kind_is_made_of(scope->kind, ROWS_CPU) ||
	       (scope->kind == ROWS_SYSTEM && !target_is_tasks(&scope->engine->target));
}

static bool is_whole_machine(const struct scope *scope)
{
	const struct target *target = &scope->engine->target;

	return scope->kind == ROWS_SYSTEM && !target_is_tasks(target) && !target->cpus;
}

/* The literals that describe the rows rather than the machine. */
static bool find_own_literal(const struct scope *scope, struct nearest *nearest, bool whole_machine,
			     struct value *value)
{
	const struct {
		const char *name;
		bool holds;
	} literals[] = {
		{ "#target_cpu", counts_cpus(scope, whole_machine) },
		{ "#target_cgroup", !whole_machine && (BIT(scope->kind) & ON_CGROUPS) },
		{ "#whole_machine", whole_machine || is_whole_machine(scope) },
	};

	array_for_each(literal, literals) {
		*value = value_of(literal->holds);
		if (strcasecmp(nearest->typed, literal->name) == 0)
			return true;
		nearest_offer(nearest, literal->name);
	}
	return false;
}

static bool find_literal(void *context, const char *name, bool whole_machine, struct value *value,
			 struct error *error)
{
	const struct scope *scope = context;
	struct constants *constants = scope->engine->events.constants;
	struct nearest nearest = { .typed = name };
	AUTO_STRINGS strings names = { 0 };
	AUTO_FREE char *hint = NULL;

	whole_machine |= scope->kind == ROWS_MACHINE;
	if (find_own_literal(scope, &nearest, whole_machine, value))
		return true;
	if (constants)
		constants->list(constants, &names);
	vec_for_each(known, &names) {
		if (strcasecmp(*known, name) != 0) {
			nearest_offer(&nearest, *known);
			continue;
		}
		*value = constants->value(constants, *known);
		/* The constant says if the CPUs are whole cores, but not if CPUs are counted. */
		if (strcmp(*known, "#core_wide") == 0 &&
		    (whole_machine || !counts_cpus(scope, false)))
			*value = value_of(whole_machine);
		/* A cgroup has a clock of its own, in any /proc. */
		if (strcmp(*known, "#cpu_clocks") == 0 && scope->kind == ROWS_CGROUP_TREE)
			*value = value_of(true);
		return true;
	}
	hint = nearest_hint(&nearest);
	return fail(error, "unknown literal '%s'%s", name, hint);
}

static bool cpuid_matches(void *context, const char *id)
{
	struct constants *constants = ((const struct scope *)context)->engine->events.constants;

	return constants && constants->cpuid_matches(constants, id);
}

static void suggest_event(void *context, struct nearest *nearest)
{
	const struct scope *scope = context;
	AUTO_STRINGS strings names = { 0 };

	events_enumerate(&scope->engine->events, &names);
	vec_for_each(name, &names)
		nearest_offer(nearest, *name);
}

static struct environment environment_of(struct scope *scope)
{
	return (struct environment){
		.catalogue = &scope->engine->catalogue,
		.context = scope,
		.variant = 1 + 2 * scope->kind + scope->engine->compiles_frugally,
		.find_event = find_event,
		.has_event = has_event,
		.use_event = use_event,
		.find_literal = find_literal,
		.cpuid_matches = cpuid_matches,
		.suggest_event = suggest_event,
	};
}

static bool keep(struct query *query, enum row_kind kind, struct program *program)
{
	query->kind = kind;
	query->program = program;
	if (program)
		query_study_idle_rows(query);
	else
		query_free(query);
	return program;
}

bool query_compile(struct query *query, struct engine *engine, enum row_kind kind,
		   const struct formula *formula, const struct metric *owner, struct error *error)
{
	struct scope scope = { engine, kind, &query->needs };
	struct environment environment = environment_of(&scope);

	return keep(query, kind, compile(&environment, formula, owner, error));
}

bool query_compile_event(struct query *query, struct engine *engine, enum row_kind kind,
			 const struct formula *name, struct error *error)
{
	struct scope scope = { engine, kind, &query->needs };
	struct environment environment = environment_of(&scope);

	return keep(query, kind, compile_event(&environment, name, error));
}

bool query_compile_number(struct query *query, struct engine *engine, enum row_kind kind,
			  const struct formula *formula, const struct metric *owner,
			  const char *refusal, struct error *error)
{
	if (!query_compile(query, engine, kind, formula, owner, error))
		return false;
	if (query->program->unit != UNIT_TEXT)
		return true;
	query_free(query);
	return formula_fail(formula, 0, error, "%s", refusal);
}
