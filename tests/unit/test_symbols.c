/* Instructions, names and perf maps. */
#include "tests/unit/unit.h"

#include "symbols/frame_names.h"
#include "symbols/frame_rule.h"
#include "symbols/instruction.h"
#include "symbols/perf_map.h"

#include <dlfcn.h>
#include <gnu/libc-version.h>
#include <stdio.h>

#define CODE(bytes) (const uint8_t *)(bytes), sizeof(bytes) - 1

/* A line is ADDRESS:<tab>BYTES<tab>INSTRUCTION. Returns whether it was understood. */
static bool check_x86_line(char *line)
{
	char *rest, *bytes = strchr(line, '\t'), *text = strchr(bytes + 1, '\t');
	uint64_t address = strtoull(line, NULL, 16);
	struct instruction instruction;
	uint8_t code[32];
	size_t size = 0;

	*text++ = '\0';
	memset(code, 0x55, sizeof(code));
	for (unsigned long byte; byte = strtoul(bytes, &rest, 16), rest != bytes; bytes = rest)
		code[size++] = byte;
	/* objdump joins fwait to what follows it. */
	if (*code == 0x9b || !instruction_decode_x86(code, sizeof(code), &instruction))
		return false;
	if (instruction.length != size ||
	    (instruction.flow == FLOW_RETURN) !=
		    (code[size - 1] == 0xc3 && size <= 2 && strstr(text, "ret")) ||
	    (*text == 'j' && !strchr(text, '*') &&
	     (instruction.flow != FLOW_JUMP ||
	      address + instruction.distance != strtoull(strchr(text, ' '), NULL, 16))))
		fail_msg("%s %s", line, text);
	return true;
}

TEST(every_instruction_of_libc_is_as_objdump_has_it)
{
	size_t count = 0, understood = 0, room = 0;
	AUTO_FREE char *command = NULL, *line = NULL;
	Dl_info libc;
	FILE *listing;

	assert_true(dladdr(gnu_get_libc_version, &libc));
	command = xasprintf("objdump -dw -j .text %s", libc.dli_fname);
	/* NOLINTNEXTLINE(cert-env33-c): the command is our own. */
	listing = REGISTER_LINK == REGISTER_PC ? popen(command, "r") : NULL;
	while (listing && getline(&line, &room, listing) > 0) {
		if (strchr(line, '\t') == strrchr(line, '\t'))
			continue;
		count++;
		understood += check_x86_line(line);
	}
	if (!listing || pclose(listing) != 0) {
		print_message("needs x86-64, and objdump\n");
		skip();
	}
	assert_true(count > 100000 && understood > count - count / 1000);
}

TEST(x86_code_that_is_cut_short_or_unknown_is_refused)
{
	struct instruction instruction;

	assert_true(instruction_decode_x86(CODE("\x48\xb8\1\2\3\4\5\6\7\xc3"), &instruction));
	assert_int_equal(instruction.length, 10);
	assert_false(instruction_decode_x86(CODE("\x48\xb8\1\2\3\4\5\6\7"), &instruction));
	assert_false(instruction_decode_x86(CODE("\x06"), &instruction));
	assert_false(instruction_decode_x86(CODE(""), &instruction));
	assert_false(instruction_decode_x86(CODE("ffffffffffffffffffff"), &instruction));
}

static struct instruction arm64(uint32_t word)
{
	struct instruction instruction = { 0 };

	return instruction_decode_arm64((uint8_t *)&word, sizeof(word), &instruction) ?
		       instruction :
		       (struct instruction){ 0 };
}

TEST(arm64_branches)
{
	const uint32_t stub[] = { 0xd503245f, 0xf00000f0, 0xf9400a11 };

	assert_int_equal(arm64(0xd65f03c0).flow, FLOW_RETURN);
	assert_int_equal(arm64(0x17fffffe).distance, -8);
	assert_int_equal(arm64(0xb4000060).distance, 12);
	assert_true(arm64(0x54ffffe1).is_conditional);
	assert_int_equal(arm64(0xa9bf7bfd).flow, FLOW_NEXT);
	assert_int_equal(arm64(0xd65f0bff).length, 0); /* retaa */
	assert_int_equal(stub_slot_arm64((const uint8_t *)stub, 0x1ffc), 0x21010);
}

TEST(a_prologue_says_where_the_frame_pointer_is)
{
#define PROLOGUE "\x55\x48\x89\xe5\x53\x48\x83\xec\x28"
#define CALL "\xe8\0\0\0\0"
	if (REGISTER_LINK != REGISTER_PC) {
		print_message("only x86-64 needs this\n");
		skip();
	}
	assert_int_equal(frame_pointer_offset(CODE(PROLOGUE CALL)), 48);
	assert_int_equal(frame_pointer_offset(CODE(PROLOGUE CALL "\x50\x50" CALL)), 64);
	assert_int_equal(frame_pointer_offset(CODE(PROLOGUE "\x48\x29\xc4" CALL)), -1); /* alloca */
	assert_int_equal(frame_pointer_offset(CODE("\x53" CALL)), -1);
}

TEST(symbols_are_made_readable)
{
	static const char *const pairs[][2] = {
		{ "malloc@@GLIBC_2.2.5", "malloc" },
		{ "_ZN5arena4growEl", "arena::grow" },
		{ "_ZN3hot4main17h0123456789abcdefE", "hot::main" },
		{ "_RNvCs1234_3hot4main", "hot::main" },
		{ "_Zbroken", "_Zbroken" },
		{ "a;b", "a:b" },
	};
	struct frame_names names = { 0 };

	array_for_each(pair, pairs)
		assert_string_equal(frame_names_of_symbol(&names, (*pair)[0])->text, (*pair)[1]);
	frame_names_free(&names);
}

static size_t parse(functions *table, const char *text)
{
	return perf_map_parse(table, text, strlen(text));
}

TEST(a_perf_maps_later_lines_replace_earlier_ones)
{
	functions table = { 0 };

	assert_int_equal(
		parse(&table, "100 20 old\nnonsense\n0x0200 0x10 int a.b(c, d)\r\n\n300 1"), 48);
	assert_string_equal(functions_find(&table, 0x11f)->name, "old");
	assert_string_equal(functions_find(&table, 0x200)->name, "int a.b(c, d)");
	assert_null(functions_find(&table, 0x120));
	parse(&table, "110 40 newer\nf8 10 newest\n");
	assert_string_equal(functions_find(&table, 0x100)->name, "newest");
	assert_string_equal(functions_find(&table, 0x11f)->name, "newer");
	assert_int_equal(table.len, 3);
	perf_map_clear(&table);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_instruction_of_libc_is_as_objdump_has_it),
		cmocka_unit_test(x86_code_that_is_cut_short_or_unknown_is_refused),
		cmocka_unit_test(arm64_branches),
		cmocka_unit_test(a_prologue_says_where_the_frame_pointer_is),
		cmocka_unit_test(symbols_are_made_readable),
		cmocka_unit_test(a_perf_maps_later_lines_replace_earlier_ones),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
