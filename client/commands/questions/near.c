#include "commands/answer.h"

static struct
{
  char *point, *floor;
  int k;
  gboolean objects;
} given = { .k = 10 };

static void
add_page (ScoiiAnswer *answer, gconstpointer page)
{
  const Scoii__V1__NearQueryResponse *reply = page;

  for (gsize i = 0; i < reply->n_neighbours; i++)
    {
      scoii_answer_located_fix (answer, reply->neighbours[i]->fix);
      scoii_table_rounded (answer->table, reply->neighbours[i]->distance_m, 3);
      scoii_answer_accuracy (answer, reply->neighbours[i]->fix->accuracy_m);
    }
}

static gboolean
run (ScoiiContext *context, GError **error)
{
  Scoii__V1__NearQueryRequest request = SCOII__V1__NEAR_QUERY_REQUEST__INIT;
  Scoii__V1__Point point = SCOII__V1__POINT__INIT;
  double xy[2];

  if (!given.point)
    return scoii_refuse (error, "say where with --point X,Y");
  if (given.k < 1)
    return scoii_refuse (error, "-k must be at least 1");
  if (!scoii_option_numbers ("--point", given.point, "X,Y", xy, 2, error)
      || !scoii_context_load_site (context, error))
    return FALSE;
  point.x = xy[0];
  point.y = xy[1];
  request.point = &point;
  request.k = (guint32)given.k;
  request.floor = given.floor;
  request.objects = given.objects;
  return scoii_answer (context, "NearQuery", &request,
                       scoii_context_table (context, SCOII_LOCATED_COLUMNS " distance_m accuracy"),
                       add_page, error);
}

static const GOptionEntry options[] = {
  { "point", 0, 0, G_OPTION_ARG_STRING, &given.point,
    "The point, in the site's coordinates; in degrees, longitude,latitude", "X,Y" },
  { "count", 'k', 0, G_OPTION_ARG_INT, &given.k, "How many to list; by default 10", "K" },
  { "floor", 0, 0, G_OPTION_ARG_STRING, &given.floor, "Only this floor", "F" },
  { "objects", 0, 0, G_OPTION_ARG_NONE, &given.objects, "Give each object once, at its nearest fix",
    NULL },
  G_OPTION_ENTRY_NULL,
};

const ScoiiCommand scoii_command_near = {
  .name = "near",
  .usage = "SITE",
  .summary = "List the fixes nearest to a point",
  .description = "Lists the nearest first. The distance is a straight line, through walls, or a "
                 "great circle on a lonlat site. Without --floor, every floor counts.",
  .examples = "scoii near mall --point 40,12.5 --floor F1\n"
              "scoii near birds --point 2.35,48.85 -k 3 --objects --from 2025-03-01",
  .options = options,
  .takes = SCOII_TAKES_QUERY,
  .run = run,
};
