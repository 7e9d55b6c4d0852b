/* Findings on the screen: the line under the header, and what Enter shows of one. */
#pragma once

#include "ui/state.h"

/* 1 if there is a finding to show under the header, and otherwise 0. */
int findings_line_count(const struct state *state);
void findings_draw_line(const struct state *state, int y);

/* Takes a row of a table of findings. */
void findings_open_details(struct state *state, const struct row *row);
/* Tells the finding in focus in full. Returns how many lines that takes, drawn or not. */
int findings_draw_preview(const struct state *state, int top, int end);
/* Whether the pane is of one process, and the finding in focus has a culprit to open it for. */
bool findings_can_open(const struct state *state, const struct pane *pane);
void findings_open_for_culprit(struct state *state, const struct pane *pane);
