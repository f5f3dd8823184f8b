# shellcheck shell=bash disable=SC2154 # the array comes first, from completion.c

# Offers those of the further arguments that start with the first.
_aligner_offer() {
    local choice
    for choice in "${@:2}"; do
        [[ $choice != "$1"* ]] || COMPREPLY+=("$choice")
    done
}

_aligner() {
    local word=$2 option=$3 command=${COMP_WORDS[1]} entries entry value='' choices
    COMPREPLY=()
    if ((COMP_CWORD == 1)); then
        _aligner_offer "$word" "${!_aligner_options[@]}" --help --version
        return
    fi
    [[ -n $command ]] || return
    read -ra entries <<<"${_aligner_options[$command]-}"
    # Bash splits --device=gpu into three words.
    [[ $option != = ]] || option=${COMP_WORDS[COMP_CWORD - 2]}
    for entry in "${entries[@]}"; do
        [[ ${entry%%:*} != "$option" ]] || value=${entry#*:}
    done
    if [[ -z $value && $word == -* ]]; then
        _aligner_offer "$word" "${entries[@]%%:*}"
    elif [[ -z $value || $value == *FILE ]]; then
        compopt -o default
    elif [[ $value == FOLDER ]]; then
        compopt -o dirnames
    elif [[ $value == *'|'* ]]; then
        IFS='|' read -ra choices <<<"$value"
        _aligner_offer "$word" "${choices[@]}"
    fi
}

complete -F _aligner aligner
