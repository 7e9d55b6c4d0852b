#include "symbols/go_table.h"

#define MAGIC_1_18 0xfffffff0
#define MAGIC_1_20 0xfffffff1

/* The function is the first of a stack, or it changes to another stack. */
#define TOP_FRAME BIT(0)
#define WRITES_SP BIT(1)

struct header {
	uint32_t magic;
	uint8_t zero[2], step, pointer_size;
	uint64_t function_count, file_count, text;
	uint64_t names, units, files, values, functions;
};

struct entry {
	uint32_t start, record;
};

struct record {
	uint32_t start, name, arguments, defer_return, frame_sizes;
	uint32_t files, lines, value_count, unit;
	uint8_t rest[8]; /* the flags are its second byte, or from Go 1.20 on its sixth */
};

static bool copy(const struct go_table *table, uint64_t offset, void *out, size_t size)
{
	if (offset > table->size || table->size - offset < size)
		return false;
	memcpy(out, table->data + offset, size);
	return true;
}

static const char *name_at(const struct go_table *table, uint64_t offset)
{
	const uint8_t *end = memrchr(table->data, '\0', table->size);

	return offset < table->size && table->data + offset < end ?
		       (const char *)table->data + offset :
		       NULL;
}

void go_table_read(struct go_table *table, const void *data, size_t size, uint64_t text)
{
	struct header header;

	*table = (struct go_table){ data, size };
	if (!copy(table, 0, &header, sizeof(header)) || header.pointer_size != sizeof(uint64_t) ||
	    (header.magic != MAGIC_1_18 && header.magic != MAGIC_1_20))
		return;
	*table = (struct go_table){ data,	size, header.names, header.values, header.functions,
				    header.step };
	for (uint64_t i = 0; i < header.function_count; i++) {
		struct entry pair[2];
		struct record record;

		/* After the last function's entry comes only its end. */
		if (!copy(table, table->functions + i * sizeof(*pair), pair, sizeof(pair)) ||
		    !copy(table, table->functions + pair->record, &record, sizeof(record)))
			break;
		vec_push(&table->index,
			 (struct function){ (header.text ?: text) + pair->start,
					    pair[1].start - pair->start,
					    name_at(table, table->names + record.name),
					    table->functions + pair->record });
	}
	functions_sort(&table->index);
}

void go_table_free(struct go_table *table)
{
	vec_free(&table->index);
}

static uint32_t read_varint(const struct go_table *table, uint64_t *offset)
{
	uint32_t number = 0;
	uint8_t byte = 0x80;

	for (int shift = 0; shift < 32 && (byte & 0x80) && copy(table, (*offset)++, &byte, 1);
	     shift += 7)
		number |= (uint32_t)(byte & 0x7f) << shift;
	return number;
}

/* The list has pairs: a change of the value, in zigzag form, and how far the new value holds. */
static int32_t value_at(const struct go_table *table, uint64_t list, uint64_t distance)
{
	uint32_t value = UINT32_MAX;

	for (uint64_t end = 0; end <= distance;) {
		uint32_t change = read_varint(table, &list);

		if (!change)
			return -1;
		value += change & 1 ? ~(change >> 1) : change >> 1;
		end += (uint64_t)read_varint(table, &list) * table->step;
	}
	return (int32_t)value;
}

struct frame_rule go_table_rule(const struct go_table *table, const struct function *function,
				uint64_t address)
{
	struct frame_rule rule = { FRAME_CALLED, { LOCATION_VALUE, REGISTER_SP } };
	struct record record = { 0 };
	uint32_t magic = 0;
	int32_t size;

	copy(table, 0, &magic, sizeof(magic));
	copy(table, function->rank, &record, sizeof(record));
	if (record.rest[magic == MAGIC_1_18 ? 1 : 5] & (TOP_FRAME | WRITES_SP))
		return (struct frame_rule){ FRAME_OUTERMOST };
	size = value_at(table, table->values + record.frame_sizes, address - function->start);
	if (!record.frame_sizes || size < 0 || size > INT32_MAX / 2)
		return (struct frame_rule){ FRAME_UNDESCRIBED };
	if (REGISTER_LINK == REGISTER_PC) {
		rule.cfa.offset = size + 8;
		rule.return_address = location_at_cfa(-8);
	} else if (size) {
		rule.cfa.offset = size;
		rule.return_address = location_at_cfa(-size);
	}
	return rule;
}
