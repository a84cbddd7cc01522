# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The kernel's checkpatch.pl, on all C code.
# Packages: lint
# Timeout: 600
. "$HARNESS/sources.sh"

# Advice that cannot be followed in user space, mostly for lack of the kernel's helpers.
IGNORE_IN_USER_SPACE=(
	PREFER_KERNEL_TYPES				# u32
	PREFER_DEFINED_ATTRIBUTE_MACRO PREFER_FALLTHROUGH	# __packed, __printf, fallthrough
	BIT_MACRO ARRAY_SIZE				# BIT(), ARRAY_SIZE()
	STRCPY STRNCPY STRLCPY				# strscpy()
	SSCANF_TO_KSTRTO				# kstrtoint()
	VOLATILE					# signal handlers need it
	CAMELCASE					# PRIu64, LLVMFuzzerTestOneInput
	USE_NEGATIVE_ERRNO				# errno is positive here
	MACRO_ARG_UNUSED				# a macro picks one column of a *_list.h
)

# Asking for the version makes checkpatch.sh fetch the script, if it has not yet.
set_up() { ((${#kernel_c[@]} + ${#user_c[@]} == 0)) || "$HARNESS/checkpatch.sh" --version >/dev/null; }

# checkpatch IGNORED_TYPE...: on the files in its input.
checkpatch() {
	local IFS=,

	on_each 16 "$HARNESS/checkpatch.sh" --no-tree --strict --quiet --terse --no-summary \
		--show-types --ignore "$*" --file
}

test_kernel_code() {
	needs "${kernel_c[@]}"
	lines "${kernel_c[@]/#/$ROOT/}" | checkpatch
}

test_user_space() {
	needs "${user_c[@]}"
	lines "${user_c[@]/#/$ROOT/}" | checkpatch "${IGNORE_IN_USER_SPACE[@]}"
}
