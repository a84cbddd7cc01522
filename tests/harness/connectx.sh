# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# shellcheck disable=SC2154 # the variables are shared with guest.sh
# Gives a guest the emulated ConnectX adapters of tests/fixtures/connectx/.

MODEL_REPORT='BUG: |Sanitizer|runtime error: '

# why_no_connectx KERNEL_DIRECTORY: prints why its guests cannot have them, or else fails.
why_no_connectx() {
	local offered

	offered=$(qemu-system-x86_64 -device help && qemu-system-x86_64 -object help)
	if [[ $offered != *'"x-pci-proxy-dev"'* || $offered != *' qtest'* ]]; then
		echo "this QEMU lacks the device x-pci-proxy-dev or the object qtest, which the emulated ConnectX needs"
	elif is_arm64 "$1"; then
		echo "the emulated ConnectX is only for x86-64"
	elif ! grep -q '^CONFIG_MLX5_INFINIBAND=m' "$1/config"; then
		echo "this kernel has no module mlx5_ib"
	else
		return 1
	fi
}

# The model's program starts QEMU. It reads and writes the guest's memory, as an adapter does.
add_adapters() {
	[ -z "$build" ] || "$HARNESS/build.sh" "$name" connectx >/dev/null
	mkdir -p "$fabric"
	qemu=("$BUILDS/user/connectx" "$fabric" "$adapters" "${qemu[@]}")
}

# Prints the first bug that the model has found, in itself or in what it was asked; or else fails.
model_report() {
	# After its last guest the model looks for leaks, and ends. A shared fabric may have others.
	if [ "$fabric" != "$run/fabric" ]; then
		flock -w 2 "$fabric/log" true
	elif ! flock -w 30 "$fabric/log" true; then
		echo "BUG: the model has not ended with its guest" >>"$fabric/log"
	fi
	grep -a -E -A40 "$MODEL_REPORT" "$fabric/log"
}
