#include "symbols/unwind.h"

#include "base/clock.h"

#include <stdio.h>

#define MAX_FRAMES 256
#define TRUNCATED_FRAME "[truncated]"
/* arm64 can keep a signature in the top bits of a return address. */
#define ADDRESS_MASK ((UINT64_C(1) << 48) - 1)
/* Asking /proc again, in vain, for a process's mappings may take one part of the time in this many.
 */
#define REREADING_DIVISOR 200
/* perf marks where each part of a call chain begins with one of these. */
#define FIRST_CONTEXT_MARK ((uint64_t)-4095)

struct walk {
	struct unwinder *unwinder;
	struct address_space *space;
	const struct user_stack *stack;
	struct registers registers; /* of the present frame */
	bool is_interrupted; /* its address is of the next instruction to run, not of a call's end
			      */
};

void unwinder_init(struct unwinder *unwinder, const struct host *host, bool names_sites)
{
	*unwinder = (struct unwinder){ .modules = { host, &unwinder->names },
				       .spaces = { host },
				       .names_sites = names_sites };
}

void unwinder_free(struct unwinder *unwinder)
{
	vec_free(&unwinder->frames);
	kernel_symbols_free(&unwinder->kernel);
	address_spaces_free(&unwinder->spaces);
	modules_free(&unwinder->modules);
	frame_names_free(&unwinder->names);
}

void unwinder_prepare_kernel(struct unwinder *unwinder)
{
	kernel_symbols_find(&unwinder->kernel, unwinder->modules.host, 0);
}

void unwinder_begin(struct unwinder *unwinder)
{
	unwinder->frames.len = 0;
}

void unwinder_add_name(struct unwinder *unwinder, const char *name)
{
	vec_push(&unwinder->frames, frame_names_get(&unwinder->names, name));
}

static bool last_frame_is(const struct unwinder *unwinder, const char *name)
{
	return unwinder->frames.len && strcmp((*vec_last(&unwinder->frames))->text, name) == 0;
}

/* Frames that have no name cannot be told apart, so one stands for a run of them. */
static void add_nameless(struct unwinder *unwinder, const char *name)
{
	if (!last_frame_is(unwinder, name))
		unwinder_add_name(unwinder, name);
}

void unwinder_add_kernel_function(struct unwinder *unwinder, const char *name)
{
	char marked[256];

	snprintf(marked, sizeof(marked), "%.250s" KERNEL_SUFFIX, name);
	unwinder_add_name(unwinder, marked);
}

void unwinder_add_kernel_stack(struct unwinder *unwinder, const uint64_t *addresses, size_t count)
{
	bool is_leaf = true;

	for (size_t i = 0; i < count; i++) {
		const char *name;

		if (addresses[i] >= FIRST_CONTEXT_MARK)
			continue;
		name = kernel_symbols_find(&unwinder->kernel, unwinder->modules.host,
					   addresses[i] - !is_leaf);
		is_leaf = false;
		if (name)
			unwinder_add_kernel_function(unwinder, name);
		else
			add_nameless(unwinder, UNKNOWN_FRAME KERNEL_SUFFIX);
	}
}

static struct perf_map *perf_map_of(const struct walk *walk)
{
	struct address_space *space = walk->space;

	space->perf_map = space->perf_map ?: perf_map_new(walk->unwinder->modules.host, space->pid);
	return space->perf_map;
}

/* Runtimes keep frame pointers in the code that they compile, but for Python's stubs on x86-64. */
static struct frame_rule add_compiled_frame(struct walk *walk, uint64_t address)
{
	const char *name = perf_map_find(perf_map_of(walk), address);
	struct frame_rule rule = frame_rule_of_record(REGISTER_FP, 0);

	walk->unwinder->met_unmapped_code |= !name;
	if (!name) {
		add_nameless(walk->unwinder, UNKNOWN_FRAME);
		return rule;
	}
	unwinder_add_name(walk->unwinder, name);
	if (REGISTER_LINK == REGISTER_PC && text_after(name, "py::")) {
		rule = frame_rule_of_record(REGISTER_SP, 0);
		rule.frame_pointer.type = LOCATION_SAME;
	}
	return rule;
}

/* /proc tells only a sleeping thread's stack pointer, but a prologue says where the other is. */
static void work_out_frame_pointer(struct walk *walk, struct module *module, uint64_t address)
{
	struct function function = module_function_at(module, address);
	size_t size = address + !walk->is_interrupted - function.start;
	const uint8_t *code = module_code(module, function.start, size, NULL);
	int64_t offset = code ? frame_pointer_offset(code, size) : -1;

	if (offset >= 0)
		register_set(&walk->registers, REGISTER_FP,
			     walk->registers.values[REGISTER_SP] + offset);
}

/* Names the present frame, and returns how to leave it. */
static struct frame_rule add_frame(struct walk *walk)
{
	struct unwinder *unwinder = walk->unwinder;
	/* A return address can be the first byte of the next function. */
	uint64_t address = walk->registers.values[REGISTER_PC] - !walk->is_interrupted;
	const struct region *region =
		address_space_region(walk->space, &unwinder->modules, walk->stack->tid, address);
	const struct site *site;
	struct frame_rule rule;

	if (!region)
		return add_compiled_frame(walk, address);
	site = module_site(region->module, address - region->bias);
	vec_push(&unwinder->frames, unwinder->names_sites ? site->name : site->function_name);
	rule = site->rule.type ? site->rule : frame_rule_of_record(REGISTER_FP, 0);
	if (rule.cfa.base == REGISTER_FP && !register_is_known(&walk->registers, REGISTER_FP))
		work_out_frame_pointer(walk, region->module, address - region->bias);
	return rule;
}

/* Returns whether the caller's value of a register is known. */
static bool recover(const struct walk *walk, struct location location, unsigned int number,
		    uint64_t cfa, uint64_t *value)
{
	const struct registers *registers = &walk->registers;
	const struct user_stack *stack = walk->stack;
	uint64_t offset;

	if (location.type == LOCATION_SAME)
		location = (struct location){ LOCATION_VALUE, number };
	if (location.base != BASE_CFA && !register_is_known(registers, location.base))
		return false;
	*value = (location.base == BASE_CFA ? cfa : registers->values[location.base]) +
		 location.offset;
	if (location.type == LOCATION_VALUE)
		return true;
	offset = *value - stack->registers.values[REGISTER_SP];
	/* An epilogue has already popped what the tables say is below the stack pointer. */
	if ((int64_t)offset < 0 && location.base == BASE_CFA && number != REGISTER_LINK)
		return recover(walk, (struct location){ LOCATION_SAME }, number, cfa, value);
	if (stack->length < sizeof(*value) || offset > stack->length - sizeof(*value))
		return false;
	memcpy(value, &stack->data[offset], sizeof(*value));
	*value += location.addend;
	return true;
}

/* Moves to the caller's frame. Returns false if it cannot be found. */
static bool step(struct walk *walk, const struct frame_rule *rule)
{
	uint64_t own = walk->registers.values[REGISTER_SP], cfa, value;
	struct registers caller = { .known = 0 };
	bool can_be_frameless = walk->is_interrupted;

	if (!recover(walk, rule->cfa, REGISTER_SP, 0, &cfa) || cfa < own + !can_be_frameless ||
	    !recover(walk, rule->return_address, REGISTER_LINK, cfa, &value))
		return false;
	register_set(&caller, REGISTER_SP, cfa);
	register_set(&caller, REGISTER_PC, value & ADDRESS_MASK);
	if (recover(walk, rule->frame_pointer, REGISTER_FP, cfa, &value))
		register_set(&caller, REGISTER_FP, value);
	if (recover(walk, rule->spare, REGISTER_SPARE, cfa, &value))
		register_set(&caller, REGISTER_SPARE, value);
	walk->registers = caller;
	walk->is_interrupted = rule->type == FRAME_SIGNAL;
	return true;
}

/* Returns whether it has reached the root. */
static bool walk_up(struct walk *walk)
{
	for (int depth = 0; depth < MAX_FRAMES; depth++) {
		struct frame_rule rule = add_frame(walk);

		if (rule.type == FRAME_OUTERMOST)
			return true;
		if (!step(walk, &rule))
			return false;
	}
	return false;
}

static void advise(struct walk *walk)
{
	struct unwinder *unwinder = walk->unwinder;

	if (walk->space->perf_map_advice && !perf_map_exists(perf_map_of(walk))) {
		unwinder->advice = walk->space->perf_map_advice;
		unwinder->advised = walk->space->pid;
	} else if (unwinder->advised == walk->space->pid) {
		unwinder->advice = NULL;
	}
}

bool unwinder_add_user_stack(struct unwinder *unwinder, struct address_space *space,
			     const struct user_stack *stack)
{
	struct walk walk = { unwinder, space, stack, stack->registers, true };
	size_t first = unwinder->frames.len;

	unwinder->met_unmapped_code = false;
	if (!stack->registers.known) {
		unwinder_add_name(unwinder, UNKNOWN_FRAME);
		return false;
	}
	advise(&walk);
	if (walk_up(&walk))
		return true;
	if (unwinder->frames.len > first + 1 || !last_frame_is(unwinder, UNKNOWN_FRAME))
		unwinder_add_name(unwinder, TRUNCATED_FRAME);
	return false;
}

const struct address_space *unwinder_add_process(struct unwinder *unwinder, pid_t pid,
						 const struct user_stack *stack)
{
	struct address_space *space = address_spaces_find(&unwinder->spaces, pid, stack->tid);
	size_t first = unwinder->frames.len;
	uint64_t began_ns;

	unwinder_add_user_stack(unwinder, space, stack);
	if (!unwinder->met_unmapped_code || now_ns() < space->settled_until_ns)
		return space;
	began_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	unwinder->frames.len = first;
	space->is_known = false;
	unwinder_add_user_stack(unwinder, address_spaces_find(&unwinder->spaces, pid, stack->tid),
				stack);
	if (unwinder->met_unmapped_code)
		space->settled_until_ns =
			now_ns() +
			(clock_ns(CLOCK_THREAD_CPUTIME_ID) - began_ns) * REREADING_DIVISOR;
	return space;
}

const char *unwinder_advice(const struct unwinder *unwinder)
{
	if (kernel_symbols_are_hidden(&unwinder->kernel))
		return "the kernel hides its functions' addresses; naming them takes CAP_SYSLOG, "
		       "and kernel.kptr_restrict below 2";
	return unwinder->advice;
}
