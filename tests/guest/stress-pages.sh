#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Kernels: debug
# Guest: --cpus 8 --memory 4096 --env FRESH_BOOT=1
# Suite: long
# Timeout: 3600
# Each allocation that stress-memory.sh leaves out fails in turn: pages, vmalloc and the loader's.
. "$TESTS/lib/faults.sh"

faults_start
aim "$SLAB" any modules
aim "$PAGES" none
fail_in_turn loader 97
expect_no loader refused=0

# A slab that cannot grow is a slab allocation that fails.
aim "$SLAB" none
aim "$PAGES" any allocate_slab
fail_in_turn pages 97
expect_no pages refused=0

aim "$SLAB" __vmalloc_node_range_noprof
aim "$PAGES" none
fail_in_turn vmalloc 97
traffic_stop
