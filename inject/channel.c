#include "inject/channel.h"

#include <inttypes.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "writer/base/hash.h"
#include "writer/base/macros.h"

#define PREFIX "gtrace"

uint64_t gt_channel_folder_key(const char *folder)
{
    char path[PATH_MAX];
    return realpath(folder, path) ? gt_hash(path, strlen(path), 0) : 0;
}

socklen_t gt_channel_address(const struct gt_channel_name *name, struct sockaddr_un *address)
{
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    int size = snprintf(
        address->sun_path + 1, sizeof(address->sun_path) - 1,
        PREFIX "/%" PRIx64 "/%" PRIx64 "/%" PRIx64 "/%" PRIx64 "/%" PRIx64 "/%" PRIx64, name->user,
        name->pid, name->folders[0], name->folders[1], name->nonce, name->armed);
    return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + (size_t)size);
}

bool gt_channel_parse_name(const char *text, struct gt_channel_name *name)
{
    uint64_t *parts[] = {&name->user,       &name->pid,   &name->folders[0],
                         &name->folders[1], &name->nonce, &name->armed};
    if (strncmp(text, PREFIX, strlen(PREFIX)) != 0)
        return false;
    char *at = (char *)text + strlen(PREFIX);
    for (size_t i = 0; i < GT_COUNT(parts); i++) {
        if (*at != '/')
            return false;
        *parts[i] = strtoull(at + 1, &at, 16);
    }
    return true;
}

bool gt_channel_peer_is_us(int socket)
{
    struct ucred peer;
    return !getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof(peer)}) &&
           peer.uid == geteuid();
}
