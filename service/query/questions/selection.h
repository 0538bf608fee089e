/* selection.h: which stops or fixes a listing has. */
#pragma once

#include "model/calendar.h"
#include "query/query.h"

typedef struct
{
  ScoiiTexts places;       /* none for all; fixes outside are then listed too */
  ScoiiTexts objects;      /* none for all */
  const ScoiiHours *hours; /* or NULL */
} ScoiiSelection;
