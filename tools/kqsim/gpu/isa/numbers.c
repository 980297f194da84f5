#include "numbers.h"

struct format {
	unsigned mantissa_bits, exponent_bits;
	int huge_quotient; /* an exponent difference from which a division is scaled */
	int division_scale;
};

static const struct format formats[] = {
	[F16] = { 10, 5, 0, 0 },
	[F32] = { 23, 8, 96, 64 },
	[F64] = { 52, 11, 768, 128 },
};

enum {
	HALF_SIGN = 0x8000,
	HALF_INFINITY = 0x7c00,
	HALF_NAN = 0x7e00,
	HALF_ONE = 1 << 10, /* the implicit bit */
	HALF_LEAST_EXPONENT = -24,
};

static int smallest_normal_exponent(enum type type)
{
	return 2 - (1 << (formats[type].exponent_bits - 1));
}

double isa_half_to_double(uint16_t half)
{
	int exponent = (half & HALF_INFINITY) / HALF_ONE, mantissa = half % HALF_ONE;
	double size;

	if ((half & HALF_INFINITY) == HALF_INFINITY)
		size = mantissa ? NAN : INFINITY;
	else if (exponent == 0)
		size = ldexp(mantissa, HALF_LEAST_EXPONENT);
	else
		size = ldexp(HALF_ONE + mantissa, HALF_LEAST_EXPONENT + exponent - 1);
	return half & HALF_SIGN ? -size : size;
}

static uint16_t round_to_half(double value, double (*to_whole)(double), int overflow)
{
	int sign = signbit(value) ? HALF_SIGN : 0;

	if (!isfinite(value))
		return (uint16_t)(sign | (isnan(value) ? HALF_NAN : HALF_INFINITY));

	/* A mantissa that rounds up to the next power of two carries into the exponent. */
	int steps = GREATER_OF(ilogb(value), smallest_normal_exponent(F16)) -
		    smallest_normal_exponent(F16);
	int half =
		steps * HALF_ONE + (int)to_whole(ldexp(fabs(value), -HALF_LEAST_EXPONENT - steps));

	return (uint16_t)(sign | LESSER(half, overflow));
}

uint16_t isa_double_to_half(double value)
{
	return round_to_half(value, rint, HALF_INFINITY);
}

uint32_t isa_pack_halves_toward_zero(float low, float high)
{
	return round_to_half(low, trunc, HALF_INFINITY - 1) |
	       (uint32_t)round_to_half(high, trunc, HALF_INFINITY - 1) << 16;
}

uint64_t isa_reverse_bits(uint64_t value, unsigned bits)
{
	uint64_t reversed = 0;

	for (unsigned i = 0; i < bits; i++)
		reversed = reversed << 1 | bit_field(value, i, 1);
	return reversed;
}

uint64_t isa_regroup_bits(uint64_t value, unsigned in, unsigned out)
{
	uint64_t result = 0;

	for (unsigned i = 0; i * GREATER_OF(in, out) < 64; i++)
		if (bit_field(value, i * in, in))
			result |= low_bits(out) << (i * out);
	return result;
}

static uint64_t select_byte(uint64_t bytes, unsigned selector)
{
	enum { FIRST_SIGN = 8, ZERO = 12 };

	if (selector < FIRST_SIGN)
		return bit_field(bytes, 8 * selector, 8);
	if (selector < ZERO)
		return bit_field(bytes, 16 * (selector - FIRST_SIGN) + 15, 1) * UINT8_MAX;
	return selector == ZERO ? 0 : UINT8_MAX;
}

uint32_t isa_permute_bytes(uint64_t bytes, uint32_t selectors)
{
	uint64_t result = 0;

	for (unsigned at = 0; at < 32; at += 8)
		result |= select_byte(bytes, (unsigned)bit_field(selectors, at, 8)) << at;
	return (uint32_t)result;
}

uint32_t isa_truth_table(uint32_t table, uint32_t a, uint32_t b, uint32_t c)
{
	uint32_t result = 0;

	for (unsigned row = 0; row < 8; row++)
		if (bit_field(table, row, 1))
			result |= (row & 4 ? a : ~a) & (row & 2 ? b : ~b) & (row & 1 ? c : ~c);
	return result;
}

static int64_t element(uint32_t word, unsigned at, unsigned bits, bool is_signed)
{
	uint64_t field = bit_field(word, at, bits);

	return is_signed ? sign_extend(field, bits) : (int64_t)field;
}

int64_t isa_dot(uint32_t a, bool a_signed, uint32_t b, bool b_signed, unsigned bits)
{
	int64_t sum = 0;

	for (unsigned at = 0; at < 32; at += bits)
		sum += element(a, at, bits, a_signed) * element(b, at, bits, b_signed);
	return sum;
}

int64_t isa_sum_of_differences(uint32_t a, uint32_t b, unsigned bits)
{
	int64_t sum = 0;

	for (unsigned at = 0; at < 32; at += bits) {
		int64_t difference = element(a, at, bits, false) - element(b, at, bits, false);

		sum += difference < 0 ? -difference : difference;
	}
	return sum;
}

double isa_minimum(double a, double b)
{
	if (isnan(a) || isnan(b))
		return a + b;
	return a < b || (a == b && signbit(a)) ? a : b;
}

double isa_maximum(double a, double b)
{
	return -isa_minimum(-a, -b);
}

double isa_min(double a, double b)
{
	return isa_minimum(isnan(a) ? b : a, isnan(b) ? a : b);
}

double isa_max(double a, double b)
{
	return -isa_min(-a, -b);
}

double isa_median(double a, double b, double c)
{
	if (isnan(a) || isnan(b) || isnan(c))
		return isa_min(isa_min(a, b), c);
	return isa_max(isa_min(a, b), isa_min(isa_max(a, b), c));
}

double isa_fraction(double value, enum type type)
{
	double just_below_one = 1 - ldexp(1, -(int)formats[type].mantissa_bits - 1);

	return isa_minimum(value - floor(value), just_below_one);
}

double isa_mantissa(double value)
{
	int exponent;

	return frexp(value, &exponent);
}

int isa_exponent(double value)
{
	return isfinite(value) && value != 0 ? ilogb(value) + 1 : 0;
}

double isa_sine_of_turns(double turns)
{
	double within_half = remainder(turns, 1);

	/* Folding about a quarter turn makes half a turn give exactly 0. */
	if (fabs(within_half) > 0.25)
		within_half = copysign(0.5, within_half) - within_half;
	return sin(2 * M_PI * within_half);
}

double isa_two_over_pi(double angle, unsigned segment)
{
	/* The first 1,201 bits after the point. */
	static const uint64_t digits[] = {
		0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041, 0xfe5163abdebbc561,
		0xb7246e3a424dd2e0, 0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484,
		0xe99c7026b45f7e41, 0x3991d639835339f4, 0x9c845f8bbdf9283b, 0x1ff897ffde05980f,
		0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7, 0x4f463f669e5fea2d, 0x7527bac7ebe5f17b,
		0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b0000,
	};
	enum {
		SEGMENT_BITS = 53,
		FIRST_WITH_USELESS_BITS = 1077,
		FIRST_SCALED = 1968,
		SCALE = 128
	};
	int exponent = (int)bit_field(bits_F64(angle), 52, 11);
	unsigned first = segment * SEGMENT_BITS +
			 (unsigned)GREATER_OF(exponent - FIRST_WITH_USELESS_BITS, 0);
	uint64_t bits = 0;

	for (unsigned at = first; at < first + SEGMENT_BITS; at++)
		bits = bits << 1 |
		       (at < 8 * sizeof(digits) ? bit_field(digits[at / 64], 63 - at % 64, 1) : 0);
	return ldexp((double)bits,
		     (exponent >= FIRST_SCALED ? SCALE : 0) - (int)first - SEGMENT_BITS);
}

uint32_t isa_float_class(uint64_t bits, enum type type)
{
	/* After the two NaNs, the mask runs from -infinity up to +infinity. */
	enum { SIGNALLING = 0, QUIET = 1, MINUS_ZERO = 5, PLUS_ZERO = 6 };
	enum { ZERO, DENORMAL, NORMAL, INFINITE };
	const struct format *format = &formats[type];
	uint64_t mantissa = bit_field(bits, 0, format->mantissa_bits);
	uint64_t exponent = bit_field(bits, format->mantissa_bits, format->exponent_bits);
	bool special = exponent == low_bits(format->exponent_bits);
	unsigned size = special ? INFINITE : exponent ? NORMAL : mantissa ? DENORMAL : ZERO;

	if (special && mantissa)
		return 1u << (mantissa >> (format->mantissa_bits - 1) ? QUIET : SIGNALLING);
	return 1u << (bit_field(bits, type_bits(type) - 1, 1) ? MINUS_ZERO - size
							      : PLUS_ZERO + size);
}

uint64_t isa_flush_denormal(uint64_t bits, enum type type)
{
	const struct format *format = &formats[type];

	if (bit_field(bits, format->mantissa_bits, format->exponent_bits))
		return bits;
	return bits & ~low_bits(format->mantissa_bits);
}

static bool is_tiny(double value, enum type type)
{
	return fabs(value) < ldexp(1, smallest_normal_exponent(type));
}

/* The exponent as it is stored, in which all denormals are alike. */
static int stored_exponent(double value, enum type type)
{
	return is_tiny(value, type) ? 0 : ilogb(value) - smallest_normal_exponent(type) + 1;
}

double isa_division_scale(double value, double denominator, double numerator, enum type type,
			  bool *rescale)
{
	const struct format *format = &formats[type];
	double up = ldexp(value, format->division_scale);
	double down = ldexp(value, -format->division_scale);

	*rescale = false;
	if (numerator == 0 || denominator == 0)
		return NAN;
	if (!isfinite(numerator) || !isfinite(denominator))
		return value;
	if (stored_exponent(numerator, type) - stored_exponent(denominator, type) >=
	    format->huge_quotient) {
		*rescale = true;
		return value == denominator ? up : value;
	}
	if (is_tiny(denominator, type))
		return up;
	*rescale = is_tiny(numerator / denominator, type);
	if (is_tiny(1 / denominator, type))
		return !*rescale || value == denominator ? down : value;
	if (*rescale)
		return value == numerator ? up : value;
	return stored_exponent(numerator, type) <= (int)format->mantissa_bits + 1 ? up : value;
}

double isa_division_fma(double a, double b, double quotient, enum type type, bool rescale)
{
	int scale = formats[type].division_scale;
	double result =
		type == F32 ? fmaf((float)a, (float)b, (float)quotient) : fma(a, b, quotient);

	if (!rescale)
		return result;
	if (fabs(quotient) >= 1)
		return ldexp(result, scale);

	/* The result is denormal and must be rounded only once: break a false tie. */
	double error = fma(a, b, quotient - result);
	int least = smallest_normal_exponent(type) - (int)formats[type].mantissa_bits;
	double units = ldexp(result, -scale - least);

	if (error != 0 && fabs(units - trunc(units)) == 0.5)
		units += copysign(0.5, error);
	return ldexp(rint(units), least);
}

double isa_division_fixup(double quotient, double denominator, double numerator, enum type type)
{
	double sign = !signbit(denominator) == !signbit(numerator) ? 1 : -1;
	int underflow = smallest_normal_exponent(type) - (int)formats[type].mantissa_bits - 1;

	if (!isfinite(numerator) || !isfinite(denominator) || numerator == 0 || denominator == 0)
		return numerator / denominator;
	if (ilogb(numerator) - ilogb(denominator) < underflow)
		return copysign(0, sign);
	/* The iteration turns an overflow into NaN. */
	return copysign(isnan(quotient) ? INFINITY : quotient, sign);
}
