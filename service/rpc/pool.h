/* pool.h: the threads that serve one completion queue, as leader and followers. The thread that
 * takes an event also does its work, and another polls meanwhile unless that is soon over. Work
 * only queues when every worker is busy. Any thread may call any function, except where said. */
#pragma once

#include <glib.h>
#include <grpc/grpc.h>

typedef struct ScoiiPool ScoiiPool;

/* The tag of everything that is started on the queue. @func runs on a polling thread, so it must
 * not block, except inside scoii_pool_run. */
typedef struct
{
  void (*func) (gpointer data, gboolean ok);
  gpointer data;
} ScoiiCompletion;

/* Each kind of work has its own workers, so that none can hold up another. */
typedef enum
{
  SCOII_LANE_INGEST,
  SCOII_LANE_QUERY,
  SCOII_LANE_ADMIN,
  SCOII_LANE_LARGE, /* queries that need most of the memory, and so have one worker */
  SCOII_N_LANES
} ScoiiLane;

/* Work that may block. It is the caller's, and is in at most one queue at a time. */
typedef struct
{
  GList link; /* its data is the argument of @func */
  void (*func) (gpointer data);
  ScoiiLane lane;
} ScoiiJob;

/* @max_workers is for each lane. */
ScoiiPool *scoii_pool_new (guint max_workers);
/* Shuts the queue down and waits for the threads. Nothing may start on the queue any more. */
void scoii_pool_free (ScoiiPool *pool);

grpc_completion_queue *scoii_pool_get_queue (ScoiiPool *pool);

/* Does @job on this thread, if it may be one more worker. Only an event's func may call it. */
void scoii_pool_run (ScoiiPool *pool, ScoiiJob *job);
/* Has another thread do @job. */
void scoii_pool_post (ScoiiPool *pool, ScoiiJob *job);
/* Puts @job behind those that wait, and wakes no thread. Only a job that is ending may call it. */
void scoii_pool_yield (ScoiiPool *pool, ScoiiJob *job);
