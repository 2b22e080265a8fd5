#!/usr/bin/env bash
# Completion for fuselens. It asks the program for its commands, options and passes, so it cannot fall behind.

_fuselens() {
    local program=$1 word=$2 previous=$3 words='' done_part='' commands
    commands=$("$program" --help | sed -n 's/^  \([a-z]\+\)  .*/\1/p')
    local command=()
    ((COMP_CWORD > 1)) && grep -qxF -- "${COMP_WORDS[1]}" <<<"$commands" && command=("${COMP_WORDS[1]}")

    if [[ $previous == --passes ]]; then
        words="default $("$program" passes | sed -n 's/^\([a-z-]\+\)  .*/\1/p')"
        [[ $word != *,* ]] || done_part=${word%,*},
    elif [[ $previous == --to ]]; then
        words='flg dot source'
    elif [[ $word == -* ]]; then
        words=$("$program" "${command[@]}" --help | sed -n 's/^  \(-., \)\?\(--[a-z-]\+\).*/\2/p')
    elif ((COMP_CWORD == 1)); then
        words=$commands
    fi
    mapfile -t COMPREPLY < <(compgen -P "$done_part" -W "$words" -- "${word##*,}")
    if ((COMP_CWORD == 1)) && [[ $word != -* ]]; then
        compopt -o filenames 2>/dev/null
        mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -f -- "$word")
    fi
}

complete -o default -F _fuselens fuselens
