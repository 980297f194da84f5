/* AMD's vendor packet, which runs a buffer of PM4 commands: the way to flush the code cache. */
#include "hardware.h"

#define PM4_JUMP 0xc0023f00u /* INDIRECT_BUFFER, with three dwords after it */

enum {
	FORMAT_PM4 = 1,
	DWORDS_AFTER_JUMP = 10,
	JUMP_VALID = 1 << 23,
	JUMP_DWORDS_MASK = 0xfffff,
	JUMP_ADDRESS_HIGH_MASK = 0xffff,

	PM4_TYPE_3 = 3,
	PM4_NOP = 0x10,
	PM4_ACQUIRE_MEM = 0x58,
	PM4_COUNT_MASK = 0x3fff,

	/* Before GCR: dword 1 is CP_COHER_CNTL. With it: dword 7 is GCR_CNTL. */
	ACQUIRE_DWORDS = 7,
	COHER_CODE_CACHE = 1 << 29,
	GCR_CODE_CACHE = 3,
};

static enum hw_outcome acquire_mem(struct gpu_queue *queue, uint64_t va, uint32_t dwords)
{
	bool has_gcr = queue->gpu->family->has_gcr;
	uint32_t words[ACQUIRE_DWORDS + 1];

	if (dwords != (uint32_t)ACQUIRE_DWORDS + has_gcr)
		return hw_queue_error(queue, GPU_ERROR_VENDOR_PACKET,
				      "ACQUIRE_MEM has %u dwords, but %s takes %d", dwords,
				      queue->gpu->target, ACQUIRE_DWORDS + has_gcr);
	if (!hw_read(queue->process, va, words, dwords * sizeof(words[0]), GPU_EXECUTE))
		return HW_STOPPED;
	if (has_gcr ? words[ACQUIRE_DWORDS] & GCR_CODE_CACHE : words[1] & COHER_CODE_CACHE)
		isa_space_flush(queue->process->code);
	return HW_TAKEN;
}

static enum hw_outcome run_buffer(struct gpu_queue *queue, uint64_t va, uint32_t dwords_left)
{
	enum hw_outcome outcome = HW_TAKEN;

	while (dwords_left && outcome == HW_TAKEN) {
		uint32_t header;

		if (!hw_read(queue->process, va, &header, sizeof(header), GPU_EXECUTE))
			return HW_STOPPED;
		uint32_t dwords = (header >> 16 & PM4_COUNT_MASK) + 2, opcode = header >> 8 & 0xff;

		if (header >> 30 != PM4_TYPE_3 || dwords > dwords_left ||
		    (opcode != PM4_NOP && opcode != PM4_ACQUIRE_MEM))
			return hw_queue_error(queue, GPU_ERROR_VENDOR_PACKET,
					      "PM4 header %#x is not a whole NOP or ACQUIRE_MEM, "
					      "the only commands simulated",
					      header);
		if (opcode == PM4_ACQUIRE_MEM)
			outcome = acquire_mem(queue, va, dwords);
		va += dwords * sizeof(header);
		dwords_left -= dwords;
	}
	return outcome;
}

enum hw_outcome hw_vendor_run(struct gpu_queue *queue, const struct aql_packet *packet)
{
	if (packet->setup != FORMAT_PM4)
		return hw_queue_error(queue, GPU_ERROR_VENDOR_PACKET,
				      "vendor packet of unknown format %u (a zeroed ring slot is a "
				      "vendor packet: free slots need the INVALID header)",
				      packet->setup);
	if (packet->vendor.jump != PM4_JUMP || !(packet->vendor.control & JUMP_VALID) ||
	    packet->vendor.dwords_left != DWORDS_AFTER_JUMP)
		return hw_queue_error(queue, GPU_ERROR_VENDOR_PACKET,
				      "vendor packet holds no valid jump to a PM4 buffer");
	return run_buffer(queue,
			  hw_address(packet->vendor.address_low,
				     packet->vendor.address_high & JUMP_ADDRESS_HIGH_MASK),
			  packet->vendor.control & JUMP_DWORDS_MASK);
}
