/* Vector instructions that move data between lanes, or between registers chosen at run time. */
#include "decode.h"
#include "state.h"

enum { ROW = 16, HALF_WAVE = 32 };
enum { READS_INACTIVE = 1, ZERO_IF_MISSING = 2 }; /* v_permlane's op_sel */

/* As arguments for bit_field, on ds_swizzle's offset. */
#define SWIZZLE_AND 0, 5
#define SWIZZLE_OR 5, 5
#define SWIZZLE_XOR 10, 5
enum { SWIZZLE_BY_QUADS = 0x8000, SWIZZLE_FFT_OR_ROTATE = 0xc000 };

static uint32_t read_lane(const struct wave *wave, const struct operand *operand, uint64_t lane)
{
	if (is_per_lane(operand))
		return row_of(wave, operand)[lane % wave->lanes];
	return (uint32_t)read_scalar(wave, operand);
}

static void write_lanes(struct wave *wave, const struct operand *dst, const uint32_t *values,
			uint64_t which)
{
	while (which) {
		unsigned lane = take_lane(&which);

		row_of(wave, dst)[lane] = values[lane];
	}
}

static void read_first_lane(struct wave *wave, const struct instruction *inst)
{
	uint64_t active = active_lanes(wave);

	write_scalar(wave, &inst->dst,
		     read_lane(wave, &inst->src[0], active ? take_lane(&active) : 0));
}

static void read_chosen_lane(struct wave *wave, const struct instruction *inst)
{
	write_scalar(wave, &inst->dst,
		     read_lane(wave, &inst->src[0], read_scalar(wave, &inst->src[1])));
}

static void write_chosen_lane(struct wave *wave, const struct instruction *inst)
{
	row_of(wave, &inst->dst)[read_scalar(wave, &inst->src[1]) % wave->lanes] =
		(uint32_t)read_scalar(wave, &inst->src[0]);
}

typedef unsigned source_fn(const struct wave *wave, const struct instruction *inst, unsigned lane);

/* Each active lane takes `data` from the lane that `source` names. */
static void pull(struct wave *wave, const struct instruction *inst, const struct operand *data,
		 source_fn *source, unsigned options)
{
	uint64_t active = active_lanes(wave), written = active;
	uint32_t values[MAX_LANES] = { 0 };

	for (uint64_t left = active; left;) {
		unsigned lane = take_lane(&left), from = source(wave, inst, lane);

		if (options & READS_INACTIVE || active >> from & 1)
			values[lane] = read_lane(wave, data, from);
		else if (!(options & ZERO_IF_MISSING))
			written &= ~(UINT64_C(1) << lane);
	}
	write_lanes(wave, &inst->dst, values, written);
}

/* Two scalars hold a column for each lane of a row; the "var" forms have one in each lane. */
static unsigned in_same_row(const struct wave *wave, const struct instruction *inst, unsigned lane)
{
	uint64_t columns = read_lane(wave, &inst->src[1], lane);

	if (inst->src[2].file != FILE_ABSENT)
		columns = (columns | read_scalar(wave, &inst->src[2]) << 32) >> (4 * (lane % ROW));
	return lane / ROW * ROW + (unsigned)(columns % ROW);
}

static unsigned in_other_row(const struct wave *wave, const struct instruction *inst, unsigned lane)
{
	return in_same_row(wave, inst, lane) ^ ROW;
}

static unsigned in_other_half(const struct wave *wave, const struct instruction *inst,
			      unsigned lane)
{
	(void)wave, (void)inst;
	return lane ^ HALF_WAVE;
}

static unsigned swizzled(const struct wave *wave, const struct instruction *inst, unsigned lane)
{
	uint32_t pattern = inst->immediate;

	(void)wave;
	if (pattern & SWIZZLE_BY_QUADS)
		return lane / 4 * 4 + (unsigned)bit_field(pattern, 2 * (lane % 4), 2);
	return (lane & HALF_WAVE) | (unsigned)(((lane & bit_field(pattern, SWIZZLE_AND)) |
						bit_field(pattern, SWIZZLE_OR)) ^
					       bit_field(pattern, SWIZZLE_XOR));
}

/* gfx10 and gfx11 permute each half of a wave64 by itself. */
static unsigned addressed(const struct wave *wave, const struct instruction *inst, unsigned lane)
{
	unsigned generation = wave->group->space->family->generation;
	unsigned span = generation == 10 || generation == 11 ? HALF_WAVE : wave->lanes;
	uint32_t address = read_lane(wave, &inst->src[0], lane) + inst->immediate;

	return lane / span * span + address / 4 % span;
}

static void permute_rows(struct wave *wave, const struct instruction *inst)
{
	pull(wave, inst, &inst->src[0], in_same_row, inst->immediate);
}

static void permute_across_rows(struct wave *wave, const struct instruction *inst)
{
	pull(wave, inst, &inst->src[0], in_other_row, inst->immediate);
}

static void swap_halves(struct wave *wave, const struct instruction *inst)
{
	if (wave->lanes == MAX_LANES)
		pull(wave, inst, &inst->src[0], in_other_half, READS_INACTIVE);
}

static void swizzle(struct wave *wave, const struct instruction *inst)
{
	pull(wave, inst, &inst->src[0], swizzled, ZERO_IF_MISSING);
}

static void permute_backward(struct wave *wave, const struct instruction *inst)
{
	pull(wave, inst, &inst->src[1], addressed, ZERO_IF_MISSING);
}

static void permute_forward(struct wave *wave, const struct instruction *inst)
{
	uint32_t values[MAX_LANES] = { 0 };

	for (uint64_t left = active_lanes(wave); left;) {
		unsigned lane = take_lane(&left);

		values[addressed(wave, inst, lane)] = read_lane(wave, &inst->src[1], lane);
	}
	write_lanes(wave, &inst->dst, values, active_lanes(wave));
}

static void move_from_relative(struct wave *wave, const struct instruction *inst)
{
	isa_run_indexed(wave, inst, INDEX_SRC0, wave->sgpr[REG_M0]);
}

static void move_to_relative(struct wave *wave, const struct instruction *inst)
{
	isa_run_indexed(wave, inst, INDEX_DST, wave->sgpr[REG_M0]);
}

static void move_both_relative(struct wave *wave, const struct instruction *inst)
{
	isa_run_indexed(wave, inst, INDEX_SRC0 | INDEX_DST, wave->sgpr[REG_M0]);
}

static bool bind_as_move(struct decoding *decoding, struct instruction *inst)
{
	inst->operation = isa_find_operation("v_mov_b32");
	return isa_bind_vector(decoding, inst);
}

static bool take_operands(struct statement *statement, struct instruction *inst)
{
	if (!isa_take_destination(statement, U32, &inst->dst))
		return false;
	for (unsigned i = 0; i < MAX_SOURCES && operands_left(statement) > 0; i++)
		if (!isa_take_source(statement, U32, &inst->src[i]))
			return false;
	return true;
}

static bool bind_to_scalar(struct decoding *decoding, struct instruction *inst)
{
	return take_operands(&decoding->statement, inst) && inst->dst.file == FILE_SGPR;
}

static bool bind_to_vector(struct decoding *decoding, struct instruction *inst)
{
	inst->immediate = isa_take_list(&decoding->statement, "op_sel", 1, 0);
	return take_operands(&decoding->statement, inst) && is_per_lane(&inst->dst);
}

/* The immediate is the offset. */
static bool bind_lds_crossbar(struct decoding *decoding, struct instruction *inst)
{
	isa_take_modifier(&decoding->statement, "offset");
	return take_operands(&decoding->statement, inst) && is_per_lane(&inst->dst) &&
	       (inst->run != swizzle || inst->immediate < SWIZZLE_FFT_OR_ROTATE);
}

// clang-format off
#define LANE_OP(mnemonics, function, binder) \
	{ .names = (mnemonics), .run = (function), .bind = (binder) }

const struct operation isa_lane_operations[] = {
	LANE_OP("v_readfirstlane_b32", read_first_lane, bind_to_scalar),
	LANE_OP("v_readlane_b32", read_chosen_lane, bind_to_scalar),
	LANE_OP("v_writelane_b32", write_chosen_lane, bind_to_vector),
	LANE_OP("v_permlane16_b32 v_permlane16_var_b32", permute_rows, bind_to_vector),
	LANE_OP("v_permlanex16_b32 v_permlanex16_var_b32", permute_across_rows, bind_to_vector),
	LANE_OP("v_permlane64_b32", swap_halves, bind_to_vector),
	LANE_OP("ds_swizzle_b32", swizzle, bind_lds_crossbar),
	LANE_OP("ds_bpermute_b32", permute_backward, bind_lds_crossbar),
	LANE_OP("ds_permute_b32", permute_forward, bind_lds_crossbar),
	LANE_OP("v_movrels_b32", move_from_relative, bind_as_move),
	LANE_OP("v_movreld_b32", move_to_relative, bind_as_move),
	LANE_OP("v_movrelsd_b32", move_both_relative, bind_as_move),
	{ .names = "v_swap_b32", .run = isa_run_vector, .bind = isa_bind_swap, .result = U32 },
	{ .names = "v_swap_b16", .run = isa_run_vector, .bind = isa_bind_swap, .result = U16 },
	{ 0 },
};
// clang-format on
