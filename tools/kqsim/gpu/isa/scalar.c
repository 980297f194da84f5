/* The scalar ALU: turns the rows of scalar.def into functions and a table. */
#include "decode.h"
#include "state.h"
#include "table.h"

bool isa_bind_scalar(struct decoding *decoding, struct instruction *inst)
{
	const struct operation *operation = inst->operation;
	struct statement *statement = &decoding->statement;

	if (operation->result != NONE &&
	    (!isa_take_destination(statement, operation->result, &inst->dst) ||
	     inst->dst.file != FILE_SGPR))
		return false;
	for (unsigned i = 0; i < MAX_SOURCES && operation->source[i] != NONE; i++) {
		struct operand *source = &inst->src[i];

		if (!isa_take_source(statement, operation->source[i], source) ||
		    is_per_lane(source))
			return false;
	}
	/* The scalar forms of vector instructions, such as v_s_rcp_f32, keep their modifiers. */
	return isa_take_output_modifiers(statement, inst);
}

static inline uint64_t input(const struct wave *wave, const struct operand *operand, enum type type)
{
	uint64_t bits = read_scalar(wave, operand);

	return type_is_float(type) ? isa_modify_source(wave, operand, bits) : bits;
}

static inline void output(struct wave *wave, const struct instruction *inst, enum type type,
			  uint64_t bits)
{
	if (type != NONE)
		write_scalar(wave, &inst->dst,
			     type_is_float(type) ? isa_finish_result(wave, inst, bits) : bits);
}

static inline bool overflows_int32(int64_t value)
{
	return value != (int32_t)value;
}

/* s_bfe's second operand holds the first bit and the width. */
static inline uint64_t unsigned_field(uint64_t value, uint32_t where, unsigned bits)
{
	return bit_field(value, where & (bits - 1), (unsigned)bit_field(where, 16, 7));
}

static inline int64_t signed_field(int64_t value, uint32_t where, unsigned bits)
{
	return sign_extend((uint64_t)(value >> (where & (bits - 1))),
			   (unsigned)bit_field(where, 16, 7));
}

static inline uint32_t magnitude(uint32_t value)
{
	return (int32_t)value < 0 ? -value : value;
}

#define SCALAR(mnemonics, D, A, B, C, expression, new_scc)                                         \
	static void ROW_FUNCTION(struct wave *wave, const struct instruction *inst)                \
	{                                                                                          \
		OFFERED value_##A a = as_##A(input(wave, &inst->src[0], A));                       \
		OFFERED value_##B b = as_##B(input(wave, &inst->src[1], B));                       \
		OFFERED value_##C c = as_##C(input(wave, &inst->src[2], C));                       \
		OFFERED value_##D old = as_##D(input(wave, &inst->dst, D));                        \
		OFFERED uint32_t scc = wave->sgpr[REG_SCC], condition = inst->immediate;           \
		value_##D d = (value_##D)(expression);                                             \
                                                                                                   \
		wave->sgpr[REG_SCC] = (new_scc) != 0;                                              \
		output(wave, inst, D, bits_##D(d));                                                \
	}
#define SET_EXEC(mnemonics, T, expression, saved)                                                  \
	static void ROW_FUNCTION(struct wave *wave, const struct instruction *inst)                \
	{                                                                                          \
		const struct operand whole = { .reg = REG_EXEC, .dwords = sizeof(value_##T) / 4 }; \
		value_##T a = as_##T(read_scalar(wave, &inst->src[0]));                            \
		value_##T exec = as_##T(sgpr_pair(wave, REG_EXEC)), d = (expression);              \
                                                                                                   \
		write_scalar(wave, &whole, d);                                                     \
		write_scalar(wave, &inst->dst, saved);                                             \
		wave->sgpr[REG_SCC] = d != 0;                                                      \
	}
#include "scalar.def"
#undef SCALAR
#undef SET_EXEC

// clang-format off
#define SCALAR(mnemonics, D, A, B, C, expression, new_scc) \
	{ .names = (mnemonics), .bind = isa_bind_scalar, .run = ROW_FUNCTION, .result = (D), \
	  .source = { A, B, C } },
// clang-format on
#define SET_EXEC(mnemonics, T, expression, saved) SCALAR(mnemonics, T, T, NONE, NONE, 0, 0)

const struct operation isa_scalar_operations[] = {
#include "scalar.def"
	{ 0 },
};
