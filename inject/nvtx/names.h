/* The names that a program gives once and uses later. Thread-safe.
 *
 * NVTX lets it use them for as long as it runs, so domains, categories and the first registered
 * strings are kept for good, one copy of each. But some clients register every message, so later
 * strings get a ticket, which is honoured while the string is among those used most recently. */
#pragma once

#include <wchar.h>

#include "writer/base/bytes.h"

#define GT_NVTX_FORGOTTEN "(forgotten name)"

/* A pointer to one of these is the handle of a domain, or of a string that is kept for good. */
struct gt_nvtx_name {
    struct gt_view text;
    uint32_t number; /* counts from 1 */
};

/* When memory runs out these give NULL or a worthless ticket. The default domain is NULL. */
const struct gt_nvtx_name *gt_nvtx_domain(struct gt_view text);
const void *gt_nvtx_register(struct gt_view text);
void gt_nvtx_name_category(const struct gt_nvtx_name *domain, uint32_t category,
                           struct gt_view text);
const struct gt_nvtx_name *gt_nvtx_category(const struct gt_nvtx_name *domain, uint32_t category);

static inline bool gt_nvtx_is_ticket(const void *string)
{
    return (uintptr_t)string & 1;
}

/* The ticket's text, copied to `room`; a stand-in if it is forgotten or memory runs out. */
struct gt_view gt_nvtx_redeem(const void *ticket, struct gt_bytes *room);
/* Whether a stand-in has been given since the last call. */
bool gt_nvtx_take_forgetting(void);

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
