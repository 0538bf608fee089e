/* inputs.h: files as the client reads them, in the server's types. Each function exits on an error.
 */
#pragma once

#include "model/names.h"
#include "model/vector.h"
#include "plan/plan.h"

typedef struct
{
  ScoiiCoordinates coordinates;
  ScoiiNames *objects, *floors;
  SCOII_VECTOR (ScoiiFix) fixes;
} BenchFixes;

void bench_check (const GError *error);

void bench_fixes_init (BenchFixes *fixes, ScoiiCoordinates coordinates);
void bench_fixes_clear (BenchFixes *fixes);
void bench_fixes_read (BenchFixes *fixes, const char *path);

/* Reads a plan in metres, and sets @seconds to what the server's part of that took. */
ScoiiPlan *bench_read_plan (const char *path, double *seconds);

/* Returns: the processor time that this thread has used. */
double bench_get_seconds (void);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (BenchFixes, bench_fixes_clear)
