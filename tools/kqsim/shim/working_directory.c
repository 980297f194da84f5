/*
 * Changing into a simulated directory. To Linux the process is then in a stand-in, where nothing
 * can be written. The path itself crosses exec in $PWD, which shells keep.
 */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "shim.h"

#define STAND_IN "/proc/sys/kernel/random"

static char current[MAX_PATH_BYTES];

const char *simulated_directory(void)
{
	return *current ? current : NULL;
}

__attribute__((constructor)) static void inherit_directory(void)
{
	char real[sizeof(STAND_IN)] = "";
	struct file_status status;
	struct path path;
	int saved = errno;

	path_resolve(&path, AT_FDCWD, getenv("PWD"));
	if (path.simulated && syscall(SYS_getcwd, real, sizeof(real)) > 0 &&
	    !strcmp(real, STAND_IN) && !path_status(path.name, 0, &status))
		memcpy(current, status.path, sizeof(current));
	errno = saved;
}

static int enter(const struct file_status *status)
{
	if (!S_ISDIR(status->mode))
		return libc_result(-ENOTDIR);
	if (syscall(SYS_chdir, STAND_IN))
		return -1;
	memcpy(current, status->path, sizeof(current));
	return 0;
}

static int leave_unless(int failed)
{
	if (!failed)
		*current = 0;
	return failed;
}

EXPORT int chdir(const char *name)
{
	struct file_status status;
	struct path path;

	path_resolve(&path, AT_FDCWD, name);
	if (!path.simulated)
		return leave_unless(NEXT(chdir)(path.name));
	return libc_result(path_status(path.name, 0, &status)) ? -1 : enter(&status);
}

EXPORT int fchdir(int fd)
{
	struct file_status status;

	return snapshot_status(fd, &status) ? enter(&status) : leave_unless(NEXT(fchdir)(fd));
}

EXPORT char *getcwd(char *out, size_t room)
{
	if (!*current)
		return NEXT(getcwd)(out, room);
	size_t bytes = strlen(current) + 1;

	if ((out || room) && room < bytes) {
		errno = ERANGE;
		return NULL;
	}
	out = out ? out : malloc(room ? room : bytes);
	return out ? memcpy(out, current, bytes) : NULL;
}
