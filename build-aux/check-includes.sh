#!/bin/bash
# Checks that includes respect the layers of docs/architecture.md and form no cycle.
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

# Prints FILE:LINE:TEXT for each include whose operand starts with an extended regular expression.
# usage: includes PATTERN DIRECTORY...
includes() {
	grep -rEn --include='*.[ch]' "^\s*#\s*include\s*$1" "${@:2}" | sort || true
}

# Any file may also include one beside it by its bare name, and a generated .inc file.
# usage: may_include DIRECTORY LAYER_OR_HEADER...
may_include() {
	local allowed

	allowed=$(IFS='|' && echo "${*:2}")
	report "$1 may include only ${*:2}" \
		"$(includes '"' "$1" | grep -Ev "\"(($allowed)(/[^.]*\.(h|def))?|[^/]*|.*\.inc)\"" || true)"
}

may_include src/base base
may_include metrics base metrics
may_include src/model base metrics model
may_include src/engine base metrics model engine
may_include src/view base metrics model engine view
may_include src/output base metrics model engine view output
may_include src/rules base metrics model engine view output rules
may_include ui base metrics model engine view rules ui config/arguments.h
may_include src/recording base metrics model engine view recording sources
may_include src/config base metrics model engine view rules config sources
may_include src/self_test base metrics model engine view self_test
may_include src/cli base metrics model engine view output rules ui recording config self_test \
	sources symbols cli
may_include src/symbols base model/host.h symbols
may_include src/sources base metrics/value.h metrics/lookup.h model symbols sources

report "only ui may use curses" "$(includes '<(.*curses.*|term\.h)>' src metrics)"
report "metrics may not touch the kernel" \
	"$(includes '<(linux/|asm/|sys/|perf/|bpf/|fcntl|unistd)' metrics)"

# Prints "A B" wherever module A includes module B. A module is x.c and x.h together.
module_edges() {
	includes '"' src metrics ui | sed -E '
		s|^src/||
		s|^(.*/)([^/:]*)\.[ch]:[^"]*"([^/"]*)".*|\1\2 \1\3|
		s|\.[ch]:[^"]*"([^"]*)".*| \1|
		s|\.h$||'
}

# The same for the directories of src/sources.
source_edges() {
	module_edges | sed -nE 's|^(sources(/[^/ ]+)?)/[^ ]+ (sources(/[^/]+)?)/.*|\1 \3|p'
}

# tsort names the members of each cycle on standard error.
cycles() {
	{ sort -u | LC_ALL=C tsort >/dev/null; } 2>&1 | sed 's/.*loop:/cycle:/; s/^tsort: /  /' || true
}

report "modules may not include each other" "$(module_edges | cycles)"
report "directories of src/sources may not include each other" "$(source_edges | cycles)"
exit $status
