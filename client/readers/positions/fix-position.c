#include "readers/positions/fix-position.h"

#include <string.h>

#include "readers/site-units.h"

#define MAX_SHOWN 60

static char *
split_pair (ScoiiField field, ScoiiWrittenPosition *position)
{
#define POINT "(?:SRID=(\\d{1,9});)?(POINT) ?Z?M? ?"
#define PARTED(digits, by)                                                                         \
  "([^" digits "()\\[\\]]+)" by "([^" digits "()\\[\\]]+)(?:" by "[^" digits "()\\[\\]]+)"
  static GRegex *pair;
  g_autoptr (GMatchInfo) match = NULL;
  int start, end;

  /* Commas part the numbers, unless something else does. */
  if (g_once_init_enter (&pair))
    g_once_init_leave (&pair, g_regex_new ("^(?:" POINT
                                           ")?[(\\[]? *(?|" PARTED (", ;", " *, *") "?|" PARTED (
                                               " ;", "[ ;]+") "{0,2}) *[)\\]]?$",
                                           G_REGEX_CASELESS | G_REGEX_OPTIMIZE, 0, NULL));
  if (!g_regex_match_full (pair, field.text, (gssize)field.length, 0, 0, &match, NULL))
    return g_strdup_printf (
        "the position \"%.*s\" is not x,y or POINT (x y); if it is a room, give "
        "--map cell=COLUMN",
        (int)MIN (field.length, MAX_SHOWN), field.text);
  for (int axis = 0; axis < 2; axis++)
    {
      g_match_info_fetch_pos (match, 3 + axis, &start, &end);
      position->xy[axis] = (ScoiiField){ field.text + start, (gsize)(end - start) };
    }
  position->ordered |= g_match_info_fetch_pos (match, 2, &start, &end) && start >= 0;
  if (g_match_info_fetch_pos (match, 1, &start, &end) && start >= 0)
    position->crs = (ScoiiField){ field.text + start, (gsize)(end - start) };
  return NULL;
}

char *
scoii_position_split (const ScoiiRow *row, const ScoiiFixColumns *columns,
                      ScoiiWrittenPosition *position)
{
  const int *of = columns->of;

  *position = (ScoiiWrittenPosition){ .ordered = columns->ordered };
  if (of[SCOII_ROLE_CRS] >= 0)
    position->crs = row->fields[of[SCOII_ROLE_CRS]];
  for (int axis = 0; of[SCOII_ROLE_X] >= 0 && axis < 2; axis++)
    position->xy[axis] = row->fields[of[SCOII_ROLE_X + axis]];
  if (of[SCOII_ROLE_POSITION] < 0 || row->fields[of[SCOII_ROLE_POSITION]].length == 0)
    return NULL;

  char *reason = split_pair (row->fields[of[SCOII_ROLE_POSITION]], position);
  ScoiiField first = position->xy[0];

  position->xy[0] = position->xy[columns->swapped];
  position->xy[1] = columns->swapped ? first : position->xy[1];
  return reason;
}

char *
scoii_position_find_crs (const ScoiiWrittenPosition *position, const ScoiiFixColumns *columns,
                         const ScoiiFixOptions *options, const ScoiiCrs **crs)
{
  *crs = options->crs ? options->crs : columns->degrees ? &scoii_wgs84 : NULL;
  if (*crs || position->crs.length == 0 || options->scale.factor > 0)
    return NULL;

  g_autofree char *name = g_strndup (position->crs.text, position->crs.length);
  g_autoptr (GError) error = NULL;

  *crs = scoii_crs_get (name, &error);
  return error ? g_strdup_printf ("its crs %s; give --crs, or --map crs= to ignore it",
                                  error->message)
               : NULL;
}

/* Moves @xy from @from, or the site's own system if that is NULL, into the site's numbers. */
static const char *
move_to_site (const ScoiiCrs *from, const ScoiiFixColumns *columns, const ScoiiFixOptions *options,
              double *xy)
{
  const ScoiiCrs *site = options->rules.lonlat ? &scoii_wgs84 : NULL;
  double metres = columns->scale.factor / 1000;

  /* Only then does a projected site need PROJ. */
  if (options->projection && (from || columns->has_unit)
      && !(site = scoii_crs_get (options->projection->crs, NULL)))
    return "PROJ cannot be loaded, or does not know the site's system";
  if (!from || (from->kind == SCOII_CRS_LOCAL && !options->rules.lonlat))
    from = site;
  if (from && from->kind == SCOII_CRS_LOCAL)
    return "the position is in local metres, but the site is in degrees; --crs names its system";
  if (from && from->kind == SCOII_CRS_DEGREES && columns->has_unit)
    return "the position is a length, but would be read as degrees; --crs names its system";
  if (from && !site && (from->kind == SCOII_CRS_DEGREES || from->unit_m != 1))
    return "the position is in degrees or feet on a map, but the site is in its own metres; if the "
           "numbers are the site's after all, give --units";
  for (int axis = 0; columns->has_unit && axis < 2; axis++)
    xy[axis] *= from ? scoii_crs_count_units (from, metres) : metres;
  return !site || scoii_crs_transform (from, site, xy)
             ? NULL
             : "the position cannot be converted to the site's system";
}

char *
scoii_position_convert (const ScoiiWrittenPosition *position, const ScoiiFixColumns *columns,
                        const ScoiiFixOptions *options, double *xy, gint32 *units)
{
  const ScoiiSiteUnits site
      = scoii_site_units_of (options->rules.lonlat ? SCOII__V1__COORDINATES__COORDINATES_LONLAT
                                                   : SCOII__V1__COORDINATES__COORDINATES_METRES,
                             options->projection);
  const ScoiiCrs *from;
  char *reason = scoii_position_find_crs (position, columns, options, &from);

  if (reason)
    return reason;
  if (!position->ordered && (from ? from->kind == SCOII_CRS_DEGREES : options->rules.lonlat))
    return g_strdup ("either number could be the latitude; give --map x=COLUMN.0,y=COLUMN.1 if it "
                     "is the second, or --map x=COLUMN.1,y=COLUMN.0");
  if ((reason = g_strdup (move_to_site (from, columns, options, xy))))
    return reason;
  for (int axis = 0; axis < 2; axis++)
    {
      double whole = scoii_site_units_to_whole (&site, axis, xy[axis]);

      if (!(fabs (whole) <= G_MAXINT32))
        return g_strdup (
            options->rules.lonlat
                ? "the position is not a longitude and latitude; --crs names its system"
                : "the position is more than 2,000 km from the site's origin; --crs "
                  "names its system");
      units[axis] = (gint32)whole;
    }
  return NULL;
}
