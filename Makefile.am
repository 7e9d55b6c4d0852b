AM_CPPFLAGS = -include autoconf.h -I$(srcdir)/src -DNCURSES_WIDECHAR=1 $(LIBPERF_CFLAGS) \
	$(LIBCAP_CFLAGS) $(JANSSON_CFLAGS) $(NCURSES_CFLAGS) $(LIBBPF_CFLAGS) \
	$(LIBDW_CFLAGS) $(LIBZSTD_CFLAGS) $(PCRE2_CFLAGS)
AM_CFLAGS = -std=gnu11 $(WARNINGS)
ARFLAGS = cr

# Everything but main, so that the tests can link to it.
noinst_LIBRARIES = libevtop.a
libevtop_a_SOURCES = \
	metrics/catalogue.c metrics/catalogue.h \
	metrics/compiler.c metrics/compiler.h \
	metrics/environment.h \
	metrics/formula.c metrics/formula.h \
	metrics/graph.c metrics/graph.h \
	metrics/history.c metrics/history.h \
	metrics/json_metrics.c metrics/json_metrics.h \
	metrics/lexer.c metrics/lexer.h \
	metrics/lookup.h \
	metrics/operator.c metrics/operator.h \
	metrics/outline.c metrics/outline.h \
	metrics/parser.c metrics/parser.h \
	metrics/program.c metrics/program.h \
	metrics/value.c metrics/value.h \
	src/base/alloc.c src/base/alloc.h \
	src/base/blocking_thread.c src/base/blocking_thread.h \
	src/base/buffer.c src/base/buffer.h \
	src/base/clock.h \
	src/base/error.c src/base/error.h \
	src/base/files.c src/base/files.h \
	src/base/idmap.c src/base/idmap.h \
	src/base/label.c src/base/label.h \
	src/base/names.c src/base/names.h \
	src/base/nearest.c src/base/nearest.h \
	src/base/paths.c src/base/paths.h \
	src/base/pattern.c src/base/pattern.h \
	src/base/pattern_syntax.c src/base/pattern_syntax.h \
	src/base/pool.c src/base/pool.h \
	src/base/privileges.c src/base/privileges.h \
	src/base/proxy.c src/base/proxy.h \
	src/base/safe_path.c src/base/safe_path.h \
	src/base/signals.c src/base/signals.h \
	src/base/sort.c src/base/sort.h \
	src/base/spawn.c src/base/spawn.h \
	src/base/text.c src/base/text.h \
	src/base/thread.h \
	src/base/vec.c src/base/vec.h \
	src/base/worker.c src/base/worker.h \
	src/cli/batch.c src/cli/batch.h \
	src/cli/bpf_files.c src/cli/bpf_files.h \
	src/cli/choose.c src/cli/choose.h \
	src/cli/command.c src/cli/command.h \
	src/cli/definitions.c src/cli/definitions.h \
	src/cli/doctor.c src/cli/doctor.h \
	src/cli/listing.c src/cli/listing.h \
	src/cli/logger.c src/cli/logger.h \
	src/cli/measure.c src/cli/measure.h \
	src/cli/monitor.c src/cli/monitor.h \
	src/cli/option_checks.c src/cli/option_checks.h \
	src/cli/options.c src/cli/options.h \
	src/cli/probe.c src/cli/probe.h \
	src/cli/recordings.c src/cli/recordings.h \
	src/cli/repeats.c src/cli/repeats.h \
	src/cli/replay_log.c src/cli/replay_log.h \
	src/cli/saved.c src/cli/saved.h \
	src/cli/status.h \
	src/cli/summary.c src/cli/summary.h \
	src/cli/why.c src/cli/why.h \
	src/config/arguments.c src/config/arguments.h \
	src/config/builtin.c src/config/builtin.h \
	src/config/check.c src/config/check.h \
	src/config/config.c src/config/config.h \
	src/config/defined_events.c src/config/defined_events.h \
	src/config/ini_file.c src/config/ini_file.h \
	src/config/json_events.c src/config/json_events.h \
	src/config/metric_tables.c src/config/metric_tables.h \
	src/config/processors.c src/config/processors.h \
	src/config/salvage.c src/config/salvage.h \
	src/config/settings.c src/config/settings.h \
	src/engine/accumulator.c src/engine/accumulator.h \
	src/engine/compile.c src/engine/compile.h \
	src/engine/deltas.c src/engine/deltas.h \
	src/engine/engine.c src/engine/engine.h \
	src/engine/frame.c src/engine/frame.h \
	src/engine/frame_update.c src/engine/frame_update.h \
	src/engine/histories.c src/engine/histories.h \
	src/engine/links.c src/engine/links.h \
	src/engine/origin.c src/engine/origin.h \
	src/engine/plan.c src/engine/plan.h \
	src/engine/query.c src/engine/query.h \
	src/engine/recorder.h \
	src/engine/refresh.h \
	src/engine/resting.c src/engine/resting.h \
	src/engine/timeline.c src/engine/timeline.h \
	src/engine/totals.c src/engine/totals.h \
	src/engine/wall_time.c src/engine/wall_time.h \
	src/model/diagnosis.c src/model/diagnosis.h \
	src/model/event_spec.h \
	src/model/events.c src/model/events.h \
	src/model/finding_events.c src/model/finding_events.h \
	src/model/host.c src/model/host.h \
	src/model/raw_column.c src/model/raw_column.h \
	src/model/request.h \
	src/model/row_kinds.c src/model/row_kinds.def src/model/row_kinds.h \
	src/model/rows.c src/model/rows.h \
	src/model/snapshot.c src/model/snapshot.h \
	src/model/source.h \
	src/model/subject.h \
	src/model/target.c src/model/target.h \
	src/model/task_control.h \
	src/output/csv.c \
	src/output/destination.c src/output/destination.h \
	src/output/folded.c \
	src/output/format.c src/output/format.h \
	src/output/json.c \
	src/output/namesakes.c src/output/namesakes.h \
	src/output/perf_stat.c \
	src/output/prometheus.c \
	src/output/replace.c src/output/replace.h \
	src/output/text.c \
	src/rules/action.c src/rules/action.h \
	src/rules/blame.c src/rules/blame.h \
	src/rules/compiled_rule.c src/rules/compiled_rule.h \
	src/rules/finding.c src/rules/finding.h \
	src/rules/replay_scan.c src/rules/replay_scan.h \
	src/rules/rules.c src/rules/rules.h \
	src/rules/sentence.c src/rules/sentence.h \
	src/rules/tracker.c src/rules/tracker.h \
	src/self_test/checks.c src/self_test/checks.h \
	src/self_test/loops.c src/self_test/loops.h \
	src/self_test/self_test.c src/self_test/self_test.h \
	src/sources/bpf/bpf.h \
	src/sources/bpf/calls.c src/sources/bpf/calls.h \
	src/sources/bpf/histogram.c src/sources/bpf/histogram.h \
	src/sources/bpf/hook.c src/sources/bpf/hook.h \
	src/sources/bpf/latency.c \
	src/sources/bpf/skeleton.c src/sources/bpf/skeleton.h \
	src/sources/bpf/sleeper.c src/sources/bpf/sleeper.h \
	src/sources/bpf/sockets.c \
	src/sources/bpf/task_counts.c src/sources/bpf/task_counts.h \
	src/sources/cgroup/cgroup.h \
	src/sources/cgroup/cgroups.c \
	src/sources/cgroup/chosen.c \
	src/sources/cgroup/containers.c src/sources/cgroup/containers.h \
	src/sources/cgroup/files.c src/sources/cgroup/files.h \
	src/sources/cgroup/hierarchies.c src/sources/cgroup/hierarchies.h \
	src/sources/cgroup/io.c src/sources/cgroup/io.h \
	src/sources/cgroup/limits.c src/sources/cgroup/limits.h \
	src/sources/cgroup/name_cache.c src/sources/cgroup/name_cache.h \
	src/sources/cgroup/names.c \
	src/sources/cgroup/oom_kills.c src/sources/cgroup/oom_kills.h \
	src/sources/cgroup/own_container.c \
	src/sources/cgroup/readings.c src/sources/cgroup/readings.h \
	src/sources/cgroup/runtime_files.c src/sources/cgroup/runtime_files.h \
	src/sources/cgroup/throttling.c src/sources/cgroup/throttling.h \
	src/sources/cgroup/tree.c src/sources/cgroup/tree.h \
	src/sources/descriptors/connections.c \
	src/sources/descriptors/descriptors.h \
	src/sources/descriptors/fd_counts.c \
	src/sources/descriptors/fd_pass.c src/sources/descriptors/fd_pass.h \
	src/sources/descriptors/open_files.c \
	src/sources/files/definition.c src/sources/files/definition.h \
	src/sources/files/file_events.c src/sources/files/file_events.h \
	src/sources/files/find_number.c src/sources/files/find_number.h \
	src/sources/files/placeholders.c src/sources/files/placeholders.h \
	src/sources/files/texts.c src/sources/files/texts.h \
	src/sources/files/vmstat.c \
	src/sources/heap/heap.c src/sources/heap/heap.h \
	src/sources/perf/access.c src/sources/perf/access.h \
	src/sources/perf/count.h \
	src/sources/perf/count_command.c \
	src/sources/perf/count_cpus.c \
	src/sources/perf/count_switches.c \
	src/sources/perf/count_tasks.c \
	src/sources/perf/counter.c src/sources/perf/counter.h \
	src/sources/perf/counter_set.c src/sources/perf/counter_set.h \
	src/sources/perf/counting.c src/sources/perf/counting.h \
	src/sources/perf/diagnose.c src/sources/perf/diagnose.h \
	src/sources/perf/generic.c src/sources/perf/generic.h \
	src/sources/perf/group.c src/sources/perf/group.h \
	src/sources/perf/group_spec.c src/sources/perf/group_spec.h \
	src/sources/perf/hybrid.c src/sources/perf/hybrid.h \
	src/sources/perf/perf.c src/sources/perf/perf.h \
	src/sources/perf/pmu.c src/sources/perf/pmu.h \
	src/sources/perf/processor_events.c src/sources/perf/processor_events.h \
	src/sources/perf/readings.c src/sources/perf/readings.h \
	src/sources/perf/syntax.c src/sources/perf/syntax.h \
	src/sources/perf/terms.c src/sources/perf/terms.h \
	src/sources/perf/tracepoints.c src/sources/perf/tracepoints.h \
	src/sources/perf/trial.c src/sources/perf/trial.h \
	src/sources/perf/turns.c src/sources/perf/turns.h \
	src/sources/perf/vendor.c src/sources/perf/vendor.h \
	src/sources/procfs/fd_table.c src/sources/procfs/fd_table.h \
	src/sources/procfs/file_source.c src/sources/procfs/file_source.h \
	src/sources/procfs/record.c src/sources/procfs/record.h \
	src/sources/procfs/task.c src/sources/procfs/task.h \
	src/sources/procfs/timed_reads.c src/sources/procfs/timed_reads.h \
	src/sources/profile/allocations.c \
	src/sources/profile/blocked.c \
	src/sources/profile/cpu.c src/sources/profile/cpu.h \
	src/sources/profile/profile_kind.h \
	src/sources/profile/profiles.c src/sources/profile/profiles.h \
	src/sources/profile/session.h \
	src/sources/scheduler/affinity.c \
	src/sources/scheduler/blame.c src/sources/scheduler/blame.h \
	src/sources/scheduler/culprits.c \
	src/sources/scheduler/scheduler.h \
	src/sources/scheduler/thread_times.c src/sources/scheduler/thread_times.h \
	src/sources/sleep/blocked_on.c \
	src/sources/sleep/blocked_tasks.h \
	src/sources/sleep/sleep.c src/sources/sleep/sleep.h \
	src/sources/sleep/stuck_time.c \
	src/sources/sleep/wait.c src/sources/sleep/wait.h \
	src/sources/sleep/wait_text.c src/sources/sleep/wait_text.h \
	src/sources/sockets/inet_socket.c src/sources/sockets/inet_socket.h \
	src/sources/sockets/listeners.c \
	src/sources/sockets/owners.c src/sources/sockets/owners.h \
	src/sources/sockets/sock_diag.c src/sources/sockets/sock_diag.h \
	src/sources/sockets/socket_list.c src/sources/sockets/socket_list.h \
	src/sources/sockets/sockets.h \
	src/sources/sockets/tcp_states.c \
	src/sources/sources.c src/sources/sources.h \
	src/sources/storage/diskstats.c \
	src/sources/storage/mountinfo.c src/sources/storage/mountinfo.h \
	src/sources/storage/mounts.c \
	src/sources/storage/storage.h \
	src/sources/system/constants.c \
	src/sources/system/cpufreq.c \
	src/sources/system/cpuid.c src/sources/system/cpuid.h \
	src/sources/system/cpustat.c \
	src/sources/system/external.c src/sources/system/external.h \
	src/sources/system/interrupts.c \
	src/sources/system/kernel_log.c \
	src/sources/system/link_speed.c \
	src/sources/system/machine.c \
	src/sources/system/meminfo.c src/sources/system/meminfo.h \
	src/sources/system/netdev.c \
	src/sources/system/schedstat.c \
	src/sources/system/sensors.c \
	src/sources/system/slabs.c \
	src/sources/system/system.h \
	src/sources/system/topology.c \
	src/sources/tasks/active_threads.c src/sources/tasks/active_threads.h \
	src/sources/tasks/cmdline.c \
	src/sources/tasks/control.c src/sources/tasks/control.h \
	src/sources/tasks/descendants.c \
	src/sources/tasks/exit_accounting.c src/sources/tasks/exit_accounting.h \
	src/sources/tasks/exit_cgroups.c src/sources/tasks/exit_cgroups.h \
	src/sources/tasks/exited.c src/sources/tasks/exited.h \
	src/sources/tasks/find.h \
	src/sources/tasks/find_by_clock.c \
	src/sources/tasks/find_by_iterator.c \
	src/sources/tasks/find_new_pids.c \
	src/sources/tasks/kept_files.c src/sources/tasks/kept_files.h \
	src/sources/tasks/levels.c src/sources/tasks/levels.h \
	src/sources/tasks/processes.c src/sources/tasks/processes.h \
	src/sources/tasks/rollup.c \
	src/sources/tasks/scan_costs.c src/sources/tasks/scan_costs.h \
	src/sources/tasks/selection.c src/sources/tasks/selection.h \
	src/sources/tasks/shared_memory.c src/sources/tasks/shared_memory.h \
	src/sources/tasks/slow_files.c src/sources/tasks/slow_files.h \
	src/sources/tasks/task_events.c src/sources/tasks/task_events.h \
	src/sources/tasks/task_pass.c src/sources/tasks/task_pass.h \
	src/sources/tasks/task_rows.c src/sources/tasks/task_rows.h \
	src/sources/tasks/task_runs.c src/sources/tasks/task_runs.h \
	src/sources/tasks/task_sample.c src/sources/tasks/task_sample.h \
	src/sources/tasks/tasks.c src/sources/tasks/tasks.h \
	src/sources/tasks/thread_sums.c src/sources/tasks/thread_sums.h \
	src/sources/tasks/threads.c src/sources/tasks/threads.h \
	src/sources/tasks/unaccounted.c src/sources/tasks/unaccounted.h \
	src/sources/tasks/waits.c src/sources/tasks/waits.h \
	src/view/cell.c src/view/cell.h \
	src/view/column.c src/view/column.h \
	src/view/column_selector.c src/view/column_selector.h \
	src/view/column_spec.c src/view/column_spec.h \
	src/view/default_rows.c src/view/default_rows.h \
	src/view/event_groups.c src/view/event_groups.h \
	src/view/figure_table.c src/view/figure_table.h \
	src/view/figures.c src/view/figures.h \
	src/view/former_titles.c src/view/former_titles.h \
	src/view/notes.c src/view/notes.h \
	src/view/panes.c src/view/panes.h \
	src/view/reasons.c src/view/reasons.h \
	src/view/rule.c src/view/rule.h \
	src/view/table.c src/view/table.h \
	src/view/table_order.c \
	src/view/tree.c src/view/tree.h \
	src/view/view.c src/view/view.h \
	src/view/view_options.h \
	ui/browser.c ui/browser.h \
	ui/call_list.c ui/call_list.h \
	ui/call_sums.c ui/call_sums.h \
	ui/call_tree.c ui/call_tree.h \
	ui/columns.c ui/columns.h \
	ui/details.c ui/details.h \
	ui/dialog.c ui/dialog.h \
	ui/edit.c ui/edit.h \
	ui/facts.c ui/facts.h \
	ui/figure.c ui/figure.h \
	ui/filter_keys.c ui/filter_keys.h \
	ui/findings.c ui/findings.h \
	ui/flame_graph.c ui/flame_graph.h \
	ui/footer.c ui/footer.h \
	ui/graph.c ui/graph.h \
	ui/grid.c ui/grid.h \
	ui/grid_draw.c \
	ui/header.c ui/header.h \
	ui/heat_map.c ui/heat_map.h \
	ui/help.c ui/help.h \
	ui/histogram.c ui/histogram.h \
	ui/keys.c ui/keys.h \
	ui/menu.c ui/menu.h \
	ui/offer.c ui/offer.h \
	ui/page.c ui/page.h \
	ui/page_notes.c ui/page_notes.h \
	ui/pane_bar.c ui/pane_bar.h \
	ui/playback.c ui/playback.h \
	ui/profile_subject.c ui/profile_subject.h \
	ui/profile_view.c ui/profile_view.h \
	ui/prompt.c ui/prompt.h \
	ui/questions.c ui/questions.h \
	ui/screen.c ui/screen.h \
	ui/settings.h \
	ui/sort_keys.c ui/sort_keys.h \
	ui/stacked_bar.c ui/stacked_bar.h \
	ui/state.c ui/state.h \
	ui/strip.c ui/strip.h \
	ui/summary.c ui/summary.h \
	ui/tags.c ui/tags.h \
	ui/task_keys.c ui/task_keys.h \
	ui/terminal.c ui/terminal.h \
	ui/terminal_type.c ui/terminal_type.h \
	ui/timeline.c ui/timeline.h \
	ui/vim_keys.c ui/vim_keys.h
EVTOP_LIBS = libevtop.a $(LIBPERF_LIBS) $(LIBCAP_LIBS) $(JANSSON_LIBS) \
	$(NCURSES_LIBS) $(LIBBPF_LIBS) $(LIBDW_LIBS) $(LIBZSTD_LIBS)

bin_PROGRAMS = evtop
evtop_SOURCES = src/cli/main.c
evtop_LDADD = $(EVTOP_LIBS)

# The built-in metrics and panes, and the header for users' counters, become C strings.
EMBEDDED_FILES = metrics/builtin-cgroups.conf \
	metrics/builtin-descriptors.conf metrics/builtin-disks.conf \
	metrics/builtin-header.conf metrics/builtin-interrupts.conf metrics/builtin-memory.conf \
	metrics/builtin-metrics.json metrics/builtin-network.conf metrics/builtin-panes.conf \
	metrics/builtin-profiles.conf metrics/builtin-rules.conf \
	metrics/processors/amd.conf metrics/processors/arm.conf metrics/processors/generic.conf \
	metrics/processors/intel.conf bpf/evtop.h
EMBEDDED_STRINGS = $(EMBEDDED_FILES:=.inc)
BUILT_SOURCES = $(EMBEDDED_STRINGS)
CLEANFILES = $(BUILT_SOURCES)

$(EMBEDDED_STRINGS): %.inc: $(srcdir)/%
	$(AM_V_GEN)$(MKDIR_P) $(@D) && sed -e 's/[\\"?]/\\&/g' -e 's/.*/"&\\n"/' $< >$@

if STATIC_BINARY
evtop_LDFLAGS = -static-pie
BUILT_SOURCES += ui/terminfo.inc
TERMINALS = xterm-256color xterm tmux-256color tmux screen-256color screen linux vt220 vt100

# Their descriptions, in a form that ncurses takes in $TERMINFO in place of a directory.
ui/terminfo.inc: Makefile
	$(AM_V_GEN)$(MKDIR_P) $(@D) && for terminal in $(TERMINALS); do \
		entry=$$($(INFOCMP) -0 -q -x -Q2 $$terminal) && echo "\"$$entry\"," || exit; \
	done >$@.new && mv $@.new $@
endif

PROGRAMS_DIR = src/sources/bpf/programs
SKELETONS = $(PROGRAMS_DIR)/task_iter.skel.inc $(PROGRAMS_DIR)/counters.skel.inc \
	$(PROGRAMS_DIR)/exits.skel.inc $(PROGRAMS_DIR)/inet.skel.inc \
	$(PROGRAMS_DIR)/latency.skel.inc $(PROGRAMS_DIR)/sockets.skel.inc \
	$(PROGRAMS_DIR)/plain_counters.skel.inc $(PROGRAMS_DIR)/exit_cgroups.skel.inc \
	$(PROGRAMS_DIR)/culprits.skel.inc $(PROGRAMS_DIR)/sleeper.skel.inc \
	$(PROGRAMS_DIR)/task_runs.skel.inc $(PROGRAMS_DIR)/fd_counts.skel.inc
# libbpf loads this one, since how it is attached depends on the kernel.
HEAP_OBJECT = $(PROGRAMS_DIR)/heap.object.inc
# Debian keeps asm/types.h, which linux/bpf.h needs, in a directory for each processor.
BPF_FLAGS = -target bpf -O2 -g -D__TARGET_ARCH_$(LINUX_ARCH) $(filter -Wall -Werror,$(WARNINGS)) $(LIBBPF_CFLAGS) \
	-idirafter /usr/include/$(build_cpu)-linux-gnu

if HAVE_LIBBPF
libevtop_a_SOURCES += \
	src/sources/bpf/compile.c src/sources/bpf/compile.h \
	src/sources/bpf/object.c src/sources/bpf/object.h \
	src/sources/bpf/user.c \
	src/sources/bpf/user_map.c src/sources/bpf/user_map.h
BUILT_SOURCES += $(SKELETONS) $(HEAP_OBJECT)
include_HEADERS = bpf/evtop.h
examplesdir = $(docdir)/examples
dist_examples_DATA = bpf/examples/block_io.bpf.c bpf/examples/dropped_packets.bpf.c \
	bpf/examples/syscalls.bpf.c

PROGRAM_INCLUDES = $(wildcard $(srcdir)/$(PROGRAMS_DIR)/*.h)
# What bpftool writes is not linted: clang-tidy does not see that libbpf frees a skeleton.
make_skeleton = $(MKDIR_P) $(@D) && $(CLANG) $(BPF_FLAGS) -c $< -o $@.o && \
	{ echo '/* NOLINTBEGIN */' && $(BPFTOOL) gen skeleton $(1) $@.o name $(*F)_bpf && \
	echo '/* NOLINTEND */'; } >$@.new && rm $@.o && mv $@.new $@

$(SKELETONS): %.skel.inc: $(srcdir)/%.bpf.c $(PROGRAM_INCLUDES)
	$(AM_V_GEN)$(call make_skeleton,-L)

$(HEAP_OBJECT): %.object.inc: $(srcdir)/%.bpf.c $(PROGRAM_INCLUDES)
	$(AM_V_GEN)$(call make_skeleton)
endif

if HAVE_LIBDW
libevtop_a_SOURCES += \
	src/sources/profile/collector.h \
	src/sources/profile/perf_collector.c \
	src/sources/profile/perf_record.c src/sources/profile/perf_record.h \
	src/sources/profile/profile.c src/sources/profile/profile.h \
	src/sources/profile/rings.c src/sources/profile/rings.h \
	src/sources/profile/sampler.c src/sources/profile/sampler.h \
	src/sources/profile/samples.c src/sources/profile/samples.h \
	src/sources/profile/scope.c src/sources/profile/scope.h \
	src/sources/profile/session.c \
	src/sources/profile/sleep_capture.c src/sources/profile/sleep_capture.h \
	src/sources/profile/sleep_collector.c \
	src/sources/profile/sleeping_threads.c src/sources/profile/sleeping_threads.h \
	src/symbols/address_space.c src/symbols/address_space.h \
	src/symbols/frame_names.c src/symbols/frame_names.h \
	src/symbols/frame_rule.c src/symbols/frame_rule.h \
	src/symbols/functions.c src/symbols/functions.h \
	src/symbols/go_table.c src/symbols/go_table.h \
	src/symbols/instruction.h \
	src/symbols/instruction_arm64.c \
	src/symbols/instruction_x86.c \
	src/symbols/kernel_symbols.c src/symbols/kernel_symbols.h \
	src/symbols/module.c src/symbols/module.h \
	src/symbols/modules.c src/symbols/modules.h \
	src/symbols/perf_map.c src/symbols/perf_map.h \
	src/symbols/unwind.c src/symbols/unwind.h \
	src/symbols/user_stack.h
if HAVE_LIBBPF
libevtop_a_SOURCES += \
	src/sources/heap/allocator.c src/sources/heap/allocator.h \
	src/sources/heap/blocks.c src/sources/heap/blocks.h \
	src/sources/heap/heap_collector.c \
	src/sources/heap/probed_process.c src/sources/heap/probed_process.h \
	src/sources/heap/slowdown.c src/sources/heap/slowdown.h \
	src/sources/heap/uprobes.c src/sources/heap/uprobes.h
endif
endif

if HAVE_LIBZSTD
libevtop_a_SOURCES += \
	src/recording/appender.c src/recording/appender.h \
	src/recording/blocks.c src/recording/blocks.h \
	src/recording/budget.h \
	src/recording/description.c src/recording/description.h \
	src/recording/image.c src/recording/image.h \
	src/recording/reader.c src/recording/reader.h \
	src/recording/recorded_events.c src/recording/recorded_events.h \
	src/recording/recorder.c src/recording/recorder.h \
	src/recording/replay.c src/recording/replay.h \
	src/recording/wire.h
endif

if BUILD_LIBPERF
BUILT_SOURCES += libperf/libperf.a
AM_DISTCHECK_CONFIGURE_FLAGS = --with-linux-source='$(LINUX_SOURCE)'

# The kernel's makefiles must not see this one's variables.
libperf/libperf.a:
	$(AM_V_GEN)$(MKDIR_P) libperf && env -u MAKEFLAGS -u MFLAGS -u CFLAGS -u LDFLAGS \
		make -s -C $(LINUX_SOURCE)/tools/lib/perf O="$$PWD/libperf" ARCH=$(LINUX_ARCH) \
		CC='$(CC)' LD='$(LD)' AR='$(AR)' WERROR=0 EXTRA_CFLAGS='-O2 -w' \
		fixdep "$$PWD/libperf/libapi.a" "$$PWD/libperf/libperf.a"

clean-local:
	rm -rf libperf
endif

dist_man_MANS = man/evtop.1 man/evtop.conf.5 man/evtop-metrics.7 man/evtop-bpf.7 \
	man/evtop-logs.7 man/evtop-profiles.7 man/evtop-rules.7 man/evtop-screen.7
dist_doc_DATA = README.md docs/processors.md docs/recipes.md docs/recording.md docs/troubleshooting.md \
	systemd/evtop-alerts.yml systemd/evtop-export.service systemd/evtop-record.service

bashcompletiondir = $(datadir)/bash-completion/completions
dist_bashcompletion_DATA = completions/evtop.bash
zshcompletiondir = $(datadir)/zsh/site-functions
dist_zshcompletion_DATA = completions/_evtop

# A directory that the build writes in is never named whole, or its products would come along.
EXTRA_DIST = $(EMBEDDED_FILES) .ci/run .clang-format .clang-tidy .flake8 \
	build-aux/check-includes.sh build-aux/linux-source.sh \
	debian/changelog debian/control debian/copyright debian/rules debian/source/format \
	docs scripts tests/fixtures tests/pytest.ini tests/workloads/interpose.c \
	tests/workloads/languages \
	$(wildcard $(addprefix $(srcdir)/,$(PROGRAMS_DIR)/*.[ch] tests/*/*.py tests/*/*.seeds tests/*/*.sh))

# scripts/test-builds puts tests of its own here, and so spares itself a second build.
INSTALLCHECK = "$$EVTOP" --batch --iterations 1 --delay 0.1 --top 3

installcheck-local:
	export EVTOP='$(DESTDIR)$(bindir)/evtop' && cd / && $(INSTALLCHECK)

include tests/Makefile.inc

# For clang-tidy, and for the fuzzers.
print-compile-flags:
	@echo $(DEFS) $(DEFAULT_INCLUDES) $(AM_CPPFLAGS) $(CMOCKA_CFLAGS) $(AM_CFLAGS)

print-bpf-flags:
	@echo $(BPF_FLAGS)

.PHONY: print-compile-flags print-bpf-flags test-programs
