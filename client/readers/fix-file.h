/* fix-file.h: reads a file of positions into batches that are ready to send. */
#pragma once

#include "readers/number.h"
#include "readers/positions/fix-batch.h"
#include "readers/positions/fix-survey.h"

typedef struct ScoiiFixFile ScoiiFixFile;

/* Checks the header and the first rows. If @options are for a new site, change them to fit the
 * file's choice before reading. */
ScoiiFixFile *scoii_fix_file_open (const char *path, const ScoiiFixOptions *options,
                                   GError **error);
void scoii_fix_file_free (ScoiiFixFile *file);

/* Reads to the end. A pipe's rows are passed on within some milliseconds of their arrival, and
 * @quiet (nullable) is called each time that it runs dry. */
gboolean scoii_fix_file_read (ScoiiFixFile *file, ScoiiBatchFunc take, GHookFunc quiet,
                              gpointer user_data, GError **error);

ScoiiRowReader *scoii_fix_file_get_reader (ScoiiFixFile *file);
const ScoiiSiteChoice *scoii_fix_file_get_choice (const ScoiiFixFile *file);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (ScoiiFixFile, scoii_fix_file_free)
