# shellcheck shell=dash disable=SC2154,SC2034
# The incidents that take a cgroup, a sysctl, a slow disk or all of a machine's memory.

TOP=/sys/fs/cgroup
# The two are numbered in the order in which they answer.
DISK=/dev/$(basename "$(dirname "$(grep -lx 131072 /sys/block/nvme*/size)")")
FAST_DISK=/dev/$(basename "$(dirname "$(grep -Lx 131072 /sys/block/nvme*/size)")")
NOBODY="/tools/setpriv --reuid=65534 --regid=65534 --clear-groups"

mount -t cgroup2 cgroup2 $TOP
echo +cpu +memory +pids >$TOP/cgroup.subtree_control

# usage: begin CGROUP MODE [ARGUMENTS]
# Starts tests/workloads/incident.c, and reports its pid under the cgroup's name.
begin() {
	local cgroup=$1

	shift
	mkdir -p "$TOP/$cgroup"
	: >/tmp/said
	sh -c 'echo 0 >"$0" && exec "$@"' "$TOP/$cgroup/cgroup.procs" incident "$@" >/tmp/said &
	workload=$!
	await_word ready
	report "pid-$cgroup" echo $workload
}

# usage: limit CGROUP FILE VALUE
limit() {
	mkdir -p "$TOP/$1"
	echo "$3" >"$TOP/$1/$2"
}

end_all() {
	local cgroup

	for cgroup in "$TOP"/*/; do
		echo 1 >"$cgroup/cgroup.kill"
	done
	wait
}

# Reports what root is told, and in the same seconds what nobody is.
why_for_both() {
	$NOBODY evtop --why -j >/tmp/nobody 2>/tmp/nobody-notes &
	asker=$!
	report "$1" evtop --why -j
	wait $asker
	report "$1-nobody" sh -c 'cat /tmp/nobody; cat /tmp/nobody-notes >&2'
}

limit throttled cpu.max 10000
begin throttled spin 2
limit crowded pids.max 40
begin crowded threads 37
limit leaky memory.max 100M
begin leaky grow 2
begin writer scribble 8 "$DISK"
report disk basename "$DISK"
report limits evtop --why -j
end_all

begin opener many-files 3000
sysctl -qw fs.file-max=3300
begin breeder threads 600
sysctl -qw kernel.threads-max=$(($(cut -d/ -f2 /proc/loadavg | cut -d" " -f1) + 30))
report tables evtop --why -j
sysctl -qw fs.file-max=100000 kernel.threads-max=5000
end_all

# usage: share_of_available PERCENT
share_of_available() {
	awk -v share="$1" '/MemAvailable/ { print int($2 / 1024 * share / 100) }' /proc/meminfo
}

mkdir /hoard
mount -t tmpfs -o size=1g hoard /hoard
fallocate -l "$(share_of_available 35)M" /hoard/file
sysctl -qw kernel.msgmnb=1000000000
begin mailer messages "$(share_of_available 72)"
why_for_both unowned
umount /hoard
ipcrm -q "$(awk 'NR == 2 { print $2 }' /proc/sysvipc/msg)"
end_all

limit squeezed memory.max 8M
begin squeezed thrash 16 "$DISK"
report squeezed evtop --why -j
end_all

mkswap "$FAST_DISK" >/dev/null
swapon "$FAST_DISK"
begin glutton thrash "$(share_of_available 115)"
printf '[rule memory_pressure]\nenabled = no\n' >/tmp/no-pressure.conf
evtop --why -j --config /tmp/no-pressure.conf >/tmp/swapping &
asker=$!
report thrashing evtop --why -j
wait $asker
report swapping cat /tmp/swapping
end_all
swapoff "$FAST_DISK"

limit doomed memory.max 8M
(sleep 3 && begin doomed thrash 16 >/tmp/doomed) &
why_for_both killed
wait
cat /tmp/doomed
