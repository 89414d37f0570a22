/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef ODDS_H
#define ODDS_H

typedef unsigned long step_function(unsigned long i);

step_function favourite, outsider;
step_function *step_for(unsigned long i);
int is_multiple(unsigned long i, unsigned long divisor);
void rare(void);
void often(void);
void after(void);
void other_namesake(unsigned long i);

#endif
