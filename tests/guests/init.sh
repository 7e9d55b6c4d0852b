#!/bin/busybox sh
# shellcheck shell=dash
# A guest's first process: runs the scenario, whose reports go to the serial port.
/bin/busybox --install -s /bin
export PATH=/tools:/bin LD_LIBRARY_PATH=/lib
mkdir -p /proc /sys /dev /tmp
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs devtmpfs /dev
mount -t tmpfs tmpfs /tmp
ln -s /proc/self/fd/1 /dev/stdout

# usage: report NAME COMMAND...
report() {
	local name=$1

	shift
	"$@" >/tmp/out 2>/tmp/err
	echo "@@ report $name $?"
	cat /tmp/out
	echo "@@ stderr"
	cat /tmp/err
	echo "@@ end"
}

wait_until_stopped() {
	until grep -q '^State:.T' "/proc/$1/status"; do
		sleep 0.1
	done
}

# Starts a workload that stops before its commands and after them, and sets $workload.
# $AS is a prefix, such as setpriv's.
start_workload() {
	$AS puppet stop "$@" stop >/dev/null </dev/null &
	workload=$!
	wait_until_stopped "$workload"
}

run_workload() {
	kill -CONT "$workload"
	wait_until_stopped "$workload"
}

end_workload() {
	kill -KILL "$workload"
	wait "$workload" 2>/dev/null
}

intervals() {
	cut -d, -f1 /tmp/log | uniq | wc -l
}

await_intervals() {
	local wanted=$(($(intervals) + $1))

	while [ "$(intervals)" -lt $wanted ] && ! grep -q '^State:.Z' "/proc/$logger/status" &&
		[ -d "/proc/$logger" ]; do
		sleep 0.1
	done
}

# usage: during ACTION FLAGS...
# Logs from before the action until after it. $EVTOP may name a copy.
during() {
	local action=$1 status

	shift
	: >/tmp/log
	$AS "${EVTOP:-evtop}" -j -d 0.5 "$@" >/tmp/log &
	logger=$!
	await_intervals 1
	$action
	await_intervals 2
	kill -TERM $logger 2>/dev/null
	wait $logger
	status=$?
	cat /tmp/log
	return $status
}

# QEMU runs one CPU at a time, for up to 100 ms, in which a workload fills a ring many times over.
# So the sampler shares the workload's CPU, and takes it whenever it wakes.
sample_paths() (
	ulimit -l unlimited
	taskset 1 chrt --fifo 1 evtop -j -P allocations --output /dev/stdout -- chrt --other 0 paths quarter
)

# usage: start_program COMMAND...
# For slow and leaky. It sets $workload, and descriptor 3 leads to their input.
start_program() {
	rm -f /tmp/in
	mkfifo /tmp/in
	: >/tmp/said
	"$@" </tmp/in >/tmp/said &
	workload=$!
	exec 3>/tmp/in
	await_word ready
}

await_word() {
	until grep -q "$1" /tmp/said || [ ! -d "/proc/$workload" ]; do
		sleep 0.1
	done
}

leak_once() {
	echo >&3
	await_word 'done'
}

report_profiles() {
	local mode

	ip link set lo up
	start_program slow waits
	sleep 1
	report blocked evtop -j -n 1 -d 1 -P blocked -p "$workload"
	report blocked-without-bpf evtop -j -n 1 -d 1 -P blocked -p "$workload" --no-bpf
	report blocked-on evtop -j -n 1 -d 0.1 -H -e blocked_on -p "$workload"
	end_workload
	for mode in every-way seccomp; do
		start_program leaky $mode
		report heap-$mode during leak_once -P heap,overview_interfaces -p "$workload" --max-slowdown 1e6
		end_workload
	done
}

# shellcheck source=/dev/null
. /scenario.sh
report tainted cat /proc/sys/kernel/tainted
report dmesg dmesg
echo "@@ finished"
poweroff -f
