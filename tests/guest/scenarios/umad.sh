#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Wrong: One vendor-class MAD is delivered; a second gets no answer.
# Observed on Linux 6.1:
#   first:    ib_umad_write, ib_umad_read_recv: class 0x09, method 0x03, low TID
#             0x11110001, attr_id 0xff01, attr_mod 0xa1b2c3d4.
#   second:   ib_umad_write, and 0.6 s later (3 tries of 200 ms) ib_umad_read_send with
#             status 110: class 0x0a, low TID 0x22220002, attr_id 0xff02, attr_mod
#             0x01020304.
#   note:     The kernel replaces the upper half of each TID. Only the 24-byte header of
#             the timed-out MAD is returned.
# Causes: none
# Says: No connections.
. "$TESTS/guest/lib/scenario.sh"

roce_up
run umad umadsend -d "$DEV0" -g "$GID_INDEX"
expect umad write "read_recv agent=0 status=0" "11110001 attr_id=0xff01 attr_mod=0xa1b2c3d4" \
	write "read_send agent=1 status=110" "22220002 attr_id=0xff02 attr_mod=0x01020304" exit=0
