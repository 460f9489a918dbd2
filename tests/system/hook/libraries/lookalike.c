/* Not the driver, though its names begin the same way and the last is one of the driver's. */
#define STUB(name)  \
    int name(void); \
    int name(void)  \
    {               \
        return 0;   \
    }

STUB(cudnnCreate)
STUB(cuFileRead)
STUB(curl_easy_init)
STUB(cuProfilerStop)
