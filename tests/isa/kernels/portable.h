/*
 * Lets one source compile as C for the CPU, and as C, OpenCL C or HIP for a GPU.
 *
 * Every kernel takes (const u64 *in, u64 *out) and no hidden arguments. The input is rows of
 * INPUT_WORDS: four integers, four floats, four doubles and four halves, each in a 64-bit word.
 * The output has OUTPUT_WORDS for each row. compare.py chooses the grid by the kernel's name.
 */
#ifndef TESTS_ISA_PORTABLE_H
#define TESTS_ISA_PORTABLE_H

enum { INPUT_WORDS = 16, OUTPUT_WORDS = 64, GROUP_ITEMS = 96, GROUPS = 3 };

typedef signed char i8;
typedef unsigned char u8;
typedef short i16;
typedef unsigned short u16;
typedef int i32;
typedef unsigned u32;
typedef long i64;
typedef unsigned long u64;
typedef float f32;
typedef double f64;

#define VECTOR_TYPE(type, count) typedef type type##x##count __attribute__((ext_vector_type(count)))
VECTOR_TYPE(u8, 4);
VECTOR_TYPE(i8, 4);
VECTOR_TYPE(u16, 2);
VECTOR_TYPE(i16, 2);
VECTOR_TYPE(u16, 4);
VECTOR_TYPE(i16, 4);
VECTOR_TYPE(u32, 2);
VECTOR_TYPE(u32, 3);
VECTOR_TYPE(u32, 4);
VECTOR_TYPE(u32, 16);
VECTOR_TYPE(f32, 2);
VECTOR_TYPE(f32, 4);
VECTOR_TYPE(f64, 2);

#if defined(__OPENCL_C_VERSION__)
#define ENTRY __kernel
#define GLOBAL __global
#define SHARED __local
#define DEVICE
#elif defined(__HIP__)
#define ENTRY extern "C" __attribute__((global))
#define GLOBAL
#define SHARED __attribute__((shared))
#define DEVICE __attribute__((device))
#elif defined(__AMDGCN__)
#define ENTRY __attribute__((amdgpu_kernel, visibility("protected")))
#define GLOBAL
#define SHARED static __attribute__((address_space(3), loader_uninitialized))
#define DEVICE
#else
#define ENTRY
#define GLOBAL
#define SHARED static
#define DEVICE
#endif

#define INLINE static inline DEVICE __attribute__((always_inline, unused))
#define CALLED static DEVICE __attribute__((noinline, unused))

#ifdef __AMDGCN__
#define ITEM_ID(axis, number) __builtin_amdgcn_workitem_id_##axis()
#define GROUP_ID(axis, number) __builtin_amdgcn_workgroup_id_##axis()

INLINE void synchronize(void)
{
	__builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
	__builtin_amdgcn_s_barrier();
	__builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}
#else
u32 cpu_item_id(unsigned dimension);
u32 cpu_group_id(unsigned dimension);
void cpu_barrier(void);
#define ITEM_ID(axis, number) cpu_item_id(number)
#define GROUP_ID(axis, number) cpu_group_id(number)
#define synchronize cpu_barrier
#endif

#define ITEM ITEM_ID(x, 0)
#define GROUP GROUP_ID(x, 0)
#define ROW (GROUP * GROUP_ITEMS + ITEM)

#define KERNEL(name) ENTRY void name(GLOBAL const u64 *__restrict in, GLOBAL u64 *__restrict out)

/*
 * A function of one row, as two kernels. NAME has a row for each work-item, and so runs on the
 * vector unit. NAME_uniform has one for each group, and runs on the scalar unit where it can.
 */
#define ROW_KERNELS(name)                                                                          \
	INLINE void name##_row(GLOBAL const u64 *__restrict in, GLOBAL u64 *__restrict out);       \
	KERNEL(name)                                                                               \
	{                                                                                          \
		name##_row(in + ROW * INPUT_WORDS, out + ROW * OUTPUT_WORDS);                      \
	}                                                                                          \
	KERNEL(name##_uniform)                                                                     \
	{                                                                                          \
		name##_row(in + GROUP * INPUT_WORDS, out + GROUP * OUTPUT_WORDS);                  \
	}                                                                                          \
	INLINE void name##_row(GLOBAL const u64 *__restrict in, GLOBAL u64 *__restrict out)

#define AS(type, value) __builtin_bit_cast(type, value)
#define INTEGER(type, n) ((type)in[n])
#define FLOAT(n) AS(f32, (u32)in[4 + (n)])
#define DOUBLE(n) AS(f64, (u64)in[8 + (n)])
#define HALF(n) AS(_Float16, (u16)in[12 + (n)])

/* C does not say which NaN an operation gives, so all count as one. */
INLINE u32 float_bits(f32 value)
{
	return value != value ? 0x7fc00000 : AS(u32, value);
}

INLINE u64 double_bits(f64 value)
{
	return value != value ? 0x7ff8000000000000 : AS(u64, value);
}

#define PUT(value) (*out++ = (u64)(value))
#define PUT_FLOAT(value) PUT(float_bits(value))
#define PUT_DOUBLE(value) PUT(double_bits(value))

#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

#endif
