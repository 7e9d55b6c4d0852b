/* evtop's exit statuses. Scripts rely on these numbers. */
#pragma once

enum {
	STATUS_OK = 0,
	STATUS_FAILED = 1,
	STATUS_USAGE = 2,
	STATUS_FINDING = 3, /* --why has reported one */
};
