/* A saved result, through all that kqlab does with one; and the same bytes as a trace to merge. */
#include "fuzz.h"
#include "report/gnuplot.h"
#include "report/report.h"
#include "results/compare.h"
#include "results/csv.h"
#include "results/merge.h"
#include "results/saved.h"

#include <stdlib.h>
#include <string.h>

enum { TOLERANCE_PERCENT = 5 };

/* Stands in for the real one, which would start a process for every plot. */
char *gnuplot_run(const char *script, size_t bytes)
{
	REQUIRE(script && bytes);
	return NULL;
}

static void require_text_stays_text(json_object *result)
{
	json_object *list = json_object_new_array();
	char *page;
	size_t bytes;
	FILE *out = open_memstream(&page, &bytes);

	REQUIRE(list && out);
	json_object_array_add(list, json_object_get(result));
	report_html(out, list);
	report_card(out, result);
	fclose(out);
	REQUIRE(!strstr(page, "<evil"));
	free(page);
	json_object_put(list);
}

static void use(json_object *result, json_object *other)
{
	json_object *comparison = compare_results(result, other, TOLERANCE_PERCENT);

	if (comparison) {
		compare_print(comparison, fuzz_sink());
		csv_save(comparison, "-");
	}
	json_object_put(comparison);
	require_text_stays_text(result);
}

static struct input as_input(struct fuzz_input part)
{
	return (struct input){ "input", (const char *)part.data, part.bytes };
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes)
{
	struct fuzz_input rest = { data, bytes };
	struct input first = as_input(fuzz_next_part(&rest));
	json_object *result = saved_parse(first);
	json_object *other = rest.bytes ? saved_parse(as_input(rest)) : NULL;
	struct merger *merger = merger_start(fuzz_sink());

	if (result)
		use(result, other ? other : result);
	json_object_put(result);
	json_object_put(other);
	merger_add(merger, first);
	merger_finish(merger);
	return 0;
}
