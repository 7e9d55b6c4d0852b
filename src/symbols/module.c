#include "symbols/module.h"

#include "symbols/go_table.h"
#include "symbols/instruction.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <inttypes.h>

/* A stripped program has no symbol for its first few instructions, which call libc. */
#define ENTRY_SIZE 64
/* Past this many they are worked out again. */
#define MAX_SITES 65536

struct module {
	char *name;
	struct frame_names *names;
	/* These are NULL unless it is an ELF file that can be read. */
	Dwfl *session;
	Dwfl_Module *described;
	Elf *elf;
	uint64_t bias; /* from the file's addresses to libdw's */
	uint64_t entry;

	bool has_symbols, has_frames;
	functions symbols, frames;
	struct go_table go;
	VEC(struct site) sites;
	struct idmap site_by_address;
};

/* libdw takes the file over. */
static int give_elf(Dwfl_Module *described, void **module, const char *name, Dwarf_Addr base,
		    char **path, Elf **elf)
{
	*elf = ((struct module *)*module)->elf;
	return -1;
}

/* NULL if it has none of that name. */
static Elf_Data *find_section(const struct module *module, const char *wanted, GElf_Shdr *header)
{
	size_t titles;

	if (!module->elf || elf_getshdrstrndx(module->elf, &titles) != 0)
		return NULL;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(module->elf, section));) {
		const char *name = gelf_getshdr(section, header) ?
					   elf_strptr(module->elf, titles, header->sh_name) :
					   NULL;

		if (name && header->sh_type != SHT_NOBITS && strcmp(name, wanted) == 0)
			return elf_rawdata(section, NULL);
	}
	return NULL;
}

static void read_go_table(struct module *module)
{
	GElf_Shdr text, own;
	const Elf_Data *data = find_section(module, ".gopclntab", &own) ?:
				       find_section(module, ".data.rel.ro.gopclntab", &own);

	if (data && find_section(module, ".text", &text))
		go_table_read(&module->go, data->d_buf, data->d_size, text.sh_addr);
}

static void describe(struct module *module)
{
	/* Unlike libdw's standard search for debug files, this one never asks a server. */
	static const Dwfl_Callbacks callbacks = { .find_elf = give_elf,
						  .find_debuginfo = dwfl_build_id_find_debuginfo };
	GElf_Ehdr header;
	void **attached;

	module->session = allocated(dwfl_begin(&callbacks));
	module->described =
		allocated(dwfl_report_module(module->session, module->name, 0, INT64_MAX));
	dwfl_report_end(module->session, NULL, NULL);
	dwfl_module_info(module->described, &attached, NULL, NULL, NULL, NULL, NULL, NULL);
	*attached = module;
	module->elf = dwfl_module_getelf(module->described, &module->bias);
	if (module->elf && gelf_getehdr(module->elf, &header))
		module->entry = header.e_entry;
	read_go_table(module);
}

struct module *module_new(const char *name, Elf *elf, struct frame_names *names)
{
	struct module *module = NEW(struct module);

	*module = (struct module){ xstrdup(name), names, .elf = elf };
	if (elf)
		describe(module);
	return module;
}

void module_free(struct module *module)
{
	dwfl_end(module->session);
	vec_free(&module->symbols);
	vec_free(&module->frames);
	go_table_free(&module->go);
	vec_free(&module->sites);
	idmap_free(&module->site_by_address);
	free(module->name);
	free(module);
}

const char *module_name(const struct module *module)
{
	return module->name;
}

bool module_is_readable(const struct module *module)
{
	return module->elf;
}

uint64_t module_address(const struct module *module, uint64_t file_offset)
{
	GElf_Phdr segment;

	for (int i = 0; module->elf && gelf_getphdr(module->elf, i, &segment); i++) {
		if (segment.p_type == PT_LOAD && file_offset - segment.p_offset < segment.p_filesz)
			return segment.p_vaddr + file_offset - segment.p_offset;
	}
	return file_offset;
}

static const uint8_t *find_bytes(const struct module *module, uint64_t address, size_t size,
				 uint32_t flags, uint64_t *file_offset)
{
	size_t file_size = 0;
	const char *file = module->elf ? elf_rawfile(module->elf, &file_size) : NULL;
	GElf_Phdr segment;

	for (int i = 0; file && gelf_getphdr(module->elf, i, &segment); i++) {
		uint64_t within = address - segment.p_vaddr, offset = segment.p_offset + within;

		if (segment.p_type != PT_LOAD || (segment.p_flags & flags) != flags ||
		    within >= segment.p_filesz || size > segment.p_filesz - within ||
		    offset > file_size || size > file_size - offset)
			continue;
		if (file_offset)
			*file_offset = offset;
		return (const uint8_t *)file + offset;
	}
	return NULL;
}

const uint8_t *module_code(const struct module *module, uint64_t address, size_t size,
			   uint64_t *file_offset)
{
	return find_bytes(module, address, size, PF_X, file_offset);
}

/* Of malloc, __libc_malloc and a local alias, the first is the name that people know. */
static uint64_t rank_of(const GElf_Sym *symbol, const char *name)
{
	uint64_t is_exported = GELF_ST_BIND(symbol->st_info) != STB_LOCAL;
	uint64_t is_current = !strchr(name, '@') || strstr(name, "@@");

	return is_exported << 40 | is_current << 32 |
	       (UINT8_MAX - MIN(strspn(name, "_"), 9)) << 16 |
	       (UINT16_MAX - MIN(strcspn(name, "@"), UINT16_MAX));
}

/* libdw's own search goes through every symbol for each address. */
const functions *module_symbols(struct module *module)
{
	if (module->has_symbols || !module->elf)
		return &module->symbols;
	module->has_symbols = true;
	for (int i = dwfl_module_getsymtab(module->described); i-- > 0;) {
		GElf_Addr address;
		GElf_Word section;
		GElf_Sym symbol;
		const char *name = dwfl_module_getsym_info(module->described, i, &symbol, &address,
							   &section, NULL, NULL);

		if (name && *name && symbol.st_size && section != SHN_UNDEF &&
		    GELF_ST_TYPE(symbol.st_info) != STT_OBJECT &&
		    GELF_ST_TYPE(symbol.st_info) != STT_TLS)
			vec_push(&module->symbols,
				 (struct function){ address - module->bias, symbol.st_size, name,
						    rank_of(&symbol, name) });
	}
	functions_sort(&module->symbols);
	return &module->symbols;
}

/* .eh_frame_hdr lists where each function starts, and where its entry in .eh_frame is. */
static void read_frames(struct module *module)
{
	static const uint8_t usual_encodings[] = { 1, DW_EH_PE_pcrel | DW_EH_PE_sdata4,
						   DW_EH_PE_udata4,
						   DW_EH_PE_datarel | DW_EH_PE_sdata4 };
	GElf_Shdr header;
	const Elf_Data *data = find_section(module, ".eh_frame_hdr", &header);
	struct {
		int32_t start, entry;
	} listed;
	struct {
		uint32_t length, parent;
		int32_t start;
		uint32_t size;
	} entry;

	module->has_frames = true;
	if (!data || data->d_size < sizeof(usual_encodings) ||
	    memcmp(data->d_buf, usual_encodings, sizeof(usual_encodings)) != 0)
		return;
	for (size_t at = 12; at + sizeof(listed) <= data->d_size; at += sizeof(listed)) {
		const uint8_t *bytes;

		memcpy(&listed, (const char *)data->d_buf + at, sizeof(listed));
		bytes = find_bytes(module, header.sh_addr + listed.entry, sizeof(entry), 0, NULL);
		if (!bytes)
			continue;
		memcpy(&entry, bytes, sizeof(entry));
		/* That the two agree shows that the entry has the usual encoding too. */
		if ((int64_t)listed.entry + 8 + entry.start == listed.start)
			vec_push(&module->frames,
				 (struct function){ header.sh_addr + listed.start, entry.size });
	}
	functions_sort(&module->frames);
}

struct function module_function_at(struct module *module, uint64_t address)
{
	const struct function *found = functions_find(module_symbols(module), address);

	if (!found && !module->has_frames)
		read_frames(module);
	found = found ?: functions_find(&module->frames, address);
	return found ? *found : (struct function){ address };
}

static struct function linked_symbol(const struct module *module, size_t table, size_t index)
{
	Elf_Scn *section = elf_getscn(module->elf, table);
	GElf_Shdr header;
	GElf_Sym symbol;

	if (!index || !gelf_getshdr(section, &header) ||
	    !gelf_getsym(elf_getdata(section, NULL), (int)index, &symbol))
		return (struct function){ 0 };
	return (struct function){ symbol.st_shndx == SHN_UNDEF ? 0 : symbol.st_value,
				  symbol.st_size,
				  elf_strptr(module->elf, header.sh_link, symbol.st_name) };
}

bool module_follow_stub(struct module *module, uint64_t address, struct function *target)
{
	const uint8_t *code = module_code(module, address, STUB_SIZE, NULL);
	uint64_t slot = code ? stub_slot(code, address) : 0;
	GElf_Rela relocation;
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; slot && (section = elf_nextscn(module->elf, section));) {
		Elf_Data *data = gelf_getshdr(section, &header) && header.sh_type == SHT_RELA ?
					 elf_getdata(section, NULL) :
					 NULL;

		for (int i = 0; data && gelf_getrela(data, i, &relocation); i++) {
			if (relocation.r_offset != slot)
				continue;
			*target = linked_symbol(module, header.sh_link,
						GELF_R_SYM(relocation.r_info));
			return true;
		}
	}
	return false;
}

/* Reading .debug_frame can mean decompressing all debugging information, so it comes last. */
static struct frame_rule find_rule(const struct module *module, uint64_t address)
{
	Dwarf_CFI *(*const tables[])(Dwfl_Module *, Dwarf_Addr *) = { dwfl_module_eh_cfi,
								      dwfl_module_dwarf_cfi };
	struct frame_rule rule = { FRAME_UNDESCRIBED };

	array_for_each(table, tables) {
		Dwarf_Addr bias = 0;
		Dwarf_CFI *cfi =
			module->elf && !rule.type ? (*table)(module->described, &bias) : NULL;

		if (cfi)
			rule = frame_rule_from_cfi(cfi, address + module->bias - bias);
	}
	return rule;
}

static const struct frame_name *name_by_offset(const struct module *module, uint64_t address)
{
	AUTO_FREE char *text = xasprintf("%s+0x%" PRIx64, module->name, address);

	return frame_names_get(module->names, text);
}

static struct site make_site(struct module *module, uint64_t address)
{
	const struct function *go = functions_find(&module->go.index, address);
	struct function function = go ? *go : module_function_at(module, address);
	struct site site = { .rule = go ? go_table_rule(&module->go, go, address) :
					  find_rule(module, address) };

	if (!function.name && module->entry && address - module->entry < ENTRY_SIZE)
		function.name = "_start";
	if (!function.name) {
		site.name = name_by_offset(module, address);
		site.function_name = name_by_offset(module, function.start);
		return site;
	}
	site.name = site.function_name = frame_names_of_symbol(module->names, function.name);
	if (strcmp(function.name, "_start") == 0)
		site.rule.type = FRAME_OUTERMOST;
	return site;
}

const struct site *module_site(struct module *module, uint64_t address)
{
	uint32_t index = idmap_get(&module->site_by_address, address);

	if (index != NO_INDEX)
		return &module->sites.at[index];
	if (module->sites.len == MAX_SITES) {
		module->sites.len = 0;
		idmap_free(&module->site_by_address);
	}
	idmap_put(&module->site_by_address, address, module->sites.len);
	vec_push(&module->sites, make_site(module, address));
	return vec_last(&module->sites);
}
