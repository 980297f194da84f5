/* Integer arithmetic and bit operations of every width. */
#include "portable.h"

#define ARITHMETIC(name, U, S, bits)                                                               \
	ROW_KERNELS(name)                                                                          \
	{                                                                                          \
		U a = INTEGER(U, 0), b = INTEGER(U, 1), c = INTEGER(U, 2);                         \
		S x = (S)a, y = (S)b, z = (S)c;                                                    \
		u32 n = c & ((bits)-1);                                                            \
                                                                                                   \
		PUT((U)(a + b)), PUT((U)(a - b)), PUT((U)(77 - a)), PUT((U)(a * b));               \
		PUT((U)(a * b + c)), PUT((U)(a + b + c)), PUT((U)((a ^ b) + c));                   \
		PUT((U)((a << 3) + b)), PUT((U)((a + c) << 5)), PUT((U)(a << 9 | b));              \
		PUT((U)(a << n)), PUT(a >> n), PUT((S)(x >> n));                                   \
		PUT((U)(a & ~b)), PUT((U)(a | ~b)), PUT((U) ~(a ^ b)), PUT((U) ~(a | c));          \
		PUT((U)((a & b) | (~a & c))), PUT(a | b | c), PUT(a ^ b ^ c), PUT((a & c) | b);    \
		PUT(MIN(a, b)), PUT(MAX(a, b)), PUT(MIN(x, y)), PUT(MAX(x, y));                    \
		PUT(MIN(MIN(a, c), (U)(b + 1))), PUT(MAX(MAX(x, z), (S)(y + 1)));                  \
		PUT(MIN(MAX(x, -17), 40)), PUT(MAX(MIN(b, c), a)), PUT((U)(x < 0 ? -x : x));       \
		PUT((a < b) + 2 * (a <= c) + 4 * (x > y) + 8 * (x >= z) + 16 * (a != 1000));       \
		PUT(a == b ? c : (U)-3), PUT(x < -1000), PUT(a > 40000);                           \
		PUT((U)(a + b) < a ? (U)-1 : (U)(a + b)), PUT(a > b ? (U)(a - b) : 0);             \
		PUT(__builtin_rotateleft##bits(a, b)), PUT(__builtin_bitreverse##bits(a));         \
	}

ARITHMETIC(arithmetic_8, u8, i8, 8)
ARITHMETIC(arithmetic_16, u16, i16, 16)
ARITHMETIC(arithmetic_32, u32, i32, 32)
ARITHMETIC(arithmetic_64, u64, i64, 64)

#define DIVISION(name, U, S)                                                                       \
	ROW_KERNELS(name)                                                                          \
	{                                                                                          \
		U a = INTEGER(U, 0), b = INTEGER(U, 1) ? INTEGER(U, 1) : 1;                        \
		S x = (S)a, y = (S)b == -1 ? 3 : (S)b;                                             \
                                                                                                   \
		PUT(a / b), PUT(a % b), PUT(x / y), PUT(x % y);                                    \
		PUT(a / 7), PUT(x / 10), PUT(x % 16);                                              \
	}

DIVISION(division_16, u16, i16)
DIVISION(division_32, u32, i32)
DIVISION(division_64, u64, i64)

ROW_KERNELS(bit_tricks)
{
	u64 wide = in[0];
	u32 a = INTEGER(u32, 1), b = INTEGER(u32, 2), n = INTEGER(u32, 3) & 31;

	PUT(__builtin_popcount(a) + b), PUT(__builtin_popcountl(wide));
	PUT(a ? __builtin_clz(a) : 32), PUT(a ? __builtin_ctz(a) : 32);
	PUT(wide ? __builtin_clzl(wide) : 64), PUT(wide ? __builtin_ctzl(wide) : -1);
	/* Not bswap64: at -O0 for gfx11, clang 22 copies only half of each operand. */
	PUT(__builtin_bswap16((u16)a)), PUT(__builtin_bswap32(a));
	PUT(a >> 7 & 0x3ff), PUT((i32)(a << 5) >> 20), PUT(a >> n & 1), PUT(a & ((1u << n) - 1));
	PUT(a | 1u << 30), PUT(a & ~(1u << 29)), PUT(((1u << n) - 1) << (b & 31));
	PUT((a & 0xff00) | b >> 24 | (b & 0xff) << 16), PUT((a & 0xffff) | b << 16);
	PUT((u32)(((u64)a << 32 | b) >> n)), PUT((i64)(wide << 40) >> 40),
		PUT(wide >> 29 & 0xfffff);
	PUT((i8)a + (i16)(b >> 16)), PUT((a >> 8 & 0xff) * (b >> 16)), PUT(a & 0x100 ? b : n);
}

ROW_KERNELS(wide_products)
{
	u32 a = INTEGER(u32, 0), b = INTEGER(u32, 1), sum;
	i32 x = (i32)(a << 8) >> 8, y = (i32)(b << 8) >> 8, difference;
	u64 c = in[2], d = in[3], product;

	PUT((u64)a * b), PUT((i64)(i32)a * (i32)b), PUT((u64)a * b + c);
	PUT((i64)(i32)a * (i32)b + (i64)c), PUT((u64)(a >> 8) * (b >> 8)), PUT((i64)x * y);
	PUT(x * y + (i32)c), PUT((a >> 8) * (b >> 8) + (u32)d), PUT((c << 2) + d);
	PUT((unsigned __int128)c * d >> 64), PUT((__int128)(i64)c * (i64)d >> 64);
	PUT(__builtin_add_overflow(a, b, &sum)), PUT(sum);
	PUT(__builtin_sub_overflow((i32)a, (i32)b, &difference)), PUT(difference);
	PUT(__builtin_mul_overflow(c, d, &product)), PUT(product);
#if __has_builtin(__builtin_elementwise_add_sat)
	PUT(__builtin_elementwise_add_sat((i32)a, (i32)b));
	PUT(__builtin_elementwise_sub_sat((i32)a, (i32)b));
#endif
	PUT(MAX(a, b) - MIN(a, b) + (u32)c), PUT(c + 0x80000000), PUT(d & 0xffffffff80000001);
	PUT((i64)c < -100000), PUT(c < 0xfffffff0);
}

#define CLAMP(value, low, high) MAX(MIN(value, high), low)

/* Patterns for which some family has one instruction. No result is used twice, or it would not. */
ROW_KERNELS(idioms)
{
	u32 a = INTEGER(u32, 0), b = INTEGER(u32, 1), c = INTEGER(u32, 2), n = in[3] & 63;
	i32 x = a, y = b, z = c;
	u64 wide = in[0], other = in[1];
	u16x2 p = AS(u16x2, a), q = AS(u16x2, b);
	i16x2 r = AS(i16x2, a), s = AS(i16x2, b);

	PUT(CLAMP(a, 3, 60)), PUT(CLAMP(x, y, z)), PUT(MIN(MAX(a, b), c)), PUT(MIN(MAX(x, z), y));
	PUT(CLAMP(p.x, (u16)3, (u16)60)), PUT(MIN(MIN(p.y, q.x), (u16)c)),
		PUT(MAX(MAX(p.x, q.y), (u16)c));
	PUT(MIN(MIN(r.x, s.y), (i16)c)), PUT((u32)p.y * q.x + c), PUT(r.y * s.x + z);
	PUT(r.x * s.x + z + r.y * s.y), PUT((u32)p.x * q.x + c + (u32)p.y * q.y);
	PUT(AS(u32, ((i16x2){ (i16)CLAMP(x, -32768, 32767), (i16)CLAMP(y, -32768, 32767) })));
	PUT(AS(u32, ((u16x2){ (u16)MIN(a, 65535), (u16)MIN(b, 65535) })));
	PUT(CLAMP(r.x, 0, 255) | CLAMP(r.y, 0, 255) << 8);
	PUT(~(b | c)), PUT(~(a ^ c)), PUT(~(wide & other)), PUT(~(wide | in[2])),
		PUT(~(other ^ in[2]));
	PUT(__builtin_popcount(~a)), PUT(__builtin_popcountl(~wide)), PUT(wide >> n & 1 ? b : c);
}

ROW_KERNELS(small_vectors)
{
	u16x2 a = AS(u16x2, INTEGER(u32, 0)), b = AS(u16x2, INTEGER(u32, 1));
	i16x2 x = AS(i16x2, a), y = AS(i16x2, b);
	u8x4 p = AS(u8x4, INTEGER(u32, 2)), q = AS(u8x4, INTEGER(u32, 3));
	i8x4 r = AS(i8x4, p), s = AS(i8x4, q);

	PUT(AS(u32, a + b)), PUT(AS(u32, a - b.yx)), PUT(AS(u32, a * b + a.yy));
	PUT(AS(u32, a + (u16)1)), PUT(AS(u32, x - (i16)5)), PUT(AS(u32, a * (u16)0x3c00));
	PUT(AS(u32, a << (b & (u16)15))), PUT(AS(u32, a >> (u16)3)),
		PUT(AS(u32, x >> (y & (i16)15)));
	PUT(AS(u32, __builtin_elementwise_min(a, b))),
		PUT(AS(u32, __builtin_elementwise_max(x, y)));
#if __has_builtin(__builtin_elementwise_add_sat)
	PUT(AS(u32, __builtin_elementwise_add_sat(a, b)));
	PUT(AS(u32, __builtin_elementwise_sub_sat(x, y)));
#endif
	PUT(AS(u32, __builtin_shufflevector(a, b, 1, 2))), PUT(AS(u32, x < y));
	PUT(AS(u32, p + q)), PUT(AS(u32, p * q.wzyx)), PUT(AS(u32, r >> (i8)2));
	PUT(AS(u32, __builtin_shufflevector(p, q, 7, 0, 5, 2)));
	PUT(AS(u64, __builtin_convertvector(r, i16x4)));
	PUT(p.x * q.x + p.y * q.y + p.z * q.z + p.w * q.w + INTEGER(u32, 0));
	PUT(r.x * s.x + r.y * s.y + r.z * s.z + r.w * s.w + INTEGER(i32, 0));
	PUT((u32)a.x * b.x + INTEGER(u32, 2) + (u32)a.y * b.y);
}
