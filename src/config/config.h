/* The configuration: defaults for flags, and the user's events, metrics, panes, rules and so on. */
#pragma once

#include "config/settings.h"

#define SAVED_FILE "saved.conf"

/* A file in the user's directory, or NULL if there is no such place. The caller frees it. */
char *config_user_path(const char *file);

/* `name` is for messages, and must outlive the definitions. */
bool config_apply(struct catalogue *catalogue, struct panes *panes, struct defaults *defaults,
		  const char *name, const char *text, struct error *error);
/* The same for a built-in file whose names keep their meaning whatever users define. */
bool config_apply_sealed(struct catalogue *catalogue, struct panes *panes,
			 struct defaults *defaults, const char *name, const char *text,
			 struct error *error);
/* Takes a [metric NAME] section. */
bool config_apply_metric(struct catalogue *catalogue, const struct section *section,
			 struct error *error);
/* Reads `path`; or, if that is NULL, the system's file and then the user's, where they exist. */
bool config_load(struct catalogue *catalogue, struct panes *panes, struct defaults *defaults,
		 const char *path, struct error *error);
