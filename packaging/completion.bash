# shellcheck shell=bash
# Completes espalier's commands, flags and choices by parsing --help. Zsh can load it after
# bashcompinit.
_espalier() {
  local candidates=
  if ((COMP_CWORD == 1)); then
    candidates=$("$1" --help | sed -n '/^Subcommands/,/^$/s/^  \([a-z][a-z]*\) .*/\1/p')
  elif [[ $2 == -* ]]; then
    candidates=$("$1" "${COMP_WORDS[1]}" --help | sed -n 's/^  \(-.,\)\{0,1\}\(--[a-z-]*\).*/\2/p')
  elif [[ $3 =~ ^--[a-z-]+$ ]]; then
    candidates=$("$1" "${COMP_WORDS[1]}" --help | sed -n "s/^  $3 \([a-z]*|[a-z|]*\).*/\1/p" | tr '|' ' ')
  fi
  mapfile -t COMPREPLY < <(compgen -W "$candidates" -- "$2")
}
complete -o default -F _espalier espalier
