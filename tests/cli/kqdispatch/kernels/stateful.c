/* Plain C kernels whose results depend on more than their arguments. */
#include <kq_kernel.h>

unsigned runs;

__attribute__((amdgpu_kernel, visibility("default"))) void accumulate(unsigned *values)
{
	values[0] += ++runs;
}

__attribute__((amdgpu_kernel, visibility("default"))) void read_clock(unsigned long *out)
{
	out[1] = kq_read_ticks();
}
