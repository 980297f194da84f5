/* The ways to list a directory. */
#include <dirent.h>
#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "shim.h"

/* libc's DIR starts with its descriptor, which is never negative. */
#define LISTING_MARK (-0x6b71)
#define LISTING_FLAGS (O_RDONLY | O_DIRECTORY | O_CLOEXEC)

struct listing {
	int mark;
	int fd;
	off_t offset;
	struct file_status directory;
	struct dirent entry;
};

static struct listing *as_listing(DIR *stream)
{
	struct listing *listing = (struct listing *)stream;

	__asm__("" : "+r"(listing)); /* see path_resolve() */
	return listing && listing->mark == LISTING_MARK ? listing : NULL;
}

static DIR *open_listing(int fd)
{
	struct listing listing = { .mark = LISTING_MARK, .fd = fd };

	if (!snapshot_status(fd, &listing.directory) || !S_ISDIR(listing.directory.mode))
		return NEXT(fdopendir)(fd);
	void *copy = malloc(sizeof(listing));

	return copy ? memcpy(copy, &listing, sizeof(listing)) : NULL;
}

EXPORT DIR *fdopendir(int fd)
{
	return open_listing(fd);
}

EXPORT DIR *opendir(const char *name)
{
	struct path path;

	path_resolve(&path, AT_FDCWD, name);
	if (!path.simulated)
		return NEXT(opendir)(path.name);
	int fd = libc_result(simulated_open(path.name, LISTING_FLAGS));
	DIR *stream = fd < 0 ? NULL : open_listing(fd);

	if (!stream)
		raw_close(fd);
	return stream;
}

static unsigned char entry_type(char kind)
{
	switch (kind) {
	case ENTRY_DIRECTORY:
		return DT_DIR;
	case ENTRY_LINK:
		return DT_LNK;
	case ENTRY_DEVICE:
		return DT_CHR;
	default:
		return DT_REG;
	}
}

static struct dirent *next_entry(struct listing *listing)
{
	struct dirent *entry = &listing->entry;
	char line[MAX_PATH_BYTES] = "", path[2 * MAX_PATH_BYTES];

	if (syscall(SYS_pread64, listing->fd, line, sizeof(line) - 1, listing->offset) <= 0)
		return NULL;
	size_t length = strcspn(line, "\n");

	line[length] = 0;
	listing->offset += (off_t)length + 1;
	snprintf(path, sizeof(path), "%s/%s", listing->directory.path, line + 1);
	*entry = (struct dirent){ .d_ino = path_inode(path),
				  .d_off = listing->offset,
				  .d_reclen = sizeof(*entry),
				  .d_type = entry_type(*line) };
	memcpy(entry->d_name, line + 1, length);
	return entry;
}

EXPORT struct dirent *readdir(DIR *stream)
{
	struct listing *listing = as_listing(stream);

	return listing ? next_entry(listing) : NEXT(readdir)(stream);
}
ALSO_AS(readdir64, readdir);

EXPORT int closedir(DIR *stream)
{
	struct listing *listing = as_listing(stream);

	if (!listing)
		return NEXT(closedir)(stream);
	raw_close(listing->fd);
	free(listing);
	return 0;
}

EXPORT int dirfd(DIR *stream)
{
	struct listing *listing = as_listing(stream);

	return listing ? listing->fd : NEXT(dirfd)(stream);
}

EXPORT long telldir(DIR *stream)
{
	struct listing *listing = as_listing(stream);

	return listing ? listing->offset : NEXT(telldir)(stream);
}

EXPORT void seekdir(DIR *stream, long offset)
{
	struct listing *listing = as_listing(stream);

	if (listing)
		listing->offset = offset;
	else
		NEXT(seekdir)(stream, offset);
}

EXPORT void rewinddir(DIR *stream)
{
	struct listing *listing = as_listing(stream);

	if (listing)
		listing->offset = 0;
	else
		NEXT(rewinddir)(stream);
}

/* Returns the count, or -1 with all freed. */
static int collect(struct listing *listing, struct dirent ***out,
		   int (*keep)(const struct dirent *))
{
	struct dirent **entries = NULL, *entry;
	int count = 0;

	while ((entry = next_entry(listing))) {
		if (keep && !keep(entry))
			continue;
		struct dirent **longer = reallocarray(entries, (size_t)count + 1, sizeof(void *));

		entries = longer ? longer : entries;
		if (!longer || !(entries[count] = malloc(sizeof(*entry)))) {
			while (count)
				free(entries[--count]);
			free((void *)entries);
			return -1;
		}
		*entries[count++] = *entry;
	}
	*out = entries;
	return count;
}

/* libc's own scandir() and glob() list directories without calling the functions above. */
EXPORT int scandir(const char *name, struct dirent ***out, int (*keep)(const struct dirent *),
		   int (*compare)(const struct dirent **, const struct dirent **))
{
	struct path path;

	path_resolve(&path, AT_FDCWD, name);
	if (!path.simulated)
		return NEXT(scandir)(path.name, out, keep, compare);
	struct listing listing = { .fd = libc_result(simulated_open(path.name, LISTING_FLAGS)) };

	if (!snapshot_status(listing.fd, &listing.directory))
		return -1;
	int count = collect(&listing, out, keep);

	raw_close(listing.fd);
	if (count > 0 && compare)
		qsort((void *)*out, (size_t)count, sizeof(void *), (__compar_fn_t)compare);
	return count;
}
ALSO_AS(scandir64, scandir);

static void *glob_open(const char *name)
{
	return opendir(name);
}

static struct dirent *glob_read(void *stream)
{
	return readdir(stream);
}

static void glob_close(void *stream)
{
	closedir(stream);
}

EXPORT int glob(const char *pattern, int flags, int (*on_error)(const char *, int), glob_t *found)
{
	if (!(flags & GLOB_ALTDIRFUNC)) {
		found->gl_opendir = glob_open;
		found->gl_readdir = glob_read;
		found->gl_closedir = glob_close;
		found->gl_stat = stat;
		found->gl_lstat = lstat;
	}
	return NEXT(glob)(pattern, flags | GLOB_ALTDIRFUNC, on_error, found);
}
ALSO_AS(glob64, glob);
