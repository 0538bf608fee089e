/* Each segment's digests are sorted, so the join goes through narrow ranges of digests, and its
 * table stays in the processor's cache. Hands take a slice of the ranges each. */
#include "index/large/census.h"

#include "index/large/hands.h"
#include "index/read/fetch.h"
#include "index/read/object.h"
#include "index/read/scan-private.h"
#include "model/sort.h"

#define RANGE_PIECES 1024
#define SLICE_PIECES (1 << 15)
#define MOST_SLICES 8
#define LOOKUP_COST 16        /* of looking one object up, in digests joined */
#define MANY_PIECES (1 << 18) /* whose rosters are too large to stay in the cache */

/* What is known of an object by its name. It takes the place of the number in a digest. */
enum
{
  KNOWN_NAMED,
  KNOWN_IN_TAIL,
  KNOWN_HIDDEN,
  KNOWN_TO_COUNT, /* and above: to have the class that is so much more */
};

typedef SCOII_VECTOR (ScoiiNamedSpan) NamedSpans;

typedef struct
{
  const ScoiiCensusSpec *spec;
  ScoiiCensus *census;
  gint64 parting;
  ScoiiWindow clear; /* what no source outside the census comes near, after the horizon */
  ScoiiWindow tails; /* the times of those in reach */
  SCOII_VECTOR (ScoiiDigest) known;
  guint64 scramble; /* so that no feed can choose ids that crowd the table */
  guint32 n_slices;
  NamedSpans spans[MOST_SLICES];
} Join;

/* A segment's digests, or with no source the known ones. */
typedef struct
{
  ScoiiSource *source;
  ScoiiCensusPart *part;
  gint64 tick;
  gboolean replayed; /* its stored stops are of no use */
  const ScoiiDigests *block;
  guint32 next_block, n_named;
  const ScoiiDigest *at, *end;
} Input;

typedef struct Item
{
  ScoiiDigest digest;
  Input *input;
  const struct Item *next; /* with the same digest */
  gboolean follows;        /* another */
} Item;

typedef struct
{
  const Join *join;
  NamedSpans *spans;
  SCOII_VECTOR (Input) inputs;
  SCOII_VECTOR (Item) items;
  SCOII_VECTOR (guint32) table; /* an item's index, plus one */
} Joiner;

/* What is found about one object. */
typedef struct
{
  gboolean counts, named;
  guint16 class;
  ScoiiWindow troubled; /* holds the pieces that cannot be read alone */
} Verdict;

static void
add_known (Join *join, const char *name, guint32 what)
{
  *scoii_vector_push (&join->known) = scoii_digest_make (name, what, FALSE);
}

static void
add_exception (Join *join, ScoiiScan *scan, const char *name)
{
  ScoiiObject object;

  scoii_object_init (scan, &object, name, 0);
  add_known (join, name,
             !object.n_allowed ? KNOWN_HIDDEN
             : scoii_object_allows (&object, scan->state->kept.from, SCOII_TIME_MAX - 1)
                 ? KNOWN_TO_COUNT
                 : KNOWN_NAMED);
}

static void
list_known (Join *join, ScoiiScan *scan)
{
  const ScoiiCensusSpec *spec = join->spec;
  GHashTable *masks = scan->view->masks;
  GHashTableIter iter;
  gpointer name;

  (void)scoii_vector_reserve (&join->known, 1);
  SCOII_EACH_SOURCE (scan, spec->reach, source)
    if (source->tail)
      {
        join->tails = scoii_window_add (join->tails, source->first, source->last);
        for (guint32 i = 0; i < source->n_objects; i++)
          add_known (join, scoii_tail_get_name (source->tail, i), KNOWN_IN_TAIL);
      }
  for (gsize i = 0; i < spec->exceptions.n; i++)
    add_exception (join, scan, spec->exceptions.items[i]);
  for (gsize i = 0; i < spec->classes.named.n; i++)
    add_known (join, spec->classes.named.items[i], KNOWN_NAMED);
  for (gsize i = 0; i < spec->classes.classed.n; i++)
    add_known (join, spec->classes.classed.items[i], KNOWN_TO_COUNT + spec->classes.classes[i]);
  if (masks)
    for (g_hash_table_iter_init (&iter, masks); g_hash_table_iter_next (&iter, &name, NULL);)
      add_known (join, name, KNOWN_NAMED);
  scoii_digests_sort (join->known.data, join->known.n);
}

static void
mark_by_names (ScoiiScan *scan, ScoiiSource *source, const ScoiiCensusPart *part)
{
  for (guint32 number = 0; number < source->n_objects && !scan->error; number++)
    {
      const ScoiiRoster *roster = scoii_scan_get_roster (scan, source, number / SCOII_ROSTER_PAGE);
      const ScoiiEntry *entry = roster ? &roster->entries[number % SCOII_ROSTER_PAGE] : NULL;
      ScoiiObject object;

      if (!entry)
        return;
      scoii_object_init (scan, &object, entry->name, entry->hash);
      if (!scoii_object_allows (&object, entry->first, entry->last))
        part->marks[number] = object.n_allowed ? SCOII_MARK_NAMED : SCOII_MARK_ABSENT;
      if (scan->state->roster_bytes > SCOII_LOOSE_ROSTER_BYTES)
        scoii_scan_release_rosters (scan);
    }
}

static ScoiiCensusPart *
get_part (const ScoiiCensus *census, const ScoiiScan *scan, const ScoiiSource *source)
{
  return &census->parts[(gsize)(source->segment - scan->view->segments) - census->first_segment];
}

static void
add_part (const Join *join, ScoiiScan *scan, ScoiiSource *source)
{
  ScoiiCensusPart *part = get_part (join->census, scan, source);

  part->marks = scoii_scan_alloc (scan, source->n_objects * sizeof *part->marks);
  if (join->spec->classes.classed.n)
    part->classes = scoii_scan_alloc (scan, source->n_objects * sizeof *part->classes);
  part->base = join->census->n_pieces;
  join->census->n_pieces += source->n_objects;
  if (join->spec->others == SCOII_OTHERS_VARY)
    mark_by_names (scan, source, part);
}

/* Sources outside the census lie wholly before its reach, or wholly after. */
static ScoiiWindow
find_clear (const Join *join, ScoiiScan *scan, ScoiiWindow span)
{
  const gint64 gap = join->parting;
  ScoiiWindow clear = scan->state->kept;

  SCOII_EACH_SOURCE (scan, ((ScoiiWindow){ span.from - gap, span.to + gap }), source)
    if (source->last < join->spec->reach.from)
      clear.from = MAX (clear.from, source->last + gap + 1);
    else if (source->first >= join->spec->reach.to)
      clear.to = MIN (clear.to, source->first - gap);
  return clear;
}

/* Returns: the first piece, after what is known of the object that @item begins. */
static inline const Item *
weigh_known (const Join *join, const Item *item, Verdict *verdict)
{
  for (; item && !item->input->source; item = item->next)
    {
      const guint32 what = scoii_digest_get_number (item->digest);

      verdict->named |= what == KNOWN_NAMED;
      if (what == KNOWN_IN_TAIL)
        verdict->troubled = join->tails;
      else if (what == KNOWN_HIDDEN || what == KNOWN_TO_COUNT)
        verdict->counts = what == KNOWN_TO_COUNT;
      else if (what > KNOWN_TO_COUNT)
        verdict->class = (guint16)(what - KNOWN_TO_COUNT);
    }
  return item;
}

static inline ScoiiWindow
get_times (const Item *piece)
{
  const ScoiiSource *source = piece->input->source;
  ScoiiWindow times = scoii_digest_get_times (piece->digest, source->first, piece->input->tick);

  times.to = MIN (times.to, source->last + 1);
  return times;
}

static inline guint32 *
get_mark (const Item *piece)
{
  return &piece->input->part->marks[scoii_digest_get_number (piece->digest)];
}

static inline void
weigh_pieces (const Join *join, const Item *pieces, Verdict *verdict)
{
  gint64 until = SCOII_TIME_MIN;

  for (const Item *piece = pieces; piece; piece = piece->next)
    {
      const ScoiiWindow times = get_times (piece);
      const ScoiiWindow inside = scoii_window_cut (times, join->spec->window);
      const guint32 mark
          = join->spec->others == SCOII_OTHERS_VARY ? *get_mark (piece) : SCOII_MARK_OWN;

      verdict->counts &= mark != SCOII_MARK_ABSENT;
      if (scoii_digest_is_irregular (piece->digest) || mark == SCOII_MARK_NAMED
          || times.from - join->parting < until || times.from < join->clear.from
          || times.to > join->clear.to
          || piece->input->source->holes.common
          /* A nameless piece is replayed whole, however little of it is wanted. */
          || (piece->input->replayed && !scoii_window_is_empty (inside)
              && (inside.to - inside.from) * 4 < times.to - times.from))
        verdict->troubled = scoii_window_add (verdict->troubled, times.from, times.to - 1);
      until = MAX (until, times.to);
    }
}

/* Of two pieces that no silence parts, the later in the chain is troubled. So to look up all that
 * come near the troubled ones leaves only pieces that stand alone. */
static inline guint32
judge_piece (const Join *join, const Verdict *verdict, const Item *piece)
{
  const ScoiiWindow times = get_times (piece), troubled = verdict->troubled;

  if (verdict->named)
    return SCOII_MARK_NAMED;
  if (!verdict->counts)
    return SCOII_MARK_ABSENT;
  if (!scoii_window_is_empty (troubled)
      && (!join->spec->parting
          || scoii_window_meets (troubled, times.from - join->parting, times.to + join->parting)))
    return SCOII_MARK_NAMED;
  return scoii_window_meets (join->spec->window, times.from, times.to - 1) ? SCOII_MARK_OWN
                                                                           : SCOII_MARK_ABSENT;
}

static void
mark_object (const Joiner *joiner, const Item *first)
{
  const Join *join = joiner->join;
  Verdict verdict = { join->spec->others != SCOII_OTHERS_HIDDEN, .troubled = SCOII_NO_TIME };
  const Item *pieces = weigh_known (join, first, &verdict);
  guint32 shared = SCOII_MARK_NAMED;

  weigh_pieces (join, pieces, &verdict);

  ScoiiWindow span = verdict.troubled;
  gboolean alone = scoii_window_is_empty (span);
  if (pieces && pieces->next && alone)
    {
      guint32 n_present = 0;

      for (const Item *piece = pieces; piece; piece = piece->next)
        n_present += judge_piece (join, &verdict, piece) == SCOII_MARK_OWN;
      alone = n_present < 2;
    }
  for (const Item *piece = pieces; piece; piece = piece->next)
    {
      guint32 mark = judge_piece (join, &verdict, piece);

      if (mark == SCOII_MARK_NAMED)
        {
          span = scoii_window_add (span, get_times (piece).from, get_times (piece).to - 1);
          piece->input->n_named++;
        }
      else if (mark == SCOII_MARK_OWN && !alone)
        mark = shared
            = shared != SCOII_MARK_NAMED
                  ? shared
                  : SCOII_MARK_SHARED + (guint32)g_atomic_int_add (&join->census->n_shared, 1);
      if (mark != SCOII_MARK_OWN)
        *get_mark (piece) = mark;
      if (verdict.class)
        piece->input->part->classes[scoii_digest_get_number (piece->digest)] = verdict.class;
    }
  if (!verdict.named && verdict.counts && !scoii_window_is_empty (span))
    *scoii_vector_push (joiner->spans)
        = (ScoiiNamedSpan){ first->digest,
                            { span.from < join->clear.from ? SCOII_TIME_MIN : span.from,
                              span.to > join->clear.to ? SCOII_TIME_MAX : span.to },
                            shared };
}

/* Chains each object's items, in the order of the inputs. */
static void
link_items (Joiner *joiner)
{
  const guint bits = g_bit_storage (joiner->items.n) + 2;
  Item *items = joiner->items.data;
  guint32 *table
      = memset (scoii_vector_reserve (&joiner->table, (gsize)1 << bits), 0, sizeof *table << bits);

  for (guint32 i = 0; i < joiner->items.n; i++)
    {
      gsize at = items[i].digest.high * joiner->join->scramble >> (64 - bits);

      while (table[at] && !scoii_digest_equal (items[table[at] - 1].digest, items[i].digest))
        at = (at + 1) & (((gsize)1 << bits) - 1);
      if ((items[i].follows = table[at] != 0))
        items[table[at] - 1].next = &items[i];
      table[at] = i + 1;
    }
}

/* Returns: FALSE if it has no more digests. */
static gboolean
refill (ScoiiScan *scan, Input *input)
{
  g_clear_pointer (&input->block, scoii_block_unref);
  if (!input->source
      || input->next_block >= scoii_scan_get_directory (scan, input->source, SCOII_KIND_DIGEST)->n
      || !(input->block
           = scoii_scan_get_block (scan, input->source, SCOII_KIND_DIGEST, input->next_block++)))
    return FALSE;
  input->at = input->block->digests;
  input->end = input->at + input->block->n_digests;
  return TRUE;
}

/* Takes the digests up to @last. */
static void
join_range (Joiner *joiner, ScoiiScan *scan, guint64 last)
{
  joiner->items.n = 0;
  for (Input *input = joiner->inputs.data; input < joiner->inputs.data + joiner->inputs.n; input++)
    while ((input->at < input->end || refill (scan, input)) && input->at->high <= last)
      *scoii_vector_push (&joiner->items) = (Item){ *input->at++, .input = input };
  link_items (joiner);
  for (gsize i = 0; i < joiner->items.n; i++)
    if (!joiner->items.data[i].follows)
      mark_object (joiner, &joiner->items.data[i]);
}

static void
add_input (Joiner *joiner, ScoiiScan *scan, ScoiiSource *source, guint64 first)
{
  const ScoiiCensusSpec *spec = joiner->join->spec;
  const ScoiiDirectory *directory = scoii_scan_get_directory (scan, source, SCOII_KIND_DIGEST);
  const gint64 rank = scoii_digest_get_rank ((ScoiiDigest){ .high = first });
  Input *input = scoii_vector_push (&joiner->inputs);

  *input = (Input){
    source,
    get_part (joiner->join->census, scan, source),
    scoii_digest_tick (source->first, source->last),
    .replayed
    = spec->grouped || source->stale || !scoii_segment_has_stops (source->segment, spec->settings),
    .next_block = (guint32)SCOII_SEARCH (directory->n, i, directory->data[i].last < rank),
  };
  while (input->at == input->end && refill (scan, input))
    input->at += SCOII_SEARCH (input->end - input->at, i, input->at[i].high < first);
}

static void
join_slice (ScoiiScan *scan, G_GNUC_UNUSED guint hand, guint32 number, gpointer data)
{
  Join *join = data;
  const guint64 width = G_MAXUINT64 / join->n_slices, first = width * number;
  const guint64 end = number + 1 < join->n_slices ? first + width - 1 : G_MAXUINT64;
  const ScoiiDigest *known = join->known.data;
  Joiner joiner = { join, .spans = &join->spans[number] };

  *scoii_vector_push (&joiner.inputs)
      = (Input){ .at = known + SCOII_SEARCH (join->known.n, i, known[i].high < first),
                 .end = known + join->known.n };
  SCOII_EACH_SOURCE (scan, join->spec->reach, source)
    if (source->segment)
      add_input (&joiner, scan, source, first);

  const guint64 n_pieces = join->census->n_pieces + join->known.n;
  const guint64 step = G_MAXUINT64 / (n_pieces / MAX (RANGE_PIECES, 4 * joiner.inputs.n) + 1);
  for (guint64 last = first; last < end && scoii_scan_continues (scan);)
    join_range (&joiner, scan, last += MIN (step, end - last));
  for (const Input *input = joiner.inputs.data + 1; input < joiner.inputs.data + joiner.inputs.n;
       input++)
    {
      g_atomic_int_add (&input->part->n_named, input->n_named);
      scoii_block_unref (input->block);
    }
  g_free (joiner.inputs.data);
  g_free (joiner.items.data);
  g_free (joiner.table.data);
}

static void
keep_spans (Join *join, ScoiiScan *scan)
{
  gsize n_spans = 0;

  for (guint32 k = 0; k < join->n_slices; k++)
    n_spans += join->spans[k].n;

  ScoiiNamedSpan *kept = scoii_scan_alloc (scan, n_spans * sizeof *kept);
  for (const NamedSpans *spans = join->spans; spans < join->spans + join->n_slices; spans++)
    {
      g_autofree ScoiiKeyed *order = g_new (ScoiiKeyed, spans->n + 1);

      for (gsize i = 0; i < spans->n; i++)
        order[i] = (ScoiiKeyed){ spans->data[i].digest.high, i };
      scoii_sort_keyed (order, spans->n);
      for (gsize i = 0; i < spans->n; i++)
        kept[join->census->n_spans++] = spans->data[order[i].value];
      g_free (spans->data);
    }
  join->census->spans = kept;
}

/* Sets the segments of @census, and @span to the times of the sources in reach. */
static gboolean
is_worthwhile (ScoiiScan *scan, const ScoiiCensusSpec *spec, double share, ScoiiCensus *census,
               ScoiiWindow *span)
{
  double joined = (double)(spec->exceptions.n + spec->classes.named.n + spec->classes.classed.n),
         spared = 0, in_window = 0;

  SCOII_EACH_SOURCE (scan, spec->reach, source)
    {
      const ScoiiWindow own = { source->first, source->last + 1 };
      const ScoiiWindow inside = scoii_window_cut (own, spec->window);

      joined += source->n_objects;
      *span = scoii_window_add (*span, source->first, source->last);
      if (source->tail)
        continue;
      if (!scoii_scan_get_directory (scan, source, SCOII_KIND_DIGEST)->n)
        return FALSE;
      if (!census->n_parts)
        census->first_segment = (gsize)(source->segment - scan->view->segments);
      census->n_parts = (gsize)(source->segment - scan->view->segments) - census->first_segment + 1;
      if (!scoii_window_is_empty (inside))
        in_window
            += source->n_objects * (double)(inside.to - inside.from) / (double)(own.to - own.from);
    }
  spared = in_window * (in_window > MANY_PIECES ? 1 : share);
  /* The marks, and what a question keeps for each object, must leave room for the rest. */
  return spared * LOOKUP_COST > joined
         && joined * 3 * sizeof (guint32)
                < (double)MIN (scoii_cache_get_work_limit (scan->view->cache), G_MAXINT32);
}

const ScoiiCensus *
scoii_census_take (ScoiiScan *scan, const ScoiiCensusSpec *spec, double share)
{
  ScoiiCensus *census = scoii_scan_alloc (scan, sizeof *census);
  Join join = { spec, census, MAX (spec->parting, spec->settings.max_gap), .tails = SCOII_NO_TIME,
                .scramble = scoii_name_hash ("") | 1 };
  ScoiiWindow span = SCOII_NO_TIME;

  if (scoii_window_is_empty (spec->window) || !is_worthwhile (scan, spec, share, census, &span))
    return NULL;
  census->parts = scoii_scan_alloc (scan, census->n_parts * sizeof *census->parts);
  join.clear = find_clear (&join, scan, span);
  SCOII_EACH_SOURCE (scan, spec->reach, source)
    if (source->segment && !scan->error)
      add_part (&join, scan, source);
  scoii_scan_release_rosters (scan);
  list_known (&join, scan);
  join.n_slices = CLAMP (census->n_pieces / SLICE_PIECES, 1, MOST_SLICES);
  if (!scan->error)
    scoii_scan_share (scan, join.n_slices, join_slice, &join);
  keep_spans (&join, scan);
  g_free (join.known.data);
  return scan->error ? NULL : census;
}
