/* Branches, loops, calls and private memory. */
#include "portable.h"

ROW_KERNELS(collatz)
{
	u64 n = in[0] % 1000 + 1, peak = n;
	u32 steps = 0;

	for (; n != 1; steps++) {
		n = n % 2 ? 3 * n + 1 : n / 2;
		if (n > peak)
			peak = n;
	}
	PUT(steps), PUT(peak);
}

ROW_KERNELS(nested_loops)
{
	u32 sum = 0;

	for (u32 i = 0; i < (in[0] & 7); i++) {
		if (in[1] >> i & 1)
			continue;
		for (u32 j = i; j < 9; j++) {
			sum = sum * 31 + j;
			if ((sum & 7) == (in[2] & 7))
				break;
			if (sum % 61 == 0)
				goto done;
		}
	}
	sum = ~sum;
done:
	PUT(sum);
}

ROW_KERNELS(bytecode)
{
	u64 value = in[1];

	for (u64 program = in[0]; program; program >>= 4) {
		switch (program & 15) {
		case 0:
			value += in[2];
			break;
		case 1:
			value *= 3;
			__attribute__((fallthrough));
		case 2:
			value ^= value >> 7;
			break;
		case 5:
		case 9:
			PUT(value);
			break;
		case 14:
			return;
		default:
			value -= program;
		}
	}
	PUT(value);
}

struct record {
	u8 tag;
	u16 count;
	f32 weight;
	u64 words[5];
};

CALLED struct record rotate_record(struct record record, u32 by, u32 *total)
{
	struct record result = record;

	for (u32 i = 0; i < 5; i++)
		result.words[i] = record.words[(i + by) % 5];
	*total += record.count + record.tag;
	return result;
}

ROW_KERNELS(calls)
{
	struct record record = {
		(u8)in[0], (u16)in[1], FLOAT(0), { in[0], in[1], in[2], in[3], 4 }
	};
	u32 total = 0;

	if (in[3] & 1)
		record = rotate_record(record, record.tag, &total);
	record = rotate_record(record, 1, &total);
	PUT(record.words[0]), PUT(record.words[4]), PUT(total), PUT_FLOAT(record.weight);
}

#ifndef __OPENCL_C_VERSION__ /* which has neither recursion nor function pointers */
CALLED u32 fibonacci(u32 n)
{
	return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

ROW_KERNELS(recursion)
{
	PUT(fibonacci(in[0] % 7));
}

CALLED u32 tripled(u32 n)
{
	return 3 * n;
}

CALLED u32 inverted(u32 n)
{
	return ~n;
}

static DEVICE u32 (*const functions[])(u32) = { tripled, inverted, fibonacci };

ROW_KERNELS(indirect_calls)
{
	PUT(functions[in[0] % 3](in[1] % 6));
}
#endif

ROW_KERNELS(private_sort)
{
	u32 keys[80];

	for (u32 i = 0; i < 80; i++)
		keys[i] = (u32)(in[i & 3] >> i % 33);
	for (u32 i = 1; i < 12; i++) {
		u32 key = keys[i], j = i;

		for (; j > 0 && keys[j - 1] > key; j--)
			keys[j] = keys[j - 1];
		keys[j] = key;
	}
	PUT(keys[0]), PUT(keys[11]), PUT(keys[in[0] % 80]);
}

ROW_KERNELS(private_bytes)
{
	union {
		i8 bytes[320];
		i16 shorts[160];
		u64 words[40];
	} volatile area;
	u32 at = in[0] % 150;

	for (u32 i = 0; i < 40; i++)
		area.words[i] = in[i & 3] + i;
	area.bytes[at] = (i8)in[1];
	area.shorts[at + 1] = (i16)in[2];
	PUT(area.bytes[at + 1]), PUT((u8)area.bytes[2 * at + 3]), PUT(area.shorts[at / 2]);
	PUT((u16)area.shorts[at]), PUT(area.words[at / 4]);
}

/* Optimised, this stays in registers, which an index then selects. */
ROW_KERNELS(register_array)
{
	u32x16 table = (u32x16)INTEGER(u32, 0);

	for (u32 i = 0; i < 16; i++)
		table[i] = table[i] * i + (u32)in[i];
	table[in[1] & 15] = 7;
	PUT(table[in[2] & 15]), PUT(table[in[3] & 15]), PUT(table[5]);
}

ROW_KERNELS(constant_table)
{
	static const u16 primes[] = {
		2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47, 1009
	};

	PUT(primes[in[0] & 15]), PUT(primes[in[1] & 15]);
}
