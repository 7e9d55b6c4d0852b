check_PROGRAMS = tests/workloads/puppet

if HAVE_CMOCKA
TESTS = \
	tests/unit/test_base \
	tests/unit/test_cell \
	tests/unit/test_config \
	tests/unit/test_deltas \
	tests/unit/test_encodings \
	tests/unit/test_engine \
	tests/unit/test_expressions \
	tests/unit/test_procfs \
	tests/unit/test_random_expressions \
	tests/unit/test_teams
check_PROGRAMS += $(TESTS) tests/bench/evaluate

check_LIBRARIES = tests/unit/libsupport.a
tests_unit_libsupport_a_SOURCES = tests/unit/stage.c tests/unit/stage.h tests/unit/tree.c \
	tests/unit/tree.h tests/unit/unit.h
LDADD = tests/unit/libsupport.a $(EVTOP_LIBS) $(CMOCKA_LIBS)
endif

tests_workloads_puppet_LDADD =

# Builds what the tests need, without running them.
test-programs: all
	@$(MAKE) $(AM_MAKEFLAGS) $(check_PROGRAMS)
