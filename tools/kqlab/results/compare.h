/* Whether two results of one experiment differ. */
#ifndef KQLAB_COMPARE_H
#define KQLAB_COMPARE_H

#include <json-c/json.h>
#include <stdio.h>

/* A result of kind "kqlab compare", or NULL after a message if the two cannot be compared. */
json_object *compare_results(json_object *old, json_object *new, double tolerance_percent);
void compare_print(json_object *comparison, FILE *out);

#endif
