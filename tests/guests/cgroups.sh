# shellcheck shell=dash disable=SC2154,SC2034
# Limits, throttling, OOM kills and I/O. The kernel's command line sets $layout to 1, 2 or hybrid.

TOP=/sys/fs/cgroup
CONTROLLERS="cpu,cpuacct memory blkio pids"

if [ "$layout" = 2 ]; then
	mount -t cgroup2 cgroup2 $TOP
	HIERARCHIES=$TOP
else
	mount -t tmpfs tmpfs $TOP
	for each in $CONTROLLERS; do
		mkdir "$TOP/$each"
		mount -t cgroup -o "$each" cgroup "$TOP/$each"
		HIERARCHIES="$HIERARCHIES $TOP/$each"
	done
fi
if [ "$layout" = hybrid ]; then
	mkdir $TOP/unified
	mount -t cgroup2 cgroup2 $TOP/unified
	HIERARCHIES="$HIERARCHIES $TOP/unified"
fi

make_cgroups() {
	local path hierarchy

	for path; do
		[ "$layout" != 2 ] ||
			echo +cpu +memory +io +pids >"$(dirname "$TOP/$path")/cgroup.subtree_control"
		for hierarchy in $HIERARCHIES; do
			mkdir "$hierarchy/$path"
		done
	done
}

remove_cgroup() {
	local hierarchy

	for hierarchy in $HIERARCHIES; do
		rmdir "$hierarchy/$1"
	done
}

# usage: move PID CGROUP
move() {
	local hierarchy

	for hierarchy in $HIERARCHIES; do
		echo "$1" >"$hierarchy/$2/cgroup.procs"
	done
}

# usage: inside CGROUP COMMAND...
inside() (
	move 0 "$1"
	shift
	exec "$@"
)

# usage: limit CGROUP VERSION-2-FILE VERSION-1-CONTROLLER VERSION-1-FILE VALUE
limit() {
	if [ "$layout" = 2 ]; then
		echo "$5" >"$TOP/$1/$2"
	else
		echo "$5" >"$TOP/$3/$1/$4"
	fi
}

# usage: limit_cpu CGROUP PERCENT
limit_cpu() {
	limit "$1" cpu.max cpu,cpuacct cpu.cfs_quota_us "${2}000"
}

# usage: limit_memory CGROUP BYTES
limit_memory() {
	limit "$1" memory.max memory memory.limit_in_bytes "$2"
}

# usage: start_in CGROUP COMMANDS...
start_in() {
	local path=$1

	shift
	start_workload "$@"
	move "$workload" "$path"
}

make_cgroups limited parent parent/child parent/idle neighbour writer writer/job
limit_cpu limited 20
limit_cpu parent 20
limit_memory parent 32M
limit parent pids.max pids pids.max 50

start_in neighbour "pin 3" "naps 100000 100"
kill -CONT "$workload"
napper=$workload
for path in limited parent/child; do
	start_in $path "pin 1" "burn 1000000"
	kill -CONT "$workload"
	report "spinner-$path" evtop -j -n 1 -d 4 -P cgroups,details_cgroup_tree
	[ $path = limited ] || {
		report culprit evtop -j -n 1 -d 2 -p "$workload" -e runq_culprit -M runq_culprit_pct
		puppet "name 6f757473696465" "pin 2" "burn 1000000" >/dev/null </dev/null &
		report profile evtop -j -n 1 -d 2 -G parent -P profile
		kill $!
	}
	end_workload
done

start_in parent/child "hold 64"
outgrow() {
	kill -CONT "$workload"
	wait "$workload" 2>/dev/null
}
report oom during outgrow --no-bpf -P cgroups
report after-oom evtop --no-bpf -j -n 1 -d 0.1 -P cgroups

write_and_read() {
	inside writer/job dd if=/dev/zero of=/dev/nvme0n1 bs=64k count=48 oflag=direct 2>/dev/null
	inside writer/job dd if=/dev/nvme0n1 of=/dev/null bs=64k count=16 iflag=direct 2>/dev/null
}
# Linux 6.1 counts for version 1 only under a rule, and evtop believes it once it has counted.
for rule in blkio.throttle.read_iops_device blkio.throttle.write_iops_device; do
	[ "$layout" = 2 ] || echo "$(cat /sys/block/nvme0n1/dev) 100000" >$TOP/blkio/writer/job/$rule
done
write_and_read
report io during write_and_read --no-bpf -e cgroup_io_read_bytes,cgroup_io_write_bytes --rows cgroup_tree

# Each lasts for 0.2 s of CPU time. The last is gone, with its process, by the next sample.
come_and_go() {
	for _ in 1 2; do
		make_cgroups again
		inside again puppet "burn 200" exit >/dev/null
		await_intervals 2
		kill -STOP "$logger"
		remove_cgroup again
		make_cgroups again
		kill -CONT "$logger"
		await_intervals 2
		remove_cgroup again
	done
	kill -STOP "$logger"
	make_cgroups writer/brief
	inside writer/brief puppet "fault 3000" exit >/dev/null
	remove_cgroup writer/brief
	kill -CONT "$logger"
}
report come-and-go during come_and_go --rows cgroup_tree -e cgroup_cpu_time,task_faults_minor,processes_ended

start_in parent/child "hold 8" "tcp 2" "short-children 10 5" "getppid 4321"
ip link set lo up
report combined during run_workload --rows cgroup_tree --bpf /tools/syscalls.bpf.o \
	-e memory_pss,sock_tx_bytes,runq_latency_max,processes_ended,page-faults,syscalls
start_short_children() {
	kill -STOP "$logger"
	inside parent/child puppet "short-children 10 40" exit >/dev/null
	kill -CONT "$logger"
}
report flat during start_short_children --rows cgroup -e processes_ended
report chosen evtop --no-bpf -j -n 1 -d 0.1 -G parent -e cgroup
report chosen-total evtop --no-bpf -j -n 1 -d 0.1 -G parent,parent/child,neighbour -a -e processes,cgroup_pids
end_workload

start_in limited "sleeping-threads 1" end-leader
kill -CONT "$workload"
until grep -q '^State:.Z' "/proc/$workload/status"; do
	sleep 0.1
done
report leaderless evtop --no-bpf -j -n 1 -d 0.1 -G limited -e cgroup
end_workload

# As a runtime does it: new namespaces, and the container's own cgroup mounted as the top.
make_cgroups container
limit_cpu container 50
limit_memory container 128M
cat >/tmp/container <<END
umount $HIERARCHIES
if [ $layout = 2 ]; then
	mount -t cgroup2 cgroup2 $TOP
else
	for each in $CONTROLLERS; do
		mount -t cgroup -o \$each cgroup $TOP/\$each
	done
fi
puppet "pin 1" "hold 32" "burn 1000000" >/dev/null &
sleep 1
evtop --no-bpf -j -n 1 -d 3 -a -M container_cpu_pct,container_throttled_pct,container_memory_used \\
	-e container_cpus,container_memory_total
END
report container inside container /tools/unshare --cgroup --mount --pid --fork --mount-proc sh /tmp/container
report no-container evtop --no-bpf -j -n 1 -d 0.1 -a -e container_cpus
kill "$napper"
