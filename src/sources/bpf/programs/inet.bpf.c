/* Traffic by thread before Linux 6.3, from the returns of the functions behind IP sockets. */
#include "traffic.h"

#define SOCKET(arguments) (((const struct socket *)(arguments)[0])->sk)

/* A function's result follows its arguments. */
#define ON_SEND(function, argument_count)                                                \
	SEC("fexit/" #function) int evtop_##function(const __u64 *arguments)             \
	{                                                                                \
		return charge_sent(SOCKET(arguments), (int)arguments[(argument_count)]); \
	}
#define ON_RECEIVE(function)                                                                     \
	SEC("fexit/" #function) int evtop_##function(const __u64 *arguments)                     \
	{                                                                                        \
		return charge_received(SOCKET(arguments), (int)arguments[4], (int)arguments[3]); \
	}

ON_SEND(inet_sendmsg, 3)
ON_SEND(inet6_sendmsg, 3)
ON_SEND(inet_sendpage, 5)
ON_RECEIVE(inet_recvmsg)
ON_RECEIVE(inet6_recvmsg)
