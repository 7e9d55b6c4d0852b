#include "rules/blame.h"

#include "base/clock.h"
#include "base/paths.h"
#include "engine/origin.h"

/* A culprit has at least the first share of the total, and all others together at most the second.
 */
#define LEAST_SHARE 0.5
#define MOST_FOR_OTHERS 0.4
/* One that has been named is held to less, by this much, so that it does not come and go. */
#define HYSTERESIS 0.1
/* A burst of writes reaches the disk seconds after it was made. */
#define FADING_SECONDS 5.0
#define NEGLIGIBLE_SHARE 1e-6

struct suspect {
	uint64_t id;
	pid_t pid; /* 0 for an exited group */
	char *name;
	double amount;
};

static bool compile_event(struct query *query, struct engine *engine, enum row_kind kind,
			  const char *name, struct error *error)
{
	struct formula formula = { (char *)name, { .source = "built in", .is_sealed = true } };

	return query_compile_event(query, engine, kind, &formula, error);
}

static bool compile_amount(struct query *query, struct engine *engine, enum row_kind kind,
			   const struct formula *formula, struct error *error)
{
	return !formula->text || query_compile_number(query, engine, kind, formula, NULL,
						      "expected a number, not a text", error);
}

static bool has_own_process(const struct engine *engine, enum row_kind kind)
{
	return event_origin(events_find_builtin(&engine->events, "pid"), kind, &engine->target);
}

bool blame_compile(struct blame *blame, struct engine *engine, const struct rule *rule,
		   struct error *error)
{
	const struct row_kind_spec *kind = &row_kinds[rule->rows];
	bool has_members = kind->by && row_kind_is_task(kind->parts);
	enum row_kind tasks = has_members ? kind->parts : ROWS_PROCESS;
	enum row_kind named = rule->blame.text ? ROWS_PROCESS : rule->rows;

	if (!rule->blame.text && !has_own_process(engine, rule->rows))
		return true;
	if (!compile_event(&blame->pid, engine, named, "pid", error) ||
	    !compile_event(&blame->comm, engine, named, "comm", error))
		return false;
	if (!rule->blame.text)
		return true;
	if (has_members &&
	    (!compile_event(&blame->group, engine, rule->rows, kind->keys[0], error) ||
	     !compile_event(&blame->membership, engine, tasks, kind->by, error)))
		return false;
	return compile_amount(&blame->amount, engine, tasks, &rule->blame, error) &&
	       compile_amount(&blame->total, engine, rule->rows, &rule->total, error) &&
	       (!rule->blames_parent ||
		compile_event(&blame->parent, engine, ROWS_PROCESS, "ppid", error));
}

void culprit_free(struct culprit *culprit)
{
	free(culprit->name);
	*culprit = (struct culprit){ 0 };
}

void suspects_free(struct suspects *suspects)
{
	vec_for_each(suspect, &suspects->all)
		free(suspect->name);
	vec_free(&suspects->all);
	idmap_free(&suspects->index_by_id);
	suspects->total = 0;
}

/* One finding's pass over the tasks. */
struct pass {
	const struct blame *blame;
	const struct frame *frame;
	struct value group;
	struct idmap slot_by_pid; /* if parents are blamed */
	struct suspects *suspects;
};

static bool is_member(const struct pass *pass, uint32_t slot)
{
	const struct blame *blame = pass->blame;
	struct value own;

	if (!blame->membership.program)
		return true;
	own = query_evaluate(&blame->membership, pass->frame, slot);
	if (own.state != KNOWN || pass->group.state != KNOWN)
		return false;
	if (blame->membership.program->unit != UNIT_TEXT)
		return own.number == pass->group.number;
	return row_kind_is(blame->group.kind, KIND_NESTED) ?
		       path_is_within(own.text, pass->group.text) :
		       strcmp(own.text, pass->group.text) == 0;
}

/* The slot of the process that answers for a task, or NO_INDEX. */
static uint32_t process_for(const struct pass *pass, const struct rows *tasks,
			    const struct row *task)
{
	const struct blame *blame = pass->blame;
	uint32_t slot = blame->amount.kind == ROWS_THREAD ? task->parent : row_slot(tasks, task);
	struct value parent;

	if (!blame->parent.program)
		return slot;
	parent = query_evaluate(&blame->parent, pass->frame, slot);
	return parent.state == KNOWN ? idmap_get(&pass->slot_by_pid, (uint64_t)parent.number) :
				       NO_INDEX;
}

/* What no process answers for goes to one suspect with no name. */
static void charge(struct pass *pass, uint32_t slot, double amount)
{
	struct suspects *suspects = pass->suspects;
	struct value pid = { 0 }, name = { 0 };
	uint64_t id = 0;
	uint32_t index;

	if (slot != NO_INDEX) {
		pid = query_evaluate(&pass->blame->pid, pass->frame, slot);
		name = query_evaluate(&pass->blame->comm, pass->frame, slot);
		id = pass->frame->rows[ROWS_PROCESS].slots.at[slot].serial;
	}
	index = idmap_get(&suspects->index_by_id, id);
	if (index == NO_INDEX) {
		index = suspects->all.len;
		idmap_put(&suspects->index_by_id, id, index);
		vec_push(&suspects->all,
			 (struct suspect){ id, pid.state == KNOWN ? (pid_t)pid.number : 0 });
	}
	if (name.state == KNOWN)
		string_replace(&suspects->all.at[index].name, name.text);
	suspects->all.at[index].amount += amount;
}

static void fade(struct suspects *suspects, double seconds)
{
	double factor = exp(-seconds / FADING_SECONDS), largest = 0;

	suspects->total *= factor;
	vec_for_each(suspect, &suspects->all) {
		suspect->amount *= factor;
		largest = fmax(largest, fabs(suspect->amount));
	}
	for (size_t index = suspects->all.len; index-- > 0;) {
		struct suspect *suspect = &suspects->all.at[index];

		if (fabs(suspect->amount) > NEGLIGIBLE_SHARE * fmax(largest, suspects->total))
			continue;
		idmap_remove(&suspects->index_by_id, suspect->id);
		free(suspect->name);
		vec_swap_remove(&suspects->all, index);
		if (index < suspects->all.len)
			idmap_put(&suspects->index_by_id, suspect->id, index);
	}
}

/* Returns whether the amount of every member is known. */
static bool charge_members(struct pass *pass, double seconds)
{
	const struct rows *tasks = &pass->frame->rows[pass->blame->amount.kind];
	const struct rows *processes = &pass->frame->rows[ROWS_PROCESS];
	bool knows_all = !tasks->incomplete;

	rows_for_each(process, processes) {
		if (pass->blame->parent.program)
			idmap_put(&pass->slot_by_pid, process->id, row_slot(processes, process));
	}
	rows_for_each(task, tasks) {
		uint32_t slot = row_slot(tasks, task);
		struct value amount = query_evaluate(&pass->blame->amount, pass->frame, slot);

		if ((amount.state == KNOWN && amount.number == 0) || !is_member(pass, slot))
			continue;
		if (amount.state == KNOWN)
			charge(pass, process_for(pass, tasks, task), amount.number * seconds);
		knows_all &= !value_state_is_failure(amount.state);
	}
	idmap_free(&pass->slot_by_pid);
	return knows_all;
}

/* The largest process, or the largest sum of those with one name. Its `share` is that amount. */
static struct culprit find_largest(const struct suspects *suspects, bool by_name)
{
	AUTO_FREE struct culprit *sums = xcalloc(suspects->all.len + 1, sizeof(*sums));
	struct idmap index_by_id = { 0 };
	struct culprit largest = { 0 };

	vec_for_each(suspect, &suspects->all) {
		uint64_t id = by_name ? id_of_text(suspect->name ?: "") : suspect->id;
		struct culprit *sum;

		if (!suspect->name || suspect->amount <= 0)
			continue;
		if (idmap_get(&index_by_id, id) == NO_INDEX)
			idmap_put(&index_by_id, id, suspect - suspects->all.at);
		sum = &sums[idmap_get(&index_by_id, id)];
		*sum = (struct culprit){ suspect->name, by_name ? 0 : suspect->pid,
					 sum->count + (suspect->pid != 0),
					 sum->share + suspect->amount };
		largest = sum->share > largest.share ? *sum : largest;
	}
	idmap_free(&index_by_id);
	return largest;
}

/*
 * A process's I/O is not told apart by disk, so its own amount proves little. It is named only if
 * the others could not account for the total without it.
 */
static struct culprit single_out(const struct suspects *suspects, bool has_total,
				 const struct culprit *before)
{
	double sum = 0, total;

	vec_for_each(suspect, &suspects->all)
		sum += fmax(suspect->amount, 0);
	total = has_total ? suspects->total : sum;
	for (int by_name = false; total > 0 && by_name <= true; by_name++) {
		struct culprit largest = find_largest(suspects, by_name);
		bool was_named = largest.name && before->name && largest.pid == before->pid &&
				 strcmp(largest.name, before->name) == 0;
		double leeway = was_named ? HYSTERESIS : 0;

		if (largest.share >= (LEAST_SHARE - leeway) * total &&
		    sum - largest.share <= (MOST_FOR_OTHERS + leeway) * total)
			return (struct culprit){ xstrdup(largest.name), largest.pid, largest.count,
						 largest.share / fmax(total, sum) };
	}
	return (struct culprit){ 0 };
}

static void name_own_process(const struct blame *blame, const struct frame *frame, uint32_t slot,
			     struct culprit *culprit)
{
	struct value pid = query_evaluate(&blame->pid, frame, slot);
	struct value name = query_evaluate(&blame->comm, frame, slot);

	culprit_free(culprit);
	if (pid.state == KNOWN && name.state == KNOWN)
		*culprit = (struct culprit){ xstrdup(name.text), (pid_t)pid.number, 1 };
}

/* Then what the readable processes leave of it is the others'. Not so with one disk of several. */
static bool total_has_every_amount(const struct blame *blame)
{
	return blame->total.program &&
	       (blame->total.kind == ROWS_SYSTEM || blame->membership.program);
}

void blame_update(const struct blame *blame, const struct frame *frame, uint32_t subject_slot,
		  struct suspects *suspects, struct culprit *culprit)
{
	struct pass pass = { blame, frame, .suspects = suspects };
	double seconds = (double)frame->interval_ns / NS_PER_SECOND;
	struct value total = value_of(0);
	struct culprit found = { 0 };

	if (!blame->amount.program) {
		if (blame->pid.program)
			name_own_process(blame, frame, subject_slot, culprit);
		return;
	}
	if (blame->total.program)
		total = query_evaluate(&blame->total, frame, subject_slot);
	if (total.state != KNOWN)
		return;
	if (blame->group.program)
		pass.group = query_evaluate(&blame->group, frame, subject_slot);
	fade(suspects, seconds);
	suspects->total += total.number * seconds;
	if (charge_members(&pass, seconds) || total_has_every_amount(blame))
		found = single_out(suspects, blame->total.program, culprit);
	culprit_free(culprit);
	*culprit = found;
}
