#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Wrong: A client tries 23 times before its server has started, and then once more.
# Causes: active=no-listener passive=no-listener
# Says: no-listener  x23, started within
# Says: 48 connection ends: 2 closed, 46 failed
. "$TESTS/guest/lib/scenario.sh"

roce_pair
client -n 23
server
client
finish server
expect client ESTABLISHED DISCONNECTED
expect_cm "$DEV0" rx_msgs/rej=23
