#include "writer/parts.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "writer/base/thread.h"
#include "writer/format/file_name.h"
#include "writer/format/metadata.h"

struct written_part {
    char *path;
    struct stat status;
};

static bool name_part(const char *base, unsigned number, char path[PATH_MAX])
{
    size_t stem = gt_stem_size(base);
    return snprintf(path, PATH_MAX, "%.*s.part%06u%s", (int)stem, base, number, base + stem) <
           PATH_MAX;
}

static bool is_part_of(const char *name, const char *base)
{
    size_t stem = gt_stem_size(base);
    if (strncmp(name, base, stem) != 0 || strncmp(name + stem, ".part", 5) != 0)
        return false;
    const char *number = name + stem + 5;
    size_t digits = strspn(number, "0123456789");
    return digits && !strcmp(number + digits, base + stem);
}

/* Any part counts, as the first ones may have been deleted. */
static bool is_taken(const char *base)
{
    char folder[PATH_MAX];
    struct stat status;
    const char *name = basename(base);
    snprintf(folder, sizeof(folder), "%.*s.", (int)(name - base), base);
    bool taken = !lstat(base, &status);
    DIR *listing = taken ? NULL : opendir(folder);
    if (!listing)
        return taken;
    for (const struct dirent *entry; !taken && (entry = readdir(listing));)
        taken = is_part_of(entry->d_name, name);
    closedir(listing);
    return taken;
}

static void choose_set_id(struct gt_parts *parts)
{
    uint64_t id[2];
    if (getrandom(id, sizeof(id), GRND_NONBLOCK) != sizeof(id)) {
        id[0] = gt_clock(CLOCK_REALTIME);
        id[1] = gt_now() ^ (uint64_t)getpid() << 40;
    }
    snprintf(parts->set, sizeof(parts->set), "%016" PRIx64 "%016" PRIx64, id[0], id[1]);
}

static void create_first(struct gt_parts *parts, struct gt_file *file, const char *path,
                         struct gt_view metadata)
{
    char name[PATH_MAX];
    do {
        snprintf(parts->base, sizeof(parts->base), "%s", path);
        bool fits = ++parts->sibling == 1 ||
                    gt_sibling_name(path, parts->sibling, parts->base, sizeof(parts->base));
        if (!fits || !name_part(parts->base, parts->count, name))
            gt_file_fail(file, path, ENAMETOOLONG);
        else if (is_taken(parts->base))
            file->error = EEXIST;
        else
            gt_file_create_exactly(file, name, metadata);
    } while (file->error == EEXIST);
    parts->is_named = file->handle.number >= 0;
    parts->sibling -= !parts->is_named;
}

void gt_parts_create(struct gt_parts *parts, struct gt_file *file, const char *path,
                     struct gt_bytes *metadata)
{
    char number[16], name[PATH_MAX];
    if (!parts->count++) {
        parts->is_named = false;
        choose_set_id(parts);
    }
    snprintf(number, sizeof(number), "%u", parts->count);
    gt_metadata_put(metadata, "set", parts->set);
    gt_metadata_put(metadata, "part", number);
    if (metadata->failed)
        gt_file_fail(file, path, ENOMEM);
    else if (!parts->is_named)
        create_first(parts, file, path, gt_view_of(metadata));
    else if (name_part(parts->base, parts->count, name))
        gt_file_create(file, name, gt_view_of(metadata));
    else
        gt_file_fail(file, path, ENAMETOOLONG);
}

void gt_parts_remember(struct gt_parts *parts, const struct gt_file *file)
{
    struct written_part part;
    if (lstat(file->path, &part.status) || part.status.st_dev != file->handle.device ||
        part.status.st_ino != file->handle.inode || !(part.path = strdup(file->path)))
        return;
    struct written_part *room = gt_bytes_extend(&parts->written, sizeof(part));
    if (room)
        *room = part;
    else
        free(part.path);
}

/* A file system soon gives a deleted file's inode number to another. */
static bool is_unchanged(const struct written_part *part)
{
    struct stat now;
    const struct stat *then = &part->status;
    return !lstat(part->path, &now) && now.st_dev == then->st_dev && now.st_ino == then->st_ino &&
           now.st_size == then->st_size && now.st_mtim.tv_sec == then->st_mtim.tv_sec &&
           now.st_mtim.tv_nsec == then->st_mtim.tv_nsec;
}

void gt_parts_prune(struct gt_parts *parts, size_t keep)
{
    struct written_part *written = GT_ITEMS(&parts->written, struct written_part);
    size_t count = GT_ITEM_COUNT(&parts->written, struct written_part);
    if (count <= keep)
        return;
    for (size_t i = 0; i < count - keep; i++) {
        if (is_unchanged(&written[i]))
            unlink(written[i].path);
        free(written[i].path);
    }
    parts->written.size = keep * sizeof(*written);
    memmove(written, written + count - keep, parts->written.size);
}
