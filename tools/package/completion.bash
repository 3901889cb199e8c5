# Bash completion for gtrace and gtdecode. The build puts _gtrace_table before this. Its keys:
#   "gtrace COMMAND"    the subcommands
#   "gtrace report"     that command's options
#   "gtrace report -f"  the words that this option takes, or / for a path; no key if it takes none
# An empty reply has bash complete file names.
# shellcheck shell=bash disable=SC2154

_gtrace_offer() {
    mapfile -t COMPREPLY < <(compgen -W "$1" -- "$2")
    compopt +o default 2>/dev/null
}

# Completes `gtrace record`'s program, which is word $1, and its arguments.
_gtrace_program() {
    if declare -F _command_offset >/dev/null; then
        _command_offset "$1"
    elif (($1 == COMP_CWORD)); then
        mapfile -t COMPREPLY < <(compgen -c -- "${COMP_WORDS[COMP_CWORD]}")
    fi
}

# Prints the index of the first word of `gtrace record`'s program, if it has been reached.
_gtrace_find_program() {
    local i word
    for ((i = 2; i <= COMP_CWORD; i++)); do
        word=${COMP_WORDS[i]}
        if [[ $word == -- ]] && ((i < COMP_CWORD)); then
            echo $((i + 1)) && return
        elif [[ $word != -* ]]; then
            echo "$i" && return
        elif [[ ${_gtrace_table["gtrace record $word"]+known} ]]; then
            [[ ${COMP_WORDS[i + 1]-} != = ]] || ((i++))
            ((i++))
        fi
    done
}

_gtrace() {
    local command=${COMP_WORDS[0]##*/} word=${COMP_WORDS[COMP_CWORD]} option start
    COMPREPLY=()
    if [[ $command == gtrace ]]; then
        if ((COMP_CWORD > 1)) && [[ ${COMP_WORDS[1]} != help ]]; then
            command+=" ${COMP_WORDS[1]}"
        elif [[ $word != -* ]]; then
            _gtrace_offer "${_gtrace_table[gtrace COMMAND]}" "$word"
            return 0
        fi
    fi
    if [[ $command == "gtrace record" ]] && start=$(_gtrace_find_program) && [[ $start ]]; then
        _gtrace_program "$start"
        return 0
    fi

    # Bash makes three words of --option=value.
    option=${COMP_WORDS[COMP_CWORD - 1]}
    [[ $option != = ]] || option=${COMP_WORDS[COMP_CWORD - 2]}
    [[ $word != = ]] || word=
    if [[ $option == -* && ${_gtrace_table["$command $option"]+known} ]]; then
        local values=${_gtrace_table["$command $option"]}
        [[ $values == / ]] || _gtrace_offer "$values" "$word"
    elif [[ $word == -* ]]; then
        _gtrace_offer "${_gtrace_table["$command"]-}" "$word"
    fi
    return 0
}

complete -o default -F _gtrace gtrace gtdecode
