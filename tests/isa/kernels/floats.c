/* Floating point, bit for bit. */
#include "portable.h"

/* Adding 0 hides the sign of a zero, which C leaves open for fmin and fmax. */
#define FLOATING(name, T, GET, PUT_T, f)                                                           \
	ROW_KERNELS(name)                                                                          \
	{                                                                                          \
		T a = GET(0), b = GET(1), c = GET(2);                                              \
		int exponent = 0;                                                                  \
                                                                                                   \
		PUT_T(a + b), PUT_T(a - b), PUT_T(3 - a), PUT_T(a *b), PUT_T(a * -4);              \
		PUT_T(__builtin_fma##f(a, b, c)), PUT_T(__builtin_fma##f(-a, (T)1.25, b));         \
		PUT_T(__builtin_fma##f(a, c, 100)), PUT_T(-__builtin_fabs##f(a) * c);              \
		PUT_T(a / b), PUT_T(1 / c), PUT_T(__builtin_sqrt##f(a));                           \
		PUT_T(__builtin_fmin##f(a, b) + 0), PUT_T(__builtin_fmax##f(a, b) + 0);            \
		PUT_T(__builtin_fmax##f(__builtin_fmax##f(a, c), -b) + 0);                         \
		PUT_T(__builtin_fmin##f(__builtin_fmax##f(a *c, 0), 1) + 0);                       \
		PUT_T(__builtin_fmin##f(__builtin_fmax##f(b + c, -2), 4) + 0);                     \
		PUT_T(__builtin_floor##f(a)), PUT_T(__builtin_ceil##f(a));                         \
		PUT_T(__builtin_trunc##f(a)), PUT_T(__builtin_rint##f(a));                         \
		PUT_T(__builtin_round##f(a)), PUT_T(__builtin_copysign##f(a, b));                  \
		PUT_T(__builtin_ldexp##f(a, INTEGER(i8, 0))), PUT_T(a < b ? -c : a);               \
		PUT((a < b) + 2 * (a <= c) + 4 * (a == b) + 8 * (b != c) + 16 * !(a >= c));        \
		PUT(__builtin_isunordered(a, b) + 2 * __builtin_islessgreater(b, c));              \
		PUT(!!__builtin_isinf(a) + 2 * __builtin_isnormal(b) + 4 * __builtin_isfinite(c)); \
		if (__builtin_isfinite(a))                                                         \
			PUT_T(__builtin_frexp##f(a, &exponent)), PUT(exponent);                    \
	}

FLOATING(single_precision, f32, FLOAT, PUT_FLOAT, f)
FLOATING(double_precision, f64, DOUBLE, PUT_DOUBLE, )

/* The compiler turns this into one instruction. */
#define FRACTION(x, f, below_one)                                                                  \
	((x) != (x) ? (x) : __builtin_fmin##f((x)-__builtin_floor##f(x), below_one))

ROW_KERNELS(fractions)
{
	f32 a = FLOAT(0);
	f64 b = DOUBLE(0);

	PUT_FLOAT(__builtin_isinf(a) ? 0 : FRACTION(a, f, 0x1.fffffep-1f));
	PUT_DOUBLE(__builtin_isinf(b) ? 0 : FRACTION(b, , 0x1.fffffffffffffp-1));
}

/* Sweeps the quotient through the denormals and up to overflow, where division scales. */
ROW_KERNELS(extreme_division)
{
	for (int i = 0; i < 16; i++) {
		PUT_FLOAT(__builtin_ldexpf(FLOAT(0), -60 - i) / __builtin_ldexpf(FLOAT(1), 66));
		PUT_FLOAT(__builtin_ldexpf(FLOAT(2), 8 * i) /
			  __builtin_ldexpf(FLOAT(3), 120 - 16 * i));
		PUT_DOUBLE(__builtin_ldexp(DOUBLE(0), -500 - 3 * i) /
			   __builtin_ldexp(DOUBLE(1), 520));
		PUT_DOUBLE(__builtin_ldexp(DOUBLE(2), 68 * i) /
			   __builtin_ldexp(DOUBLE(3), 1020 - 136 * i));
	}
}

/* Out of range, a conversion to an integer is undefined. */
#define CONVERT(T, value, low, high) ((value) > (low) && (value) < (high) ? (T)(value) : 0)

ROW_KERNELS(conversions)
{
	f32 a = FLOAT(0);
	f64 b = DOUBLE(0);
	u64 n = in[0];

	PUT(CONVERT(i32, a, -0x1p31f, 0x1p31f)), PUT(CONVERT(u32, a, -1, 0x1p32f));
	PUT(CONVERT(i64, a, -0x1p63f, 0x1p63f)), PUT(CONVERT(u64, a, -1, 0x1p64f));
	PUT(CONVERT(i32, b, -0x1p31, 0x1p31)), PUT(CONVERT(u32, b, -1, 0x1p32));
	PUT(CONVERT(i64, b, -0x1p63, 0x1p63)), PUT(CONVERT(u64, b, -1, 0x1p64));
	PUT(CONVERT(i16, a, -32768, 32767)), PUT(CONVERT(u8, a, 0, 255));
	PUT_FLOAT((f32)b), PUT_DOUBLE(a);
	PUT_FLOAT((i32)n), PUT_FLOAT((u32)n), PUT_FLOAT((i64)n), PUT_FLOAT(n), PUT_FLOAT((i16)n);
	PUT_DOUBLE((i32)n), PUT_DOUBLE((u32)n), PUT_DOUBLE((i64)n), PUT_DOUBLE(n);
	PUT_FLOAT((u8)n), PUT_FLOAT((u8)(n >> 8)), PUT_FLOAT((u8)(n >> 16)),
		PUT_FLOAT((u32)n >> 24);
}

ROW_KERNELS(float_vectors)
{
	f32x4 a = { FLOAT(0), FLOAT(1), FLOAT(2), FLOAT(3) };
	f32x4 sum = a + a.wzyx, product = a * a.yxxw * 2 - 1.5f;
	f32x2 fused = { __builtin_fmaf(a.x, -a.w, 1), __builtin_fmaf(a.y, -a.z, 1) };
	f64x2 wide = __builtin_convertvector(a.zx, f64x2) * DOUBLE(0);

	for (int i = 0; i < 4; i++)
		PUT_FLOAT(sum[i]), PUT_FLOAT(product[i]);
	PUT_FLOAT(fused.x), PUT_FLOAT(fused.y), PUT_DOUBLE(wide.x), PUT_DOUBLE(wide.y);
}

VECTOR_TYPE(_Float16, 2);

/* One operation to a statement, since a CPU may keep more precision within one. */
#define PUT_HALF(value)                                                                            \
	do {                                                                                       \
		_Float16 rounded = (value);                                                        \
		PUT(rounded != rounded ? 0x7e00 : AS(u16, rounded));                               \
	} while (0)

ROW_KERNELS(half_precision)
{
	_Float16 a = HALF(0), b = HALF(1);
	_Float16x2 pair = { a, b }, other = { HALF(2), HALF(3) };
	_Float16x2 sum = pair + other.yx, product = pair * (_Float16)2;

	PUT_HALF(a + b);
	PUT_HALF(a - (_Float16)1);
	PUT_HALF(a * -b);
	PUT_HALF((_Float16)FLOAT(0));
	PUT_HALF((_Float16)INTEGER(i16, 0));
	PUT_HALF((_Float16)INTEGER(u16, 1));
	PUT_HALF(a / b);
	PUT_HALF(other.x - b);
	PUT_HALF(__builtin_sqrtf16(a));
	PUT_HALF(__builtin_floorf16(a));
	PUT_HALF(__builtin_ceilf16(b));
	PUT_HALF(__builtin_truncf16(other.x));
	PUT_HALF(__builtin_rintf16(other.y));
	PUT_HALF(__builtin_fminf16(a, b) + 0);
	PUT_HALF(__builtin_fmaxf16(a, other.x) + 0);
	PUT_HALF(sum.x);
	PUT_HALF(sum.y);
	PUT_HALF(product.y);
	PUT_FLOAT((f32)a), PUT_FLOAT(__builtin_fmaf((f32)a, (f32)other.y, FLOAT(1)));
	PUT((a < b) + 2 * (a == other.x)), PUT(CONVERT(i16, a, -30000, 30000));
}
