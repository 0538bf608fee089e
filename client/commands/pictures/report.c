#include "pictures/report.h"
#include "commands/pictures/picture.h"

#define MOST_BUCKETS 200

static char *output, *floor_name, *by, *every, *object;

static const GOptionEntry options[] = {
  { "output", 'o', 0, G_OPTION_ARG_FILENAME, &output, "The file to write", "FILE.html" },
  { "floor", 0, 0, G_OPTION_ARG_STRING, &floor_name, "Only this floor's cells", "FLOOR" },
  { "every", 0, 0, G_OPTION_ARG_STRING, &every,
    "The slider's step: a length such as 15m, or day, week or month", "STEP" },
  { "by", 0, 0, G_OPTION_ARG_STRING, &by,
    "The column of range that colours the map at first (visitors)", "COLUMN" },
  { "object", 0, 0, G_OPTION_ARG_STRING, &object, "Add a replay of this object's path", "ID" },
  G_OPTION_ENTRY_NULL,
};

/* Returns: the finest step that cuts the window into at most about MOST_BUCKETS. */
static const char *
choose_step (const ScoiiScene *scene)
{
  static const struct
  {
    const char *name;
    gint64 minutes;
  } steps[] = { { "1m", 1 },   { "5m", 5 },   { "15m", 15 },   { "1h", 60 },
                { "3h", 180 }, { "6h", 360 }, { "day", 1440 }, { "week", 10080 } };

  for (guint i = 0; i < G_N_ELEMENTS (steps); i++)
    if (scene->end - scene->begin <= MOST_BUCKETS * steps[i].minutes * 60000)
      return steps[i].name;
  return "month";
}

static gboolean
fetch_report (ScoiiSource *source, ScoiiScene *scene, GError **error)
{
  Scoii__V1__RangeQueryRequest totals = SCOII__V1__RANGE_QUERY_REQUEST__INIT, buckets = totals;
  Scoii__V1__FlowsQueryRequest flows = SCOII__V1__FLOWS_QUERY_REQUEST__INIT;
  Google__Protobuf__Duration step, lengths[SCOII_N_LENGTH_BOUNDS], *bounds[SCOII_N_LENGTH_BOUNDS];

  for (int i = 0; i < SCOII_N_LENGTH_BOUNDS; i++)
    {
      lengths[i] = scoii_duration_of (scoii_length_bounds[i] * (gint64)1000);
      bounds[i] = &lengths[i];
    }
  totals.visit_length_bounds = bounds;
  totals.n_visit_length_bounds = SCOII_N_LENGTH_BOUNDS;
  if (!scoii_option_every (every ?: choose_step (scene), &step, &buckets, error)
      || (!scene->lack && !scoii_fetch_figures (source, scene, totals, FALSE, error)))
    return FALSE;
  if (scene->lack)
    return TRUE;
  /* A report on some cells tells nothing of the others, nor of the site. */
  if (!scene->narrowed)
    {
      scoii_scene_add_whole (scene);
      if (!scoii_fetch_figures (source, scene, totals, TRUE, error)
          || !scoii_fetch_figures (source, scene, buckets, TRUE, error))
        return FALSE;
    }
  return scoii_fetch_figures (source, scene, buckets, FALSE, error)
         && scoii_fetch_flows (source, scene, flows, error)
         && (!object || scoii_fetch_path (source, scene, object, error));
}

static gboolean
run (ScoiiContext *context, GError **error)
{
  ScoiiSource source;

  if (!output || !(scoii_picture_is (output, ".html") || scoii_picture_is (output, ".htm")))
    return scoii_refuse (error, "name the page with -o FILE.html");
  int measure = scoii_choose ("--by", by ?: "visitors", SCOII_MEASURE_NAMES, error);
  g_autoptr (ScoiiScene) scene = measure < 0 ? NULL : scoii_picture_begin (context, &source, error);

  if (!scene)
    return FALSE;
  if (scene->shapes->len == 0)
    return scoii_refuse (error, "a report is about cells, and the site has no plan. %s",
                         scene->lack ?: "`scoii map` can draw its fixes.");
  source.floor = floor_name;
  if (!scoii_choose_floors (&source, scene, FALSE, error) || !fetch_report (&source, scene, error))
    return FALSE;
  if (floor_name)
    scoii_scene_keep_floor (scene, scene->floors->pdata[0]);

  g_autoptr (GBytes) page = scoii_report_write (scene, context->zone, measure);

  return scoii_picture_save (scene, output, page, error);
}

const ScoiiCommand scoii_command_report = {
  .name = "report",
  .usage = "SITE",
  .summary = "Write an interactive report as one HTML page",
  .description
  = "The page opens from disk with no network. It has a map of each floor, a time slider, a table "
    "of cells, and for each cell its occupancy, its visits' lengths, and where its visitors came "
    "from and went.\n\n"
    "It holds no object id unless --object is given. With --cell it holds only those cells' "
    "figures, so it can be sent to a tenant. A cell's id then means its last tenant in the window, "
    "and a name means that tenant wherever and whenever it was.",
  .examples = "scoii report mall -o mall.html\n"
              "scoii report mall --cell Bookshop --without role=staff -o bookshop.html",
  .options = options,
  .takes = SCOII_TAKES_PICTURE,
  .run = run,
};
