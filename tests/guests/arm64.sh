# shellcheck shell=dash disable=SC2154
# Counts loops of known length on an emulated PMU.
# QEMU lets other CPUs' instructions into a count, so nothing else runs during a loop.

# usage: count_loop NAME MILLIONS FLAGS...
# The loop runs within one interval. WORKLOAD among the flags stands for its pid.
count_loop() {
	local name=$1 millions=$2 flag

	shift 2
	start_workload "pin 2" "naps 1 1500" "loop $millions"
	for flag; do
		shift
		[ "$flag" != WORKLOAD ] || flag=$workload
		set -- "$@" "$flag"
	done
	kill -CONT "$workload"
	report "$name" evtop -j -n 1 -d 5 "$@"
	end_workload
}

twelve=
for number in 1 2 3 4 5 6 7 8 9 10 11 12; do
	twelve=$twelve${twelve:+,}instructions/name=i$number/u
done

count_loop process 100 -p WORKLOAD -e instructions:u,cycles:u -M ipc
count_loop thread 100 -p WORKLOAD -H -e inst_retired:u,armv8_pmuv3/event=0x11/u,r8:u
count_loop untargeted 100 --no-bpf -e instructions:u --filter 'comm == "puppet"'
count_loop through-bpf 100 -e instructions:u,cycles:u --filter 'comm == "puppet"'
count_loop multiplexed-through-bpf 500 -e "$twelve" --filter 'comm == "puppet"'
count_loop cpu 100 -A -e instructions:u
count_loop multiplexed 500 -p WORKLOAD -e "$twelve"
count_loop too-large 500 -p WORKLOAD -e "{$twelve}"

# Most of the second cgroup's work is done by processes that no sample sees.
mount -t cgroup2 cgroup2 /sys/fs/cgroup
mkdir /sys/fs/cgroup/steady /sys/fs/cgroup/brief
start_workload "pin 2" "naps 1 1500" "loop 100"
echo "$workload" >/sys/fs/cgroup/steady/cgroup.procs
(
	echo 0 >/sys/fs/cgroup/brief/cgroup.procs
	sleep 3
	for _ in 1 2 3 4; do
		puppet "pin 2" "loop 40" exit >/dev/null
	done
	exec puppet "pin 2" "loop 40" stop >/dev/null
) &
last=$!
kill -CONT "$workload"
report cgroups evtop -j -n 1 -d 6 -G steady,brief --rows cgroup_tree -e instructions:u,processes_ended -M ipc
kill -KILL $last
end_workload

report command evtop -j --output /dev/stdout -- sh -c 'puppet "loop 100" exit >&2; true'
report command-multiplexed evtop -j --output /dev/stdout -e "$twelve,memory_rss" \
	-- sh -c 'puppet "loop 500" exit >&2; true'

# Like the NMI watchdog, this holds one counter of every CPU for good.
evtop -j -d 1000 -A -e instructions:D >/dev/null &
watchdog=$!
sleep 1
count_loop beside-watchdog 500 -p WORKLOAD -e "{$twelve}"
kill $watchdog
wait $watchdog

puppet "pin 2" "loop 100000" >/dev/null </dev/null &
workload=$!
report starved taskset 4 evtop -j -n 3 -d 0.5 -p $workload -e "{$twelve},instructions/name=pinned/uD"
# Only these two would take its CPU from a real-time task.
sysctl -qw kernel.sched_rt_runtime_us=-1 kernel.soft_watchdog=0
chrt --fifo -p 1 $workload
report unswitched taskset 1 evtop -j -n 8 -d 0.5 -e instructions,cpu-clock,task_timeslices --filter "pid == $workload"
chrt --other -p 0 $workload
report doctor evtop --doctor
report recorded taskset 1 evtop --record /tmp/recording -j -n 4 -P counters,overview
report recording base64 /tmp/recording
report pane taskset 4 evtop -j -n 1 -d 0.5 -P counters --top 1
# Of the seven counters, this leaves three: too few for both tables' IPC, unless they share.
evtop -j -d 1000 -A -e "$(echo "$twelve" | cut -d, -f1-4 | sed 's|/u|/D|g')" >/dev/null &
holder=$!
sleep 1
report crowded taskset 4 evtop -j -n 5 -d 0.5 -P counters --top 1
report crowded-without-bpf taskset 4 evtop -j -n 5 -d 0.5 -P counters --top 1 --no-bpf
kill $holder
wait $holder
end_workload
report self-test evtop --self-test
report lacking evtop -j -n 1 -d 0.1 -e iTLB-load-misses,node-loads
report paths sample_paths
report_profiles
start_program taskset 1 slow split
report profile taskset 1 chrt --fifo 1 evtop -j -n 1 -d 3 -P profile -e instructions:u -p "$workload"
end_workload
