#include "symbols/frame_rule.h"

#include "symbols/instruction.h"

#include <dwarf.h>

#define NO_BASE (BASE_CFA - 1)
#define MAX_DEPTH 8

/* An expression is worked out once, with the registers left as unknowns. */
struct term {
	unsigned int base;
	int64_t offset, addend;
	bool is_loaded;
};

static bool add(struct term *sum, struct term more)
{
	*(sum->is_loaded ? &sum->addend : &sum->offset) += (int32_t)more.offset;
	return more.base == NO_BASE;
}

/* Only a procedure linkage table computes with the instruction's address. */
static bool combine(uint8_t operation, struct term *left, struct term right)
{
	if (operation == DW_OP_plus)
		return add(left, right);
	if (operation == DW_OP_and)
		left->offset &= right.offset;
	else if (operation == DW_OP_ge)
		left->offset = left->offset >= right.offset;
	else if (operation == DW_OP_shl)
		left->offset = (int64_t)((uint64_t)left->offset << (right.offset & 63));
	else
		return false;
	return left->base == NO_BASE && right.base == NO_BASE;
}

static bool read_operand(const Dwarf_Op *op, uint64_t address, struct term *term)
{
	if (op->atom >= DW_OP_lit0 && op->atom <= DW_OP_lit31)
		*term = (struct term){ NO_BASE, op->atom - DW_OP_lit0 };
	else if (op->atom == DW_OP_breg0 + REGISTER_PC)
		*term = (struct term){ NO_BASE, (uint32_t)(address + op->number) };
	else if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31)
		*term = (struct term){ op->atom - DW_OP_breg0, (int32_t)op->number };
	else if ((op->atom == DW_OP_bregx || op->atom == DW_OP_regx) && op->number < REGISTER_COUNT)
		*term = (struct term){ op->number, (int32_t)op->number2 };
	else if (op->atom == DW_OP_call_frame_cfa)
		*term = (struct term){ BASE_CFA };
	else
		return false;
	return true;
}

static bool load(struct term *term)
{
	return !term->is_loaded && (term->is_loaded = true);
}

/* A register's expression usually gives its address, and the CFA's gives a value. */
static bool evaluate(const Dwarf_Op *ops, size_t count, uint64_t address, bool gives_address,
		     struct location *out)
{
	struct term stack[MAX_DEPTH], *top = NULL;
	size_t depth = 0;

	for (const Dwarf_Op *op = ops; op < ops + count; op++) {
		gives_address &= op->atom != DW_OP_stack_value && op->atom != DW_OP_regx;
		if (depth < MAX_DEPTH && read_operand(op, address, &stack[depth]))
			top = &stack[depth++];
		else if (top && op->atom == DW_OP_plus_uconst)
			add(top, (struct term){ NO_BASE, (int64_t)op->number });
		else if (depth > 1 && combine(op->atom, top - 1, *top))
			top = &stack[--depth - 1];
		else if (!top ||
			 !(op->atom == DW_OP_deref ? load(top) : op->atom == DW_OP_stack_value))
			return false;
	}
	if (!top || top->base == NO_BASE || (gives_address && !load(top)))
		return false;
	*out = (struct location){ top->is_loaded ? LOCATION_MEMORY : LOCATION_VALUE, top->base,
				  (int16_t)top->addend, (int32_t)top->offset };
	return true;
}

/* `is_undefined` may be NULL. libdw also calls some registers that which no rule mentions. */
static bool locate(Dwarf_Frame *frame, int number, uint64_t address, struct location *out,
		   bool *is_undefined)
{
	Dwarf_Op room[3], *ops;
	size_t count;

	if (dwarf_frame_register(frame, number, room, &ops, &count) != 0)
		return false;
	if (is_undefined)
		*is_undefined = ops && !count;
	return !count || evaluate(ops, count, address, true, out);
}

struct frame_rule frame_rule_from_cfi(Dwarf_CFI *cfi, uint64_t address)
{
	AUTO_FREE Dwarf_Frame *frame = NULL;
	struct frame_rule rule = { FRAME_UNDESCRIBED };
	bool is_signal, is_outermost;
	Dwarf_Op *ops;
	size_t count;
	int link;

	if (!cfi || dwarf_cfi_addrframe(cfi, address, &frame) != 0)
		return rule;
	link = dwarf_frame_info(frame, NULL, NULL, &is_signal);
	if (locate(frame, link, address, &rule.return_address, &is_outermost) &&
	    locate(frame, REGISTER_FP, address, &rule.frame_pointer, NULL) &&
	    locate(frame, REGISTER_SPARE, address, &rule.spare, NULL) &&
	    dwarf_frame_cfa(frame, &ops, &count) == 0 &&
	    evaluate(ops, count, address, false, &rule.cfa))
		rule.type = is_outermost ? FRAME_OUTERMOST :
			    is_signal	 ? FRAME_SIGNAL :
					   FRAME_CALLED;
	return rule;
}

/* A prologue has no branch, and a call's arguments are pushed after the last one before it. */
int64_t frame_pointer_offset(const uint8_t *code, size_t size)
{
	int64_t prologue = -1, arguments = 0;
	struct instruction instruction;
	bool is_in_prologue = false;

	for (size_t at = 0; at < size; at += instruction.length) {
		if (!instruction_decode(code + at, size - at, &instruction) ||
		    instruction.grows_stack_at_run_time)
			return -1;
		if (instruction.sets_frame_pointer) {
			prologue = arguments = 0;
			is_in_prologue = true;
		} else if (instruction.flow != FLOW_NEXT && at + instruction.length < size) {
			arguments = 0;
			is_in_prologue = false;
		} else if (is_in_prologue) {
			prologue += instruction.stack_growth;
		} else {
			arguments = MAX(arguments + instruction.stack_growth, 0);
		}
	}
	return prologue < 0 ? -1 : prologue + arguments;
}
