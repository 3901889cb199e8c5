/* Compiles only if inject/nvtx/abi.h agrees with NVIDIA's headers. */
#include <nvtx3/nvToolsExt.h>
#include <nvtx3/nvToolsExtPayload.h>

#include "inject/nvtx/abi.h"

#define SAME(name) static_assert((int)GT_##name == (int)(name), #name)

SAME(NVTX_ETID_CALLBACKS);
SAME(NVTX_CB_MODULE_CORE);
SAME(NVTX_CB_MODULE_CORE2);
SAME(NVTX_NO_PUSH_POP_TRACKING);
SAME(NVTX_COLOR_ARGB);
SAME(NVTX_MESSAGE_TYPE_ASCII);
SAME(NVTX_MESSAGE_TYPE_UNICODE);
SAME(NVTX_MESSAGE_TYPE_REGISTERED);
SAME(NVTX_PAYLOAD_TYPE_UNSIGNED_INT64);
SAME(NVTX_PAYLOAD_TYPE_INT64);
SAME(NVTX_PAYLOAD_TYPE_DOUBLE);
SAME(NVTX_PAYLOAD_TYPE_UNSIGNED_INT32);
SAME(NVTX_PAYLOAD_TYPE_INT32);
SAME(NVTX_PAYLOAD_TYPE_FLOAT);

#define NUMBER(module, name, number) static_assert(NVTX_CBID_##module##_##name == (number), #name);
GT_NVTX_CALLS(NUMBER)

#define PLACE(ours, member, theirs, their_member) \
    static_assert(offsetof(struct ours, member) == offsetof(theirs, their_member), #member)

PLACE(gt_nvtx_attributes, category, nvtxEventAttributes_t, category);
PLACE(gt_nvtx_attributes, color_type, nvtxEventAttributes_t, colorType);
PLACE(gt_nvtx_attributes, color, nvtxEventAttributes_t, color);
PLACE(gt_nvtx_attributes, payload_type, nvtxEventAttributes_t, payloadType);
PLACE(gt_nvtx_attributes, payload, nvtxEventAttributes_t, payload);
PLACE(gt_nvtx_attributes, message_type, nvtxEventAttributes_t, messageType);
PLACE(gt_nvtx_attributes, message, nvtxEventAttributes_t, message);
PLACE(gt_nvtx_callbacks, get_module, NvtxExportTableCallbacks, GetModuleFunctionTable);
static_assert(sizeof(struct gt_nvtx_attributes) == sizeof(nvtxEventAttributes_t), "attributes");
static_assert(sizeof(struct gt_nvtx_callbacks) == sizeof(NvtxExportTableCallbacks), "callbacks");

SAME(NVTX_EXT_PAYLOAD_MODULEID);

#define SLOT(name, slot) static_assert(NVTX3EXT_CBID_nvtx##name == (slot), #name);
GT_NVTX_PAYLOAD_CALLS(SLOT)

PLACE(gt_nvtx_segment, id, nvtxExtModuleSegment_t, segmentId);
PLACE(gt_nvtx_segment, slot_count, nvtxExtModuleSegment_t, slotCount);
PLACE(gt_nvtx_segment, slots, nvtxExtModuleSegment_t, functionSlots);
PLACE(gt_nvtx_extension, version, nvtxExtModuleInfo_t, nvtxVer);
PLACE(gt_nvtx_extension, size, nvtxExtModuleInfo_t, structSize);
PLACE(gt_nvtx_extension, module, nvtxExtModuleInfo_t, moduleId);
PLACE(gt_nvtx_extension, compatibility, nvtxExtModuleInfo_t, compatId);
PLACE(gt_nvtx_extension, segment_count, nvtxExtModuleInfo_t, segmentsCount);
PLACE(gt_nvtx_extension, segments, nvtxExtModuleInfo_t, segments);
static_assert(sizeof(struct gt_nvtx_segment) == sizeof(nvtxExtModuleSegment_t), "segment");
