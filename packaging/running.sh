#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# usage: running.sh replace|unload                        for rdmatrace-dkms
#        running.sh installed|uninstalling|uninstalled    for the Makefile
#
# Brings the loaded module and rdmatrace.service into line with the files.
# What it cannot do, it tells the user; it never fails an installation.
set -u
PATH=$PATH:/usr/sbin:/sbin
UNIT=rdmatrace.service
LOADED=/sys/module/rdmatrace

say() { echo "rdmatrace: $*" >&2; }

has_systemd() { [ -d /run/systemd/system ]; }

unit_is_active() { has_systemd && systemctl --quiet is-active $UNIT; }

# Under dpkg, the administrator's policy-rc.d has a say.
stop_unit() {
	if [ -n "${DPKG_MAINTSCRIPT_PACKAGE-}" ]; then
		deb-systemd-invoke stop $UNIT
	else
		systemctl stop $UNIT
	fi
}

explain_replacing() {
	say "the old module is still loaded, $1. To save its history and replace it:"
	echo "  rdmatrace --dump -w history.pcapng && modprobe -r rdmatrace && modprobe rdmatrace" >&2
}

# Unloading drops the history, so it is done unasked only where the unit has saved that.
replace() {
	[ -d $LOADED ] || return 0
	if ! modinfo -n rdmatrace >/dev/null 2>&1; then
		say "the old module stays loaded: no new one was built for Linux $(uname -r)"
	elif unit_is_active; then
		stop_unit
		if rmmod rdmatrace 2>/dev/null; then
			modprobe rdmatrace && say "replaced the loaded module"
		else
			explain_replacing "because a reader has it open"
		fi
		systemctl start $UNIT || say "$UNIT did not start again; see: journalctl -u $UNIT"
	else
		explain_replacing "so that its history is not lost"
	fi
}

unload() {
	! unit_is_active || stop_unit
	[ ! -d $LOADED ] || rmmod rdmatrace 2>/dev/null ||
		say "the module is still loaded. End its readers, then run: rmmod rdmatrace"
}

# Seen from a chroot, the module and the unit are somebody else's.
[ "$(stat -Lc %d:%i /proc/1/root 2>/dev/null)" = "$(stat -c %d:%i /)" ] || exit 0

case ${1-} in
replace) replace ;;
unload) unload ;;
installed)
	! has_systemd || systemctl daemon-reload
	[ -d $LOADED ] || say "installed. Start recording with: modprobe rdmatrace"
	replace
	;;
uninstalling)
	unload
	! systemctl --quiet is-enabled $UNIT 2>/dev/null || systemctl disable $UNIT
	;;
uninstalled)
	! has_systemd || systemctl daemon-reload
	[ ! -d /var/log/rdmatrace ] || say "your captures are still in /var/log/rdmatrace"
	;;
*)
	say "running.sh cannot '${1-}'"
	exit 2
	;;
esac
exit 0
