/* bench-ibstcode GATEWAY uniform | metres FILE... | lonlat FILE...
 *
 * The experiment of docs/ibstcode.md. It leaves a table behind, so give it a scratch HBase. Prints
 * JSON, with the mean cost of a question, and fails if any answer is wrong. */
#include <stdio.h>
#include <stdlib.h>

#include "layouts.h"
#include "model/sort.h"
#include "store/open.h"

#define UNIFORM_FIXES (4 << 20)
#define N_TUNING 24
#define N_TIMED 200
#define FIRST_LEVEL 1
#define LAST_LEVEL 10

typedef struct
{
  const char *name;
  BenchLayout *layout;
  guint most_ranges;
  double seconds;
  BenchCost cost;
} Contender;

static void
make_uniform (BenchFixes *input, GRand *rand)
{
  scoii_names_add (input->objects, "");
  scoii_names_add (input->floors, "");
  for (gint64 i = 0; i < UNIFORM_FIXES; i++)
    *scoii_vector_push (&input->fixes) = (ScoiiFix){ .time = i * 7 * SCOII_DAY / UNIFORM_FIXES,
                                                     .x = g_rand_int_range (rand, 0, 320000),
                                                     .y = g_rand_int_range (rand, 0, 320000) };
}

static int
compare_times (const void *a, const void *b)
{
  gint64 left = ((const ScoiiFix *)a)->time, right = ((const ScoiiFix *)b)->time;

  return (left > right) - (left < right);
}

static gint32
move (gint32 from, gint64 by)
{
  return (gint32)CLAMP (from + by, G_MININT32, G_MAXINT32);
}

/* Each is centred on a fix. Its box is 1/16 or 1/64 as wide as the data, and its window is 1/168 of
 * the time or all of it: in a mall over a week, 20 m or 5 m, for an hour or the week. */
static BenchQuestion *
draw_questions (const BenchFixes *input, ScoiiExtent all, gsize n, GRand *rand)
{
  BenchQuestion *questions = g_new (BenchQuestion, n);
  gint64 width = MAX ((gint64)all.box.x1 - all.box.x0, (gint64)all.box.y1 - all.box.y0);

  for (gsize i = 0; i < n; i++)
    {
      ScoiiFix fix = input->fixes.data[g_rand_int (rand) % input->fixes.n];
      gint64 half = width / (i & 1 ? 32 : 128), wait = (all.last - all.first) / (i & 2 ? 1 : 336);

      questions[i] = (BenchQuestion){
        fix.floor,
        { move (fix.x, -half), move (fix.y, -half), move (fix.x, half), move (fix.y, half) },
        { fix.time - wait, fix.time + wait + 1 },
      };
    }
  return questions;
}

static void
ask (Contender *contender, const BenchQuestion *question)
{
  gint64 start = g_get_monotonic_time ();

  bench_layout_ask (contender->layout, contender->most_ranges, question, &contender->cost);
  contender->seconds += (double)(g_get_monotonic_time () - start) / G_USEC_PER_SEC;
}

/* Makes @best the quicker of itself and @layout. Gives up as soon as @layout is behind. */
static void
challenge (Contender *best, BenchLayout *layout, guint most_ranges, const BenchQuestion *questions)
{
  for (int round = 0; round < 2; round++)
    {
      Contender rival = { best->name, layout, .most_ranges = most_ranges };

      for (gsize i = 0; i < N_TUNING && (!best->layout || rival.seconds < best->seconds); i++)
        ask (&rival, &questions[i]);
      if (!best->layout || rival.seconds < best->seconds)
        *best = rival;
    }
}

/* Finds the best level and number of ranges for @scanned, and the best level for @tabled. It stops
 * two levels past both. */
static void
tune (ScoiiStore *store, const ScoiiFootprintList *input, BenchCurve curve,
      const BenchQuestion *questions, GPtrArray *layouts, Contender *scanned, Contender *tabled)
{
  for (guint level = FIRST_LEVEL, last = level; level <= MIN (last, LAST_LEVEL); level++)
    {
      BenchLayout *layout = bench_layout_new (store, input, curve, level);

      if (!layout)
        break;
      g_ptr_array_add (layouts, layout);
      for (guint most_ranges = 256; most_ranges > 0; most_ranges /= 4)
        challenge (scanned, layout, most_ranges, questions);
      if (tabled)
        challenge (tabled, layout, 0, questions);
      if (scanned->layout == layout || (tabled && tabled->layout == layout))
        last = level + 2;
    }
}

static void
print (const Contender *contender, const char *before)
{
  const BenchLayout *layout = contender->layout;

  printf ("%s{\"key\": \"%s\", \"level\": %u, \"boxes\": %zu, \"largest_over_median\": %.2f, "
          "\"ranges\": %.1f, \"bytes\": %.0f, \"ms\": %.3f}",
          before, contender->name, layout->level, layout->sizes.n,
          (double)layout->sizes.data[layout->sizes.n - 1]
              / (double)scoii_percentile (layout->sizes.data, layout->sizes.n, 50),
          (double)contender->cost.ranges / N_TIMED, (double)contender->cost.bytes / N_TIMED,
          contender->seconds * 1000 / N_TIMED);
}

/* The contenders take turns, so that whatever else HBase is doing slows them alike. */
static gboolean
compare (ScoiiStore *store, const BenchFixes *input, GRand *rand)
{
  g_autoptr (GPtrArray) layouts
      = g_ptr_array_new_with_free_func ((GDestroyNotify)bench_layout_free);
  const ScoiiFootprintList list = bench_make_footprints (input);
  g_autofree BenchQuestion *questions = draw_questions (
      input, scoii_footprints_measure (list.data, list.n), N_TUNING + N_TIMED, rand);
  Contender all[] = { { .name = "IBSTCode" },
                      { .name = "STCode" },
                      { .name = "Z3" },
                      { .name = "STCode with a table" } };
  guint64 expected = 0;
  gboolean right = TRUE;

  g_ptr_array_add (layouts, bench_layout_new (store, &list, BENCH_IBSTCODE, 0));
  challenge (&all[0], layouts->pdata[0], 0, questions);
  tune (store, &list, BENCH_STCODE, questions, layouts, &all[1], &all[3]);
  tune (store, &list, BENCH_Z3, questions, layouts, &all[2], NULL);

  for (gsize c = 0; c < G_N_ELEMENTS (all); c++)
    all[c] = (Contender){ all[c].name, all[c].layout, .most_ranges = all[c].most_ranges };
  for (const BenchQuestion *q = questions + N_TUNING; q != questions + N_TUNING + N_TIMED; q++)
    {
      for (gsize i = 0; i < list.n; i++)
        expected += (guint64)bench_question_meets (q, &list.data[i]);
      for (gsize turn = 0, first = g_rand_int (rand); turn < G_N_ELEMENTS (all); turn++)
        {
          Contender *contender = &all[(first + turn) % G_N_ELEMENTS (all)];

          ask (contender, q);
          right &= contender->cost.footprints == expected;
        }
    }
  for (gsize c = 0; c < G_N_ELEMENTS (all); c++)
    print (&all[c], c ? ",\n " : "[");
  printf ("]\n");
  g_free (list.data);
  return right;
}

int
main (int argc, char **argv)
{
  gboolean uniform = argc == 3 && g_str_equal (argv[2], "uniform");
  gboolean lonlat = argc > 3 && g_str_equal (argv[2], "lonlat");

  if (!uniform && !lonlat && !(argc > 3 && g_str_equal (argv[2], "metres")))
    {
      g_printerr ("usage: bench-ibstcode GATEWAY uniform | metres FILE... | lonlat FILE...\n");
      return EXIT_FAILURE;
    }

  g_autoptr (GRand) rand = g_rand_new_with_seed (1);
  g_autofree char *table = g_strdup_printf ("ibstcode_%08x", g_random_int ());
  g_auto (BenchFixes) input;
  GError *error = NULL;

  bench_fixes_init (&input, lonlat ? SCOII_LONLAT : SCOII_METRES);
  if (uniform)
    make_uniform (&input, rand);
  for (int i = 3; i < argc; i++)
    bench_fixes_read (&input, argv[i]);
  if (input.fixes.n == 0)
    scoii_fail (&error, SCOII_ERROR_INVALID, "the files have no fixes");
  bench_check (error);
  qsort (input.fixes.data, input.fixes.n, sizeof (ScoiiFix), compare_times);

  ScoiiStore *store
      = scoii_store_open (&(ScoiiStoreOptions){ .hbase = argv[1], .table = table }, &error);
  bench_check (error);
  if (!compare (store, &input, rand))
    scoii_fail (&error, SCOII_ERROR_DAMAGED, "an answer differs from a scan of every footprint");
  bench_check (error);
  store->ops->free (store);
  return EXIT_SUCCESS;
}
