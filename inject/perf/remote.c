#include "inject/perf/remote.h"

#include <stdlib.h>

#include "inject/stacks/fork_gate.h"
#include "inject/stacks/libunwind.h"
#include "inject/stacks/modules.h"
#include "writer/base/process.h"

constexpr size_t BLOCK_SIZE = 1024; /* divides every page size */
constexpr size_t BLOCK_COUNT = 512;

static struct {
    typeof(unw_create_addr_space) *create_addr_space;
    typeof(unw_flush_cache) *flush_cache;
    typeof(unw_init_remote) *init_remote;
    typeof(unw_step) *step;
    typeof(unw_get_reg) *get_reg;
    typeof(unw_is_signal_frame) *is_signal_frame;
    /* Exported for accessors to use, but in no header. */
    int (*search_table)(unw_addr_space_t, unw_word_t ip, unw_dyn_info_t *, unw_proc_info_t *,
                        int need_unwind_info, void *context);
    bool loaded;
} library;

struct gt_remote {
    unw_addr_space_t space;

    /* The step under way. */
    struct gt_registers registers;
    gt_stack_source *read_stack;
    const void *stack_context;
    bool has_no_table;

    /* Copies of modules' memory. */
    uint64_t block_addresses[BLOCK_COUNT];
    uint8_t blocks[BLOCK_COUNT][BLOCK_SIZE];
};

void gt_remote_load(struct gt_session *session)
{
    const struct gt_symbol symbols[] = {
        GT_LIBUNWIND_SYMBOL(unw_create_addr_space, library.create_addr_space),
        GT_LIBUNWIND_SYMBOL(unw_flush_cache, library.flush_cache),
        GT_LIBUNWIND_SYMBOL(unw_init_remote, library.init_remote),
        GT_LIBUNWIND_SYMBOL(unw_step, library.step),
        GT_LIBUNWIND_SYMBOL(unw_get_reg, library.get_reg),
        GT_LIBUNWIND_SYMBOL(unw_is_signal_frame, library.is_signal_frame),
        GT_LIBUNWIND_SYMBOL(UNW_OBJ(dwarf_search_unwind_table), library.search_table),
    };
    library.loaded = gt_libunwind_load(session, GT_LIBUNWIND_REMOTE, symbols, GT_COUNT(symbols),
                                       "CPU samples have only their innermost frame");
}

static const uint8_t *module_block(struct gt_remote *self, uint64_t address)
{
    size_t slot = address / BLOCK_SIZE % BLOCK_COUNT;
    if (self->block_addresses[slot] != address) {
        /* Anything else, such as the rest of the stack, has changed since the sample. */
        if (!gt_module_at(address))
            return NULL;
        bool copied = gt_read_own_memory(address, self->blocks[slot], BLOCK_SIZE) == BLOCK_SIZE;
        self->block_addresses[slot] = copied ? address : 0;
    }
    return self->block_addresses[slot] ? self->blocks[slot] : NULL;
}

static bool read_module(struct gt_remote *self, uint64_t address, void *into, size_t size)
{
    for (size_t done = 0, piece; done < size; done += piece) {
        size_t offset = (address + done) % BLOCK_SIZE;
        const uint8_t *block = module_block(self, address + done - offset);
        if (!block)
            return false;
        piece = GT_MIN(size - done, BLOCK_SIZE - offset);
        memcpy((uint8_t *)into + done, block + offset, piece);
    }
    return true;
}

static int access_memory(unw_addr_space_t, unw_word_t address, unw_word_t *value, int writing,
                         void *context)
{
    struct gt_remote *self = context;
    bool found = !writing && (self->read_stack(self->stack_context, address, value) ||
                              read_module(self, address, value, sizeof(*value)));
    return found ? 0 : -UNW_EINVAL;
}

static int access_register(unw_addr_space_t, unw_regnum_t number, unw_word_t *value, int writing,
                           void *context)
{
    const struct gt_remote *self = context;
    if (writing || (unsigned)number > GT_IP)
        return -UNW_EBADREG;
    *value = self->registers.of[number];
    return 0;
}

static int search_module(struct gt_remote *self, unw_word_t ip, unw_proc_info_t *info,
                         int need_unwind_info)
{
    /* Version 1, a 4-byte pointer and count, and pairs of 4-byte offsets: all that linkers make. */
    constexpr uint32_t USUAL_FORM = 0x3b031b01;
    struct {
        uint32_t form, eh_frame, count;
    } header;
    const struct gt_module *module = gt_module_at(ip);
    if (!module || !module->eh_frame_header ||
        !read_module(self, module->eh_frame_header, &header, sizeof(header)) ||
        header.form != USUAL_FORM)
        return -UNW_ENOINFO;
    unw_dyn_info_t table = {.start_ip = module->start,
                            .end_ip = module->end,
                            .format = UNW_INFO_FORMAT_REMOTE_TABLE,
                            .u.rti = {.segbase = module->eh_frame_header,
                                      .table_len = header.count,
                                      .table_data = module->eh_frame_header + sizeof(header)}};
    return library.search_table(self->space, ip, &table, info, need_unwind_info, self);
}

static int find_procedure(unw_addr_space_t, unw_word_t ip, unw_proc_info_t *info,
                          int need_unwind_info, void *context)
{
    struct gt_remote *self = context;
    int result = search_module(self, ip, info, need_unwind_info);
    self->has_no_table = result < 0;
    return result;
}

static void release_procedure(unw_addr_space_t, unw_proc_info_t *, void *)
{
}

static int find_no_dynamic_code(unw_addr_space_t, unw_word_t *, void *)
{
    return -UNW_ENOINFO;
}

static int access_no_float_register(unw_addr_space_t, unw_regnum_t, unw_fpreg_t *, int, void *)
{
    return -UNW_EBADREG;
}

struct gt_remote *gt_remote_create(void)
{
    unw_accessors_t accessors = {.find_proc_info = find_procedure,
                                 .put_unwind_info = release_procedure,
                                 .get_dyn_info_list_addr = find_no_dynamic_code,
                                 .access_mem = access_memory,
                                 .access_reg = access_register,
                                 .access_fpreg = access_no_float_register};
    struct gt_remote *self = library.loaded ? calloc(1, sizeof(*self)) : NULL;
    if (!self)
        return NULL;
    self->space = library.create_addr_space(&accessors, 0);
    if (self->space)
        return self;
    free(self);
    return NULL;
}

void gt_remote_forget(struct gt_remote *self)
{
    memset(self->block_addresses, 0, sizeof(self->block_addresses));
    library.flush_cache(self->space, 0, 0);
}

static enum gt_step_result step(struct gt_remote *self, struct gt_registers *caller)
{
    unw_cursor_t cursor;
    int result = library.init_remote(&cursor, self->space, self) < 0 ? -1 : library.step(&cursor);
    if (result <= 0)
        return result < 0 || self->has_no_table ? GT_STEP_FAILED : GT_STEP_OUTERMOST;
    for (unsigned number = 0; number <= GT_IP; number++) {
        unw_word_t value;
        if (!library.get_reg(&cursor, (int)number, &value))
            caller->of[number] = value;
    }
    if (self->has_no_table)
        return GT_STEP_GUESSED;
    return library.is_signal_frame(&cursor) > 0 ? GT_STEP_INTERRUPTED : GT_STEP_RETURNED;
}

enum gt_step_result gt_remote_step(struct gt_remote *self, struct gt_registers *registers,
                                   gt_stack_source *read_stack, const void *context)
{
    self->registers = *registers;
    self->read_stack = read_stack;
    self->stack_context = context;
    self->has_no_table = false;
    /* A forked child would inherit libunwind's locks held. */
    gt_fork_gate_enter();
    enum gt_step_result result = step(self, registers);
    gt_fork_gate_leave();
    return result;
}
