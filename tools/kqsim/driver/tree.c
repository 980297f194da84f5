#include "tree.h"

#include <stdarg.h>
#include <string.h>
#include <sys/stat.h>

#define MAX_LINKS 8

const char *tree_name(char *name, const char *format, ...)
{
	va_list list;

	va_start(list, format);
	vsnprintf(name, MAX_PATH_BYTES, format, list);
	va_end(list);
	return name;
}

/* Lists the entry, or steps into it. Returns what follows its name in the path, or NULL. */
static const char *visit(struct place parent, const char *name, enum entry_kind kind)
{
	size_t length = strlen(name);

	if (!parent.rest)
		return NULL;
	if (!*parent.rest && parent.lookup->out)
		fprintf(parent.lookup->out, "%c%s\n", kind, name);
	if (strncmp(parent.rest, name, length) != 0 ||
	    (parent.rest[length] && parent.rest[length] != '/'))
		return NULL;
	char *path = parent.lookup->status.path;

	snprintf(strchr(path, 0), MAX_PATH_BYTES - strlen(path), "/%s", name);
	return parent.rest + length;
}

struct place tree_directory(struct place parent, const char *name)
{
	const char *rest = visit(parent, name, ENTRY_DIRECTORY);
	struct place directory = { parent.lookup, rest ? rest + strspn(rest, "/") : NULL };

	if (rest && !*directory.rest) {
		parent.lookup->status.mode = S_IFDIR | 0755;
		visit(directory, ".", ENTRY_DIRECTORY);
		visit(directory, "..", ENTRY_DIRECTORY);
	}
	return directory;
}

static bool visit_leaf(struct place parent, const char *name, enum entry_kind kind, uint32_t mode)
{
	const char *rest = visit(parent, name, kind);

	if (rest && *rest)
		parent.lookup->error = ENOTDIR;
	else if (rest)
		parent.lookup->status.mode = mode;
	return rest && !*rest;
}

FILE *tree_file(struct place parent, const char *name)
{
	return visit_leaf(parent, name, ENTRY_FILE, S_IFREG | 0444) ? parent.lookup->out : NULL;
}

void tree_text(struct place parent, const char *name, const char *format, ...)
{
	FILE *out = tree_file(parent, name);
	va_list list;

	if (!out)
		return;
	va_start(list, format);
	vfprintf(out, format, list);
	va_end(list);
}

void tree_link(struct place parent, const char *name, const char *target)
{
	const char *rest = visit(parent, name, ENTRY_LINK);
	struct lookup *lookup = parent.lookup;

	if (rest && (*rest || lookup->follow_last_link)) {
		snprintf(lookup->next_path, sizeof(lookup->next_path), "%s%s", target, rest);
	} else if (rest) {
		lookup->status.mode = S_IFLNK | 0777;
		snprintf(lookup->status.target, sizeof(lookup->status.target), "%s", target);
	}
}

void tree_device(struct place parent, const char *name, uint32_t major, uint32_t minor)
{
	if (visit_leaf(parent, name, ENTRY_DEVICE, S_IFCHR | 0666)) {
		parent.lookup->status.major = major;
		parent.lookup->status.minor = minor;
	}
}

void tree_forbid(struct place directory)
{
	if (directory.rest)
		directory.lookup->error = EACCES;
}

int tree_look_up(struct machine *machine, const char *path, struct lookup *lookup)
{
	char current[sizeof(lookup->next_path)];

	snprintf(lookup->next_path, sizeof(lookup->next_path), "%s", path);
	for (int links = 0; *lookup->next_path && links < MAX_LINKS; links++) {
		memcpy(current, lookup->next_path, sizeof(current));
		lookup->next_path[0] = lookup->status.path[0] = 0;
		describe_root((struct place){ lookup, current + strspn(current, "/") }, machine);
	}
	return lookup->error ? -lookup->error : lookup->status.mode ? 0 : -ENOENT;
}
