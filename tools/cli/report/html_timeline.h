#ifndef ASYNCFILL_REPORT_HTML_TIMELINE_H
#define ASYNCFILL_REPORT_HTML_TIMELINE_H

#include "report/report.h"

/* The JSON that page.js draws. Its size is bounded: in a long timeline, neighbours are merged. */
void html_timeline_write(FILE *out, const struct report *report);

#endif
