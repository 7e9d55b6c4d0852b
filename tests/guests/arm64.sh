# shellcheck shell=dash disable=SC2154
# Counts a loop of 100 million instructions on an emulated PMU.

# usage: count_loop NAME FLAGS...
# PUPPET among the flags stands for its pid.
count_loop() {
	local name=$1 flag

	shift
	start_puppet "pin 2" "loop 100"
	for flag; do
		shift
		set -- "$@" "${flag/PUPPET/$puppet}"
	done
	report "$name" during run_puppet "$@"
	end_puppet
}

twelve=
for number in 1 2 3 4 5 6 7 8 9 10 11 12; do
	twelve=$twelve${twelve:+,}instructions/name=i$number/u
done

count_loop process -p PUPPET -e instructions:u,cycles:u -M ipc
count_loop thread -p PUPPET -H -e inst_retired:u,armv8_pmuv3/event=0x11/u,r8:u
count_loop untargeted -e instructions:u --filter 'comm == "puppet"'
count_loop cpu -A -e instructions:u -M ipc

# Multiplexing is fair only to a steady load.
puppet "pin 2" "loop 100000" >/dev/null </dev/null &
puppet=$!
sleep 0.2
report multiplexed evtop -j -n 1 -d 1 -p $puppet -e "$twelve,instructions/name=pinned/uD"
report too-large evtop -j -n 1 -d 1 -C 2 -e "{$twelve},instructions/name=pinned/uD"
report pane evtop -j -n 1 -d 0.3 -P counters --top 1
end_puppet
report lacking evtop -j -n 1 -d 0.1 -e iTLB-load-misses,node-loads
