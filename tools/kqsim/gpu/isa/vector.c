/* Runs a vector ALU instruction: gathers the sources, computes all lanes, writes the active ones.
 */
#include "state.h"

/* As arguments for bit_field, on M0 while indexing is on. */
#define M0_INDEX 0, 8
#define M0_INDEXED_OPERANDS 12, 4

/* A result that is computed but not yet written. */
struct pending {
	struct lanes lanes;
	uint64_t writable;
	uint32_t sources[MAX_SOURCES][2 * MAX_LANES], result[2 * MAX_LANES];
};

static bool is_wide(const struct operand *operand)
{
	return operand->type >= U64;
}

uint64_t isa_modify_source(const struct wave *wave, const struct operand *operand, uint64_t bits)
{
	enum type type = operand->type;
	uint64_t sign = UINT64_C(1) << (type_bits(type) - 1);

	if (operand->field_bits) {
		bits = bit_field(bits, operand->field_first, operand->field_bits);
		if (operand->sign_extend)
			bits = (uint64_t)sign_extend(bits, operand->field_bits);
	}
	if (operand->from_half)
		bits = bits_F32((float)as_F16(bits));
	if (operand->absolute)
		bits &= ~sign;
	if (operand->negate)
		bits ^= sign;
	return wave->flushed_inputs >> type & 1 ? isa_flush_denormal(bits, type) : bits;
}

static void broadcast(uint32_t *row, const struct lanes *lanes, uint32_t value)
{
	for (unsigned lane = lanes->first, end = lanes->end; lane < end; lane++)
		row[lane] = value;
}

/* Returns the register itself where it can, and otherwise fills `copy`. */
static const uint32_t *gather(const struct wave *wave, const struct operand *operand,
			      const struct lanes *lanes, uint32_t *copy)
{
	bool wide = is_wide(operand);
	bool modified = operand->modified || wave->flushed_inputs >> operand->type & 1;

	if (!is_per_lane(operand)) {
		uint64_t value = read_scalar(wave, operand);

		if (modified)
			value = isa_modify_source(wave, operand, value);
		broadcast(copy, lanes, (uint32_t)value);
		if (wide)
			broadcast(copy + MAX_LANES, lanes, (uint32_t)(value >> 32));
		return copy;
	}

	const uint32_t *row = row_of(wave, operand);

	if (!modified)
		return row;
	for (unsigned lane = lanes->first; lane < lanes->end; lane++)
		set_lane(copy, lane, wide,
			 isa_modify_source(wave, operand, get_lane(row, lane, wide)));
	return copy;
}

static const uint32_t *gather_across(const struct wave *wave, const struct instruction *inst,
				     struct pending *pending)
{
	const struct dpp *dpp = &inst->vector.dpp;
	const struct operand *operand = &inst->src[0];
	uint64_t readable = dpp->reads_inactive ? wave->all_lanes : active_lanes(wave);
	bool wide = is_wide(operand);

	pending->writable &= dpp->writable;
	for (unsigned lane = pending->lanes.first; lane < pending->lanes.end; lane++) {
		unsigned from = dpp->source[lane];
		uint64_t value = 0;

		if (from < MAX_LANES && readable >> from & 1)
			value = get_lane(row_of(wave, operand), from, wide);
		else if (!dpp->zero_if_missing)
			pending->writable &= ~(UINT64_C(1) << lane);
		set_lane(pending->sources[0], lane, wide, isa_modify_source(wave, operand, value));
	}
	return pending->sources[0];
}

static void gather_sources(const struct wave *wave, const struct instruction *inst,
			   struct pending *pending)
{
	uint64_t active = active_lanes(wave);
	struct lanes *lanes = &pending->lanes;

	pending->writable = active;
	lanes->first = active ? (unsigned)__builtin_ctzll(active) : 0;
	lanes->end = active ? MAX_LANES - (unsigned)__builtin_clzll(active) : 0;
	lanes->mask_in = read_scalar(wave, &inst->mask_in);
	lanes->immediate = inst->immediate;
	lanes->clamp = inst->vector.clamp;
	lanes->out = pending->result;
	for (unsigned i = 0; i < MAX_SOURCES && inst->src[i].file != FILE_ABSENT; i++)
		lanes->in[i] = i == 0 && inst->vector.has_dpp
				       ? gather_across(wave, inst, pending)
				       : gather(wave, &inst->src[i], lanes, pending->sources[i]);
}

static uint64_t scale_and_clamp(const struct vector_modifiers *how, enum type type, uint64_t bits)
{
	double value = type == F64 ? as_F64(bits) : type == F32 ? as_F32(bits) : as_F16(bits);

	if (how->output_scale != 0)
		value *= how->output_scale;
	if (how->clamp)
		value = value > 0 ? LESSER(value, 1) : 0;
	return type == F64   ? bits_F64(value)
	       : type == F32 ? bits_F32((float)value)
			     : bits_F16(value);
}

uint64_t isa_finish_result(const struct wave *wave, const struct instruction *inst, uint64_t bits)
{
	enum type type = inst->dst.type;

	if (type_is_float(type) && (inst->vector.clamp || inst->vector.output_scale != 0))
		bits = scale_and_clamp(&inst->vector, type, bits);
	return wave->flushed_outputs >> type & 1 ? isa_flush_denormal(bits, type) : bits;
}

static uint64_t place_in_field(const struct instruction *inst, uint64_t bits, uint64_t old)
{
	unsigned first = inst->dst.field_first, count = inst->dst.field_bits;

	if (inst->vector.unused == UNUSED_SIGN)
		return (uint64_t)sign_extend(bits, count) << first;
	old = inst->vector.unused == UNUSED_PRESERVE ? old & ~(low_bits(count) << first) : 0;
	return old | bit_field(bits, 0, count) << first;
}

static uint64_t modify_result(const struct wave *wave, const struct instruction *inst,
			      uint64_t bits, uint64_t old)
{
	bits = isa_finish_result(wave, inst, bits);
	return inst->dst.field_bits ? place_in_field(inst, bits, old) : bits;
}

static bool result_is_modified(const struct wave *wave, const struct instruction *inst)
{
	return inst->dst.modified || wave->flushed_outputs >> inst->dst.type & 1;
}

static void write_result(struct wave *wave, const struct instruction *inst,
			 const struct pending *pending)
{
	uint32_t *row = row_of(wave, &inst->dst);
	bool wide = is_wide(&inst->dst), modified = result_is_modified(wave, inst);

	for (uint64_t left = pending->writable; left;) {
		unsigned lane = take_lane(&left);
		uint64_t bits = get_lane(pending->result, lane, wide);

		set_lane(row, lane, wide,
			 modified ? modify_result(wave, inst, bits, row[lane]) : bits);
	}
}

static void commit(struct wave *wave, const struct instruction *inst, const struct pending *pending)
{
	uint64_t mask = pending->lanes.mask_out & pending->writable;

	if (is_per_lane(&inst->dst) && pending->lanes.out == pending->result)
		write_result(wave, inst, pending);
	if (inst->mask_out.file != FILE_ABSENT)
		set_lane_mask(wave, inst->mask_out.reg, mask);
	if (inst->writes_exec)
		set_lane_mask(wave, REG_EXEC, mask);
}

/* Lanes do not depend on each other, so a run without gaps can go straight into its register. */
static void compute_in_place(struct wave *wave, const struct instruction *inst,
			     struct pending *pending)
{
	struct lanes *lanes = &pending->lanes;

	if (is_per_lane(&inst->dst) && !result_is_modified(wave, inst) &&
	    pending->writable == (low_bits(lanes->end) & ~low_bits(lanes->first)))
		lanes->out = row_of(wave, &inst->dst);
	inst->operation->compute(lanes);
}

static void run_one(struct wave *wave, const struct instruction *inst)
{
	struct pending pending;

	gather_sources(wave, inst, &pending);
	compute_in_place(wave, inst, &pending);
	commit(wave, inst, &pending);
}

static void run_pair(struct wave *wave, const struct instruction *inst)
{
	struct pending first;

	gather_sources(wave, inst, &first);
	inst->operation->compute(&first.lanes);
	run_one(wave, inst->partner);
	commit(wave, inst, &first);
}

/* Returns whether the register is still within the wave's. */
static bool add_index(const struct wave *wave, struct operand *operand, uint32_t offset)
{
	uint64_t reg = (uint64_t)operand->reg + offset;

	if (!is_per_lane(operand))
		return true;

	bool in_range = reg + (is_wide(operand) ? 2 : 1) <= wave->row_count[operand->file];

	operand->reg = in_range ? (uint16_t)reg : 0;
	return in_range;
}

/* Out of range, a source is v0 and a result is dropped. */
void isa_run_indexed(struct wave *wave, const struct instruction *inst, unsigned which,
		     uint32_t offset)
{
	struct instruction moved = *inst;

	for (unsigned i = 0; i < MAX_SOURCES; i++)
		if (which >> i & INDEX_SRC0)
			add_index(wave, &moved.src[i], offset);
	if (!(which & INDEX_DST) || add_index(wave, &moved.dst, offset))
		run_one(wave, &moved);
}

void isa_run_vector(struct wave *wave, const struct instruction *inst)
{
	if (inst->partner)
		run_pair(wave, inst);
	else if (wave->indexing)
		isa_run_indexed(wave, inst,
				(unsigned)bit_field(wave->sgpr[REG_M0], M0_INDEXED_OPERANDS),
				(uint32_t)bit_field(wave->sgpr[REG_M0], M0_INDEX));
	else
		run_one(wave, inst);
}
