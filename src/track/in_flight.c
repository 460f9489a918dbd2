#include "track/in_flight.h"

#include "base/rules.h"

struct in_flight_slot in_flight_slots[IN_FLIGHT_SLOTS];
atomic_uint in_flight_last_id;

unsigned in_flight_elsewhere(void)
{
    if (in_flight_has_one_thread() || !rule(IN_FLIGHT))
        return 0;
    unsigned sum = 0;
    for (unsigned id = 0, last = in_flight_last_id; id <= last && id < IN_FLIGHT_SLOTS; id++)
        sum += in_flight_slots[id].weight;
    return sum - self.in_flight;
}

bool in_flight_has_one_thread(void)
{
    return self.id <= 1 && self.id == in_flight_last_id;
}
