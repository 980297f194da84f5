/* A result as RFC 4180 CSV. */
#ifndef KQLAB_CSV_H
#define KQLAB_CSV_H

#include <json-c/json.h>

/* These return a status. The file appears whole, or not at all. */

/* A row for each point; or each check of a selftest, or each difference of a comparison. */
int csv_save(json_object *result, const char *path);
/* A row for each raw sample, after the inputs of its point. */
int csv_save_samples(json_object *result, const char *path);

#endif
