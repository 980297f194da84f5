/*
 * The few HIP calls that we use. The library is fetched after the build and comes without headers,
 * so it is found at run time. Each call returns 0 for success.
 */
#ifndef TESTS_PEERS_HIP_API_H
#define TESTS_PEERS_HIP_API_H

#include <dlfcn.h>
#include <err.h>
#include <stddef.h>
#include <stdint.h>

enum { HIP_HOST_TO_DEVICE = 1, HIP_DEVICE_TO_HOST = 2 };

#define HIP_CALLS(X)                                                                               \
	X(hipMalloc, void **memory, size_t bytes)                                                  \
	X(hipMemcpy, void *to, const void *from, size_t bytes, int direction)                      \
	X(hipModuleLoadData, void **module, const void *image)                                     \
	X(hipModuleGetFunction, void **function, void *module, const char *name)                   \
	X(hipStreamCreate, void **stream)                                                          \
	X(hipStreamSynchronize, void *stream)                                                      \
	X(hipModuleLaunchKernel, void *function, uint32_t groups_x, uint32_t groups_y,             \
	  uint32_t groups_z, uint32_t group_x, uint32_t group_y, uint32_t group_z,                 \
	  uint32_t lds_bytes, void *stream, void **arguments, void **extra)                        \
	X(hipExtModuleLaunchKernel, void *function, uint32_t grid_x, uint32_t grid_y,              \
	  uint32_t grid_z, uint32_t group_x, uint32_t group_y, uint32_t group_z, size_t lds_bytes, \
	  void *stream, void **arguments, void **extra, void *start, void *stop, uint32_t flags)

#define HIP_DECLARE(name, ...) static int (*name)(__VA_ARGS__);
HIP_CALLS(HIP_DECLARE)

static inline void hip_open(void)
{
	void *library = dlopen("libamdhip64.so.6", RTLD_NOW);

#define HIP_FIND(name, ...)                                                                        \
	if (!library || !((name) = (int (*)(__VA_ARGS__))dlsym(library, #name)))                   \
		errx(1, "%s", dlerror());
	HIP_CALLS(HIP_FIND)
}

#endif
