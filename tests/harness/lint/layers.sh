# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Checks, from the symbols of the built objects, that folders depend on each other in
# one direction, and that no more than three objects form a link cycle.
# Packages: lint
# Timeout: 600
. "$HARNESS/objects.sh"

# A folder may use only itself and the folders of later lines. So no cycle can cross a folder.
MODULE_ORDER='module
module/debugfs
module/probes/mlx5
module/probes/mad module/probes/verbs
module/probes/cm
module/probes/cma module/probes/ipoib
module/cq
module/conn module/attach
module/record
module/base
format'

READER_ORDER='userspace
userspace/cli
userspace/report userspace/watch
userspace/jobs userspace/check
userspace/incidents
userspace/conns/print
userspace/conns
userspace/conns/rules
userspace/conns/track
userspace/filter
userspace/input
userspace/host
userspace/redact
userspace/pcapng
userspace/output
userspace/util
format'

# violations ORDER DIRECTORY OBJECT...: prints a line for each.
violations() (
	cd "$2" && nm -APg --quiet "${@:3}" | ORDER=$1 awk -f "$HARNESS/lint/layers.awk" | sort
)

# objects_in FOLDER...: by their sources, since a build keeps the objects of deleted files.
objects_in() { (cd "$ROOT" && find "$@" -name '*.c' ! -path 'module/compat/*' | sed 's/c$/o/'); }

# compile OBJECT CODE: in $WORK.
compile() { mkdir -p "${1%/*}" && gcc -w -c -x c -o "$1" - <<<"$2"; }

test_module() {
	local found

	needs "${module_files[@]}"
	# shellcheck disable=SC2046 # a list
	found=$(violations "$MODULE_ORDER" "$OBJECTS" $(objects_in module format))
	[ -z "$found" ] || fail "$found"
}

test_reader() {
	local found

	needs "${user_c[@]}"
	"$HARNESS/build.sh" "$DEFAULT_KERNEL" reader >/dev/null
	# shellcheck disable=SC2046 # a list
	found=$(violations "$READER_ORDER" "$BUILDS/user/tree/build/reader" $(objects_in userspace format))
	[ -z "$found" ] || fail "$found"
}

# A layer that is not in the list would compile and link, and never be started.
test_main_lists_every_layer() {
	needs "${module_files[@]}"
	grep -rhoP '^(static )?const struct rdmt_layer \K\w+(?= =)' "$ROOT/module" | sort >defined
	nm -Pu "$OBJECTS/module/main.o" | cut -d' ' -f1 | grep -Fxf defined | sort >listed
	expect_same defined listed
}

test_planted_calls_are_found() {
	needs "${module_files[@]}"
	install -D {"$OBJECTS",.}/module/attach/missed.o
	compile module/record/up.o 'void up(void) { rdmt_missed_report(0); }'
	compile module/conn/across.o 'void across(void) { rdmt_missed_total(); }'
	compile module/debugfs/down.o 'void down(void) { rdmt_missed_total(); }'
	compile module/new/unknown.o 'int unknown;'
	expect_equal "the violations" "$(lines \
		"module/conn/across.o may not use rdmt_missed_total of module/attach/missed.o" \
		"module/new has no place in the order of the folders" \
		"module/record/up.o may not use rdmt_missed_report of module/attach/missed.o")" \
		"$(violations "$MODULE_ORDER" . module/*/*.o)"
}

test_a_planted_cycle_is_found() {
	needs "${module_files[@]}" "${user_c[@]}"
	compile format/a.o 'void a(void) { b(); }'
	compile format/b.o 'void b(void) { c(); }'
	compile format/c.o 'void c(void) { a(); d(); }'
	compile format/d.o 'void d(void) { c(); }'
	expect_equal "of three" "" "$(violations format . format/[abc].o)"
	expect_equal "of four" "a link cycle of 4 objects: format/a.o format/b.o format/c.o format/d.o" \
		"$(violations format . format/*.o)"
}
