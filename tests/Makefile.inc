check_PROGRAMS = tests/workloads/puppet tests/workloads/paths tests/workloads/storm \
	tests/workloads/slow tests/workloads/leaky tests/workloads/incident tests/bench/many_tasks

if HAVE_CMOCKA
TESTS = \
	tests/unit/test_base \
	tests/unit/test_bpf \
	tests/unit/test_cell \
	tests/unit/test_changed_rows \
	tests/unit/test_config \
	tests/unit/test_deltas \
	tests/unit/test_encodings \
	tests/unit/test_engine \
	tests/unit/test_expressions \
	tests/unit/test_history \
	tests/unit/test_patterns \
	tests/unit/test_procfs \
	tests/unit/test_profiles \
	tests/unit/test_random_expressions \
	tests/unit/test_shortcuts \
	tests/unit/test_sleep \
	tests/unit/test_group_specs \
	tests/unit/test_topdown
if HAVE_LIBDW
TESTS += tests/unit/test_symbols
endif
AM_TESTS_ENVIRONMENT = export LINUX_SOURCE='$(LINUX_SOURCE)';
check_PROGRAMS += $(TESTS) tests/bench/evaluate

check_LIBRARIES = tests/unit/libsupport.a
tests_unit_libsupport_a_SOURCES = tests/unit/fake_source.c tests/unit/fake_source.h tests/unit/tree.c \
	tests/unit/tree.h tests/unit/workload.c tests/unit/workload.h tests/unit/unit.h
LDADD = tests/unit/libsupport.a $(EVTOP_LIBS) $(CMOCKA_LIBS)
endif

tests_workloads_puppet_LDADD =
tests_workloads_storm_LDADD =
tests_workloads_incident_LDADD =
tests_bench_many_tasks_LDADD =
tests_workloads_paths_LDADD =
tests_workloads_paths_CFLAGS = $(AM_CFLAGS) -O2 -fomit-frame-pointer
tests_workloads_slow_LDADD =
tests_workloads_slow_CFLAGS = $(tests_workloads_paths_CFLAGS)
tests_workloads_leaky_LDADD =
tests_workloads_leaky_CFLAGS = $(tests_workloads_paths_CFLAGS)

# Libraries for LD_PRELOAD. Without libtool, automake links them as programs.
check_PROGRAMS += tests/workloads/heap_report.so tests/pmu/simulator.so
tests_workloads_heap_report_so_SOURCES = tests/workloads/heap_report.c
tests_workloads_heap_report_so_CFLAGS = $(AM_CFLAGS) -fPIC
tests_workloads_heap_report_so_LDFLAGS = -shared
tests_workloads_heap_report_so_LDADD =
tests_pmu_simulator_so_SOURCES = \
	tests/pmu/simulator/admit.c tests/pmu/simulator/admit.h \
	tests/pmu/simulator/bpf.c tests/pmu/simulator/bpf.h \
	tests/pmu/simulator/calls.c tests/pmu/simulator/calls.h \
	tests/pmu/simulator/counters.c tests/pmu/simulator/counters.h \
	tests/pmu/simulator/event.c tests/pmu/simulator/event.h \
	tests/pmu/simulator/interpose.c tests/pmu/simulator/kernel.h \
	tests/pmu/simulator/pmu.c tests/pmu/simulator/pmu.h \
	tests/pmu/simulator/schedule.c tests/pmu/simulator/schedule.h \
	tests/pmu/simulator/trace.c tests/pmu/simulator/trace.h
tests_pmu_simulator_so_CFLAGS = $(AM_CFLAGS) -fPIC -fvisibility=hidden
tests_pmu_simulator_so_LDFLAGS = -shared
tests_pmu_simulator_so_LDADD =
EXTRA_DIST += tests/pmu/.clang-format tests/pmu/drivers tests/pmu/models

# Builds what the tests need, without running them.
test-programs: all
	@$(MAKE) $(AM_MAKEFLAGS) $(check_PROGRAMS)

if FUZZERS
noinst_PROGRAMS = tests/fuzz/configuration tests/fuzz/events tests/fuzz/expressions \
	tests/fuzz/procfs tests/fuzz/recording tests/fuzz/symbols
tests_fuzz_symbols_LDADD = $(EVTOP_LIBS)
tests_fuzz_symbols_LDFLAGS = -fsanitize=fuzzer
tests_fuzz_procfs_LDADD = $(EVTOP_LIBS)
tests_fuzz_procfs_LDFLAGS = -fsanitize=fuzzer
tests_fuzz_recording_LDADD = $(EVTOP_LIBS)
tests_fuzz_recording_LDFLAGS = -fsanitize=fuzzer
tests_fuzz_configuration_SOURCES = tests/fuzz/configuration.c tests/unit/fake_source.c
tests_fuzz_configuration_LDADD = $(EVTOP_LIBS)
tests_fuzz_configuration_LDFLAGS = -fsanitize=fuzzer
tests_fuzz_events_LDADD = $(EVTOP_LIBS)
tests_fuzz_events_LDFLAGS = -fsanitize=fuzzer
tests_fuzz_expressions_SOURCES = tests/fuzz/expressions.c tests/unit/fake_source.c
tests_fuzz_expressions_LDADD = $(EVTOP_LIBS)
tests_fuzz_expressions_LDFLAGS = -fsanitize=fuzzer
endif
