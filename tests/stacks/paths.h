/* Launches from as many different stacks as are wanted. */
#pragma once

#include <cuda.h>

/* Each bit of `path` picks one of two calls, so no two paths have the same stack. */
// NOLINTNEXTLINE(misc-no-recursion)
[[gnu::noinline]] static void launch_by_path(CUfunction function, uint64_t path, int depth)
{
    if (!depth) {
        cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, NULL, NULL, NULL);
    } else if (path & 1) { // NOLINT(bugprone-branch-clone)
        launch_by_path(function, path / 2, depth - 1);
        __asm__ volatile("nop");
    } else {
        launch_by_path(function, path / 2, depth - 1);
        __asm__ volatile("");
    }
}
