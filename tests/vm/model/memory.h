/* GPU addresses, translated through the page tables that the driver wrote. There is no TLB. */
#ifndef MODEL_MEMORY_H
#define MODEL_MEMORY_H

#include "chip.h"

#define PAGE_BYTES 4096u

/* Maps VRAM, and returns it. */
uint8_t *memory_init(int vram_fd);

/* Both results are good to the end of their page. This one is NULL for a fault. */
void *user_memory(uint64_t page_table, uint64_t address, enum gpu_access access);
/* In VMID 0, the driver's own address space. A fault there ends the program. */
void *kernel_memory(uint64_t address);

uint32_t kernel_load32(uint64_t address);
void kernel_store32(uint64_t address, uint32_t value);
void kernel_store64(uint64_t address, uint64_t value);

/* Packets in one of the driver's rings or indirect buffers. Positions count dwords. */
struct stream {
	uint64_t base, position, end;
	uint64_t wrap_mask;
};

static inline struct stream stream_of_buffer(uint64_t address, uint32_t dwords)
{
	return (struct stream){ .base = address, .end = dwords, .wrap_mask = UINT64_MAX };
}

/* Dword `i` of the current packet. */
static inline uint32_t peek(const struct stream *stream, uint32_t i)
{
	return kernel_load32(stream->base + 4 * ((stream->position + i) & stream->wrap_mask));
}

static inline uint64_t peek64(const struct stream *stream, uint32_t i)
{
	return join(peek(stream, i), peek(stream, i + 1));
}

#endif
