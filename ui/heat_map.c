#include "ui/heat_map.h"

#include "ui/graph.h"
#include "view/cell.h"

#include <math.h>

#define NUMBER_WIDTH 4
#define PACKAGE_WIDTH 3
#define CLUSTER 8

/* A core is a column of its CPUs, and a package has lines of its own. */
struct heat_cell {
	size_t position;
	long package; /* -1 if it is not known */
	long core;
	int line, column;
};

void heat_map_init(struct heat_map *map, const struct table *cpus)
{
	static const char *const names[] = { "package", "core" };
	AUTO_ERROR struct error ignored = { 0 };
	columns list = { 0 };

	*map = (struct heat_map){ cpus };
	if (cpus->kind != ROWS_CPU)
		return;
	array_for_each(name, names)
		columns_add(&list, cpus->engine, ROWS_CPU,
			    &(struct column_spec){ COLUMN_EVENT,
						   { (char *)*name, { "", .is_sealed = true } } },
			    &ignored);
	map->topology = table_new(cpus->engine, "topology", ROWS_CPU, &list);
	table_watch(map->topology);
}

void heat_map_free(struct heat_map *map)
{
	table_free(map->topology);
	vec_free(&map->cells);
}

static long topology_of(const struct heat_map *map, const char *name, size_t position)
{
	const struct column *column =
		map->topology ? columns_find_exactly(&map->topology->columns, name) : NULL;
	struct value value =
		column ? table_evaluate(map->topology, column, table_slot(map->cpus, position)) :
			 value_unknown(UNKNOWN_YET);

	return value.state == KNOWN ? (long)fmin(value.number, MAX_CPUS) : -1;
}

static int compare_by_core(const void *first, const void *second)
{
	const struct heat_cell *a = first, *b = second;

	return COMPARE(a->package, b->package)	 ?:
		       COMPARE(a->core, b->core) ?:
						   COMPARE(a->position, b->position);
}

static int compare_by_line(const void *first, const void *second)
{
	const struct heat_cell *a = first, *b = second;

	return COMPARE(a->line, b->line) ?: COMPARE(a->column, b->column);
}

/* A power of two, so that lines begin at round CPU numbers. */
static int cells_in_line(const struct heat_map *map)
{
	int cells = CLUSTER;

	while (map->label_width + 2 * cells / CLUSTER * (CLUSTER + 1) <= COLS)
		cells *= 2;
	return cells;
}

/* The cells are in the order of their cores. Returns how many lines they take. */
static int place_cells(struct heat_map *map)
{
	int in_line = cells_in_line(map), top = 0, lines = 1;

	for (size_t i = 1; i < map->cells.len; i++) {
		struct heat_cell *cell = &map->cells.at[i], *before = cell - 1;

		if (cell->package == before->package && cell->core == before->core &&
		    cell->core >= 0) {
			cell->line = before->line + 1;
			cell->column = before->column;
		} else if (cell->package == before->package && before->column + 1 < in_line) {
			cell->line = top;
			cell->column = before->column + 1;
		} else {
			cell->line = top = lines;
		}
		lines = MAX(lines, cell->line + 1);
	}
	return lines;
}

int heat_map_arrange(struct heat_map *map)
{
	int lines;

	map->cells.len = 0;
	for (size_t position = 0; position < map->cpus->order.len; position++)
		vec_push(&map->cells,
			 (struct heat_cell){ position, topology_of(map, "package", position),
					     topology_of(map, "core", position) });
	if (!map->cells.len)
		return 1;
	qsort(map->cells.at, map->cells.len, sizeof(*map->cells.at), compare_by_core);
	map->label_width = NUMBER_WIDTH + (vec_last(&map->cells)->package >= 0 ? PACKAGE_WIDTH : 0);
	lines = place_cells(map);
	qsort(map->cells.at, map->cells.len, sizeof(*map->cells.at), compare_by_line);
	return 1 + lines;
}

static void draw_title(const struct table *cpus, const struct column *percent, int y)
{
	struct value highest = value_unknown(UNKNOWN_YET);
	struct pen pen = pen_at_line(y);
	AUTO_FREE char *title = NULL;
	size_t busiest = 0;

	for (size_t position = 0; position < cpus->order.len; position++) {
		struct value value = table_cell(cpus, percent, position);

		if (value.state == KNOWN &&
		    (highest.state != KNOWN || value.number > highest.number)) {
			highest = value;
			busiest = position;
		}
	}
	title = xasprintf("%s of %zu CPUs, highest %s on CPU %d (1 lists them)", percent->title,
			  cpus->order.len, cell_format(highest, percent->unit).text,
			  (int)table_row(cpus, busiest)->id);
	pen_text(&pen, STYLE_HEADING, title);
	pen_pad(&pen, STYLE_HEADING, COLS);
}

/* A line has the number of its first CPU, and a package's first line has its number too. */
static void draw_label(const struct heat_map *map, const struct heat_cell *cell, int y)
{
	bool begins_package =
		cell->package >= 0 && (cell == map->cells.at || cell[-1].package != cell->package);
	AUTO_FREE char *package = begins_package ? xasprintf("P%ld", cell->package) : xstrdup("");
	AUTO_FREE char *label =
		xasprintf("%-*s%*d", map->label_width - NUMBER_WIDTH, package, NUMBER_WIDTH,
			  (int)table_row(map->cpus, cell->position)->id);
	struct pen pen = pen_at_line(y);

	pen_whole(&pen, STYLE_LABEL, label);
}

void heat_map_draw(const struct heat_map *map, const struct column *percent, int y, int height)
{
	draw_title(map->cpus, percent, y);
	vec_for_each(cell, &map->cells) {
		struct pen pen = pen_at_line(y + 1 + cell->line);

		if (1 + cell->line >= height)
			break;
		if (cell == map->cells.at || cell[-1].line != cell->line)
			draw_label(map, cell, pen.y);
		pen.x = map->label_width + 1 + cell->column + cell->column / CLUSTER;
		graph_draw_heat(&pen, table_cell(map->cpus, percent, cell->position),
				table_cell_alarms(map->cpus, percent, cell->position));
	}
}
