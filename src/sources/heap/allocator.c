#include "sources/heap/allocator.h"

#include "symbols/instruction.h"

#include <fnmatch.h>
#include <inttypes.h>

#define MAX_FUNCTIONS 256
#define MAX_FUNCTION_SIZE (1 << 20)
#define LOCK_PREFIX 0xf0

/* clang-format off */
static const struct allocator_function known[] = {
	{ "malloc", "n" }, { "calloc", "nn" }, { "realloc", "pn" }, { "free", "p" },
	{ "memalign", ".n" }, { "aligned_alloc", ".n" }, { "posix_memalign", "*.n" },
	{ "valloc", "n" }, { "pvalloc", "n" }, { "cfree", "p" }, { "free_sized", "p" },
	{ "free_aligned_sized", "p" },
	/* jemalloc's own. */
	{ "mallocx", "n" }, { "rallocx", "pn" }, { "dallocx", "p" }, { "sdallocx", "p" },
	/* C++'s new and delete, which call malloc and free unless the allocator has its own. */
	{ "_Zn[wa]m", "n" }, { "_Zn[wa]mRKSt9nothrow_t", "n" }, { "_Zn[wa]mSt11align_val_t*", "n" },
	{ "_Zd[la]Pv", "p" }, { "_Zd[la]Pv[mRS]*", "p" },
};

/* An allocator that is built into a program often has one before its names. */
static const char *const prefixes[] = { "", "je_", "_rjem_", "tc_" };
/* clang-format on */

struct search {
	struct module *module;
	allocator_probes frees, returns, allocations;
	struct idmap is_probed, is_listed; /* by address */
	VEC(struct function) returning; /* the allocating functions, and all that they jump to */
	uint64_t calloc_start;
};

const struct allocator_function *allocator_function_of(uint32_t cookie)
{
	return &known[(cookie >> PROBE_FUNCTION_SHIFT) % ARRAY_SIZE(known)];
}

static const struct allocator_function *find_known(const char *symbol)
{
	AUTO_FREE char *plain = xstrndup(symbol, strcspn(symbol, "@"));

	array_for_each(prefix, prefixes) {
		const char *name = text_after(plain, *prefix);

		array_for_each(function, known) {
			if (name && *name == *function->pattern &&
			    fnmatch(function->pattern, name, 0) == 0)
				return function;
		}
	}
	return NULL;
}

bool allocator_has_function(const char *name)
{
	return text_after(name, "operator new") || find_known(name);
}

static void add_probe(struct search *search, allocator_probes *list, uint64_t address,
		      uint32_t cookie, const struct instruction *instruction)
{
	if (idmap_get(&search->is_probed, address) != NO_INDEX)
		return;
	idmap_put(&search->is_probed, address, true);
	vec_push(list,
		 (struct allocator_probe){
			 address, cookie | (instruction->is_emulated ? 0 : PROBE_IS_STEPPED) });
}

static void add_returning(struct search *search, uint64_t address)
{
	struct function function = module_function_at(search->module, address);

	if (!function.size || idmap_get(&search->is_listed, function.start) != NO_INDEX)
		return;
	idmap_put(&search->is_listed, function.start, true);
	vec_push(&search->returning, function);
}

/* Finds the first instruction that does more than set flags. */
static bool skip_tests(const struct module *module, struct function function, uint64_t *address,
		       struct instruction *instruction)
{
	const uint8_t *code = module_code(module, function.start, function.size, NULL);

	for (size_t at = 0; code && instruction_decode(code + at, function.size - at, instruction);
	     at += instruction->length) {
		*address = function.start + at;
		if (!instruction->changes_only_flags)
			return true;
	}
	return false;
}

/*
 * Past `test` there is a jump, on which a probe costs a fraction as much. A long nop is passed over
 * too: the kernel turns a probe on that into a system call.
 */
static bool add_entry(struct search *search, struct function symbol,
		      const struct allocator_function *function)
{
	bool allocates = strchr(function->arguments, 'n');
	uint32_t cookie = (uint32_t)(function - known) << PROBE_FUNCTION_SHIFT |
			  (allocates ? PROBE_COPIES_STACK : 0) |
			  (*function->arguments == '*' ? PROBE_SAVES_POINTER : 0);
	struct instruction first;
	uint64_t address;

	/* The kernel pushes a probed call's return address itself, which a shadow stack would miss.
	 */
	if (!skip_tests(search->module, symbol, &address, &first) || first.flow == FLOW_CALL)
		return false;
	add_probe(search, allocates ? &search->allocations : &search->frees, address, cookie,
		  &first);
	if (allocates)
		add_returning(search, symbol.start);
	if (strcmp(function->pattern, "calloc") == 0)
		search->calloc_start = symbol.start;
	return true;
}

/* Where instructions differ in length, the unwinding tables must agree that the frame is gone. */
static bool frame_is_gone(struct module *module, uint64_t address)
{
	const struct frame_rule *rule = &module_site(module, address)->rule;

	return REGISTER_LINK != REGISTER_PC ||
	       (rule->type == FRAME_CALLED && rule->cfa.type == LOCATION_VALUE &&
		rule->cfa.base == REGISTER_SP && rule->cfa.offset == sizeof(uint64_t));
}

static bool take_instruction(struct search *search, struct function function, uint64_t address,
			     const struct instruction *instruction)
{
	uint64_t target =
		instruction->flow == FLOW_JUMP ? address + instruction->distance : address;
	bool leaves =
		instruction->flow == FLOW_INDIRECT_JUMP || target - function.start >= function.size;
	struct function linked;

	if (instruction->flow == FLOW_RETURN) {
		add_probe(search, &search->returns, address, PROBE_RETURNS, instruction);
		return frame_is_gone(search->module, address);
	}
	if (!leaves)
		return true;
	if (!module_follow_stub(search->module, target, &linked))
		add_returning(search, target);
	else if (function.start == search->calloc_start && !instruction->is_conditional &&
		 strcmp(linked.name ?: "memset", "memset") == 0)
		add_probe(search, &search->returns, address, PROBE_RETURNS | PROBE_RETURNS_ARGUMENT,
			  instruction);
	else if (linked.start)
		add_returning(search, linked.start);
	return true;
}

/* The last instruction must end with the function, and each jump must land on an instruction. */
static bool add_returns(struct search *search, struct function function)
{
	const uint8_t *code =
		function.size <= MAX_FUNCTION_SIZE ?
			module_code(search->module, function.start, function.size, NULL) :
			NULL;
	AUTO_FREE bool *is_start = xcalloc(code ? function.size : 1, sizeof(bool));
	AUTO_FREE bool *is_target = xcalloc(code ? function.size : 1, sizeof(bool));
	struct instruction instruction;

	for (size_t at = 0; at < function.size; at += instruction.length) {
		if (!code || !instruction_decode(code + at, function.size - at, &instruction) ||
		    !take_instruction(search, function, function.start + at, &instruction))
			return false;
		is_start[at] = true;
		/* Older glibc jumps over a lock prefix while there is only one thread. */
		if (code[at] == LOCK_PREFIX && REGISTER_LINK == REGISTER_PC)
			is_start[at + 1] = true;
		if (instruction.flow == FLOW_JUMP && at + instruction.distance < function.size)
			is_target[at + instruction.distance] = true;
	}
	for (size_t at = 0; at < function.size; at++) {
		if (is_target[at] && !is_start[at])
			return false;
	}
	return true;
}

static bool has_malloc(struct module *module)
{
	vec_for_each(symbol, module_symbols(module)) {
		if (strstr(symbol->name, "malloc") && find_known(symbol->name) == known)
			return true;
	}
	return false;
}

static bool refuse(const struct module *module, struct function function, struct error *error)
{
	return fail(error,
		    "the code of %s at %s+0x%" PRIx64
		    " is not understood, and a probe at a wrong place could crash the process",
		    function.name ?: "the allocator", module_name(module), function.start);
}

static bool run_search(struct search *search, struct error *error)
{
	vec_for_each(symbol, module_symbols(search->module)) {
		const struct allocator_function *function = find_known(symbol->name);

		if (function && !add_entry(search, *symbol, function))
			return refuse(search->module, *symbol, error);
	}
	for (size_t i = 0; i < search->returning.len; i++) {
		if (i == MAX_FUNCTIONS || !add_returns(search, search->returning.at[i]))
			return refuse(search->module, search->returning.at[i], error);
	}
	return true;
}

bool allocator_find_probes(struct module *module, allocator_probes *probes, struct error *error)
{
	struct search search = { module };
	allocator_probes *const lists[] = { &search.frees, &search.returns, &search.allocations };
	bool is_understood = !has_malloc(module) || run_search(&search, error);

	array_for_each(list, lists) {
		for (size_t i = 0; is_understood && i < (*list)->len; i++)
			vec_push(probes, (*list)->at[i]);
		vec_free(*list);
	}
	idmap_free(&search.is_probed);
	idmap_free(&search.is_listed);
	vec_free(&search.returning);
	return is_understood;
}
