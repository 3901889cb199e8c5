#include "inject/perf/unwinder.h"

#include <asm/perf_regs.h>
#include <libunwind.h>
#include <stdlib.h>
#include <sys/uio.h>
#include <unistd.h>

#include "inject/perf/event.h"
#include "inject/stacks/fork_gate.h"
#include "inject/stacks/libunwind.h"
#include "inject/stacks/modules.h"

constexpr size_t BLOCK_SIZE = 1024; /* divides every page size */
constexpr size_t BLOCK_COUNT = 512;
constexpr size_t CACHED_RULES = 4096;

#ifdef __aarch64__
constexpr unsigned PERF_IP = PERF_REG_ARM64_PC;
constexpr unsigned PERF_SP = PERF_REG_ARM64_SP;

static int perf_register(unw_regnum_t number)
{
    return number <= UNW_AARCH64_PC ? number : -1;
}
#else
constexpr unsigned PERF_IP = PERF_REG_X86_IP;
constexpr unsigned PERF_SP = PERF_REG_X86_SP;

static int perf_register(unw_regnum_t number)
{
    static const uint8_t in_dwarf_order[] = {
        PERF_REG_X86_AX,  PERF_REG_X86_DX,  PERF_REG_X86_CX,  PERF_REG_X86_BX,  PERF_REG_X86_SI,
        PERF_REG_X86_DI,  PERF_REG_X86_BP,  PERF_REG_X86_SP,  PERF_REG_X86_R8,  PERF_REG_X86_R9,
        PERF_REG_X86_R10, PERF_REG_X86_R11, PERF_REG_X86_R12, PERF_REG_X86_R13, PERF_REG_X86_R14,
        PERF_REG_X86_R15, PERF_REG_X86_IP};
    return (size_t)number < GT_COUNT(in_dwarf_order) ? in_dwarf_order[number] : -1;
}
#endif

static struct {
    typeof(unw_create_addr_space) *create_addr_space;
    typeof(unw_set_caching_policy) *set_caching_policy;
    typeof(unw_set_cache_size) *set_cache_size;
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

struct mapping {
    uint64_t start, size, time;
};

struct gt_remote_unwinder {
    unw_addr_space_t space; /* NULL without libunwind */
    pid_t thread_id;
    uint64_t departures;
    struct gt_bytes mappings; /* struct mapping */

    const struct gt_perf_sample *sample;
    bool guessed; /* the last step had no unwind table to go by */

    /* Copies of modules' memory. */
    uint64_t block_addresses[BLOCK_COUNT];
    uint8_t blocks[BLOCK_COUNT][BLOCK_SIZE];
};

void gt_remote_unwinder_load(struct gt_session *session)
{
    const struct gt_symbol symbols[] = {
        GT_LIBUNWIND_SYMBOL(unw_create_addr_space, library.create_addr_space),
        GT_LIBUNWIND_SYMBOL(unw_set_caching_policy, library.set_caching_policy),
        GT_LIBUNWIND_SYMBOL(unw_set_cache_size, library.set_cache_size),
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

static uint64_t sampled_register(const struct gt_perf_sample *sample, unsigned number)
{
    uint64_t those_before = GT_CPU_REGISTER_MASK & (((uint64_t)1 << number) - 1);
    return gt_perf_word(sample->user_registers.values, (size_t)__builtin_popcountll(those_before));
}

/* Through the kernel, which reports an unmapped address where a plain read would crash. */
static const uint8_t *module_block(struct gt_remote_unwinder *self, uint64_t address)
{
    size_t slot = address / BLOCK_SIZE % BLOCK_COUNT;
    struct iovec local = {self->blocks[slot], BLOCK_SIZE}, remote = {(void *)address, BLOCK_SIZE};
    if (self->block_addresses[slot] != address) {
        /* Anything else, such as the rest of the stack, has changed since the sample. */
        if (!gt_module_at(address))
            return NULL;
        bool copied = process_vm_readv(self->thread_id, &local, 1, &remote, 1, 0) == BLOCK_SIZE;
        self->block_addresses[slot] = copied ? address : 0;
    }
    return self->block_addresses[slot] ? self->blocks[slot] : NULL;
}

static bool read_module(struct gt_remote_unwinder *self, uint64_t address, void *into, size_t size)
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
    struct gt_remote_unwinder *self = context;
    struct gt_view stack = self->sample->user_stack;
    uint64_t offset = address - sampled_register(self->sample, PERF_SP);
    if (writing)
        return -UNW_EINVAL;
    if (offset < stack.size && stack.size - offset >= sizeof(*value)) {
        *value = gt_load(stack.data + offset, sizeof(*value));
        return 0;
    }
    return read_module(self, address, value, sizeof(*value)) ? 0 : -UNW_EINVAL;
}

static int access_register(unw_addr_space_t, unw_regnum_t number, unw_word_t *value, int writing,
                           void *context)
{
    const struct gt_remote_unwinder *self = context;
    if (writing || perf_register(number) < 0)
        return -UNW_EBADREG;
    *value = sampled_register(self->sample, (unsigned)perf_register(number));
    return 0;
}

static int search_module(struct gt_remote_unwinder *self, unw_word_t ip, unw_proc_info_t *info,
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
    struct gt_remote_unwinder *self = context;
    int result = search_module(self, ip, info, need_unwind_info);
    self->guessed = result < 0;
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

struct gt_remote_unwinder *gt_remote_unwinder_create(void)
{
    unw_accessors_t accessors = {.find_proc_info = find_procedure,
                                 .put_unwind_info = release_procedure,
                                 .get_dyn_info_list_addr = find_no_dynamic_code,
                                 .access_mem = access_memory,
                                 .access_reg = access_register,
                                 .access_fpreg = access_no_float_register};
    struct gt_remote_unwinder *self = calloc(1, sizeof(*self));
    if (!self || !library.loaded)
        return self;
    self->thread_id = gettid();
    gt_fork_gate_enter();
    self->space = library.create_addr_space(&accessors, 0);
    if (self->space) {
        library.set_caching_policy(self->space, UNW_CACHE_GLOBAL);
        library.set_cache_size(self->space, CACHED_RULES, 0);
    }
    gt_fork_gate_leave();
    return self;
}

void gt_remote_unwinder_refresh(struct gt_remote_unwinder *self)
{
    uint64_t departures = gt_modules_refresh();
    gt_bytes_clear(&self->mappings);
    if (departures != self->departures && self->space) {
        memset(self->block_addresses, 0, sizeof(self->block_addresses));
        library.flush_cache(self->space, 0, 0);
    }
    self->departures = departures;
}

void gt_remote_unwinder_note_mapping(struct gt_remote_unwinder *self, uint64_t start, uint64_t size,
                              uint64_t time)
{
    gt_bytes_put(&self->mappings, &(struct mapping){start, size, time}, sizeof(struct mapping));
}

static bool was_replaced(const struct gt_remote_unwinder *self, uint64_t address)
{
    const struct mapping *mappings = GT_ITEMS(&self->mappings, struct mapping);
    for (size_t i = 0; i < GT_ITEM_COUNT(&self->mappings, struct mapping); i++)
        if (address - mappings[i].start < mappings[i].size && mappings[i].time > self->sample->time)
            return true;
    return false;
}

/* False if the code there has gone, and other code must not take the blame. */
static bool put_frame(const struct gt_remote_unwinder *self, struct gt_stack_writer *stack,
                      uint64_t address)
{
    bool replaced = was_replaced(self, address);
    struct gt_frame frame =
        replaced ? (struct gt_frame){.address = address} : gt_native_frame(address);
    gt_stack_put(stack, &frame);
    return !replaced;
}

/* True if it reaches the frame that its table declares to be the outermost. Where there is no
 * table, libunwind follows the frame pointer, and only that ending proves it right. */
static bool put_callers(struct gt_remote_unwinder *self, struct gt_stack_writer *stack)
{
    unw_cursor_t cursor;
    size_t proven_size = SIZE_MAX;
    if (library.init_remote(&cursor, self->space, self) < 0)
        return false;
    while (stack->frames < GT_MAX_STACK_FRAMES) {
        unw_word_t ip;
        self->guessed = false;
        int result = library.step(&cursor);
        if (self->guessed)
            proven_size = GT_MIN(proven_size, stack->out->size);
        if (!result && !self->guessed)
            return true;
        if (result <= 0 || library.get_reg(&cursor, UNW_REG_IP, &ip) < 0 ||
            !put_frame(self, stack, library.is_signal_frame(&cursor) > 0 ? ip : ip - 1))
            break;
    }
    stack->out->size = GT_MIN(proven_size, stack->out->size);
    return false;
}

void gt_unwind_sample(struct gt_remote_unwinder *self, const struct gt_perf_sample *sample, struct gt_bytes *out)
{
    struct gt_stack_writer stack = gt_stack_begin(out);
    bool whole = false;
    self->sample = sample;
    if (sample->user_registers.abi == PERF_SAMPLE_REGS_ABI_64 &&
        put_frame(self, &stack, sampled_register(sample, PERF_IP)) && self->space) {
        /* A forked child would inherit libunwind's locks held. */
        gt_fork_gate_enter();
        whole = put_callers(self, &stack);
        gt_fork_gate_leave();
    }
    if (!whole)
        gt_stack_mark_cut(&stack);
}
