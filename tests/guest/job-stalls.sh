#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Retries that never end, under perftest and NVMe-oF, and the idle job that shares their port.
# Beds: soft mlx5-eth
# Packages: consumers
# Timeout: 400
. "$TESTS/guest/lib/guest.sh"
. "$TESTS/guest/lib/jobs.sh"
. "$TESTS/guest/lib/programs.sh"
. "$TESTS/guest/lib/storage.sh"

# The real programs' QPs must outlast the outage, as they do on soft-RoCE, or with long time-outs.
few_retries() { exec "$@"; }

tracer_load
use_cgroups
roce_pair

echo "A receiver that posts nothing, with the module alone"
SERVE="-e 0 -N 24" pair_job 301 send -N 24 -t 20
await job-301 connected
eventually looks_like 301 state=stalled
expect_job 301 cause=transfer-stalled certainty=likely "has no receive posted"
stop job-301
stop target-301

echo "A black hole under perftest"
start_service
pair_job 302 write -W
await job-302 transferred
idle=${PID[job-302]}
perftest_pair ib_write_bw --run_infinitely -u 20 -t 16 -s 64
await_traffic
eventually has_metric 'jobs{state="moving"} [1-9]'
eventually has_metric 'jobs{state="quiet"} [1-9]'
# On a shared port the retries must begin with the stall, but soft-RoCE has some while all is well.
[ -n "$MLX5" ] || { end target-302; stop job-302; }
lose transfers
PATIENCE=90 eventually service_said "transfer-stalled ib_write_bw.* state=stalled.* retransmitting to $B"
look -p "${PID[client]},$idle"
expect_job ib_write_bw state=stalled cause=transfer-stalled '"since":'
[ -z "$MLX5" ] || expect_job 302 state=quiet
expect_in "$(rdmatrace incidents -p "${PID[client]}")" transfer-stalled
mend
PATIENCE=60 eventually service_said "recovered ib_write_bw.* state=moving"
expect_not_in "$(rdmatrace conns -p "${PID[client]}")" transfer-stalled
end client
end server
[ -z "$MLX5" ] || { end target-302; stop job-302; }

echo "NVMe-oF, whose keep-alives move its admin queue"
nvmet_up $B
nvmet_add_disk
nvme_connect
eventually disk_of /sys/class/nvme-fabrics/ctl
start reads sh -c "while dd if=$(disk_of /sys/class/nvme-fabrics/ctl) of=/dev/null bs=4k count=1 iflag=direct status=none; do sleep 0.3; done"
eventually looks_like nvme_rdma state=moving "dst=$B" processes=0
expect_job nvmet_rdma state=moving "dst=$A"
stop reads
run disconnect nvme disconnect -n $NQN
eventually looks_like nvme_rdma state=ended
! job_is nvme_rdma '"cause"' || fail "a healthy connection has a cause"
