# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# For use inside a guest only.

# Prints the ids of the guest's user processes.
user_processes() {
	local path stat fields

	for path in /proc/[0-9]*; do
		{ read -r stat <"$path/stat"; } 2>/dev/null || continue
		read -ra fields <<<"${stat##*) }"
		# Neither init nor a kernel thread (PF_KTHREAD).
		[ "$path" = /proc/1 ] || ((fields[6] & 0x200000)) || echo "${path#/proc/}"
	done
}

# kill_leftovers PID...: ends all user processes but these.
kill_leftovers() {
	local pid

	for pid in $(user_processes); do
		[[ " $* " == *" $pid "* ]] || kill -KILL "$pid" 2>/dev/null
	done
	return 0
}
