/* Reads what the library and the test programs print. */
#ifndef TESTS_HARNESS_OUTPUT_H
#define TESTS_HARNESS_OUTPUT_H

/* How many calls with that label the summary shows as rewritten; 0 if it has no such line. */
long summary_rewritten(const char *text, const char *label);

/* The number on the line "name=number" or "name number". Fails the test if there is none. */
long long fact_of(const char *text, const char *name);

#endif
