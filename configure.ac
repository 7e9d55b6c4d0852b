AC_PREREQ([2.69])
AC_INIT([evtop], [0.2.0])
AC_CONFIG_SRCDIR([src/cli/main.c])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_HEADERS([autoconf.h])
AM_INIT_AUTOMAKE([foreign subdir-objects dist-xz no-dist-gzip tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_CANONICAL_HOST
AC_PROG_CC
AC_USE_SYSTEM_EXTENSIONS
AC_SYS_LARGEFILE
AM_PROG_AR
AC_PROG_RANLIB
AC_CHECK_TOOL([LD], [ld])
PKG_PROG_PKG_CONFIG

AC_ARG_ENABLE([static-binary],
	[AS_HELP_STRING([--enable-static-binary], [link an evtop that needs no other file to run])])
static_binary=0
AS_IF([test "x$enable_static_binary" = xyes], [
	static_binary=1
	PKG_CONFIG="$PKG_CONFIG --static"
	AC_PATH_PROG([INFOCMP], [infocmp])
	AS_IF([test -z "$INFOCMP"],
		[AC_MSG_ERROR([infocmp was not found; on Debian, install ncurses-bin])])
])
AC_DEFINE_UNQUOTED([STATIC_BINARY], [$static_binary],
	[Define to 1 if no library may be loaded at run time, or else to 0.])
AM_CONDITIONAL([STATIC_BINARY], [test $static_binary = 1])

AC_DEFUN([EVTOP_REQUIRE], [PKG_CHECK_MODULES([$1], [$2], [],
	[AC_MSG_ERROR([$2 was not found; on Debian, install $3])])])
EVTOP_REQUIRE([NCURSES], [ncursesw], [libncurses-dev])
EVTOP_REQUIRE([LIBCAP], [libcap], [libcap-dev])
EVTOP_REQUIRE([JANSSON], [jansson], [libjansson-dev])
EVTOP_REQUIRE([PCRE2], [libpcre2-8 >= 10.40], [libpcre2-dev])
# Only the static binary is linked with PCRE2. The other loads it for the first pattern.
AS_IF([test $static_binary = 1], [LIBS="$PCRE2_LIBS $LIBS"], [AC_SEARCH_LIBS([dlopen], [dl])])
AC_SEARCH_LIBS([fmod], [m])
AC_SEARCH_LIBS([pthread_create], [pthread])

AC_ARG_WITH([libpfm],
	[AS_HELP_STRING([--without-libpfm], [leave out vendors' names for events])])
AS_IF([test "x$with_libpfm" != xno], [
	AC_CHECK_HEADER([perfmon/pfmlib_perf_event.h], [
		AS_IF([test $static_binary = 1], [LIBS="-lpfm $LIBS"])
		AC_DEFINE([HAVE_LIBPFM], [1], [Define to look vendors' names up in libpfm4.])
	], [AS_IF([test "x$with_libpfm" = xyes],
		[AC_MSG_ERROR([libpfm4 was not found; on Debian, install libpfm4-dev])])])
])

# The built-in BPF programs are compiled now, and need nothing on the machine where they run.
AC_ARG_WITH([libbpf], [AS_HELP_STRING([--without-libbpf], [leave out everything that uses BPF])])
AC_ARG_VAR([CLANG], [the compiler of BPF programs])
AC_ARG_VAR([BPFTOOL], [the tool that embeds them])
have_libbpf=0
AS_IF([test "x$with_libbpf" != xno], [
	AC_PATH_PROGS([CLANG], [clang clang-14])
	AC_PATH_PROG([BPFTOOL], [bpftool], [], [$PATH:/usr/sbin:/sbin])
	AS_IF([test -n "$CLANG" && test -n "$BPFTOOL"],
		[PKG_CHECK_MODULES([LIBBPF], [libbpf >= 1.0], [have_libbpf=1], [:])])
	AS_IF([test $have_libbpf = 0], [AS_IF([test "x$with_libbpf" = xyes],
		[AC_MSG_ERROR([BPF needs libbpf 1.0, clang and bpftool; on Debian, install libbpf-dev clang bpftool])],
		[AC_MSG_WARN([building without BPF, which needs libbpf 1.0, clang and bpftool])])])
])
AC_DEFINE_UNQUOTED([HAVE_LIBBPF], [$have_libbpf], [Define to 1 to use BPF, or else to 0.])
AM_CONDITIONAL([HAVE_LIBBPF], [test $have_libbpf = 1])

AC_ARG_WITH([libdw], [AS_HELP_STRING([--without-libdw], [leave out call paths])])
have_libdw=0
AS_IF([test "x$with_libdw" != xno], [AS_CASE([$host_cpu], [x86_64|aarch64],
	[PKG_CHECK_MODULES([LIBDW], [libdw libelf], [have_libdw=1], [:])])])
AS_IF([test $have_libdw = 1], [AC_CHECK_LIB([iberty], [rust_demangle],
	[LIBDW_LIBS="$LIBDW_LIBS -liberty"], [have_libdw=0 LIBDW_LIBS=])])
AS_IF([test $have_libdw = 1], [], [test "x$with_libdw" = xyes],
	[AC_MSG_ERROR([call paths need x86-64 or arm64, libdw and libiberty; on Debian, install libdw-dev libiberty-dev])],
	[test "x$with_libdw" != xno],
	[AC_MSG_WARN([building without call paths, which need x86-64 or arm64, libdw and libiberty])])
AC_DEFINE_UNQUOTED([HAVE_LIBDW], [$have_libdw], [Define to 1 to unwind stacks, or else to 0.])
AM_CONDITIONAL([HAVE_LIBDW], [test $have_libdw = 1])

AC_ARG_WITH([libzstd], [AS_HELP_STRING([--without-libzstd], [leave out recordings])])
have_libzstd=0
AS_IF([test "x$with_libzstd" != xno], [PKG_CHECK_MODULES([LIBZSTD], [libzstd >= 1.4], [have_libzstd=1],
	[AS_IF([test "x$with_libzstd" = xyes],
		[AC_MSG_ERROR([libzstd was not found; on Debian, install libzstd-dev])])])])
AC_DEFINE_UNQUOTED([HAVE_LIBZSTD], [$have_libzstd], [Define to 1 to record and replay, or else to 0.])
AM_CONDITIONAL([HAVE_LIBZSTD], [test $have_libzstd = 1])

# libperf is the system's where there is one, and is otherwise built from the kernel's source.
AC_ARG_WITH([linux-source],
	[AS_HELP_STRING([--with-linux-source=PATH],
		[build libperf from this kernel tree or tarball (default: the system's libperf,
		 or else /usr/src/linux-source-*.tar.xz)])])
AS_IF([test -z "$with_linux_source"],
	[PKG_CHECK_MODULES([LIBPERF], [libperf], [have_libperf=yes], [have_libperf=no])])
AS_IF([test "x$have_libperf" != xyes], [
	AC_MSG_NOTICE([looking for the kernel's source, for libperf])
	LINUX_SOURCE=$($SHELL "$srcdir/build-aux/linux-source.sh" "$with_linux_source") ||
		AC_MSG_ERROR([libperf needs the kernel's source; on Debian, install linux-source, or use --with-linux-source=PATH])
	LIBPERF_CFLAGS="-isystem $LINUX_SOURCE/tools/lib/perf/include"
	LIBPERF_LIBS="libperf/libperf.a libperf/libapi.a"
])
AC_SUBST([LINUX_SOURCE])
AM_CONDITIONAL([BUILD_LIBPERF], [test -n "$LINUX_SOURCE"])
AS_CASE([$host_cpu], [aarch64*], [LINUX_ARCH=arm64], [powerpc*], [LINUX_ARCH=powerpc],
	[riscv*], [LINUX_ARCH=riscv], [s390*], [LINUX_ARCH=s390], [arm*], [LINUX_ARCH=arm],
	[i?86|x86_64], [LINUX_ARCH=x86], [LINUX_ARCH=$host_cpu])
AC_SUBST([LINUX_ARCH])

PKG_CHECK_MODULES([CMOCKA], [cmocka], [have_cmocka=yes], [have_cmocka=no])
AM_CONDITIONAL([HAVE_CMOCKA], [test "x$have_cmocka" = xyes])

AC_ARG_ENABLE([fuzzers], [AS_HELP_STRING([--enable-fuzzers], [build the libFuzzer targets, with clang])])
AM_CONDITIONAL([FUZZERS], [test "x$enable_fuzzers" = xyes])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [make warnings fail the build])])
# Tables leave out the fields that they do not need, and callbacks have parameters to spare.
WARNINGS="-Wall -Wextra -Wshadow -Wmissing-prototypes -Wno-unused-parameter -Wno-missing-field-initializers"
AS_IF([test "x$enable_werror" = xyes], [WARNINGS="$WARNINGS -Werror"])
AC_SUBST([WARNINGS])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
