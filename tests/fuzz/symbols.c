/*
 * What profiles read of other programs: a perf map, Go's table of functions, machine code, a line
 * of /proc/PID/syscall, and /proc/locks. Each parser is given the whole input.
 */
#include "sources/sleep/wait_text.h"
#include "symbols/go_table.h"
#include "symbols/instruction.h"
#include "symbols/perf_map.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void require(bool condition)
{
	if (!condition)
		abort();
}

/* A runtime appends to its map, and evtop can come upon it in the middle of a line. */
static void read_perf_map(const char *text, size_t size)
{
	functions table = { 0 };
	size_t used = perf_map_parse(&table, text, size / 2);

	used += perf_map_parse(&table, text + used, size - used);
	require(used <= size && !memchr(text + used, '\n', size - used));
	vec_for_each(function, &table)
		require(*function->name && functions_find(&table, function->start) == function);
	perf_map_clear(&table);
}

static void read_go_table(const uint8_t *data, size_t size)
{
	struct go_table table;

	go_table_read(&table, data, size, 0x400000);
	vec_for_each(function, &table.index) {
		require(!function->name || strlen(function->name) < size);
		go_table_rule(&table, function, function->start);
		go_table_rule(&table, function, function->start + function->size - 1);
	}
	go_table_free(&table);
}

/* Chance would seldom make the header, so this one has all its parts begin just after it. */
static void read_go_table_with_header(const uint8_t *data, size_t size)
{
	const uint64_t length = 9 * sizeof(uint64_t);
	const uint64_t header[] = {
		0x08010000fffffff0 + size % 2, size / 8, 0, 0, length, 0, 0, length, length
	};
	AUTO_FREE uint8_t *table = xcalloc(1, length + size);

	memcpy(mempcpy(table, header, length), data, size);
	read_go_table(table, length + size);
}

static void read_code(const uint8_t *code, size_t size)
{
	for (size_t at = 0; at < size; at++) {
		struct instruction x86, arm64;

		if (instruction_decode_x86(code + at, size - at, &x86))
			require(x86.length && x86.length <= size - at);
		if (instruction_decode_arm64(code + at, size - at, &arm64))
			require(arm64.length == 4 && arm64.length <= size - at);
		if (size - at >= STUB_SIZE) {
			stub_slot_x86(code + at, at);
			stub_slot_arm64(code + at, at);
		}
	}
}

static void read_system_call(const char *text)
{
	struct sleep sleep = { 'S', .call = UNKNOWN_CALL };
	AUTO_BUFFER struct buffer operand = { 0 };
	struct wait wait;

	sleep_parse_call(&sleep, text);
	buffer_add(&operand, text, MIN(strlen(text), wait_operand(&sleep).size));
	wait = wait_classify(&sleep, &operand, -1, 1);
	require(*wait_kind_name(wait.kind));
	wait_free(&wait);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE char *text = xstrndup((const char *)data, size);

	read_perf_map((const char *)data, size);
	read_go_table(data, size);
	read_go_table_with_header(data, size);
	read_code(data, size);
	read_system_call(text);
	require(file_lock_holder(text, 812, 0) >= 0 && file_lock_holder(text, 812, 77) >= 0);
	return 0;
}
