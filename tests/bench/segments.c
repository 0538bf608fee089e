/* bench-segments COUNT STORE...: makes a site of COUNT small segments, an hour apart, in a new
 * store, which is given by the server's options. It prints the median milliseconds of a fold, of a
 * restart, and of a question about an hour. No background work runs, since it would merge them. */
#include <stdio.h>
#include <stdlib.h>

#include "../unit/catalog/rig.h"
#include "model/sort.h"
#include "query/questions/range.h"
#include "store/open.h"

#define SITE "mall"
#define FIXES 600 /* in a segment */
#define ROWS_A_PUT 500
#define ROUNDS 21
#define QUESTIONS 50 /* in a round */

typedef struct
{
  ScoiiStore *store;
  ScoiiCatalog *catalog;
  ScoiiSite *site;
} Node;

static GError *failure;
static ScoiiStoreOptions options;

static void
require (gboolean ok)
{
  if (ok)
    return;
  g_printerr ("%s\n", failure ? failure->message : "an answer is wrong");
  exit (EXIT_FAILURE);
}

static Node
start (void)
{
  Node node = { .store = scoii_store_open (&options, &failure) };

  require (node.store && (node.catalog = rig_open (node.store, &failure))
           && (node.site = scoii_catalog_find (node.catalog, SITE, NULL, &failure)));
  return node;
}

static void
stop (const Node *node)
{
  scoii_site_unref (node->site);
  scoii_catalog_free (node->catalog);
  node->store->ops->free (node->store);
}

/* Returns: the microseconds that the fold of the next hour's fixes took. */
static gint64
fold (ScoiiSite *site)
{
  rig_now += SCOII_HOUR;
  require (rig_send (site, "visitor", rig_now - SCOII_HOUR, 0, FIXES));

  const gint64 began = g_get_monotonic_time ();
  require (scoii_compact_now (&site->compactor, FALSE, NULL, &failure));
  return g_get_monotonic_time () - began;
}

/* Folds in memory, and then copies the rows: syncing each write would take minutes. */
static void
make_site (gint64 count)
{
  g_autoptr (ScoiiPlan) plan = rig_plan ("hall", FIXES);
  ScoiiStore *store = scoii_store_open (&options, &failure);
  ScoiiRow rows[ROWS_A_PUT];
  gsize n = 0;
  Rig *rig;

  rig_set_up ((void **)&rig);
  if (!store)
    g_error ("%s", failure->message);
  require (scoii_site_set_plan (rig->site, "", plan, SCOII_TIME_MIN, NULL, &failure));
  for (gint64 i = 0; i < count; i++)
    fold (rig->site);
  require (scoii_compactor_collect (&rig->site->compactor, FALSE, NULL, &failure));
  DISK_FOREACH (rig->disk, key, value)
  {
    rows[n++] = (ScoiiRow){ *key, value };
    if (n == ROWS_A_PUT)
      require (store->ops->put (store, rows, n, NULL, &failure));
    n %= ROWS_A_PUT;
  }
  require (store->ops->put (store, rows, n, NULL, &failure));
  store->ops->free (store);
  rig_tear_down ((void **)&rig);
}

static gboolean
add_fixes (const ScoiiRangeRow *row, gpointer n_fixes)
{
  *(guint64 *)n_fixes += row->fixes;
  return TRUE;
}

static void
ask (const Node *node, gint64 hour)
{
  const gint64 from = RIG_EPOCH + hour * SCOII_HOUR;
  const ScoiiQuestion question = { { from, from + SCOII_HOUR }, .settings = SCOII_KEEP_SETTINGS };
  g_autoptr (ScoiiSnapshot) snapshot = scoii_catalog_read (node->catalog, SITE, NULL, &failure);
  g_autoptr (ScoiiQuery) query = snapshot ? scoii_query_new (snapshot, &question, &failure) : NULL;
  guint64 n_fixes = 0;

  require (query
           && scoii_query_range (query, &(ScoiiRangeQuestion){ .figures = SCOII_FIGURE_ALL },
                                 add_fixes, &n_fixes, &(ScoiiRangeTotals){ 0 }, &failure)
           && n_fixes == FIXES);
}

static double
get_median (gint64 *microseconds)
{
  scoii_sort_numbers (microseconds, ROUNDS);
  return (double)scoii_percentile (microseconds, ROUNDS, 50) / 1000;
}

int
main (int argc, char **argv)
{
  g_autoptr (GOptionContext) context = g_option_context_new ("COUNT");
  g_autofree GOptionEntry *entries = scoii_store_options_entries (&options);
  gint64 folds[ROUNDS], restarts[ROUNDS], questions[ROUNDS];

  g_option_context_add_main_entries (context, entries, NULL);
  require (g_option_context_parse (context, &argc, &argv, &failure));

  const gint64 count = argc == 2 ? g_ascii_strtoll (argv[1], NULL, 10) : 0;
  if (count < 1)
    {
      g_printerr ("usage: bench-segments COUNT STORE...\n");
      return EXIT_FAILURE;
    }

  make_site (count);

  Node node = start ();
  for (gint64 round = 0; round < ROUNDS; round++)
    {
      stop (&node);

      gint64 began = g_get_monotonic_time ();
      node = start ();
      ask (&node, 0);
      restarts[round] = g_get_monotonic_time () - began;

      /* The same few hours, so that both sizes find their blocks in the cache as often. */
      began = g_get_monotonic_time ();
      for (gint64 i = 0; i < QUESTIONS; i++)
        ask (&node, i % 10 * count / 10);
      questions[round] = g_get_monotonic_time () - began;
    }
  for (gint64 round = 0; round < ROUNDS; round++)
    folds[round] = fold (node.site);
  stop (&node);
  printf ("%f %f %f\n", get_median (folds), get_median (restarts),
          get_median (questions) / QUESTIONS);
  return EXIT_SUCCESS;
}
