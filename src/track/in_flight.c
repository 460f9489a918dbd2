#include "track/in_flight.h"

#include "base/hot.h"
#include "base/rules.h"
#include "track/work.h"

#include <pthread.h>

HOT_DATA struct in_flight_slot in_flight_slots[IN_FLIGHT_SLOTS];
atomic_uint in_flight_last_id;

static pthread_key_t enrolled;

static void on_thread_end(void *unused)
{
    (void)unused;
    if (!self.depth && !process_has(PROCESS_FORKED))
        work_note_thread_end();
}

bool in_flight_start(void)
{
    return pthread_key_create(&enrolled, on_thread_end) == 0;
}

void in_flight_enrol(void)
{
    self.id = ++in_flight_last_id;
    pthread_setspecific(enrolled, &self);
}

HOT unsigned in_flight_elsewhere(const struct context *context)
{
    if (in_flight_has_one_thread() || !rule(IN_FLIGHT))
        return 0;
    unsigned sum =
        (unsigned)in_flight_slots[0].mark - (self.id < IN_FLIGHT_SLOTS ? 0 : self.in_flight);
    for (unsigned id = 1, last = in_flight_last_id; id <= last && id < IN_FLIGHT_SLOTS; id++) {
        uint64_t mark = in_flight_slots[id].mark;
        if (id != self.id && (mark >> 32 == context->id || mark >> 32 == 0))
            sum += (uint32_t)mark;
    }
    return sum;
}

bool in_flight_has_one_thread(void)
{
    return self.id <= 1 && self.id == in_flight_last_id;
}
