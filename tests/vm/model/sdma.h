/* The copy engines: the driver's ring on each, and the registers of users' queues. */
#ifndef MODEL_SDMA_H
#define MODEL_SDMA_H

#include <stdbool.h>
#include <stdint.h>

void sdma_init(void);
void sdma_register_written(uint32_t reg);
/* Returns false unless the doorbell is that of one of the driver's rings. */
bool sdma_doorbell(uint32_t doorbell, uint64_t write_offset);
/* `ring` is 0 for the driver's. */
void sdma_trap(uint32_t engine, uint32_t ring, uint32_t vmid, uint32_t pasid, uint32_t data);

#endif
