/* Pictures of one run: any object with kqdispatch's "queues". They show the first XCC. */
#ifndef KQLAB_FIGURES_H
#define KQLAB_FIGURES_H

#include <json-c/json.h>
#include <stdio.h>

/* The rules that the figures' classes need, for a <style> element. */
extern const char figures_style[];

/*
 * Each writes SVG elements, FIGURE_WIDTH wide from the origin, and returns their height. It is 0,
 * and nothing was written, if the run has no such data.
 */
typedef int figure_function(FILE *out, json_object *run);
figure_function figure_hqd_grid, figure_residency, figure_dispatches;

struct figure {
	char *elements; /* free it */
	int height;
};

/* Draws into memory, since an <svg> tag needs the height first. */
struct figure figure_render(figure_function *draw, json_object *run);

#endif
