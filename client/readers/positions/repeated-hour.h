/* repeated-hour.h: settles local times that come twice, as the clocks go back, by the rows' order.
 *
 * In rows that are in order of time, the local time steps back once in that night. The rows before
 * the step are of the first pass and the rest of the second, or the reverse if the newest row comes
 * first. This is tried on the whole file, and then on each object's own rows. Where the order shows
 * no such step, or several, nothing is settled. */
#pragma once

#include "readers/rows/row-reader.h"

typedef struct ScoiiRepeatedHour ScoiiRepeatedHour;

ScoiiRepeatedHour *scoii_repeated_hour_new (void);
void scoii_repeated_hour_free (ScoiiRepeatedHour *hour);

/* Takes every row in turn. @time is the earlier one if it is @repeated. @object has its padding. */
void scoii_repeated_hour_add (ScoiiRepeatedHour *hour, guint64 row, ScoiiField object, gint64 time,
                              gboolean repeated);
void scoii_repeated_hour_settle (ScoiiRepeatedHour *hour);

/* Ask for rows in ascending order. Returns: 1 or 2 for the row's pass, or 0 if it is not known. */
int scoii_repeated_hour_get_pass (ScoiiRepeatedHour *hour, guint64 row);
