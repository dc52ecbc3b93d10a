#!/bin/sh
# Prints the manual page, generated from the programs' --help: manual.sh ESPALIER ESPALIER_CHECK
set -eu

print_section() {
  printf '.SH "%s"\n.nf\n' "$1"
  shift
  "$@" --help | sed -e 's/\\/\\e/g' -e 's/-/\\-/g' -e 's/^/\\\&/'
  printf '.fi\n'
}

printf '.TH ESPALIER 1 "" "%s"\n.SH NAME\n' "$("$1" --version)"
printf '%s\n' 'espalier, espalier\-check \- learn and check which configurations meet a budget'
print_section SYNOPSIS "$1"
for command in $("$1" --help | sed -n '/^Subcommands/,/^$/s/^  \([a-z][a-z]*\) .*/\1/p'); do
  print_section "espalier $command" "$1" "$command"
done
print_section espalier-check "$2"
