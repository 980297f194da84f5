/* Global memory, LDS, barriers, atomics and the shape of the grid. */
#include "portable.h"

KERNEL(vector_add)
{
	GLOBAL const f32 *addends = (GLOBAL const f32 *)(in + ROW * INPUT_WORDS + 4);

	((GLOBAL u32 *)out)[ROW] = float_bits(addends[0] + addends[2]);
}

ROW_KERNELS(access_widths)
{
	struct __attribute__((packed)) unaligned {
		u8 pad;
		u32 word;
		u64 wide;
	};
	GLOBAL const i8 *bytes = (GLOBAL const i8 *)in + (in[0] & 7);
	GLOBAL const i16 *shorts = (GLOBAL const i16 *)in + (in[1] & 7);
	i16x2 halves = { shorts[5], bytes[9] };

	*(GLOBAL u32x4 *)out = ((GLOBAL const u32x4 *)in)[1].wzyx;
	((GLOBAL u32x4 *)out)[1].xyz = *(GLOBAL const u32x3 *)in + 1;
	((GLOBAL u8 *)out)[33] = (u8)(in[2] >> 16);
	((GLOBAL u16 *)out)[19] = (u16)(in[3] >> 16);
	((GLOBAL struct unaligned *)(out + 5))->wide =
		((GLOBAL const struct unaligned *)bytes)->word;
	out += 8;
	PUT(bytes[0]), PUT((u8)bytes[3]), PUT(shorts[0]), PUT((u16)shorts[2]), PUT(AS(u32, halves));
}

KERNEL(tree_reduction)
{
	SHARED u64 sums[GROUP_ITEMS];

	sums[ITEM] = in[ROW * INPUT_WORDS];
	for (u32 step = 64; step > 0; step /= 2) {
		synchronize();
		if (ITEM < step && ITEM + step < GROUP_ITEMS)
			sums[ITEM] += sums[ITEM + step];
	}
	if (ITEM == 0)
		out[GROUP] = sums[0];
}

KERNEL(prefix_sum)
{
	SHARED u32 sums[2][GROUP_ITEMS];
	u32 from = 0;

	sums[0][ITEM] = (u32)in[ROW * INPUT_WORDS];
	for (u32 step = 1; step < GROUP_ITEMS; step *= 2, from ^= 1) {
		synchronize();
		sums[!from][ITEM] = sums[from][ITEM] + (ITEM >= step ? sums[from][ITEM - step] : 0);
	}
	out[ROW] = sums[from][ITEM];
}

/* Each group makes 12 by 8 elements of a product with an inner dimension of 24. */
KERNEL(tiled_product)
{
	SHARED f32 left[12][8], right[8][8];
	u32 row = ITEM / 8, column = ITEM % 8;
	f32 sum = 0;

	for (u32 tile = 0; tile < 3; tile++) {
		left[row][column] = (i8)in[(GROUP * 12 + row) * 24 + tile * 8 + column] / 8.0f;
		if (row < 8)
			right[row][column] = (i16)in[1000 + (tile * 8 + row) * 8 + column];
		synchronize();
		for (u32 k = 0; k < 8; k++)
			sum = __builtin_fmaf(left[row][k], right[k][column], sum);
		synchronize();
	}
	out[ROW] = float_bits(sum);
}

KERNEL(lds_widths)
{
	SHARED u32x4 quads[GROUP_ITEMS];
	SHARED u64 far_apart[3][128];
	SHARED i16 shorts[GROUP_ITEMS];
	SHARED i8 bytes[GROUP_ITEMS];
	u32 other = GROUP_ITEMS - 1 - ITEM;

	in += ROW * INPUT_WORDS, out += ROW * OUTPUT_WORDS;
	quads[ITEM] = *(GLOBAL const u32x4 *)in;
	far_apart[0][ITEM] = in[1], far_apart[2][ITEM] = in[2];
	shorts[ITEM] = (i16)(in[3] >> 16), bytes[ITEM] = (i8)in[3];
	synchronize();
	*(GLOBAL u32x4 *)out = quads[other];
	out += 2;
	PUT(far_apart[0][other] - far_apart[2][other]), PUT(quads[ITEM / 2].x + quads[ITEM / 2].w);
	PUT(shorts[other]), PUT((u16)shorts[ITEM / 2]), PUT(bytes[other]), PUT((u8)bytes[ITEM / 3]);
}

KERNEL(lds_strides)
{
	SHARED u32 words[3][128];

	words[0][ITEM] = (u32)in[ROW], words[2][ITEM] = (u32)in[ROW + 1];
	synchronize();
	out[ROW] = words[0][ITEM ^ 31] - words[2][ITEM ^ 31];
}

CALLED void add_through(u32 *anywhere, u32 amount)
{
	*anywhere += amount;
}

/* One flat instruction, whose lanes reach three kinds of memory. */
KERNEL(flat_pointers)
{
	SHARED u32 in_lds[GROUP_ITEMS];
	u32 in_scratch = 5, *in_memory = (u32 *)(out + ROW * OUTPUT_WORDS);
	u32 *choices[] = { (u32 *)&in_lds[ITEM], &in_scratch, in_memory };

	in_lds[ITEM] = 9;
	add_through(choices[in[ROW] % 3], (u32)in[ROW + 1]);
	in_memory[2] = in_lds[ITEM], in_memory[4] = in_scratch;
}

#define ATOMIC(operation, pointer, value) __atomic_##operation(pointer, value, __ATOMIC_RELAXED)

KERNEL(histogram)
{
	SHARED u32 bins[GROUP_ITEMS];

	bins[ITEM] = 0;
	synchronize();
	for (u32 i = 0; i < 4; i++)
		ATOMIC(fetch_add, &bins[in[ROW * INPUT_WORDS + i] % GROUP_ITEMS], 1);
	synchronize();
	ATOMIC(fetch_add, (GLOBAL u32 *)out + ITEM, bins[ITEM]);
}

/* All of these give the same result in any order. `own` belongs to this work-item alone. */
#define EVERY_ATOMIC(U, S, cells, signed_cells, own, value)                                        \
	do {                                                                                       \
		U expected = 0;                                                                    \
                                                                                                   \
		ATOMIC(fetch_add, &(cells)[0], value), ATOMIC(fetch_sub, &(cells)[1], value);      \
		ATOMIC(fetch_or, &(cells)[2], (value)&0x51),                                       \
			ATOMIC(fetch_xor, &(cells)[3], value);                                     \
		ATOMIC(fetch_max, &(cells)[4], value),                                             \
			ATOMIC(fetch_min, &(signed_cells)[0], (S)(value));                         \
		ATOMIC(fetch_max, &(signed_cells)[1], (S)(value));                                 \
		PUT(ATOMIC(exchange_n, own, value)), PUT(ATOMIC(fetch_and, own, (U)in[1]));        \
		PUT(ATOMIC(fetch_min, own, (U)in[2])), PUT(ATOMIC(fetch_add, own, 3));             \
		while (!__atomic_compare_exchange_n(&(cells)[5], &expected, expected + (value), 0, \
						    __ATOMIC_SEQ_CST, __ATOMIC_RELAXED))           \
			;                                                                          \
	} while (0)

#define ATOMIC_KERNELS(in_memory, in_lds, U, S)                                                    \
	KERNEL(in_memory)                                                                          \
	{                                                                                          \
		GLOBAL U *cells = (GLOBAL U *)(out + OUTPUT_WORDS / 2);                            \
                                                                                                   \
		in += ROW * INPUT_WORDS, out += ROW * OUTPUT_WORDS;                                \
		GLOBAL U *own = (GLOBAL U *)out++;                                                 \
		EVERY_ATOMIC(U, S, cells, (GLOBAL S *)cells + 6, own, (U)in[0]);                   \
	}                                                                                          \
	KERNEL(in_lds)                                                                             \
	{                                                                                          \
		SHARED U cells[GROUP_ITEMS], own[GROUP_ITEMS];                                     \
		SHARED S signed_cells[GROUP_ITEMS];                                                \
                                                                                                   \
		in += ROW * INPUT_WORDS, out += ROW * OUTPUT_WORDS;                                \
		cells[ITEM] = own[ITEM] = signed_cells[ITEM] = 0;                                  \
		synchronize();                                                                     \
		EVERY_ATOMIC(U, S, cells, signed_cells, &own[ITEM], (U)in[0]);                     \
		synchronize();                                                                     \
		PUT(cells[ITEM]), PUT(signed_cells[ITEM]), PUT(own[ITEM]);                         \
	}

ATOMIC_KERNELS(atomics_32, lds_atomics_32, u32, i32)
ATOMIC_KERNELS(atomics_64, lds_atomics_64, u64, i64)

/* Small whole numbers add up exactly, in any order. */
KERNEL(float_atomics)
{
	SHARED f32 singles[GROUP_ITEMS];
	SHARED f64 doubles[GROUP_ITEMS];
	i8 value = (i8)in[ROW * INPUT_WORDS];

	singles[ITEM] = 0, doubles[ITEM] = 0;
	synchronize();
	ATOMIC(fetch_add, &singles[value & 3], (f32)value);
	ATOMIC(fetch_add, &doubles[value & 3], (f64)value);
#if __clang_major__ >= 17
	ATOMIC(fetch_max, &singles[4], (f32)value), ATOMIC(fetch_min, &doubles[4], (f64)value);
#endif
	synchronize();
	ATOMIC(fetch_add, (GLOBAL f32 *)(out + ITEM), singles[ITEM]);
	ATOMIC(fetch_add, (GLOBAL f64 *)(out + GROUP_ITEMS + ITEM), doubles[ITEM]);
}

/* Each work-item must get a different ticket, however the compiler combines a wave's atomics. */
KERNEL(tickets)
{
	GLOBAL u32 *words = (GLOBAL u32 *)out;
	u32 wanted = in[ROW] & 3, first = ATOMIC(fetch_add, words, wanted);

	for (u32 i = 0; i < wanted; i++)
		ATOMIC(fetch_add, words + 1 + first + i, 1);
}

/* The groups are 5 by 4 by 6, and the grid ends within one in each dimension. */
KERNEL(coordinates_3d)
{
	u32 x = GROUP_ID(x, 0) * 5 + ITEM_ID(x, 0), y = GROUP_ID(y, 1) * 4 + ITEM_ID(y, 1);
	u32 z = GROUP_ID(z, 2) * 6 + ITEM_ID(z, 2);

	synchronize();
	out[(z * 16 + y) * 16 + x] += in[x] + (y << 8 | z << 16 | 1 << 24);
}
