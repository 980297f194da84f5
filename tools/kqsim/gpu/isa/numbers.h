/* The operand types, and arithmetic that the GPU defines differently from C. */
#ifndef KQSIM_ISA_NUMBERS_H
#define KQSIM_ISA_NUMBERS_H

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum type { NONE, U16, I16, F16, U32, I32, F32, U64, I64, F64 };

static inline unsigned type_bits(enum type type)
{
	return type >= U64 ? 64 : type >= U32 ? 32 : 16;
}

static inline bool type_is_float(enum type type)
{
	return type == F16 || type == F32 || type == F64;
}

static inline bool type_is_signed(enum type type)
{
	return type == I16 || type == I32 || type == I64;
}

static inline uint64_t low_bits(unsigned count)
{
	return count >= 64 ? UINT64_MAX : (UINT64_C(1) << count) - 1;
}

static inline uint64_t bit_field(uint64_t value, unsigned first, unsigned count)
{
	return (value >> first) & low_bits(count);
}

static inline int64_t sign_extend(uint64_t value, unsigned bits)
{
	if (bits == 0 || bits >= 64)
		return bits ? (int64_t)value : 0;
	return (int64_t)(value << (64 - bits)) >> (64 - bits);
}

double isa_half_to_double(uint16_t half);
uint16_t isa_double_to_half(double value);

/*
 * Each type T has a C type to compute in, value_T, and conversions from and to register bits, as_T
 * and bits_T. The operation tables paste these names together.
 */
#define INTEGER_TYPE(T, computed, stored, unsigned_stored)                                         \
	typedef computed value_##T;                                                                \
	static inline value_##T as_##T(uint64_t bits)                                              \
	{                                                                                          \
		return (stored)bits;                                                               \
	}                                                                                          \
	static inline uint64_t bits_##T(value_##T value)                                           \
	{                                                                                          \
		return (unsigned_stored)value;                                                     \
	}

#define FLOAT_TYPE(T, computed, stored)                                                            \
	typedef computed value_##T;                                                                \
	static inline value_##T as_##T(uint64_t bits)                                              \
	{                                                                                          \
		value_##T value;                                                                   \
		memcpy(&value, &(stored){ (stored)bits }, sizeof(value));                          \
		return value;                                                                      \
	}                                                                                          \
	static inline uint64_t bits_##T(value_##T value)                                           \
	{                                                                                          \
		stored bits;                                                                       \
		memcpy(&bits, &value, sizeof(bits));                                               \
		return bits;                                                                       \
	}

INTEGER_TYPE(NONE, uint32_t, uint32_t, uint32_t)
INTEGER_TYPE(U16, uint32_t, uint16_t, uint16_t)
INTEGER_TYPE(I16, int32_t, int16_t, uint16_t)
INTEGER_TYPE(U32, uint32_t, uint32_t, uint32_t)
INTEGER_TYPE(I32, int32_t, int32_t, uint32_t)
INTEGER_TYPE(U64, uint64_t, uint64_t, uint64_t)
INTEGER_TYPE(I64, int64_t, int64_t, uint64_t)
FLOAT_TYPE(F32, float, uint32_t)
FLOAT_TYPE(F64, double, uint64_t)

typedef double value_F16;

static inline value_F16 as_F16(uint64_t bits)
{
	return isa_half_to_double((uint16_t)bits);
}

static inline uint64_t bits_F16(value_F16 value)
{
	return isa_double_to_half(value);
}

/* How two values relate. A comparison's condition is the set of relations that make it true. */
enum relation { LESS = 1, EQUAL = 2, GREATER = 4, UNORDERED = 8 };

#define RELATION(a, b) ((a) < (b) ? LESS : (a) == (b) ? EQUAL : (a) > (b) ? GREATER : UNORDERED)
#define LESSER(a, b) ((a) < (b) ? (a) : (b))
#define GREATER_OF(a, b) ((a) > (b) ? (a) : (b))

static inline int64_t clamp_integer(int64_t value, int64_t low, int64_t high)
{
	return value < low ? low : LESSER(value, high);
}

/* Clamps to the range of a 16- or 32-bit integer type. */
static inline int64_t saturate(int64_t value, enum type type)
{
	int64_t high = (int64_t)low_bits(type_bits(type) - type_is_signed(type));

	return clamp_integer(value, type_is_signed(type) ? -high - 1 : 0, high);
}

/* Truncates and saturates; NaN gives 0. */
static inline int64_t to_integer(double value, enum type type)
{
	const double beyond_32_bits = 0x1p33;

	if (isnan(value))
		return 0;
	return saturate((int64_t)GREATER_OF(-beyond_32_bits, LESSER(value, beyond_32_bits)), type);
}

static inline int64_t median(int64_t a, int64_t b, int64_t c)
{
	return clamp_integer(c, LESSER(a, b), GREATER_OF(a, b));
}

/* These give -1 when there is no such bit. */
static inline int first_one_from_bottom(uint64_t value)
{
	return value ? __builtin_ctzll(value) : -1;
}

static inline int first_one_from_top(uint64_t value, int bits)
{
	return value ? __builtin_clzll(value) - (64 - bits) : -1;
}

static inline int first_unlike_sign(int64_t value, int bits)
{
	return first_one_from_top((uint64_t)(value < 0 ? ~value : value), bits);
}

static inline float flush(float value)
{
	return fpclassify(value) == FP_SUBNORMAL ? copysignf(0, value) : value;
}

uint64_t isa_reverse_bits(uint64_t value, unsigned bits);
/* Each group of `in` bits becomes `out` bits: all ones if any was set. */
uint64_t isa_regroup_bits(uint64_t value, unsigned in, unsigned out);
uint32_t isa_permute_bytes(uint64_t bytes, uint32_t selectors);
uint32_t isa_truth_table(uint32_t table, uint32_t a, uint32_t b, uint32_t c);
/* Over the elements of `bits` bits in each word. */
int64_t isa_dot(uint32_t a, bool a_signed, uint32_t b, bool b_signed, unsigned bits);
int64_t isa_sum_of_differences(uint32_t a, uint32_t b, unsigned bits);

/* min and max prefer a number to NaN, minimum and maximum NaN; all put -0 below +0. */
double isa_min(double a, double b);
double isa_max(double a, double b);
double isa_minimum(double a, double b);
double isa_maximum(double a, double b);
double isa_median(double a, double b, double c);
double isa_fraction(double value, enum type type);
double isa_mantissa(double value);
int isa_exponent(double value);
double isa_sine_of_turns(double turns);
/* 53 bits of 2/pi, counted from the first that matters when reducing this angle. */
double isa_two_over_pi(double angle, unsigned segment);
uint32_t isa_pack_halves_toward_zero(float low, float high);
/* The one bit of v_cmp_class's mask that describes these bits. */
uint32_t isa_float_class(uint64_t bits, enum type type);
uint64_t isa_flush_denormal(uint64_t bits, enum type type);

/*
 * The steps around the Newton iteration of a division. isa_division_scale moves extreme operands
 * into a safe range, and sets *rescale if that changed the quotient, which isa_division_fma then
 * undoes. isa_division_fixup supplies the special cases.
 */
double isa_division_scale(double value, double denominator, double numerator, enum type type,
			  bool *rescale);
double isa_division_fma(double a, double b, double quotient, enum type type, bool rescale);
double isa_division_fixup(double quotient, double denominator, double numerator, enum type type);

#endif
