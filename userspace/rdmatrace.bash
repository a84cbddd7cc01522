# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
# Bash completion for rdmatrace(8).

# Completes the last word of a list with commas.
_rdmatrace_list() {
	local last=${1##*,}

	mapfile -t COMPREPLY < <(compgen -P "${1%"$last"}" -W "${*:2}" -- "$last")
}

# Names in these directories, except those that the shell would interpret.
_rdmatrace_names() {
	local dir path

	for dir; do
		for path in "$dir"/*; do
			[[ ! -e $path || ${path##*/} == *[^[:alnum:]_.-]* ]] || echo "${path##*/}"
		done
	done
}

_rdmatrace_files() {
	compopt -o filenames 2>/dev/null
	mapfile -t COMPREPLY < <(compgen -f -- "$1")
}

_rdmatrace() {
	local word=$2 option=$3 reading='' status='' i

	COMPREPLY=()
	for ((i = 1; i < COMP_CWORD; i++)); do
		case ${COMP_WORDS[i]} in
		--)
			! declare -F _command_offset >/dev/null || _command_offset $((i + 1))
			return
			;;
		-r | --read) reading=yes ;;
		status) [ -n "$reading" ] || status=yes ;;
		esac
	done
	[ "$option" != = ] || option=${COMP_WORDS[COMP_CWORD - 2]}
	[ "$word" != = ] || word=

	case $option in
	-e | --events)
		_rdmatrace_list "$word" cma{,.event,.call,.handler} dev{,.event} cq \
			qp{,.modify,.destroy,.error} \
			cm{,.send,.resend,.recv,.sent,.event,.handler,.no_listener,.drop} \
			umad{,.write,.read_recv,.read_send} sa{,.query,.reply} tracer{,.event} \
			ipoib{,.event,.xmit,.post_send,.post_recv,.send_done,.recv_done} \
			conn{,.open,.repeats,.evicted} verbs{,.call} owner{,.activity} lost horizon \
			port{,.counters,.sampling,.info,.gid,.totals}
		;;
	-i | --interface) _rdmatrace_list "$word" "$(_rdmatrace_names /sys/class/{infiniband,net})" ;;
	--no-sample) _rdmatrace_list "$word" all "$(_rdmatrace_names /sys/class/infiniband)" ;;
	-p | --pid) _rdmatrace_list "$word" "$(_rdmatrace_names /proc | grep '^[0-9]')" ;;
	--netns) _rdmatrace_list "$word" "$(_rdmatrace_names /run/netns)" ;;
	--format) _rdmatrace_list "$word" rdmaucma mad.d ;;
	--since | --until) _rdmatrace_list "$word" 10m 1h today yesterday now ;;
	-r | --read | -w | --write | -o | --output | --metrics) _rdmatrace_files "$word" ;;
	-[csCW] | --count | --snaplen | --file-size | --file-count | --job | --addr | --port | --qp) ;;
	--host | --cause) ;;
	*)
		if [[ $option == --color && ${COMP_LINE:-} == *--color="$word" ]]; then
			_rdmatrace_list "$word" auto always never
		elif [ -n "$status" ]; then
			_rdmatrace_list "$word" --verbose --json --help
		elif [[ $word == -* ]]; then
			_rdmatrace_list "$word" --dump --history --read --count --packets --snaplen \
				--sg --events --interface --pid --addr --port --qp --netns --since \
				--until --errors --verbose --json --format --color --write \
				--job --file-size --file-count --no-sample --host --cause \
				--exit-code --redact --metrics --output --help --version
		elif [ -n "$reading" ]; then
			_rdmatrace_files "$word"
		else
			_rdmatrace_list "$word" conns jobs watch incidents report check status
		fi
		;;
	esac
}

complete -F _rdmatrace rdmatrace
