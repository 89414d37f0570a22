# SPDX-License-Identifier: GPL-2.0-only
"""For each fuzzer, a function of its name that yields sound inputs, made from tests/programs.

It runs in the fuzzer's folder, and leaves there the files that the fuzzer opens.
"""

import re
import shutil
import struct
from pathlib import Path

from support import counts_file
from support.binary import Binary
from support.commands import CHECKOUT, run
from support.programs import CLANG, FRAMES, GCC, MIX, PROBES
from support.recording import MISSED, Recording, simulate
from support.walks import KERNEL, wander

LOAD_ADDRESS = 0x10000  # as in unwinding.c and machine_code.c
TRACEPOINTS = "syscalls:sys_exit_write,sched:sched_process_exec"


def parts(*pieces: bytes) -> bytes:
    return b"<part>".join(pieces)


def words(*values: int) -> bytes:
    return struct.pack(f"<{len(values)}Q", *values)


def section(binary, name: str) -> bytes:
    """Empty if the binary has none."""
    if f" {name} " not in run("readelf", "--wide", "--sections", binary).stdout:
        return b""
    run("llvm-objcopy-22", f"--dump-section={name}=section", binary, "/dev/null")
    return Path("section").read_bytes()


def install(binary: Binary) -> Binary:
    return Binary(Path(shutil.copy(binary, "program")).absolute())


def run_with_probes(make) -> Binary:
    """Leaves ./program and a short ./perf.data of it, with both stacks."""
    program = install(make(f"{CLANG} {FRAMES} {PROBES} {MIX}"))
    simulate(Path("perf.data"), "-g --taken 1009", program)
    return program


def unsymbolized(profgen, name: str, *options: str) -> bytes:
    profgen.succeeds("--binary=program", "--skip-symbolization", *options, "-o", name)
    return Path(name).read_bytes()


def line_table(make, _):
    variants = [f"{GCC} -gdwarf-{version}" for version in (2, 4, 5)]
    variants += [f"{CLANG} {option}" for option in ("-gdwarf-3", "-gdwarf-5", "-gdwarf64")]
    for compiler in variants:
        for sources in ("leaves.c", MIX):
            binary = make(f"{compiler} {sources}")
            yield parts(*(section(binary, f".debug_{n}") for n in ("line", "line_str", "str")))


def probes(make, profgen):
    program = run_with_probes(make)
    unsymbolized(profgen, "flat.raw", "--ignore-stack-samples")
    unsymbolized(profgen, "contexts.raw")
    sections = [section(program, name) for name in (".pseudo_probe_desc", ".pseudo_probe")]
    for choice in range(3):
        yield parts(bytes([choice]), *sections)


def block_map(make, _):
    for options in ("", "-mllvm -emit-bb-hash -mllvm -pgo-analysis-map=bb-freq,br-prob"):
        program = make(f"{CLANG} -fbasic-block-address-map {options} {MIX}")
        yield section(program, ".llvm_bb_addr_map")


def profile(make, profgen):
    run_with_probes(make)
    for options in (
        "--format=text --use-dwarf-correlation",
        "--format=text --gen-cs-nested-profile=0",
        "--gen-cs-nested-profile=0",
        "--use-md5",
        *(f"--format=gcc --gcc-version={version}" for version in (11, 13, 16)),
    ):
        profgen.succeeds("--binary=program", *options.split(), "-o", "out")
        yield Path("out").read_bytes()


def raw_profile(make, profgen):
    run_with_probes(make)
    for options in ([], ["--ignore-stack-samples"], ["--use-dwarf-correlation"]):
        text = unsymbolized(profgen, "out.raw", *options)
        for choice in range(6):
            yield bytes([choice]) + text
            yield bytes([choice]) + b"[".join(text.split(b"[")[:3])


def counts(make, profgen):
    def saved() -> bytes:
        """With no slash in a path, as the fuzzer demands."""
        profgen.succeeds("-o", "out.counts")
        plain = counts_file.inflated(Path("out.counts"))
        return re.sub(rb"/[ -~]{8,}\0", lambda path: path[0].replace(b"/", b"_"), plain)

    program = run_with_probes(make)
    files = [saved()]
    for options in ("--miss-skid 211", "--instructions 5003 --no-lbr -g"):
        simulate(Path("perf.data"), options, program)
        files.append(saved())
    wander(program, Recording(MISSED, chain=True), samples=3).write()
    files.append(saved())
    for choice in range(14):
        for tables in files:
            yield parts(bytes([choice]), tables)
    fixed = counts_file.inflated(CHECKOUT / "tests/data/version1.counts")
    varying = counts_file.inflated(CHECKOUT / "tests/data/version2.counts")
    losing = counts_file.inflated(CHECKOUT / "tests/data/version3.counts")
    for tables in [*files, fixed, varying, losing]:
        yield parts(b"\0", tables, fixed)


def record_tracepoints(make, output: str, profgen) -> bytes:
    """Needs root, or access to tracefs."""
    command = ("perf", "record", "-q", "--no-bpf-event", "-N", "-e", TRACEPOINTS, "-o", output)
    result = profgen.command(*command, make(f"{CLANG} writes.c"))
    assert result.status == 0, result.stderr
    return result.stdout if output == "-" else Path(output).read_bytes()


def tracing_data(make, profgen):
    data = record_tracepoints(make, "perf.data", profgen)
    end_of_samples = sum(struct.unpack_from("<2Q", data, 40))
    start, size = struct.unpack_from("<2Q", data, end_of_samples)  # the first feature
    formats = data[start : start + min(size, 8192)]
    payload = bytes(8) + struct.pack("<HH2i", 20, 8, 7, -9) + b"/bin/sh\0"
    filters = {
        b"ret": b"!(ret < 0 || ret & 0x10) && (__syscall_nr >= 1 || common_pid != -1)",
        b"filename": b"filename ~ \"*/s[a-h]\" || filename == 'x' && pid <= 7",
    }
    for ident in re.findall(rb"\nID: (\d+)", formats):
        for field, text in filters.items():
            yield parts(text, field, payload, struct.pack("<I", int(ident)), formats)


def recording(make, profgen):
    for output in ("-", "perf.data"):
        yield record_tracepoints(make, output, profgen)
    for build_id in ("", "ab" * 20):
        generated = Recording()
        generated.map_kernel("[kernel.kallsyms]_text", KERNEL, 1 << 20, KERNEL, build_id)
        generated.start(make(f"{CLANG} leaves.c")).visit("alpha")
        yield generated.write().read_bytes()
        yield generated.stream()


def unwinding(make, _):
    """Without .eh_frame_hdr, libdw searches whatever .eh_frame it is given."""
    program = install(make(f"{GCC} -Wl,--no-eh-frame-hdr callers.c"))
    tables = section(program, ".eh_frame")
    places = [LOAD_ADDRESS + i.address + i.size for i in program.instructions if i.is_call]
    stack_pointer = 0x7000_0000
    for number, instruction in enumerate(program.instructions[::9]):
        pc = LOAD_ADDRESS + instruction.address
        stack = [
            [places[(number + i) % len(places)], stack_pointer + 16 * i + 16] for i in range(16)
        ]
        x86 = words(0xFF0FFF, *[stack_pointer + 8] * 7, stack_pointer, pc)
        arm = words(2**33 - 1, *[stack_pointer + 8] * 30, places[0], stack_pointer, pc)
        for registers in (x86, arm):
            yield parts(registers, b"".join(words(*pair) for pair in stack), tables)


def options(_, profgen):
    Path("a.counts").touch()
    listed = b"\xef\xbb\xbfa.counts\r\n# a comment\n 3, 'a.counts'\n"
    for name, value in re.findall(
        r"--([\w-]+)(?:[ =]([^\s|]+))?", profgen.run("-h").stdout.decode()
    ):
        for given in (value, "3"):
            yield f"-o\0out.prof\0--{name}={given}\0".encode()
    for line in (
        "--binary app -o a.afdo --gcc-version 12 --next --perf-events=cpu/a=1,b=2/,c -o b.svg",
        "--filter !(a==1||b~'*')&&c>=2 --weight=c --format=pprof --pid=1",
        "a.counts --weighted-input=2,a.counts --input-files list -- -b",
    ):
        yield parts(line.replace(" ", "\0").encode(), listed)


def machine_code(make, _):
    """Each program's code and read-only data, as one function."""
    alone = f"-nostdlib -static -Wl,-N,-Ttext={LOAD_ADDRESS:#x},--unresolved-symbols=ignore-all"
    compilers = [
        (0, f"{GCC} -fpie", "flow.c"),
        (0, f"{CLANG} -fno-pie", "flow.c"),
        (1, f"aarch64-linux-gnu-{GCC}", "switches.c"),
        (1, f"{CLANG} --target=aarch64-linux-gnu", "switches.c"),
        (2, f"{GCC} -m32 -fno-pie", "flow.c"),
    ]
    for choice, compiler, source in compilers:
        binary = make(f"{compiler} {alone} {source}")
        run("llvm-objcopy-22", "-O", "binary", "-j", ".text", "-j", ".rodata", binary, "code")
        yield bytes([choice]) + Path("code").read_bytes()
