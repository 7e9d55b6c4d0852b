# shellcheck shell=dash disable=SC2154,SC2034
# Runqueue statistics, hotplug, pid reuse, a slow disk and permissions.

SCHEDSTAT=schedstat_yield,schedstat_schedule,schedstat_schedule_idle,schedstat_wake
SCHEDSTAT=$SCHEDSTAT,schedstat_wake_local,schedstat_runtime,schedstat_wait,schedstat_timeslices
NOBODY="/tools/setpriv --reuid=65534 --regid=65534 --clear-groups"

for gate in 1 0; do
	sysctl -qw kernel.sched_schedstats=$gate
	start_workload "pin 1" "naps 20 1" "yield 300"
	report schedstat-$gate during run_workload -A -e $SCHEDSTAT -M wait_pct
	end_workload
done

# At Debian's level 3 evtop would keep CAP_SYS_ADMIN anyway, which old kernels' uprobes take.
paranoid=$(sysctl -n kernel.perf_event_paranoid)
sysctl -qw kernel.perf_event_paranoid=2
report_profiles
sysctl -qw kernel.perf_event_paranoid="$paranoid"

# The host answers with an empty line, once it has stopped QEMU for a while.
be_paused() {
	echo "@@ pause" >/dev/console
	read -r _ </dev/console
}

start_program slow split
report paused during be_paused -P profile -p "$workload"
end_workload

set_online() {
	echo "$1" >/sys/devices/system/cpu/cpu2/online
}

leave_and_return() {
	set_online 0
	await_intervals 2
	set_online 1
	await_intervals 2
	run_workload
}

leave_and_return_unseen() {
	kill -STOP "$logger"
	set_online 0
	set_online 1
	kill -CONT "$logger"
	await_intervals 2
	run_workload
}

for action in leave_and_return leave_and_return_unseen; do
	start_workload "pin 2" "fault 5000"
	report $action during $action -A -e page-faults,cpu-clock
	end_workload
done

reuse_pid() {
	local first=$workload

	kill -STOP "$logger"
	end_workload
	sleep 0.1
	sysctl -qw kernel.ns_last_pid=$((first - 1))
	puppet "name 7365636f6e64" "hold 3" "fault 4000" stop >/dev/null </dev/null &
	workload=$!
	wait_until_stopped $workload
	kill -CONT "$logger"
}

start_workload "hold 20"
run_workload
report reuse during reuse_pid -e memory_anonymous,task_faults_minor --filter "pid == $workload"
report reuse-of-target during reuse_pid -e memory_anonymous -p "$workload"
end_workload

# Copies with file capabilities. Only a tmpfs keeps them.
for capability in none perfmon sys_admin; do
	cp /tools/evtop /tmp/$capability
	[ $capability = none ] || setcap cap_$capability=p /tmp/$capability
done
AS=$NOBODY
$AS puppet "pin 1" "churning-threads 1" "naps 100000 10" >/dev/null </dev/null &
own=$!
puppet "pin 2" "naps 100000 10" >/dev/null </dev/null &
other=$!
sleep 1
for level in 3 2 1 0; do
	sysctl -qw kernel.perf_event_paranoid=$level
	for capability in none perfmon sys_admin; do
		[ $capability != sys_admin ] || [ $level = 3 ] || continue
		evtop="$AS /tmp/$capability"
		# shellcheck disable=SC2086
		{
			report $level-$capability-own $evtop -j -n 1 -d 0.3 -p $own -e page-faults,cs
			report $level-$capability-other $evtop -j -n 1 -d 0.3 -p $other -e cs,task-clock
			report $level-$capability-cpus $evtop -j -n 1 -d 0.3 -A -e cs
			report $level-$capability-doctor $evtop --doctor
		}
	done
done
sysctl -qw kernel.perf_event_paranoid=3
report 3-root-cpus evtop -j -n 1 -d 0.3 -A -e cs,sched:sched_switch

# The BPF scan beside /proc's, on stopped processes.
AS=
SCANNED=state,nice,priority,last_cpu,user_time,system_time,task_total_time,task_faults_minor
SCANNED=$SCANNED,task_faults_major,task_runtime,task_wait,task_timeslices,task_switches_voluntary
SCANNED=$SCANNED,task_switches_forced,io_read_bytes,io_write_bytes,ppid,uid,user,threads,zombies
SCANNED=$SCANNED,cgroup,memory_size,memory_resident,memory_shared,memory_text,memory_data
kill -KILL $own $other
start_workload "pin 3" "hold 5" "burn 150" "getppid 20000" "fault-in-thread 90" "sleeping-threads 2" zombie
renice -n 5 -p "$workload"
run_workload
for rows in process thread; do
	for flag in -b --no-bpf; do
		report scan-$rows$flag evtop $flag -j -n 1 -d 0.2 --rows $rows -e $SCANNED \
			--filter "pid == $workload | ppid == $workload"
	done
done
end_workload
report bpf-doctor evtop --doctor

ip link set lo up
for protocol in tcp udp; do
	start_workload "$protocol 2"
	report $protocol during run_workload -e sock_rx_bytes,sock_tx_bytes --filter "ppid > 2 | pid == $workload"
	end_workload
done

# Not with -i: one that was seen as a zombie ends without running again. init's row is there
# so that every interval has a line to wait for.
start_workload "short-children 60 20"
report stream during run_workload -e task_runtime,processes_ended \
	--filter 'comm == "brief" | comm == "init"'
end_workload

start_workload "pin 1" "spinning-threads 2" "burn 600"
report latency during run_workload -C 1 -A -e runq_wait,schedstat_wait,runq_timeslices,schedstat_timeslices
end_workload

start_workload "pin 1" "spinning-threads 2" "burn 600"
report culprit during run_workload -e runq_culprit,runq_culprit_pid -M runq_culprit_pct -p "$workload"
end_workload

start_workload "pin 2" "fault 5000"
report switches-hotplug during leave_and_return_unseen -e page-faults --filter "pid == $workload"
end_workload

start_workload "getppid 4321"
report syscalls during run_workload --bpf /tools/syscalls.bpf.o -p "$workload"
end_workload

report paths sample_paths
# shellcheck disable=SC2086
report paths-refused $NOBODY evtop -P allocations -- paths

# ulimit -n would allow these 40,000 events, but not the guest's memory.
start_workload "sleeping-threads 199"
run_workload
(
	ulimit -n 100000
	report many-events evtop -j -n 1 -d 0.1 -p "$workload" -e "$(seq 200 | sed 's|.*|cs/name=cs&/|' | paste -sd,)"
)
end_workload
report kprobe evtop -j -n 1 -d 0.1 -A -e "kprobe/config2=0x$(awk '$3 == "vfs_read" { print $1 }' /proc/kallsyms)/"

# Four writers keep a disk of 100 requests a second saturated.
writers=
for _ in 1 2 3 4; do
	dd if=/dev/zero of=/dev/nvme0n1 bs=8k oflag=direct 2>/dev/null &
	writers="$writers $!"
done
sleep 1
iostat -x -y -o JSON nvme0n1 4 1 >/tmp/iostat &
report disks evtop --no-bpf -j -n 1 -d 4 -P disks,host
wait $!
report iostat cat /tmp/iostat
# shellcheck disable=SC2086
kill $writers

# The guests lack sock_diag's modules, and 6.1 does not count descriptors.
nc -l -p 80 </dev/null &
server=$!
until grep -q :0050 /proc/net/tcp /proc/net/tcp6; do
	sleep 0.1
done
report listener evtop --no-bpf -j -n 1 -d 0.1 -P tcp_listeners --filter "pid == $server"
kill $server
start_workload 7</dev/null
report task-fds evtop --no-bpf -j -n 1 -d 0.1 -p "$workload" -e task_fds
report descriptors ls "/proc/$workload/fd"
end_workload

# Group 0 is exempt from hidepid, unless another is named.
$NOBODY puppet "name 68696464656e" "naps 1000 1000" >/dev/null </dev/null &
mount -o remount,hidepid=2,gid=4242 /proc
report hidepid evtop -j -n 2 -d 0.3 -e memory_resident,task_runtime --filter 'comm == "hidden"'
cp /tools/evtop /tmp/hooks
setcap cap_bpf,cap_perfmon=p /tmp/hooks
puppet "short-children 1000 5" >/dev/null </dev/null &
# shellcheck disable=SC2086
report hidepid-hooks $NOBODY /tmp/hooks -j -n 2 -d 0.5 -e user,processes_ended
