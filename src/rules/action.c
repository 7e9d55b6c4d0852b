#include "rules/action.h"

#include "base/clock.h"
#include "base/privileges.h"
#include "base/safe_path.h"
#include "base/spawn.h"
#include "output/format.h"

#define BLANKS " \t\n"

struct action {
	const struct rule *rule;
	strings words;
	struct spawned running; /* zeroed if nothing does */
	uint64_t started_ns; /* 0 if it never has */
};

bool action_parse(const struct formula *run, strings *words, struct error *error)
{
	for (const char *at = run->text; *(at += strspn(at, BLANKS));) {
		AUTO_BUFFER struct buffer word = { 0 };

		while (*at && !strchr(BLANKS, *at)) {
			const char *closing = *at == '"' || *at == '\'' ? strchr(at + 1, *at) : at;

			if (!closing)
				return formula_fail(run, at - run->text, error,
						    "this quote is never closed");
			if (closing == at && strchr("|<>&;$`", *at))
				return formula_fail(run, at - run->text, error,
						    "no shell reads this; put it in quotes, or "
						    "write run = sh -c '...'");
			if (closing == at)
				buffer_putc(&word, *at);
			else
				buffer_add(&word, at + 1, closing - at - 1);
			at = closing + 1;
		}
		strings_add(words, buffer_text(&word));
	}
	return true;
}

/* Any file that changes the rule decides when its program starts, or what that reads. */
bool action_is_allowed(const struct rule *rule, struct error *error)
{
	bool is_allowed = !privileges_are_from_file() ||
			  fail(error, "this evtop has file capabilities; use a plain copy");

	vec_for_each(file, &rule->files)
		is_allowed = is_allowed && path_is_only_ours(*file, error);
	return is_allowed || fail(error, "%s:%u: run is ignored, since %s", rule->run.origin.source,
				  rule->run.origin.line, error->message);
}

void actions_add(struct actions *actions, const struct rule *rule)
{
	AUTO_ERROR struct error error = { 0 };
	struct action action = { rule };

	if (!rule->run.text)
		return;
	if (action_is_allowed(rule, &error) && action_parse(&rule->run, &action.words, &error)) {
		vec_push(&actions->all, action);
		return;
	}
	strings_free(&action.words);
	strings_add(&actions->warnings, error.message);
}

static void write_json(struct buffer *out, const struct finding *finding, const struct frame *frame)
{
	AUTO_BUFFER struct buffer storage = { 0 };
	struct report stamp;

	report_set_time(&stamp, frame->wall_time_ns);
	buffer_printf(out, "{\"time\":\"%s\",\"pane\":\"findings\"", stamp.time);
	for (enum finding_part part = 0; part <= FINDING_ADVICE; part++) {
		struct value value = finding_value(finding, part, &storage);

		buffer_printf(out, ",\"%s\":", finding_events[part].name);
		if (value.state != KNOWN)
			buffer_puts(out, "null");
		else if (finding_events[part].unit == UNIT_TEXT)
			format_json_string(out, value.text);
		else
			format_number(out, value.number);
	}
	buffer_puts(out, "}\n");
}

static void warn(struct actions *actions, const struct action *action, const struct error *error)
{
	if (error->message)
		vec_push(&actions->warnings, xasprintf("the rule %s: %s %s", action->rule->name,
						       action->words.at[0], error->message));
}

static bool may_start(const struct action *action, const struct frame *frame)
{
	return !action->running.pid &&
	       (!action->started_ns ||
		frame->time_ns - action->started_ns >= action->rule->run_every_ns);
}

/* A finding that begins too soon after another waits for its turn, for as long as it lasts. */
void actions_update(struct actions *actions, const findings *list, const struct frame *frame)
{
	vec_for_each(action, &actions->all) {
		AUTO_ERROR struct error error = { 0 };

		spawned_check(&action->running, &error);
		warn(actions, action, &error);
		error_clear(&error);
		vec_for_each(finding, list) {
			AUTO_BUFFER struct buffer json = { 0 };

			if ((*finding)->rule != action->rule || (*finding)->has_run ||
			    (*finding)->has_ended || !may_start(action, frame))
				continue;
			write_json(&json, *finding, frame);
			spawn(&action->running, &action->words, &json, action->rule->run_timeout_ns,
			      &error);
			warn(actions, action, &error);
			(*finding)->has_run = true;
			action->started_ns = frame->time_ns;
		}
	}
}

void actions_free(struct actions *actions)
{
	vec_for_each(action, &actions->all) {
		spawned_abandon(&action->running);
		strings_free(&action->words);
	}
	vec_free(&actions->all);
	strings_free(&actions->warnings);
}
