# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
# Real programs on the two devices of direct_pair: perftest, UCX and Open MPI. Their own
# set-up goes over TCP on the loopback interface. Source guest.sh first.

# has_sent_more_than PACKETS: has $DEV0?
has_sent_more_than() { (($(packets_sent) > $1)); }
await_traffic() { eventually has_sent_more_than $(($(packets_sent) + 100)); }

# --- perftest

# perftest_pair PROGRAM [OPTION...]: starts "server" on $DEV1 and "client" on $DEV0. The client
# also gets the options in $CLIENT.
perftest_pair() {
	local options=(-F -s 4096 "${@:2}") own

	read -ra own <<<"${CLIENT:-}"
	# On InfiniBand it goes by LIDs alone, as most programs do.
	[[ $MLX5 == ib* ]] || options+=(-x "$GID_INDEX")
	start server few_retries "$1" -d "$DEV1" "${options[@]}"
	eventually is_listening
	start client few_retries "$1" -d "$DEV0" "${options[@]}" "${own[@]}" 127.0.0.1
}

# --- UCX. On mlx5 it drives the adapter itself, and makes its RC QPs through DEVX.

export UCX_TLS=rc_x,ud_x,self UCX_IB_GID_INDEX=$GID_INDEX
# Fewer buffers, for a quicker start.
export UCX_{RC,UD}_RX_QUEUE_LEN=256 UCX_IB_{RX,TX}_BUFS_GROW=256
# Otherwise UCX discards soft-RoCE's datagrams, and retries for ever.
[ -n "$MLX5" ] || export UCX_TLS=rc_verbs,ud_verbs,self UCX_UD_ETH_DGID_CHECK=n \
	UCX_RC_RETRY_COUNT=3 UCX_RC_TIMEOUT=500ms

# From here on, ucx_perftest is conda-forge's current one, with its own libibverbs.
use_current_ucx() {
	[ -x "$CURRENT_UCX/bin/ucx_perftest" ] || skip "without micromamba, conda-forge's UCX was not installed"
	PATH=$CURRENT_UCX/bin:$PATH
}

# For a scenario's check_capture: on mlx5, at least so many QPs of DEVX must have closed in good order.
expect_devx_ends() {
	[ -z "$MLX5" ] || (($(rdmatrace conns -j -r "$CAPTURE" |
		grep '"devx":true' | grep '"peer_host":' | grep -c '"outcome":"closed"') >= $1))
}

# ucx_pair OPTION...: starts ucx_perftest, as "server" on $DEV1 and "client" on $DEV0.
ucx_pair() {
	start server env UCX_NET_DEVICES="$DEV1:1" ucx_perftest
	eventually is_listening
	start client env UCX_NET_DEVICES="$DEV0:1" ucx_perftest 127.0.0.1 "$@"
}

ucx_runs_well() {
	local before

	before=$(packets_sent)
	ucx_pair -t tag_bw -n 23 -w 0 -s 65536
	finish client
	finish server
	expect client Final: exit=0
	expect server exit=0
	# 23 messages, in packets of at most 4096 bytes.
	eventually has_sent_more_than $((before + 23 * 16))
}

# UCX's ACK time-out of a second would take a minute to give up.
ucx_loses_its_wire() {
	UCX_RC_TIMEOUT=100ms ucx_pair -t tag_bw -n 100000000 -s 4096
	await_traffic
	lose transfers
}

# --- Open MPI

IN_JOB=()	# a command that is put before each rank's
MPI_OPTIONS=(--allow-run-as-root --oversubscribe --bind-to none --mca btl self)
MPI_OPTIONS+=(--mca coll 'basic,libnbc,self' --mca mpi_yield_when_idle 1)
# Without "any", it takes UCX on mlx5 alone.
MPI_UCX=(--mca pml ucx --mca osc ucx --mca mtl '^ofi,psm,psm2' --mca pml_ucx_tls any --mca pml_ucx_devices any)
export HWLOC_PLUGINS_PATH=/none PMIX_MCA_gds=hash

# mpi_launch RANKS ARGUMENT...: starts "mpirun", and waits until its ranks of mpiring run. They use
# UCX, unless $MPI_TRANSPORT has other options.
mpi_launch() {
	local rank transport

	read -ra transport <<<"${MPI_TRANSPORT:-${MPI_UCX[*]}}"
	start mpirun mpirun "${MPI_OPTIONS[@]}" "${transport[@]}" "${@:2}"
	for ((rank = 0; rank < $1; rank++)); do PATIENCE=180 await mpirun "rank $rank runs"; done
}

# mpi_start ROUNDS [RANKS]: a job in this guest, by default of three. Rank 1 has $DEV1 to itself.
mpi_start() {
	local rank ranks=() devices=("$DEV0" "$DEV1" "$DEV0")

	cover_hosts_file <<<"127.0.0.1 localhost $HOSTNAME"
	for rank in $(seq 0 $((${2:-3} - 1))); do ranks+=(: -np 1 -x "UCX_NET_DEVICES=${devices[rank]}:1" "${IN_JOB[@]}" mpiring "$1"); done
	mpi_launch "${2:-3}" --mca plm isolated "${ranks[@]:1}"
}

cover_hosts_file() {
	cat >"$WORK/hosts"
	mount --bind "$WORK/hosts" /etc/hosts || fail "cannot cover /etc/hosts"
	undo "umount /etc/hosts"
}

pid_of_rank() { sed -n "s/^rank $1 runs as //p" "$LOGS/mpirun"; }
