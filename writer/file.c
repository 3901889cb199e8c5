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

bool gt_is_stream(const char *path)
{
    struct stat status;
    return !stat(path, &status) && (S_ISFIFO(status.st_mode) || S_ISCHR(status.st_mode));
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

void gt_file_fail(struct gt_file *file, const char *path, int error)
{
    *file = (struct gt_file){.handle.number = -1, .error = error};
    snprintf(file->path, sizeof(file->path), "%s", path);
}

static void begin(struct gt_file *file, const char *path, int flags, struct gt_view metadata)
{
    gt_file_fail(file, path, ENAMETOOLONG);
    if (strlen(path) >= sizeof(file->path))
        return;
    int opened = open_to_append(path, flags);
    if (opened < 0 && errno == ENOENT) {
        gt_make_parents(file->path);
        opened = open_to_append(path, flags);
    }
    file->error = gt_descriptor_adopt(&file->handle, opened) ? 0 : errno;
    if (file->error)
        return;
    struct gt_file_header header = {GT_FILE_MAGIC, GT_FORMAT_MAJOR, GT_FORMAT_MINOR};
    write_all(file, &header, sizeof(header));
    struct gt_chunk_header chunk = {.type = GT_CHUNK_METADATA, .payload_size = metadata.size};
    gt_file_append(file, &chunk, metadata.data);
}

void gt_file_create_exactly(struct gt_file *file, const char *path, struct gt_view metadata)
{
    begin(file, path, O_CREAT | O_EXCL, metadata);
}

void gt_file_create(struct gt_file *file, const char *path, struct gt_view metadata)
{
    char sibling[PATH_MAX];
    begin(file, path, gt_is_stream(path) ? 0 : O_CREAT | O_EXCL, metadata);
    for (unsigned number = 2; file->error == EEXIST && number <= MAX_SIBLINGS &&
                              gt_sibling_name(path, number, sibling, sizeof(sibling));
         number++)
        gt_file_create_exactly(file, sibling, metadata);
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
