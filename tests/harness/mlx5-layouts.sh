#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# usage: mlx5-layouts.sh
#
# Prints the directory with mlx5_layouts.h, from which the emulated ConnectX takes the layouts
# and constants of the adapter's interface. It is made from the headers of Debian's Linux 6.12;
# older ones lack some counters.
set -euo pipefail
. "$(dirname "$0")/common.sh"
. "$HARNESS/archive.sh"

# The driver's other headers compile only in the kernel, so these definitions are cut out of them.
WANTED='enum[^(]*|union ev_data|struct health_buffer'
WANTED+='|struct mlx5_(cmd_layout|cmd_prot_block|init_seg|eqe.*|cqe64|err_cqe|av|klm|wqe_.*seg)'

fetch() {
	local package headers

	[ ! -d "$dir" ] || return 0
	SCRATCH=$dir.new
	rm -rf "$SCRATCH"
	mkdir -p "$SCRATCH/layouts"
	archive_use bookworm-security || archive_use bookworm || die "cannot reach Debian's archive"
	package=$(archive_find 'linux-headers-6\.12\.[^ ]*-common') || die "Debian has no headers of 6.12"
	archive_unpack "${package%% *}" "$SCRATCH" --wildcards '*/include/linux/mlx5'
	headers=$(echo "$SCRATCH"/usr/src/*/include/linux/mlx5)
	cp "$headers"/mlx5_ifc{,_fpga}.h "$SCRATCH/layouts"
	{
		echo '#define DECLARE_FLEX_ARRAY(type, name) type name[0]'
		echo '#define struct_group(name, ...) __VA_ARGS__'
		echo '#include "mlx5_ifc.h"'
		sed -nE "/^($WANTED)\s*\{/,/^\}/p" "$headers"/{device,driver,qp,cq,port,vport}.h
	} >"$SCRATCH/layouts/mlx5_layouts.h"
	mv "$SCRATCH/layouts" "$dir"
	rm -r "$SCRATCH"
}

dir=$CACHE/mlx5-layouts
[ -d "$dir" ] || locked "$dir" fetch
echo "$dir"
