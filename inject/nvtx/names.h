/* The names that a program gives once and uses later. NVTX lets it use a domain or a registered
 * string for as long as it runs, so those are kept for good, one copy of each. Thread-safe. */
#pragma once

#include <wchar.h>

#include "writer/base/bytes.h"

/* A pointer to one of these is the handle of a domain or a registered string. */
struct gt_nvtx_name {
    struct gt_view text;
    uint32_t number; /* counts from 1 */
};

/* These return NULL, or do nothing, when memory runs out. The default domain is NULL. */
const struct gt_nvtx_name *gt_nvtx_domain(struct gt_view text);
const struct gt_nvtx_name *gt_nvtx_register(struct gt_view text);
void gt_nvtx_name_category(const struct gt_nvtx_name *domain, uint32_t category,
                           struct gt_view text);
const struct gt_nvtx_name *gt_nvtx_category(const struct gt_nvtx_name *domain, uint32_t category);

void gt_nvtx_name_thread(uint32_t thread_id, struct gt_view text);
/* Appends, as struct gt_nvtx_thread_name and then its text, each thread's name that is newer than
 * `*seen`, and updates that. 0 asks for them all. */
void gt_nvtx_take_thread_names(uint64_t *seen, struct gt_bytes *out);

struct gt_nvtx_thread_name {
    uint32_t thread_id, size;
};

/* Appends UTF-8. What is not a character becomes U+FFFD. */
void gt_nvtx_put_wide(struct gt_bytes *out, const wchar_t *text);

/* Keeps the names whole across a fork. Call once. */
void gt_nvtx_names_guard_fork(void);
/* In the child: its threads are new. */
void gt_nvtx_forget_thread_names(void);
