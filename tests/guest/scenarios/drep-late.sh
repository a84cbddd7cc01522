#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Wrong: The server is stopped, and answers DISCONNECTED only after the DREQs have run out.
#   No packet is lost.
# Observed on Linux 6.1:
#   client:   DISCONNECTED -110.
#   MADs:     16 DREQs arrive; the DREP is sent when the server wakes, and arrives too.
# Causes: active=close-unanswered
# Says: Its DREP arrived after that.
# Never says: lost
# Guest: --icount --cpus 1
. "$TESTS/guest/lib/scenario.sh"

roce_pair
server -w $FOREVER
client_bg -T 1 -H 20000 -w $FOREVER
await server ESTABLISHED
kill -STOP "${PID[server]}"
finish client
kill -CONT "${PID[server]}"
finish server
expect client ESTABLISHED "DISCONNECTED status=-110"
eventually grep -qx 1 /sys/class/infiniband/"$DEV0"/ports/1/cm_rx_msgs/drep
