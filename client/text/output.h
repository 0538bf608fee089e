/* output.h: a file that a command writes. Only its owner may read it, and it replaces an older file
 * only when it is whole and on disk. A symbolic link is followed and kept. What cannot be replaced,
 * such as a pipe, a device or /dev/stdout, is written directly. */
#pragma once

#include <glib.h>
#include <stdio.h>

typedef struct ScoiiOutput ScoiiOutput;

/* Notes that the command reads @path, or standard input for "-", so that no output replaces it
 * under any of its names. Any thread may call this, before or after the output is opened. */
void scoii_output_spare (const char *path);

/* Begins the file @path. "-" is standard output. Returns: (transfer full): the output, or NULL. */
ScoiiOutput *scoii_output_open (const char *path, GError **error);
/* Returns: (transfer none): the stream to write to. Its errors are reported by the commit. */
FILE *scoii_output_get_file (const ScoiiOutput *output);
/* Makes the stream write gzip, if the name ends in .gz. Call it before getting the stream. */
void scoii_output_compress (ScoiiOutput *output);
/* Gives the file its name. Write nothing afterwards. */
gboolean scoii_output_commit (ScoiiOutput *output, GError **error);
/* Discards what was written, unless it was committed. So does a signal that ends the program. */
void scoii_output_free (ScoiiOutput *output);

/* Opens, writes and commits a file that is already in memory. */
gboolean scoii_output_save (const char *path, const void *bytes, gsize size, GError **error);
/* Likewise, for a small file that changes often. It need not wait for the disk: after a power cut,
 * the file may hold an earlier version, but a whole one. */
gboolean scoii_output_update (const char *path, const void *bytes, gsize size, GError **error);

/* Finds the format that the ending of @path asks for among @formats, as in "csv|json". A last .gz
 * is passed over unless @formats is empty. Returns: its index; 0 if @path is NULL or its ending
 * names no format; or -1 if it names another format, such as .xlsx. */
int scoii_output_choose_format (const char *path, const char *formats, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (ScoiiOutput, scoii_output_free)
