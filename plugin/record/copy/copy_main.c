// SPDX-License-Identifier: GPL-2.0-only
/*
 * The start of profgen-copy. It moves itself to an address that the program does not use, and then
 * unmaps all else.
 */
#include <sys/mman.h>

#include "copy_blocks.h"
#include "copy_burst.h"
#include "copy_machine.h"
#include "copy_pages.h"
#include "copy_sandbox.h"

#define SHARED_FILE 1
#define SA_RESTORER 0x04000000

static struct copy_setup setup;
/* The tracer's file is mapped over it, so it has its pages to itself. */
static struct {
	struct copy_shared data __attribute__((aligned(LARGEST_PAGE)));
} shared;
static u8 signal_stack[256 << 10] __attribute__((aligned(16)));

__hidden void return_from_signal(void);

/* clang-format off */
__asm__(".text\n"
	".globl _start\n"
#ifdef __x86_64__
	"_start: call move\n"
	"return_from_signal: mov $15, %eax; syscall\n"
#else
	"_start: bl move\n"
	"return_from_signal: mov x8, #139; svc #0\n"
#endif
);
/* clang-format on */

static bool catch_faults(void)
{
	static const u8 faults[] = { SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP };
	static const u64 no_signals;
	const stack_t stack = { .ss_sp = signal_stack, .ss_size = sizeof(signal_stack) };
	/* The kernel's struct sigaction. */
	const u64 action[] = { (u64)burst_handle_fault,
			       SA_SIGINFO | SA_ONSTACK | SA_NODEFER | SA_RESTORER,
			       (u64)return_from_signal, 0 };

	array_for_each(number, faults)
		if (system_call(rt_sigaction, *number, (long)action, 0, sizeof(u64)))
			return false;
	return !system_call(sigaltstack, (long)&stack) &&
	       !system_call(rt_sigprocmask, SIG_SETMASK, (long)&no_signals, 0, sizeof(u64));
}

static __noreturn void start(void)
{
	pages_init(&shared.data, setup.page_size);
	pages_forget();
	if (system_call(mmap, (long)&shared, sizeof(shared), PROT_READ | PROT_WRITE,
			MAP_SHARED | MAP_FIXED, SHARED_FILE) != (long)&shared ||
	    !blocks_init() || !catch_faults() || !sandbox_enter(&setup))
		system_exit();
	burst_serve(&shared.data);
}

static __noreturn void arrive(void)
{
	machine_restart(start);
}

static bool copy_segment(const Elf64_Phdr *segment)
{
	char *to = memory_at(setup.address + segment->p_vaddr);
	char *end =
		bytes_copy(to, (const char *)&__ehdr_start + segment->p_vaddr, segment->p_filesz);
	u64 first = (u64)to & -(u64)setup.page_size;

	if (!(segment->p_flags & PF_X))
		return segment->p_vaddr + segment->p_memsz <= COPY_SIZE;
	__builtin___clear_cache(to, end);
	return !system_call(mprotect, (long)first, (long)((u64)end - first), PROT_READ | PROT_EXEC);
}

/* No loader has done this. In a static program, every relocation only adds its address. */
static void relocate(const Elf64_Dyn *entry)
{
	const Elf64_Rela *rows = NULL;
	size_t count = 0;

	for (; entry->d_tag != DT_NULL; entry++) {
		if (entry->d_tag == DT_RELA)
			rows = memory_at(setup.address + entry->d_un.d_ptr);
		if (entry->d_tag == DT_RELASZ)
			count = entry->d_un.d_val / sizeof(*rows);
	}
	for (size_t i = 0; rows && i < count; i++)
		*(u64 *)memory_at(setup.address + rows[i].r_offset) =
			setup.address + rows[i].r_addend;
}

static __attribute__((used)) __noreturn void move(void)
{
	const Elf64_Phdr *segments = memory_at((u64)&__ehdr_start + __ehdr_start.e_phoff);

	if (system_call(read, CHANNEL, (long)&setup, sizeof(setup)) != sizeof(setup) ||
	    system_call(mmap, (long)setup.address, COPY_SIZE, PROT_READ | PROT_WRITE,
			MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE,
			-1) != (long)setup.address)
		system_exit();
	for (size_t i = 0; i < __ehdr_start.e_phnum; i++)
		if (segments[i].p_type == PT_LOAD && !copy_segment(&segments[i]))
			system_exit();
	for (size_t i = 0; i < __ehdr_start.e_phnum; i++)
		if (segments[i].p_type == PT_DYNAMIC)
			relocate(memory_at(setup.address + segments[i].p_vaddr));

	u64 distance = setup.address - (u64)&__ehdr_start;

	bytes_copy(memory_at((u64)&setup + distance), &setup, sizeof(setup));
	((void (*)(void))memory_at((u64)arrive + distance))();
	system_exit();
}
