/* One kernel for C, OpenCL C and HIP: out[i] = i * factor + 30, by way of a relocated pointer. */
#define ITEM __builtin_amdgcn_workitem_id_x()
#define INDEX (__builtin_amdgcn_workgroup_id_x() * __builtin_amdgcn_workgroup_size_x() + ITEM)

#if defined(__HIP__)
#define KERNEL extern "C" __attribute__((global))
#define VARIABLE __attribute__((device))
#define GLOBAL
extern __attribute__((shared)) unsigned dynamic_lds[];
#elif defined(__OPENCL_C_VERSION__)
#define KERNEL kernel
#define VARIABLE global
#define GLOBAL global
#else
#define KERNEL __attribute__((amdgpu_kernel, visibility("protected")))
#define VARIABLE
#define GLOBAL
#endif

VARIABLE unsigned table[4] = { 10, 20, 30, 40 };
VARIABLE unsigned *volatile third = &table[2];

KERNEL void scale(GLOBAL unsigned *out, unsigned factor)
{
#ifdef __HIP__
	((volatile unsigned *)dynamic_lds)[ITEM] = factor;
	factor = ((volatile unsigned *)dynamic_lds)[ITEM];
#endif
	out[INDEX] = INDEX * factor + *third;
}
