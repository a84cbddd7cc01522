#!/usr/bin/perl
# SPDX-License-Identifier: GPL-2.0
# Makes inputs for tests, from docs/format.md and without the reader's code.
#
#   messages N [HOST]   a stream with N random messages of each of the eleven kinds
#   hostile             a stream whose host, device and owner have the worst names
#   future              a stream of a later minor version, with longer structs and a new type
#   missed              a stream that says three hits were missed in the last hour
#   swap                the capture on standard input, as a big-endian machine writes it
#   records DIR         each record of that capture, as a file
use strict;
use warnings;

my $clock = 1798183801_000000000;

sub padded { my ($bytes, $unit) = @_; $bytes . "\0" x (-length($bytes) % $unit) }

sub preamble {
	my ($host, $extra) = (@_, '');
	pack('a8 v v V a16 a72 a72 a32', 'RDMATRC', 1, $extra ? 9 : 0, 208 + length $extra,
	     $host, $host, '6.1.0', '0.1.0') . $extra;
}

sub record {
	my ($type, $conn, $body, $dev, $data) = @_;
	my $parts = $conn . $body . padded($dev, 8) . padded($data, 8);

	$clock += 1000;
	pack('v4 Q<3 v C C v v', 40 + length $parts, $type, 0, 0, 0, $clock, $clock, 1,
	     length padded($dev, 8), length $conn, length $body, length $data) . $parts;
}

# id 17, of process 412.
sub conn { pack 'Q< x54 C x V x4 a20 x36', 17, 1, 412, $_[0] }

sub random_bytes { pack 'C*', map { int rand 256 } 1 .. $_[0] }

sub messages {
	my ($rounds, $host) = (@_, 'forged');

	srand 1;
	print preamble($host);
	for my $round (1 .. $rounds) {
		for my $attr (0x10 .. 0x1a) {
			my $body = random_bytes(231) . 'x';

			# Two of three REQs are rdma_cm's, for IPv4 and IPv6 in turn.
			if ($attr == 0x10 && $round % 3) {
				substr($body, 8, 6) = "\0\0\0\0\1\6";
				substr($body, 140, 2) = pack 'C2', 0, $round % 3 == 1 ? 0x40 : 0x60;
			}
			print record(9, '', pack('Q< x12 v x10', $round, $attr), 'rxe0',
				     pack('C4 x4 Q> n x6', 1, 7, 2, 3, $round, $attr) . $body);
		}
	}
}

sub hostile {
	my $name = "a\"\\\e[2J\n\xff b";

	print preamble($name), record(4, conn($name), pack('V V x40', 8, 28), $name, "no\n\"way\"");
}

sub future {
	my $more = "\xff" x 16;

	print preamble('future', $more), record(200, '', $more, 'rxe0', 'new'),
	      record(4, conn('rping') . $more, pack('V x44', 9) . $more, 'rxe0', '');
}

sub missed {
	print preamble('forged'), record(1, '', pack('Q< Q< C x7', 3, $clock - 3600_000000000, 2), '', '');
}

sub each_block {
	my ($visit) = @_;
	my $file = do { local $/; <STDIN> };

	for (my $at = 0; $at < length $file;) {
		my ($type, $size) = unpack 'V V', substr($file, $at, 8);

		$visit->($type, substr($file, $at + 8, $size - 12));
		$at += $size;
	}
}

sub swapped_options {
	my ($type, $options) = @_;
	my $swapped = '';

	while (length $options) {
		my ($code, $size) = unpack 'v v', substr($options, 0, 4, '');
		my $value = substr($options, 0, $size + (-$size % 4), '');

		$value = reverse $value if $type == 6 && $code == 2;
		$swapped .= pack('n n', $code, $size) . $value;
	}
	return $swapped;
}

sub swap_block {
	my ($type, $body) = @_;
	my ($little, $big, $size) = $type == 6 ? ('V5', 'N5', 20) :
				    $type == 1 ? ('v v V', 'n n N', 8) : ('V v v V2', 'N n n N2', 16);
	my @fields = unpack $little, substr($body, 0, $size, '');
	my $data = $type == 6 ? substr($body, 0, $fields[3] + (-$fields[3] % 4), '') : '';

	$body = pack($big, @fields) . $data . swapped_options($type, $body);
	print pack('N N', $type, 12 + length $body), $body, pack('N', 12 + length $body);
}

sub records {
	my ($dir) = @_;
	my $count = 0;

	each_block(sub {
		my ($type, $body) = @_;

		return unless $type == 6 && substr($body, 24, 4) eq 'data';
		open my $file, '>', "$dir/" . $count++ or die "$dir: $!\n";
		print $file substr($body, 48, unpack('v', substr($body, 48, 2)));
	});
}

my %actions = (messages => \&messages, hostile => \&hostile, future => \&future,
	       missed => \&missed, records => \&records,
	       swap => sub { each_block(\&swap_block) });
my $action = $actions{shift(@ARGV) // ''} or die "see the top of $0\n";
$action->(@ARGV);
