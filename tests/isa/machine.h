/* The least that the interpreter needs around it: memory, a loaded code object, a dispatch. */
#ifndef TESTS_ISA_MACHINE_H
#define TESTS_ISA_MACHINE_H

#include "isa/wave.h"

#include <stddef.h>

struct machine {
	struct isa_space *space;
	struct isa_dispatch dispatch;
	unsigned generation;
	char *file, *memory;
	size_t used;
	uint64_t image; /* where the code object is loaded */
};

/* These print a message and exit if they fail. */
void *read_file(const char *path, size_t *bytes);
struct machine *machine_create(const char *target, const char *code_object);
void machine_destroy(struct machine *machine);
/* Zeroed memory. All that lies past the last allocation is unmapped. */
uint64_t machine_allocate(struct machine *machine, size_t bytes);
void *machine_host(const struct machine *machine, uint64_t address);
/* Fills machine->dispatch for a kernel that takes two pointers. */
void machine_prepare(struct machine *machine, const char *kernel, const uint32_t grid[3],
		     const uint32_t group[3], uint64_t in, uint64_t out);

#endif
