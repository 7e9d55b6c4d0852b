# shellcheck shell=bash
# Completion of evtop's command line. It needs the bash-completion package.

# usage: _evtop_names KINDS [PATTERN]
# The names that evtop knows, with the definitions that the line so far gives it. --bpf is not
# passed on, since Tab must not load a program into the kernel.
_evtop_names() {
	local i word definitions=()

	for ((i = 1; i < cword; i++)); do
		word=${words[i]}
		case $word in
		--config | --metrics | --replay | --root) word+="=${words[i + 1]}" ;;
		--config=* | --metrics=* | --replay=* | --root=*) ;;
		*) continue ;;
		esac
		definitions+=("${word/=\~\//=$HOME/}")
	done
	"${words[0]/#\~\//$HOME/}" "${definitions[@]}" --json --list ${2:+"$2"} 2>/dev/null |
		sed -En 's/^\{"kind":"('"$1"')","name":"([[:alnum:]_.:/-]+)".*/\2/p'
}

# usage: _evtop_choices FLAG
# The words that the flag's line of the help lists.
_evtop_choices() {
	"${words[0]/#\~\//$HOME/}" --help 2>/dev/null |
		sed -En "s/^ +$1 [A-Z]+ +//p" | sed -E 's/, | or /\n/g'
}

# There are thousands of tracepoints, so they wait until a letter has been typed.
_evtop_events() {
	_evtop_names event
	[[ -z ${cur##*,} ]] || _evtop_names event :
}

# Their paths and names. Anyone may have chosen those, so only the ones that need no quotes.
_evtop_cgroups() {
	"${words[0]/#\~\//$HOME/}" -j -n 1 -I 10 --rows cgroup_tree -e cgroup_name 2>/dev/null |
		grep -Eo '"cgroup(_name)?":"[[:alnum:]_.:/@-]+"' | cut -d '"' -f 4
}

# usage: _evtop_offer KEPT <CANDIDATES
# Completes what follows KEPT in the current word.
_evtop_offer() {
	local candidate

	while read -r candidate; do
		[[ $1$candidate != "$cur"* ]] || COMPREPLY+=("$1$candidate")
	done
	__ltrim_colon_completions "$cur"
}

# usage: _evtop_offer_in_list <CANDIDATES
_evtop_offer_in_list() {
	compopt -o nospace
	_evtop_offer "${cur%"${cur##*,}"}"
}

# usage: _evtop_numbered STEM
# The numbers that follow STEM in the paths that exist.
_evtop_numbered() {
	compgen -G "$1[0-9]*" | cut -c "$((${#1} + 1))-"
}

_evtop() {
	# shellcheck disable=SC2034 # _init_completion sets split
	local cur prev words cword split i

	_init_completion -s -n : || return
	for ((i = 1; i < COMP_CWORD; i++)); do
		if [[ ${COMP_WORDS[i]} == -- ]]; then
			_command_offset $((i + 1))
			return
		fi
	done

	# Of several letters, as in -be, the last takes the argument.
	[[ ! $prev =~ ^-[aAbcHijqt]+(.)$ ]] || prev=-${BASH_REMATCH[1]}
	case $prev in
	-p | --pid) _evtop_offer_in_list < <(_evtop_numbered /proc/) ;;
	-C | --cpu) _evtop_offer_in_list < <(_evtop_numbered /sys/devices/system/cpu/cpu) ;;
	-G | --cgroup) _evtop_offer_in_list < <(_evtop_cgroups) ;;
	-P | --pane) _evtop_offer_in_list < <(_evtop_names pane) ;;
	-e | --event) _evtop_offer_in_list < <(_evtop_events) ;;
	-M | --metric) _evtop_offer_in_list < <(_evtop_names 'metric|group') ;;
	-g | --group) _evtop_offer '' < <(_evtop_names group) ;;
	-o | --sort) _evtop_offer "${cur%%[!-]*}" < <(_evtop_names 'event|metric') ;;
	-u | --user) _evtop_offer '' < <(compgen -u) ;;
	--rows | --format) _evtop_offer '' < <(_evtop_choices "$prev") ;;
	--root) _filedir -d ;;
	--bpf) _filedir '@(c|o)' ;;
	--metrics) _filedir json ;;
	--config | --output | --record | --replay) _filedir ;;
	-[dEInrwx] | --delay | --expression | --field-separator | --filter | --from | --interval-print | \
		--iterations | --label | --max-slowdown | --repeat | --tid | --to | --top | --width) ;;
	*)
		if [[ $prev == --list && $cur != -* ]]; then
			_evtop_offer '' < <(_evtop_events && _evtop_names 'metric|group|pane|rule')
		else
			_evtop_offer '' < <("${words[0]/#\~\//$HOME/}" --help 2>/dev/null |
				sed -En 's/^ +((-.), )?(--[a-z-]+).*/\2 \3/p' | grep -o '[^ ]*')
		fi
		;;
	esac
}

complete -F _evtop evtop
