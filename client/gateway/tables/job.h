/* job.h: a command that a worker runs for a request, as the gateway sees it. */
#pragma once

#include "commands/command.h"
#include "gateway/http/exchange.h"
#include "gateway/tables/frame.h"

typedef struct
{
  ScoiiExchange *exchange;
  GSocketConnection *worker;
  ScoiiClient *client; /* the exchange's, which makes the worker's calls */
  GString *content;    /* of the last frame */
  GError *failure;     /* once it has ended */
  guint n_notes;
} ScoiiJob;

/* What to run. The site is the first part of the request's path, and the options are its query. */
typedef struct
{
  const ScoiiCommand *command;
  const char *format; /* as in "--format=json", unless the query has its own; or NULL */
  GBytes *place;      /* where a watch resumes, or NULL */
} ScoiiJobOptions;

/* Unless @exchange is endless, this waits for its turn among the tables. */
ScoiiJob *scoii_job_start (ScoiiExchange *exchange, const ScoiiJobOptions *options, GError **error);
/* Ends the worker. */
void scoii_job_free (ScoiiJob *job);

/* Waits for the next frame, and makes the worker's calls meanwhile. The command's notes become
 * headers of the response, and a worker that is lost or cancelled gives SCOII_FRAME_END with a
 * failure. */
ScoiiFrameKind scoii_job_next (ScoiiJob *job);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (ScoiiJob, scoii_job_free)
