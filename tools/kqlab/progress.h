/* A progress bar on stderr, if that is a terminal. */
#ifndef KQLAB_PROGRESS_H
#define KQLAB_PROGRESS_H

#include <stddef.h>

void progress_show(size_t done, size_t total, const char *doing);
/* Call before printing anything else. */
void progress_clear(void);

#endif
