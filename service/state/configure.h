/* configure.h: the commands that change a site's configuration and its plans. */
#pragma once

#include "state/command.h"

/* @fingerprint is that of the server's key, or 0. */
ScoiiCommand scoii_command_configure (const ScoiiSiteChange *change, guint64 fingerprint);
ScoiiEffectFunc scoii_apply_configure;

/* Puts in force, from @from, the plan that was stored under @claim. */
ScoiiCommand scoii_command_set_plan (guint64 claim, ScoiiPlan *plan, gint64 from);
ScoiiEffectFunc scoii_apply_set_plan;

/* Removes the version that is in force from exactly @from. Refused with SCOII_ERROR_NOT_FOUND. */
ScoiiCommand scoii_command_remove_plan (gint64 from);
ScoiiEffectFunc scoii_apply_remove_plan;

/* Brings back the versions that the last change replaced. With @forget it only forgets them. */
ScoiiCommand scoii_command_undo_plan (gboolean forget);
ScoiiEffectFunc scoii_apply_undo_plan;
