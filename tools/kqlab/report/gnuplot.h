/* Running gnuplot. */
#ifndef KQLAB_GNUPLOT_H
#define KQLAB_GNUPLOT_H

#include <stddef.h>

/* What gnuplot prints for a script; free it. NULL if it is missing or fails, and says so once. */
char *gnuplot_run(const char *script, size_t bytes);

#endif
