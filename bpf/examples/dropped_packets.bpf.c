/*
 * Packets that the kernel throws away, anywhere in its stack. That mostly happens in
 * interrupts, where the running process is a bystander, so they are counted by CPU.
 */
#include <evtop.h>

EVTOP_CPU_COUNTER(dropped_packets);

EVTOP_ON(kfree_skb)
{
	evtop_add(dropped_packets, 1);
}
