/* Traffic by thread, from the tracepoints of Linux 6.3. Their arguments: socket, result, flags. */
#include "traffic.h"

SEC("tp_btf/sock_send_length")
int evtop_send(const __u64 *arguments)
{
	return charge_sent((void *)arguments[0], (int)arguments[1]);
}

SEC("tp_btf/sock_recv_length")
int evtop_receive(const __u64 *arguments)
{
	return charge_received((void *)arguments[0], (int)arguments[1], (int)arguments[2]);
}
