/* Small pictures of values: meters, graphs of the recent past, and shades for a heat map. */
#pragma once

#include "engine/histories.h"
#include "ui/terminal.h"

/* The tallest bar is the largest value in view, or `least_top` if that is more. */
void graph_draw_sparkline(struct pen *pen, const struct sparkline *sparkline, int width,
			  double least_top);
/* From the lowest value in view to the highest, but a change under 1% stays small. */
void graph_draw_trend(struct pen *pen, const struct sparkline *sparkline, int width);
/* One cell of such a graph, for a share from 0 to 1. */
void graph_draw_level(struct pen *pen, double share);
void graph_draw_meter(struct pen *pen, struct value percent, int width, bool alarm);
/* Rises from the pen's line and fills its width. Any share above 0 can be seen. */
void graph_draw_column(struct pen base, int height, double share);
/* One cell, which is higher and hotter the larger the percentage. */
void graph_draw_heat(struct pen *pen, struct value percent, bool alarm);

/* A graph of percentages is drawn against 100, so that a quiet machine looks quiet. */
static inline double graph_least_top(enum unit unit)
{
	return unit == UNIT_PERCENT ? 100 : 0;
}
