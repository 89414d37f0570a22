// SPDX-License-Identifier: GPL-2.0-only
/* Stands in for vmlinux, or with -DMODULE for a module. It is never run. */
#define KEPT __attribute__((noinline, used))
#define IN(name) __attribute__((section(name)))

volatile int sink;

#ifdef MODULE
static const char vermagic[] IN(".modinfo") __attribute__((used)) = "vermagic=6.1.0 " MODULE " ";

void imported(void);

KEPT IN(".init.text") void setup(void)
{
	sink = 1;
}

KEPT IN(".exit.text") void teardown(void)
{
	sink = 2;
	imported();
}
#endif

static inline void store(int value)
{
	sink = value; /* store */
}

KEPT void first(void)
{
	sink = 3;
}

KEPT void second(void)
{
	store(4); /* second */
}

KEPT IN(".text.unlikely") __attribute__((aligned(64))) void rare(void)
{
	sink = 5; /* rare */
}

KEPT int caller(int count)
{
	for (int i = 0; i < count; i++)
		second();
	rare();
	return sink;
}

#ifdef PATCHED
KEPT void __fentry__(void)
{
}

#define STATIC_KEY \
	"1: jmp %l0; .pushsection __jump_table, \"aw\"; .long 1b - ., %l0 - .; .quad 0; .popsection"

/* A static key that is on in the file, and that the kernel may turn off. */
KEPT void keyed(void)
{
	asm goto(STATIC_KEY : : : : skip);
	sink = 6;
skip:
	sink = 7;
}
#endif
