#include "symbols/modules.h"

#include "base/clock.h"

#include <fcntl.h>
#include <gelf.h>
#include <sys/auxv.h>
#include <sys/stat.h>

/* Each is a mapping of evtop's, and the kernel allows 65,530 of those. */
#define MAX_MODULES 16384

void modules_free(struct modules *modules)
{
	vec_for_each(module, &modules->all)
		module_free(*module);
	vec_free(&modules->all);
	idmap_free(&modules->index_by_file);
}

/* The path may lead elsewhere by now, so nothing is opened until it is known to be that file. */
static int open_if_same(const char *path, uint64_t inode)
{
	AUTO_CLOSE int place = open(path, O_PATH | O_CLOEXEC);
	AUTO_FREE char *link = xasprintf("/proc/self/fd/%d", place);
	struct stat status;

	if (place < 0 || fstat(place, &status) != 0 || !S_ISREG(status.st_mode) ||
	    status.st_ino != inode)
		return -1;
	return open(link, O_RDONLY | O_CLOEXEC);
}

/* In the task's mount namespace; in evtop's, if it has ended; or as a program that was deleted. */
int mapping_open(const struct host *host, pid_t tid, const struct mapping *mapping,
		 const char *path)
{
	AUTO_FREE char *inside = xasprintf("%s/proc/%d/root%s", host->root, tid, path);
	AUTO_FREE char *program = xasprintf("%s/proc/%d/exe", host->root, tid);
	const char *const places[] = { inside, path, program };
	capability_set raised = privilege_raise(PRIVILEGE_INSPECT);
	int fd = -1;

	array_for_each(place, places)
		fd = fd < 0 && *path == '/' ? open_if_same(*place, mapping->inode) : fd;
	privilege_lower(raised);
	return fd;
}

Elf *elf_of_descriptor(int fd)
{
	Elf *elf = fd >= 0 && elf_version(EV_CURRENT) ?
			   elf_begin(fd, ELF_C_READ_MMAP_PRIVATE, NULL) :
			   NULL;

	if (elf && gelf_getclass(elf) == ELFCLASS64 && elf_cntl(elf, ELF_C_FDREAD) == 0)
		return elf;
	elf_end(elf);
	return NULL;
}

/* The kernel gives every 64-bit process the same one. Its section headers come last. */
static Elf *own_vdso(void)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): that is how the kernel hands it over. */
	Elf64_Ehdr *header = (void *)getauxval(AT_SYSINFO_EHDR);

	if (!header || !elf_version(EV_CURRENT))
		return NULL;
	return elf_memory((char *)header,
			  header->e_shoff + (size_t)header->e_shnum * header->e_shentsize);
}

/* A file that is written again in place keeps its inode. */
static uint64_t id_of_version(uint64_t file, int fd)
{
	struct stat status = { 0 };

	fstat(fd, &status);
	return id_combine(id_combine(file, status.st_size), timespec_to_ns(status.st_mtim));
}

/* A task that has ended can leave no way to its file. It gets what was last found there. */
struct module *modules_find(struct modules *modules, pid_t tid, const struct mapping *mapping,
			    const char *path)
{
	uint64_t file = id_of_text(path) ^ mapping->inode ^ mapping->device << 32;
	AUTO_CLOSE int fd = mapping_open(modules->host, tid, mapping, path);
	uint64_t id = fd < 0 ? file : id_of_version(file, fd);
	uint32_t index = idmap_get(&modules->index_by_file, id);

	if (index != NO_INDEX || modules->all.len == MAX_MODULES)
		return index == NO_INDEX ? NULL : modules->all.at[index];
	idmap_put(&modules->index_by_file, id, modules->all.len);
	idmap_put(&modules->index_by_file, file, modules->all.len);
	vec_push(&modules->all,
		 module_new(basename(path),
			    strcmp(path, "[vdso]") == 0 ? own_vdso() : elf_of_descriptor(fd),
			    modules->names));
	return *vec_last(&modules->all);
}
