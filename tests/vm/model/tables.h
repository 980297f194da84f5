/* What a real card's boot firmware leaves in VRAM for the driver. Tables only: there is no code. */
#ifndef MODEL_TABLES_H
#define MODEL_TABLES_H

#include <stdint.h>

void vbios_write(uint8_t *vram);
void discovery_write(uint8_t *vram);

/* Stores a little-endian number of any alignment, and returns the address after it. */
static inline uint8_t *put(uint8_t *at, unsigned bytes, uint32_t value)
{
	for (unsigned i = 0; i < bytes; i++)
		*at++ = (uint8_t)(value >> 8 * i);
	return at;
}

#endif
