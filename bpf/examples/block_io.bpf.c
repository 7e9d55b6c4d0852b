/*
 * The requests that each process hands to a block device, and their size, which is read from
 * a struct of the kernel's. Try: evtop --bpf block_io.bpf.c -E 'size=block_bytes/block_requests'
 */
#include <evtop.h>

EVTOP_KERNEL_STRUCT bvec_iter
{
	unsigned int bi_size;
};

EVTOP_KERNEL_STRUCT bio
{
	struct bvec_iter bi_iter;
};

EVTOP_PROCESS_COUNTER(block_requests);
EVTOP_PROCESS_COUNTER(block_bytes);

EVTOP_ON(block_bio_queue)
{
	struct bio *bio = (struct bio *)args[0];

	evtop_add(block_requests, 1);
	evtop_add(block_bytes, evtop_read(bio->bi_iter.bi_size));
}
