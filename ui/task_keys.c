#include "ui/task_keys.h"

#include "ui/prompt.h"

#include <signal.h>

#define MAX_NAMED 3

void toggle_tag(struct state *state, int unused)
{
	struct chosen_task task;

	if (!state_chosen_task(state, &task))
		return;
	tags_toggle(&state->tags, task);
	grid_move_cursor(state_grid(state), 1);
}

void clear_tags(struct state *state, int unused)
{
	if (!state->tags.len)
		state_set_message(state, "nothing is tagged; x tags the chosen process");
	state->tags.len = 0;
}

/* Fills an empty list, or sets the message. Threads of one process may stand for it once. */
static bool choose_tasks(struct state *state, bool whole_processes, chosen_tasks *out)
{
	struct idmap taken = { 0 };
	chosen_tasks all = state->tags;
	struct chosen_task only;

	if (!all.len && !state_chosen_task(state, &only))
		return false;
	all = all.len ? all : (chosen_tasks){ &only, 1 };
	vec_for_each(task, &all) {
		if (whole_processes && idmap_get(&taken, task->process.id) != NO_INDEX)
			continue;
		idmap_put(&taken, task->process.id, 0);
		vec_push(out, *task);
		vec_last(out)->own = whole_processes ? task->process : task->own;
	}
	idmap_free(&taken);
	return true;
}

static char *describe(const chosen_tasks *tasks)
{
	AUTO_STRINGS strings names = { 0 };
	AUTO_FREE char *list = NULL;

	if (tasks->len == 1)
		return xasprintf("%d (%s)", tasks->at->own.id, tasks->at->name);
	vec_for_each(task, tasks)
		strings_add_once(&names, task->name);
	list = strings_join(&(strings){ names.at, MIN(names.len, MAX_NAMED) }, ", ");
	return xasprintf("%zu tagged (%s%s)", tasks->len, list,
			 names.len > MAX_NAMED ? " and others" : "");
}

typedef bool task_action(const struct task_control *control, struct task_ref task, int *argument,
			 struct error *error);

/* One that fails does not stop the rest. `argument` comes back as the last action left it. */
static bool act_on_all(const struct state *state, const chosen_tasks *tasks, task_action *act,
		       int *argument, struct error *error)
{
	const int given = *argument;
	size_t failures = 0;

	vec_for_each(task, tasks) {
		*argument = given;
		failures += !act(&state->settings->control, task->own, argument, error);
	}
	if (failures && tasks->len > 1)
		error_set(error, "done for %zu of %zu; %s", tasks->len - failures, tasks->len,
			  error->message);
	return !failures;
}

static bool send_signal(const struct task_control *control, struct task_ref task, int *signal,
			struct error *error)
{
	return control->send_signal(control->context, task, *signal, error);
}

static bool set_nice(const struct task_control *control, struct task_ref task, int *nice,
		     struct error *error)
{
	return control->set_nice(control->context, task, nice, false, error);
}

static bool add_to_nice(const struct task_control *control, struct task_ref task, int *nice,
			struct error *error)
{
	return control->set_nice(control->context, task, nice, true, error);
}

/* With several tasks the prompt closes even after a failure, or Enter would act on some twice. */
static bool finish(struct state *state, const struct prompt *prompt, task_action *act, int argument,
		   struct error *error)
{
	if (act_on_all(state, &prompt->tasks, act, &argument, error))
		return true;
	if (prompt->tasks.len > 1)
		state_set_message(state, "%s", error->message);
	return prompt->tasks.len > 1;
}

static bool parse_signal(const char *text, int *signal, struct error *error)
{
	const char *name = strncasecmp(text, "SIG", 3) == 0 ? text + 3 : text;
	uint64_t number;

	for (*signal = 1; *signal < NSIG; ++*signal) {
		if ((sigabbrev_np(*signal) && strcasecmp(name, sigabbrev_np(*signal)) == 0) ||
		    (text_to_unsigned(text, 10, NSIG, &number) && number == (uint64_t)*signal))
			return true;
	}
	return fail(error, "'%s' is not a signal; try TERM, KILL, HUP, STOP, CONT or a number",
		    text);
}

static bool accept_signal(struct state *state, const struct prompt *prompt, struct error *error)
{
	int signal;

	return parse_signal(prompt->text.len ? prompt_text(prompt) : "TERM", &signal, error) &&
	       finish(state, prompt, send_signal, signal, error);
}

static bool accept_nice(struct state *state, const struct prompt *prompt, struct error *error)
{
	double nice;

	if (!text_to_double(prompt_text(prompt), &nice) || nice != trunc(nice) || nice < -20 ||
	    nice > 19)
		return fail(error, "a nice value is a whole number from -20 to 19");
	return finish(state, prompt, set_nice, (int)nice, error);
}

/* The tasks are fixed now, so the answer cannot reach whatever has the cursor or a pid by then. */
static void ask_about_tasks(struct state *state, const struct question *question, const char *verb,
			    const char *answers, bool whole_processes)
{
	AUTO_FREE char *whom = NULL, *label = NULL;
	chosen_tasks tasks = { 0 };

	if (!choose_tasks(state, whole_processes, &tasks))
		return;
	whom = describe(&tasks);
	label = xasprintf("%s %s? %s: ", verb, whom, answers);
	prompt_open(state, question, label, NULL)->tasks = tasks;
}

void ask_signal(struct state *state, int unused)
{
	static const struct question question = { accept_signal };

	ask_about_tasks(state, &question, "Signal", "Esc no, Enter TERM, or a name", true);
}

void ask_nice(struct state *state, int unused)
{
	static const struct question question = { accept_nice };

	ask_about_tasks(state, &question, "Renice", "Esc no, or -20 to 19", false);
}

void step_nice(struct state *state, int step)
{
	AUTO_ERROR struct error error = { 0 };
	AUTO_FREE char *whom = NULL;
	chosen_tasks tasks = { 0 };
	int nice = step;

	if (!choose_tasks(state, false, &tasks))
		return;
	whom = describe(&tasks);
	if (!act_on_all(state, &tasks, add_to_nice, &nice, &error))
		state_set_message(state, "%s", error.message);
	else if (tasks.len == 1)
		state_set_news(state, "%s now has nice %d", whom, nice);
	else
		state_set_news(state, "nice %+d for %s", step, whom);
	vec_free(&tasks);
}
