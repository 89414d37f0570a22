/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Arcs in series carry one flow, so they are as one arc with all their samples and all their cost.
 * Joining them leaves a far smaller network with the same solution.
 */
#ifndef PROFGEN_SERIES_H
#define PROFGEN_SERIES_H

#include "circulation.h"

/* As circulation_solve(), but faster where many nodes have one way in and one way out. */
__must_check bool series_solve(arc_vector *arcs, u32 nodes);

#endif
