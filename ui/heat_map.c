#include "ui/heat_map.h"

#include "ui/cell.h"
#include "ui/graph.h"

#define LABEL_WIDTH 5
#define CLUSTER 8

/* A power of two, so that lines begin at round CPU numbers. */
static size_t cells_in_line(void)
{
	size_t cells = CLUSTER;

	while (LABEL_WIDTH + 2 * cells / CLUSTER * (CLUSTER + 1) <= (size_t)COLS + 1)
		cells *= 2;
	return cells;
}

int heat_map_height(const struct table *cpus)
{
	return 1 + (int)howmany(cpus->order.len, cells_in_line());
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

void heat_map_draw(const struct table *cpus, const struct column *percent, int y, int height)
{
	size_t in_line = cells_in_line();
	struct pen pen = { 0 };

	draw_title(cpus, percent, y);
	for (size_t position = 0; position < MIN(cpus->order.len, in_line * (height - 1));
	     position++) {
		if (position % in_line == 0) {
			AUTO_FREE char *label = xasprintf("%*d", LABEL_WIDTH - 1,
							  (int)table_row(cpus, position)->id);

			pen = pen_at_line(y + 1 + (int)(position / in_line));
			pen_whole(&pen, STYLE_LABEL, label);
		}
		pen.x += position % CLUSTER == 0;
		graph_draw_heat(&pen, table_cell(cpus, percent, position),
				table_cell_alarms(cpus, percent, position));
	}
}
