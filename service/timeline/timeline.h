/* timeline.h: the state machine that turns one object's fixes into stops: it estimates their
 * error, places each in its likeliest cell, and makes stops of those. docs/definitions.md states
 * the rule. Everything that reports stops uses it. With an accuracy of 0 nothing is placed. */
#pragma once

#include "plan/former.h"
#include "timeline/placer.h"

/* The members are private. */
typedef struct
{
  ScoiiPlacer placer;
  gboolean running;   /* a fix has come since a restart or a finish */
  gint64 known_since; /* what came before this time is not known for sure */
} ScoiiTimeline;

void scoii_timeline_init (ScoiiTimeline *timeline, ScoiiSettings settings, ScoiiStopFunc emit,
                          gpointer user_data);
void scoii_timeline_clear (ScoiiTimeline *timeline);

/* Lends the timeline a @locator that knows the floor numbers of the fixes to come, and (nullable)
 * the group of each cell, which stops are then made of. Both must live through every call until
 * the next bind. The atlas and the groups must be alike each time; the floor numbers need not.
 * With an accuracy of 0, @locator may be NULL. */
void scoii_timeline_bind (ScoiiTimeline *timeline, const ScoiiLocator *locator,
                          const guint32 *groups);

/* Has the timeline fill in @whereabouts from now on. It must have no groups, and be finished before
 * each restart or load. */
void scoii_timeline_record (ScoiiTimeline *timeline, ScoiiWhereabouts *whereabouts);

/* Forgets every fix. Those to come are from @time on, and nothing is known of earlier ones. */
void scoii_timeline_restart (ScoiiTimeline *timeline, gint64 time);

/* Takes the next distinct fixes, in order, each with the cell that it is located in. */
void scoii_timeline_feed (ScoiiTimeline *timeline, const ScoiiFix *fixes, gsize n_fixes);

/* Emits the remaining stops as if no fix came within max_gap. The last has @ending. */
void scoii_timeline_finish (ScoiiTimeline *timeline, ScoiiEnding ending);

/* Returns: FALSE if no fix has come since a restart or a finish. Otherwise @stop gets the begin of
 * the next stop to be decided, its cell (outside while that is in doubt), and the last fix's time
 * as its end. */
gboolean scoii_timeline_peek (const ScoiiTimeline *timeline, ScoiiStop *stop);

/* Returns: the cell or group of the latest fix, were it the last; outside if there is none. */
guint32 scoii_timeline_get_cell (const ScoiiTimeline *timeline);

/* Returns: the latest fix's error in centimetres: as stated, or else as estimated so far. */
guint32 scoii_timeline_get_error (const ScoiiTimeline *timeline);

/* Returns: the begin of the first stop that would be the same whatever came before the restart, as
 * would all after it; or SCOII_TIME_MAX if there is none yet. Without a silence, placing is sure
 * only from a whole hour of the clock, whose warm-up it has seen. */
gint64 scoii_timeline_get_certain_since (const ScoiiTimeline *timeline);

/* Whether the cell that a peek gives would be the same whatever came before the restart. That is so
 * long before the stop's begin is certain, if the object does not move. */
gboolean scoii_timeline_knows_place (const ScoiiTimeline *timeline);

/* Returns: a time to restart from, at which placing is likely to be sure before @time. */
gint64 scoii_timeline_find_start (ScoiiSettings settings, gint64 time);

/* Appends the carry: all that the machine holds. Equal carries have equal futures, and that of a
 * machine with no fix is empty. */
void scoii_timeline_save (const ScoiiTimeline *timeline, GByteArray *carry);

/* Restarts from a carry that was saved under the same settings, atlas and groups.
 * Returns: FALSE if it makes no sense, or has a stop in a cell or group above @n_places. */
gboolean scoii_timeline_load (ScoiiTimeline *timeline, const guint8 *carry, gsize size,
                              guint32 n_places);

/* Likewise for a carry that was saved with no groups, under the atlas @former, whose cells have
 * other numbers now. */
gboolean scoii_timeline_load_former (ScoiiTimeline *timeline, const guint8 *carry, gsize size,
                                     const ScoiiFormerAtlas *former);

/* Returns: how long before the next fix a carry may tell of fixes, but for the begin of the stop
 * under way. */
gint64 scoii_timeline_get_memory (ScoiiSettings settings);

/* Whether the carry is within that, if the next fix is at @time. It is, unless the object has long
 * been coming and going in such a way that no stop is decided. */
gboolean scoii_timeline_is_within_memory (const ScoiiTimeline *timeline, gint64 time);

/* Returns: a window in which the object of any stop that overlaps @window has a fix that is
 * located in the stop's cell. */
ScoiiWindow scoii_timeline_widen (ScoiiSettings settings, ScoiiWindow window);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (ScoiiTimeline, scoii_timeline_clear)
