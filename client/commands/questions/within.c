#include "commands/answer.h"
#include "readers/geojson.h"

static struct
{
  char *box, *polygon, *floor, *grid;
  gboolean fixes;
} given;

static void
add_counts (ScoiiAnswer *answer, gconstpointer page)
{
  const Scoii__V1__WithinQueryResponse *reply = page;

  if (reply->suppressed)
    {
      scoii_table_blank (answer->table);
      scoii_table_blank (answer->table);
      return;
    }
  scoii_table_count (answer->table, reply->fixes);
  scoii_table_count (answer->table, reply->objects);
}

static void
add_squares (ScoiiAnswer *answer, gconstpointer page)
{
  const Scoii__V1__WithinQueryResponse *reply = page;
  const Scoii__V1__Grid *grid = reply->grid;
  const ScoiiSiteUnits *units = &answer->context->units;
  double side
      = grid ? rint (grid->size * (scoii_context_is_lonlat (answer->context) ? 1e7 : 1e3)) : 0;
  gsize n = grid ? MIN (grid->n_fixes, MIN (grid->n_column, grid->n_row)) : 0;

  for (gsize i = 0; i < n; i++)
    {
      scoii_table_rounded (answer->table,
                           scoii_site_units_to_number (units, 0, grid->column[i] * side),
                           units->decimals);
      scoii_table_rounded (answer->table,
                           scoii_site_units_to_number (units, 1, grid->row[i] * side),
                           units->decimals);
      scoii_table_count (answer->table, grid->fixes[i]);
    }
}

static void
add_fixes (ScoiiAnswer *answer, gconstpointer page)
{
  scoii_answer_fixes (answer, ((const Scoii__V1__WithinQueryResponse *)page)->list);
}

static gboolean
read_box (Scoii__V1__Box *box, GError **error)
{
  double edges[4];

  if (!scoii_option_numbers ("--box", given.box, "X0,Y0,X1,Y1", edges, 4, error))
    return FALSE;
  box->x0 = edges[0];
  box->y0 = edges[1];
  box->x1 = edges[2];
  box->y1 = edges[3];
  return TRUE;
}

static gboolean
read_grid (double *size, GError **error)
{
  return scoii_option_numbers ("--grid", given.grid, "a number of metres or degrees", size, 1,
                               error)
         && (*size > 0 || scoii_refuse (error, "--grid must be more than 0"));
}

static gboolean
run (ScoiiContext *context, GError **error)
{
  Scoii__V1__WithinQueryRequest request = SCOII__V1__WITHIN_QUERY_REQUEST__INIT;
  Scoii__V1__Box box = SCOII__V1__BOX__INIT;
  g_autoptr (ScoiiDrawnCell) shape = NULL;

  if (!given.box == !given.polygon)
    return scoii_refuse (error, "say where with either --box X0,Y0,X1,Y1 or --polygon FILE");
  if (given.fixes && given.grid)
    return scoii_refuse (error, "give only one of --fixes and --grid");
  if ((given.box && !read_box (&box, error))
      || (given.polygon && !(shape = scoii_geojson_load_shape (given.polygon, error)))
      || (given.grid && !read_grid (&request.grid, error))
      || !scoii_context_load_site (context, error))
    return FALSE;

  if (shape)
    {
      request.polygons = shape->polygons;
      request.n_polygons = shape->n_polygons;
    }
  else
    request.box = &box;
  request.floor = given.floor;
  request.list = given.fixes;

  const char *columns = given.fixes  ? SCOII_FIX_COLUMNS
                        : given.grid ? "x y fixes"
                                     : "fixes objects";

  return scoii_answer (context, "WithinQuery", &request, scoii_context_table (context, columns),
                       given.fixes  ? add_fixes
                       : given.grid ? add_squares
                                    : add_counts,
                       error);
}

static const GOptionEntry options[] = {
  { "box", 0, 0, G_OPTION_ARG_STRING, &given.box,
    "A rectangle in the site's coordinates; in degrees, X0 > X1 crosses the date line",
    "X0,Y0,X1,Y1" },
  { "polygon", 0, 0, G_OPTION_ARG_FILENAME, &given.polygon,
    "The polygons of a GeoJSON file, in the site's coordinates", "FILE" },
  { "floor", 0, 0, G_OPTION_ARG_STRING, &given.floor, "Only this floor", "F" },
  { "fixes", 0, 0, G_OPTION_ARG_NONE, &given.fixes, "List the fixes in place of counting them",
    NULL },
  { "grid", 0, 0, G_OPTION_ARG_STRING, &given.grid,
    "Count the fixes by squares of this side, in metres or degrees", "SIZE" },
  G_OPTION_ENTRY_NULL,
};

const ScoiiCommand scoii_command_within = {
  .name = "within",
  .usage = "SITE",
  .summary = "Count or list the fixes in a box or a polygon",
  .description = "The place need not be a cell, and its edges are included. Without --floor, every "
                 "floor counts. With --grid, x and y are the south-west corner of each square that "
                 "has a fix.",
  .examples = "scoii within mall --box 10,0,30,20 --floor F1 --from 2025-03-01\n"
              "scoii within mall --polygon queue.geojson --fixes --format csv\n"
              "scoii within birds --box 170,-50,-170,-30 --grid 0.5",
  .options = options,
  .takes = SCOII_TAKES_QUERY,
  .run = run,
};
