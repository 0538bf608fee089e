/* Backup and Restore. */
#include "backup/backup.h"
#include "api/handlers/handlers.h"
#include "api/request.h"
#include "backup/restore.h"

static gboolean
begin_backup (ScoiiCall *call, gconstpointer message, GError **error)
{
  const Scoii__V1__BackupRequest *request = message;
  ScoiiSite *site = scoii_request_find_site (call, request->site, error);
  ScoiiBackup *backup = site ? scoii_backup_new (site, scoii_call_get_cancel (call), error) : NULL;

  scoii_call_set_state (call, backup, (GDestroyNotify)scoii_backup_free);
  return backup != NULL;
}

static gboolean
send_chunk (ScoiiCall *call, GError **error)
{
  Scoii__V1__BackupResponse response = SCOII__V1__BACKUP_RESPONSE__INIT;
  g_autoptr (GBytes) chunk = NULL;

  if (!scoii_backup_next (scoii_call_get_state (call), &chunk, scoii_call_get_cancel (call), error))
    return FALSE;
  if (!chunk)
    {
      scoii_call_finish (call);
      return TRUE;
    }
  response.chunk.data = (guint8 *)g_bytes_get_data (chunk, &response.chunk.len);
  scoii_call_send (call, &response);
  scoii_call_wake (call);
  return TRUE;
}

static gboolean
receive_chunk (ScoiiCall *call, gconstpointer message, GError **error)
{
  const Scoii__V1__RestoreRequest *request = message;
  const ScoiiCancel *cancel = scoii_call_get_cancel (call);
  ScoiiRestore *restore = scoii_call_get_state (call);

  if (!restore)
    {
      restore = scoii_restore_new (scoii_request_get_catalog (call), request->site, cancel, error);
      scoii_call_set_state (call, restore, (GDestroyNotify)scoii_restore_free);
    }
  return restore
         && scoii_restore_feed (restore, request->chunk.data, request->chunk.len, cancel, error);
}

static gboolean
finish_restore (ScoiiCall *call, GError **error)
{
  Scoii__V1__RestoreResponse response = SCOII__V1__RESTORE_RESPONSE__INIT;

  if (!scoii_restore_finish (scoii_call_get_state (call), &response.fixes,
                             scoii_call_get_cancel (call), error))
    return FALSE;
  scoii_call_send (call, &response);
  return TRUE;
}

const ScoiiHandler scoii_handler_backup = { .receive = begin_backup, .produce = send_chunk };
const ScoiiHandler scoii_handler_restore = { .receive = receive_chunk, .end = finish_restore };
