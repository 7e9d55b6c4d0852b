#!/bin/sh
# Prints the path of a kernel tree that has libperf and perf's JSON tables.
# A tarball is unpacked once, into the user's cache, because that takes a while.
#
# usage: linux-source.sh [TREE | TARBALL]
set -eu

source=${1:-}
if [ -z "$source" ] || [ "$source" = yes ]; then
	source=$(find /usr/src -maxdepth 1 -name 'linux-source-*.tar.*' 2>/dev/null | sort -V | head -n 1)
fi
if [ -d "$source/tools/lib/perf" ]; then
	cd "$source"
	exec pwd
fi
if [ ! -f "$source" ]; then
	echo "no kernel tree or tarball at ${source:-/usr/src/linux-source-*.tar.*}" >&2
	exit 1
fi

cache=${XDG_CACHE_HOME:-${HOME:-/nonexistent}/.cache}/evtop
mkdir -p "$cache" 2>/dev/null && [ -w "$cache" ] || cache=$PWD
tree=$cache/$(basename "$source" | sed 's/\.tar.*//')-$(stat -L -c %s-%Y "$source")

if [ ! -d "$tree" ]; then
	echo "unpacking part of $source into $tree" >&2
	partial=$(mktemp -d "$tree.XXXXXX")
	trap 'rm -rf "$partial"' EXIT
	tar -xf "$source" -C "$partial" --strip-components=1 --no-same-owner \
		--wildcards --no-wildcards-match-slash \
		'*/tools/lib' '*/tools/include' '*/tools/build' '*/tools/scripts' '*/tools/arch' \
		'*/tools/perf/pmu-events' '*/scripts'
	chmod 755 "$partial"
	mv -T "$partial" "$tree" || [ -d "$tree" ]
fi
echo "$tree"
