# shellcheck shell=dash
# Records the trouble that takes a cgroup or a slow disk, for scenes.py to replay.

TOP=/sys/fs/cgroup

hostname guest
mount -t cgroup2 cgroup2 $TOP
echo +cpu +memory +pids >$TOP/cgroup.subtree_control

# usage: record NAME CGROUP MODE [ARGUMENTS]
record() {
	local name=$1 cgroup=$2

	shift 2
	sh -c 'echo 0 >"$0" && exec "$@"' "$TOP/$cgroup/cgroup.procs" incident "$@" >/dev/null &
	evtop -q -n 20 --record "/tmp/$name.rec" 2>/dev/null
	echo 1 >"$TOP/$cgroup/cgroup.kill"
	wait
	report "$name" base64 "/tmp/$name.rec"
}

mkdir $TOP/api.service $TOP/backup.service
echo 50000 >$TOP/api.service/cpu.max
record throttled api.service spin 2
record disk backup.service scribble 8 /dev/nvme0n1
