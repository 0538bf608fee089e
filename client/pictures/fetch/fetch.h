/* fetch.h: fills a scene with the server's answers. Begin with scoii_fetch_plan. */
#pragma once

#include "lib/client.h"
#include "pictures/scene.h"

/* Whom to ask, and about what. Everything is borrowed. */
typedef struct
{
  ScoiiClient *client;
  const Scoii__V1__Site *site;
  GTimeZone *zone;
  Scoii__V1__QueryOptions *options;
  char **cells;
  gsize n_cells;
  const char *floor; /* the one floor to show, or NULL */

  /* Set by scoii_fetch_plan. The window is closed, so that every question is about the same one. */
  Scoii__V1__Window window;
  Google__Protobuf__Timestamp begin, end;
  ScoiiExtent bounds; /* around the site's fixes */
} ScoiiSource;

/* Returns: (transfer full): a scene of the plan in force at the end of @window. If its lack is
 * set, the window holds no fix and nothing more may be fetched. */
ScoiiScene *scoii_fetch_plan (ScoiiSource *source, const Scoii__V1__Window *window, GError **error);

/* Leaves only the floor of @source, or else those of the wanted cells, and puts them in view.
 * A floor that the plan lacks is an error unless @any_floor. */
gboolean scoii_choose_floors (ScoiiSource *source, ScoiiScene *scene, gboolean any_floor,
                              GError **error);

/* Sets the scene's lack: to @otherwise, which may be NULL, if the window has any fix. */
gboolean scoii_fetch_lack (ScoiiSource *source, ScoiiScene *scene, const char *otherwise,
                           GError **error);

/* Asks @request, of which only the buckets and the visit lengths need be set. Its rows become the
 * places' buckets, or with none their totals. With @whole they are those of the whole site. */
gboolean scoii_fetch_figures (ScoiiSource *source, ScoiiScene *scene,
                              Scoii__V1__RangeQueryRequest request, gboolean whole, GError **error);

/* Asks @request, of which only max_travel and skip need be set. With no skip, walkways are passed
 * over. */
gboolean scoii_fetch_flows (ScoiiSource *source, ScoiiScene *scene,
                            Scoii__V1__FlowsQueryRequest request, GError **error);

gboolean scoii_fetch_path (ScoiiSource *source, ScoiiScene *scene, const char *object,
                           GError **error);

/* Widens the view to the path unless it is @fixed. If @alone, also leaves out the floors that the
 * object did not walk on. */
void scoii_frame_path (ScoiiScene *scene, gboolean fixed, gboolean alone);

/* Counts the fixes by square: within the scene's view if @fixed, and otherwise widening the view
 * to take in nearly all of them. @side is that of a square, or 0 to suit the view. */
gboolean scoii_fetch_heat (ScoiiSource *source, ScoiiScene *scene, gboolean fixed, double side,
                           GError **error);

/* For the files that implement the above. */

/* Returns: (transfer none): the scene's floor for one that a feed or a user names, or NULL. */
ScoiiFloor *scoii_source_find_floor (const ScoiiSource *source, const ScoiiScene *scene,
                                     const char *name);
/* Takes the stop rule from the first answer that depends on it. */
void scoii_source_note_rule (ScoiiScene *scene, const Scoii__V1__QueryInfo *info);
