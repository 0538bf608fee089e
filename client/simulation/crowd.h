/* crowd.h: synthetic visitors. Each comes in by an entrance, walks to a few rooms, some of which
 * are far more popular than others, stays in each for some minutes, and leaves. One in five has
 * been before, and one in fifty is staff and stays all day. What is reported of them drifts, and
 * now and then has the wrong floor or a silence. */
#pragma once

#include "readers/plan-file.h"

typedef struct
{
  gint64 start;       /* Unix milliseconds: the first day's midnight */
  int days, visitors; /* a day */
  gint64 interval;    /* milliseconds between an object's fixes, give or take an eighth */
  double error;       /* metres */
  guint32 seed;
} ScoiiCrowdOptions;

/* @xy is in the plan's coordinates. Return FALSE, with @error set, to stop. */
typedef gboolean (*ScoiiSightingFunc) (const char *object, gint64 time, const char *floor,
                                       const double *xy, gpointer user_data, GError **error);

/* Gives every fix to @take, in order of time. The same options give the same fixes. */
gboolean scoii_crowd_simulate (const ScoiiPlanFile *plan, const ScoiiCrowdOptions *options,
                               ScoiiSightingFunc take, gpointer user_data, GError **error);
