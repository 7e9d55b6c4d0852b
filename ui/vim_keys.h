/* With the setting vim_keys, h, j, k and l move, and other keys take over what those did. */
#pragma once

#include "ui/settings.h"

/* The usual key that a pressed one stands for. */
int vim_keys_translate(const struct screen_settings *settings, int pressed);
/* The reverse, for hints: what to press for a usual key. */
char vim_key_for(const struct screen_settings *settings, char usual);

#define VIM_KEYS_HELP "h j k l, Ctrl-F and Ctrl-B move. What h j k l do below is on ? J X F"
