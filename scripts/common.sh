# shellcheck shell=bash
# What the scripts share: installing packages, and building only what has changed.

TOP=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/evtop
PATH=$PATH:/usr/sbin:/sbin:$CACHE/unpacked/usr/bin:$CACHE/unpacked/usr/sbin

BUILD_PACKAGES=(gcc libc6-dev make autoconf automake pkgconf xz-utils linux-source
	libncurses-dev libcap-dev libjansson-dev libpfm4-dev libbpf-dev clang bpftool
	libdw-dev libiberty-dev libzstd-dev libpcre2-dev)

say() {
	echo "$(basename "$0"): $*" >&2
}

as_root() {
	if [ "$(id -u)" -eq 0 ]; then
		"$@"
	elif command -v sudo >/dev/null; then
		sudo "$@"
	else
		say "sudo is not installed; run this as root: $*"
		return 1
	fi
}

# Installs those of the Debian packages that are missing.
need_packages() {
	local package missing=()

	if ! command -v dpkg-query >/dev/null; then
		say "this is not Debian; assuming that the equivalents of these are installed: $*"
		return
	fi
	for package; do
		[ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] ||
			missing+=("$package")
	done
	[ ${#missing[@]} -gt 0 ] || return 0
	say "installing ${missing[*]}"
	{
		# Two of the scripts can run at once, and two apts cannot.
		flock 9
		as_root apt-get update -qq
		as_root env DEBIAN_FRONTEND=noninteractive \
			apt-get install -y -qq --no-install-recommends "${missing[@]}"
	} >&2 </dev/null 9<"${BASH_SOURCE[0]}"
}

# Runs a command, and shows its output only if it fails.
quietly() {
	local output

	output=$("$@" 2>&1 </dev/null) || {
		echo "$output" >&2
		return 1
	}
}

# usage: need_unpacked PROGRAM PACKAGE
# For a package whose installation would start a daemon: it is only unpacked, into the cache.
need_unpacked() {
	! command -v "$1" >/dev/null || return 0
	say "unpacking $2 into $CACHE/unpacked"
	mkdir -p "$CACHE/unpacked"
	(
		cd "$CACHE/unpacked" || exit
		apt-get download -qq "$2" 2>/dev/null || {
			as_root apt-get update -qq >&2 </dev/null && quietly apt-get download "$2"
		}
		dpkg-deb -x "$2"_*.deb . && rm "$2"_*.deb
	)
}

# usage: configure_in DIRECTORY [CONFIGURE'S ARGUMENTS]
# Once there is a Makefile, automake's own rules keep it up to date.
configure_in() {
	local directory=$1

	shift
	[ -x "$TOP/configure" ] || quietly autoreconf --install "$TOP"
	[ ! -f "$directory/Makefile" ] || return 0
	say "configuring ${directory#"$TOP"/}"
	mkdir -p "$directory"
	(cd "$directory" && quietly "$(realpath --relative-to=. "$TOP")/configure" "$@")
}

# usage: make_in DIRECTORY [TARGETS]
make_in() {
	local directory=$1

	shift
	quietly flock "$directory" make -C "$directory" -j"$(nproc)" "$@"
}

build_evtop() {
	need_packages "${BUILD_PACKAGES[@]}"
	configure_in "$TOP/build"
	[ -x "$TOP/build/evtop" ] || say "building"
	make_in "$TOP/build"
}

# usage: build_static DIRECTORY [CONFIGURE'S ARGUMENTS]
build_static() {
	need_packages "${BUILD_PACKAGES[@]}" libbz2-dev liblzma-dev ncurses-base ncurses-bin
	configure_in "$@" --enable-static-binary --with-libbpf --with-libpfm --with-libzstd
	make_in "$1"
}

# Also the workloads and the unit tests, which need cmocka to be there for configure.
build_for_tests() {
	need_packages "${BUILD_PACKAGES[@]}" libcmocka-dev python3 python3-pytest \
		python3-pytest-timeout "$@"
	if grep -qs '^CMOCKA_LIBS = *$' "$TOP/build/Makefile"; then
		rm "$TOP/build/Makefile"
	fi
	build_evtop
	make_in "$TOP/build" test-programs
}

need_end_to_end_tools() {
	need_packages tmux iproute2 procps linux-perf libcap2-bin util-linux locales jq \
		openssh-client libwrap0 binutils bash-completion zsh g++ libjemalloc2 \
		libtcmalloc-minimal4 heaptrack strace
	need_unpacked sshd openssh-server
	need_unpacked promtool prometheus
	need_unpacked prometheus-node-exporter prometheus-node-exporter
}

# Their programs are profiled. Any release of a compiler will do, so one that is there is used.
need_languages() {
	local pair

	for pair in node:nodejs javac:default-jdk-headless go:golang-go rustc:rustc; do
		command -v "${pair%:*}" >/dev/null || need_packages "${pair#*:}"
	done
	# Debian 12's Python is too old to write a perf map.
	if [ ! -x "$CACHE/python/bin/python3.12" ] && command -v micromamba >/dev/null; then
		quietly micromamba create -y -p "$CACHE/python" -c conda-forge python=3.12
	fi
	export PYTHON_WITH_PERF=${PYTHON_WITH_PERF:-$CACHE/python/bin/python3.12}
}

SANITIZE='-O1 -g -fno-omit-frame-pointer -fsanitize=address,undefined -fno-sanitize-recover=all'

build_sanitized() {
	configure_in "$TOP/build/sanitize" --enable-werror CFLAGS="$SANITIZE"
	make_in "$TOP/build/sanitize" test-programs
}

# Debian's own Python, which sees Debian's packages.
run_pytest() {
	PYTHONDONTWRITEBYTECODE=1 /usr/bin/python3 -m pytest -c "$TOP/tests/pytest.ini" "$@"
}
