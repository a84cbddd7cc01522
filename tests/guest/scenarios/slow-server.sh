#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Wrong: The server needs 8 s to accept, so the client repeats its REQ and gets an MRA.
# Causes: active=retransmitted
# Says: its application was slow
. "$TESTS/guest/lib/scenario.sh"

roce_pair
server -a 8000
client
finish server
expect client ESTABLISHED DISCONNECTED
expect_cm "$DEV0" rx_msgs/mra=1
