#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Wrong: An ordinary user registers more memory than RLIMIT_MEMLOCK allows.
# Observed on Linux 6.1:
#   program:   ibv_reg_mr fails with ENOMEM (12); ibv_rc_pingpong says only that it
#              could not register.
#   kernel:    ib_umem_get(size 16777216) returns -12 without pinning a page. Only rxe
#              prints a kernel message, which names neither process nor limit.
# Causes: call=memlock-limit
# Says: it needs 16 MiB of locked memory, and the process's RLIMIT_MEMLOCK is 8 MiB
. "$TESTS/guest/lib/scenario.sh"

sample_ports
as_user() { prlimit --memlock="$1" setpriv --reuid 65534 --regid 65534 --clear-groups "${@:2}"; }

roce_up
chmod a+rw /dev/infiniband/uverbs*
install -m 755 "$(command -v verbsdrive)" /run/verbsdrive
undo "rm /run/verbsdrive"
run small as_user 8388608 /run/verbsdrive reg -b 1048576 "$DEV0"
run large as_user 8388608 /run/verbsdrive reg -b 16777216 "$DEV0"
run pingpong as_user 65536 ibv_rc_pingpong -d "$DEV0" -g "$GID_INDEX" -s 1048576
expect small registered
expect large "ibv_reg_mr failed errno=12"
expect pingpong "Couldn't register MR"
