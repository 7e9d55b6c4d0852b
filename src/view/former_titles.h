/* Scripts and configurations can name a column by its title, so released titles keep working. */
#pragma once

#include "view/column.h"

/* NULL unless the list has a column that was released under this title. */
struct column *columns_find_by_former_title(const columns *list, const char *title);
/* The event or metric that had this title, or NULL. */
const char *name_with_former_title(const char *title);
