#include "inject/stacks/modules.h"

#include <inttypes.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "inject/stacks/fork_gate.h"
#include "inject/stacks/records.h"

struct entry {
    struct gt_module module;
    uint64_t loaded_at, unloaded_at; /* when that was last noticed */
    uint64_t seen_in;                /* the last scan that found it */
    bool loaded;
    bool published, published_as_loaded; /* in the current file */
    char name[];                         /* the dynamic linker's for it */
};

/* Taken after the dynamic linker's lock. It is not held while waiting for the writer. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct gt_bytes entries; /* struct entry pointers, by id - 1 */
static struct gt_bytes loaded;  /* the same, by address */
static struct gt_string_set identities;
static uint64_t scans;
static _Atomic uint64_t changes_seen, departures;

/* Held throughout publishing, so that nobody's stacks overtake the modules that they name. */
static pthread_mutex_t publish_lock = PTHREAD_MUTEX_INITIALIZER;
static const struct gt_session *published_to;
static unsigned published_file;

#define OWN_FILE "/proc/self/exe"
#define ENTRIES(bytes) GT_ITEMS(bytes, struct entry *)
#define ENTRY_COUNT(bytes) GT_ITEM_COUNT(bytes, struct entry *)

static void find_build_id(struct gt_module *module, const ElfW(Phdr) * segment)
{
    size_t mask = segment->p_align == 8 ? 7 : 3;
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    const uint8_t *notes = (const uint8_t *)(module->bias + segment->p_vaddr);
    for (size_t at = 0; at + sizeof(ElfW(Nhdr)) <= segment->p_memsz;) {
        ElfW(Nhdr) note;
        memcpy(&note, notes + at, sizeof(note));
        size_t name = at + sizeof(note), content = (name + note.n_namesz + mask) & ~mask;
        if (content + note.n_descsz > segment->p_memsz)
            return;
        if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof(ELF_NOTE_GNU) &&
            !memcmp(notes + name, ELF_NOTE_GNU, sizeof(ELF_NOTE_GNU)) &&
            note.n_descsz <= sizeof(module->build_id)) {
            module->build_id_size = (uint8_t)note.n_descsz;
            memcpy(module->build_id, notes + content, note.n_descsz);
        }
        at = (content + note.n_descsz + mask) & ~mask;
    }
}

/* Tools that edit ELF files can leave a note's header pointing at nothing. */
static bool is_mapped(const struct dl_phdr_info *info, const ElfW(Phdr) * part)
{
    for (unsigned i = 0; i < info->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &info->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_R &&
            part->p_vaddr >= segment->p_vaddr &&
            part->p_vaddr + part->p_memsz <= segment->p_vaddr + segment->p_memsz)
            return true;
    }
    return false;
}

static void read_segments(const struct dl_phdr_info *info, struct gt_module *module)
{
    module->bias = info->dlpi_addr;
    module->start = UINTPTR_MAX;
    for (unsigned i = 0; i < info->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &info->dlpi_phdr[i];
        uintptr_t start = module->bias + segment->p_vaddr;
        if (segment->p_type == PT_LOAD) {
            module->start = GT_MIN(module->start, start);
            module->end = GT_MAX(module->end, start + segment->p_memsz);
        } else if (segment->p_type == PT_GNU_EH_FRAME) {
            module->eh_frame_header = start;
        } else if (segment->p_type == PT_NOTE && is_mapped(info, segment)) {
            find_build_id(module, segment);
        }
    }
}

/* The file that is mapped, which the dynamic linker's name may no longer lead to: after a chdir,
 * say, or a rebuild. */
struct origin {
    char path[PATH_MAX]; /* empty if it is not known */
    bool is_gone;
};

static void find_origin(const struct dl_phdr_info *info, const char *name, struct origin *origin)
{
    static const char mark[] = " (deleted)";
    const ElfW(Phdr) *segment = info->dlpi_phdr;
    while (segment->p_type != PT_LOAD)
        segment++;
    uintptr_t mask = (uintptr_t)getpagesize() - 1, start = info->dlpi_addr + segment->p_vaddr;
    char link[64], *path = origin->path;
    snprintf(link, sizeof(link), "/proc/self/map_files/%" PRIxPTR "-%" PRIxPTR, start & ~mask,
             (start + segment->p_filesz + mask) & ~mask);
    ssize_t size = readlink(link, path, PATH_MAX - 1);
    path[GT_MAX(size, 0)] = '\0';
    char *end = path + GT_MAX(size - (ssize_t)strlen(mark), 0);
    origin->is_gone = !strcmp(end, mark);
    if (origin->is_gone)
        *end = '\0';
    if (size <= 0 && !realpath(*name ? name : OWN_FILE, path))
        *path = '\0';
}

static void read_file_facts(const char *name, const struct origin *origin, struct gt_module *module)
{
    struct stat facts;
    if (origin->is_gone ? *name || stat(OWN_FILE, &facts) : stat(origin->path, &facts))
        return;
    module->file_size = (uint64_t)facts.st_size;
    module->file_time =
        (uint64_t)facts.st_mtim.tv_sec * 1'000'000'000 + (uint64_t)facts.st_mtim.tv_nsec;
}

static uint32_t number_of(const struct gt_module *module, const char *name)
{
    struct gt_bytes identity = {};
    const uint64_t facts[] = {module->start, module->end, module->file_size, module->file_time};
    gt_bytes_put(&identity, facts, sizeof(facts));
    gt_bytes_put_sized(&identity, module->build_id, module->build_id_size);
    gt_bytes_put_text(&identity, name);
    uint32_t number = identity.failed
                          ? GT_NO_ID
                          : gt_string_set_add(&identities, identity.data, identity.size, NULL);
    gt_bytes_free(&identity);
    return number;
}

/* NULL if memory has run out: addresses in it then belong to no module. */
static struct entry *entry_for(const struct dl_phdr_info *info)
{
    const char *name = info->dlpi_name ? info->dlpi_name : "";
    struct gt_module module = {};
    static struct origin origin; /* the program's threads may have small stacks */
    read_segments(info, &module);
    if (!module.end)
        return NULL;
    if (!module.build_id_size) {
        find_origin(info, name, &origin);
        read_file_facts(name, &origin, &module);
    }
    uint32_t number = number_of(&module, name);
    if (number == GT_NO_ID || !gt_bytes_cover(&entries, (number + 1) * sizeof(struct entry *)))
        return NULL;
    struct entry **entry = &ENTRIES(&entries)[number];
    if (!*entry && (*entry = calloc(1, sizeof(**entry) + strlen(name) + 1))) {
        memcpy((*entry)->name, name, strlen(name));
        module.id = number + 1;
        if (*name != '/') {
            find_origin(info, name, &origin);
            module.path = *origin.path ? strdup(origin.path) : NULL;
        }
        if (!module.path)
            module.path = (*entry)->name;
        (*entry)->module = module;
    }
    return *entry;
}

struct scan {
    bool begun;
    uint64_t changes, time;
};

static int visit(struct dl_phdr_info *info, size_t, void *context)
{
    struct scan *scan = context;
    if (!scan->begun) {
        scan->changes = info->dlpi_adds + info->dlpi_subs;
        if (scan->changes == changes_seen)
            return 1;
        pthread_mutex_lock(&lock);
        scan->begun = true;
        scan->time = gt_clock(CLOCK_REALTIME);
        scans++;
    }
    struct entry *entry = entry_for(info);
    if (!entry)
        return 0;
    entry->seen_in = scans;
    struct entry **room =
        entry->loaded ? NULL : (struct entry **)gt_bytes_extend(&loaded, sizeof(struct entry *));
    if (room) {
        *room = entry;
        entry->loaded = true;
        entry->loaded_at = scan->time;
    }
    return 0;
}

static int by_address(const void *a, const void *b)
{
    uintptr_t left = (*(struct entry *const *)a)->module.start;
    uintptr_t right = (*(struct entry *const *)b)->module.start;
    return (left > right) - (left < right);
}

static void finish(const struct scan *scan)
{
    size_t kept = 0;
    for (size_t i = 0; i < ENTRY_COUNT(&loaded); i++) {
        struct entry *entry = ENTRIES(&loaded)[i];
        if (entry->seen_in == scans) {
            ENTRIES(&loaded)[kept++] = entry;
        } else {
            entry->loaded = false;
            entry->unloaded_at = scan->time;
            departures++;
        }
    }
    loaded.size = kept * sizeof(struct entry *);
    if (kept)
        qsort(loaded.data, kept, sizeof(struct entry *), by_address);
    changes_seen = scan->changes;
    pthread_mutex_unlock(&lock);
}

uint64_t gt_modules_refresh(void)
{
    struct scan scan = {};
    gt_fork_gate_enter();
    dl_iterate_phdr(visit, &scan);
    if (scan.begun)
        finish(&scan);
    gt_fork_gate_leave();
    return departures;
}

uint64_t gt_modules_changes(void)
{
    return changes_seen;
}

bool gt_module_is_displaced(const struct gt_module *module)
{
    bool displaced = false;
    pthread_mutex_lock(&lock);
    bool gone = !ENTRIES(&entries)[module->id - 1]->loaded;
    for (size_t i = 0; gone && i < ENTRY_COUNT(&loaded); i++) {
        const struct gt_module *other = &ENTRIES(&loaded)[i]->module;
        displaced |= other->start < module->end && module->start < other->end;
    }
    pthread_mutex_unlock(&lock);
    return displaced;
}

static int locate(const void *key, const void *item)
{
    uintptr_t address = *(const uintptr_t *)key;
    const struct gt_module *module = &(*(struct entry *const *)item)->module;
    return (address >= module->end) - (address < module->start);
}

const struct gt_module *gt_module_at(uintptr_t address)
{
    struct entry *const *found = NULL;
    pthread_mutex_lock(&lock);
    if (loaded.size)
        found = (struct entry *const *)bsearch(&address, loaded.data, ENTRY_COUNT(&loaded),
                                               sizeof(struct entry *), locate);
    const struct gt_module *module = found ? &(*found)->module : NULL;
    pthread_mutex_unlock(&lock);
    return module;
}

struct gt_frame gt_native_frame(uintptr_t address)
{
    const struct gt_module *module = gt_module_at(address);
    return module ? (struct gt_frame){.module_id = module->id, .address = address - module->bias}
                  : (struct gt_frame){.address = address};
}

/* False past the last entry. */
static bool publish_entry(struct gt_filler *records, size_t number, bool file_is_new)
{
    pthread_mutex_lock(&lock);
    bool exists = number < ENTRY_COUNT(&entries);
    struct entry *entry = exists ? ENTRIES(&entries)[number] : NULL, was = {};
    if (entry) {
        was = *entry;
        was.published &= !file_is_new;
        entry->published = true;
        entry->published_as_loaded = entry->loaded;
    }
    pthread_mutex_unlock(&lock);
    if (!entry)
        return exists;
    if (!was.published || (was.loaded && !was.published_as_loaded))
        gt_put_module(records, &entry->module, was.loaded_at);
    if (!was.loaded && (!was.published || was.published_as_loaded))
        gt_put_module_unload(records, &entry->module, was.unloaded_at);
    return true;
}

void gt_modules_publish(struct gt_session *session)
{
    static uint64_t published_changes;
    struct gt_filler records = {
        .writer = session->writer, .source = &gt_stack_source, .is_essential = true};
    pthread_mutex_lock(&publish_lock);
    uint64_t changes = changes_seen;
    bool file_is_new = published_to != session || published_file != session->files_ended;
    published_to = session;
    published_file = session->files_ended;
    if (file_is_new || changes != published_changes)
        for (size_t number = 0; publish_entry(&records, number, file_is_new); number++)
            continue;
    published_changes = changes;
    gt_filler_submit(&records);
    pthread_mutex_unlock(&publish_lock);
}

void gt_modules_after_fork(void)
{
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    publish_lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
}
