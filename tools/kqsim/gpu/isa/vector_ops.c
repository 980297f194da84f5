/* Turns the rows of vector.def into loops over lanes, and a table. */
#include "decode.h"
#include "state.h"
#include "table.h"

static inline uint64_t input(const uint32_t *row, unsigned lane, enum type type)
{
	return type == NONE ? 0 : get_lane(row, lane, type >= U64);
}

static inline int64_t signed_24(int64_t value)
{
	return sign_extend((uint64_t)value, 24);
}

static inline int64_t unsigned_24(int64_t value)
{
	return value & 0xffffff;
}

static inline uint64_t joined(uint32_t high, uint32_t low)
{
	return (uint64_t)high << 32 | low;
}

static inline uint32_t two_halves(int64_t low, int64_t high)
{
	return (uint16_t)low | (uint32_t)(uint16_t)high << 16;
}

static inline uint32_t two_clamped_bytes(int64_t low, int64_t high, int64_t least)
{
	return (uint8_t)clamp_integer(low, least, least + UINT8_MAX) |
	       (uint32_t)(uint8_t)clamp_integer(high, least, least + UINT8_MAX) << 8;
}

static inline int64_t normalized(double value, enum type type)
{
	double most = type == I16 ? INT16_MAX : UINT16_MAX;

	return to_integer(rint((value < -1 ? -1 : value) * most), type);
}

static inline uint32_t dot_source(uint32_t word, uint32_t modifiers, unsigned source)
{
	return two_halves(word >> 16 * bit_field(modifiers, DOT_OP_SEL + source, 1),
			  word >> 16 * bit_field(modifiers, DOT_OP_SEL_HI + source, 1));
}

static inline int64_t dot_shorts(uint32_t a, uint32_t b, bool is_signed, uint32_t modifiers)
{
	return isa_dot(dot_source(a, modifiers, 0), is_signed, dot_source(b, modifiers, 1),
		       is_signed, 16);
}

static inline double dot_halves(uint32_t a, uint32_t b, float c, uint32_t modifiers)
{
	uint32_t left = dot_source(a, modifiers, 0), right = dot_source(b, modifiers, 1);
	double low = as_F16(left) * as_F16(right), high = as_F16(left >> 16) * as_F16(right >> 16);

	return (__builtin_parityll(bit_field(modifiers, DOT_NEG_LO, 2)) ? -low : low) +
	       (__builtin_parityll(bit_field(modifiers, DOT_NEG_HI, 2)) ? -high : high) +
	       (bit_field(modifiers, DOT_NEG_LO + 2, 1) ? -c : c);
}

/* Each byte's average, rounded up where c's byte is odd. */
static inline uint32_t average_bytes(uint32_t a, uint32_t b, uint32_t c)
{
	return (a & b) + ((a ^ b) >> 1 & 0x7f7f7f7f) + ((a ^ b) & c & 0x01010101);
}

/* The multiply-add that is not fused, and flushes denormals whatever the mode. */
static inline float mad(float a, float b, float c)
{
	return flush(flush(flush(a) * flush(b)) + flush(c));
}

static inline double mad_half(double a, double b, double c)
{
	return as_F16(bits_F16(a * b)) + c;
}

/* Bit 64 of the sum, taken as a 65-bit signed number. */
static inline bool sum_is_negative(int64_t a, int64_t b)
{
	return (a >> 1) + (b >> 1) + (a & b & 1) < 0;
}

#define VECTOR(mnemonics, D, A, B, C, row_flags, expression, mask_expression)                      \
	static void ROW_FUNCTION(struct lanes *work)                                               \
	{                                                                                          \
		const uint32_t *in_a = work->in[0], *in_b = (B) ? work->in[1] : NULL;              \
		const uint32_t *in_c = (C) ? work->in[2] : NULL;                                   \
		OFFERED const uint32_t immediate = work->immediate;                                \
		OFFERED const bool clamp = work->clamp;                                            \
		uint64_t mask_in = work->mask_in, mask_out = 0;                                    \
		uint32_t *out = work->out;                                                         \
                                                                                                   \
		for (unsigned lane = work->first, end = work->end; lane < end; lane++) {           \
			OFFERED value_##A a = as_##A(input(in_a, lane, A));                        \
			OFFERED value_##B b = as_##B(input(in_b, lane, B));                        \
			OFFERED value_##C c = as_##C(input(in_c, lane, C));                        \
			OFFERED bool mask = mask_in >> lane & 1;                                   \
			value_##D d = (value_##D)(expression);                                     \
                                                                                                   \
			mask_out |= (uint64_t)((mask_expression) != 0) << lane;                    \
			if ((D) != NONE)                                                           \
				set_lane(out, lane, (D) >= U64, bits_##D(d));                      \
		}                                                                                  \
		work->mask_out = mask_out;                                                         \
	}
#define OP(mnemonics, D, A, B, C, row_flags, expression)                                           \
	VECTOR(mnemonics, D, A, B, C, row_flags, expression, 0)
#define WIDE(mnemonics, D, A, B, C, row_flags, expression)                                         \
	OP(mnemonics, D, A, B, C, (row_flags) | SATURATES,                                         \
	   clamp ? saturate(expression, D) : (expression))
#define CARRY(mnemonics, row_flags, expression)                                                    \
	VECTOR(mnemonics, U32, U32, U32, NONE, (row_flags) | SATURATES | WRITES_MASK,              \
	       clamp ? saturate(expression, U32) : (expression), (expression) >> 32)
#define COMPARE(mnemonics, A, B, expression)                                                       \
	VECTOR(mnemonics, NONE, A, B, NONE, WRITES_MASK, 0, expression)
#include "vector.def"
#undef VECTOR

// clang-format off
#define VECTOR(mnemonics, D, A, B, C, row_flags, expression, mask_expression) \
	{ .names = (mnemonics), .bind = isa_bind_vector, .run = isa_run_vector, \
	  .compute = ROW_FUNCTION, .result = (D), .source = { A, B, C }, .flags = (row_flags) },
// clang-format on

const struct operation isa_vector_operations[] = {
#include "vector.def"
	{ 0 },
};
