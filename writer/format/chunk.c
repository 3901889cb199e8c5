#include "writer/format/chunk.h"

#include "writer/base/hash.h"
#include "writer/format/limits.h"

bool gt_file_header_is_sound(const struct gt_file_header *header)
{
    return !memcmp(header->magic, GT_FILE_MAGIC, GT_FILE_MAGIC_SIZE) &&
           header->major == GT_FORMAT_MAJOR;
}

/* Seeding with the offset keeps a chunk quoted inside another from passing for a real one. */
static uint32_t header_checksum(const struct gt_chunk_header *header, uint64_t offset)
{
    return (uint32_t)gt_hash(header, offsetof(struct gt_chunk_header, header_checksum), offset);
}

static uint32_t payload_checksum(const struct gt_chunk_header *header, const void *payload)
{
    return (uint32_t)gt_hash(payload, header->payload_size, 0);
}

void gt_chunk_seal(struct gt_chunk_header *header, const void *payload, uint64_t offset)
{
    gt_store(header->sync, GT_CHUNK_SYNC_SIZE, gt_load(GT_CHUNK_SYNC, GT_CHUNK_SYNC_SIZE));
    header->payload_checksum = payload_checksum(header, payload);
    header->header_checksum = header_checksum(header, offset);
}

bool gt_chunk_header_is_sound(const struct gt_chunk_header *header, uint64_t offset)
{
    return !memcmp(header->sync, GT_CHUNK_SYNC, GT_CHUNK_SYNC_SIZE) &&
           header->header_checksum == header_checksum(header, offset) &&
           header->payload_size <= GT_MAX_CHUNK_BYTES;
}

bool gt_chunk_payload_is_sound(const struct gt_chunk_header *header, const void *payload)
{
    return header->payload_checksum == payload_checksum(header, payload);
}
