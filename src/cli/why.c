#include "cli/why.h"

#include "cli/status.h"
#include "rules/rules.h"

#define INDENT 10
#define USUAL_WIDTH 100

static void write_paragraph(struct buffer *out, const char *label, const char *text, size_t width)
{
	AUTO_STRINGS strings lines = { 0 };
	AUTO_BUFFER struct buffer printable = { 0 };

	text_printable(&printable, text, SIZE_MAX);
	text_wrap(&lines, buffer_text(&printable), width);
	for (size_t i = 0; *text && i < lines.len; i++)
		buffer_printf(out, "%-*s%s\n", INDENT, i ? "" : label, lines.at[i]);
}

/* The finding's own line is never wrapped, so that grep finds all of it. */
static void write_finding(struct buffer *out, const struct finding *finding, size_t width)
{
	AUTO_BUFFER struct buffer storage = { 0 };
	AUTO_FREE char *time = finding_describe_time(finding);
	AUTO_FREE char *rule = xasprintf("%s, %s", finding->rule->name, time);

	buffer_printf(out, "%-*s", INDENT, severity_names[finding->rule->severity]);
	text_printable(out, finding_value(finding, FINDING_MESSAGE, &storage).text, SIZE_MAX);
	buffer_putc(out, '\n');
	write_paragraph(out, "  rule", rule, width);
	write_paragraph(out, "  figures", finding->figures, width);
	write_paragraph(out, "  try", finding->rule->advice ?: "", width);
}

static void why_write(struct buffer *out, struct report *report, const logged_tables *list)
{
	const struct table *table = list->at->table;

	if (report->label) {
		buffer_printf(out, "%-*s", INDENT, LABEL_FIELD);
		text_printable(out, report->label, SIZE_MAX);
		buffer_putc(out, '\n');
	}
	for (size_t position = 0; position < table->order.len; position++) {
		buffer_puts(out, position ? "\n" : "");
		write_finding(out, rules_find(rules_of(table->engine), table_row(table, position)),
			      MAX(report->width ?: USUAL_WIDTH, 2 * INDENT) - INDENT);
	}
	if (!table->order.len)
		buffer_puts(out, rules_have_looked_enough(rules_of(table->engine)) ?
					 "No finding.\n" :
					 "No finding yet, but the look was too short to tell.\n");
}

const struct format why_format = { .name = "text", .has_one_table = true, .write = why_write };

static void conclude(struct logger *logger)
{
	struct engine *engine = logger->engine;
	AUTO_STRINGS strings obstacles = { 0 };

	rules_conclude(rules_of(engine), engine->timeline ? engine->timeline->start.wall_ns : 0);
	vec_for_each(logged, &logger->report.tables)
		table_update(logged->table);
	rules_add_obstacles(rules_of(engine), &obstacles);
	vec_for_each(obstacle, &obstacles)
		complain("%s", *obstacle);
}

void why_prepare(struct logger *logger)
{
	logger->conclude = conclude;
}

int why_status(const struct logger *logger)
{
	return logger->report.tables.at->table->order.len ? STATUS_FINDING : STATUS_OK;
}
