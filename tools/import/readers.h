/* The readers of each source. Failure shows in the collection's input. */
#pragma once

#include "tools/import/collection.h"
#include "tools/import/json.h"

/* Tells the format by content, and reads it all. */
void gt_read_source(struct gt_collection *collection);

void gt_read_nsys(struct gt_collection *collection);
/* Takes the value of the "rocprofiler-sdk-tool" key. */
void gt_read_rocprof(struct gt_collection *collection, struct gt_json *json);

struct gt_kineto;

struct gt_kineto *gt_kineto_create(struct gt_collection *collection, struct gt_json *json);
/* Takes the value of a top-level key. */
void gt_kineto_read_member(struct gt_kineto *kineto);
void gt_kineto_read_events(struct gt_kineto *kineto);
/* Adds what had to wait for the whole document, and frees the reader. */
void gt_kineto_finish(struct gt_kineto *kineto);

/* If there are several processes, gives each record of GT_UNKNOWN_PROCESS to the one that made its
 * launch call, and has the records sorted by process. */
void gt_find_owners(struct gt_collection *collection);
