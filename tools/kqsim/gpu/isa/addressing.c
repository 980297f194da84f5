/* How each kind of memory instruction forms a lane's address. */
#include "memory.h"

/* As arguments for bit_field, on the two 64-bit halves of a buffer descriptor. */
#define BUFFER_BASE 0, 48
#define BUFFER_STRIDE 48, 14
#define BUFFER_SWIZZLE_GFX9 63, 1
#define BUFFER_SWIZZLE_GFX11 62, 2
#define BUFFER_RECORDS 0, 32
#define BUFFER_INDEX_STRIDE (32 + 21), 2
#define BUFFER_ADD_LANE (32 + 23), 1

static struct location in_scratch(const struct wave *wave, unsigned lane, uint64_t offset)
{
	return (struct location){ IN_SCRATCH, sgpr_pair(wave, REG_FLAT_SCRATCH) + 4 * lane,
				  (uint32_t)offset, 4 * wave->lanes };
}

/* The register alone selects the aperture: the instruction's offset does not count. */
static struct location in_flat(const struct wave *wave, unsigned lane, uint64_t address,
			       uint64_t offset)
{
	const struct isa_dispatch *dispatch = wave->group->dispatch;

	if (dispatch->lds_aperture && address >> 32 == dispatch->lds_aperture >> 32)
		return (struct location){ .region = IN_LDS, .address = address + offset };
	if (dispatch->scratch_aperture && address >> 32 == dispatch->scratch_aperture >> 32)
		return in_scratch(wave, lane, address + offset);
	return (struct location){ .address = address + offset };
}

static struct location in_buffer(const struct wave *wave, const struct addressing *how,
				 unsigned lane, uint32_t offset)
{
	uint64_t low = sgpr_pair(wave, how->base.reg), high = sgpr_pair(wave, how->base.reg + 2u);
	uint64_t base =
		bit_field(low, BUFFER_BASE) + (uint32_t)read_scalar(wave, &how->scalar_offset);
	uint64_t stride = bit_field(low, BUFFER_STRIDE), per_lane = lane_part(wave, how, lane);
	bool add_lane = bit_field(high, BUFFER_ADD_LANE);
	bool swizzled = wave->group->space->family->generation >= 11
				? bit_field(low, BUFFER_SWIZZLE_GFX11)
				: bit_field(low, BUFFER_SWIZZLE_GFX9);
	uint32_t index = (how->has_index ? (uint32_t)per_lane : 0) + (add_lane ? lane : 0);

	if (how->has_offset)
		offset += (uint32_t)(how->has_index ? per_lane >> 32 : per_lane);
	if (swizzled) {
		uint32_t together = 8u << bit_field(high, BUFFER_INDEX_STRIDE);

		base += index / together * together * stride + 4 * (index % together);
		return (struct location){ add_lane ? IN_SCRATCH : IN_SWIZZLED, base, offset,
					  4 * together };
	}
	if ((stride && how->has_index ? index : offset) >= bit_field(high, BUFFER_RECORDS))
		return (struct location){ .region = NOWHERE };
	return (struct location){ .address = base + index * stride + offset };
}

void isa_locate(const struct wave *wave, const struct addressing *how, unsigned lane,
		int32_t offset, struct location *location)
{
	uint64_t per_lane = lane_part(wave, how, lane), base = read_scalar(wave, &how->base);
	uint64_t extended = (uint64_t)(int64_t)offset;

	switch (how->segment) {
	case SEG_GLOBAL:
		*location = (struct location){ .address = global_address(wave, how, lane) };
		break;
	case SEG_FLAT:
		*location = in_flat(wave, lane, per_lane, extended);
		break;
	case SEG_SCRATCH:
		*location = in_scratch(wave, lane, base + per_lane + extended);
		break;
	case SEG_BUFFER:
		*location = in_buffer(wave, how, lane, (uint32_t)offset);
		break;
	case SEG_LDS:
		*location = (struct location){ .region = IN_LDS, .address = per_lane + extended };
		break;
	case SEG_SCALAR:
		extended += (uint32_t)read_scalar(wave, &how->scalar_offset);
		*location = (struct location){ .address = base + extended };
		break;
	case SEG_SCALAR_BUFFER:
		extended += (uint32_t)read_scalar(wave, &how->scalar_offset);
		*location = (struct location){ .address = bit_field(base, BUFFER_BASE) + extended };
		if (extended >=
		    wave->sgpr[how->base.reg + 2] * GREATER_OF(bit_field(base, BUFFER_STRIDE), 1))
			location->region = NOWHERE;
		break;
	}
}
