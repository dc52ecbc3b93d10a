#!/usr/bin/env python3
"""Enforces the dependencies between source directories: check_uses.py STAMP DEPFILE DIRECTORY [USED...]

A source may include headers only from its own directory and from the USED directories. Of the project's other headers,
a user of trainer/api may include only the installed ones, and so may the installed headers themselves.
"""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
API = "trainer/api"
API_INCLUDE_DIRECTORY = ROOT / API / "include"
RESULT_MESSAGES = ("schema/results.pb.h", "schema/study.pb.h")
PROJECT_INCLUDE = re.compile(r'^\s*#\s*include\s*["<]((base|model|codegen|schema|espalier|trainer/\w+)/[^">]+)', re.M)


def is_include_allowed(source, header, header_directory, directory, used):
    is_installed = header in RESULT_MESSAGES or (API_INCLUDE_DIRECTORY / header).is_file()
    if source.is_relative_to(API_INCLUDE_DIRECTORY):
        return is_installed or header == "espalier/value.h"  # The runtime's Verdict and Reason.
    if API in used:
        return is_installed or (header_directory != API and header_directory in (directory, *used))
    return header_directory in (directory, *used, "espalier", "schema")


def main(stamp, depfile, directory, *used):
    sources = sorted(path for path in (ROOT / directory).rglob("*") if path.suffix in (".h", ".cc"))
    errors = [
        f"{source}: error: it includes {header}, which `uses` in {directory}/meson.build does not allow"
        for source in sources
        for header, header_directory in PROJECT_INCLUDE.findall(source.read_text())
        if not is_include_allowed(source, header, header_directory, directory, used)
    ]
    if errors:
        sys.exit("\n".join(errors))
    Path(depfile).write_text(f"{stamp}: " + " ".join(str(source).replace(" ", "\\ ") for source in sources) + "\n")
    Path(stamp).touch()


if __name__ == "__main__":
    main(*sys.argv[1:])
