/* Loads, stores and atomics: runs them lane by lane, and turns memory.def into a table. */
#include "decode.h"
#include "memory.h"
#include "table.h"

enum { MAX_LANE_DWORDS = 4, MAX_SCALAR_DWORDS = 16 };

static unsigned dwords_of(const struct operation *operation)
{
	return (operation->bytes + 3u) / 4;
}

static unsigned parts_of(const struct operation *operation)
{
	return operation->flags & PAIRED ? 2 : 1;
}

/* Makes a register's value from a byte or a short. */
static uint32_t widen(const struct operation *operation, uint32_t loaded, uint32_t old)
{
	if (operation->flags & SIGNED)
		loaded = (uint32_t)sign_extend(loaded, 8u * operation->bytes);
	if (operation->flags & HIGH_HALF)
		return loaded << 16 | (old & 0xffff);
	return operation->flags & LOW_HALF ? (old & 0xffff0000) | (loaded & 0xffff) : loaded;
}

static void load_scalar(struct wave *wave, const struct instruction *inst)
{
	const struct operation *operation = inst->operation;
	uint32_t data[MAX_SCALAR_DWORDS] = { 0 };
	struct location from;

	isa_locate(wave, &inst->memory, 0, inst->memory.offset[0], &from);
	from.address -= from.address % LESSER(operation->bytes, 4u);
	if (!isa_transfer(wave, &from, data, operation->bytes, ISA_READ))
		return;
	data[0] = widen(operation, data[0], 0);
	memcpy(&wave->sgpr[inst->dst.reg], data, dwords_of(operation) * sizeof(data[0]));
}

static bool load_lane(struct wave *wave, const struct instruction *inst, unsigned lane)
{
	const struct operation *operation = inst->operation;
	uint32_t data[MAX_LANE_DWORDS] = { 0 }, *dst = row_of(wave, &inst->dst) + lane;
	unsigned dwords = dwords_of(operation), parts = parts_of(operation);
	struct location from;

	for (unsigned part = 0; part < parts; part++) {
		isa_locate(wave, &inst->memory, lane, inst->memory.offset[part], &from);
		if (!isa_transfer(wave, &from, data + part * dwords, operation->bytes, ISA_READ))
			return false;
	}
	if (operation->bytes < 4)
		data[0] = widen(operation, data[0], *dst);
	for (unsigned i = 0; i < parts * dwords; i++)
		dst[i * MAX_LANES] = data[i];
	return true;
}

static bool store_lane(struct wave *wave, const struct instruction *inst, unsigned lane)
{
	const struct operation *operation = inst->operation;
	uint32_t data[MAX_LANE_DWORDS] = { 0 };
	struct location to;

	for (unsigned part = 0; part < parts_of(operation); part++) {
		for (unsigned i = 0; i < dwords_of(operation); i++)
			data[i] = row_of(wave, &inst->src[part])[i * MAX_LANES + lane];
		if (operation->flags & HIGH_HALF)
			data[0] >>= 16;
		isa_locate(wave, &inst->memory, lane, inst->memory.offset[part], &to);
		if (!isa_transfer(wave, &to, data, operation->bytes, ISA_WRITE))
			return false;
	}
	return true;
}

static bool update_lane(struct wave *wave, const struct instruction *inst, unsigned lane)
{
	bool wide = inst->operation->bytes == sizeof(uint64_t);
	uint64_t values[2] = { 0 }, old;
	struct location at;

	for (unsigned i = 0; i < 2 && is_per_lane(&inst->src[i]); i++)
		values[i] = get_lane(row_of(wave, &inst->src[i]), lane, wide);
	isa_locate(wave, &inst->memory, lane, inst->memory.offset[0], &at);
	if (!isa_update(wave, &at, inst->operation, values[0], values[1], &old))
		return false;
	if (is_per_lane(&inst->dst))
		set_lane(row_of(wave, &inst->dst), lane, wide, old);
	return true;
}

#define FOR_ACTIVE_LANES(name, for_one_lane)                                                       \
	static void name(struct wave *wave, const struct instruction *inst)                        \
	{                                                                                          \
		for (uint64_t left = active_lanes(wave); left;)                                    \
			if (!for_one_lane(wave, inst, take_lane(&left)))                           \
				return;                                                            \
	}

FOR_ACTIVE_LANES(load_vector, load_lane)
FOR_ACTIVE_LANES(store, store_lane)
FOR_ACTIVE_LANES(update, update_lane)

static void load(struct wave *wave, const struct instruction *inst)
{
	if (is_per_lane(&inst->dst))
		load_vector(wave, inst);
	else
		load_scalar(wave, inst);
}

#define LOAD(mnemonics, size, row_flags)
#define STORE(mnemonics, size, row_flags)
#define ATOMIC(mnemonics, T, row_flags, expression)                                                \
	static uint64_t ROW_FUNCTION(uint64_t old_bits, uint64_t a_bits, uint64_t b_bits)          \
	{                                                                                          \
		OFFERED value_##T old = as_##T(old_bits), a = as_##T(a_bits), b = as_##T(b_bits);  \
                                                                                                   \
		return bits_##T((value_##T)(expression));                                          \
	}
#include "memory.def"
#undef LOAD
#undef STORE
#undef ATOMIC

// clang-format off
#define ACCESS(mnemonics, function, size, row_flags, combiner) \
	{ .names = (mnemonics), .bind = isa_bind_memory, .run = (function), .bytes = (size), \
	  .flags = (row_flags), .combine = (combiner) },
// clang-format on
#define LOAD(mnemonics, size, row_flags) ACCESS(mnemonics, load, size, row_flags, NULL)
#define STORE(mnemonics, size, row_flags) ACCESS(mnemonics, store, size, (row_flags) | STORES, NULL)
#define ATOMIC(mnemonics, T, row_flags, expression)                                                \
	ACCESS(mnemonics, update, sizeof(value_##T), row_flags, ROW_FUNCTION)

const struct operation isa_memory_operations[] = {
#include "memory.def"
	{ 0 },
};
