/* query.h: what every kind of question shares. A query answers one question, or one page of it,
 * from one snapshot.
 *
 * Each kind gives its rows in order to a function that returns FALSE to refuse a row when the page
 * is full. The query's next_page then resumes at that row. Rows are borrowed for the call, but
 * their strings last as long as the query unless a header says otherwise. After a failure, drop the
 * rows; SCOII_ERROR_MISSING asks for another try on a new snapshot.
 *
 * A place is a cell, or a group if the question has a grouping. Places are numbered from 1. */
#pragma once

#include "index/large/hands.h"
#include "index/large/partition.h"
#include "index/read/cursor.h"
#include "index/read/fetch.h"
#include "journal/snapshot.h"
#include "plan/grouping.h"
#include "query/labels/labeller.h"
#include "timeline/timeline.h"

typedef struct
{
  ScoiiWindow window;       /* SCOII_TIME_MIN or SCOII_TIME_MAX for a missing bound */
  ScoiiSettings settings;   /* a negative one keeps the site's */
  ScoiiTexts only, without; /* KEY=VALUE */
  const char *group_by;     /* NULL or "" for none */
  const guint8 *page;       /* an earlier query's next_page */
  gsize page_size;
  const ScoiiCancel *cancel;
  /* With this, nothing in the answer may differ between no object and fewer than so many. */
  guint32 min_objects;
  gboolean partitioned; /* takes longer and less memory: for a retry after SCOII_ERROR_EXHAUSTED */
  gboolean background;  /* it is not charged to the memory of queries, and so never refused */
  const ScoiiStill *still; /* or NULL, to have stillness judged for the window */
} ScoiiQuestion;

typedef struct
{
  const ScoiiSnapshot *snapshot;
  const ScoiiQuestion *question;
  const ScoiiView *view;
  ScoiiScan *scan; /* applies the labels; its stats are the explanation */
  /* With missing bounds filled in, as they were on the first page. If there was no fix to fill them
   * from, or none on that side of the other bound, from >= to and every answer is empty. */
  ScoiiWindow window;
  ScoiiSettings settings;

  ScoiiGrouping *grouping; /* or NULL */
  guint32 n_places;
  const guint8 *kept; /* by place: whether it may be chosen; NULL if all may */

  /* A question may set these for scoii_query_each_partition_nameless, as in a ScoiiCensusSpec. */
  ScoiiClasses classes;
  gint64 parting;

  guint hand; /* in a task of scoii_query_share */
  gboolean partitioned, resumed;
  /* What the question wrote after scoii_query_suspend. On a first page it reads as 0 and "". */
  ScoiiReader position;
  GByteArray *next_page; /* NULL unless a row was refused */

  ScoiiLabeller labeller;
  struct ScoiiLabelFilter *filter; /* or NULL */
  GPtrArray *warnings;             /* about the parts of the question that match nothing */
} ScoiiQuery;

/* @snapshot and @question must outlive the query. Fails with SCOII_ERROR_INVALID, naming the field.
 */
ScoiiQuery *scoii_query_new (const ScoiiSnapshot *snapshot, const ScoiiQuestion *question,
                             GError **error);
/* The same, but it reads @view, which is some of the snapshot's. */
ScoiiQuery *scoii_query_new_on_view (const ScoiiSnapshot *snapshot, const ScoiiView *view,
                                     const ScoiiQuestion *question, GError **error);
void scoii_query_free (ScoiiQuery *query);

/* Whether a bound that the query filled in must be kept from the caller: it is one object's time.
 */
static inline gboolean
scoii_query_hides_window (const ScoiiQuery *query)
{
  const ScoiiQuestion *question = query->question;

  return question->min_objects
         && (question->window.from == SCOII_TIME_MIN || question->window.to == SCOII_TIME_MAX);
}

/* Returns: the place of @cell, or SCOII_OUTSIDE. */
static inline guint32
scoii_query_place_of (const ScoiiQuery *query, guint32 cell)
{
  return query->grouping ? scoii_grouping_get_map (query->grouping)[cell] : cell;
}

/* Lets @timeline take fixes that have the floors of the query's scan, and make stops in its places.
 */
void scoii_query_bind (const ScoiiQuery *query, ScoiiTimeline *timeline);

/* Binds @timeline, and feeds it the fixes of @object in @window. After each lot of them it asks
 * @goes_on (nullable). */
void scoii_query_replay (const ScoiiQuery *query, const ScoiiObject *object, ScoiiWindow window,
                         ScoiiTimeline *timeline, gboolean (*goes_on) (gpointer user_data),
                         gpointer user_data);

/* Returns: the cell. A group has its name as id and name, and nothing else. Outside has "". */
ScoiiCell scoii_query_describe (const ScoiiQuery *query, guint32 place);

/* Some places. */
typedef struct
{
  gboolean named;        /* or else they are all of them */
  const guint32 *places; /* rising */
  guint32 n_places;
  const guint32 *ranks; /* for each place from SCOII_OUTSIDE: 1 + its index in @places, or 0 */
  const guint32 *cells; /* of those places, rising */
  guint32 n_cells;
  const guint32 *cell_ranks; /* for each cell from SCOII_OUTSIDE: the rank of its place */
} ScoiiChoice;

/* Chooses the places with these ids or @names, or all if there is none. @choice lasts as long as
 * the query. Fails with SCOII_ERROR_NOT_FOUND. */
gboolean scoii_query_choose (ScoiiQuery *query, ScoiiTexts names, ScoiiChoice *choice,
                             GError **error);

/* Chooses the rising @places. */
void scoii_query_choose_places (ScoiiQuery *query, const guint32 *places, guint32 n_places,
                                ScoiiChoice *choice);

/* Calls @take to deal with the objects: once, or once for each partition, each time with its own
 * scan. So
 * @take must keep no object, and must charge anew for whatever else it has kept. */
void scoii_query_each_partition (ScoiiQuery *query, ScoiiWindow window, ScoiiPartitionFunc take,
                                 gpointer user_data);

/* Likewise, for a question that reads no object's name, but for whether it has one, and nothing
 * outside @window. It is much quicker where there are many objects, since most come as nameless:
 * see index/large/census.h. @choice may be NULL, for a
 * question about a small part of the site. */
void scoii_query_each_partition_nameless (ScoiiQuery *query, const ScoiiChoice *choice,
                                          ScoiiWindow window, ScoiiPartitionFunc take,
                                          gpointer user_data);

/* @query is a copy that lasts for the task, with its hand and that hand's scan. */
typedef void (*ScoiiQueryTaskFunc) (ScoiiQuery *query, guint32 task, gpointer user_data);

/* As scoii_scan_share. Only task 0 may deal with objects that have names. */
void scoii_query_share (ScoiiQuery *query, guint32 n_tasks, ScoiiQueryTaskFunc run,
                        gpointer user_data);

/* Call it after scoii_query_each_partition, if what that gathered could be gathered in smaller
 * lots. Returns: TRUE, clearing the failure, if it was too much for the memory that queries have.
 */
gboolean scoii_query_must_split (ScoiiQuery *query);

/* Starts next_page. Returns: (transfer none): it, for the question to append where it has got to.
 */
GByteArray *scoii_query_suspend (ScoiiQuery *query);
/* Call it after reading the position. Fails if the token was not this kind of question's. */
gboolean scoii_query_check_position (ScoiiQuery *query, GError **error);

/* A place is written by id and name, since a new plan may renumber the places between two pages.
 * Reading gives the first place that does not sort before it, or one past the last. */
void scoii_query_put_place (ScoiiQuery *query, guint32 place);
guint32 scoii_query_get_place (ScoiiQuery *query);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (ScoiiQuery, scoii_query_free)
