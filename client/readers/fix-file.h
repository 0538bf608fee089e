/* fix-file.h: reads a file of positions into batches that are ready to send. */
#pragma once

#include "readers/number.h"
#include "readers/positions/fix-batch.h"
#include "readers/positions/fix-columns.h"

/* It and all that it points to must outlive the file. */
typedef struct
{
  ScoiiColumnRules rules;
  ScoiiScale scale;
  GTimeZone *zone;
  const char *encoding, *time_format; /* or NULL */
  const char *object, *floor;         /* for a file without that column; or NULL */
  gboolean decimal_comma;
  gboolean keep_sources;
  guint batch_size;
} ScoiiFixOptions;

typedef struct ScoiiFixFile ScoiiFixFile;

/* Reads the header and finds the columns. */
ScoiiFixFile *scoii_fix_file_open (const char *path, const ScoiiFixOptions *options,
                                   GError **error);
void scoii_fix_file_free (ScoiiFixFile *file);

/* Reads to the end. A pipe's rows are passed on within some milliseconds of their arrival, and
 * @quiet (nullable) is called each time that it runs dry. */
gboolean scoii_fix_file_read (ScoiiFixFile *file, ScoiiBatchFunc take, GHookFunc quiet,
                              gpointer user_data, GError **error);

ScoiiRowReader *scoii_fix_file_get_reader (ScoiiFixFile *file);
/* Returns: (transfer none) (nullable): the name of the column that has @role. */
const char *scoii_fix_file_get_column (const ScoiiFixFile *file, ScoiiRole role);
/* Returns: (transfer full): what was read, but perhaps not as it was meant: a sentence each. */
GStrv scoii_fix_file_list_doubts (const ScoiiFixFile *file);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (ScoiiFixFile, scoii_fix_file_free)
