/* The register file. A register that nothing names starts at 0 and reads back what was written. */
#ifndef MODEL_REGISTERS_H
#define MODEL_REGISTERS_H

#include "chip.h"
#include "user_queues.h"

/* The stored values, without the side effects of an access. */
extern uint32_t registers[REGISTER_BYTES / 4];

void registers_init(void);
uint32_t register_read(uint32_t reg);
void register_write(uint32_t reg, uint32_t value);
/* The register that a packet on this XCC means by `reg`. */
uint32_t register_on_xcc(uint32_t reg, uint32_t xcc);
/* The process for which the driver has set up this VMID. */
struct process_state registers_of_vmid(uint32_t vmid);

static inline uint64_t register_pair(uint32_t low)
{
	return join(registers[low], registers[low + 1]);
}

#endif
