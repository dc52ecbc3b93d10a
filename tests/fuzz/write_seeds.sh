#!/usr/bin/env bash
# Writes the seed corpus of a fuzzer, which supplements the files in tests/fixtures.
# Usage: write_seeds.sh FUZZER ESPALIER OUTPUT_DIRECTORY
set -euo pipefail
espalier=$(realpath "$2")
root=$(realpath "$(dirname "$0")/../..")
mkdir -p "$3"
cd "$3"

# Writes models in the current format: a cost model, its stripped form, and a model with estimators,
# guards and conditional options.
write_model_seeds() {
  "$espalier" train "$root/examples/tally.csv" --accept 'flash <= 25kB' --stamp v1 -o costs.espl
  "$espalier" compile costs.espl --estimates --emit model -o stripped.espl
  printf '%s\n' 'option { name: "lto" default: false } option { name: "cc" values: ["gcc", "tcc"] }' \
    'option { name: "jobs" numbers: [1, 2, 4, 8, 32] when: "lto" } option { name: "debug" }' \
    "constraint: 'debug => jobs < 32'" >space.txtpb
  "$espalier" sample space.txtpb --strategy all |
    awk -F, '{ print $0 "," (NR == 1 ? "cost" : 10 + 3 * $1 + $3 * (1 + $4)) }' >table.csv
  "$espalier" train table.csv --space space.txtpb --accept 'a: cost <= 16' --accept 'b: cost > 20' \
    --cutoff 0.6 -o profiles.espl
  rm space.txtpb table.csv
}

write_text_seeds() {
  printf '[io]\nlevel = 3\nname = "x"\n[[list]]\na = [1.5, true]\n' >a.toml
  printf '; a comment\n[io]\nlevel = 3\nname: x\n' >a.ini
  printf '{"io": {"level": 3, "list": [1e3, null, "x"]}}' >a.json
  printf '{"results": [{"command": "a 1", "mean": 0.1, "exit_codes": [0], "parameters": {"n": "1"}}]}' >hyperfine.json
  printf '{"context": {}, "benchmarks": [{"name": "BM_A/8/level:3", "real_time": 2, "time_unit": "ns"}]}' >google.json
  printf '#ifndef A_H\n#define A_H\n#define CONFIG_a 1\n#undef CONFIG_b\n#endif\n' >a.h
  gzip <"$root/examples/tally.csv" >a.csv.gz
}

case $1 in
  model) write_model_seeds >/dev/null ;;
  text) write_text_seeds ;;
  space) echo 'option { name: "a" } option { name: "b" } option { name: "c" numbers: [1, 3, 4] }
    constraint: "a + 2 * b - c == 0 | a + b + c > 4"' >sum.txtpb ;;
  elf) echo 'int a = 1; const char* f(void) { return "text"; }' |
    clang-22 -x c -shared -nostdlib -Wl,-N - -o a.so ;;
esac
