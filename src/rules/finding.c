#include "rules/finding.h"

#include "base/clock.h"
#include "base/label.h"
#include "engine/wall_time.h"
#include "output/format.h"
#include "view/cell.h"

void finding_free(struct finding *finding)
{
	free(finding->subject);
	free(finding->text);
	free(finding->figures);
	culprit_free(&finding->culprit);
	suspects_free(&finding->suspects);
	free(finding);
}

static struct value text_value(const char *text)
{
	return text ? (struct value){ .text = text, .state = KNOWN } :
		      value_unknown(UNKNOWN_UNDEFINED);
}

static struct value number_if_positive(double number)
{
	return number > 0 ? value_of(number) : value_unknown(UNKNOWN_UNDEFINED);
}

char *finding_describe_culprit(const struct finding *finding)
{
	const struct culprit *culprit = &finding->culprit;
	const char *deed = finding->rule->culprit.text ?: "causes " SHARE_PLACEHOLDER " of it";
	const char *share = strstr(deed, SHARE_PLACEHOLDER);
	struct buffer out = { 0 };

	if (!culprit->name || (share && culprit->share == 0))
		return xstrdup("");
	if (culprit->pid)
		buffer_printf(&out, " %s (%d) ", culprit->name, culprit->pid);
	else if (culprit->count > 1)
		buffer_printf(&out, " %s (%zu processes) ", culprit->name, culprit->count);
	else
		buffer_printf(&out, " %s (short-lived) ", culprit->name);
	if (share)
		buffer_printf(&out, "%.*s%.0f%%", (int)(share - deed), deed, 100 * culprit->share);
	buffer_printf(&out, "%s.", share ? share + strlen(SHARE_PLACEHOLDER) : deed);
	return buffer_take(&out);
}

static void write_message(struct buffer *out, const struct finding *finding)
{
	AUTO_FREE char *culprit = finding_describe_culprit(finding);

	buffer_puts(out, finding->text);
	if (out->len && !strchr(".!?", out->data[out->len - 1]))
		buffer_putc(out, '.');
	buffer_puts(out, culprit);
}

static void write_clock(struct buffer *out, uint64_t wall_ns)
{
	AUTO_FREE char *time = wall_time_format(wall_ns);

	buffer_puts(out, strchr(time, ' ') + 1);
}

struct value finding_value(const struct finding *finding, enum finding_part part,
			   struct buffer *storage)
{
	struct report stamp;

	buffer_truncate(storage, 0);
	switch (part) {
	case FINDING_RULE:
		return text_value(finding->rule->name);
	case FINDING_SUBJECT:
		return text_value(finding->subject);
	case FINDING_SEVERITY:
		return text_value(severity_names[finding->rule->severity]);
	case FINDING_TEXT:
		return text_value(finding->text);
	case FINDING_FIGURES:
		return text_value(finding->figures);
	case FINDING_ADVICE:
		return text_value(finding->rule->advice ?: "");
	case FINDING_CULPRIT:
		return text_value(finding->culprit.name);
	case FINDING_CULPRIT_PID:
		return number_if_positive(finding->culprit.pid);
	case FINDING_CULPRIT_PCT:
		return number_if_positive(100 * finding->culprit.share);
	case FINDING_DURATION:
		return (struct value){ { (double)(finding->last_ns - finding->first_ns) /
					 NS_PER_SECOND },
				       KNOWN,
				       finding->began_earlier ? MARK_PARTIAL : 0 };
	case FINDING_SINCE:
		report_set_time(&stamp, finding->first_wall_ns);
		buffer_puts(storage, stamp.time);
		break;
	case FINDING_MESSAGE:
		write_message(storage, finding);
		break;
	case FINDING_BEGAN:
		write_clock(storage, finding->first_wall_ns);
		break;
	case FINDING_ENDED:
		if (finding->has_ended)
			write_clock(storage, finding_last_wall_ns(finding));
		break;
	case FINDING_RANK:
	case FINDING_PARTS:
		return value_unknown(UNKNOWN_INAPPLICABLE);
	}
	return text_value(buffer_text(storage));
}

char *finding_describe_time(const struct finding *finding)
{
	AUTO_FREE char *began = wall_time_format(finding->first_wall_ns);
	struct value duration = value_of((double)(finding->last_ns - finding->first_ns));

	return xasprintf("from %s%s, for %s%s", began, finding->began_earlier ? " or earlier" : "",
			 cell_format(duration, UNIT_NANOSECONDS).text,
			 finding->holds && !finding->has_ended ? " so far" : "");
}

int finding_compare(const void *first, const void *second)
{
	const struct finding *a = *(struct finding *const *)first,
			     *b = *(struct finding *const *)second;

	return COMPARE(b->rule->severity, a->rule->severity) ?:
		       COMPARE(a->rule_index, b->rule_index) ?:
							       COMPARE(a->number, b->number);
}

static void update_rows(const findings *list, struct frame *frame)
{
	struct rows *rows = &frame->rows[ROWS_FINDING];

	rows_begin_sample(rows);
	vec_for_each(finding, list) {
		struct row *row =
			rows_find(rows, (*finding)->number) ?: rows_add(rows, (*finding)->number);

		rows_mark_changed(rows, row_slot(rows, row));
		row->interval_ns = frame->interval_ns;
		row->ran = true;
	}
	rows_for_each(row, rows) {
		if (!row->ran)
			rows_remove(rows, row);
	}
}

static void fill_series(struct series *series, const findings *list, const struct frame *frame)
{
	const struct rows *rows = &frame->rows[ROWS_FINDING];
	const struct event_spec *spec = series->need.event->spec;
	AUTO_BUFFER struct buffer storage = { 0 };

	series->owns_labels = spec->unit == UNIT_TEXT;
	vec_grow(&series->values, rows->slots.len);
	for (size_t i = 0; i < list->len; i++) {
		struct value *cell =
			&series->values.at[row_slot(rows, rows_find(rows, list->at[i]->number))];
		struct value value = event_is_duration(series->need.event) ?
					     value_of((double)frame->interval_ns / NS_PER_SECOND) :
				     spec->part == FINDING_RANK ?
					     value_of((double)i + 1) :
					     finding_value(list->at[i], spec->part, &storage);

		if (series->owns_labels) {
			cell->text = label_replace_text(cell->text, value.text);
			value.text = cell->text;
		}
		*cell = value;
	}
}

void findings_fill_frame(const findings *list, struct frame *frame)
{
	update_rows(list, frame);
	vec_for_each(series, &frame->series) {
		if ((*series)->need.kind == ROWS_FINDING)
			fill_series(*series, list, frame);
	}
}
