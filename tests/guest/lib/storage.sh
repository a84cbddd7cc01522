# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
# The kernel's storage protocols across roce_pair: a server on $B, and its client.
# Source guest.sh first.

needs_modules() { modprobe -qa "$@" || skip "this kernel lacks one of: $*"; }

# round_trip FILE: writes half a megabyte and reads it back, both past the cache.
round_trip() {
	head -c 512k /dev/urandom >"$WORK/written"
	dd if="$WORK/written" of="$1" bs=64k oflag=direct status=none || fail "cannot write to $1"
	dd if="$1" of="$WORK/read" bs=64k count=8 iflag=direct status=none || fail "cannot read $1"
	cmp "$WORK/written" "$WORK/read" || fail "$1 gave other data back"
	(($(bytes_received) >= 512 * 1024)) || fail "the data took another way"
}

# For clients that cannot choose their source: what is meant for $B goes over the wire.
route_over_the_wire() {
	undo "ip rule add pref 0 lookup local; ip rule del pref 100; ip rule del pref 10"
	ip -batch - <<-END || fail "cannot add the routing rules"
		rule add pref 100 lookup local
		rule del pref 0
		rule add pref 10 iif lo to $B lookup 10
		route add $B dev v0 src $A table 10
	END
}

# disk_of DIRECTORY: prints the device file of the one disk below that part of sysfs.
disk_of() {
	local size name

	size=$(find "$1/" -name size -path '*/[ns][vd]*/size' -print -quit)
	[[ -n $size && $(<"$size") != 0 ]] || return
	size=${size%/size}
	# With multipath, nvme0c0n1 is the hidden path to nvme0n1.
	name=${size##*/}
	ls "/dev/${name/c[0-9]*n/n}"
}

# --- NVMe-oF

# Gives the subsystem of nvmet_up a namespace.
nvmet_add_disk() {
	local namespace=/sys/kernel/config/nvmet/subsystems/$NQN/namespaces/1

	truncate -s 8M "$WORK/disk"
	mkdir "$namespace" || fail "cannot add a namespace"
	undo "rmdir $namespace"
	echo 1 >"$namespace/buffered_io"
	echo -n "$WORK/disk" >"$namespace/device_path"
	echo 1 >"$namespace/enable" || fail "cannot enable the namespace"
}

# --- NFS

# Serves an empty directory, and mounts it on $WORK/mnt.
nfs_up() {
	needs_modules rpcrdma nfsd nfsv4
	route_over_the_wire
	mkdir -p "$WORK"/{export,mnt} /var/lib/nfs
	undo "umount /proc/fs/nfsd /var/lib/nfs $WORK/export"
	{ mount -t tmpfs export "$WORK/export" && mount -t tmpfs state /var/lib/nfs &&
		mount -t nfsd nfsd /proc/fs/nfsd; } || fail "cannot mount the server's file systems"
	mkdir /var/lib/nfs/v4recovery
	touch /var/lib/nfs/{etab,rmtab}
	exportfs -i -o rw,fsid=0,insecure,no_root_squash "*:$WORK/export" || fail "cannot export"
	undo "exportfs -f"
	start mountd rpc.mountd -F -N 2 -N 3
	eventually is_mountd_ready
	echo '-2 -3 +4' >/proc/fs/nfsd/versions
	echo 10 >/proc/fs/nfsd/nfsv4gracetime
	echo 'rdma 20049' >/proc/fs/nfsd/portlist || fail "the NFS server does not listen"
	echo 2 >/proc/fs/nfsd/threads || fail "the NFS server does not start"
	undo "echo 0 >/proc/fs/nfsd/threads"
	echo Y >/proc/fs/nfsd/v4_end_grace
	mount -i -t nfs4 -o "vers=4.2,proto=rdma,port=20049,addr=$B,clientaddr=$A" \
		-o "soft,timeo=${NFS_TIMEOUT:-300}" "$B:/" "$WORK/mnt" || fail "cannot mount"
	undo "umount -f $WORK/mnt"
}

is_mountd_ready() { [[ $(readlink "/proc/${PID[mountd]}"/fd/*) == *nfsd.fh/channel* ]]; }

# --- iSER

IQN=iqn.2014-08.org.example:scenario

# The kernel's iSCSI target, with one disk in memory, which admits anybody.
iser_target_up() {
	local disk=/sys/kernel/config/target/core/rd_mcp_0/disk
	local group=/sys/kernel/config/target/iscsi/$IQN/tpgt_1 setting

	needs_modules ib_isert ib_iser sd_mod
	mkdir -p "$disk" "$group"/{lun/lun_0,"np/$B:3260"} || fail "cannot configure the target"
	undo "echo 0 >$group/enable; rm $group/lun/lun_0/disk
		rmdir $group/{np/*,lun/lun_0,} ${group%/*} $disk ${disk%/*}"
	echo rd_pages=512 >"$disk/control"
	echo 1 >"$disk/enable"
	ln -s "$disk" "$group/lun/lun_0/disk" || fail "cannot add the disk"
	for setting in authentication=0 generate_node_acls=1 demo_mode_write_protect=0; do
		echo "${setting#*=}" >"$group/attrib/${setting%=*}"
	done
	echo 1 >"$group/np/$B:3260/iser" || fail "the target does not listen"
	echo 1 >"$group/enable"
}

iser_node() { iscsiadm -m node -T "$IQN" -p "$B:3260,1" -I iser "$@"; }

iser_login() {
	route_over_the_wire
	mkdir -p /etc/iscsi /run/lock
	mount -t tmpfs settings /etc/iscsi || fail "cannot cover /etc/iscsi"
	undo "umount /etc/iscsi"
	echo "InitiatorName=$IQN-initiator" >/etc/iscsi/initiatorname.iscsi
	echo "node.session.cmds_max = 16" >/etc/iscsi/iscsid.conf
	start iscsid iscsid -f
	eventually grep -q ISCSIADM /proc/net/unix
	{ iser_node -o new && iser_node --login; } || fail "cannot log in"
}
