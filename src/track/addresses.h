/* Finds addresses in the bytes that the host sends to the device. */
#ifndef ASYNCFILL_TRACK_ADDRESSES_H
#define ASYNCFILL_TRACK_ADDRESSES_H

#include "track/allocations.h"

/* Calls found() with each 8 bytes of a kernel's argument, at any alignment, that may be an address
 * of device memory, with or without a tag in its top bytes. */
void addresses_scan(const void *bytes, size_t size, void (*found)(uint64_t address, void *state),
                    void *state);

/* For one that reaches no allocation in the table: whether it may point into other memory that
 * kernels use, such as the device heap. */
bool address_is_unknown(uint64_t address);

/* For one that the driver takes for ordinary host memory: whether it is what is left of a freed
 * allocation instead. */
bool address_is_stale(uint64_t address);

/* Whether the 4 bytes may be the upper half of an allocation's address. */
bool address_half_is_known(const void *bytes);

/* Where the device can use ordinary host memory, takes note of any aligned pointer to it. */
void addresses_notice_host(const void *bytes, size_t size);

/* Whether anything rests on knowing the addresses that are sent. */
bool addresses_are_watched(void);

/* Whether a write of `size` bytes at `dst` has room for an address, or for the part of an
 * aligned one that tells. */
bool addresses_fit(uint64_t dst, size_t size);

/* Takes note of the addresses in a few bytes that are written at `dst`. */
void addresses_sent(const void *bytes, size_t size, uint64_t dst);

/* Whether an address in this host memory may have been sent before it was registered. */
bool host_address_may_be_sent(uint64_t address);

/* Any kernel may now reach this address. */
void address_sent(uint64_t address);

#endif
