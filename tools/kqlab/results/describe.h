/* What a result says about itself, for terminals and for reports. */
#ifndef KQLAB_DESCRIBE_H
#define KQLAB_DESCRIBE_H

#include "point.h"

#include <json-c/json.h>
#include <stdio.h>

/* One line each: the GPU and its driver, and how it was sampled ("" if it was not). Free them. */
char *describe_machine(json_object *result);
char *describe_sampling(json_object *result);
/* The points' keys, less the metrics for which none has a value. */
struct point_keys describe_columns(json_object *points);

/* The whole result, for a terminal. */
void describe_print(json_object *result, FILE *out);

#endif
