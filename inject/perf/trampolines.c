#include "inject/perf/trampolines.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "writer/base/process.h"

constexpr off_t MAX_MAP_BYTES = 64 << 20;
constexpr unsigned MAX_CODE_BYTES = 16;

/* A line is "START SIZE py::FUNCTION:FILE". */
static void take_line(struct gt_trampolines *self, const char *line, bool overrides)
{
    static const char mark[] = " py::";
    const char *name = strstr(line, mark);
    uint64_t start = strtoull(line, NULL, 16);
    bool added;
    uint32_t id = name ? gt_string_set_add(&self->starts, &start, sizeof(start), &added) : GT_NO_ID;
    if (id == GT_NO_ID || !(added || overrides) ||
        !gt_bytes_cover(&self->name_ids, (id + 1) * sizeof(uint32_t)))
        return;
    name += strlen(mark);
    GT_ITEMS(&self->name_ids, uint32_t)
    [id] = gt_string_list_add(&self->names, name, strlen(name)) + 1;
}

/* Returns how far the whole lines reach. Anyone may write to /tmp, so the file must be ours. */
static off_t read_map(struct gt_trampolines *self, pid_t pid, off_t offset, bool overrides)
{
    char text[GT_KIB(16)];
    struct stat facts;
    snprintf(text, sizeof(text), "/tmp/perf-%d.map", pid);
    int descriptor = open(text, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (descriptor < 0)
        return offset;
    bool more = !fstat(descriptor, &facts) && S_ISREG(facts.st_mode) && facts.st_uid == geteuid();
    while (more && offset < MAX_MAP_BYTES) {
        ssize_t size = pread(descriptor, text, sizeof(text), offset);
        char *line = text, *limit = text + GT_MAX(size, 0);
        for (char *end; (end = memchr(line, '\n', (size_t)(limit - line))); line = end + 1) {
            *end = '\0';
            take_line(self, line, overrides);
        }
        more = size == sizeof(text);
        offset += more && line == text ? size : line - text; /* the first skips an endless line */
    }
    close(descriptor);
    return offset;
}

/* A function is in the map before it first runs. Those that were running at a fork are in the
 * parent's. */
static void catch_up(struct gt_trampolines *self)
{
    if (self->is_current)
        return;
    self->read_up_to = read_map(self, self->session->owner, self->read_up_to, true);
    for (const struct gt_session *parent = self->session->parent; parent && !self->has_inherited;
         parent = parent->parent)
        read_map(self, parent->owner, 0, false);
    self->is_current = self->has_inherited = true;
}

#ifdef __x86_64__
/* The code has no unwind table, but is one of these, each of which takes 8 bytes of stack. */
static bool find_rule(const uint8_t *code, uint64_t offset, struct gt_unwind_rule *rule)
{
    static const struct {
        const char *code;
        unsigned prologue_size;
        bool saves_frame_pointer;
    } forms[] = {
        {"\x48\x83\xec\x08\xff\xd1\x48\x83\xc4\x08\xc3", 4, false}, /* sub, call, add, ret */
        {"\x55\x48\x89\xe5\xff\xd1\x5d\xc3", 1, true},              /* push, mov, call, pop, ret */
    };
    static const char landing_pad[] = "\xf3\x0f\x1e\xfa"; /* endbr64 */
    size_t skipped = memcmp(code, landing_pad, strlen(landing_pad)) ? 0 : strlen(landing_pad);
    for (size_t i = 0; i < GT_COUNT(forms); i++) {
        size_t size = strlen(forms[i].code);
        if (memcmp(code + skipped, forms[i].code, size) != 0 || offset >= skipped + size)
            continue;
        int depth =
            offset >= skipped + forms[i].prologue_size && offset < skipped + size - 1 ? 8 : 0;
        *rule = (struct gt_unwind_rule){
            GT_STEP_RETURNED,
            depth && forms[i].saves_frame_pointer ? 3 : 2,
            {{GT_IP, GT_SP, true, depth},
             {GT_SP, GT_SP, false, depth + 8},
             {UNW_X86_64_RBP, GT_SP, true, 0}},
        };
        return true;
    }
    return false;
}
#else
static bool find_rule(const uint8_t *, uint64_t, struct gt_unwind_rule *)
{
    return false;
}
#endif

uint32_t gt_trampoline_at(struct gt_trampolines *self, uint64_t ip, struct gt_unwind_rule *rule)
{
    catch_up(self);
    for (uint64_t start = ip; ip - start < MAX_CODE_BYTES; start--) {
        uint32_t id = gt_string_set_find(&self->starts, &start, sizeof(start));
        if (id >= GT_ITEM_COUNT(&self->name_ids, uint32_t))
            continue;
        /* The map may be an earlier process's, and the code may be gone. */
        uint8_t code[MAX_CODE_BYTES] = {};
        if (gt_read_own_memory(start, code, sizeof(code)) && find_rule(code, ip - start, rule))
            return GT_ITEMS(&self->name_ids, uint32_t)[id] - 1;
    }
    return GT_NO_ID;
}

struct gt_frame gt_trampoline_frame(const struct gt_trampolines *self, uint32_t id)
{
    struct gt_view name = gt_string_list_get(&self->names, id);
    size_t size = strcspn((const char *)name.data, ":"), file_at = GT_MIN(size + 1, name.size);
    return (struct gt_frame){.kind = GT_FRAME_PYTHON,
                             .function = {name.data, size},
                             .file = {name.data + file_at, name.size - file_at}};
}
