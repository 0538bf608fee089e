/* conveyor.h: takes a build's parcels through their timelines, and has the findings written in
 * order. Placing noisy fixes costs several times all the rest of a build, so once there is more
 * than one parcel, it is shared among a thread for each processor. */
#pragma once

#include "index/write/blocks.h"
#include "index/write/parcel.h"

typedef struct ScoiiConveyor ScoiiConveyor;

/* @writer is the caller's, for the other kinds of row. @outside has the segments that stops may
 * carry on from. About @n_fixes will come, and none after the time @end. Sets *@parcel to the first
 * one to fill. */
ScoiiConveyor *scoii_conveyor_new (ScoiiSegmentWriter *writer, const ScoiiView *outside,
                                   guint64 n_fixes, gint64 end, ScoiiParcel **parcel);

/* Takes @parcel. Returns: (transfer none): an empty one; or NULL, if @parcel was the last. */
ScoiiParcel *scoii_conveyor_pass (ScoiiConveyor *conveyor, ScoiiParcel *parcel);

/* Waits for the last parcel to be done, and frees @conveyor. Its unwritten rows, and any failure,
 * go to the caller's writer. */
void scoii_conveyor_end (ScoiiConveyor *conveyor);
