/* A table in one line, where the screen has no more for it: each row's name and one measure. */
#pragma once

#include "view/table.h"

void strip_draw(const struct table *table, int y);
