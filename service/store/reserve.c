/* The file's length is what the reserve should hold, and its allocated blocks are what it does
 * hold. So both survive a restart. */
#include "store/reserve.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define MIB (1 << 20)
#define SMALLEST (4 * MIB)

struct ScoiiReserve
{
  int folder;

  GMutex lock;
  int file; /* -1 while the disk is too full to create it */
  guint64 wanted, held, lent;
};

/* A disk that cannot be measured is left to refuse the write itself. */
static guint64
free_space (const ScoiiReserve *reserve)
{
  struct statvfs disk;

  return fstatvfs (reserve->folder, &disk) == 0 ? (guint64)disk.f_bavail * disk.f_frsize
                                                : G_MAXINT64;
}

static struct stat
file_status (ScoiiReserve *reserve)
{
  struct stat status = { 0 };

  if (reserve->file < 0)
    reserve->file = openat (reserve->folder, "reserve", O_RDWR | O_CREAT | O_CLOEXEC, 0600);
  if (reserve->file >= 0)
    fstat (reserve->file, &status);
  return status;
}

/* Makes the file hold @size bytes if it can. */
static void
hold (ScoiiReserve *reserve, guint64 size)
{
  gboolean ok = size < reserve->held ? ftruncate (reserve->file, (off_t)size) == 0
                                     : posix_fallocate (reserve->file, 0, (off_t)size) == 0;

  ok = ftruncate (reserve->file, (off_t)reserve->wanted) == 0 && ok;
  reserve->held = ok ? size : (guint64)file_status (reserve).st_blocks * 512;
}

/* Whole mebibytes spare a small write the cost of growing the file. */
static void
refill (ScoiiReserve *reserve)
{
  guint64 size = reserve->wanted / MIB * MIB;

  if (reserve->lent == 0 && reserve->held < size)
    hold (reserve, MIN (size, reserve->held + free_space (reserve)));
}

ScoiiReserve *
scoii_reserve_new (int folder, gboolean empty)
{
  ScoiiReserve *reserve = g_new (ScoiiReserve, 1);

  *reserve = (ScoiiReserve){ .folder = folder, .file = -1 };
  g_mutex_init (&reserve->lock);

  struct stat status = file_status (reserve);
  reserve->held = (guint64)status.st_blocks * 512;
  reserve->wanted = status.st_size || empty
                        ? (guint64)CLAMP (status.st_size, SMALLEST, SCOII_RESERVE_SIZE)
                        : SCOII_RESERVE_SIZE;
  return reserve;
}

void
scoii_reserve_free (ScoiiReserve *reserve)
{
  if (reserve->file >= 0)
    close (reserve->file);
  g_mutex_clear (&reserve->lock);
  g_free (reserve);
}

static gboolean
require (guint64 room, guint64 needed, GError **error)
{
  return room >= needed
         || scoii_fail (error, SCOII_ERROR_EXHAUSTED,
                        "the disk of the data folder is full: this needs %u MiB to be free, and %u "
                        "are; free some space, or delete a site or shorten its retention",
                        (guint)((needed + MIB - 1) / MIB), (guint)(room / MIB));
}

gboolean
scoii_reserve_admit (ScoiiReserve *reserve, guint64 size, GError **error)
{
  if (!reserve)
    return TRUE;

  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&reserve->lock);
  refill (reserve);
  if (!require (free_space (reserve), size + SCOII_RESERVE_SIZE, error))
    return FALSE;

  /* Erasing part of the data may copy it twice: into a segment, and when RocksDB compacts. */
  reserve->wanted = MIN (reserve->wanted + 2 * size, SCOII_RESERVE_SIZE);
  return TRUE;
}

gboolean
scoii_reserve_can_lend (ScoiiReserve *reserve, guint64 size, GError **error)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&reserve->lock);

  return require (free_space (reserve) + reserve->held, size, error);
}

void
scoii_reserve_borrow (ScoiiReserve *reserve, guint64 size)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&reserve->lock);
  guint64 room = free_space (reserve),
          kept = size > SCOII_SMALL_LOAN ? SCOII_RESERVE_LAST_RESORT : 0;

  reserve->lent += size;
  if (room < reserve->lent && reserve->held > kept)
    hold (reserve, reserve->held - MIN (reserve->held - kept, MIN (size, reserve->lent - room)));
}

void
scoii_reserve_repay (ScoiiReserve *reserve, guint64 size)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&reserve->lock);

  reserve->lent -= size;
  refill (reserve);
}
