#include "pictures/caption.h"

#define N_RANKED 10
#define MAX_LISTED_STAYS 30

/* From Paul Tol's "light" scheme, which colour-blind readers can tell apart. */
static const guint32 category_colours[]
    = { 0x99ddff, 0xeedd88, 0xffaabb, 0x44bb99, 0xee8866, 0x77aadd, 0xbbcc33 };

typedef struct
{
  ScoiiScene *scene;
  const ScoiiCaptions *captions;
  GArray *keys;
  GString *subject;
  GPtrArray *shown;    /* the wanted places that are in view, but not the passages */
  GHashTable *in_view; /* every place that is */
  gint64 span;         /* from the first stay to the last */
  gboolean passages;   /* whether one is in view */
} Legend;

static void
key_clear (gpointer data)
{
  g_free (((ScoiiKey *)data)->text);
  g_free (((ScoiiKey *)data)->value);
}

/* Returns: (transfer none): the new key. */
static ScoiiKey *
add_key (Legend *legend, ScoiiKeyKind kind, const char *text, const char *value)
{
  ScoiiKey key = { .kind = kind, .text = g_strdup (text), .value = g_strdup (value) };

  g_array_append_val (legend->keys, key);
  return &g_array_index (legend->keys, ScoiiKey, legend->keys->len - 1);
}

static void
add_subject (Legend *legend, const char *subject)
{
  g_string_append_printf (legend->subject, "%s%s", legend->subject->len ? " / " : "", subject);
}

static void
add_scale (Legend *legend, const ScoiiColourScale *scale, ScoiiUnit unit)
{
  for (guint i = scale->n; i-- > 0;)
    {
      g_autofree char *label = scoii_colour_scale_label (scale, unit, i);

      add_key (legend, SCOII_KEY_SWATCH, label, "")->colour = scale->colours[i];
    }
}

static void
add_passage_key (Legend *legend, const char *remark)
{
  if (legend->passages)
    add_key (legend, SCOII_KEY_SWATCH, "Passage", remark)->colour = SCOII_COLOUR_PASSAGE;
}

static void
find_shown (Legend *legend)
{
  const ScoiiScene *scene = legend->scene;

  for (guint f = 0; f < scene->floors->len; f++)
    {
      const GPtrArray *shapes = ((ScoiiFloor *)scene->floors->pdata[f])->shapes;

      for (guint i = 0; i < shapes->len; i++)
        {
          const ScoiiShape *shape = shapes->pdata[i];
          ScoiiScenePlace *place = shape->place;

          if (!place || !scoii_extent_meets (shape->extent, scene->extent)
              || !g_hash_table_add (legend->in_view, place))
            continue;
          legend->passages |= place->passage;
          place->prominence = scene->narrowed && place->wanted;
          if (place->passage)
            place->colour = SCOII_COLOUR_PASSAGE;
          else if (place->wanted)
            g_ptr_array_add (legend->shown, place);
        }
    }
}

static int
compare_counts (gconstpointer a, gconstpointer b, gpointer counts)
{
  guint one = GPOINTER_TO_UINT (g_hash_table_lookup (counts, *(char *const *)a));
  guint other = GPOINTER_TO_UINT (g_hash_table_lookup (counts, *(char *const *)b));

  return (one < other) - (one > other);
}

static void
caption_categories (Legend *legend)
{
  g_autoptr (GHashTable) counts = g_hash_table_new (g_str_hash, g_str_equal);
  g_autoptr (GPtrArray) names = g_ptr_array_new ();
  guint others = legend->shown->len;

  for (guint i = 0; i < legend->shown->len; i++)
    {
      char *name = ((ScoiiScenePlace *)legend->shown->pdata[i])->category;
      guint count = GPOINTER_TO_UINT (g_hash_table_lookup (counts, name));

      if (*name && g_hash_table_insert (counts, name, GUINT_TO_POINTER (count + 1)))
        g_ptr_array_add (names, name);
    }
  g_ptr_array_sort_with_data (names, compare_counts, counts);
  add_subject (legend, "Plan");
  add_key (legend, SCOII_KEY_HEADING, legend->scene->grouped ? "Groups" : "Categories",
           legend->scene->grouped ? "of cells" : "and how many cells each has");
  for (guint c = 0; c < MIN (names->len, G_N_ELEMENTS (category_colours)); c++)
    {
      guint count = GPOINTER_TO_UINT (g_hash_table_lookup (counts, names->pdata[c]));
      g_autofree char *number = scoii_measure_format (SCOII_UNIT_COUNT, count);

      add_key (legend, SCOII_KEY_SWATCH, names->pdata[c], legend->scene->grouped ? "" : number)
          ->colour
          = category_colours[c];
      others -= count;
      for (guint i = 0; i < legend->shown->len; i++)
        if (g_str_equal (((ScoiiScenePlace *)legend->shown->pdata[i])->category, names->pdata[c]))
          ((ScoiiScenePlace *)legend->shown->pdata[i])->colour = category_colours[c];
    }
  if (others > 0)
    {
      g_autofree char *number = scoii_measure_format (SCOII_UNIT_COUNT, others);

      add_key (legend, SCOII_KEY_SWATCH, "Other", number)->colour = SCOII_COLOUR_EMPTY;
    }
  add_passage_key (legend, "");
}

static int
compare_values (gconstpointer a, gconstpointer b, gpointer measure)
{
  double one = (*(ScoiiScenePlace *const *)a)->total.values[GPOINTER_TO_INT (measure)];
  double other = (*(ScoiiScenePlace *const *)b)->total.values[GPOINTER_TO_INT (measure)];

  return (one < other) - (one > other);
}

/* Returns: (transfer full): the title of @place, with its floor if @floors. */
static char *
name_place (const ScoiiScenePlace *place, gboolean floors)
{
  return floors && *place->floor ? g_strdup_printf ("%s (%s)", place->title, place->floor)
                                 : g_strdup (place->title);
}

static void
caption_measure (Legend *legend)
{
  int index = legend->captions->measure;
  const ScoiiMeasure *measure = &scoii_measures[index];
  g_autoptr (GArray) values = g_array_new (FALSE, FALSE, sizeof (double));
  GPtrArray *shown = legend->shown;

  for (guint i = 0; i < legend->scene->places->len; i++)
    {
      ScoiiScenePlace *place = legend->scene->places->pdata[i];

      if (place->wanted && (place->total.suppressed || scoii_figures_have (&place->total, index)))
        place->figure = place->total.suppressed
                            ? g_strdup ("withheld")
                            : scoii_measure_format (measure->unit, place->total.values[index]);
    }
  g_ptr_array_sort_with_data (shown, compare_values, GINT_TO_POINTER (index));
  for (guint i = 0; i < shown->len && ((ScoiiScenePlace *)shown->pdata[i])->total.values[index] > 0;
       i++)
    g_array_append_val (values, ((ScoiiScenePlace *)shown->pdata[i])->total.values[index]);
  ScoiiColourScale scale = scoii_colour_scale_of (values, measure->unit, SCOII_PALETTE_COOL);

  add_subject (legend, measure->title);
  add_key (legend, SCOII_KEY_HEADING, measure->title, measure->meaning);
  add_scale (legend, &scale, measure->unit);
  add_key (legend, SCOII_KEY_SWATCH, legend->scene->narrowed ? "None, or not chosen" : "None", "")
      ->colour
      = SCOII_COLOUR_EMPTY;
  add_passage_key (legend, "not on the scale");
  if (values->len > 0)
    add_key (legend, SCOII_KEY_HEADING, "Highest", "of those shown");
  for (guint i = 0; i < values->len; i++)
    {
      ScoiiScenePlace *place = shown->pdata[i];

      place->colour = scoii_colour_scale_pick (&scale, place->total.values[index]);
      if (i < N_RANKED)
        {
          g_autofree char *name = name_place (place, legend->scene->floors->len > 1);

          place->prominence += N_RANKED - i;
          add_key (legend, SCOII_KEY_TEXT, name, place->figure);
        }
    }
}

static void
caption_heat (Legend *legend)
{
  const ScoiiScene *scene = legend->scene;
  g_autoptr (GArray) values = g_array_new (FALSE, FALSE, sizeof (double));
  char side[G_ASCII_DTOSTR_BUF_SIZE];
  ScoiiColourScale scale = { 0 };

  /* The first pass gathers the counts, and the second colours them. */
  for (int pass = 0; pass < 2; pass++)
    {
      for (guint f = 0; f < scene->floors->len; f++)
        {
          GArray *squares = ((ScoiiFloor *)scene->floors->pdata[f])->squares;

          for (guint i = 0; i < squares->len; i++)
            {
              ScoiiSquare *square = &g_array_index (squares, ScoiiSquare, i);
              double fixes = (double)square->fixes;

              if (pass == 0)
                g_array_append_val (values, fixes);
              else
                square->colour = scoii_colour_scale_pick (&scale, fixes);
            }
        }
      if (pass == 0)
        scale = scoii_colour_scale_of (values, SCOII_UNIT_COUNT, SCOII_PALETTE_WARM);
    }
  g_autofree char *meaning
      = g_strconcat ("in each square of ", g_ascii_formatd (side, sizeof side, "%g", scene->square),
                     scene->lonlat ? "°" : " m", NULL);

  add_subject (legend, "Where the fixes lie");
  add_key (legend, SCOII_KEY_HEADING, "Fixes", meaning);
  add_scale (legend, &scale, SCOII_UNIT_COUNT);
}

static gboolean
share_floor (const Legend *legend, const ScoiiFlow *flow)
{
  for (guint i = 0; i < legend->scene->floors->len; i++)
    if (scoii_floor_holds (legend->scene->floors->pdata[i], flow->from->shape)
        && scoii_floor_holds (legend->scene->floors->pdata[i], flow->to->shape))
      return TRUE;
  return FALSE;
}

static void
caption_flows (Legend *legend)
{
  GArray *flows = legend->scene->flows;
  guint32 most = 0, least = 0;
  int n_drawn = 0, n_listed = 0;

  add_subject (legend, "Main flows");
  for (guint i = 0; i < flows->len && n_drawn < legend->captions->n_flows; i++)
    {
      ScoiiFlow *flow = &g_array_index (flows, ScoiiFlow, i);

      if (flow->from == flow->to || !g_hash_table_contains (legend->in_view, flow->from)
          || !g_hash_table_contains (legend->in_view, flow->to) || !share_floor (legend, flow))
        continue;
      most = MAX (most, flow->count);
      least = flow->count;
      flow->weight = (double)flow->count / most;
      flow->from->prominence++;
      flow->to->prominence++;
      n_drawn++;
    }
  add_key (legend, SCOII_KEY_HEADING, "Flows",
           n_drawn ? "the largest within a floor" : "there is none within a floor");
  for (guint32 count = most; count > 0; count = count > least ? least : 0)
    {
      g_autofree char *number = scoii_measure_format (SCOII_UNIT_COUNT, count);
      g_autofree char *text = g_strconcat (number, count == 1 ? " move" : " moves", NULL);

      add_key (legend, SCOII_KEY_ARROW, text, "")->number = (double)count / most;
    }
  for (guint i = 0; i < flows->len && n_listed < N_RANKED; i++)
    {
      const ScoiiFlow *flow = &g_array_index (flows, ScoiiFlow, i);

      if (flow->from == flow->to
          || !(g_hash_table_contains (legend->in_view, flow->from)
               || g_hash_table_contains (legend->in_view, flow->to)))
        continue;
      g_autofree char *from = name_place (flow->from, !share_floor (legend, flow));
      g_autofree char *to = name_place (flow->to, !share_floor (legend, flow));
      g_autofree char *text = g_strconcat (from, " → ", to, NULL);
      g_autofree char *number = scoii_measure_format (SCOII_UNIT_COUNT, flow->count);

      if (n_listed++ == 0)
        add_key (legend, SCOII_KEY_HEADING, "Largest flows", "those between floors too");
      add_key (legend, SCOII_KEY_TEXT, text, number);
    }
}

static void
list_stay (Legend *legend, const ScoiiStay *stay, guint number)
{
  const ScoiiScene *scene = legend->scene;
  g_autoptr (GDateTime) utc = g_date_time_new_from_unix_utc (stay->begin / 1000);
  g_autoptr (GDateTime) local = g_date_time_to_timezone (utc, legend->captions->zone);
  g_autofree char *time
      = g_date_time_format (local, legend->span > 43200000 ? "%m-%d %H:%M" : "%H:%M");
  g_autofree char *length
      = scoii_measure_format (SCOII_UNIT_SECONDS, (double)(stay->end - stay->begin) / 1000);
  g_autofree char *value = g_strconcat (time, ", ", length, NULL);
  g_autofree char *name = name_place (
      stay->place, scene->floors->len > 1 || !g_hash_table_contains (legend->in_view, stay->place));

  add_key (legend, SCOII_KEY_MARK, name, value)->number = number;
}

/* Numbers the stays from @first on that are @object's, and lists them. Returns: the next stay. */
static guint
caption_stays (Legend *legend, guint object, guint first)
{
  const GArray *stays = legend->scene->stays;
  guint i = first, most = MAX_LISTED_STAYS / legend->scene->objects->len;

  for (; i < stays->len && g_array_index (stays, ScoiiStay, i).object == object; i++)
    {
      const ScoiiStay *stay = &g_array_index (stays, ScoiiStay, i);
      g_autofree char *before = stay->place->mark;

      /* No mark has room for more than this. */
      stay->place->mark = g_strdup_printf ("%.40s%s%u", before ?: "", before ? ", " : "", i + 1);
      stay->place->prominence = 1000;
      if (i - first < most)
        list_stay (legend, stay, i + 1);
    }
  if (i - first > most)
    {
      g_autofree char *more = g_strdup_printf ("and %u more", i - first - most);

      add_key (legend, SCOII_KEY_TEXT, more, "");
    }
  return i;
}

static void
caption_paths (Legend *legend)
{
  const GArray *stays = legend->scene->stays;
  const GPtrArray *objects = legend->scene->objects;
  gboolean one = objects->len == 1;
  g_autofree char *subject = one ? g_strconcat ("Path of ", objects->pdata[0], NULL)
                                 : g_strdup_printf ("Paths of %u objects", objects->len);
  gint64 first = G_MAXINT64;

  for (guint i = 0; i < stays->len; i++)
    first = MIN (first, g_array_index (stays, ScoiiStay, i).begin);
  for (guint i = 0; i < stays->len; i++)
    legend->span = MAX (legend->span, g_array_index (stays, ScoiiStay, i).begin - first);
  add_subject (legend, subject);
  add_key (legend, SCOII_KEY_HEADING, one ? "Path" : "Paths",
           stays->len ? "and the stops, with when and how long" : "with no stop to number");
  for (guint i = 0, stay = 0; i < objects->len; i++)
    {
      add_key (legend, SCOII_KEY_LINE, one ? "From fix to fix" : objects->pdata[i], "")->number = i;
      stay = caption_stays (legend, i, stay);
    }
}

void
scoii_caption (ScoiiSheet *sheet, ScoiiScene *scene, const ScoiiCaptions *captions)
{
  g_autoptr (GPtrArray) shown = g_ptr_array_new ();
  g_autoptr (GHashTable) in_view = g_hash_table_new (NULL, NULL);
  const ScoiiFloor *first = scene->floors->pdata[0];
  Legend legend = { .scene = scene,
                    .captions = captions,
                    .keys = g_array_new (FALSE, FALSE, sizeof (ScoiiKey)),
                    .subject = g_string_new (NULL),
                    .shown = shown,
                    .in_view = in_view };

  g_array_set_clear_func (legend.keys, key_clear);
  find_shown (&legend);
  if (scene->floors->len == 1 && *first->name)
    g_string_printf (legend.subject, "Floor %s", first->name);
  if (captions->measure >= 0)
    caption_measure (&legend);
  if (scene->square > 0)
    caption_heat (&legend);
  if (captions->n_flows > 0)
    caption_flows (&legend);
  if (scene->objects->len > 0)
    caption_paths (&legend);
  if (legend.keys->len == 0)
    caption_categories (&legend);
  sheet->scene = scene;
  sheet->keys = legend.keys;
  sheet->subject = g_string_free (legend.subject, FALSE);
}

void
scoii_sheet_clear (ScoiiSheet *sheet)
{
  g_clear_pointer (&sheet->keys, g_array_unref);
  g_clear_pointer (&sheet->subject, g_free);
}
