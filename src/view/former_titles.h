/* Scripts and configurations can name a column by its title, so released titles keep working. */
#pragma once

#include <stdbool.h>

/* Whether the event or metric was released under this title. */
bool had_title(const char *name, const char *title);
/* The first event or metric that was, or NULL. */
const char *name_with_former_title(const char *title);
