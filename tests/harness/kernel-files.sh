# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# shellcheck disable=SC2154 # the caller sets dir and release
# Prepares the modules and the image of the kernel $release, in its directory $dir.

# The drivers and file systems that guests load. A cached kernel with another list is fetched anew.
USEFUL_MODULES='drivers/(infiniband/(core|sw|ulp)|nvme|virtio|target|char)/.*'
USEFUL_MODULES+='|drivers/(net|net/bonding|block)/[^/]*|drivers/scsi/(scsi_|libiscsi|sd_mod)[^/]*'
USEFUL_MODULES+='|drivers/(infiniband/hw/mlx5|net/ethernet/mellanox/(mlx5|mlxfw)|ptp|pps)/.*'
USEFUL_MODULES+='|drivers/pci/controller/pci-hyperv-intf[^/]*'
USEFUL_MODULES+='|fs/(9p|netfs|fscache|overlayfs|configfs|nfs|nfsd|nfs_common|lockd)/.*'
# For a kernel that has no 9p.
# shellcheck disable=SC2034
VIRTIO_FS_MODULES='fs/fuse/.*'

# Deletes the modules that no guest loads, and uncompresses the others. Keeping all
# of them would cost time and half a gigabyte.
keep_useful_modules() {
	local kernel=$dir/lib/modules/$release/kernel

	rm -rf "$kernel/sound"
	find "$kernel/drivers" "$kernel/fs" -type f -regextype posix-extended \
		! -regex ".*/kernel/($USEFUL_MODULES)" -delete
	find "$kernel" -type d -empty -delete
	find "$kernel" -name '*.ko.xz' -print0 | xargs -0 -r -n 64 -P "$CORES" xz -d
	find "$kernel" -name '*.ko.zst' -exec zstd -qd --rm {} +
	ln -sfn "$dir/build" "$kernel/../build"
	rm -f "$kernel/../source"
	depmod -b "$dir" "$release"
	echo "$USEFUL_MODULES" >"$dir/kept"
}

# number_at OFFSET SIZE: an unsigned field of vmlinuz's boot header.
number_at() { od -An -tu"$2" -j "$1" -N "$2" "$dir/vmlinuz" | tr -d ' '; }

# Uncompresses the kernel to an ELF file, which QEMU can boot directly. An emulated
# CPU would take seconds to do that at every boot.
extract_vmlinux() {
	local start=$((($(number_at 497 1) + 1) * 512 + $(number_at 584 4))) tool

	grep -q '^CONFIG_PVH=y' "$dir/config" || return 0
	dd if="$dir/vmlinuz" of="$SCRATCH/payload" status=none bs=1M iflag=skip_bytes,count_bytes \
		skip="$start" count=$(($(number_at 588 4) - 4))
	for tool in xz zstd; do
		"$tool" -dc <"$SCRATCH/payload" >"$dir/vmlinux" 2>/dev/null && return
	done
	rm "$dir/vmlinux"
}
