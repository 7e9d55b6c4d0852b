/* One file of code: its functions, and the rules to unwind them. Addresses are the file's own. */
#pragma once

#include "symbols/frame_names.h"
#include "symbols/frame_rule.h"
#include "symbols/functions.h"

/* What is known of one address. */
struct site {
	/* With no symbol they are FILE+0xOFFSET: of the address, and of its function's start. */
	const struct frame_name *name, *function_name;
	struct frame_rule rule;
};

struct module;

/* Takes the ELF file. With NULL, the module has only its name. */
struct module *module_new(const char *name, Elf *elf, struct frame_names *names);
void module_free(struct module *module);

const char *module_name(const struct module *module);
bool module_is_readable(const struct module *module);
uint64_t module_address(const struct module *module, uint64_t file_offset);
/* NULL unless the file has all of these bytes as code. `file_offset` may be NULL. */
const uint8_t *module_code(const struct module *module, uint64_t address, size_t size,
			   uint64_t *file_offset);

/* Those that have symbols, sorted. */
const functions *module_symbols(struct module *module);
/* By its symbol, or else by its call frame information. The size is 0 if there is none. */
struct function module_function_at(struct module *module, uint64_t address);

/*
 * Whether the code there only jumps to a function that the dynamic linker finds. `target` then has
 * its name, unless it is chosen at run time, and its start if the module defines it.
 */
bool module_follow_stub(struct module *module, uint64_t address, struct function *target);

/* The result lasts until the next call. */
const struct site *module_site(struct module *module, uint64_t address);
