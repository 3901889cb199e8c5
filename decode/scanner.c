#include "decode/scanner.h"

#include <errno.h>
#include <unistd.h>

/* Parts number their segments alike, but neighbouring segments must differ. */
#define SEGMENTS_APART 0x9e3779b1u

static bool read_file(int descriptor, void *data, size_t size, uint64_t offset)
{
    for (uint8_t *at = data; size;) {
        ssize_t got = pread(descriptor, at, size, (off_t)offset);
        if (got < 0 && errno == EINTR)
            continue;
        if (got <= 0)
            return false;
        at += got;
        size -= (size_t)got;
        offset += (size_t)got;
    }
    return true;
}

bool gt_read_at(struct gt_storage storage, void *data, size_t size, uint64_t offset)
{
    if (!storage.parts)
        return read_file(storage.file, data, size, offset);
    const struct gt_link *part = gt_chain_find(storage.parts, offset);
    int file = gt_link_borrow(part);
    bool whole = file >= 0 && read_file(file, data, size, offset - part->base);
    gt_link_hand_back(part, file);
    return whole;
}

static bool has_room_for_header(const struct gt_scanner *scanner)
{
    return scanner->offset < scanner->end &&
           scanner->end - scanner->offset >= sizeof(struct gt_chunk_header);
}

static bool is_read_ahead(const struct gt_scanner *scanner, size_t size, uint64_t offset)
{
    return offset >= scanner->ahead_offset &&
           offset + size <= scanner->ahead_offset + scanner->ahead_size;
}

static void read_ahead(struct gt_scanner *scanner)
{
    size_t size = GT_MIN(sizeof(scanner->ahead), scanner->end - scanner->offset);
    bool follows_small = scanner->header_offset && scanner->header.payload_size < size / 2;
    if (!follows_small || is_read_ahead(scanner, sizeof(scanner->header), scanner->offset))
        return;
    scanner->ahead_offset = scanner->offset;
    scanner->ahead_size =
        gt_read_at(scanner->storage, scanner->ahead, size, scanner->offset) ? size : 0;
}

static bool read_bytes(const struct gt_scanner *scanner, void *data, size_t size, uint64_t offset)
{
    if (!is_read_ahead(scanner, size, offset))
        return gt_read_at(scanner->storage, data, size, offset);
    memcpy(data, scanner->ahead + (offset - scanner->ahead_offset), size);
    return true;
}

/* A hole holds no chunk, and can be far larger than the disk. */
static void skip_hole(struct gt_scanner *scanner)
{
    off_t data = lseek(scanner->storage.file, (off_t)scanner->offset, SEEK_DATA);
    if (data >= 0 || errno == ENXIO)
        scanner->offset = GT_MIN((uint64_t)data, scanner->end);
}

/* Moves to the next sound header. False if there is none. */
static bool resynchronise(struct gt_scanner *scanner)
{
    uint8_t window[GT_KIB(4)];
    struct gt_chunk_header header;
    while (has_room_for_header(scanner)) {
        size_t size = GT_MIN(sizeof(window), scanner->end - scanner->offset);
        size_t starts = size - sizeof(header) + 1;
        bool readable = gt_read_at(scanner->storage, window, size, scanner->offset);
        for (size_t at = 0; readable && at < starts; at++) {
            if (window[at] != (uint8_t)GT_CHUNK_SYNC[0])
                continue;
            memcpy(&header, window + at, sizeof(header));
            if (gt_chunk_header_is_sound(&header, scanner->offset + at)) {
                scanner->offset += at;
                scanner->header = header;
                return true;
            }
        }
        scanner->offset += starts;
        skip_hole(scanner);
    }
    return false;
}

static bool next_in_file(struct gt_scanner *scanner)
{
    struct gt_chunk_header *header = &scanner->header;
    if (!has_room_for_header(scanner))
        return false;
    if (!read_bytes(scanner, header, sizeof(*header), scanner->offset) ||
        !gt_chunk_header_is_sound(header, scanner->offset)) {
        scanner->damaged_places += !scanner->astray;
        scanner->astray = true;
        if (!resynchronise(scanner))
            return false;
    }
    scanner->astray = false;
    if (header->payload_size > scanner->end - scanner->offset - sizeof(*header))
        return false;
    scanner->header_offset = scanner->offset;
    scanner->offset += sizeof(*header) + header->payload_size;
    return true;
}

static bool next_in_part(struct gt_scanner *scanner, const struct gt_link *part)
{
    struct gt_scanner local = *scanner;
    local.offset = GT_MAX(scanner->offset - part->base, sizeof(struct gt_file_header));
    local.end = GT_MIN(scanner->end - part->base, part->size);
    if (!has_room_for_header(&local))
        return false;
    local.storage = (struct gt_storage){gt_link_borrow(part)};
    bool found = local.storage.file >= 0 && next_in_file(&local);
    gt_link_hand_back(part, local.storage.file);
    scanner->damaged_places = local.damaged_places + (local.storage.file < 0);
    scanner->offset = part->base + (local.storage.file < 0 ? local.end : local.offset);
    scanner->astray = local.astray;
    if (found) {
        scanner->header = local.header;
        scanner->header.segment += (uint32_t)part->number * SEGMENTS_APART;
        scanner->header_offset = part->base + local.header_offset;
        scanner->part_base = part->base;
    }
    return found;
}

bool gt_scanner_next(struct gt_scanner *scanner)
{
    const struct gt_chain *parts = scanner->storage.parts;
    if (!parts) {
        if (has_room_for_header(scanner))
            read_ahead(scanner);
        return next_in_file(scanner);
    }
    while (scanner->offset < scanner->end) {
        const struct gt_link *part = gt_chain_find(parts, scanner->offset);
        if (next_in_part(scanner, part))
            return true;
        if (part == gt_chain_last(parts))
            break;
        scanner->offset = part->base + part->size;
        scanner->astray = false;
    }
    return false;
}

bool gt_scanner_payload(const struct gt_scanner *scanner, struct gt_bytes *payload)
{
    gt_bytes_clear(payload);
    void *room = gt_bytes_extend(payload, scanner->header.payload_size);
    return room &&
           read_bytes(scanner, room, payload->size,
                      scanner->header_offset + sizeof(scanner->header)) &&
           gt_chunk_payload_is_sound(&scanner->header, room);
}
