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
