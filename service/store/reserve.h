/* reserve.h: disk space that a store holds back, so that it can still open, answer and be emptied
 * once something else has filled the disk. Any thread may call any function.
 *
 * The space is a file named "reserve". Writes may draw on it, and it is filled again after each.
 * Whoever adds data asks scoii_reserve_admit first, so only maintenance and deletion ever do. */
#pragma once

#include "model/error.h"

/* New data must leave this much of the disk free. It is also the most that the reserve holds. */
#define SCOII_RESERVE_SIZE (64 << 20)

/* Whatever fills the disk may take the space of a loan too. So this last part of the reserve is
 * kept for small loans, which are all that a deletion needs. */
#define SCOII_RESERVE_LAST_RESORT (2 << 20)
#define SCOII_SMALL_LOAN (512 << 10)

typedef struct ScoiiReserve ScoiiReserve;

/* Borrows the open @folder. The reserve of an empty store is small, and grows with the data.
 * Returns: (transfer full) */
ScoiiReserve *scoii_reserve_new (int folder, gboolean empty);
void scoii_reserve_free (ScoiiReserve *reserve);

/* Call this before adding about @size bytes to a store. It fails with SCOII_ERROR_EXHAUSTED if the
 * disk is nearly full. A NULL @reserve admits everything. */
gboolean scoii_reserve_admit (ScoiiReserve *reserve, guint64 size, GError **error);

/* Fails with SCOII_ERROR_EXHAUSTED unless the disk and the reserve together have @size bytes. */
gboolean scoii_reserve_can_lend (ScoiiReserve *reserve, guint64 size, GError **error);

/* Frees as much of the reserve as it takes for @size bytes to be free, as far as it can. */
void scoii_reserve_borrow (ScoiiReserve *reserve, guint64 size);
/* Ends loans of @size in all. */
void scoii_reserve_repay (ScoiiReserve *reserve, guint64 size);
