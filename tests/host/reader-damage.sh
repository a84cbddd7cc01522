# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Files that are cut, damaged, or something else altogether.
. "$TESTS/host/lib/reader.sh"

# Five events in "five", which is also the start of "whole"; the sixth begins at $sixth.
five_and_more() {
	forge messages 1 >stream
	expect_exit 0 rdmatrace -r stream -w whole
	expect_exit 0 rdmatrace -r stream -c 5 -w five
	sixth=$(stat -c %s five)
}

gives_five_and_says() {
	expect_exit 1 rdmatrace -r broken
	expect_same <(rdmatrace -r five) out
	expect_line "broken: .*offset $sixth.*$1" err
}

patched() { # OFFSET BYTES
	cp whole broken
	printf %b "$2" | dd of=broken bs=1 seek=$((sixth + $1)) conv=notrunc status=none
}

test_a_cut_capture_gives_all_before_the_cut() {
	local kept

	five_and_more
	for kept in 1 11 12 100; do
		head -c $((sixth + kept)) whole >broken
		gives_five_and_says incomplete
	done
}

test_damage_is_named_with_its_offset() {
	five_and_more
	patched 4 '\0\0\0\177'; gives_five_and_says "limit of 1 MiB"
	patched 4 '\0\0\0\0'; gives_five_and_says "impossible size"
	patched 4 '\100\0\0\0'; gives_five_and_says "two sizes differ"
	patched 8 '\77'; gives_five_and_says "never described"
	patched 20 '\377\377'; gives_five_and_says "longer than its block"
	patched 32 'x'; gives_five_and_says "not a record"
	patched 56 '\1'; gives_five_and_says "sizes do not fit"
}

test_a_huge_block_is_refused_at_once() {
	five_and_more
	mkfifo pipe
	exec 3<>pipe
	{ cat five; printf '\6\0\0\0\0\0\0\177\0\0\0\0'; } >&3
	expect_exit 1 rdmatrace -r pipe
	expect_line "limit of 1 MiB" err
}

test_one_bad_capture_spoils_no_other() {
	five_and_more
	: >empty
	expect_exit 1 rdmatrace -r empty five
	expect_same <(rdmatrace -r five) out
	expect_line "empty: the file is empty" err
}

is_called() {
	expect_exit 1 rdmatrace -r file
	expect_line "file: $1" err
	expect_equal "the output" "" "$(<out)"
}

test_a_foreign_file_is_called_what_it_is() {
	: >file; is_called "the file is empty"
	gzip <"$SAMPLE" | gzip >file; is_called "compressed twice.*zcat"
	tar -czf file -C "$FIXTURES" format-1; is_called "a tar archive"
	xz <"$SAMPLE" >file; is_called "compressed with xz"
	rdmatrace -r "$SAMPLE" >file; is_called "text, not a capture"
	rdmatrace -r "$SAMPLE" -j >file; is_called "JSON"
	cp /bin/sh file; is_called "not an rdmatrace capture"
	editcap -F pcap "$SAMPLE" file; is_called "a pcap file"
	editcap -s 60 "$SAMPLE" file; is_called "damaged .*editcap -s"
	editcap -F pcap "$SAMPLE" old; editcap -F pcapng old file; is_called ".*names no host"
	rm file; expect_exit 1 rdmatrace -r file; expect_line "cannot open file" err
}

# beside NAME STATUS: the file "file" under that name, in a directory that has a good capture too.
beside() {
	rm -rf logs
	mkdir logs
	cp "$SAMPLE" logs/good
	mv file "logs/$1"
	expect_exit "$2" rdmatrace -r logs
	expect_same "$FIXTURES/format-1/expected.txt" out
	(($2 == 0)) || expect_line "^rdmatrace: logs/$1: " err
}

test_what_may_be_an_unread_capture_in_a_directory_is_an_error() {
	{ printf '\050\265\057\375'; cat "$SAMPLE"; } >file; beside node3.pcapng.zst 1
	expect_line "compressed with zstd" err
	xz <"$SAMPLE" >file; beside node3.xz 1
	gzip <"$SAMPLE" | gzip >file; beside node3 1
	tar -czf file -C "$FIXTURES" format-1; beside node3.tar.gz 1
	editcap -F pcap "$SAMPLE" file; beside node3.pcap 1
	head -c 4096 /dev/zero >file; beside capture.pcapng0.gz 1
	echo "ssh: connection refused" >file; beside node3.login.pcapng 1
	: >file; beside node3.pcapng 1
	ln -s unmounted/node3 file; beside node3 1
	mkfifo file; beside node3.pcapng 1
}

test_what_is_plainly_no_capture_in_a_directory_is_skipped() {
	echo "notes" | xz >file; beside job.log.1.xz 0
	sha256sum "$SAMPLE" >file; beside good.pcapng.sha256 0
	cp /bin/sh file; beside core 0
	echo '0 00 11 22' | text2pcap -q -F pcapng - file >/dev/null; beside tcpdump.pcapng 0
}

test_a_network_capture_is_told_that_converting_will_not_help() {
	local format link

	for format in pcap nsecpcap pcapng; do
		# Ethernet, as tcpdump writes it, and ERF, as ibdump does.
		for link in 1 197; do
			echo '0 00 11 22' | text2pcap -q -F $format -l $link - file >/dev/null
			is_called "a network capture.*Converting it will not help"
		done
	done
}

test_a_file_saved_through_a_display_filter_is_an_error() {
	local filter

	for filter in infiniband ip frame.len==1; do
		tshark -r "$SAMPLE" -Y $filter -w file 2>err
		is_called ".*display filter"
		expect_exit 1 rdmatrace conns -r file
		expect_equal "the output" "" "$(<out)"
	done
}
