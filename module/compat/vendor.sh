#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# usage: vendor.sh headers|defines KERNELRELEASE [HEADERS [MODULE_DIRECTORY]]
#
# Finds the headers of a vendor's RDMA stack (MLNX_OFED, DOCA), or prints the
# build ids of the modules that belong to them. rdmatrace attaches to no others.
set -eu
PATH=$PATH:/usr/sbin:/sbin

# "default" is usually a link to the headers for one kernel, which may be another.
is_for_another_kernel() {
	case $(basename "$(readlink -f "$1")") in
	"$built_for") return 1 ;;
	[0-9]*.[0-9]*) return 0 ;;
	*) return 1 ;;
	esac
}

# After an update of RHEL, the stack that was built for an earlier kernel serves the new one
# too, through links in weak-updates. Its headers stay under the earlier kernel's name.
find_headers() {
	built_for=$(modinfo -F vermagic "$(find_module ib_core)" 2>/dev/null | cut -d ' ' -f 1)
	built_for=${built_for:-$release}
	for root in /usr/src/ofa_kernel-dkms /usr/src/ofa_kernel; do
		for dir in "$root/$(uname -m)/$built_for" "$root/$built_for" "$root/default"; do
			if [ -e "$dir/include/rdma/ib_verbs.h" ] && ! is_for_another_kernel "$dir"; then
				echo "$dir"
				return
			fi
		done
	done
}

find_module() {
	if [ -n "$modules" ]; then
		find "$modules" -name "$1.ko*" ! -name '*.cmd' | head -n 1
	else
		modinfo -k "$release" -n "$1" 2>/dev/null || true
	fi
}

build_id() {
	case $1 in
	*.xz) xz -dc "$1" ;;
	*.zst) zstd -dcq "$1" ;;
	*.gz) gzip -dc "$1" ;;
	*) cat "$1" ;;
	esac >"$unpacked"
	! grep -qa 'intree=Y' "$unpacked" || return 0
	LC_ALL=C readelf -n "$unpacked" | sed -n 's/.*Build ID: \([0-9a-f]\{40\}\)$/\1/p'
}

print_modules() {
	unpacked=$(mktemp)
	trap 'rm -f "$unpacked"' EXIT
	for name in ib_core ib_cm rdma_cm ib_umad ib_uverbs ib_ipoib ib_srp ib_srpt mlx5_core mlx5_ib; do
		file=$(find_module $name)
		id=$([ ! -f "$file" ] || build_id "$file")
		if [ -n "$id" ]; then
			printf ' { "%s", { %s} },' $name "$(echo "$id" | sed 's/../0x&, /g')"
		elif [ $name = ib_core ]; then
			echo "rdmatrace: $headers holds a vendor's RDMA headers, but its ib_core is" \
				"not installed for $release. Install it, name its directory with" \
				"OFA_MODULES=DIR, or build for the kernel's own stack with OFA_DIR=" >&2
			exit 1
		fi
	done
}

release=$2 headers=${3-} modules=${4-}
if [ "$1" = headers ]; then
	find_headers
elif [ -z "$headers" ]; then
	printf '#define RDMT_VENDOR_STACK 0\n#define RDMT_VENDOR_MODULES\n'
elif [ -e "$headers/include/rdma/ib_verbs.h" ]; then
	printf '#define RDMT_VENDOR_STACK 1\n#define RDMT_VENDOR_MODULES'
	print_modules
	echo
else
	echo "rdmatrace: OFA_DIR=$headers has no include/rdma/ib_verbs.h" >&2
	exit 1
fi
