#include "ui/graph.h"

#include <math.h>

/* An age of 0 is the latest. */
static double recall(const struct sparkline *sparkline, int age)
{
	return age < sparkline->count ?
		       sparkline->values[(sparkline->next + SPARKLINE_LENGTH - 1 - age) %
					 SPARKLINE_LENGTH] :
		       NAN;
}

/* The tallest leaves a gap, so that graphs on adjacent lines stay apart. */
static const char *bar(double share)
{
	static const char *const blocks[] = { "▁", "▂", "▃", "▄", "▅", "▆", "▇" };
	static const char *const plain[] = { "_", ".", "-", "=", "+", "*", "#" };

	return (terminal_has_unicode() ? blocks : plain)[lround(fmin(fmax(share, 0), 1) * 6)];
}

void graph_draw_level(struct pen *pen, double share)
{
	pen_text(pen, STYLE_METER, bar(share));
}

static void find_range(const struct sparkline *sparkline, int width, double *bottom, double *top)
{
	for (int age = 0; age < width; age++) {
		*top = fmax(*top, recall(sparkline, age));
		*bottom = fmin(*bottom, recall(sparkline, age));
	}
}

static void draw_bars(struct pen *pen, const struct sparkline *sparkline, int width, double bottom,
		      double top, double quiet)
{
	for (int age = width - 1; age >= 0; age--) {
		double value = recall(sparkline, age);

		if (isnan(value))
			pen_text(pen, STYLE_QUIET, terminal_has_unicode() ? "·" : " ");
		else
			pen_text(pen, value == quiet ? STYLE_QUIET : STYLE_METER,
				 bar(top > bottom ? (value - bottom) / (top - bottom) : 0));
	}
}

void graph_draw_sparkline(struct pen *pen, const struct sparkline *sparkline, int width,
			  double least_top)
{
	double top = least_top, bottom = 0;

	find_range(sparkline, width, &bottom, &top);
	draw_bars(pen, sparkline, width, bottom, top, 0);
}

void graph_draw_trend(struct pen *pen, const struct sparkline *sparkline, int width)
{
	double top = -INFINITY, bottom = INFINITY;

	find_range(sparkline, width, &bottom, &top);
	draw_bars(pen, sparkline, width, bottom, fmax(top, bottom + fabs(bottom) / 100), bottom);
}

void graph_draw_meter(struct pen *pen, struct value percent, int width, bool alarm)
{
	double share = percent.state == KNOWN ? fmin(fmax(percent.number / 100, 0), 1) : 0;
	int filled = (int)lround(share * width);
	bool unicode = terminal_has_unicode();

	for (int i = 0; i < width; i++) {
		if (i < filled)
			pen_text(pen, alarm ? STYLE_ALARM : STYLE_METER, unicode ? "■" : "|");
		else
			pen_text(pen, STYLE_QUIET, unicode ? "·" : ".");
	}
}

void graph_draw_heat(struct pen *pen, struct value percent, bool alarm)
{
	if (percent.state != KNOWN)
		pen_text(pen, STYLE_QUIET, "?");
	else
		pen_text(pen,
			 alarm		    ? STYLE_ALARM :
			 percent.number < 5 ? STYLE_QUIET :
					      STYLE_METER,
			 bar(percent.number / 100));
}

void graph_draw_column(struct pen base, int height, double share)
{
	for (int level = 0; level < height && share * height > level; level++) {
		struct pen pen = { base.y - level, base.x, base.end };
		double rest = share * height - level;

		while (pen_room(&pen))
			pen_text(&pen, STYLE_METER,
				 rest >= 1 && terminal_has_unicode() ? "█" : bar(rest));
	}
}
