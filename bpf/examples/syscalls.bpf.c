/* System calls by process. Try: evtop --bpf syscalls.bpf.c -E 'per_second=rate(syscalls)' */
#include <evtop.h>

EVTOP_PROCESS_COUNTER(syscalls);

EVTOP_ON(sys_enter)
{
	evtop_add(syscalls, 1);
}
