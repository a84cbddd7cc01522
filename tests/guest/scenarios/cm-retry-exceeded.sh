#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Wrong: The network loses the transfers of an rdma_cm connection, but not its CM messages.
# Observed on Linux 6.1:
#   program:   Status 12 at whichever end had a send under way; then an orderly disconnect.
#   kernel:    retry_exceeded_err rises on that end's port. The handshake and the close are normal.
# Causes: active=retry-exceeded|passive=retry-exceeded
# Says: (status 12)
# Needs: samples
. "$TESTS/guest/lib/scenario.sh"

sample_ports
roce_pair
start server few_retries rping -s -a $B -p $PORT
await_listener
start client few_retries stdbuf -oL rping -c -v -I $A -a $B -p $PORT
await client rdma-ping-5:
lose transfers
eventually has_exceeded_retries
finish client
end server
