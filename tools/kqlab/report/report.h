/* Saved results as a page or a picture that needs no other file. */
#ifndef KQLAB_REPORT_H
#define KQLAB_REPORT_H

#include <json-c/json.h>
#include <stdio.h>

/* `results` is a list. */
void report_html(FILE *out, json_object *results);
/* One result's answers, HQD grid and timeline, as SVG for a slide or a README. */
void report_card(FILE *out, json_object *result);

#endif
