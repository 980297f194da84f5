/* Where a lane's access lands, and moving bytes to and from there. */
#ifndef KQSIM_ISA_MEMORY_H
#define KQSIM_ISA_MEMORY_H

#include "state.h"

enum region {
	IN_MEMORY,
	IN_LDS,
	IN_SWIZZLED, /* the lanes' dwords are interleaved */
	IN_SCRATCH,  /* likewise, and it must stay within the wave's scratch */
	NOWHERE,     /* out of range: reads give 0 and writes are dropped */
};

struct location {
	enum region region;
	uint64_t address; /* if interleaved, that of the lane's first dword */
	uint32_t offset;  /* from there, before interleaving */
	uint32_t stride;  /* between a lane's dwords */
};

/* addressing.c */
void isa_locate(const struct wave *wave, const struct addressing *how, unsigned lane,
		int32_t offset, struct location *location);

/* memory.c. Those that take a wave stop it when they fail. */

/* Reduces *bytes to what is contiguous. NULL for a page fault. */
void *isa_translate(struct isa_space *space, uint64_t address, enum isa_access access,
		    size_t *bytes);
void isa_page_fault(struct wave *wave, uint64_t address, enum isa_access access);
bool isa_transfer(struct wave *wave, const struct location *location, void *data, size_t bytes,
		  enum isa_access access);
/* Replaces the value there with combine(old, a, b), atomically. */
bool isa_update(struct wave *wave, const struct location *location,
		const struct operation *operation, uint64_t a, uint64_t b, uint64_t *old);

#endif
