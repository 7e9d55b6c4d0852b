#!/bin/bash
# Checks that includes point one way, as docs/architecture.md describes, and names those that do not.
# usage: check-includes.sh [TOP_DIRECTORY]
set -euo pipefail
cd "${1:-$(dirname "$0")/..}"

status=0

# usage: report MESSAGE LINES
report() {
	[ -n "$2" ] || return 0
	printf '%s:\n%s\n' "$1" "$2" >&2
	status=1
}

# usage: may_include DIRECTORY LAYER...
may_include() {
	local directory=$1 allowed

	shift
	allowed=$(IFS='|' && echo "$*")
	report "$directory may include only from $*" "$(
		grep -rn --include='*.[ch]' --exclude-dir=programs '^#include "' "$directory" |
			grep -Ev "\"(($allowed)/.*|.*\.inc)\"" || true
	)"
}

may_include src/base base
may_include metrics metrics base
may_include src/engine engine metrics base
may_include src/output output engine metrics base
may_include ui ui engine metrics base
may_include src/sources sources engine metrics base
may_include src/recording recording sources engine metrics base

report "only ui may use curses" "$(grep -rn '^#include <.*curses' src metrics || true)"
report "metrics may not touch the kernel" \
	"$(grep -rEn '^#include <(linux/|sys/|perf/|fcntl|unistd)' metrics || true)"
exit $status
