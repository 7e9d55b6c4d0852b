#include "sources/heap/blocks.h"

/* Calls that an exception or a longjmp has left never return. */
#define MAX_PENDING_CALLS 65536

struct pending_call {
	uint64_t frame; /* a hash of its thread and stack pointer, which are the same at its return
			 */
	uint64_t pc;
	const struct allocator_function *function;
	struct block wanted;
	struct block replaced; /* by realloc; its address is 0 if there is none */
};

static void charge(struct blocks *blocks, const struct block *block, int sign)
{
	profile_charge(blocks->profile, block->path, 1, sign * (int64_t)block->size, false);
	blocks->profile->paths.at[block->path].blocks += sign;
}

/* Returns it. One from before tracking began is not known, and its address is then 0. */
static struct block release(struct blocks *blocks, uint64_t address)
{
	uint32_t index = idmap_get(&blocks->live_by_address, address);
	struct block block;

	if (index == NO_INDEX)
		return (struct block){ 0 };
	block = blocks->live.at[index];
	charge(blocks, &block, -1);
	idmap_put(&blocks->live_by_address, vec_last(&blocks->live)->address, index);
	idmap_remove(&blocks->live_by_address, address);
	vec_swap_remove(&blocks->live, index);
	return block;
}

static void keep(struct blocks *blocks, struct block block)
{
	uint32_t index = idmap_get(&blocks->live_by_address, block.address);

	/* One of the allocator's functions has called another, which has already been charged. */
	if (!block.address || (index != NO_INDEX && blocks->live.at[index].hit > block.hit))
		return;
	release(blocks, block.address);
	idmap_put(&blocks->live_by_address, block.address, blocks->live.len);
	vec_push(&blocks->live, block);
	charge(blocks, &block, 1);
}

/* The leaf is the function that asked for memory, not the allocator's. */
static uint32_t path_of(struct blocks *blocks, const struct probe_record *record,
			const struct registers *registers)
{
	const struct user_stack stack = { (pid_t)record->tid, *registers, record->stack,
					  record->stack_size };
	struct unwinder *unwinder = &blocks->profile->unwinder;
	frame_list *frames = &unwinder->frames;
	const struct address_space *space;
	size_t own = 1;

	blocks->has_lost_stacks |= !stack.length;
	if (!stack.length)
		return profile_shared_path(blocks->profile, LOST_PATH);
	unwinder_begin(unwinder);
	space = unwinder_add_process(unwinder, blocks->pid, &stack);
	while (own < frames->len && allocator_has_function(frames->at[own]->text))
		own++;
	own = MIN(own, frames->len - 1);
	frames->len -= own;
	memmove(frames->at, frames->at + own, frames->len * vec_item_size(frames));
	return profile_add_path(blocks->profile, space->comm);
}

static void forget_calls(struct blocks *blocks)
{
	vec_free(&blocks->calls);
	idmap_free(&blocks->call_by_frame);
}

static void begin_call(struct blocks *blocks, struct pending_call call)
{
	uint32_t index = idmap_get(&blocks->call_by_frame, call.frame);

	/* One function can jump to another, but to meet the same one again means a missed return.
	 */
	if (index != NO_INDEX) {
		blocks->has_missed_returns |= blocks->calls.at[index].pc == call.pc;
		blocks->calls.at[index] = call;
		return;
	}
	if (blocks->calls.len == MAX_PENDING_CALLS)
		forget_calls(blocks);
	idmap_put(&blocks->call_by_frame, call.frame, blocks->calls.len);
	vec_push(&blocks->calls, call);
}

static void take_entry(struct blocks *blocks, const struct probe_record *record,
		       const struct registers *registers, uint64_t frame)
{
	static const uint8_t argument_registers[] = ARGUMENT_REGISTERS;
	struct pending_call call = { frame,
				     registers->values[REGISTER_PC],
				     allocator_function_of(record->cookie),
				     { .size = 1, .hit = blocks->hits } };

	for (size_t i = 0; i < sizeof(argument_registers) && call.function->arguments[i]; i++) {
		uint64_t argument = registers->values[argument_registers[i]];

		/* Once it is freed, another thread can be given it before this call returns. */
		if (call.function->arguments[i] == 'p')
			call.replaced = release(blocks, argument);
		else if (call.function->arguments[i] == 'n')
			call.wanted.size *= argument;
	}
	if (!(record->cookie & PROBE_COPIES_STACK))
		return;
	call.wanted.path = path_of(blocks, record, registers);
	begin_call(blocks, call);
}

static void take_return(struct blocks *blocks, const struct probe_record *record,
			const struct registers *registers, uint64_t frame)
{
	static const uint8_t argument_registers[] = ARGUMENT_REGISTERS;
	uint32_t index = idmap_get(&blocks->call_by_frame, frame);
	uint64_t result =
		registers->values[record->cookie & PROBE_RETURNS_ARGUMENT ? *argument_registers :
									    REGISTER_RESULT];
	struct pending_call call;

	if (index == NO_INDEX)
		return;
	call = blocks->calls.at[index];
	idmap_put(&blocks->call_by_frame, vec_last(&blocks->calls)->frame, index);
	idmap_remove(&blocks->call_by_frame, frame);
	vec_swap_remove(&blocks->calls, index);

	if (*call.function->arguments == '*')
		result = (uint32_t)result ? 0 : record->pointed_to;
	call.wanted.address = result;
	/* A realloc that fails leaves the block as it was. */
	keep(blocks, result || !call.wanted.size ? call.wanted : call.replaced);
}

void blocks_take(struct blocks *blocks, const struct probe_record *record)
{
	const struct registers registers = registers_of_pt_regs(record->registers);
	uint64_t frame = id_combine(record->tid, registers.values[REGISTER_SP]);

	blocks->hits++;
	if (blocks->execs && record->execs != blocks->execs)
		blocks_release_all(blocks);
	blocks->execs = record->execs;
	blocks->stack_start = record->stack_start;
	(record->cookie & PROBE_RETURNS ? take_return : take_entry)(blocks, record, &registers,
								    frame);
}

void blocks_release_all(struct blocks *blocks)
{
	while (blocks->live.len)
		release(blocks, vec_last(&blocks->live)->address);
	forget_calls(blocks);
	address_spaces_rename(&blocks->profile->unwinder.spaces, blocks->pid, UNKNOWN_FRAME, true);
	address_spaces_invalidate(&blocks->profile->unwinder.spaces);
	blocks->execs = blocks->stack_start = 0;
}

void blocks_free(struct blocks *blocks)
{
	vec_free(&blocks->live);
	idmap_free(&blocks->live_by_address);
	forget_calls(blocks);
}
