#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Wrong: A server in the kernel, in another network namespace, rejects one request and fails
#   another from its event handler.
# Causes: active=rejected passive=refused
# Says: saying "not today"
# Says: its event handler returned EBUSY
# Beds: soft mlx5-ib
. "$TESTS/guest/lib/scenario.sh"

fabric_up datagram
for answer in reject fail; do
	kcm far listen "$answer-server" $IB_FAR $((++PORT)) $answer
	kcm connect $answer $IB_FAR $PORT
	kcm_await $answer "REJECTED status=28"
done
