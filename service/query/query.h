/* query.h: what every kind of question shares. A query answers one question, or one page of it,
 * from one snapshot, on one thread.
 *
 * Each kind gives its rows in order to a function that returns FALSE to refuse a row when the page
 * is full. The query's next_page then resumes at that row. Rows are borrowed for the call, but
 * their strings last as long as the query unless a header says otherwise. After a failure, drop the
 * rows; SCOII_ERROR_MISSING asks for another try on a new snapshot.
 *
 * A place is a cell, or a group if the question has a grouping. Places are numbered from 1. */
#pragma once

#include "index/object.h"
#include "index/turns.h"
#include "plan/grouping.h"
#include "site/snapshot.h"

typedef struct
{
  const char *const *items;
  gsize n;
} ScoiiTexts;

#define SCOII_NO_SETTINGS ((ScoiiSettings){ -1, -1, -1 })

typedef struct
{
  ScoiiWindow window;       /* SCOII_TIME_MIN or SCOII_TIME_MAX for a missing bound */
  ScoiiSettings settings;   /* a negative one keeps the site's */
  ScoiiTexts only, without; /* KEY=VALUE */
  const char *group_by;     /* NULL or "" for none */
  const guint8 *page;       /* an earlier query's next_page */
  gsize page_size;
  const ScoiiCancel *cancel;
  gboolean thrifty; /* takes longer and less memory: for another try after SCOII_ERROR_EXHAUSTED */
} ScoiiQuestion;

/* Where a page begins. Each kind of question gives these its own meaning. */
typedef struct
{
  gint64 numbers[4];
  const char *texts[4]; /* NULL is written as "" */
} ScoiiPosition;

typedef struct
{
  const ScoiiSnapshot *snapshot;
  const ScoiiView *view;
  ScoiiScan *scan; /* applies the labels; its stats are the explanation */
  /* With missing bounds filled in, as they were on the first page. If there was no fix to fill them
   * from, or none on that side of the other bound, from >= to and every answer is empty. */
  ScoiiWindow window;
  ScoiiSettings settings;

  ScoiiGrouping *grouping; /* or NULL */
  guint32 n_places;

  gboolean thrifty, resumed;
  ScoiiPosition position; /* zeros and "" unless resumed */
  GBytes *next_page;      /* NULL unless a row was refused */

  struct ScoiiLabelFilter *filter;
  guint32 epoch; /* of query/stops.c's marks */
} ScoiiQuery;

/* @snapshot and @question must outlive the query. Fails with SCOII_ERROR_INVALID, naming the field.
 */
ScoiiQuery *scoii_query_new (const ScoiiSnapshot *snapshot, const ScoiiQuestion *question,
                             GError **error);
/* The same, but it reads @view, which is some of the snapshot's. */
ScoiiQuery *scoii_query_new_on_view (const ScoiiSnapshot *snapshot, const ScoiiView *view,
                                     const ScoiiQuestion *question, GError **error);
void scoii_query_free (ScoiiQuery *query);

/* Returns: the place of @cell, or SCOII_OUTSIDE. */
static inline guint32
scoii_query_place_of (const ScoiiQuery *query, guint32 cell)
{
  return query->grouping ? scoii_grouping_get_map (query->grouping)[cell] : cell;
}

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

/* Returns: the first place that does not sort before @id and @name; one past the last if none. */
guint32 scoii_query_seek_place (const ScoiiQuery *query, const char *id, const char *name);

/* Calls @take to deal with the objects. A thrifty query does so in turns, each with its own scan.
 * So @take must keep no object, and must charge anew for whatever else it has kept. */
void scoii_query_take_turns (ScoiiQuery *query, ScoiiWindow window, ScoiiTurnFunc take,
                             gpointer user_data);

/* Sets next_page. */
void scoii_query_suspend (ScoiiQuery *query, const ScoiiPosition *position);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (ScoiiQuery, scoii_query_free)
