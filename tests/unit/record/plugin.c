static __attribute__((noinline)) void PLUGIN_NAME(void (*call)(void))
{
    call();
    __asm__ volatile(""); /* no tail call */
}

void plugin_run(void (*call)(void))
{
    PLUGIN_NAME(call);
}
