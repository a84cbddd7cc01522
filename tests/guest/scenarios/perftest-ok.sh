#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Wrong: Nothing: perftest writes, reads, sends over RC and UD, and adds atomically.
# Causes: none
# Errors: none
# Beds: soft mlx5-eth mlx5-ib
. "$TESTS/guest/lib/scenario.sh"
. "$TESTS/guest/lib/programs.sh"

direct_pair
sample_ports
for command in ib_write_bw "ib_read_bw -b" ib_send_bw "ib_send_bw -c UD -s 512" "ib_atomic_bw -s 8"; do
	before=$(packets_sent)
	# shellcheck disable=SC2086 # a command with its options
	perftest_pair $command -n 23
	finish client
	finish server
	eventually has_sent_more_than $((before + 22))
done
expect_count 10 '^exit=0$' <(cat "$LOGS"/{client,server})
