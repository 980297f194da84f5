/* For -ffast-math. The values are short enough that any order of operations is exact. */
#include "portable.h"

#define PUT_EXACT(value) PUT((i32)((value)*4096))

#define RELAXED(name, T, f)                                                                        \
	ROW_KERNELS(name)                                                                          \
	{                                                                                          \
		T a = INTEGER(i8, 0) / (T)16, b = INTEGER(i8, 1) / (T)64, c = INTEGER(u8, 2);      \
		T d = INTEGER(i8, 3), power = 1 << (in[0] & 7);                                    \
		volatile T halved = (a + c) / 2, doubled = (b - d) * 2, quadrupled = (c * d) * 4;  \
                                                                                                   \
		PUT_EXACT(halved), PUT_EXACT(doubled), PUT_EXACT(quadrupled);                      \
		PUT_EXACT(a *b + c), PUT_EXACT(c - a * d), PUT_EXACT(c * 77 + d);                  \
		PUT_EXACT(b *d + 99), PUT_EXACT(MIN(MAX(a + b, 0), 1));                            \
		PUT_EXACT(MAX(MIN(a, d), MIN(MAX(a, d), c))), PUT_EXACT(MIN(MIN(a, b), d));        \
		PUT_EXACT(MIN(MAX(b, c), a)), PUT_EXACT(a - __builtin_floor##f(a));                \
		PUT((i32)__builtin_floor##f(b)), PUT((i32)__builtin_floor##f(a + (T)0.5));         \
		PUT_EXACT(c / power), PUT_EXACT(__builtin_sqrt##f(c *c));                          \
	}

RELAXED(relaxed_single, f32, f)
RELAXED(relaxed_double, f64, )

/* These are approximate, but not by a thousandth. */
ROW_KERNELS(transcendentals)
{
	f32 power = 1 << (in[0] & 7), quarters = (in[1] & 7) * 1.5707964f;

	PUT((i32)__builtin_rintf(1000 * __builtin_exp2f(in[2] & 7)));
	PUT((i32)__builtin_rintf(1000 * __builtin_log2f(power)));
	PUT((i32)__builtin_rintf(1000 / __builtin_sqrtf(power)));
	PUT((i32)__builtin_rintf(1000 * __builtin_sinf(quarters / 2)));
	PUT((i32)__builtin_rintf(1000 * __builtin_cosf(quarters)));
}
