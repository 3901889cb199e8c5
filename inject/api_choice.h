/* GTRACE_API: which of a vendor's API calls are not recorded. */
#pragma once

#include "inject/session.h"

struct gt_api_group {
    const struct gt_words *calls;
    bool *muted;   /* by a call's number */
    bool recorded; /* GTRACE_KINDS has this group */
};

struct gt_api {
    const char *name;
    const char *const *chatty; /* the calls that are muted by default, and a NULL */
    const struct gt_api_group *groups;
    size_t group_count;
};

/* Sets `muted`, warns of names that fit no call, and says in the metadata what is muted. */
void gt_api_choose(const struct gt_api *api, struct gt_session *session);
