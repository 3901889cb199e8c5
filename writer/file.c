#include "writer/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "writer/format/file_name.h"

enum {
    MAX_SIBLINGS = 1000000
};

static int open_to_append(const char *path, int flags)
{
    return open(path, O_WRONLY | O_APPEND | O_CLOEXEC | O_NOCTTY | flags, 0666);
}

void gt_make_parents(char *path)
{
    for (char *slash = path; *slash && (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0777);
        *slash = '/';
    }
}

static int open_unused_name(struct gt_file *file, const char *path)
{
    struct stat existing;
    if ((size_t)snprintf(file->path, sizeof(file->path), "%s", path) >= sizeof(file->path)) {
        errno = ENAMETOOLONG;
        return -1;
    }
    if (stat(path, &existing))
        gt_make_parents(file->path);
    else if (S_ISFIFO(existing.st_mode) || S_ISCHR(existing.st_mode))
        return open_to_append(path, 0);
    for (unsigned number = 2;; number++) {
        int descriptor = open_to_append(file->path, O_CREAT | O_EXCL);
        if (descriptor >= 0 || errno != EEXIST || number > MAX_SIBLINGS ||
            !gt_sibling_name(path, number, file->path, sizeof(file->path)))
            return descriptor;
    }
}

/* The program may have closed our descriptor and opened something else under its number. */
static void recover_descriptor(struct gt_file *file)
{
    struct gt_descriptor reopened;
    if (file->error || gt_descriptor_is_ours(&file->handle))
        return;
    if (!gt_descriptor_adopt(&reopened, open_to_append(file->path, 0))) {
        file->error = errno;
    } else if (reopened.device != file->handle.device || reopened.inode != file->handle.inode) {
        gt_descriptor_close(&reopened);
        file->error = ESTALE;
    } else {
        file->handle = reopened;
    }
}

static void write_all(struct gt_file *file, const void *data, size_t size)
{
    for (const uint8_t *at = data; size && !file->error;) {
        ssize_t written = write(file->handle.number, at, size);
        if (written > 0) {
            at += written;
            size -= (size_t)written;
            file->size += (size_t)written;
        } else if (!written || errno != EINTR) {
            file->error = written ? errno : EIO;
        }
    }
}

void gt_file_create(struct gt_file *file, const char *path, struct gt_view metadata)
{
    *file = (struct gt_file){0};
    if (!gt_descriptor_adopt(&file->handle, open_unused_name(file, path))) {
        file->error = errno;
        return;
    }
    struct gt_file_header header = {GT_FILE_MAGIC, GT_FORMAT_MAJOR, GT_FORMAT_MINOR};
    write_all(file, &header, sizeof(header));
    struct gt_chunk_header chunk = {.type = GT_CHUNK_METADATA, .payload_size = metadata.size};
    gt_file_append(file, &chunk, metadata.data);
}

void gt_file_append(struct gt_file *file, const struct gt_chunk_header *header, const void *payload)
{
    struct gt_chunk_header sealed = *header;
    uint64_t offset = file->size;
    sealed.sequence = file->sequence++;
    gt_chunk_seal(&sealed, payload, offset);
    recover_descriptor(file);
    write_all(file, &sealed, sizeof(sealed));
    write_all(file, payload, sealed.payload_size);
    if (file->error)
        file->unwritten += sealed.records + sealed.lost;
    else
        gt_index_add_chunk(&file->index, &sealed, offset);
}

void gt_file_close(struct gt_file *file, bool cut_off)
{
    struct gt_bytes payload = {0};
    file->index.cut_off = cut_off;
    gt_index_write(&file->index, &payload);
    if (payload.failed && !file->error)
        file->error = ENOMEM;
    struct gt_chunk_header header = {.type = GT_CHUNK_CLOSING, .payload_size = payload.size};
    if (!file->error)
        gt_file_append(file, &header, payload.data);
    /* Network file systems report a full disk only here. */
    int error = gt_descriptor_close(&file->handle);
    if (!file->error)
        file->error = error;
    gt_bytes_free(&payload);
    gt_bytes_free(&file->index.segments);
}
