/* An annotated CUDA program for the simulator, which does what each line of its input says and
 * then prints "ok":
 *   init, close_files, launch GRID_X, launch_endless, query, start, stop, push NAME, pop,
 *   begin NAME, end, name NAME */
#include <cuda.h>
#include <nvtx3/nvToolsExt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tests/sim/sim.h"

static CUfunction initialise(void)
{
    CUcontext context;
    CUmodule module;
    CUfunction kernel;
    if (cuInit(0) || cuDevicePrimaryCtxRetain(&context, 0) || cuModuleLoadData(&module, "work") ||
        cuModuleGetFunction(&kernel, module, "work"))
        exit(1);
    return kernel;
}

int main(void)
{
    char line[256];
    CUfunction kernel = NULL;
    CUcontext context;
    nvtxRangeId_t range = 0;
    while (fgets(line, sizeof(line), stdin)) {
        char *argument = strtok(line, "\n");
        const char *verb = strsep(&argument, " ");
        if (!strcmp(verb, "init"))
            kernel = initialise();
        else if (!strcmp(verb, "close_files"))
            closefrom(3);
        else if (!strcmp(verb, "launch"))
            cuLaunchKernel(kernel, (unsigned)strtoul(argument, NULL, 10), 1, 1, 1, 1, 1, 0, NULL,
                           NULL, NULL);
        else if (!strcmp(verb, "launch_endless"))
            cuLaunchKernel(kernel, 1u << 30, 1u << 10, 1, 1, 1, 1, 0, NULL, NULL, NULL);
        else if (!strcmp(verb, "query"))
            cuCtxGetCurrent(&context);
        else if (!strcmp(verb, "start"))
            cuProfilerStart();
        else if (!strcmp(verb, "stop"))
            cuProfilerStop();
        else if (!strcmp(verb, "push"))
            nvtxRangePushA(argument);
        else if (!strcmp(verb, "pop"))
            nvtxRangePop();
        else if (!strcmp(verb, "begin"))
            range = nvtxRangeStartA(argument);
        else if (!strcmp(verb, "end"))
            nvtxRangeEnd(range);
        else if (!strcmp(verb, "name"))
            nvtxNameOsThreadA((uint32_t)gettid(), argument);
        else
            return 2;
        puts("ok");
        fflush(stdout);
    }
    return 0;
}
