#include "model/finding_events.h"

#define TEXT(part, name, title, ...) \
	[part] = { name, title, EVENT_PROPERTY, UNIT_TEXT, ON_FINDING, part, __VA_ARGS__ }
#define NUMBER(part, name, title, type, unit, ...) \
	[part] = { name, title, type, unit, ON_FINDING, part, .flags = EVENT_NO_TOTAL, __VA_ARGS__ }
#define NO_CULPRIT "the figures single out no process"

/* clang-format off */
const struct event_spec finding_events[] = {
	TEXT(FINDING_RULE, "rule", "RULE", .description = "The rule that made the finding"),
	TEXT(FINDING_SUBJECT, "subject", "SUBJECT",
	     .description = "What the finding is about, such as a disk; or machine"),
	TEXT(FINDING_SEVERITY, "severity", "SEVERITY", .description = "warning or critical"),
	TEXT(FINDING_SINCE, "since", "SINCE", .flags = EVENT_CHANGING_TEXT,
	     .description = "When its condition was first seen to hold, in RFC 3339"),
	NUMBER(FINDING_DURATION, "finding_duration", "LASTED", EVENT_LEVEL, UNIT_SECONDS,
	       .marks = MARK_PARTIAL,
	       .description = "From then until it last held; partial if it held from the start"),
	TEXT(FINDING_TEXT, "text", "FINDING", .flags = EVENT_CHANGING_TEXT | EVENT_LONG_TEXT,
	     .description = "What is wrong, in words"),
	NUMBER(FINDING_CULPRIT_PID, "culprit_pid", "CULPRIT-PID", EVENT_PROPERTY, UNIT_ID,
	       .why_unknown = NO_CULPRIT, .description = "The process to blame, if it is one"),
	TEXT(FINDING_CULPRIT, "culprit", "CULPRIT", .why_unknown = NO_CULPRIT,
	     .description = "The name of the process, or the processes, to blame"),
	NUMBER(FINDING_CULPRIT_PCT, "culprit_pct", "SHARE%", EVENT_LEVEL, UNIT_PERCENT,
	       .why_unknown = NO_CULPRIT, .description = "The culprit's share of the blame"),
	TEXT(FINDING_MESSAGE, "finding_message", "MESSAGE",
	     .flags = EVENT_CHANGING_TEXT | EVENT_LONG_TEXT,
	     .description = "The text, and a sentence about the culprit"),
	TEXT(FINDING_FIGURES, "finding_figures", "FIGURES",
	     .flags = EVENT_CHANGING_TEXT | EVENT_LONG_TEXT, .description = "The figures behind it"),
	TEXT(FINDING_ADVICE, "finding_advice", "ADVICE",
	     .flags = EVENT_CHANGING_TEXT | EVENT_LONG_TEXT, .description = "What to try next"),
	NUMBER(FINDING_RANK, "finding_rank", "#", EVENT_PROPERTY, UNIT_ID,
	       .description = "Its place among the findings, from 1 for the worst"),
	TEXT(FINDING_BEGAN, "finding_began", "BEGAN", .flags = EVENT_CHANGING_TEXT,
	     .description = "When it began, by the local clock"),
	TEXT(FINDING_ENDED, "finding_ended", "ENDED", .flags = EVENT_CHANGING_TEXT,
	     .description = "When it ended, by the local clock; empty if it has not"),
};
/* clang-format on */
