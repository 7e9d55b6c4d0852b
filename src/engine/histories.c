#include "engine/histories.h"

#include <math.h>

/* The history of one expression on one kind of row. */
struct past {
	char *signature;
	struct query query;
	double scale; /* of its sparklines; 0 if it has none */
	VEC(struct sparkline) sparklines;
	struct idmap sparkline_by_row;
	uint64_t remembered; /* the number of the frame that it last took; 0 if none */
	unsigned int idle_intervals; /* in which it was of no use */
};

void sparkline_add(struct sparkline *sparkline, uint64_t row, struct value value)
{
	if (sparkline->row != row)
		*sparkline = (struct sparkline){ .row = row };
	sparkline->values[sparkline->next] = value.state == KNOWN ? (float)value.number : NAN;
	sparkline->next = (sparkline->next + 1) % SPARKLINE_LENGTH;
	sparkline->count = MIN(sparkline->count + 1, SPARKLINE_LENGTH);
}

static struct past *share(struct histories *histories, struct query *query, double scale)
{
	AUTO_BUFFER struct buffer signature = { 0 };
	struct past *past;
	uint32_t index;

	buffer_printf(&signature, "%d %a ", query->kind, scale);
	program_signature(query->program, &signature);
	index = idmap_get(&histories->index_by_signature, id_of_text(signature.data));
	if (index != NO_INDEX && strcmp(histories->all.at[index]->signature, signature.data) == 0) {
		past = histories->all.at[index];
		program_share(past->query.program);
		program_free(query->program);
		query->program = past->query.program;
		return past;
	}
	idmap_put(&histories->index_by_signature, id_of_text(signature.data), histories->all.len);
	past = NEW(struct past);
	*past = (struct past){ buffer_take(&signature), query_share(query), scale };
	vec_push(&histories->all, past);
	return past;
}

void histories_share(struct histories *histories, struct query *query)
{
	if (query->program->has_history && !query->program->other_owners)
		share(histories, query, 0);
}

const struct past *histories_graph(struct histories *histories, struct query *query, double scale)
{
	return share(histories, query, scale);
}

/* Unlike its serial number, this is the same for a row that is dropped and read again later. */
static uint64_t identity_of(const struct row *row)
{
	return row_is_exited_group(row) ? row->id : row->id ^ row->birth << 24;
}

const struct sparkline *past_sparkline(const struct past *past, const struct row *row)
{
	static const struct sparkline empty;
	uint32_t index = idmap_get(&past->sparkline_by_row, identity_of(row));

	return index == NO_INDEX ? &empty : &past->sparklines.at[index];
}

static bool is_in_use(const struct past *past)
{
	return past->query.program->other_owners;
}

/* One that no table uses goes on as long as its events are read for the sake of others. */
static bool goes_on(const struct past *past, const struct frame *frame)
{
	vec_for_each(need, &past->query.needs) {
		if (!is_in_use(past) && !frame_has(frame, *need))
			return false;
	}
	return true;
}

static void remember_rows(struct past *past, const struct frame *frame, const inputs *in)
{
	const struct rows *rows = &frame->rows[past->query.kind];
	struct program *program = past->query.program;

	if (past->remembered && past->remembered + 1 == frame->number &&
	    past->query.remembers_same_when_idle) {
		vec_for_each(slot, &rows->changed)
			program_remember(program, in,
					 (struct row_id){ *slot, rows->slots.at[*slot].serial });
	} else {
		rows_for_each(row, rows)
			program_remember(program, in,
					 (struct row_id){ row_slot(rows, row), row->serial });
	}
	past->remembered = frame->number;
}

static void forget_values(struct past *past)
{
	program_forget(past->query.program);
	past->remembered = 0;
}

void histories_remember(struct histories *histories, const struct frame *frame, const inputs *in)
{
	vec_for_each(past, &histories->all) {
		struct program *program = (*past)->query.program;
		const struct rows *rows = &frame->rows[(*past)->query.kind];

		/* The next reading of rows that rest has the whole time since the last. */
		if (!program->has_history || rows->rest)
			continue;
		if (!goes_on(*past, frame)) {
			forget_values(*past);
			continue;
		}
		remember_rows(*past, frame, in);
		program_remember_machine(program, in);
	}
}

static void add_to_graph(struct past *past, const struct frame *frame)
{
	const struct rows *rows = &frame->rows[past->query.kind];
	AUTO_FREE bool *lives = xcalloc(past->sparklines.len + rows->slots.len, sizeof(*lives));

	rows_for_each(row, rows) {
		uint32_t index = idmap_get(&past->sparkline_by_row, identity_of(row));
		struct value value = query_evaluate(&past->query, frame, row_slot(rows, row));

		if (index == NO_INDEX) {
			index = past->sparklines.len;
			vec_grow(&past->sparklines, index + 1);
			idmap_put(&past->sparkline_by_row, identity_of(row), index);
		}
		value.number *= past->scale;
		sparkline_add(&past->sparklines.at[index], identity_of(row), value);
		lives[index] = true;
	}
	for (size_t index = past->sparklines.len; index-- > 0;) {
		if (lives[index])
			continue;
		idmap_remove(&past->sparkline_by_row, past->sparklines.at[index].row);
		vec_swap_remove(&past->sparklines, index);
		if (index < past->sparklines.len)
			idmap_put(&past->sparkline_by_row, past->sparklines.at[index].row, index);
	}
}

static void forget_graph(struct past *past)
{
	vec_free(&past->sparklines);
	idmap_free(&past->sparkline_by_row);
}

static void past_free(struct past *past)
{
	forget_graph(past);
	query_free(&past->query);
	free(past->signature);
	free(past);
}

static void drop(struct histories *histories, size_t index)
{
	idmap_remove(&histories->index_by_signature,
		     id_of_text(histories->all.at[index]->signature));
	past_free(histories->all.at[index]);
	vec_swap_remove(&histories->all, index);
	if (index < histories->all.len)
		idmap_put(&histories->index_by_signature,
			  id_of_text(histories->all.at[index]->signature), index);
}

void histories_add_to_graphs(struct histories *histories, const struct frame *frame)
{
	for (size_t index = histories->all.len; index-- > 0;) {
		struct past *past = histories->all.at[index];
		bool is_graphed = past->scale != 0 && goes_on(past, frame);

		/* An interval in which its events were not read is a gap. */
		for (size_t i = 0; !is_graphed && i < past->sparklines.len; i++)
			sparkline_add(&past->sparklines.at[i], past->sparklines.at[i].row,
				      value_unknown(UNKNOWN_NOT_COUNTED));
		if (is_graphed)
			add_to_graph(past, frame);
		past->idle_intervals = is_graphed || is_in_use(past) ? 0 : past->idle_intervals + 1;
		if (past->idle_intervals == SPARKLINE_LENGTH)
			drop(histories, index);
	}
}

size_t histories_reach(const struct histories *histories)
{
	size_t reach = 0;

	vec_for_each(past, &histories->all) {
		size_t own = is_in_use(*past) ? program_reach((*past)->query.program) : 0;

		reach = MAX(reach, own);
	}
	return reach;
}

void histories_forget(struct histories *histories)
{
	vec_for_each(past, &histories->all) {
		forget_values(*past);
		forget_graph(*past);
	}
}

void histories_free(struct histories *histories)
{
	vec_for_each(past, &histories->all)
		past_free(*past);
	vec_free(&histories->all);
	idmap_free(&histories->index_by_signature);
}
