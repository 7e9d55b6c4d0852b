#include "ui/histogram.h"

#include "ui/graph.h"
#include "view/cell.h"

/* The title, the counts and the bounds. */
#define LINES_OF_TEXT 3
#define TALLEST_BAR 6
#define WIDEST_BUCKET 10

void histogram_record(struct histogram *histogram, const struct table *table, size_t position)
{
	size_t bucket = 0;

	vec_for_each(column, &table->columns) {
		struct value count = table_cell(table, column, position);

		if (!column_is_bucket(column))
			continue;
		if (count.state != KNOWN)
			return;
		vec_grow(&histogram->counts, bucket + 1);
		histogram->counts.at[bucket++] += count.number;
	}
	histogram->seconds += table_row_seconds(table, position);
}

static void draw_centred(struct pen place, int y, enum style style, const char *text)
{
	struct pen pen = { y, place.x + MAX(pen_room(&place) - (int)strlen(text), 0) / 2,
			   place.end };

	pen_whole(&pen, style, text);
}

int histogram_least_lines(const struct table *table)
{
	vec_for_each(column, &table->columns) {
		if (column_is_bucket(column))
			return LINES_OF_TEXT + 1;
	}
	return 0;
}

int histogram_draw(const struct histogram *histogram, const struct table *table, int y, int lines)
{
	int height = MIN(lines - LINES_OF_TEXT, TALLEST_BAR), width, bucket = 0;
	struct pen title = pen_at_line(y);
	double most = 1;

	if (!histogram->counts.len || height < 1)
		return y;
	width = MIN(COLS / (int)histogram->counts.len, WIDEST_BUCKET);
	vec_for_each(count, &histogram->counts)
		most = MAX(most, *count);
	pen_text(&title, STYLE_LABEL, "Waits for a CPU by their length, over the last ");
	pen_whole(&title, STYLE_LABEL,
		  cell_format(value_of(histogram->seconds), UNIT_SECONDS).text);
	vec_for_each(column, &table->columns) {
		struct pen place = { y + height, bucket * width, (bucket + 1) * width - 1 };
		double count;

		if (!column_is_bucket(column) || (size_t)bucket == histogram->counts.len)
			continue;
		count = histogram->counts.at[bucket++];
		graph_draw_column(place, height, count / most);
		draw_centred(place, place.y + 1, count != 0 ? STYLE_STRONG : STYLE_QUIET,
			     cell_format(value_of(count), UNIT_COUNT).text);
		draw_centred(place, place.y + 2, STYLE_LABEL, column->title);
	}
	return y + MIN(height + LINES_OF_TEXT + 1, lines);
}
