/* OpenACC and OpenMP runtimes tell CUPTI what they do only if a tool introduces them. */
#pragma once

#include "inject/cupti/api.h"
#include "inject/session.h"

/* What OpenMP calls ompt_start_tool_result_t. */
struct gt_openmp_tool {
    gt_openmp_initialize *initialize;
    void (*finalize)(void *tool_data);
    uint64_t tool_data;
};

bool gt_wants_openacc(const struct gt_session *session);
void gt_introduce_openacc(const struct gt_cupti *cupti, struct gt_session *session,
                          void *register_function, void *unregister_function, void *lookup);

/* Many programs that never use a GPU use OpenMP, so a preset alone does not start CUPTI for it. */
bool gt_wants_openmp(const struct gt_session *session, bool cupti_runs);
/* NULL if this CUPTI cannot. */
struct gt_openmp_tool *gt_introduce_openmp(const struct gt_cupti *cupti);
