/* Somebody else's rocprofiler-sdk tool, which only says that it was asked. */
#include <stdint.h>
#include <stdio.h>

void *rocprofiler_configure(uint32_t version, const char *text, uint32_t priority, void *client);

void *rocprofiler_configure(uint32_t version, const char *text, uint32_t priority, void *client)
{
    puts("the other tool was asked");
    return NULL;
}
