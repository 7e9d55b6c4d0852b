#include "ui/header.h"

#include "base/clock.h"
#include "ui/cell.h"
#include "ui/terminal.h"

#define METER_WIDTH 22

enum line {
	SUMMARY,
	CPU,
	MEMORY,
	TRAFFIC
};

#define SHARE_OF_CPUS(time) "100 * (" time ") / cpu_total_time"
#define MEMORY_USED "(meminfo_total - meminfo_available)"

/* In the order in which they are drawn, for as long as they fit. A "meter" is a percentage. */
/* clang-format off */
static const struct figure {
	enum line line;
	const char *before, *after;
	enum unit unit;
	const char *formula, *alarm;
	bool is_meter, of_target;
} figures[] = {
	{ SUMMARY, "up ", "", UNIT_SECONDS, "uptime" },
	{ SUMMARY, "  load ", "", UNIT_NONE, "load_1", "load_1 > 2 * cpu_count" },
	{ SUMMARY, " ", "", UNIT_NONE, "load_5" },
	{ SUMMARY, " ", "", UNIT_NONE, "load_15" },
	{ SUMMARY, "  procs ", "", UNIT_COUNT, "processes", .of_target = true },
	{ SUMMARY, "  running ", "", UNIT_COUNT, "stat_running" },
	{ SUMMARY, "  blocked ", "", UNIT_COUNT, "stat_blocked" },
	{ SUMMARY, "  zombies ", "", UNIT_COUNT, "zombies", .of_target = true },
	{ SUMMARY, "  threads ", "", UNIT_COUNT, "load_threads" },

	{ CPU, "CPU ", "", UNIT_PERCENT, SHARE_OF_CPUS("cpu_busy_time"),
	  "cpu_busy_time > 0.9 * cpu_total_time", .is_meter = true },
	{ CPU, "  stall ", "%", UNIT_PERCENT, "cpu_pressure_pct", "cpu_pressure_pct > 20" },
	{ CPU, "  user ", "%", UNIT_PERCENT, SHARE_OF_CPUS("user_time") },
	{ CPU, "  sys ", "%", UNIT_PERCENT, SHARE_OF_CPUS("system_time") },
	{ CPU, "  steal ", "%", UNIT_PERCENT, SHARE_OF_CPUS("cpu_steal_time"),
	  "cpu_steal_time > 0.1 * cpu_total_time" },
	{ CPU, "  irq ", "%", UNIT_PERCENT, SHARE_OF_CPUS("cpu_irq_time + cpu_softirq_time") },
	{ CPU, "  switches ", "/s", UNIT_PER_SECOND, "rate(stat_switches)" },
	{ CPU, "  forks ", "/s", UNIT_PER_SECOND, "rate(stat_forks)" },

	{ MEMORY, "Mem ", "", UNIT_PERCENT, "100 * " MEMORY_USED " / meminfo_total",
	  MEMORY_USED " > 0.9 * meminfo_total", .is_meter = true },
	{ MEMORY, "  stall ", "%", UNIT_PERCENT, "memory_pressure_pct",
	  "memory_pressure_pct > 5" },
	{ MEMORY, "  used ", "", UNIT_BYTES, MEMORY_USED },
	{ MEMORY, " of ", "", UNIT_BYTES, "meminfo_total" },
	{ MEMORY, "  swap ", "", UNIT_BYTES, "meminfo_swap_total - meminfo_swap_free" },
	{ MEMORY, " of ", "", UNIT_BYTES, "meminfo_swap_total" },
	{ MEMORY, "  cache ", "", UNIT_BYTES, "meminfo_buffers + meminfo_cached" },
	{ MEMORY, "  dirty ", "", UNIT_BYTES, "meminfo_dirty" },

	{ TRAFFIC, "Net in ", "/s", UNIT_BYTES_PER_SECOND, "net_rx_rate" },
	{ TRAFFIC, "  out ", "/s", UNIT_BYTES_PER_SECOND, "net_tx_rate" },
	{ TRAFFIC, "  lost ", "/s", UNIT_PER_SECOND, "net_loss_rate", "net_loss_rate > 0" },
	{ TRAFFIC, "   I/O stall ", "%", UNIT_PERCENT, "io_pressure_pct", "io_pressure_pct > 20" },
	{ TRAFFIC, "  iowait ", "%", UNIT_PERCENT, SHARE_OF_CPUS("cpu_iowait_time") },
};
/* clang-format on */

static bool compile_figure(struct query *query, struct engine *engine, const char *text,
			   bool of_target, struct error *error)
{
	AUTO_FREE char *whole = xasprintf(of_target ? "%s" : "system(%s)", text);

	return query_compile(query, engine, ROWS_SYSTEM,
			     &(struct formula){ whole, { .source = "the header" } }, NULL, error);
}

struct table *header_table_new(struct engine *engine, struct error *error)
{
	columns list = { 0 };

	array_for_each(figure, figures) {
		struct column *column;

		vec_push(&list, (struct column){ .name = xstrdup(figure->formula),
						 .title = xstrdup(""),
						 .scale = 1 });
		column = vec_last(&list);
		if (!compile_figure(&column->query, engine, figure->formula, figure->of_target,
				    error) ||
		    (figure->alarm &&
		     !compile_figure(&column->threshold, engine, figure->alarm, false, error))) {
			columns_free(&list);
			return NULL;
		}
	}
	return table_new(engine, "header", ROWS_SYSTEM, &list);
}

static void draw_meter(struct pen *pen, struct value percent, enum style style)
{
	double share = percent.state == KNOWN ? fmin(fmax(percent.number / 100, 0), 1) : 0;
	int width = MIN(METER_WIDTH, COLS / 5), filled = (int)lround(share * width);
	bool unicode = terminal_has_unicode();
	AUTO_FREE char *text = xasprintf("%6s%%", cell_format(percent, UNIT_PERCENT).text);

	for (int i = 0; i < width; i++) {
		if (i < filled)
			pen_text(pen, style == STYLE_ALARM ? style : STYLE_METER,
				 unicode ? "■" : "|");
		else
			pen_text(pen, STYLE_QUIET, unicode ? "·" : ".");
	}
	pen_whole(pen, style, text);
}

static void draw_figure(struct pen *pen, const struct table *header, const struct figure *figure)
{
	const struct column *column = &header->columns.at[figure - figures];
	struct value value =
		header->order.len ? table_cell(header, column, 0) : value_unknown(UNKNOWN_YET);
	enum style style = header->order.len && table_cell_alarms(header, column, 0) ? STYLE_ALARM :
										       STYLE_STRONG;
	AUTO_FREE char *text = xasprintf("%s%s", cell_format(value, figure->unit).text,
					 value.state == KNOWN ? figure->after : "");

	if (!figure->is_meter && (int)(strlen(figure->before) + strlen(text)) > pen_room(pen)) {
		pen->x = pen->end;
		return;
	}
	pen_text(pen, STYLE_LABEL, figure->before);
	if (figure->is_meter)
		draw_meter(pen, value, style);
	else
		pen_text(pen, style, text);
}

/* Draws the time of the sample at the right, and shortens the pen's line. */
static void draw_clock(struct pen *pen, const struct frame *frame)
{
	time_t seconds = (time_t)(frame->wall_time_ns / NS_PER_SECOND);
	struct pen corner = *pen;
	struct tm local;
	char text[16];

	corner.x =
		pen->end - (int)strftime(text, sizeof(text), "%T", localtime_r(&seconds, &local));
	if (!seconds || corner.x < pen->x)
		return;
	pen->end = corner.x - 1;
	pen_text(&corner, STYLE_PLAIN, text);
}

void header_draw(const struct table *header)
{
	struct pen pens[HEADER_LINES];

	for (int line = 0; line < HEADER_LINES; line++)
		pens[line] = pen_at_line(line);
	pen_text(&pens[SUMMARY], STYLE_STRONG, "evtop  ");
	draw_clock(&pens[SUMMARY], &header->engine->frame);
	array_for_each(figure, figures)
		draw_figure(&pens[figure->line], header, figure);
}
