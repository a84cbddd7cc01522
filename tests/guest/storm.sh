#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A storm of failures erases no other failure, and is counted exactly.
# Thorough: 3600
# Suite: long
. "$TESTS/guest/lib/trace.sh"

# The storm is several times what the rings hold. The failures that are kept take 33 KiB, and
# must fit into one CPU's ring for errors, since the scheduler may put them all there.
buffer_kb=512 size=1200
[ "${THOROUGH:-}" != yes ] || buffer_kb=1024 size=100000

save() {
	eventually is_idle
	cat $TRACER/raw/snapshot >"$WORK/s"
	cat $TRACER/raw/history >"$WORK/h"
}
verdicts() { rdmatrace conns -r "$WORK/h" "$WORK/s" "$@" 2>/dev/null; }
ends() { jq -s "map(select($1) | 1 + (.unseen // 0)) | add" "$WORK/json"; } # CONDITION

roce_pair
tracer_load buffer_kb=$buffer_kb
server -m reject -p 6261642076657273696f6e # "bad version"
client
finish server
run storm cmmany storm $A $size 7480
expect storm exit=0
expect_equal "rejects on the wire" $((size + 1)) "$(cm_counter rx_msgs/rej)"
save

verdicts >"$WORK/table"
cat "$WORK/table"
expect_line 'saying "bad version"' "$WORK/table"
expect_count 2 "no-listener  x$size, started within " "$WORK/table"
expect_line "^$((2 * size + 2)) connection ends: $((2 * size + 2)) failed$" "$WORK/table"
expect_line "^Causes: $((2 * size)) no-listener, 1 refused, 1 rejected$" "$WORK/table"
verdicts -j --port 7480 >"$WORK/json"
expect_json <<<'2 .unseen > 0'
expect_equal "active ends" $size "$(ends '.role == "active"')"
expect_equal "passive ends" $size "$(ends '.role == "passive"')"
expect_count 2 "conn.repeats .*:7480 .*count=$size " $TRACER/snapshot
expect_equal "storms_evicted" 0 "$(tracer_status storms_evicted)"
# Repeats are still errors to those who ask for errors.
(($(rdmatrace -r "$WORK/h" --errors -e cma.event --port 7480 2>/dev/null | grep -c REJECTED) > 4)) ||
	fail "--errors lacks the repeats"

# A kernel consumer that tries again and again.
modprobe nvme-rdma || fail "cannot load nvme-rdma"
for _ in {1..60}; do
	echo "transport=rdma,host_traddr=$A,traddr=$B,trsvcid=4420,nqn=$NQN" 2>/dev/null >/dev/nvme-fabrics
done
# Attempts of which no two are the same.
run sweep cmmany sweep $A 150 8000
expect sweep exit=0
# Requests that are lost, and sent again until their owner gives up.
lose req
start pile cmmany pile $B 100 7490 $A
await pile holding
has_retried() { (($(count 'cm.resend REQ .*:7490 .*retries=2' $TRACER/trace) > 0)); }
eventually has_retried
stop pile
save

verdicts --port $PORT >"$WORK/table"
expect_line 'saying "bad version"' "$WORK/table"
expect_line "^Causes: 1 refused, 1 rejected$" "$WORK/table"
verdicts -j >"$WORK/json"
expect_equal "NVMe's attempts" 60 "$(ends '.owner == "nvme_rdma" and .cause == "no-listener"')"
expect_equal "unanswered attempts" 100 "$(ends '.dport == 7490 and .outcome == "failed"')"
expect_equal "the first storm" $size "$(ends '.dport == 7480 and .cause == "no-listener"')"
