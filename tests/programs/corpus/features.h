/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Each feature runs a loop that compilers vectorise unless they take it for cold. A line that ends
 * in the comment "hot" must get a count. A word after that names a kind that some compiler omits.
 */
#define SIZE 1024
#define APART __attribute__((noinline))

#ifdef __cplusplus
extern "C" {
#endif

extern float cells[SIZE];
extern int size;

void nested_function(float step);
void across_files(float step);
void namesake_in_c(float step);

#ifdef __cplusplus
}
#endif
