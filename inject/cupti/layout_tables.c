/* Written by tools/generate_layouts.py. Change layout_rules.py and run it again. */
#include "inject/cupti/layout_tables.h"

/* clang-format off */
#define F(name, offset, size, type, role) \
    name, offset, size, GT_TYPE_##type, GT_ROLE_##role

static const struct gt_word kind_list[] = {
    {1, "memcpy"},
    {2, "memset"},
    {3, "kernel"},
    {4, "driver"},
    {5, "runtime"},
    {6, "event"},
    {7, "metric"},
    {8, "device"},
    {9, "context"},
    {10, "concurrent_kernel"},
    {11, "name"},
    {12, "marker"},
    {13, "marker_data"},
    {14, "source_locator"},
    {15, "global_access"},
    {16, "branch"},
    {17, "overhead"},
    {18, "cdp_kernel"},
    {19, "preemption"},
    {20, "environment"},
    {21, "event_instance"},
    {22, "memcpy2"},
    {23, "metric_instance"},
    {24, "instruction_execution"},
    {25, "unified_memory_counter"},
    {26, "function"},
    {27, "module"},
    {28, "device_attribute"},
    {29, "shared_access"},
    {30, "pc_sampling"},
    {31, "pc_sampling_record_info"},
    {32, "instruction_correlation"},
    {33, "openacc_data"},
    {34, "openacc_launch"},
    {35, "openacc_other"},
    {36, "cuda_event"},
    {37, "stream"},
    {38, "synchronization"},
    {39, "external_correlation"},
    {40, "nvlink"},
    {41, "instantaneous_event"},
    {42, "instantaneous_event_instance"},
    {43, "instantaneous_metric"},
    {44, "instantaneous_metric_instance"},
    {45, "memory"},
    {46, "pcie"},
    {47, "openmp"},
    {48, "internal_launch_api"},
    {49, "memory2"},
    {50, "memory_pool"},
    {51, "graph_trace"},
    {52, "jit"},
    {53, "device_graph_trace"},
    {54, "mem_decompress"},
    {55, "confidential_compute_rotation"},
    {56, "graph_host_node"},
    {57, "compute_engine_ctx_switch"},
    {58, "host_launch"},
    {59, "green_context"},
};
const struct gt_words gt_cupti_kind_names = {kind_list, GT_COUNT(kind_list)};

static const struct gt_word memcpy_kind_list[] = {
    {0, "unknown"},
    {1, "htod"},
    {2, "dtoh"},
    {3, "htoa"},
    {4, "atoh"},
    {5, "atoa"},
    {6, "atod"},
    {7, "dtoa"},
    {8, "dtod"},
    {9, "htoh"},
    {10, "ptop"},
};
static const struct gt_words memcpy_kind_words = {memcpy_kind_list, GT_COUNT(memcpy_kind_list)};

static const struct gt_word memory_kind_list[] = {
    {0, "unknown"},
    {1, "pageable"},
    {2, "pinned"},
    {3, "device"},
    {4, "array"},
    {5, "managed"},
    {6, "device_static"},
    {7, "managed_static"},
};
static const struct gt_words memory_kind_words = {memory_kind_list, GT_COUNT(memory_kind_list)};

static const struct gt_word memcpy_flag_list[] = {
    {1, "async"},
};
static const struct gt_words memcpy_flag_words = {memcpy_flag_list, GT_COUNT(memcpy_flag_list)};

static const struct gt_word channel_type_list[] = {
    {0, "invalid"},
    {1, "compute"},
    {2, "async_memcpy"},
    {3, "decomp"},
};
static const struct gt_words channel_type_words = {channel_type_list, GT_COUNT(channel_type_list)};

static const struct gt_word memset_flag_list[] = {
    {1, "async"},
};
static const struct gt_words memset_flag_words = {memset_flag_list, GT_COUNT(memset_flag_list)};

static const struct gt_word func_cache_list[] = {
    {0, "none"},
    {1, "shared"},
    {2, "l1"},
    {3, "equal"},
};
static const struct gt_words func_cache_words = {func_cache_list, GT_COUNT(func_cache_list)};

static const struct gt_word sharedconfig_list[] = {
    {0, "default_bank_size"},
    {1, "four_byte_bank_size"},
    {2, "eight_byte_bank_size"},
};
static const struct gt_words sharedconfig_words = {sharedconfig_list, GT_COUNT(sharedconfig_list)};

static const struct gt_word partitioned_global_cache_config_list[] = {
    {0, "unknown"},
    {1, "not_supported"},
    {2, "off"},
    {3, "on"},
};
static const struct gt_words partitioned_global_cache_config_words = {partitioned_global_cache_config_list, GT_COUNT(partitioned_global_cache_config_list)};

static const struct gt_word launch_type_list[] = {
    {0, "regular"},
    {1, "cooperative_single_device"},
    {2, "cooperative_multi_device"},
    {3, "cbl_commandlist"},
};
static const struct gt_words launch_type_words = {launch_type_list, GT_COUNT(launch_type_list)};

static const struct gt_word func_shmem_limit_config_list[] = {
    {0, "default"},
    {1, "optin"},
};
static const struct gt_words func_shmem_limit_config_words = {func_shmem_limit_config_list, GT_COUNT(func_shmem_limit_config_list)};

static const struct gt_word cluster_scheduling_policy_list[] = {
    {0, "default"},
    {1, "spread"},
    {2, "load_balancing"},
    {3, "rubin_dsmem_locality"},
};
static const struct gt_words cluster_scheduling_policy_words = {cluster_scheduling_policy_list, GT_COUNT(cluster_scheduling_policy_list)};

static const struct gt_word device_flag_list[] = {
    {1, "concurrent_kernels"},
};
static const struct gt_words device_flag_words = {device_flag_list, GT_COUNT(device_flag_list)};

static const struct gt_word compute_api_kind_list[] = {
    {0, "unknown"},
    {1, "cuda"},
    {2, "cuda_mps"},
};
static const struct gt_words compute_api_kind_words = {compute_api_kind_list, GT_COUNT(compute_api_kind_list)};

static const struct gt_word stream_flag_list[] = {
    {0, "unknown"},
    {1, "default"},
    {2, "non_blocking"},
    {3, "null"},
};
static const struct gt_words stream_flag_words = {stream_flag_list, GT_COUNT(stream_flag_list)};

static const struct gt_word context_cig_mode_list[] = {
    {0, "none"},
    {1, "cig"},
    {2, "cig_fallback"},
};
static const struct gt_words context_cig_mode_words = {context_cig_mode_list, GT_COUNT(context_cig_mode_list)};

static const struct gt_field memcpy5_fields_18[] = {
    {F("copy_kind", 4, 1, ENUM, NONE), .words = &memcpy_kind_words},
    {F("src_kind", 5, 1, ENUM, NONE), .words = &memory_kind_words},
    {F("dst_kind", 6, 1, ENUM, NONE), .words = &memory_kind_words},
    {F("flags", 7, 1, FLAGS, NONE), .words = &memcpy_flag_words},
    {F("bytes", 8, 8, UINT, NONE)},
    {F("start", 16, 8, UINT, START)},
    {F("end", 24, 8, UINT, END)},
    {F("device_id", 32, 4, UINT, LANE)},
    {F("context_id", 36, 4, UINT, LANE)},
    {F("stream_id", 40, 4, UINT, LANE)},
    {F("correlation_id", 44, 4, UINT, CORRELATION)},
    {F("runtime_correlation_id", 48, 4, UINT, CORRELATION)},
    {F("reserved0", 56, 8, ADDRESS, RESERVED)},
    {F("graph_node_id", 64, 8, UINT, NONE)},
    {F("graph_id", 72, 4, UINT, NONE)},
    {F("channel_id", 76, 4, UINT, NONE)},
    {F("channel_type", 80, 4, ENUM, NONE), .words = &channel_type_words},
};

static const struct gt_field memset4_fields_18[] = {
    {F("value", 4, 4, UINT, NONE)},
    {F("bytes", 8, 8, UINT, NONE)},
    {F("start", 16, 8, UINT, START)},
    {F("end", 24, 8, UINT, END)},
    {F("device_id", 32, 4, UINT, LANE)},
    {F("context_id", 36, 4, UINT, LANE)},
    {F("stream_id", 40, 4, UINT, LANE)},
    {F("correlation_id", 44, 4, UINT, CORRELATION)},
    {F("flags", 48, 2, FLAGS, NONE), .words = &memset_flag_words},
    {F("memory_kind", 50, 2, ENUM, NONE), .words = &memory_kind_words},
    {F("reserved0", 56, 8, ADDRESS, RESERVED)},
    {F("graph_node_id", 64, 8, UINT, NONE)},
    {F("graph_id", 72, 4, UINT, NONE)},
    {F("channel_id", 76, 4, UINT, NONE)},
    {F("channel_type", 80, 4, ENUM, NONE), .words = &channel_type_words},
};

static const struct gt_field kernel9_fields_18[] = {
    {F("cache_config_requested", 4, 1, ENUM, NONE), .words = &func_cache_words, .shift = 0, .bits = 4},
    {F("cache_config_executed", 4, 1, ENUM, NONE), .words = &func_cache_words, .shift = 4, .bits = 4},
    {F("shared_memory_config", 5, 1, ENUM, NONE), .words = &sharedconfig_words},
    {F("registers_per_thread", 6, 2, UINT, NONE)},
    {F("partitioned_global_cache_requested", 8, 4, ENUM, NONE), .words = &partitioned_global_cache_config_words},
    {F("partitioned_global_cache_executed", 12, 4, ENUM, NONE), .words = &partitioned_global_cache_config_words},
    {F("start", 16, 8, UINT, START)},
    {F("end", 24, 8, UINT, END)},
    {F("completed", 32, 8, UINT, TIME)},
    {F("device_id", 40, 4, UINT, LANE)},
    {F("context_id", 44, 4, UINT, LANE)},
    {F("stream_id", 48, 4, UINT, LANE)},
    {F("grid_x", 52, 4, INT, NONE)},
    {F("grid_y", 56, 4, INT, NONE)},
    {F("grid_z", 60, 4, INT, NONE)},
    {F("block_x", 64, 4, INT, NONE)},
    {F("block_y", 68, 4, INT, NONE)},
    {F("block_z", 72, 4, INT, NONE)},
    {F("static_shared_memory", 76, 4, INT, NONE)},
    {F("dynamic_shared_memory", 80, 4, INT, NONE)},
    {F("local_memory_per_thread", 84, 4, UINT, NONE)},
    {F("local_memory_total", 88, 4, UINT, NONE)},
    {F("correlation_id", 92, 4, UINT, CORRELATION)},
    {F("grid_id", 96, 8, INT, COUNTER)},
    {F("name", 104, 8, STRING, NONE)},
    {F("reserved0", 112, 8, ADDRESS, RESERVED)},
    {F("queued", 120, 8, UINT, TIME)},
    {F("submitted", 128, 8, UINT, TIME)},
    {F("launch_type", 136, 1, ENUM, NONE), .words = &launch_type_words},
    {F("is_shared_memory_carveout_requested", 137, 1, UINT, NONE)},
    {F("shared_memory_carveout_requested", 138, 1, UINT, NONE)},
    {F("shared_memory_executed", 140, 4, UINT, NONE)},
    {F("graph_node_id", 144, 8, UINT, NONE)},
    {F("shmem_limit_config", 152, 4, ENUM, NONE), .words = &func_shmem_limit_config_words},
    {F("graph_id", 156, 4, UINT, NONE)},
    {F("access_policy_window", 160, 8, BLOB, NONE), .blob_size = 32},
    {F("channel_id", 168, 4, UINT, NONE)},
    {F("channel_type", 172, 4, ENUM, NONE), .words = &channel_type_words},
    {F("cluster_x", 176, 4, UINT, NONE)},
    {F("cluster_y", 180, 4, UINT, NONE)},
    {F("cluster_z", 184, 4, UINT, NONE)},
    {F("cluster_scheduling_policy", 188, 4, ENUM, NONE), .words = &cluster_scheduling_policy_words},
    {F("local_memory_total_v2", 192, 8, UINT, NONE)},
    {F("max_potential_cluster_size", 200, 4, UINT, NONE)},
    {F("max_active_clusters", 204, 4, UINT, NONE)},
};

static const struct gt_field api_fields_18[] = {
    {F("cbid", 4, 4, UINT, NONE)},
    {F("name", 4, 4, ENUM, NONE)},
    {F("start", 8, 8, UINT, START)},
    {F("end", 16, 8, UINT, END)},
    {F("process_id", 24, 4, UINT, NONE)},
    {F("thread_id", 28, 4, UINT, LANE)},
    {F("correlation_id", 32, 4, UINT, CORRELATION)},
    {F("return_value", 36, 4, UINT, NONE)},
};

static const struct gt_field device4_fields_18[] = {
    {F("flags", 4, 4, FLAGS, NONE), .words = &device_flag_words},
    {F("global_memory_bandwidth", 8, 8, UINT, NONE)},
    {F("global_memory_size", 16, 8, UINT, NONE)},
    {F("constant_memory_size", 24, 4, UINT, NONE)},
    {F("l2_cache_size", 28, 4, UINT, NONE)},
    {F("num_threads_per_warp", 32, 4, UINT, NONE)},
    {F("core_clock_rate", 36, 4, UINT, NONE)},
    {F("num_memcpy_engines", 40, 4, UINT, NONE)},
    {F("num_multiprocessors", 44, 4, UINT, NONE)},
    {F("max_ipc", 48, 4, UINT, NONE)},
    {F("max_warps_per_multiprocessor", 52, 4, UINT, NONE)},
    {F("max_blocks_per_multiprocessor", 56, 4, UINT, NONE)},
    {F("max_shared_memory_per_multiprocessor", 60, 4, UINT, NONE)},
    {F("max_registers_per_multiprocessor", 64, 4, UINT, NONE)},
    {F("max_registers_per_block", 68, 4, UINT, NONE)},
    {F("max_shared_memory_per_block", 72, 4, UINT, NONE)},
    {F("max_threads_per_block", 76, 4, UINT, NONE)},
    {F("max_block_dim_x", 80, 4, UINT, NONE)},
    {F("max_block_dim_y", 84, 4, UINT, NONE)},
    {F("max_block_dim_z", 88, 4, UINT, NONE)},
    {F("max_grid_dim_x", 92, 4, UINT, NONE)},
    {F("max_grid_dim_y", 96, 4, UINT, NONE)},
    {F("max_grid_dim_z", 100, 4, UINT, NONE)},
    {F("compute_capability_major", 104, 4, UINT, NONE)},
    {F("compute_capability_minor", 108, 4, UINT, NONE)},
    {F("id", 112, 4, UINT, NONE)},
    {F("ecc_enabled", 116, 4, UINT, NONE)},
    {F("uuid", 120, 1, BYTES, NONE), .count = 16},
    {F("name", 136, 8, STRING, NONE)},
    {F("is_cuda_visible", 144, 1, UINT, NONE)},
    {F("is_mig_enabled", 145, 1, UINT, NONE)},
    {F("gpu_instance_id", 152, 4, UINT, NONE)},
    {F("compute_instance_id", 156, 4, UINT, NONE)},
    {F("mig_uuid", 160, 1, BYTES, NONE), .count = 16},
};

static const struct gt_field context_fields_18[] = {
    {F("context_id", 4, 4, UINT, NONE)},
    {F("device_id", 8, 4, UINT, NONE)},
    {F("compute_api_kind", 12, 2, ENUM, NONE), .words = &compute_api_kind_words},
    {F("null_stream_id", 14, 2, UINT, NONE)},
};

static const struct gt_field memcpy_pto_p4_fields_18[] = {
    {F("copy_kind", 4, 1, ENUM, NONE), .words = &memcpy_kind_words},
    {F("src_kind", 5, 1, ENUM, NONE), .words = &memory_kind_words},
    {F("dst_kind", 6, 1, ENUM, NONE), .words = &memory_kind_words},
    {F("flags", 7, 1, FLAGS, NONE), .words = &memcpy_flag_words},
    {F("bytes", 8, 8, UINT, NONE)},
    {F("start", 16, 8, UINT, START)},
    {F("end", 24, 8, UINT, END)},
    {F("device_id", 32, 4, UINT, LANE)},
    {F("context_id", 36, 4, UINT, LANE)},
    {F("stream_id", 40, 4, UINT, LANE)},
    {F("src_device_id", 44, 4, UINT, NONE)},
    {F("src_context_id", 48, 4, UINT, NONE)},
    {F("dst_device_id", 52, 4, UINT, NONE)},
    {F("dst_context_id", 56, 4, UINT, NONE)},
    {F("correlation_id", 60, 4, UINT, CORRELATION)},
    {F("reserved0", 64, 8, ADDRESS, RESERVED)},
    {F("graph_node_id", 72, 8, UINT, NONE)},
    {F("graph_id", 80, 4, UINT, NONE)},
    {F("channel_id", 84, 4, UINT, NONE)},
    {F("channel_type", 88, 4, ENUM, NONE), .words = &channel_type_words},
};

static const struct gt_field stream_fields_18[] = {
    {F("context_id", 4, 4, UINT, NONE)},
    {F("stream_id", 8, 4, UINT, NONE)},
    {F("priority", 12, 4, INT, NONE)},
    {F("flag", 16, 4, ENUM, NONE), .words = &stream_flag_words},
    {F("correlation_id", 20, 4, UINT, CORRELATION)},
};

static const struct gt_field device5_fields_20[] = {
    {F("flags", 4, 4, FLAGS, NONE), .words = &device_flag_words},
    {F("global_memory_bandwidth", 8, 8, UINT, NONE)},
    {F("global_memory_size", 16, 8, UINT, NONE)},
    {F("constant_memory_size", 24, 4, UINT, NONE)},
    {F("l2_cache_size", 28, 4, UINT, NONE)},
    {F("num_threads_per_warp", 32, 4, UINT, NONE)},
    {F("core_clock_rate", 36, 4, UINT, NONE)},
    {F("num_memcpy_engines", 40, 4, UINT, NONE)},
    {F("num_multiprocessors", 44, 4, UINT, NONE)},
    {F("max_ipc", 48, 4, UINT, NONE)},
    {F("max_warps_per_multiprocessor", 52, 4, UINT, NONE)},
    {F("max_blocks_per_multiprocessor", 56, 4, UINT, NONE)},
    {F("max_shared_memory_per_multiprocessor", 60, 4, UINT, NONE)},
    {F("max_registers_per_multiprocessor", 64, 4, UINT, NONE)},
    {F("max_registers_per_block", 68, 4, UINT, NONE)},
    {F("max_shared_memory_per_block", 72, 4, UINT, NONE)},
    {F("max_threads_per_block", 76, 4, UINT, NONE)},
    {F("max_block_dim_x", 80, 4, UINT, NONE)},
    {F("max_block_dim_y", 84, 4, UINT, NONE)},
    {F("max_block_dim_z", 88, 4, UINT, NONE)},
    {F("max_grid_dim_x", 92, 4, UINT, NONE)},
    {F("max_grid_dim_y", 96, 4, UINT, NONE)},
    {F("max_grid_dim_z", 100, 4, UINT, NONE)},
    {F("compute_capability_major", 104, 4, UINT, NONE)},
    {F("compute_capability_minor", 108, 4, UINT, NONE)},
    {F("id", 112, 4, UINT, NONE)},
    {F("ecc_enabled", 116, 4, UINT, NONE)},
    {F("uuid", 120, 1, BYTES, NONE), .count = 16},
    {F("name", 136, 8, STRING, NONE)},
    {F("is_cuda_visible", 144, 1, UINT, NONE)},
    {F("is_mig_enabled", 145, 1, UINT, NONE)},
    {F("gpu_instance_id", 152, 4, UINT, NONE)},
    {F("compute_instance_id", 156, 4, UINT, NONE)},
    {F("mig_uuid", 160, 1, BYTES, NONE), .count = 16},
    {F("is_numa_node", 176, 4, UINT, NONE)},
    {F("numa_id", 180, 4, UINT, NONE)},
};

static const struct gt_field context2_fields_22[] = {
    {F("context_id", 4, 4, UINT, NONE)},
    {F("device_id", 8, 4, UINT, NONE)},
    {F("compute_api_kind", 12, 2, ENUM, NONE), .words = &compute_api_kind_words},
    {F("null_stream_id", 14, 2, UINT, NONE)},
    {F("parent_context_id", 16, 4, UINT, NONE)},
    {F("is_green_context", 20, 1, UINT, NONE)},
};

static const struct gt_field context3_fields_23[] = {
    {F("context_id", 4, 4, UINT, NONE)},
    {F("device_id", 8, 4, UINT, NONE)},
    {F("compute_api_kind", 12, 2, ENUM, NONE), .words = &compute_api_kind_words},
    {F("null_stream_id", 14, 2, UINT, NONE)},
    {F("parent_context_id", 16, 4, UINT, NONE)},
    {F("is_green_context", 20, 1, UINT, NONE)},
    {F("num_multiprocessors", 22, 2, UINT, NONE)},
    {F("cig_mode", 24, 4, ENUM, NONE), .words = &context_cig_mode_words},
};

static const struct gt_field memcpy6_fields_26[] = {
    {F("copy_kind", 4, 1, ENUM, NONE), .words = &memcpy_kind_words},
    {F("src_kind", 5, 1, ENUM, NONE), .words = &memory_kind_words},
    {F("dst_kind", 6, 1, ENUM, NONE), .words = &memory_kind_words},
    {F("flags", 7, 1, FLAGS, NONE), .words = &memcpy_flag_words},
    {F("bytes", 8, 8, UINT, NONE)},
    {F("start", 16, 8, UINT, START)},
    {F("end", 24, 8, UINT, END)},
    {F("device_id", 32, 4, UINT, LANE)},
    {F("context_id", 36, 4, UINT, LANE)},
    {F("stream_id", 40, 4, UINT, LANE)},
    {F("correlation_id", 44, 4, UINT, CORRELATION)},
    {F("runtime_correlation_id", 48, 4, UINT, CORRELATION)},
    {F("reserved0", 56, 8, ADDRESS, RESERVED)},
    {F("graph_node_id", 64, 8, UINT, NONE)},
    {F("graph_id", 72, 4, UINT, NONE)},
    {F("channel_id", 76, 4, UINT, NONE)},
    {F("channel_type", 80, 4, ENUM, NONE), .words = &channel_type_words},
    {F("copy_count", 88, 8, UINT, NONE)},
};

static const struct gt_field memcpy6_fields_130000[] = {
    {F("copy_kind", 4, 1, ENUM, NONE), .words = &memcpy_kind_words},
    {F("src_kind", 5, 1, ENUM, NONE), .words = &memory_kind_words},
    {F("dst_kind", 6, 1, ENUM, NONE), .words = &memory_kind_words},
    {F("flags", 7, 1, FLAGS, NONE), .words = &memcpy_flag_words},
    {F("bytes", 8, 8, UINT, NONE)},
    {F("start", 16, 8, UINT, START)},
    {F("end", 24, 8, UINT, END)},
    {F("device_id", 32, 4, UINT, LANE)},
    {F("context_id", 36, 4, UINT, LANE)},
    {F("stream_id", 40, 4, UINT, LANE)},
    {F("correlation_id", 44, 4, UINT, CORRELATION)},
    {F("runtime_correlation_id", 48, 4, UINT, CORRELATION)},
    {F("reserved0", 56, 8, ADDRESS, RESERVED)},
    {F("graph_node_id", 64, 8, UINT, NONE)},
    {F("graph_id", 72, 4, UINT, NONE)},
    {F("channel_id", 76, 4, UINT, NONE)},
    {F("channel_type", 80, 4, ENUM, NONE), .words = &channel_type_words},
    {F("is_device_launched", 84, 1, UINT, NONE)},
    {F("copy_count", 88, 8, UINT, NONE)},
};

static const struct gt_field memset4_fields_130000[] = {
    {F("value", 4, 4, UINT, NONE)},
    {F("bytes", 8, 8, UINT, NONE)},
    {F("start", 16, 8, UINT, START)},
    {F("end", 24, 8, UINT, END)},
    {F("device_id", 32, 4, UINT, LANE)},
    {F("context_id", 36, 4, UINT, LANE)},
    {F("stream_id", 40, 4, UINT, LANE)},
    {F("correlation_id", 44, 4, UINT, CORRELATION)},
    {F("flags", 48, 2, FLAGS, NONE), .words = &memset_flag_words},
    {F("memory_kind", 50, 2, ENUM, NONE), .words = &memory_kind_words},
    {F("reserved0", 56, 8, ADDRESS, RESERVED)},
    {F("graph_node_id", 64, 8, UINT, NONE)},
    {F("graph_id", 72, 4, UINT, NONE)},
    {F("channel_id", 76, 4, UINT, NONE)},
    {F("channel_type", 80, 4, ENUM, NONE), .words = &channel_type_words},
    {F("is_device_launched", 84, 1, UINT, NONE)},
};

static const struct gt_field kernel10_fields_130000[] = {
    {F("cache_config_requested", 4, 1, ENUM, NONE), .words = &func_cache_words, .shift = 0, .bits = 4},
    {F("cache_config_executed", 4, 1, ENUM, NONE), .words = &func_cache_words, .shift = 4, .bits = 4},
    {F("shared_memory_config", 5, 1, ENUM, NONE), .words = &sharedconfig_words},
    {F("registers_per_thread", 6, 2, UINT, NONE)},
    {F("partitioned_global_cache_requested", 8, 4, ENUM, NONE), .words = &partitioned_global_cache_config_words},
    {F("partitioned_global_cache_executed", 12, 4, ENUM, NONE), .words = &partitioned_global_cache_config_words},
    {F("start", 16, 8, UINT, START)},
    {F("end", 24, 8, UINT, END)},
    {F("completed", 32, 8, UINT, TIME)},
    {F("device_id", 40, 4, UINT, LANE)},
    {F("context_id", 44, 4, UINT, LANE)},
    {F("stream_id", 48, 4, UINT, LANE)},
    {F("grid_x", 52, 4, INT, NONE)},
    {F("grid_y", 56, 4, INT, NONE)},
    {F("grid_z", 60, 4, INT, NONE)},
    {F("block_x", 64, 4, INT, NONE)},
    {F("block_y", 68, 4, INT, NONE)},
    {F("block_z", 72, 4, INT, NONE)},
    {F("static_shared_memory", 76, 4, INT, NONE)},
    {F("dynamic_shared_memory", 80, 4, INT, NONE)},
    {F("local_memory_per_thread", 84, 4, UINT, NONE)},
    {F("local_memory_total", 88, 4, UINT, NONE)},
    {F("correlation_id", 92, 4, UINT, CORRELATION)},
    {F("grid_id", 96, 8, INT, COUNTER)},
    {F("name", 104, 8, STRING, NONE)},
    {F("reserved0", 112, 8, ADDRESS, RESERVED)},
    {F("queued", 120, 8, UINT, TIME)},
    {F("submitted", 128, 8, UINT, TIME)},
    {F("launch_type", 136, 1, ENUM, NONE), .words = &launch_type_words},
    {F("is_shared_memory_carveout_requested", 137, 1, UINT, NONE)},
    {F("shared_memory_carveout_requested", 138, 1, UINT, NONE)},
    {F("shared_memory_executed", 140, 4, UINT, NONE)},
    {F("graph_node_id", 144, 8, UINT, NONE)},
    {F("shmem_limit_config", 152, 4, ENUM, NONE), .words = &func_shmem_limit_config_words},
    {F("graph_id", 156, 4, UINT, NONE)},
    {F("access_policy_window", 160, 8, BLOB, NONE), .blob_size = 32},
    {F("channel_id", 168, 4, UINT, NONE)},
    {F("channel_type", 172, 4, ENUM, NONE), .words = &channel_type_words},
    {F("cluster_x", 176, 4, UINT, NONE)},
    {F("cluster_y", 180, 4, UINT, NONE)},
    {F("cluster_z", 184, 4, UINT, NONE)},
    {F("cluster_scheduling_policy", 188, 4, ENUM, NONE), .words = &cluster_scheduling_policy_words},
    {F("local_memory_total_v2", 192, 8, UINT, NONE)},
    {F("max_potential_cluster_size", 200, 4, UINT, NONE)},
    {F("max_active_clusters", 204, 4, UINT, NONE)},
    {F("is_device_launched", 208, 1, UINT, NONE)},
};

static const struct gt_field device5_fields_130000[] = {
    {F("flags", 4, 4, FLAGS, NONE), .words = &device_flag_words},
    {F("global_memory_bandwidth", 8, 8, UINT, NONE)},
    {F("global_memory_size", 16, 8, UINT, NONE)},
    {F("constant_memory_size", 24, 4, UINT, NONE)},
    {F("l2_cache_size", 28, 4, UINT, NONE)},
    {F("num_threads_per_warp", 32, 4, UINT, NONE)},
    {F("core_clock_rate", 36, 4, UINT, NONE)},
    {F("num_memcpy_engines", 40, 4, UINT, NONE)},
    {F("num_multiprocessors", 44, 4, UINT, NONE)},
    {F("max_ipc", 48, 4, UINT, NONE)},
    {F("max_warps_per_multiprocessor", 52, 4, UINT, NONE)},
    {F("max_blocks_per_multiprocessor", 56, 4, UINT, NONE)},
    {F("max_shared_memory_per_multiprocessor", 60, 4, UINT, NONE)},
    {F("max_registers_per_multiprocessor", 64, 4, UINT, NONE)},
    {F("max_registers_per_block", 68, 4, UINT, NONE)},
    {F("max_shared_memory_per_block", 72, 4, UINT, NONE)},
    {F("max_threads_per_block", 76, 4, UINT, NONE)},
    {F("max_block_dim_x", 80, 4, UINT, NONE)},
    {F("max_block_dim_y", 84, 4, UINT, NONE)},
    {F("max_block_dim_z", 88, 4, UINT, NONE)},
    {F("max_grid_dim_x", 92, 4, UINT, NONE)},
    {F("max_grid_dim_y", 96, 4, UINT, NONE)},
    {F("max_grid_dim_z", 100, 4, UINT, NONE)},
    {F("compute_capability_major", 104, 4, UINT, NONE)},
    {F("compute_capability_minor", 108, 4, UINT, NONE)},
    {F("id", 112, 4, UINT, NONE)},
    {F("ecc_enabled", 116, 4, UINT, NONE)},
    {F("uuid", 120, 1, BYTES, NONE), .count = 16},
    {F("name", 136, 8, STRING, NONE), .owned = true},
    {F("is_cuda_visible", 144, 1, UINT, NONE)},
    {F("is_mig_enabled", 145, 1, UINT, NONE)},
    {F("gpu_instance_id", 152, 4, UINT, NONE)},
    {F("compute_instance_id", 156, 4, UINT, NONE)},
    {F("mig_uuid", 160, 1, BYTES, NONE), .count = 16},
    {F("is_numa_node", 176, 4, UINT, NONE)},
    {F("numa_id", 180, 4, UINT, NONE)},
};

static const struct gt_field kernel11_fields_130100[] = {
    {F("cache_config_requested", 4, 1, ENUM, NONE), .words = &func_cache_words, .shift = 0, .bits = 4},
    {F("cache_config_executed", 4, 1, ENUM, NONE), .words = &func_cache_words, .shift = 4, .bits = 4},
    {F("shared_memory_config", 5, 1, ENUM, NONE), .words = &sharedconfig_words},
    {F("registers_per_thread", 6, 2, UINT, NONE)},
    {F("partitioned_global_cache_requested", 8, 4, ENUM, NONE), .words = &partitioned_global_cache_config_words},
    {F("partitioned_global_cache_executed", 12, 4, ENUM, NONE), .words = &partitioned_global_cache_config_words},
    {F("start", 16, 8, UINT, START)},
    {F("end", 24, 8, UINT, END)},
    {F("completed", 32, 8, UINT, TIME)},
    {F("device_id", 40, 4, UINT, LANE)},
    {F("context_id", 44, 4, UINT, LANE)},
    {F("stream_id", 48, 4, UINT, LANE)},
    {F("grid_x", 52, 4, INT, NONE)},
    {F("grid_y", 56, 4, INT, NONE)},
    {F("grid_z", 60, 4, INT, NONE)},
    {F("block_x", 64, 4, INT, NONE)},
    {F("block_y", 68, 4, INT, NONE)},
    {F("block_z", 72, 4, INT, NONE)},
    {F("static_shared_memory", 76, 4, INT, NONE)},
    {F("dynamic_shared_memory", 80, 4, INT, NONE)},
    {F("local_memory_per_thread", 84, 4, UINT, NONE)},
    {F("local_memory_total", 88, 4, UINT, NONE)},
    {F("correlation_id", 92, 4, UINT, CORRELATION)},
    {F("grid_id", 96, 8, INT, COUNTER)},
    {F("name", 104, 8, STRING, NONE)},
    {F("reserved0", 112, 8, ADDRESS, RESERVED)},
    {F("queued", 120, 8, UINT, TIME)},
    {F("submitted", 128, 8, UINT, TIME)},
    {F("launch_type", 136, 1, ENUM, NONE), .words = &launch_type_words},
    {F("is_shared_memory_carveout_requested", 137, 1, UINT, NONE)},
    {F("shared_memory_carveout_requested", 138, 1, UINT, NONE)},
    {F("shared_memory_executed", 140, 4, UINT, NONE)},
    {F("graph_node_id", 144, 8, UINT, NONE)},
    {F("shmem_limit_config", 152, 4, ENUM, NONE), .words = &func_shmem_limit_config_words},
    {F("graph_id", 156, 4, UINT, NONE)},
    {F("access_policy_window", 160, 8, BLOB, NONE), .blob_size = 32},
    {F("channel_id", 168, 4, UINT, NONE)},
    {F("channel_type", 172, 4, ENUM, NONE), .words = &channel_type_words},
    {F("cluster_x", 176, 4, UINT, NONE)},
    {F("cluster_y", 180, 4, UINT, NONE)},
    {F("cluster_z", 184, 4, UINT, NONE)},
    {F("cluster_scheduling_policy", 188, 4, ENUM, NONE), .words = &cluster_scheduling_policy_words},
    {F("local_memory_total_v2", 192, 8, UINT, NONE)},
    {F("max_potential_cluster_size", 200, 4, UINT, NONE)},
    {F("max_active_clusters", 204, 4, UINT, NONE)},
    {F("is_device_launched", 208, 1, UINT, NONE)},
    {F("priority", 216, 4, INT, NONE)},
};

static const struct gt_field context4_fields_130100[] = {
    {F("context_id", 4, 4, UINT, NONE)},
    {F("device_id", 8, 4, UINT, NONE)},
    {F("compute_api_kind", 12, 2, ENUM, NONE), .words = &compute_api_kind_words},
    {F("null_stream_id", 14, 2, UINT, NONE)},
    {F("parent_context_id", 16, 4, UINT, NONE)},
    {F("is_green_context", 20, 1, UINT, NONE)},
    {F("num_multiprocessors", 22, 2, UINT, NONE)},
    {F("cig_mode", 24, 4, ENUM, NONE), .words = &context_cig_mode_words},
    {F("process_id", 32, 8, UINT, NONE)},
};

static const struct gt_field device6_fields_130200[] = {
    {F("flags", 4, 4, FLAGS, NONE), .words = &device_flag_words},
    {F("global_memory_bandwidth", 8, 8, UINT, NONE)},
    {F("global_memory_size", 16, 8, UINT, NONE)},
    {F("constant_memory_size", 24, 4, UINT, NONE)},
    {F("l2_cache_size", 28, 4, UINT, NONE)},
    {F("num_threads_per_warp", 32, 4, UINT, NONE)},
    {F("core_clock_rate", 36, 4, UINT, NONE)},
    {F("num_memcpy_engines", 40, 4, UINT, NONE)},
    {F("num_multiprocessors", 44, 4, UINT, NONE)},
    {F("max_ipc", 48, 4, UINT, NONE)},
    {F("max_warps_per_multiprocessor", 52, 4, UINT, NONE)},
    {F("max_blocks_per_multiprocessor", 56, 4, UINT, NONE)},
    {F("max_shared_memory_per_multiprocessor", 60, 4, UINT, NONE)},
    {F("max_registers_per_multiprocessor", 64, 4, UINT, NONE)},
    {F("max_registers_per_block", 68, 4, UINT, NONE)},
    {F("max_shared_memory_per_block", 72, 4, UINT, NONE)},
    {F("max_threads_per_block", 76, 4, UINT, NONE)},
    {F("max_block_dim_x", 80, 4, UINT, NONE)},
    {F("max_block_dim_y", 84, 4, UINT, NONE)},
    {F("max_block_dim_z", 88, 4, UINT, NONE)},
    {F("max_grid_dim_x", 92, 4, UINT, NONE)},
    {F("max_grid_dim_y", 96, 4, UINT, NONE)},
    {F("max_grid_dim_z", 100, 4, UINT, NONE)},
    {F("compute_capability_major", 104, 4, UINT, NONE)},
    {F("compute_capability_minor", 108, 4, UINT, NONE)},
    {F("id", 112, 4, UINT, NONE)},
    {F("ecc_enabled", 116, 4, UINT, NONE)},
    {F("uuid", 120, 1, BYTES, NONE), .count = 16},
    {F("name", 136, 8, STRING, NONE), .owned = true},
    {F("is_cuda_visible", 144, 1, UINT, NONE)},
    {F("is_mig_enabled", 145, 1, UINT, NONE)},
    {F("gpu_instance_id", 152, 4, UINT, NONE)},
    {F("compute_instance_id", 156, 4, UINT, NONE)},
    {F("mig_uuid", 160, 1, BYTES, NONE), .count = 16},
    {F("is_numa_node", 176, 4, UINT, NONE)},
    {F("numa_id", 180, 4, UINT, NONE)},
    {F("num_tpcs", 184, 4, UINT, NONE)},
};

static const struct gt_field kernel12_fields_130300[] = {
    {F("cache_config_requested", 4, 1, ENUM, NONE), .words = &func_cache_words, .shift = 0, .bits = 4},
    {F("cache_config_executed", 4, 1, ENUM, NONE), .words = &func_cache_words, .shift = 4, .bits = 4},
    {F("shared_memory_config", 5, 1, ENUM, NONE), .words = &sharedconfig_words},
    {F("registers_per_thread", 6, 2, UINT, NONE)},
    {F("partitioned_global_cache_requested", 8, 4, ENUM, NONE), .words = &partitioned_global_cache_config_words},
    {F("partitioned_global_cache_executed", 12, 4, ENUM, NONE), .words = &partitioned_global_cache_config_words},
    {F("start", 16, 8, UINT, START)},
    {F("end", 24, 8, UINT, END)},
    {F("completed", 32, 8, UINT, TIME)},
    {F("device_id", 40, 4, UINT, LANE)},
    {F("context_id", 44, 4, UINT, LANE)},
    {F("stream_id", 48, 4, UINT, LANE)},
    {F("grid_x", 52, 4, INT, NONE)},
    {F("grid_y", 56, 4, INT, NONE)},
    {F("grid_z", 60, 4, INT, NONE)},
    {F("block_x", 64, 4, INT, NONE)},
    {F("block_y", 68, 4, INT, NONE)},
    {F("block_z", 72, 4, INT, NONE)},
    {F("static_shared_memory", 76, 4, INT, NONE)},
    {F("dynamic_shared_memory", 80, 4, INT, NONE)},
    {F("local_memory_per_thread", 84, 4, UINT, NONE)},
    {F("local_memory_total", 88, 4, UINT, NONE)},
    {F("correlation_id", 92, 4, UINT, CORRELATION)},
    {F("grid_id", 96, 8, INT, COUNTER)},
    {F("name", 104, 8, STRING, NONE)},
    {F("reserved0", 112, 8, ADDRESS, RESERVED)},
    {F("queued", 120, 8, UINT, TIME)},
    {F("submitted", 128, 8, UINT, TIME)},
    {F("launch_type", 136, 1, ENUM, NONE), .words = &launch_type_words},
    {F("is_shared_memory_carveout_requested", 137, 1, UINT, NONE)},
    {F("shared_memory_carveout_requested", 138, 1, UINT, NONE)},
    {F("shared_memory_executed", 140, 4, UINT, NONE)},
    {F("graph_node_id", 144, 8, UINT, NONE)},
    {F("shmem_limit_config", 152, 4, ENUM, NONE), .words = &func_shmem_limit_config_words},
    {F("graph_id", 156, 4, UINT, NONE)},
    {F("access_policy_window", 160, 8, BLOB, NONE), .blob_size = 32},
    {F("channel_id", 168, 4, UINT, NONE)},
    {F("channel_type", 172, 4, ENUM, NONE), .words = &channel_type_words},
    {F("cluster_x", 176, 4, UINT, NONE)},
    {F("cluster_y", 180, 4, UINT, NONE)},
    {F("cluster_z", 184, 4, UINT, NONE)},
    {F("cluster_scheduling_policy", 188, 4, ENUM, NONE), .words = &cluster_scheduling_policy_words},
    {F("local_memory_total_v2", 192, 8, UINT, NONE)},
    {F("max_potential_cluster_size", 200, 4, UINT, NONE)},
    {F("max_active_clusters", 204, 4, UINT, NONE)},
    {F("is_device_launched", 208, 1, UINT, NONE)},
    {F("priority", 216, 4, INT, NONE)},
    {F("execution_model", 224, 4, UINT, NONE)},
};

static const struct gt_field memcpy7_fields_130400[] = {
    {F("copy_kind", 4, 1, ENUM, NONE), .words = &memcpy_kind_words},
    {F("src_kind", 5, 1, ENUM, NONE), .words = &memory_kind_words},
    {F("dst_kind", 6, 1, ENUM, NONE), .words = &memory_kind_words},
    {F("flags", 7, 1, FLAGS, NONE), .words = &memcpy_flag_words},
    {F("bytes", 8, 8, UINT, NONE)},
    {F("start", 16, 8, UINT, START)},
    {F("end", 24, 8, UINT, END)},
    {F("device_id", 32, 4, UINT, LANE)},
    {F("context_id", 36, 4, UINT, LANE)},
    {F("stream_id", 40, 4, UINT, LANE)},
    {F("correlation_id", 44, 4, UINT, CORRELATION)},
    {F("runtime_correlation_id", 48, 4, UINT, CORRELATION)},
    {F("reserved0", 56, 8, ADDRESS, RESERVED)},
    {F("graph_node_id", 64, 8, UINT, NONE)},
    {F("graph_id", 72, 4, UINT, NONE)},
    {F("channel_id", 76, 4, UINT, NONE)},
    {F("channel_type", 80, 4, ENUM, NONE), .words = &channel_type_words},
    {F("is_device_launched", 84, 1, UINT, NONE)},
    {F("copy_count", 88, 8, UINT, NONE)},
    {F("source_graph_id", 96, 4, UINT, NONE)},
    {F("source_graph_node_id", 104, 8, UINT, NONE)},
};

static const struct gt_field memset5_fields_130400[] = {
    {F("value", 4, 4, UINT, NONE)},
    {F("bytes", 8, 8, UINT, NONE)},
    {F("start", 16, 8, UINT, START)},
    {F("end", 24, 8, UINT, END)},
    {F("device_id", 32, 4, UINT, LANE)},
    {F("context_id", 36, 4, UINT, LANE)},
    {F("stream_id", 40, 4, UINT, LANE)},
    {F("correlation_id", 44, 4, UINT, CORRELATION)},
    {F("flags", 48, 2, FLAGS, NONE), .words = &memset_flag_words},
    {F("memory_kind", 50, 2, ENUM, NONE), .words = &memory_kind_words},
    {F("reserved0", 56, 8, ADDRESS, RESERVED)},
    {F("graph_node_id", 64, 8, UINT, NONE)},
    {F("graph_id", 72, 4, UINT, NONE)},
    {F("channel_id", 76, 4, UINT, NONE)},
    {F("channel_type", 80, 4, ENUM, NONE), .words = &channel_type_words},
    {F("is_device_launched", 84, 1, UINT, NONE)},
    {F("source_graph_id", 88, 4, UINT, NONE)},
    {F("source_graph_node_id", 96, 8, UINT, NONE)},
};

static const struct gt_field kernel13_fields_130400[] = {
    {F("cache_config_requested", 4, 1, ENUM, NONE), .words = &func_cache_words, .shift = 0, .bits = 4},
    {F("cache_config_executed", 4, 1, ENUM, NONE), .words = &func_cache_words, .shift = 4, .bits = 4},
    {F("shared_memory_config", 5, 1, ENUM, NONE), .words = &sharedconfig_words},
    {F("registers_per_thread", 6, 2, UINT, NONE)},
    {F("partitioned_global_cache_requested", 8, 4, ENUM, NONE), .words = &partitioned_global_cache_config_words},
    {F("partitioned_global_cache_executed", 12, 4, ENUM, NONE), .words = &partitioned_global_cache_config_words},
    {F("start", 16, 8, UINT, START)},
    {F("end", 24, 8, UINT, END)},
    {F("completed", 32, 8, UINT, TIME)},
    {F("device_id", 40, 4, UINT, LANE)},
    {F("context_id", 44, 4, UINT, LANE)},
    {F("stream_id", 48, 4, UINT, LANE)},
    {F("grid_x", 52, 4, INT, NONE)},
    {F("grid_y", 56, 4, INT, NONE)},
    {F("grid_z", 60, 4, INT, NONE)},
    {F("block_x", 64, 4, INT, NONE)},
    {F("block_y", 68, 4, INT, NONE)},
    {F("block_z", 72, 4, INT, NONE)},
    {F("static_shared_memory", 76, 4, INT, NONE)},
    {F("dynamic_shared_memory", 80, 4, INT, NONE)},
    {F("local_memory_per_thread", 84, 4, UINT, NONE)},
    {F("local_memory_total", 88, 4, UINT, NONE)},
    {F("correlation_id", 92, 4, UINT, CORRELATION)},
    {F("grid_id", 96, 8, INT, COUNTER)},
    {F("name", 104, 8, STRING, NONE)},
    {F("reserved0", 112, 8, ADDRESS, RESERVED)},
    {F("queued", 120, 8, UINT, TIME)},
    {F("submitted", 128, 8, UINT, TIME)},
    {F("launch_type", 136, 1, ENUM, NONE), .words = &launch_type_words},
    {F("is_shared_memory_carveout_requested", 137, 1, UINT, NONE)},
    {F("shared_memory_carveout_requested", 138, 1, UINT, NONE)},
    {F("shared_memory_executed", 140, 4, UINT, NONE)},
    {F("graph_node_id", 144, 8, UINT, NONE)},
    {F("shmem_limit_config", 152, 4, ENUM, NONE), .words = &func_shmem_limit_config_words},
    {F("graph_id", 156, 4, UINT, NONE)},
    {F("access_policy_window", 160, 8, BLOB, NONE), .blob_size = 32},
    {F("channel_id", 168, 4, UINT, NONE)},
    {F("channel_type", 172, 4, ENUM, NONE), .words = &channel_type_words},
    {F("cluster_x", 176, 4, UINT, NONE)},
    {F("cluster_y", 180, 4, UINT, NONE)},
    {F("cluster_z", 184, 4, UINT, NONE)},
    {F("cluster_scheduling_policy", 188, 4, ENUM, NONE), .words = &cluster_scheduling_policy_words},
    {F("local_memory_total_v2", 192, 8, UINT, NONE)},
    {F("max_potential_cluster_size", 200, 4, UINT, NONE)},
    {F("max_active_clusters", 204, 4, UINT, NONE)},
    {F("is_device_launched", 208, 1, UINT, NONE)},
    {F("priority", 216, 4, INT, NONE)},
    {F("execution_model", 224, 4, UINT, NONE)},
    {F("source_graph_id", 232, 4, UINT, NONE)},
    {F("source_graph_node_id", 240, 8, UINT, NONE)},
};

static const struct gt_field memcpy_pto_p5_fields_130501[] = {
    {F("copy_kind", 4, 1, ENUM, NONE), .words = &memcpy_kind_words},
    {F("src_kind", 5, 1, ENUM, NONE), .words = &memory_kind_words},
    {F("dst_kind", 6, 1, ENUM, NONE), .words = &memory_kind_words},
    {F("flags", 7, 1, FLAGS, NONE), .words = &memcpy_flag_words},
    {F("bytes", 8, 8, UINT, NONE)},
    {F("start", 16, 8, UINT, START)},
    {F("end", 24, 8, UINT, END)},
    {F("device_id", 32, 4, UINT, LANE)},
    {F("context_id", 36, 4, UINT, LANE)},
    {F("stream_id", 40, 4, UINT, LANE)},
    {F("src_device_id", 44, 4, UINT, NONE)},
    {F("src_context_id", 48, 4, UINT, NONE)},
    {F("dst_device_id", 52, 4, UINT, NONE)},
    {F("dst_context_id", 56, 4, UINT, NONE)},
    {F("correlation_id", 60, 4, UINT, CORRELATION)},
    {F("reserved0", 64, 8, ADDRESS, RESERVED)},
    {F("graph_node_id", 72, 8, UINT, NONE)},
    {F("graph_id", 80, 4, UINT, NONE)},
    {F("channel_id", 84, 4, UINT, NONE)},
    {F("channel_type", 88, 4, ENUM, NONE), .words = &channel_type_words},
    {F("source_graph_id", 96, 4, UINT, NONE)},
    {F("source_graph_node_id", 104, 8, UINT, NONE)},
};

static const struct gt_layout memcpy_18 = {"memcpy", 88, GT_CATEGORY_WORK, GT_FIELDS(memcpy5_fields_18)};
static const struct gt_layout memset_18 = {"memset", 88, GT_CATEGORY_WORK, GT_FIELDS(memset4_fields_18)};
static const struct gt_layout kernel_18 = {"kernel", 208, GT_CATEGORY_WORK, GT_FIELDS(kernel9_fields_18)};
static const struct gt_layout driver_18 = {"driver", 40, GT_CATEGORY_CALL, GT_FIELDS(api_fields_18)};
static const struct gt_layout runtime_18 = {"runtime", 40, GT_CATEGORY_CALL, GT_FIELDS(api_fields_18)};
static const struct gt_layout device_18 = {"device", 176, GT_CATEGORY_DESCRIPTION, GT_FIELDS(device4_fields_18)};
static const struct gt_layout context_18 = {"context", 16, GT_CATEGORY_DESCRIPTION, GT_FIELDS(context_fields_18)};
static const struct gt_layout concurrent_kernel_18 = {"concurrent_kernel", 208, GT_CATEGORY_WORK, GT_FIELDS(kernel9_fields_18)};
static const struct gt_layout memcpy2_18 = {"memcpy2", 96, GT_CATEGORY_WORK, GT_FIELDS(memcpy_pto_p4_fields_18)};
static const struct gt_layout stream_18 = {"stream", 24, GT_CATEGORY_DESCRIPTION, GT_FIELDS(stream_fields_18)};
static const struct gt_layout device_20 = {"device", 184, GT_CATEGORY_DESCRIPTION, GT_FIELDS(device5_fields_20)};
static const struct gt_layout context_22 = {"context", 24, GT_CATEGORY_DESCRIPTION, GT_FIELDS(context2_fields_22)};
static const struct gt_layout context_23 = {"context", 32, GT_CATEGORY_DESCRIPTION, GT_FIELDS(context3_fields_23)};
static const struct gt_layout memcpy_26 = {"memcpy", 96, GT_CATEGORY_WORK, GT_FIELDS(memcpy6_fields_26)};
static const struct gt_layout memcpy_130000 = {"memcpy", 96, GT_CATEGORY_WORK, GT_FIELDS(memcpy6_fields_130000)};
static const struct gt_layout memset_130000 = {"memset", 88, GT_CATEGORY_WORK, GT_FIELDS(memset4_fields_130000)};
static const struct gt_layout kernel_130000 = {"kernel", 216, GT_CATEGORY_WORK, GT_FIELDS(kernel10_fields_130000)};
static const struct gt_layout device_130000 = {"device", 184, GT_CATEGORY_DESCRIPTION, GT_FIELDS(device5_fields_130000)};
static const struct gt_layout concurrent_kernel_130000 = {"concurrent_kernel", 216, GT_CATEGORY_WORK, GT_FIELDS(kernel10_fields_130000)};
static const struct gt_layout kernel_130100 = {"kernel", 224, GT_CATEGORY_WORK, GT_FIELDS(kernel11_fields_130100)};
static const struct gt_layout context_130100 = {"context", 40, GT_CATEGORY_DESCRIPTION, GT_FIELDS(context4_fields_130100)};
static const struct gt_layout concurrent_kernel_130100 = {"concurrent_kernel", 224, GT_CATEGORY_WORK, GT_FIELDS(kernel11_fields_130100)};
static const struct gt_layout device_130200 = {"device", 192, GT_CATEGORY_DESCRIPTION, GT_FIELDS(device6_fields_130200)};
static const struct gt_layout kernel_130300 = {"kernel", 232, GT_CATEGORY_WORK, GT_FIELDS(kernel12_fields_130300)};
static const struct gt_layout concurrent_kernel_130300 = {"concurrent_kernel", 232, GT_CATEGORY_WORK, GT_FIELDS(kernel12_fields_130300)};
static const struct gt_layout memcpy_130400 = {"memcpy", 112, GT_CATEGORY_WORK, GT_FIELDS(memcpy7_fields_130400)};
static const struct gt_layout memset_130400 = {"memset", 104, GT_CATEGORY_WORK, GT_FIELDS(memset5_fields_130400)};
static const struct gt_layout kernel_130400 = {"kernel", 248, GT_CATEGORY_WORK, GT_FIELDS(kernel13_fields_130400)};
static const struct gt_layout concurrent_kernel_130400 = {"concurrent_kernel", 248, GT_CATEGORY_WORK, GT_FIELDS(kernel13_fields_130400)};
static const struct gt_layout memcpy2_130501 = {"memcpy2", 112, GT_CATEGORY_WORK, GT_FIELDS(memcpy_pto_p5_fields_130501)};

static const struct gt_layout *const layouts_18[] = {
    [1] = &memcpy_18,
    [2] = &memset_18,
    [3] = &kernel_18,
    [4] = &driver_18,
    [5] = &runtime_18,
    [8] = &device_18,
    [9] = &context_18,
    [10] = &concurrent_kernel_18,
    [22] = &memcpy2_18,
    [37] = &stream_18,
};

static const struct gt_layout *const layouts_20[] = {
    [1] = &memcpy_18,
    [2] = &memset_18,
    [3] = &kernel_18,
    [4] = &driver_18,
    [5] = &runtime_18,
    [8] = &device_20,
    [9] = &context_18,
    [10] = &concurrent_kernel_18,
    [22] = &memcpy2_18,
    [37] = &stream_18,
};

static const struct gt_layout *const layouts_22[] = {
    [1] = &memcpy_18,
    [2] = &memset_18,
    [3] = &kernel_18,
    [4] = &driver_18,
    [5] = &runtime_18,
    [8] = &device_20,
    [9] = &context_22,
    [10] = &concurrent_kernel_18,
    [22] = &memcpy2_18,
    [37] = &stream_18,
};

static const struct gt_layout *const layouts_23[] = {
    [1] = &memcpy_18,
    [2] = &memset_18,
    [3] = &kernel_18,
    [4] = &driver_18,
    [5] = &runtime_18,
    [8] = &device_20,
    [9] = &context_23,
    [10] = &concurrent_kernel_18,
    [22] = &memcpy2_18,
    [37] = &stream_18,
};

static const struct gt_layout *const layouts_26[] = {
    [1] = &memcpy_26,
    [2] = &memset_18,
    [3] = &kernel_18,
    [4] = &driver_18,
    [5] = &runtime_18,
    [8] = &device_20,
    [9] = &context_23,
    [10] = &concurrent_kernel_18,
    [22] = &memcpy2_18,
    [37] = &stream_18,
};

static const struct gt_layout *const layouts_130000[] = {
    [1] = &memcpy_130000,
    [2] = &memset_130000,
    [3] = &kernel_130000,
    [4] = &driver_18,
    [5] = &runtime_18,
    [8] = &device_130000,
    [9] = &context_23,
    [10] = &concurrent_kernel_130000,
    [22] = &memcpy2_18,
    [37] = &stream_18,
};

static const struct gt_layout *const layouts_130100[] = {
    [1] = &memcpy_130000,
    [2] = &memset_130000,
    [3] = &kernel_130100,
    [4] = &driver_18,
    [5] = &runtime_18,
    [8] = &device_130000,
    [9] = &context_130100,
    [10] = &concurrent_kernel_130100,
    [22] = &memcpy2_18,
    [37] = &stream_18,
};

static const struct gt_layout *const layouts_130200[] = {
    [1] = &memcpy_130000,
    [2] = &memset_130000,
    [3] = &kernel_130100,
    [4] = &driver_18,
    [5] = &runtime_18,
    [8] = &device_130200,
    [9] = &context_130100,
    [10] = &concurrent_kernel_130100,
    [22] = &memcpy2_18,
    [37] = &stream_18,
};

static const struct gt_layout *const layouts_130300[] = {
    [1] = &memcpy_130000,
    [2] = &memset_130000,
    [3] = &kernel_130300,
    [4] = &driver_18,
    [5] = &runtime_18,
    [8] = &device_130200,
    [9] = &context_130100,
    [10] = &concurrent_kernel_130300,
    [22] = &memcpy2_18,
    [37] = &stream_18,
};

static const struct gt_layout *const layouts_130400[] = {
    [1] = &memcpy_130400,
    [2] = &memset_130400,
    [3] = &kernel_130400,
    [4] = &driver_18,
    [5] = &runtime_18,
    [8] = &device_130200,
    [9] = &context_130100,
    [10] = &concurrent_kernel_130400,
    [22] = &memcpy2_18,
    [37] = &stream_18,
};

static const struct gt_layout *const layouts_130501[] = {
    [1] = &memcpy_130400,
    [2] = &memset_130400,
    [3] = &kernel_130400,
    [4] = &driver_18,
    [5] = &runtime_18,
    [8] = &device_130200,
    [9] = &context_130100,
    [10] = &concurrent_kernel_130400,
    [22] = &memcpy2_130501,
    [37] = &stream_18,
};

const struct gt_cupti_release gt_cupti_releases[] = {
    {18, "12.0", layouts_18, GT_COUNT(layouts_18)},
    {20, "12.2", layouts_20, GT_COUNT(layouts_20)},
    {21, "12.3", layouts_20, GT_COUNT(layouts_20)},
    {22, "12.4", layouts_22, GT_COUNT(layouts_22)},
    {23, "12.5", layouts_23, GT_COUNT(layouts_23)},
    {24, "12.6", layouts_23, GT_COUNT(layouts_23)},
    {26, "12.8", layouts_26, GT_COUNT(layouts_26)},
    {27, "12.9", layouts_26, GT_COUNT(layouts_26)},
    {28, "12.9", layouts_26, GT_COUNT(layouts_26)},
    {130000, "13.0", layouts_130000, GT_COUNT(layouts_130000)},
    {130001, "13.0", layouts_130000, GT_COUNT(layouts_130000)},
    {130100, "13.1", layouts_130100, GT_COUNT(layouts_130100)},
    {130101, "13.1", layouts_130100, GT_COUNT(layouts_130100)},
    {130200, "13.2", layouts_130200, GT_COUNT(layouts_130200)},
    {130201, "13.2", layouts_130200, GT_COUNT(layouts_130200)},
    {130202, "13.2", layouts_130200, GT_COUNT(layouts_130200)},
    {130300, "13.3", layouts_130300, GT_COUNT(layouts_130300)},
    {130301, "13.3", layouts_130300, GT_COUNT(layouts_130300)},
    {130400, "13.4", layouts_130400, GT_COUNT(layouts_130400)},
    {130401, "13.4", layouts_130400, GT_COUNT(layouts_130400)},
    {130500, "13.5", layouts_130400, GT_COUNT(layouts_130400)},
    {130501, "13.5", layouts_130501, GT_COUNT(layouts_130501)},
};
const size_t gt_cupti_release_count = GT_COUNT(gt_cupti_releases);
