/* The driver leaves the processor's caches and TLB cold. So the code and the data that every launch
 * needs are each placed together. */
#ifndef ASYNCFILL_BASE_HOT_H
#define ASYNCFILL_BASE_HOT_H

#define HOT __attribute__((hot))
#define HOT_DATA __attribute__((section(".data.hot")))

#endif
