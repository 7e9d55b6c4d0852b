#include "metrics/program.h"

static const struct row_id machine_row = { .slot = 0, .serial = 1 };

struct program *program_new_constant(struct value value)
{
	struct program *program = NEW(struct program);

	vec_push(&program->code, (struct instruction){ .op = OP_CONSTANT });
	vec_push(&program->results, value);
	return program;
}

void instruction_free(struct instruction *instruction)
{
	if (op_has_history(instruction->op)) {
		history_free(instruction->history);
	} else if (instruction->op == OP_TEXT_MATCHES) {
		pattern_free(instruction->pattern);
	} else if (instruction->op == OP_STRING) {
		free(instruction->string);
	}
}

struct program *program_share(struct program *program)
{
	program->other_owners++;
	return program;
}

void program_free(struct program *program)
{
	if (!program || program->other_owners-- > 0)
		return;
	vec_for_each(instruction, &program->code)
		instruction_free(instruction);
	vec_free(&program->code);
	vec_free(&program->results);
	strings_free(&program->missing);
	free(program);
}

void program_signature(const struct program *program, struct buffer *out)
{
	buffer_printf(out, "%d", program->unit);
	vec_for_each(name, &program->missing)
		buffer_printf(out, " %s", *name);
	vec_for_each(each, &program->code) {
		const struct value *constant = &program->results.at[each - program->code.at];

		buffer_printf(out, "\n%d %u %u %u %d %d ", each->op, each->operands[0],
			      each->operands[1], each->operands[2], each->whole_machine,
			      each->intervals);
		if (each->op == OP_CONSTANT)
			buffer_printf(out, "%d %a", constant->state, constant->number);
		else if (each->op == OP_NAME)
			buffer_printf(out, "%u", each->input);
		else if (each->op == OP_STRING)
			buffer_printf(out, "%zu %s", strlen(each->string), each->string);
		else if (each->op == OP_TEXT_MATCHES)
			buffer_printf(out, "%p", (void *)each->pattern);
	}
}

/* A function over time has its argument and the interval's length as operands. */
static struct history_sample present_of(const struct instruction *instruction,
					const struct value *results)
{
	struct value seconds = results[instruction->operands[1]];

	return (struct history_sample){ results[instruction->operands[0]],
					seconds.state == KNOWN ? seconds.number : 0 };
}

static struct value value_of_match(enum match match)
{
	return match == MATCH_TOO_COSTLY ? value_unknown(UNKNOWN_TOO_COSTLY) :
					   value_of(match == MATCH_YES);
}

static struct value compare_texts(const struct instruction *instruction, struct value a,
				  struct value b)
{
	if (a.state != KNOWN || b.state != KNOWN)
		return a.state != KNOWN ? a : b;
	if (instruction->op == OP_TEXT_MATCHES)
		return value_of_match(pattern_match(instruction->pattern, a.text));
	return value_of((strcmp(a.text, b.text) == 0) == (instruction->op == OP_TEXT_EQUAL));
}

static struct value choose(struct value if_true, struct value condition, struct value if_false)
{
	struct value chosen = condition.number != 0 ? if_true : if_false;

	value_inherit(&chosen, condition);
	return condition.state == KNOWN ? chosen : condition;
}

/* Most operands have no caveats to merge, and merging them costs more than the arithmetic. */
static void apply(struct value *result, enum op op, const struct value *a, const struct value *b)
{
	double number = value_is_plain(a) && value_is_plain(b) ?
				op_arithmetic(op, a->number, b->number) :
				NAN;

	if (isfinite(number))
		*result = value_of(number);
	else
		*result = op_apply(op, *a, *b);
}

static struct value input_at(const inputs *in, uint32_t input, uint32_t slot)
{
	const values *all = input < in->len ? in->at[input] : NULL;

	return all && slot < all->len ? all->at[slot] : value_unknown(UNKNOWN_YET);
}

static void run(struct program *program, const inputs *in, struct row_id row, bool only_for_history)
{
	const struct instruction *code = program->code.at;
	struct value *results = program->results.at;

	for (size_t i = 0; i < program->code.len; i++) {
		const struct instruction *instruction = &code[i];
		const uint32_t *operands = instruction->operands;
		struct row_id own = instruction->whole_machine ? machine_row : row;

		if (only_for_history && !instruction->feeds_history)
			continue;
		switch (instruction->op) {
		case OP_CONSTANT:
		case OP_STRING:
			break;
		case OP_NAME:
			results[i] = input_at(in, instruction->input, own.slot);
			break;
		case OP_CHANGE:
		case OP_PEAK:
		case OP_AVERAGE:
		case OP_SLOPE:
		case OP_SUSTAINED:
			results[i] = history_evaluate(instruction->history, own,
						      present_of(instruction, results));
			break;
		case OP_TEXT_EQUAL:
		case OP_TEXT_UNEQUAL:
		case OP_TEXT_MATCHES:
			results[i] = compare_texts(instruction, results[operands[0]],
						   results[operands[1]]);
			break;
		case OP_SELECT:
			results[i] = choose(results[operands[0]], results[operands[1]],
					    results[operands[2]]);
			break;
		default:
			apply(&results[i], instruction->op, &results[operands[0]],
			      &results[operands[1]]);
		}
	}
}

struct value program_evaluate(struct program *program, const inputs *in, struct row_id row)
{
	run(program, in, row, false);
	return *vec_last(&program->results);
}

static enum idle_value idle_result(const struct instruction *instruction,
				   const enum idle_value *idle)
{
	enum idle_value a = idle[instruction->operands[0]], b = idle[instruction->operands[1]];
	enum op op = instruction->op;

	if (op_has_history(op))
		return IDLE_VARIES;
	if ((op == OP_MULTIPLY || op == OP_DIVIDE) && a == IDLE_ZERO && b != IDLE_VARIES)
		return IDLE_ZERO;
	if (op == OP_MULTIPLY && b == IDLE_ZERO && a != IDLE_VARIES)
		return IDLE_ZERO;
	if ((op == OP_ADD || op == OP_SUBTRACT) && a == IDLE_ZERO && b == IDLE_ZERO)
		return IDLE_ZERO;
	array_for_each(operand, instruction->operands) {
		if (idle[*operand] == IDLE_POSITIVE || idle[*operand] == IDLE_VARIES)
			return IDLE_VARIES;
	}
	return IDLE_CONSTANT;
}

/* Returns one for each instruction. The caller frees them. */
static enum idle_value *idle_results(const struct program *program, idle_input *of_input,
				     const void *context)
{
	enum idle_value *idle = xcalloc(program->code.len, sizeof(*idle));

	for (size_t i = 0; i < program->code.len; i++) {
		const struct instruction *instruction = &program->code.at[i];

		if (instruction->op == OP_NAME)
			idle[i] = of_input(context, instruction->input);
		else if (op_operand_count(instruction->op))
			idle[i] = idle_result(instruction, idle);
		else
			idle[i] = IDLE_CONSTANT;
	}
	return idle;
}

bool program_is_constant_when_idle(const struct program *program, idle_input *of_input,
				   const void *context)
{
	AUTO_FREE enum idle_value *idle = idle_results(program, of_input, context);
	enum idle_value result = idle[program->code.len - 1];

	return result == IDLE_ZERO || result == IDLE_CONSTANT;
}

bool program_remembers_same_when_idle(const struct program *program, idle_input *of_input,
				      const void *context)
{
	AUTO_FREE enum idle_value *idle = idle_results(program, of_input, context);

	vec_for_each(instruction, &program->code) {
		if (op_has_history(instruction->op) &&
		    (instruction->op != OP_CHANGE ||
		     idle[instruction->operands[0]] != IDLE_CONSTANT))
			return false;
	}
	return true;
}

bool program_looks_far_back(const struct program *program)
{
	vec_for_each(instruction, &program->code) {
		if (op_has_history(instruction->op) && instruction->op != OP_CHANGE)
			return true;
	}
	return false;
}

size_t program_reach(const struct program *program)
{
	AUTO_FREE size_t *reaches = xcalloc(program->code.len, sizeof(*reaches));

	for (size_t i = 0; i < program->code.len; i++) {
		const struct instruction *instruction = &program->code.at[i];

		if (instruction->op == OP_PEAK)
			return REACH_ALL;
		if (!op_operand_count(instruction->op))
			continue;
		array_for_each(operand, instruction->operands)
			reaches[i] = MAX(reaches[i], reaches[*operand] + instruction->intervals);
	}
	return reaches[program->code.len - 1];
}

static void remember(struct program *program, const inputs *in, struct row_id row,
		     bool whole_machine)
{
	if (!program->has_history)
		return;
	run(program, in, row, true);
	vec_for_each(instruction, &program->code) {
		if (op_has_history(instruction->op) && instruction->whole_machine == whole_machine)
			history_remember(instruction->history, row,
					 present_of(instruction, program->results.at));
	}
}

void program_remember(struct program *program, const inputs *in, struct row_id row)
{
	remember(program, in, row, false);
}

void program_remember_machine(struct program *program, const inputs *in)
{
	remember(program, in, machine_row, true);
}

void program_forget(struct program *program)
{
	vec_for_each(instruction, &program->code) {
		if (op_has_history(instruction->op))
			history_forget(instruction->history);
	}
}
