/* Prometheus's text format, for node_exporter's textfile collector. */
#include "output/format.h"
#include "output/namesakes.h"

#include <ctype.h>

/* Each process is a time series for good, so their number is always bounded. */
#define DEFAULT_TOP 50

/* A counter's sum since evtop first saw its row. */
struct running_total {
	uint32_t serial;
	double sum;
};

typedef VEC(struct running_total) running_totals;

struct exposition {
	VEC(running_totals) totals;
	struct idmap totals_by_column;
	strings names; /* of families */
	struct idmap name_by_column;
	VEC(namesakes) namesakes; /* as the report's tables */
};

/* All samples of one name must stand together, under one HELP and one TYPE. */
struct family {
	char *name;
	struct buffer text;
};

struct page {
	VEC(struct family) families;
	struct names names; /* of those */
	struct idmap written; /* a series may appear only once */
};

static const struct base_unit {
	const char *suffix;
	double factor;
} base_units[] = {
	[UNIT_PER_SECOND] = { "_per_second", 1 },
	[UNIT_BYTES] = { "_bytes", 1 },
	[UNIT_BYTES_PER_SECOND] = { "_bytes_per_second", 1 },
	[UNIT_NANOSECONDS] = { "_seconds", 1e-9 },
	[UNIT_SECONDS] = { "_seconds", 1 },
	[UNIT_PERCENT] = { "_ratio", 0.01 },
};

static bool is_counter(const struct column *column)
{
	return column->event && column->event->spec->type == EVENT_COUNTER;
}

static bool cut_suffix(struct buffer *name, const char *suffix)
{
	size_t length = strlen(suffix);
	bool has = name->len > length && strcmp(name->data + name->len - length, suffix) == 0;

	if (has)
		buffer_truncate(name, name->len - length);
	return has;
}

/* A `number` above 1 tells it from the names of other columns. */
static char *family_name(const struct column *column, unsigned int number)
{
	static const char *const reserved[] = { "_total", "_count", "_sum", "_bucket" };
	const char *suffix = base_units[column->unit].suffix;
	struct buffer name = { 0 };

	buffer_puts(&name, "evtop_");
	for (const unsigned char *letter = (const unsigned char *)column->name; *letter; letter++) {
		if (isascii(*letter) && isalnum(*letter))
			buffer_putc(&name, (char)tolower(*letter));
		else if (name.data[name.len - 1] != '_')
			buffer_putc(&name, '_');
	}
	cut_suffix(&name, "_");
	if (suffix)
		cut_suffix(&name, column->unit == UNIT_PERCENT ? "_pct" :
				  strstr(suffix, "_per_")      ? "_rate" :
								 suffix);
	if (number > 1)
		buffer_printf(&name, "_%u", number);
	buffer_puts(&name, suffix ?: "");
	array_for_each(ending, reserved) {
		if (!is_counter(column) && cut_suffix(&name, *ending))
			buffer_printf(&name, "%s_value", *ending);
	}
	buffer_puts(&name, is_counter(column) ? "_total" : "");
	return buffer_take(&name);
}

static void add_escaped(struct buffer *out, const char *text, const char *special)
{
	AUTO_BUFFER struct buffer plain = { 0 };

	format_plain_text(&plain, text, "\n");
	for (const char *byte = buffer_text(&plain); *byte; byte++) {
		if (strchr(special, *byte))
			buffer_putc(out, '\\');
		buffer_putc(out, *byte == '\n' ? 'n' : *byte);
	}
}

static struct family *family_for(struct page *page, const char *name, bool counts, const char *help)
{
	struct family *family;

	if (!names_add(&page->names, name))
		return &page->families.at[names_find(&page->names, name)];
	vec_push(&page->families, (struct family){ .name = *vec_last(&page->names.list) });
	family = vec_last(&page->families);
	buffer_printf(&family->text, "# HELP %s ", name);
	add_escaped(&family->text, help, "\\\n");
	buffer_printf(&family->text, "\n# TYPE %s %s\n", name, counts ? "counter" : "gauge");
	return family;
}

static void add_sample(struct page *page, struct family *family, const char *labels, double number)
{
	AUTO_FREE char *series = xasprintf("%s{%s}", family->name, labels);

	if (idmap_get(&page->written, id_of_text(series)) != NO_INDEX)
		return;
	idmap_put(&page->written, id_of_text(series), 0);
	buffer_printf(&family->text, "%s ", series);
	format_number(&family->text, number);
	buffer_putc(&family->text, '\n');
}

/* Each change of a label starts a new series. */
static bool is_label(const struct column *column)
{
	return column->is_key || (column->unit == UNIT_TEXT && column->event &&
				  !(column->event->spec->flags & EVENT_CHANGING_TEXT));
}

static bool is_sample(const struct column *column)
{
	return !column->is_key && column->unit != UNIT_TEXT;
}

static char *labels_of(const struct report *report, const struct logged_table *logged,
		       size_t position)
{
	struct buffer labels = { 0 };

	buffer_puts(&labels, "pane=\"");
	add_escaped(&labels, logged->pane, "\\\n\"");
	if (report->label) {
		buffer_puts(&labels, "\"," LABEL_FIELD "=\"");
		add_escaped(&labels, report->label, "\\\n\"");
	}
	vec_for_each(column, &logged->table->columns) {
		struct value value = table_cell(logged->table, column, position);

		if (!is_label(column) || value.state != KNOWN)
			continue;
		buffer_printf(&labels, "\",%s=\"", column->event->spec->name);
		if (column->unit == UNIT_TEXT)
			add_escaped(&labels, value.text, "\\\n\"");
		else
			format_number(&labels, value.number);
	}
	buffer_putc(&labels, '"');
	return buffer_take(&labels);
}

/* Rows with the same labels would be one series, with the values of whichever came first. */
static void tell_apart(namesakes *all, const struct table *table, strings *labels)
{
	namesakes_update(all, table, labels);
	for (size_t position = 0; position < labels->len; position++) {
		uint32_t number = all->at[table_slot(table, position)].number;
		AUTO_FREE char *longer =
			number > 1 ? xasprintf("%s,namesake=\"%u\"", labels->at[position], number) :
				     NULL;

		if (longer)
			string_replace(&labels->at[position], longer);
	}
}

/* Every row is kept up, so that one that returns to the top has lost nothing. */
static const running_totals *add_up(struct exposition *exposition, const struct table *table,
				    const struct column *column)
{
	const struct rows *rows = table_rows(table);
	uint32_t index = idmap_get(&exposition->totals_by_column, (uintptr_t)column);
	running_totals *totals;

	if (index == NO_INDEX) {
		index = exposition->totals.len;
		idmap_put(&exposition->totals_by_column, (uintptr_t)column, index);
		vec_grow(&exposition->totals, index + 1);
	}
	totals = &exposition->totals.at[index];
	vec_grow(totals, rows->slots.len);
	rows_for_each(row, rows) {
		struct running_total *total = &totals->at[row_slot(rows, row)];
		struct value growth =
			query_evaluate(&column->query, table->frame, row_slot(rows, row));

		if (growth.state == KNOWN)
			*total = (struct running_total){
				row->serial,
				growth.number + (total->serial == row->serial ? total->sum : 0)
			};
	}
	return totals;
}

static void add_column(struct page *page, struct exposition *exposition, const struct table *table,
		       const struct column *column, const strings *labels)
{
	const running_totals *totals =
		is_counter(column) ? add_up(exposition, table, column) : NULL;
	const struct base_unit *unit = &base_units[column->unit];
	const char *name =
		exposition->names.at[idmap_get(&exposition->name_by_column, (uintptr_t)column)];
	AUTO_FREE char *help =
		xasprintf("%s%s",
			  column->description	 ?:
				  column->metric ? column->metric->formula.text :
						   column->name,
			  column->unit == UNIT_PERCENT ? " (here 1 stands for 100)" : "");

	for (size_t position = 0; position < table->order.len; position++) {
		const struct running_total *total =
			totals ? &totals->at[table_slot(table, position)] : NULL;
		struct value value = table_cell(table, column, position);

		if (total && total->serial == table_row(table, position)->serial)
			value.number = total->sum;
		else if (value.state != KNOWN)
			continue;
		add_sample(page, family_for(page, name, totals, help), labels->at[position],
			   value.number * (unit->suffix ? unit->factor : 1));
		array_for_each(caveat, caveats) {
			AUTO_FREE char *flag = value.marks & caveat->mark ?
						       xasprintf("evtop_%s", caveat->name) :
						       NULL;

			if (flag)
				add_sample(page, family_for(page, flag, false, caveat->meaning),
					   labels->at[position], 1);
		}
	}
}

static void prometheus_write(struct buffer *out, struct report *report, const logged_tables *list)
{
	struct exposition *exposition = report->state;
	struct page page = { 0 };

	vec_for_each(logged, list) {
		AUTO_STRINGS strings labels = { 0 };

		for (size_t position = 0; position < logged->table->order.len; position++)
			vec_push(&labels, labels_of(report, logged, position));
		if (logged->table != report->summary)
			tell_apart(&exposition->namesakes.at[logged - list->at], logged->table,
				   &labels);
		vec_for_each(column, &logged->table->columns) {
			if (is_sample(column))
				add_column(&page, exposition, logged->table, column, &labels);
		}
	}
	vec_for_each(family, &page.families) {
		buffer_puts(out, family->text.data);
		buffer_free(&family->text);
	}
	vec_free(&page.families);
	names_free(&page.names);
	idmap_free(&page.written);
}

/* Within a pane, a family belongs to the first name of a column that claims it. */
static bool claim(struct idmap *owners, const char *pane, const char *family, const char *column)
{
	AUTO_FREE char *key = xasprintf("%s %s", pane, family),
		       *owned = xasprintf("%s %s", key, column);

	if (idmap_get(owners, id_of_text(key)) == NO_INDEX) {
		idmap_put(owners, id_of_text(key), 0);
		idmap_put(owners, id_of_text(owned), 0);
	}
	return idmap_get(owners, id_of_text(owned)) != NO_INDEX;
}

static void claim_usual_names(struct idmap *owners, const struct logged_table *logged)
{
	array_for_each(caveat, caveats) {
		AUTO_FREE char *flag = xasprintf("evtop_%s", caveat->name);

		claim(owners, logged->pane, flag, "");
	}
	vec_for_each(column, &logged->table->columns) {
		AUTO_FREE char *name = is_sample(column) ? family_name(column, 1) : NULL;

		if (name)
			claim(owners, logged->pane, name, column->name);
	}
}

/* Case, punctuation and units are lost in a family's name, so two columns can want the same. */
static void name_families(struct exposition *exposition, struct idmap *owners,
			  const struct logged_table *logged)
{
	vec_for_each(column, &logged->table->columns) {
		unsigned int number = 0;
		char *name = NULL;

		if (!is_sample(column))
			continue;
		do {
			free(name);
			name = family_name(column, ++number);
		} while (!claim(owners, logged->pane, name, column->name));
		if (number > 1)
			complain("the column %s is %s, since its usual name is taken; rename it to "
				 "choose another",
				 column->name, name);
		idmap_put(&exposition->name_by_column, (uintptr_t)column, exposition->names.len);
		vec_push(&exposition->names, name);
	}
}

static bool prometheus_begin(struct report *report, struct buffer *header, struct error *error)
{
	struct exposition *exposition = report->state = NEW(struct exposition);
	struct logged_table summary = { SUMMARY_PANE, report->summary };
	struct idmap owners = { 0 };

	vec_grow(&exposition->namesakes, report->tables.len);
	vec_for_each(logged, &report->tables)
		claim_usual_names(&owners, logged);
	vec_for_each(logged, &report->tables)
		name_families(exposition, &owners, logged);
	if (report->summary) {
		claim_usual_names(&owners, &summary);
		name_families(exposition, &owners, &summary);
	}
	idmap_free(&owners);
	return true;
}

static void prometheus_end(struct report *report)
{
	struct exposition *exposition = report->state;

	vec_for_each(totals, &exposition->totals)
		vec_free(totals);
	vec_free(&exposition->totals);
	idmap_free(&exposition->totals_by_column);
	vec_for_each(of_table, &exposition->namesakes)
		vec_free(of_table);
	vec_free(&exposition->namesakes);
	strings_free(&exposition->names);
	idmap_free(&exposition->name_by_column);
	free(exposition);
}

const struct format prometheus_format = {
	.name = "prometheus",
	.default_top = DEFAULT_TOP,
	.replaces_file = true,
	.begin = prometheus_begin,
	.write = prometheus_write,
	.end = prometheus_end,
};
