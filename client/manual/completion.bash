# shellcheck shell=bash
# Completion for scoii. The build adds _scoii_describe COMMAND, which sets commands, usage and
# options from the commands' own descriptions.

# Offers the words that begin with what is typed. Unlike compgen, it never expands one.
_scoii_offer() {
  local word
  for word; do
    [[ $word && $word == "$typed"* ]] && printf -v word %q "$word" && COMPREPLY+=("$word")
  done
}

# Offers what a description such as SITE, FILE or a|b|c stands for.
_scoii_offer_value() {
  local words
  case $1 in
    *FILE* | *PLAN*) compopt -o default 2>/dev/null ;;
    *SITE*)
      mapfile -t -s 1 words < <(scoii status --format csv --columns site --timeout 1s \
        "${connection[@]}" 2>/dev/null)
      _scoii_offer "${words[@]}"
      ;;
    *\|*)
      IFS='|' read -ra words <<<"$1"
      _scoii_offer "${words[@]/*[A-Z]*/}"
      ;;
  esac
}

_scoii() {
  local line=${COMP_LINE:0:COMP_POINT} typed=${2-} words commands options usage='' option word
  local arguments=() connection=() pending='' value=''

  # Bash parts words at = and : as well, so the line is split afresh.
  # shellcheck disable=SC2162 # a backslash keeps a space in a word
  read -a words <<<"${line%"${line##* }"}"
  word=${line##* }
  [[ $word == --*=* ]] && words+=("${word%%=*}")
  _scoii_describe ''

  for word in "${words[@]:1}"; do
    if [[ $pending ]]; then
      [[ $pending =~ ^--(server|token|tls) ]] && connection+=("$pending" "$word")
      pending=''
    elif [[ $word == -?* ]]; then
      [[ $word =~ ^--(server=|token-file=|tls$|tls-.*=) ]] && connection+=("$word")
      for option in "${options[@]}"; do
        [[ $option == "$word="* ]] && pending=$word value=${option#*=}
      done
    else
      arguments+=("$word")
      _scoii_describe "${arguments[0]}"
    fi
  done

  COMPREPLY=()
  if [[ $pending ]]; then
    _scoii_offer_value "$value"
  elif [[ $typed == -* ]]; then
    _scoii_offer "${options[@]%%=*}"
  elif [[ ${#arguments[@]} == 0 || ${arguments[*]} == help ]]; then
    _scoii_offer "${commands[@]}"
  else
    read -ra words <<<"$usage"
    [[ $usage == *... ]] && value=${words[-1]} || value=''
    _scoii_offer_value "${words[${#arguments[@]} - 1]:-$value}"
  fi
  return 0
}

complete -F _scoii scoii
