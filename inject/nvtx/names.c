#include "inject/nvtx/names.h"

#include <pthread.h>
#include <search.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "inject/nvtx/recent_names.h"
#include "writer/base/text.h"
#include "writer/base/units.h"
#include "writer/format/limits.h"

/* About 45,000 and 160,000 short strings. */
#define LASTING_STRING_BYTES GT_MIB(4)
#define RECENT_STRING_BYTES GT_MIB(12)

/* The trees of categories and threads hold these. */
struct label {
    uint64_t key;
    const struct gt_nvtx_name *category;
    struct gt_bytes thread_name;
    uint64_t serial;
};

struct name_set {
    void *tree;
    uint32_t count;
    size_t room; /* in bytes */
};

static atomic_bool has_forgotten;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* guards all below; the innermost lock */
static struct name_set domains = {.room = SIZE_MAX}, category_names = {.room = SIZE_MAX};
static struct name_set strings = {.room = LASTING_STRING_BYTES};
static struct gt_nvtx_recent_names recent = {.budget = RECENT_STRING_BYTES};
static void *categories, *threads;
static uint64_t last_serial;

static int by_text(const void *a, const void *b)
{
    struct gt_view left = ((const struct gt_nvtx_name *)a)->text;
    struct gt_view right = ((const struct gt_nvtx_name *)b)->text;
    if (left.size != right.size)
        return left.size < right.size ? -1 : 1;
    return left.size ? memcmp(left.data, right.data, left.size) : 0;
}

static int by_key(const void *a, const void *b)
{
    uint64_t left = ((const struct label *)a)->key, right = ((const struct label *)b)->key;
    return (left > right) - (left < right);
}

static void *find(const void *key, void **tree, int (*compare)(const void *, const void *))
{
    void **node = (void **)tfind(key, tree, compare);
    return node ? *node : NULL;
}

static void *insert(void *item, void **tree, int (*compare)(const void *, const void *))
{
    if (item && tsearch(item, tree, compare))
        return item;
    free(item);
    return NULL;
}

static const struct gt_nvtx_name *keep(struct name_set *set, struct gt_view text)
{
    /* With the tree's node and malloc's share. */
    size_t footprint = sizeof(struct gt_nvtx_name) + text.size + 6 * sizeof(void *);
    pthread_mutex_lock(&lock);
    struct gt_nvtx_name *name = find(&(struct gt_nvtx_name){text}, &set->tree, by_text);
    if (!name && footprint <= set->room && (name = malloc(sizeof(*name) + text.size + 1))) {
        set->room -= footprint;
        *name = (struct gt_nvtx_name){{(const uint8_t *)(name + 1), text.size}, ++set->count};
        if (text.size)
            memcpy(name + 1, text.data, text.size);
        ((char *)(name + 1))[text.size] = '\0';
        name = insert(name, &set->tree, by_text);
    }
    pthread_mutex_unlock(&lock);
    return name;
}

const struct gt_nvtx_name *gt_nvtx_domain(struct gt_view text)
{
    return keep(&domains, text);
}

const void *gt_nvtx_register(struct gt_view text)
{
    const struct gt_nvtx_name *name = keep(&strings, text);
    if (name)
        return name;
    pthread_mutex_lock(&lock);
    uintptr_t ticket = gt_nvtx_recent_add(&recent, text);
    pthread_mutex_unlock(&lock);
    return (const void *)(ticket << 1 | 1); // NOLINT(performance-no-int-to-ptr)
}

struct gt_view gt_nvtx_redeem(const void *ticket, struct gt_bytes *room)
{
    gt_bytes_clear(room);
    pthread_mutex_lock(&lock);
    struct gt_view text = gt_nvtx_recent_use(&recent, (uintptr_t)ticket >> 1);
    gt_bytes_put(room, text.data, text.size);
    pthread_mutex_unlock(&lock);
    if (text.data && !room->failed)
        return text.size ? gt_view_of(room) : gt_view_of_text("");
    has_forgotten = true;
    return gt_view_of_text(GT_NVTX_FORGOTTEN);
}

bool gt_nvtx_take_forgetting(void)
{
    return atomic_exchange(&has_forgotten, false);
}

static struct label *label_for(void **tree, uint64_t key)
{
    struct label *label = find(&(struct label){key}, tree, by_key);
    if (label || !(label = calloc(1, sizeof(*label))))
        return label;
    label->key = key;
    return insert(label, tree, by_key);
}

static uint64_t category_key(const struct gt_nvtx_name *domain, uint32_t category)
{
    return (uint64_t)(domain ? domain->number : 0) << 32 | category;
}

void gt_nvtx_name_category(const struct gt_nvtx_name *domain, uint32_t category,
                           struct gt_view text)
{
    const struct gt_nvtx_name *name = keep(&category_names, text);
    pthread_mutex_lock(&lock);
    struct label *label = label_for(&categories, category_key(domain, category));
    if (label)
        label->category = name;
    pthread_mutex_unlock(&lock);
}

const struct gt_nvtx_name *gt_nvtx_category(const struct gt_nvtx_name *domain, uint32_t category)
{
    pthread_mutex_lock(&lock);
    const struct label *label =
        find(&(struct label){category_key(domain, category)}, &categories, by_key);
    const struct gt_nvtx_name *name = label ? label->category : NULL;
    pthread_mutex_unlock(&lock);
    return name;
}

void gt_nvtx_name_thread(uint32_t thread_id, struct gt_view text)
{
    pthread_mutex_lock(&lock);
    struct label *label = label_for(&threads, thread_id);
    if (label) {
        gt_bytes_clear(&label->thread_name);
        gt_bytes_put(&label->thread_name, text.data, text.size);
        label->serial = ++last_serial;
    }
    pthread_mutex_unlock(&lock);
}

struct listing {
    uint64_t seen;
    struct gt_bytes *out;
};

static void list_thread(const void *node, VISIT visit, void *argument)
{
    const struct label *label = *(struct label *const *)node;
    const struct listing *listing = argument;
    if ((visit != postorder && visit != leaf) || label->serial <= listing->seen)
        return;
    struct gt_nvtx_thread_name header = {(uint32_t)label->key, (uint32_t)label->thread_name.size};
    gt_bytes_put(listing->out, &header, sizeof(header));
    gt_bytes_put(listing->out, label->thread_name.data, header.size);
}

void gt_nvtx_take_thread_names(uint64_t *seen, struct gt_bytes *out)
{
    pthread_mutex_lock(&lock);
    if (*seen != last_serial)
        twalk_r(threads, list_thread, &(struct listing){*seen, out});
    *seen = last_serial;
    pthread_mutex_unlock(&lock);
}

static void free_label(void *label)
{
    gt_bytes_free(&((struct label *)label)->thread_name);
    free(label);
}

void gt_nvtx_forget_thread_names(void)
{
    tdestroy(threads, free_label);
    threads = NULL;
}

/* libc's converters follow the program's locale, or load modules into it. */
void gt_nvtx_put_wide(struct gt_bytes *out, const wchar_t *text)
{
    for (; *text && out->size + 4 <= GT_MAX_STRING_BYTES; text++) {
        uint32_t code = (uint32_t)*text;
        if (code > 0x10ffff || (code >= 0xd800 && code < 0xe000))
            code = 0xfffd;
        gt_put_utf8(out, code);
    }
}

static void take_lock(void)
{
    pthread_mutex_lock(&lock);
}

static void release_lock(void)
{
    pthread_mutex_unlock(&lock);
}

void gt_nvtx_names_guard_fork(void)
{
    pthread_atfork(take_lock, release_lock, release_lock);
}
