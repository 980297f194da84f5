/* The ways to open a file. */
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "shim.h"

/* The result takes the connection's number, which was the lowest free one. */
int simulated_open(const char *path, int flags)
{
	lifeline_ensure();
	int link = machine_connect();

	if (link < 0)
		return link;
	struct exchange exchange = {
		.request = { .kind = REQUEST_OPEN,
			     .file = inode_of(link),
			     .command = (unsigned int)flags },
		.payload = path,
		.payload_bytes = strlen(path),
	};
	int error = machine_talk(link, &exchange);

	if (error) {
		raw_close(link);
		return error;
	}
	if (exchange.attached >= 0) {
		syscall(SYS_dup3, exchange.attached, link, O_CLOEXEC);
		raw_close(exchange.attached);
	} else {
		syscall(SYS_shutdown, link, SHUT_RD); /* or a read would wait for ever */
		note_device_opened();
	}
	if (!(flags & O_CLOEXEC))
		syscall(SYS_fcntl, link, F_SETFD, 0);
	return link;
}

static int open_at(int directory, const char *name, int flags, mode_t mode)
{
	struct path path;

	path_resolve(&path, directory, name);
	if (path.simulated)
		return libc_result(simulated_open(path.name, flags));
	return NEXT(openat)(directory, path.name, flags, mode);
}

static bool takes_mode(int flags)
{
	return flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE;
}

EXPORT int open(const char *name, int flags, ...)
{
	va_list list;

	va_start(list, flags);
	mode_t mode = takes_mode(flags) ? va_arg(list, mode_t) : 0;
	va_end(list);
	return open_at(AT_FDCWD, name, flags, mode);
}
ALSO_AS(open64, open);

EXPORT int openat(int directory, const char *name, int flags, ...)
{
	va_list list;

	va_start(list, flags);
	mode_t mode = takes_mode(flags) ? va_arg(list, mode_t) : 0;
	va_end(list);
	return open_at(directory, name, flags, mode);
}
ALSO_AS(openat64, openat);

/* What _FORTIFY_SOURCE turns open() into. */
int __open_2(const char *name, int flags);
int __openat_2(int directory, const char *name, int flags);

EXPORT int __open_2(const char *name, int flags)
{
	return open_at(AT_FDCWD, name, flags, 0);
}
ALSO_AS(__open64_2, __open_2);

EXPORT int __openat_2(int directory, const char *name, int flags)
{
	return open_at(directory, name, flags, 0);
}
ALSO_AS(__openat64_2, __openat_2);

EXPORT FILE *fopen(const char *name, const char *mode)
{
	struct path path;

	path_resolve(&path, AT_FDCWD, name);
	if (!path.simulated)
		return NEXT(fopen)(path.name, mode);
	int flags = (*mode == 'r' && !strchr(mode, '+') ? O_RDONLY : O_RDWR) |
		    (strchr(mode, 'e') ? O_CLOEXEC : 0);
	int fd = libc_result(simulated_open(path.name, flags));
	FILE *stream = fd < 0 ? NULL : fdopen(fd, mode);

	if (!stream)
		raw_close(fd);
	return stream;
}
ALSO_AS(fopen64, fopen);

EXPORT int uname(struct utsname *names)
{
	int result = NEXT(uname)(names);
	int fd = result || !machine_exists()
			 ? -1
			 : simulated_open("/proc/sys/kernel/osrelease", O_RDONLY | O_CLOEXEC);
	long bytes = fd < 0 ? 0 : syscall(SYS_read, fd, names->release, sizeof(names->release));

	if (bytes > 0)
		names->release[bytes - 1] = 0;
	raw_close(fd);
	return result;
}
