/* A spell of stillness lasts eight periods or more, with fixes in each. So its object has a fix in
 * one of every eighth period, the anchors, and another four periods before or after that. The
 * segments' digests tell which objects may, without a name being read, and the anchors fall at
 * night, when few are about. So only objects that stay round the clock have their fixes read, and
 * few of each hour.
 *
 * A window is judged a stretch at a time. Each judgement is kept in the cache with a list of what
 * it was made from, so that new fixes cost only their own stretch. */
#include "query/labels/still.h"

#include "index/format/digests.h"
#include "index/large/hands.h"
#include "index/read/cursor.h"
#include "index/read/fetch.h"
#include "model/calendar.h"
#include "model/sort.h"
#include "plan/ruler.h"

#define PERIOD_HOURS 6
#define PERIOD (PERIOD_HOURS * SCOII_HOUR)
#define SPELL_PERIODS 8
#define STRETCH_PERIODS 128
#define HOUR_SAMPLES 8
#define SAMPLE_GAP (10 * SCOII_SECOND)
#define MOST_SAMPLES (PERIOD_HOURS * HOUR_SAMPLES)
#define LEAST_RADIUS 3000 /* millimetres */
#define MOST_RADIUS 25000
#define NOISES_IN_RADIUS 3
#define DEAD_OF_NIGHT (3 * SCOII_HOUR)
#define LASTING_BITS (1 << 22)
#define HELD_OBJECTS (8 * SCOII_ROSTER_PAGE) /* between lettings go of rosters */

struct ScoiiStill
{
  GHashTable *spells; /* from a name to a GArray of ScoiiWindow */
};

/* The spells in a stretch. They may run past its ends, and are true only between them. */
typedef struct
{
  ScoiiBlock block;
  GHashTable *spells;
  GByteArray *grounds;
} Judgement;

typedef struct
{
  gint64 first, last; /* periods */
  const Judgement *judgement;
} Stretch;

typedef struct
{
  const ScoiiSnapshot *snapshot;
  const ScoiiCancel *cancel;
  SCOII_VECTOR (Stretch) stretches;
} StillSearch;

/* Where an object stayed during one period. */
typedef struct
{
  ScoiiPoint centre;
  gint64 radius;
} StillSpot;

typedef struct
{
  GHashTable *spells;
  ScoiiCoordinates coordinates;
  gint64 first, last; /* the periods that are asked about */
  ScoiiScan *scan;
  ScoiiWindow anchor;
  guint8 *lasting; /* a bit for each digest that may have a fix half a spell from the anchor */
  guint8 *seen;    /* by the numbers of one source */

  ScoiiPoint samples[MOST_SAMPLES];
  gsize n_samples, n_in_hour;
  gint64 hour_end, due; /* no fix before @due is a sample */
} Judging;

/* Times are counted from the earliest that a fix may have, which is a midnight, so that division
 * rounds down. */
static gint64
period_of (gint64 time)
{
  return (MAX (time, SCOII_EARLIEST_TIME - PERIOD) - SCOII_EARLIEST_TIME + PERIOD) / PERIOD - 1;
}

static ScoiiWindow
span_of (gint64 first, gint64 last)
{
  return (ScoiiWindow){ SCOII_EARLIEST_TIME + first * PERIOD,
                        SCOII_EARLIEST_TIME + (last + 1) * PERIOD };
}

/* Ends early once an hour has all its samples, so that the rest of it need not be decoded. */
static gboolean
take_samples (ScoiiFix *fixes, gsize n_fixes, gpointer data)
{
  Judging *judging = data;

  for (const ScoiiFix *fix = fixes; fix < fixes + n_fixes; fix++)
    {
      if (fix->time < judging->due)
        continue;
      if (fix->time >= judging->hour_end)
        {
          judging->hour_end
              = fix->time - (fix->time - SCOII_EARLIEST_TIME) % SCOII_HOUR + SCOII_HOUR;
          judging->n_in_hour = 0;
        }
      judging->samples[judging->n_samples++] = (ScoiiPoint){ fix->x, fix->y };
      judging->due = ++judging->n_in_hour < HOUR_SAMPLES
                         ? MIN (fix->time + SAMPLE_GAP, judging->hour_end)
                         : judging->hour_end;
    }
  return judging->due <= fixes[n_fixes - 1].time + SAMPLE_GAP;
}

static gint64
median (gint64 *numbers, gsize n)
{
  scoii_sort_numbers (numbers, n);
  return scoii_percentile (numbers, n, 50);
}

static gint64
measure (const Judging *judging, ScoiiPoint from, ScoiiPoint to)
{
  return scoii_offset_length (
      scoii_ruler_measure (scoii_ruler_at (judging->coordinates, from.y), from, to));
}

/* The radius grows with the samples' noise: how far each is from half way between its neighbours.
 */
static gint64
find_radius (const Judging *judging)
{
  const ScoiiPoint *samples = judging->samples;
  gint64 misses[MOST_SAMPLES];

  if (judging->n_samples < 3)
    return MOST_RADIUS;
  for (gsize i = 1; i + 1 < judging->n_samples; i++)
    {
      const ScoiiRuler ruler = scoii_ruler_at (judging->coordinates, samples[i].y);
      const ScoiiOffset a = scoii_ruler_measure (ruler, samples[i], samples[i - 1]);
      const ScoiiOffset b = scoii_ruler_measure (ruler, samples[i], samples[i + 1]);

      misses[i - 1] = scoii_offset_length ((ScoiiOffset){ a.east + b.east, a.north + b.north }) / 2;
    }

  const gint64 radius = LEAST_RADIUS + NOISES_IN_RADIUS * median (misses, judging->n_samples - 2);
  return MIN (radius, MOST_RADIUS);
}

/* Returns: FALSE if @object had no fix in @period, or did not stay on one spot. */
static gboolean
find_spot (Judging *judging, const ScoiiObject *object, gint64 period, StillSpot *spot)
{
  const ScoiiWindow span = span_of (period, period);
  gint64 xs[MOST_SAMPLES], ys[MOST_SAMPLES];
  gsize n_near = 0;

  judging->n_samples = 0;
  judging->hour_end = judging->due = span.from;
  while (judging->due < span.to && !judging->scan->error
         && !scoii_object_read (judging->scan, object, (ScoiiWindow){ judging->due, span.to }, TRUE,
                                take_samples, judging))
    ;
  if (!judging->n_samples)
    return FALSE;
  for (gsize i = 0; i < judging->n_samples; i++)
    {
      xs[i] = judging->samples[i].x;
      ys[i] = judging->samples[i].y;
    }
  spot->centre = (ScoiiPoint){ (gint32)median (xs, judging->n_samples),
                               (gint32)median (ys, judging->n_samples) };
  spot->radius = find_radius (judging);
  for (gsize i = 0; i < judging->n_samples; i++)
    n_near += measure (judging, spot->centre, judging->samples[i]) <= spot->radius;
  return 3 * n_near >= 2 * judging->n_samples;
}

/* Goes from @period, where @object is on @spot, a @step at a time for as long as it stays, but no
 * further than @limit. Returns: the last such period. */
static gint64
follow_spell (Judging *judging, const ScoiiObject *object, gint64 period, StillSpot spot,
              gint64 step, gint64 limit)
{
  for (StillSpot next; period != limit && find_spot (judging, object, period + step, &next);
       period += step, spot = next)
    if ((step > 0 ? measure (judging, spot.centre, next.centre)
                  : measure (judging, next.centre, spot.centre))
        > MAX (spot.radius, next.radius))
      break;
  return period;
}

/* Whether, by the rosters, @object may have a fix in @period. */
static gboolean
may_be_seen (ScoiiScan *scan, const ScoiiObject *object, gint64 period)
{
  const ScoiiWindow span = span_of (period, period);
  ScoiiPiece piece;

  if (scoii_window_meets (span, object->home.first, object->home.last))
    return TRUE;
  SCOII_EACH_SOURCE (scan, span, source)
    if (scoii_scan_find_piece (scan, source, object, &piece)
        && scoii_window_meets (span, piece.first, piece.last))
      return TRUE;
  return FALSE;
}

static gboolean
may_have_spell (ScoiiScan *scan, const ScoiiObject *object, gint64 anchor)
{
  gint64 first = anchor, last = anchor;

  while (last - first + 1 < SPELL_PERIODS && may_be_seen (scan, object, last + 1))
    last++;
  while (last - first + 1 < SPELL_PERIODS && may_be_seen (scan, object, first - 1))
    first--;
  return last - first + 1 == SPELL_PERIODS;
}

static GHashTable *
spells_new (void)
{
  return g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref);
}

/* @spell comes after the object's others. */
static void
add_spell (GHashTable *spells, const char *object, ScoiiWindow spell)
{
  GArray *own = g_hash_table_lookup (spells, object);

  if (!own)
    g_hash_table_insert (spells, g_strdup (object), own = g_array_new (FALSE, FALSE, sizeof spell));
  if (own->len && g_array_index (own, ScoiiWindow, own->len - 1).to == spell.from)
    g_array_index (own, ScoiiWindow, own->len - 1).to = spell.to;
  else
    g_array_append_val (own, spell);
}

static void
judge_object (Judging *judging, const ScoiiObject *object, gint64 anchor)
{
  GArray *spells = g_hash_table_lookup (judging->spells, object->name);
  StillSpot spot;

  if ((spells && g_array_index (spells, ScoiiWindow, spells->len - 1).to > judging->anchor.from)
      || !*object->name || !may_have_spell (judging->scan, object, anchor)
      || !find_spot (judging, object, anchor, &spot))
    return;

  const gint64 first
      = follow_spell (judging, object, anchor, spot, -1, judging->first - SPELL_PERIODS + 1);
  const gint64 last
      = follow_spell (judging, object, anchor, spot, 1, judging->last + SPELL_PERIODS - 1);

  if (last - first + 1 >= SPELL_PERIODS && last >= judging->first && first <= judging->last)
    add_spell (judging->spells, object->name, span_of (first, last));
}

static void
mark_lasting (Judging *judging, ScoiiDigest digest)
{
  judging->lasting[digest.high % LASTING_BITS / 8] |= (guint8)(1U << digest.high % 8);
}

static void
mark_seen (Judging *judging, ScoiiDigest digest)
{
  judging->seen[scoii_digest_get_number (digest)]
      = judging->lasting[digest.high % LASTING_BITS / 8] >> digest.high % 8 & 1;
}

/* Calls @mark for the objects of @source that may have a fix in @window.
 * Returns: FALSE if it has no digests. */
static inline gboolean
mark_digests (Judging *judging, ScoiiSource *source, ScoiiWindow window,
              void (*mark) (Judging *, ScoiiDigest))
{
  const gint64 tick = scoii_digest_tick (source->first, source->last);
  const gsize n_blocks
      = source->segment ? scoii_scan_get_directory (judging->scan, source, SCOII_KIND_DIGEST)->n
                        : 0;

  for (guint32 number = 0; number < n_blocks; number++)
    {
      const ScoiiDigests *block
          = scoii_scan_get_block (judging->scan, source, SCOII_KIND_DIGEST, number);

      for (guint32 i = 0; block && i < block->n_digests; i++)
        {
          const ScoiiWindow times = scoii_digest_get_times (block->digests[i], source->first, tick);

          if (scoii_window_meets (window, times.from, times.to - 1))
            mark (judging, block->digests[i]);
        }
      scoii_block_unref (block);
    }
  return n_blocks > 0;
}

static void
find_lasting (Judging *judging, gint64 period)
{
  const ScoiiWindow span = span_of (period, period);

  SCOII_EACH_SOURCE (judging->scan, span, source)
    if (source->tail)
      for (guint32 i = 0; i < source->n_objects; i++)
        mark_lasting (judging, scoii_digest_make (scoii_tail_get_name (source->tail, i), 0, FALSE));
    else if (!mark_digests (judging, source, span, mark_lasting))
      memset (judging->lasting, 0xff, LASTING_BITS / 8);
}

static void
judge_source (Judging *judging, ScoiiSource *source, gint64 anchor)
{
  g_autofree guint8 *seen = judging->seen = g_malloc0 (source->n_objects + 1);
  ScoiiScan *scan = judging->scan;

  if (!mark_digests (judging, source, judging->anchor, mark_seen))
    memset (seen, TRUE, source->n_objects);
  for (guint32 number = 0; number < source->n_objects && !scan->error; number++)
    {
      ScoiiObject object;
      ScoiiPiece piece;
      const char *name;

      if (number % HELD_OBJECTS == 0)
        scoii_scan_release_rosters (scan);
      if (!seen[number] || !scoii_scan_get_piece (scan, source, number, &piece, &name)
          || !scoii_window_meets (judging->anchor, piece.first, piece.last))
        continue;
      scoii_object_init (scan, &object, name,
                         piece.entry ? piece.entry->hash : scoii_name_hash (name));
      object.home = piece;
      judge_object (judging, &object, anchor);
    }
}

static void
judge_anchor (Judging *judging, gint64 anchor)
{
  g_autofree guint8 *lasting = judging->lasting = g_malloc0 (LASTING_BITS / 8);

  find_lasting (judging, anchor - SPELL_PERIODS / 2);
  find_lasting (judging, anchor + SPELL_PERIODS / 2);
  SCOII_EACH_SOURCE (judging->scan, judging->anchor, source)
    judge_source (judging, source, anchor);
}

/* Returns: the first anchor from @period on. @night is one. */
static gint64
next_anchor (gint64 night, gint64 period)
{
  return period + ((night - period) % SPELL_PERIODS + SPELL_PERIODS) % SPELL_PERIODS;
}

static gboolean
judge_stretch (Judging *judging, const ScoiiView *view, const ScoiiCancel *cancel, GError **error)
{
  const gint64 today = g_get_real_time () / 1000 / SCOII_DAY;
  const gint64 night
      = period_of ((view->zone ? scoii_calendar_day_begin (view->zone, today) : today * SCOII_DAY)
                   + DEAD_OF_NIGHT);
  const gint64 end = judging->last + SPELL_PERIODS;

  for (gint64 anchor = next_anchor (night, judging->first - SPELL_PERIODS + 1); anchor < end;)
    {
      g_autoptr (ScoiiScan) scan = judging->scan = scoii_scan_new_background (view, cancel);
      const ScoiiSource *next = scoii_scan_next_source (scan, NULL, span_of (anchor, end));

      if (!next)
        break;
      judging->anchor = span_of (anchor, anchor);
      if (next->first < judging->anchor.to)
        judge_anchor (judging, anchor);
      if (!scoii_scan_finish (scan, error))
        return FALSE;
      anchor = next_anchor (night, MAX (anchor + 1, period_of (next->first)));
    }
  return TRUE;
}

/* Returns: (transfer full): bytes that change whenever the fixes in @reach may have. */
static GByteArray *
list_grounds (ScoiiScan *scan, const ScoiiSnapshot *snapshot, ScoiiWindow reach)
{
  GByteArray *grounds = g_byte_array_new ();

  scoii_put_unsigned (grounds, snapshot->state->erased);
  scoii_put_signed (grounds, CLAMP (snapshot->view.horizon, reach.from, reach.to));
  SCOII_EACH_SOURCE (scan, reach, source)
    {
      const ScoiiSegmentInfo *segment = source->segment;

      scoii_put_unsigned (grounds, segment ? 0 : source->tail->basis);
      scoii_put_unsigned (grounds, segment ? segment->base ?: segment->id : source->tail->slot);
    }
  return grounds;
}

static void
free_judgement (ScoiiBlock *block)
{
  g_hash_table_unref (((Judgement *)block)->spells);
  g_byte_array_unref (((Judgement *)block)->grounds);
  g_free (block);
}

static gsize
count_bytes (GHashTable *spells)
{
  gsize bytes = 1024;
  GHashTableIter iter;
  gpointer name, own;

  g_hash_table_iter_init (&iter, spells);
  while (g_hash_table_iter_next (&iter, &name, &own))
    bytes += 128 + strlen (name) + 2 * sizeof (ScoiiWindow) * ((GArray *)own)->len;
  return bytes;
}

/* Returns: (transfer full) (nullable): the judgement of the periods from @first to @last. */
static const Judgement *
get_judgement (ScoiiScan *scan, const ScoiiSnapshot *snapshot, gint64 first, gint64 last,
               const ScoiiCancel *cancel)
{
  const ScoiiView *view = &snapshot->view;
  const ScoiiBlockId id = { (guint64)first, view->site, (guint32)(last - first),
                            SCOII_KIND_STILLNESS, .revision = 0 };
  g_autoptr (GByteArray) grounds
      = list_grounds (scan, snapshot, span_of (first - SPELL_PERIODS, last + SPELL_PERIODS));
  Judgement *judgement = scoii_cache_find (view->cache, &id);

  if (judgement && judgement->grounds->len == grounds->len
      && memcmp (judgement->grounds->data, grounds->data, grounds->len) == 0)
    return judgement;
  scoii_block_unref (judgement);

  g_autoptr (GHashTable) spells = spells_new ();
  Judging judging = { spells, scoii_atlas_get_coordinates (view->atlas), first, .last = last };

  if (!judge_stretch (&judging, view, cancel, &scan->error))
    return NULL;
  judgement = g_new (Judgement, 1);
  *judgement = (Judgement){
    { id, count_bytes (spells) + grounds->len, .free = free_judgement },
    g_hash_table_ref (spells),
    g_byte_array_ref (grounds),
  };
  scoii_block_unref (scoii_cache_take (view->cache, &id));
  scoii_cache_add_lasting (view->cache, &judgement->block);
  return judgement;
}

/* Adds the parts of the spells that lie in @stretch. One that reaches an end of @asked goes on. */
static void
add_judgement (ScoiiStill *still, const Judgement *judgement, ScoiiWindow stretch,
               ScoiiWindow asked)
{
  GHashTableIter iter;
  gpointer name, own;

  g_hash_table_iter_init (&iter, judgement->spells);
  while (g_hash_table_iter_next (&iter, &name, &own))
    for (guint i = 0; i < ((GArray *)own)->len; i++)
      {
        ScoiiWindow spell
            = scoii_window_cut (g_array_index ((GArray *)own, ScoiiWindow, i), stretch);

        spell.from = spell.from == asked.from ? SCOII_TIME_MIN : spell.from;
        spell.to = spell.to == asked.to ? SCOII_TIME_MAX : spell.to;
        add_spell (still->spells, name, spell);
      }
}

static void
take_stretch (ScoiiScan *scan, G_GNUC_UNUSED guint hand, guint32 number, gpointer data)
{
  const StillSearch *search = data;
  Stretch *stretch = &search->stretches.data[number];

  if (scoii_scan_continues (scan))
    stretch->judgement
        = get_judgement (scan, search->snapshot, stretch->first, stretch->last, search->cancel);
}

ScoiiStill *
scoii_still_find (const ScoiiSnapshot *snapshot, ScoiiWindow window, const ScoiiCancel *cancel,
                  GError **error)
{
  g_autoptr (ScoiiScan) scan = scoii_scan_new_background (&snapshot->view, cancel);
  g_autoptr (ScoiiStill) still = g_new (ScoiiStill, 1);
  const gint64 start = period_of (window.from), end = period_of (window.to - 1);
  StillSearch search = { snapshot, .cancel = cancel };
  const ScoiiSource *next;

  for (gint64 first = start, last;
       first <= end && !scoii_window_is_empty (window)
       && (next = scoii_scan_next_source (scan, NULL, span_of (first, end)));
       first = last + 1)
    {
      first = MAX (first, period_of (next->first));
      last = MIN (end, first | (STRETCH_PERIODS - 1));
      *scoii_vector_push (&search.stretches) = (Stretch){ first, .last = last };
    }
  scoii_scan_share (scan, (guint32)search.stretches.n, take_stretch, &search);

  still->spells = spells_new ();
  for (gsize i = 0; i < search.stretches.n; i++)
    {
      const Stretch *stretch = &search.stretches.data[i];

      if (stretch->judgement)
        add_judgement (still, stretch->judgement, span_of (stretch->first, stretch->last),
                       span_of (start, end));
      scoii_block_unref (stretch->judgement);
    }
  g_free (search.stretches.data);
  return scoii_scan_finish (scan, error) ? g_steal_pointer (&still) : NULL;
}

ScoiiStill *
scoii_still_find_lately (const ScoiiSnapshot *snapshot, gint64 time, const ScoiiCancel *cancel,
                         GError **error)
{
  return scoii_still_find (snapshot, (ScoiiWindow){ time - SCOII_HOUR, time - SCOII_HOUR + 1 },
                           cancel, error);
}

void
scoii_still_free (ScoiiStill *still)
{
  g_hash_table_unref (still->spells);
  g_free (still);
}

const ScoiiWindow *
scoii_still_get (const ScoiiStill *still, const char *object, gsize *n_windows)
{
  const GArray *spells
      = g_hash_table_size (still->spells) ? g_hash_table_lookup (still->spells, object) : NULL;

  *n_windows = spells ? spells->len : 0;
  return spells ? (gconstpointer)spells->data : NULL;
}

void
scoii_still_list (const ScoiiStill *still, GPtrArray *names)
{
  GHashTableIter iter;
  gpointer name;

  g_hash_table_iter_init (&iter, still->spells);
  while (g_hash_table_iter_next (&iter, &name, NULL))
    g_ptr_array_add (names, name);
}
