/* figures.h: what the visits to one place come to in one bucket. */
#pragma once

#include "model/fix.h"
#include "model/vector.h"

typedef struct
{
  gint64 begin, end;
  guint32 object; /* a small number */
  guint32 place;  /* for whoever gathers the visits */
} ScoiiVisit;

/* The figures that cost something to work out. */
typedef enum
{
  SCOII_COSTLY_VISITORS = 1 << 0,
  SCOII_COSTLY_PEAK = 1 << 1,
  SCOII_COSTLY_EXITS = 1 << 2,
} ScoiiCostly;

/* Zero it before its first use, and then reuse it. Lengths of time are milliseconds. */
typedef struct
{
  guint32 entries, peak;
  guint32 leavers; /* with visitors: the distinct objects of @exits */
  gint64 dwell, busy;
  /* The caller may reorder or empty these two between additions. */
  SCOII_VECTOR (gint64) lengths; /* of the visits that overlap the bucket */
  SCOII_VECTOR (gint64) exits;   /* likewise of those whose last instant is in it */
  guint32 n_visits, n_exits;
  SCOII_VECTOR (guint32) visitors;

  /* Open time is counted on a clock that stands still between the parts. */
  const ScoiiWindow *parts;
  gsize n_parts, at_part;
  SCOII_VECTOR (gint64) clock;      /* at the begin of each part, and at the end of the last */
  gint64 reached;                   /* on it: the latest end so far */
  SCOII_VECTOR (ScoiiWindow) stays; /* on it: the visits that the peak has yet to take */
  SCOII_VECTOR (gint64) ends;       /* likewise, of at least the visits under way */

  ScoiiCostly wanted;
  SCOII_VECTOR (guint64) seen; /* by object, bits for whether it has visited, and left */
} ScoiiVisitFigures;

/* Starts on a bucket made of @parts, which are in order. */
void scoii_figures_begin (ScoiiVisitFigures *figures, const ScoiiWindow *parts, gsize n_parts,
                          ScoiiCostly wanted);
/* Takes the next visits in the order of their begins. Some may lie outside the bucket. */
void scoii_figures_add (ScoiiVisitFigures *figures, const ScoiiVisit *visits, gsize n_visits);
gsize scoii_figures_get_bytes (const ScoiiVisitFigures *figures);
void scoii_figures_clear (ScoiiVisitFigures *figures);

/* Sorts the @n ScoiiVisit of @data by their begins. It is quickest if most are in order. */
void scoii_visits_sort (gpointer data, gsize n);
