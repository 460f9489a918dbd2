/* Reads the summary that the library prints at exit. */
#ifndef TESTS_HARNESS_OUTPUT_H
#define TESTS_HARNESS_OUTPUT_H

/* How many calls with that label were rewritten; 0 if it has no line. */
long summary_rewritten(const char *text, const char *label);

#endif
