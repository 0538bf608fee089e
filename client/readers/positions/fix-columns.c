#include "readers/positions/fix-columns.h"

#include <string.h>

#define MAX_LISTED 60

const char *const scoii_role_names[]
    = { "object", "date", "time", "floor", "x", "y", "cell", NULL };

#define NAMES(...) ((const char *const[]){ __VA_ARGS__, NULL })

/* A column with the role's own name comes before any of these. */
static const char *const *const usual[SCOII_N_ROLES] = {
  [SCOII_ROLE_OBJECT]
  = NAMES ("object_id", "mac", "mac_address", "client_mac", "device_mac", "id", "name", "uuid",
           "tag", "tag_id", "device", "device_id", "user", "user_id", "person", "person_id",
           "visitor", "visitor_id", "asset", "asset_id", "badge", "badge_id", "vehicle",
           "vehicle_id", "track_id", "individual-local-identifier"),
  [SCOII_ROLE_DATE] = NAMES ("acq_date", "day"),
  [SCOII_ROLE_TIME]
  = NAMES ("timestamp", "ts", "t", "datetime", "acq_time", "epoch", "unix_time", "time_ms",
           "timestamp_ms", "time_utc", "timestamp_utc", "event_time", "recorded_at", "seen_at"),
  [SCOII_ROLE_FLOOR] = NAMES ("level", "floor_id", "floor_name", "floor_number", "floor_no",
                              "level_id", "storey", "story"),
  [SCOII_ROLE_X] = NAMES ("x_m", "pos_x", "x_pos", "position_x", "location_x", "x_coordinate"),
  [SCOII_ROLE_Y] = NAMES ("y_m", "pos_y", "y_pos", "position_y", "location_y", "y_coordinate"),
  [SCOII_ROLE_CELL] = NAMES ("cell_id", "room", "room_id", "zone", "zone_id"),
};

static const char *const *const degrees[SCOII_N_ROLES] = {
  [SCOII_ROLE_X] = NAMES ("lon", "lng", "long", "longitude", "location-long"),
  [SCOII_ROLE_Y] = NAMES ("lat", "latitude", "location-lat"),
};

const char **
scoii_fix_columns_list_names (const ScoiiColumnRules *rules)
{
  GPtrArray *names = g_ptr_array_new_null_terminated (0, NULL, TRUE);

  for (int role = 0; role < SCOII_N_ROLES; role++)
    {
      g_ptr_array_add (names, (gpointer)scoii_role_names[role]);
      if (rules->mapped[role] && *rules->mapped[role])
        g_ptr_array_add (names, rules->mapped[role]);
      for (gsize i = 0; usual[role][i]; i++)
        g_ptr_array_add (names, (gpointer)usual[role][i]);
      for (gsize i = 0; degrees[role] && degrees[role][i]; i++)
        g_ptr_array_add (names, (gpointer)degrees[role][i]);
    }
  return (const char **)g_ptr_array_free (names, FALSE);
}

typedef struct
{
  ScoiiFixColumns *columns;
  const ScoiiRowReader *reader;
  const char *const *header;
  const ScoiiColumnRules *rules;
} Search;

/* The first two columns that fit, or -1. */
typedef struct
{
  int first, second;
} Matches;

static gboolean
is_taken (const Search *search, int column)
{
  for (int role = 0; role < SCOII_N_ROLES; role++)
    if (search->columns->of[role] == column)
      return TRUE;
  return FALSE;
}

/* With @nested, matches only the last part of a JSON key such as position.x. */
static Matches
match (const Search *search, const char *const *names, gboolean nested)
{
  Matches found = { -1, -1 };

  for (int i = 0; search->header[i] && found.second < 0; i++)
    {
      const char *column = nested ? strrchr (search->header[i], '.') : search->header[i];

      for (gsize k = 0; column && names[k] && !is_taken (search, i); k++)
        if (scoii_same_name (column, names[k]))
          {
            *(found.first < 0 ? &found.first : &found.second) = i;
            break;
          }
    }
  return found;
}

static Matches
match_role (const Search *search, ScoiiRole role)
{
  const char *const *tiers[]
      = { search->rules->lonlat ? degrees[role] : NULL, NAMES (scoii_role_names[role]),
          role == SCOII_ROLE_CELL && search->columns->of[SCOII_ROLE_X] >= 0 ? NULL : usual[role] };
  gboolean json = scoii_row_reader_get_delimiter (search->reader) == 0;
  Matches found = { -1, -1 };

  for (gboolean nested = FALSE; nested <= json; nested++)
    for (gsize i = 0; i < G_N_ELEMENTS (tiers) && found.first < 0; i++)
      if (tiers[i])
        found = match (search, tiers[i], nested);
  return found;
}

static gboolean G_GNUC_PRINTF (3, 4)
    refuse (const Search *search, GError **error, const char *format, ...)
{
  g_autoptr (GString) message = g_string_new (NULL);
  va_list args;

  va_start (args, format);
  g_string_vprintf (message, format, args);
  va_end (args);
  g_string_append (message, "\nThe columns are:");
  for (int i = 0; search->header[i] && i < MAX_LISTED; i++)
    g_string_append_printf (message, "%s %s", i ? "," : "",
                            *search->header[i] ? search->header[i] : "(no name)");
  return scoii_refuse (error, "%s", message->str);
}

static gboolean
find_mapped (const Search *search, ScoiiRole role, GError **error)
{
  const char *name = search->rules->mapped[role];
  int column = scoii_row_reader_find_column (search->reader, name, 0);

  for (int i = 0, exact = 0; search->header[i]; i++)
    if (g_str_equal (search->header[i], name))
      {
        if (exact++)
          return refuse (search, error, "two columns are called %s; rename one", name);
        column = i;
      }
  search->columns->of[role] = column;
  return column >= 0
         || refuse (search, error, "there is no column for --map %s=%s", scoii_role_names[role],
                    name);
}

static gboolean
find_usual (const Search *search, ScoiiRole role, GError **error)
{
  Matches found = match_role (search, role);
  const char *name = scoii_role_names[role];

  search->columns->of[role] = found.first;
  if (found.second < 0)
    return TRUE;

  const char *first = search->header[found.first], *second = search->header[found.second];

  if (g_str_equal (first, second))
    return refuse (search, error, "two columns are called %s; rename one", first);
  return refuse (search, error, "either %s or %s could be the %s; give --map %s=%s or --map %s=%s",
                 first, second, name, name, first, name, second);
}

static gboolean
has_spare_column (const Search *search)
{
  for (int i = 0; search->header[i]; i++)
    if (*search->header[i] && !is_taken (search, i))
      return TRUE;
  return FALSE;
}

static gboolean
has_longitude (const Search *search)
{
  for (int i = 0; search->header[i]; i++)
    if (scoii_is_longitude (search->header[i]))
      return TRUE;
  return FALSE;
}

static gboolean
check_complete (const Search *search, GError **error)
{
  const int *of = search->columns->of;
  const ScoiiColumnRules *rules = search->rules;
  gboolean has_x = of[SCOII_ROLE_X] >= 0, has_y = of[SCOII_ROLE_Y] >= 0;

  if (of[SCOII_ROLE_TIME] < 0 && !has_x && !has_y)
    return refuse (search, error,
                   "no column is known as the time, x or y. A header row must name them; if it "
                   "does, give --map time=COLUMN,x=COLUMN,y=COLUMN");
  if (of[SCOII_ROLE_TIME] < 0)
    return refuse (search, error, "no column is known as the time; give --map time=COLUMN");
  if (!has_x && !has_y && !rules->lonlat && has_longitude (search))
    return refuse (search, error,
                   "the positions are longitudes and latitudes, but the site is in metres. Load "
                   "them into a site made with --coordinates lonlat; if they are metres after all, "
                   "give --map x=COLUMN,y=COLUMN");
  if (has_x != has_y)
    return refuse (search, error, "no column is known as %s; give --map %s=COLUMN",
                   has_x ? "y" : "x", has_x ? "y" : "x");
  if (!has_x && of[SCOII_ROLE_CELL] < 0)
    return refuse (search, error,
                   "no columns are known as the position; give --map x=COLUMN,y=COLUMN or --map "
                   "cell=COLUMN");
  if (of[SCOII_ROLE_OBJECT] < 0 && !rules->mapped[SCOII_ROLE_OBJECT] && rules->needs_object
      && has_spare_column (search))
    return refuse (search, error,
                   "no column is known as the object; give --map object=COLUMN, --object ID if "
                   "the file is one object's, or --map object= if the fixes have none");
  if (of[SCOII_ROLE_FLOOR] < 0 && !rules->mapped[SCOII_ROLE_FLOOR] && rules->needs_floor && has_x)
    return refuse (search, error,
                   "no column is known as the floor, and the plan has several; give --map "
                   "floor=COLUMN, or --floor FLOOR if the file is one floor's");
  return TRUE;
}

gboolean
scoii_fix_columns_find (ScoiiFixColumns *columns, const ScoiiRowReader *reader,
                        const ScoiiColumnRules *rules, GError **error)
{
  const Search search = { columns, reader, scoii_row_reader_get_columns (reader), rules };
  int *of = columns->of;

  memset (of, -1, sizeof columns->of);
  for (ScoiiRole role = 0; role < SCOII_N_ROLES; role++)
    if (rules->mapped[role] && *rules->mapped[role] && !find_mapped (&search, role, error))
      return FALSE;
  for (ScoiiRole role = 0; role < SCOII_N_ROLES; role++)
    if (!rules->mapped[role] && !find_usual (&search, role, error))
      return FALSE;
  if (of[SCOII_ROLE_TIME] < 0)
    {
      of[SCOII_ROLE_TIME] = of[SCOII_ROLE_DATE];
      of[SCOII_ROLE_DATE] = -1;
    }
  return check_complete (&search, error);
}

gboolean
scoii_is_longitude (const char *column)
{
  const char *last = column && strrchr (column, '.') ? strrchr (column, '.') : column;

  for (const char *const *name = degrees[SCOII_ROLE_X]; column && *name; name++)
    if (scoii_same_name (column, *name) || scoii_same_name (last, *name))
      return TRUE;
  return FALSE;
}
