/* limits.h: what the server refuses. docs/limits.md lists the same. */
#pragma once

#include <glib.h>

#define SCOII_MAX_NAME_BYTES 255 /* an object id, a cell id or a floor */
#define SCOII_MAX_SITES 8000
#define SCOII_MAX_REQUEST_BYTES (16 << 20)
#define SCOII_MAX_BATCH_FIXES 500000
#define SCOII_MAX_PLAN_CELLS 200000
#define SCOII_MAX_PLAN_VERTICES 5000000 /* a cell counts once for each of its floors */
#define SCOII_MAX_PLAN_TEXT_BYTES (64 << 20)
#define SCOII_MAX_CELL_TEXT_BYTES 2048 /* a name, a category or a tag */
#define SCOII_MAX_CELL_LIST 256        /* floors, or tags */
#define SCOII_MAX_QUERY_VERTICES 100000
#define SCOII_MAX_NEIGHBOURS 10000
#define SCOII_MAX_BUCKETS 100000
#define SCOII_MAX_MILLIMETRES 2000000000 /* from the origin, along either axis */

#define SCOII_SECOND ((gint64)1000)
#define SCOII_MINUTE (60 * SCOII_SECOND)
#define SCOII_HOUR (60 * SCOII_MINUTE)
#define SCOII_DAY (24 * SCOII_HOUR)
#define SCOII_EARLIEST_TIME ((gint64)-5364662400000) /* 1800-01-01 */
#define SCOII_MAX_AHEAD SCOII_DAY                    /* of the server's clock */
#define SCOII_MAX_SETTING (36500 * SCOII_DAY)

#define SCOII_MAX_DELAY SCOII_HOUR
