/* What the two preloaded objects share. */
#ifndef TESTS_PEERS_PRELOAD_H
#define TESTS_PEERS_PRELOAD_H

#include <dlfcn.h>
#include <linux/kfd_ioctl.h>
#include <stdarg.h>
#include <stdbool.h>
#include <sys/ioctl.h>

/* In amd_queue_t. */
enum { DESCRIPTOR_BYTES = 256, READ_INDEX_OFFSET = 128, INACTIVE_SIGNAL_OFFSET = 192 };

#define NEXT(function) ((__typeof__(&(function)))dlsym(RTLD_NEXT, #function))

/* By number, since a structure's size is part of the request and some have grown. */
static inline bool is_kfd(unsigned long request, unsigned long known)
{
	return _IOC_TYPE(request) == _IOC_TYPE(known) && _IOC_NR(request) == _IOC_NR(known);
}

/* Defines ioctl() as a call to handler(fd, request, argument). */
#define INTERPOSE_IOCTL(handler)                                                                   \
	int ioctl(int fd, unsigned long request, ...)                                              \
	{                                                                                          \
		va_list rest;                                                                      \
		va_start(rest, request);                                                           \
		void *argument = va_arg(rest, void *);                                             \
		va_end(rest);                                                                      \
		return handler(fd, request, argument);                                             \
	}

#endif
