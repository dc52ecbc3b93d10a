"""Compiles the headers that `espalier compile` generates and returns their verdicts."""

import re
from pathlib import Path

from conftest import STRICT_WARNING_FLAGS, espalier, run


def get_c_verdicts(model, configurations):
    """Returns the C header's verdict for each of `configurations`. A category is passed as its enumerator index."""
    espalier("compile", model, "--emit=c", "--all-options", "-o", "plain.h")
    text = Path("plain.h").read_text()
    fields = re.findall(r'^  (\w+) \w+;  // "(?:CONFIG_)?(.*?)"', text, re.M)
    labels = iter(re.findall(r"^enum \{\n(.*?)\};", text, re.S | re.M))
    categories = {name: re.findall(r'// "(.*)"', next(labels)) for c_type, name in fields if c_type == "uint16_t"}

    def format_literal(name, value):
        if name not in categories:
            return str(value).lower()
        return str((categories[name] + [value]).index(value))

    rows = (
        ", ".join(format_literal(name, configuration[name]) for _, name in fields) for configuration in configurations
    )
    Path("plain.c").write_text(
        '#include <stdio.h>\n#include "plain.h"\nstatic const plain_config all[] = {{' + "}, {".join(rows) + "}};\n"
        'int main(void) {\n  const char* names[] = {"accept", "reject", "unknown"};\n'
        "  for (size_t i = 0; i < sizeof all / sizeof *all; ++i) puts(names[plain_check(all + i)]);\n}\n"
    )
    run("gcc", "-std=c99", *STRICT_WARNING_FLAGS, "plain.c", "-o", "plain")
    return run("./plain").stdout.split()


def get_compiler_verdict(compiler, macros, gate):
    """Compiles the headers `macros` and `gate` together and returns the verdict that the diagnostics imply."""
    language = ["-xc++"] if "++" in compiler else ["-xc", "-std=c99", *STRICT_WARNING_FLAGS]
    Path("unit").write_text(f'#include "{macros}"\n#include "{gate}"\n')
    process = run(compiler, "-fsyntax-only", *language, "unit", status=None)
    if process.returncode == 0:
        return "accept"
    assert process.returncode == 1, process.stderr
    assert re.search("rejected by rule|unknown: |too close", process.stderr), process.stderr
    return "reject" if "rejected by rule" in process.stderr else "unknown"
