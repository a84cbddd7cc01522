#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# usage: mpi-host.sh NUMBER HOSTS
#
# Runs in each guest of hosts/mpi-job.sh. Host 0 runs mpirun, and host 1 has rank 1 alone.
NUMBER=$1 HOSTS=$2
. "$TESTS/guest/lib/hosts.sh"
. "$TESTS/guest/lib/programs.sh"

export UCX_NET_DEVICES=$DEV0:1 UCX_RC_TIMEOUT=100ms

# In place of ssh, this leaves the command for the other host in a file.
make_agent() {
	cat >"$OUT/agent" <<-END
		#!/bin/bash
		echo "\${*:2}" >"$OUT/new-\$1"
		mv "$OUT/new-\$1" "$OUT/$1-\$1"
		exec sleep infinity
	END
	chmod +x "$OUT/agent"
}

has_no_rank() { ! pgrep -x mpiring; }
a_qp_has_failed() { has_been_reached failed || has_logged errors qp.error; }

# Over a dead link the job hangs, so here a scheduler ends it.
end_hung_job() {
	eventually a_qp_has_failed
	reached failed
	pkill -x mpiring
	stop mpirun
}

# play NAME COMMAND...: runs the job, and on host 1 the command, and saves $OUT/NAME/nodeNUMBER.pcapng.
play() {
	if ((NUMBER == 0)); then
		make_agent "$1"
		mpi_launch 3 --mca plm_rsh_agent "$OUT/agent" --mca plm_rsh_no_tree_spawn 1 \
			--host "node0,node1,node$((2 % HOSTS))" --leave-session-attached --map-by node \
			mpiring 1000000
		reached "$1-runs"
	else
		eventually has_been_reached "$1-node$NUMBER"
		start mpirun bash "$OUT/$1-node$NUMBER"
		eventually has_been_reached "$1-runs"
		((NUMBER != 1)) || "${@:2}"
	fi
	if [ "$1" = killed ]; then finish mpirun; else end_hung_job; fi
	mv "$LOGS/mpirun" "$LOGS/$1"
	eventually has_no_rank
	mkdir -p "$OUT/$1"
	rdmatrace --dump -w "$OUT/$1/node$NUMBER.pcapng" || fail "cannot save the history"
}

kill_rank() {
	pgrep -x mpiring >"$OUT/killed-pid"
	kill -KILL "$(<"$OUT/killed-pid")"
}

join_all_hosts
cover_hosts_file < <(echo 127.0.0.1 localhost; for n in 0 1 2; do echo "192.0.2.$((n + 1)) node$n"; done)
play killed kill_rank
tracer_reload
# Unlike opening `trace` again and again, this makes the module scan nothing while the job runs.
start errors grep -m 1 qp.error $TRACER/trace_pipe
play cut link_down
