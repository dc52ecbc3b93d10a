#!/usr/bin/env python3
"""Prints the runtime's memory footprint and fails if it exceeds a budget. Usage: size_report.py ESPALIER_CHECK"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

SCRIPT_DIRECTORY = Path(__file__).resolve().parent
CORTEX_M0_COMMAND = [
    "arm-none-eabi-gcc",  # Unlike g++, gcc does not link libstdc++, which the runtime must not need.
    "-std=c++14",
    "-mcpu=cortex-m0plus",
    "-mthumb",
    "-Os",
    "-Wall",
    "-Wextra",
    "-Wconversion",
    "-Werror",
    "-fno-exceptions",
    "-ffunction-sections",
    "-fcallgraph-info=su",
    "--specs=nano.specs",
    "-nostartfiles",
    "-Wl,--gc-sections,--entry=Start",
    f"-I{SCRIPT_DIRECTORY.parents[1]}/runtime/include",
    str(SCRIPT_DIRECTORY / "footprint.cc"),
]
FORBIDDEN_SYMBOLS = r"malloc|_sbrk|_Zn[wa]|__cxa_|_Unwind|__aeabi_(?:[df]|u?[il]2[df])\w*"
MAX_LIBRARY_FRAME_BYTES = 20  # The largest stack frame of memset and the libgcc routines.


def read_output(*command: str | Path) -> str:
    return subprocess.check_output(command, text=True)


def measure_sections(tool: str, program: Path) -> tuple[int, int]:
    """Returns the flash and static RAM sizes of `program`, in bytes."""
    text, data = map(int, read_output(tool, program).split()[6:8])
    return text + data, sum(map(int, re.findall(r"^\.(?:data|bss) +(\d+)", read_output(tool, "-A", program), re.M)))


def compute_max_stack_bytes(graph: str, function: str) -> int:
    frame = re.search(rf'title: "{re.escape(function)}" label: "[^"]*?(\d+) bytes \(static\)', graph)
    callees = re.findall(rf'sourcename: "{re.escape(function)}" targetname: "([^"]+)"', graph)
    return (int(frame[1]) if frame else MAX_LIBRARY_FRAME_BYTES) + max(
        (compute_max_stack_bytes(graph, c) for c in callees), default=0
    )


def measure_footprint(directory: Path) -> list[tuple[str, int, int]]:
    read_output(*CORTEX_M0_COMMAND, "-DEMPTY", "-o", directory / "empty")
    read_output(*CORTEX_M0_COMMAND, "-o", directory / "full")
    empty, full = (measure_sections("arm-none-eabi-size", directory / name) for name in ("empty", "full"))
    (directory / "empty.cc").write_text("int main() {}\n")
    read_output("c++", "-O2", "-static", directory / "empty.cc", "-o", directory / "host")
    call_graph = next(directory.glob("full*.ci")).read_text()
    assert 'title: "Start"' in call_graph, "the call graph has no function named Start"
    return [
        ("Cortex-M0+ flash", full[0] - empty[0], 3072),
        ("Cortex-M0+ static RAM", full[1] - empty[1], 0),
        ("Cortex-M0+ stack", compute_max_stack_bytes(call_graph, "Start"), 256),
        (
            "heap, exception and floating-point symbols",
            len(re.findall(FORBIDDEN_SYMBOLS, read_output("arm-none-eabi-nm", directory / "full"))),
            0,
        ),
        (
            "espalier-check over an empty static program",
            measure_sections("size", Path(sys.argv[1]))[0] - measure_sections("size", directory / "host")[0],
            49152,
        ),
    ]


with tempfile.TemporaryDirectory() as scratch:
    measurements = measure_footprint(Path(scratch))
report = "".join(f"| {name} | {size} | {budget} |\n" for name, size, budget in measurements)
print("| | measured | budget |\n| --- | --- | --- |\n" + report, end="")
if any(size > budget for _, size, budget in measurements):
    sys.exit("over budget:\n" + report)
