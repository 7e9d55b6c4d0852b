#include "ui/call_sums.h"

#include "base/clock.h"

struct path_sums {
	uint32_t serial;
	uint32_t call; /* ROOT_CALL until it has been found in the tree */
	struct call_figure figures[MAX_CALL_FIGURES];
};

static const char *text_of(const struct table *table, const char *name, uint32_t slot)
{
	struct value value =
		table_evaluate(table, columns_find_exactly(&table->columns, name), slot);

	return value.state == KNOWN ? value.text : NULL;
}

static void update_tree(struct call_sums *sums)
{
	const struct rows *rows = table_rows(sums->table);

	if (!sums->tree.calls.len)
		call_tree_clear(&sums->tree);
	call_tree_begin_sums(&sums->tree);
	vec_for_each(path, &sums->paths) {
		uint32_t slot = path - sums->paths.at;
		const struct row *row = slot < rows->slots.len ? &rows->slots.at[slot] : NULL;

		if (!row || !row->serial || row->serial != path->serial)
			continue;
		if (path->call == ROOT_CALL && text_of(sums->table, "stack", slot))
			path->call = call_tree_find(&sums->tree, text_of(sums->table, "comm", slot),
						    text_of(sums->table, "stack", slot));
		sums->has_idle |= !row->ran;
		if (path->call != ROOT_CALL && (row->ran || !sums->hides_idle))
			call_tree_add(&sums->tree, path->call, path->figures);
	}
	call_tree_end_sums(&sums->tree);
}

/* A value that is unknown makes the sums partial. */
static void take_figure(struct call_figure *figure, const struct column *column, struct value value)
{
	if (!column->event || column->event->spec->type != EVENT_COUNTER)
		*figure = (struct call_figure){ 0 };
	figure->sum += value.state == KNOWN ? value.number : 0;
	figure->marks |= value.state == KNOWN ? value.marks : MARK_PARTIAL;
}

void call_sums_take_interval(struct call_sums *sums)
{
	const struct rows *rows = table_rows(sums->table);

	sums->seconds += (double)sums->table->frame->interval_ns / NS_PER_SECOND;
	vec_grow(&sums->paths, rows->slots.len);
	rows_for_each(row, rows) {
		uint32_t slot = row_slot(rows, row);
		struct path_sums *path = &sums->paths.at[slot];

		if (path->serial != row->serial)
			*path = (struct path_sums){ row->serial };
		for (size_t i = 0; i < sums->figure_count; i++)
			take_figure(&path->figures[i], sums->figures[i].column,
				    table_evaluate(sums->table, sums->figures[i].column, slot));
	}
	update_tree(sums);
}

void call_sums_forget(struct call_sums *sums)
{
	vec_free(&sums->paths);
	sums->seconds = 0;
	update_tree(sums);
}

void call_sums_turn_over(struct call_sums *sums)
{
	sums->tree.by_function = !sums->tree.by_function;
	call_tree_clear(&sums->tree);
	vec_for_each(path, &sums->paths)
		path->call = ROOT_CALL;
	update_tree(sums);
}

void call_sums_toggle_idle(struct call_sums *sums)
{
	sums->hides_idle = !sums->hides_idle;
	update_tree(sums);
}

void call_sums_free(struct call_sums *sums)
{
	call_tree_free(&sums->tree);
	vec_free(&sums->paths);
}

static struct cell cell_of(double number, uint8_t marks, enum unit unit)
{
	return cell_format((struct value){ .number = number, .state = KNOWN, .marks = marks },
			   unit);
}

struct cell call_sums_figure(const struct call_sums *sums, const struct call *call, size_t index)
{
	struct call_figure figure = call->figures[index];
	enum unit unit = sums->figures[index].column->unit;

	if (figure.sum == 0 && (figure.marks & MARK_PARTIAL))
		return cell_format(value_unknown(UNKNOWN_YET), unit);
	return cell_of(figure.sum, figure.marks, unit);
}

struct cell call_sums_share(const struct call_sums *sums, double size)
{
	const struct call *whole = &sums->tree.calls.at[ROOT_CALL];

	return cell_of(call_size(whole) > 0 ? 100 * size / call_size(whole) : 0,
		       whole->figures[0].marks & MARK_ESTIMATE, UNIT_PERCENT);
}
