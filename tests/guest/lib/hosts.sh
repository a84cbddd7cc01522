# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
# For the guests of a job on several hosts. Each is host $NUMBER, and they meet through files in $OUT.
. "$TESTS/guest/lib/guest.sh"

PATIENCE=240	# another guest may still be booting

reached() { : >"$OUT/$1"; }
has_been_reached() { ls "$OUT/$1" &>/dev/null; }

join_fabric() {
	echo "node$NUMBER" >/proc/sys/kernel/hostname
	tracer_load
	[[ $MLX5 == ib* ]] || roce_host "192.0.2.$((NUMBER + 1))"
}

# meet NAME: waits until every host has come this far.
meet() {
	local host

	reached "$1.$NUMBER"
	for ((host = 0; host < HOSTS; host++)); do eventually has_been_reached "$1.$host"; done
}

# For $HOSTS guests that run at once.
join_all_hosts() {
	local host

	join_fabric
	meet joined
	for ((host = 0; host < HOSTS; host++)); do
		((host == NUMBER)) || eventually ping -c 1 -W 1 "192.0.2.$((host + 1))"
	done
}

# start_capture NAME: a live reader, which samples the ports, saves $OUT/NAME/nodeNUMBER.pcapng.
start_capture() {
	mkdir -p "$OUT/$1"
	mkfifo "$WORK/$1"
	start "sampler-$1" rdmatrace -w "$OUT/$1/node$NUMBER.pcapng" -- \
		sh -c "exec <>$WORK/$1; echo sampling; read -r _"
	await "sampler-$1" sampling
}

end_capture() { # NAME
	echo 1<>"$WORK/$1"
	finish "sampler-$1"
	expect "sampler-$1" exit=0
}
