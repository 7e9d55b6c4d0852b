#include "saved.h"

#include "config.h"
#include "output/destination.h"

#include <libgen.h>
#include <sys/stat.h>

static void add_setting(struct buffer *out, const char *key, const char *value)
{
	if (value && *value)
		buffer_printf(out, "%s = %s\n", key, value);
}

static void add_list(struct buffer *out, const char *key, const strings *list)
{
	AUTO_FREE char *joined = strings_join(list, ", ");

	add_setting(out, key, joined);
}

static void add_pane(struct buffer *out, const struct pane *pane)
{
	AUTO_FREE char *listed = wishes_join(&pane->columns);

	buffer_printf(out, "\n[pane %s]\n", pane->name);
	add_setting(out, "description", pane->description);
	add_setting(out, "hidden", pane->hidden ? "yes" : NULL);
	add_setting(out, "frugal", pane->frugal ? "yes" : NULL);
	add_setting(out, "rows", pane->rows == ROWS_NONE ? NULL : row_kind_name(pane->rows));
	add_setting(out, "columns", listed);
	add_list(out, "drop", &pane->drop);
	add_list(out, "optional", &pane->optional);
	add_setting(out, "graph", pane->graph);
	add_setting(out, "sort", pane->sort.text);
	add_setting(out, "filter", pane->filter.text);
	if (pane->top)
		buffer_printf(out, "top = %zu\n", pane->top);
}

static bool came_from(struct origin origin, const char *path)
{
	return origin.source && strcmp(origin.source, path) == 0;
}

static void add_definitions(struct buffer *out, const struct engine *engine, const char *path)
{
	buffer_puts(out, "# Written by evtop's key W, and read after evtop.conf. Edits here are "
			 "lost at the\n"
			 "# next W. Delete this file to undo what was saved.\n");
	vec_for_each(metric, &engine->catalogue.metrics) {
		struct origin origin = (*metric)->formula.origin;

		if ((origin.strictness != NAMES_STRICT && !came_from(origin, path)) ||
		    !catalogue_is_current(&engine->catalogue, *metric))
			continue;
		buffer_printf(out, "\n[metric %s]\nexpr = ", (*metric)->name);
		/* In a file, a line break continues a value only if indentation follows. */
		for (const char *byte = (*metric)->formula.text; *byte; byte++)
			buffer_putc(out, *byte == '\n' || *byte == '\r' ? ' ' : *byte);
		buffer_putc(out, '\n');
	}
	vec_for_each(pane, &engine->panes.panes) {
		if (((*pane)->changed || came_from((*pane)->origin, path)) && (*pane)->columns.len)
			add_pane(out, *pane);
	}
}

static void make_directories_for(const char *path)
{
	AUTO_FREE char *own = xstrdup(path), *above = xstrdup(dirname(own));

	mkdir(dirname(above), 0700);
	mkdir(own, 0700);
}

char *saved_write(const struct engine *engine, struct error *error)
{
	char *path = config_user_path(SAVED_FILE);
	struct destination file = { path, -1, .replaces = true };
	AUTO_BUFFER struct buffer text = { 0 };
	bool written;

	if (!path) {
		error_set(error, "there is nowhere to save to: set HOME or XDG_CONFIG_HOME");
		return NULL;
	}
	add_definitions(&text, engine, path);
	make_directories_for(path);
	written =
		destination_open(&file, error) == OPENED && destination_write(&file, &text, error);
	destination_close(&file);
	if (!written)
		string_replace(&path, NULL);
	return path;
}
