# shellcheck shell=bash
# Completes shohin's commands, options and their choices, from its own help. In zsh, run bashcompinit first.
_shohin() {
  local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]} depth=1 help choices=
  [[ ${COMP_WORDS[1]} == search ]] && depth=2
  help=$("${COMP_WORDS[@]:0:COMP_CWORD > depth ? depth + 1 : COMP_CWORD}" --help 2>/dev/null)
  if ((COMP_CWORD == 1)); then
    choices=$(sed -nE 's/^  ([a-z]+)  .*/\1/p' <<<"$help")
  elif ((COMP_CWORD == depth)); then
    choices=$(sed -nE 's/.*shohin search ([a-z]+).*/\1/p' <<<"$help")
  elif [[ $word == -* ]]; then
    choices=$(sed -nE 's/^  (-h,)?(--[a-z0-9-]+).*/\2/p' <<<"$help")
  elif [[ $before =~ ^--[a-z0-9-]+$ ]]; then
    choices=$(sed -nE "s/^  $before ([a-z][a-z0-9|_-]*).*/\1/p" <<<"$help" | tr '|' ' ')
  fi
  # shellcheck disable=SC2207 # No choice has a space, and zsh has no mapfile.
  COMPREPLY=($(compgen -W "$choices" -- "$word"))
}
complete -o default -F _shohin shohin
