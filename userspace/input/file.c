// SPDX-License-Identifier: GPL-2.0
/*
 * Turns one file's bytes into records. The file is the module's stream, a copy of that stream or a
 * pcapng capture, and the last two may be compressed. For any other file, this says what it is.
 */
#include <byteswap.h>
#include <ctype.h>
#include <fcntl.h>
#include <stdarg.h>
#include <unistd.h>
#include <zlib.h>

#include "input/file.h"
#include "pcapng/pcapng.h"

#define BLOCK_MAX		(1024 * 1024)
#define INTERFACES_MAX		65536
/* How zlib is told to expect gzip's header and trailer. */
#define GZIP_WINDOW_BITS	(MAX_WBITS + 16)

/*
 * Hands a file's bytes to zlib. gzread() cannot be used: it waits until its buffer is full, which
 * would hold back the events of a pipe, and it needs the file to stay open.
 */
struct gunzip {
	z_stream stream;
	bool needs_input;	/* zlib has given all that it can without more */
	const char *damage;	/* in zlib's words, or NULL */
	size_t capacity;
	unsigned char packed[];
};

enum rdmt_step rdmt_file_refuse(struct rdmt_file *file, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(file->problem, sizeof(file->problem), format, args);
	va_end(args);
	return RDMT_STEP_END;
}

/* Refuses the file, and names the offset at which it is damaged. */
static enum rdmt_step refuse_at(struct rdmt_file *file, const char *what)
{
	return rdmt_file_refuse(file, "damaged at offset %llu: %s",
				(unsigned long long)file->offset, what);
}

/* Reading and unpacking */

/* Reads from a file that is kept closed. Fails with ESTALE if another file has taken its name. */
static ssize_t reopen_and_read(const struct rdmt_file *file, void *to, size_t room)
{
	int fd = open(file->name, O_RDONLY | O_CLOEXEC | O_NONBLOCK), error = ESTALE;
	struct stat status;
	ssize_t got = -1;

	if (fd < 0)
		return -1;
	if (!fstat(fd, &status) && status.st_dev == file->device && status.st_ino == file->inode) {
		got = pread(fd, to, room, (off_t)file->bytes_read);
		error = errno;
	}
	close(fd);
	errno = error;
	return got;
}

/* Returns how many bytes have come, or -1 if there are none just now. */
static ssize_t read_some(struct rdmt_file *file, void *to, size_t room)
{
	ssize_t got = file->fd < 0 ? reopen_and_read(file, to, room) : read(file->fd, to, room);

	if (got < 0 && (errno == EAGAIN || errno == EINTR))
		return -1;
	if (got < 0) {
		rdmt_file_refuse(file, "cannot read: %s", strerror(errno));
		got = 0;
	}
	file->bytes_read += got;
	file->at_eof = !got;
	return got;
}

/* Takes what is in the buffer, and all that follows, as gzip data. */
static void start_unpacking(struct rdmt_file *file)
{
	struct gunzip *gunzip = rdmt_alloc(1, sizeof(*gunzip) + file->capacity);
	int result = inflateInit2(&gunzip->stream, GZIP_WINDOW_BITS);

	if (result != Z_OK)
		gunzip->damage = zError(result);
	gunzip->capacity = file->capacity;
	gunzip->stream.next_in = memcpy(gunzip->packed, file->buffer, file->end);
	gunzip->stream.avail_in = file->end;
	file->gunzip = gunzip;
	file->end = 0;
	file->at_eof = false;
}

bool rdmt_file_has_packed(const struct rdmt_file *file)
{
	return file->gunzip && !file->gunzip->needs_input;
}

/* Like read_some(), but for a compressed file. It may give 0 bytes before the file's end. */
static ssize_t unpack_some(struct rdmt_file *file, void *to, size_t room)
{
	struct gunzip *gunzip = file->gunzip;
	z_stream *stream = &gunzip->stream;
	int result;

	if (gunzip->needs_input) {
		ssize_t got = read_some(file, gunzip->packed, gunzip->capacity);

		if (got <= 0)
			return got;
		stream->next_in = gunzip->packed;
		stream->avail_in = got;
	}
	stream->next_out = to;
	stream->avail_out = room;
	result = inflate(stream, Z_NO_FLUSH);
	/* A gzip file is any number of members, one after the other. */
	if (result == Z_STREAM_END)
		inflateReset(stream);
	else if (result != Z_OK && result != Z_BUF_ERROR)
		gunzip->damage = stream->msg ?: zError(result);
	gunzip->needs_input = !stream->avail_in && stream->avail_out;
	file->at_eof = gunzip->damage;
	return (ssize_t)(room - stream->avail_out);
}

/* Refuses the file and returns true if its gzip data is damaged, or ends within a member. */
static bool refuse_bad_gzip(struct rdmt_file *file)
{
	const struct gunzip *gunzip = file->gunzip;

	if (!gunzip || !file->at_eof)
		return false;
	if (gunzip->damage)
		rdmt_file_refuse(file, "cannot unpack the rest of its gzip data: %s",
				 gunzip->damage);
	else if (gunzip->stream.total_in)
		rdmt_file_refuse(file, "cut short: its gzip data is incomplete");
	return file->problem[0];
}

bool rdmt_file_fill(struct rdmt_file *file)
{
	ssize_t got;

	file->end -= file->start;
	memmove(file->buffer, file->buffer + file->start, file->end);
	file->start = 0;
	if (file->needed > file->capacity) {
		file->capacity = file->needed;
		file->buffer = rdmt_realloc(file->buffer, file->capacity, 1);
	}

	got = (file->gunzip ? unpack_some : read_some)(file, file->buffer + file->end,
						       file->capacity - file->end);
	if (got > 0)
		file->end += got;
	return got >= 0;
}

/* What the decoders share */

/* Returns the next @size bytes, or NULL if they have not been read yet. */
static __u8 *peek(struct rdmt_file *file, size_t size)
{
	file->needed = size;
	return file->end - file->start >= size ? file->buffer + file->start : NULL;
}

/* Makes @source the file's source, or refuses the file and returns false. */
static bool take_source(struct rdmt_file *file, const struct rdmt_source *source)
{
	bool is_module = file->origin == RDMT_FROM_MODULE;

	if (source->major != RDMATRACE_FORMAT_MAJOR) {
		rdmt_file_refuse(file, "%s has format %u.%u, and this reader knows format %d: %s",
				 is_module ? "the loaded module" : "the capture",
				 source->major, source->minor, RDMATRACE_FORMAT_MAJOR,
				 is_module ? "install both from one release and reload it" :
					     "use the release that made it");
		return false;
	}
	file->source = rdmt_source_intern(source);
	return true;
}

static enum rdmt_step take_record(struct rdmt_file *file, const void *record, size_t size)
{
	file->has_records = true;
	switch (rdmt_event_parse(&file->item.event, record, size, &file->widened)) {
	case RDMT_PARSED:
		return RDMT_STEP_EVENT;
	case RDMT_UNKNOWN_TYPE:
		file->unknown_records++;
		return RDMT_STEP_SKIP;
	default:
		return refuse_at(file, "a record's sizes do not fit together");
	}
}

/* The module's stream: a preamble, and then records */

static enum rdmt_step decode_record(struct rdmt_file *file)
{
	const struct rdmatrace_header *header = (void *)peek(file, sizeof(*header));
	enum rdmt_step step;
	size_t size;

	if (!header)
		return RDMT_STEP_MORE;
	size = le16_to_cpu(header->size);
	if (size <= RDMATRACE_RECORD_MAX && !peek(file, size))
		return RDMT_STEP_MORE;
	step = take_record(file, header, size);
	if (step != RDMT_STEP_END)
		rdmt_file_consume(file, size);
	return step;
}

static enum rdmt_step decode_preamble(struct rdmt_file *file)
{
	const struct rdmatrace_preamble *preamble;
	struct rdmt_source source = { .sees = RDMT_MODULE_SEES };
	size_t size;

	/* Whatever the version, a preamble starts the same. */
	preamble = (void *)peek(file, offsetof(struct rdmatrace_preamble, load_id));
	if (!preamble)
		return RDMT_STEP_MORE;
	source.major = le16_to_cpu(preamble->major);
	source.minor = le16_to_cpu(preamble->minor);
	size = le32_to_cpu(preamble->size);
	if (source.major == RDMATRACE_FORMAT_MAJOR) {
		if (size < RDMATRACE_MIN_SIZE_preamble || size > BLOCK_MAX ||
		    size % RDMATRACE_ALIGN)
			return refuse_at(file, "the preamble has an impossible size");
		if (!peek(file, size))
			return RDMT_STEP_MORE;
		memcpy(source.load_id, preamble->load_id, sizeof(preamble->load_id));
		memcpy(source.host, preamble->host, sizeof(preamble->host));
		memcpy(source.kernel, preamble->kernel, sizeof(preamble->kernel));
		memcpy(source.release, preamble->release, sizeof(preamble->release));
	}
	if (!take_source(file, &source))
		return RDMT_STEP_END;
	rdmt_file_consume(file, size);
	file->item.source = file->source;
	file->decode = decode_record;
	return RDMT_STEP_SKIP;
}

/* pcapng. Everything in it but records, their sources and the facts is passed over. */

struct block {
	__u8 *bytes;
	size_t size;	/* without the size at its end */
};

struct option {
	unsigned int code;
	const char *value;
	size_t size;
};

static __u32 get32(const struct rdmt_file *file, const __u8 *at)
{
	__u32 value;

	memcpy(&value, at, sizeof(value));
	return file->swapped ? bswap_32(value) : value;
}

static __u16 get16(const struct rdmt_file *file, const __u8 *at)
{
	__u16 value;

	memcpy(&value, at, sizeof(value));
	return file->swapped ? bswap_16(value) : value;
}

/* Returns false after the last option. If an option overruns the block, *@at lies beyond it. */
static bool next_option(const struct rdmt_file *file, struct block block, size_t *at,
			struct option *option)
{
	if (*at >= block.size || get16(file, block.bytes + *at) == PCAPNG_OPT_END)
		return false;
	option->code = get16(file, block.bytes + *at);
	option->size = get16(file, block.bytes + *at + 2);
	option->value = (char *)block.bytes + *at + 4;
	*at += 4 + pcapng_padded(option->size);
	return *at <= block.size;
}

/* Looks for a comment with facts among the options from @at on. */
static void take_facts(const struct rdmt_file *file, struct block block, size_t at,
		       const struct rdmt_source *source)
{
	struct rdmt_facts facts;
	struct option option;

	while (source && next_option(file, block, &at, &option))
		if (option.code == PCAPNG_OPT_COMMENT &&
		    rdmt_facts_parse(&facts, option.value, option.size))
			rdmt_source_learn(source, &facts);
}

/* A statistics block holds newer facts. No record depends on it, so a bad one is passed over. */
static void decode_statistics(const struct rdmt_file *file, struct block block)
{
	size_t index;

	if (block.size < PCAPNG_STATISTICS_OPTIONS)
		return;
	index = get32(file, block.bytes + PCAPNG_STATISTICS_INTERFACE);
	if (index < file->interface_count)
		take_facts(file, block, PCAPNG_STATISTICS_OPTIONS, file->interfaces[index].source);
}

static enum rdmt_step decode_section(struct rdmt_file *file, struct block block)
{
	if (block.size < PCAPNG_SECTION_OPTIONS)
		return refuse_at(file, "a section header is too short");
	if (get16(file, block.bytes + PCAPNG_SECTION_MAJOR) != PCAPNG_MAJOR)
		return refuse_at(file, "a section has an unknown version of pcapng");
	file->interface_count = 0;
	file->interface = NULL;
	return RDMT_STEP_SKIP;
}

static enum rdmt_step decode_interface(struct rdmt_file *file, struct block block)
{
	struct rdmt_interface interface = { 0 };
	size_t at = PCAPNG_INTERFACE_OPTIONS;
	struct rdmt_source source;
	struct option option;

	if (block.size < at)
		return refuse_at(file, "an interface block is too short");
	if (file->interface_count == INTERFACES_MAX)
		return refuse_at(file, "a section has too many interfaces");
	while (next_option(file, block, &at, &option)) {
		if (option.code == PCAPNG_IF_TSRESOL && option.size == 1)
			interface.nanoseconds = *option.value == PCAPNG_NANOSECONDS;
		if (option.code != PCAPNG_IF_DESCRIPTION ||
		    !rdmt_source_parse(&source, option.value, option.size))
			continue;
		if (!take_source(file, &source))
			return RDMT_STEP_END;
		interface.source = file->source;
		interface.saved = rdmt_saved_parse(option.value, option.size);
	}
	if (at > block.size)
		return refuse_at(file, "an option is longer than its block");
	take_facts(file, block, PCAPNG_INTERFACE_OPTIONS, interface.source);
	if (get16(file, block.bytes + PCAPNG_INTERFACE_LINK) != LINKTYPE_UPPER_PDU)
		file->has_network = true;
	else if (!interface.source)
		file->has_frames = true;
	file->interface = NULL;
	file->interfaces = rdmt_realloc(file->interfaces, file->interface_count + 1,
					sizeof(interface));
	file->interfaces[file->interface_count++] = interface;
	return RDMT_STEP_SKIP;
}

static enum rdmt_step decode_packet(struct rdmt_file *file, struct block block)
{
	const size_t tags_size = UPPER_PDU_SIZE(UPPER_PDU_RECORD);
	struct rdmt_interface *interface;
	struct rdmatrace_header *header;
	size_t index, size;
	__u8 *record;

	if (block.size < PCAPNG_PACKET_DATA)
		return refuse_at(file, "a packet block is too short");
	index = get32(file, block.bytes + PCAPNG_PACKET_INTERFACE);
	if (index >= file->interface_count)
		return refuse_at(file, "a packet's interface was never described");
	interface = &file->interfaces[index];
	record = block.bytes + PCAPNG_PACKET_DATA;
	size = get32(file, block.bytes + PCAPNG_PACKET_CAPTURED);
	if (size > block.size - PCAPNG_PACKET_DATA)
		return refuse_at(file, "a packet is longer than its block");
	if (!interface->source) {
		/* Records would vanish in silence if their interface were the damaged part. */
		if (size >= tags_size && !memcmp(record, UPPER_PDU_RECORD, tags_size))
			return refuse_at(file, "a record's interface names no host");
		return RDMT_STEP_SKIP;
	}
	if (size < get32(file, block.bytes + PCAPNG_PACKET_LENGTH))
		return refuse_at(file, "a record was cut, as by editcap -s");
	if (size < tags_size + sizeof(*header) || memcmp(record, UPPER_PDU_RECORD, tags_size) != 0)
		return refuse_at(file, "a packet is not a record");

	/* pcapng aligns to 4 bytes only, so the record may have to move back over the tags. */
	record += tags_size;
	size -= tags_size;
	if ((uintptr_t)record % RDMATRACE_ALIGN)
		record = memmove(record - 4, record, size);
	header = (void *)record;
	/* The packet's time replaces the record's, so that `editcap -t` can correct a clock. */
	if (interface->nanoseconds) {
		__u64 high = get32(file, block.bytes + PCAPNG_PACKET_TIME);

		header->real_ns = cpu_to_le64(high << 32 |
					      get32(file, block.bytes + PCAPNG_PACKET_TIME + 4));
	}
	interface->records++;
	file->interface = interface;
	file->item.source = interface->source;
	file->item.filters = interface->saved.filters;
	return take_record(file, record, size);
}

/* Returns false if the section's magic number fits neither byte order. */
static bool learn_byte_order(struct rdmt_file *file, const __u8 *section)
{
	if (get32(file, section + PCAPNG_SECTION_ORDER) != PCAPNG_BYTE_ORDER)
		file->swapped = !file->swapped;
	return get32(file, section + PCAPNG_SECTION_ORDER) == PCAPNG_BYTE_ORDER;
}

static enum rdmt_step decode_block(struct rdmt_file *file)
{
	struct block block = { peek(file, PCAPNG_BLOCK_MIN), 0 };
	enum rdmt_step step = RDMT_STEP_SKIP;
	__u32 type, size;

	if (!block.bytes)
		return RDMT_STEP_MORE;
	type = get32(file, block.bytes);
	if (type == PCAPNG_SECTION && !learn_byte_order(file, block.bytes))
		return refuse_at(file, "a section has no known byte order");
	size = get32(file, block.bytes + PCAPNG_BLOCK_SIZE);
	if (size > BLOCK_MAX)
		return refuse_at(file, "a block is larger than the limit of 1 MiB");
	if (size < PCAPNG_BLOCK_MIN || size % 4)
		return refuse_at(file, "a block has an impossible size");
	if (!peek(file, size))
		return RDMT_STEP_MORE;
	block.size = size - sizeof(size);
	if (get32(file, block.bytes + block.size) != size)
		return refuse_at(file, "a block's two sizes differ");

	if (type == PCAPNG_PACKET)
		step = decode_packet(file, block);
	else if (type == PCAPNG_INTERFACE)
		step = decode_interface(file, block);
	else if (type == PCAPNG_SECTION)
		step = decode_section(file, block);
	else if (type == PCAPNG_STATISTICS)
		decode_statistics(file, block);
	rdmt_file_consume(file, size);
	return step;
}

/* Telling what a file is */

#define SAMPLE_SIZE	32	/* so many bytes tell what a file is */
#define PCAP_LINK	20	/* where a pcap file has its link type */
#define TAR_MAGIC	257	/* where a tar archive has "ustar" */

#define KIND(magic, what, content) \
	{ magic, sizeof(magic) - 1, { what, RDMT_CONTENT_##content } }
#define PACKED(name, tool)	"compressed with " name "; try: " tool " FILE | rdmatrace -r -"
#define TAR		"a tar archive; unpack it first, and give -r the directory"
#define TEXT		"text, not a capture; a text trace cannot be read back, so save with -w"
#define OLD_PCAP	"a pcap file; rdmatrace's captures are pcapng, and must stay so"
#define NETWORK		"a network capture, as tcpdump and ibdump make them. Converting it will " \
			"not help: rdmatrace reads only its own records, which rdmatrace -w " \
			"saves. Open this file with Wireshark"
#define DISPLAY_FILTER	"it holds none of rdmatrace's records, as happens when a capture is " \
			"saved through Wireshark's display filter. Use the original; " \
			"rdmatrace -r ORIGINAL FILTERS -w FILE makes a smaller one"

/* What a file is, if it is no capture that we can read. */
struct foreign {
	const char *what;
	enum rdmt_content content;
};

static const struct {
	const char *magic;
	size_t size;
	struct foreign is;
} magics[] = {
	KIND("\x1f\x8b", "compressed twice; try: zcat FILE | rdmatrace -r -", HIDDEN),
	KIND("\x28\xb5\x2f\xfd", PACKED("zstd", "zstdcat"), HIDDEN),
	KIND("\x50\x2a\x4d\x18", PACKED("pzstd", "zstdcat"), HIDDEN),
	KIND("\3757zXZ", PACKED("xz", "xzcat"), HIDDEN),
	KIND("BZh", PACKED("bzip2", "bzcat"), HIDDEN),
	KIND("\x04\x22\x4d\x18", PACKED("lz4", "lz4cat"), HIDDEN),
	KIND("PK\x03\x04", "a zip archive; unpack it first", HIDDEN),
	KIND("7z\xbc\xaf", "a 7z archive; unpack it first", HIDDEN),
	KIND("\x17\x08\x44tracing", "a trace-cmd recording, not an rdmatrace capture", OTHER),
	KIND("PERFILE2", "a perf recording, not an rdmatrace capture", OTHER),
	KIND("{\"time\":", "JSON output, which cannot be read back; save captures with -w",
	     UNKNOWN),
};

static bool has_magic(const struct rdmt_file *file, const char *magic, size_t size)
{
	return file->end >= size && !memcmp(file->buffer, magic, size);
}

static bool looks_like_text(const struct rdmt_file *file)
{
	for (size_t i = 0; i < file->end && i < SAMPLE_SIZE; i++)
		if (!isprint(file->buffer[i]) && !isspace(file->buffer[i]))
			return false;
	return true;
}

/* Returns the link type of a pcap file, in either byte order and unit of time, or else -1. */
static int pcap_link_type(const struct rdmt_file *file)
{
	const __u8 *link = file->buffer + PCAP_LINK;

	if (file->end < PCAP_LINK + 4)
		return -1;
	if (has_magic(file, "\xd4\xc3\xb2\xa1", 4) || has_magic(file, "\x4d\x3c\xb2\xa1", 4))
		return link[1] << 8 | link[0];
	if (has_magic(file, "\xa1\xb2\xc3\xd4", 4) || has_magic(file, "\xa1\xb2\x3c\x4d", 4))
		return link[2] << 8 | link[3];
	return -1;
}

static struct foreign identify(const struct rdmt_file *file)
{
	int link = pcap_link_type(file);

	if (!file->end)
		return (struct foreign){ "the file is empty", RDMT_CONTENT_UNKNOWN };
	if (link == LINKTYPE_UPPER_PDU)
		return (struct foreign){ OLD_PCAP, RDMT_CONTENT_CAPTURE };
	if (link >= 0)
		return (struct foreign){ NETWORK, RDMT_CONTENT_OTHER };
	for (size_t i = 0; i < ARRAY_SIZE(magics); i++)
		if (has_magic(file, magics[i].magic, magics[i].size))
			return magics[i].is;
	if (file->end >= TAR_MAGIC + 5 && !memcmp(file->buffer + TAR_MAGIC, "ustar", 5))
		return (struct foreign){ TAR, RDMT_CONTENT_HIDDEN };
	return (struct foreign){
		looks_like_text(file) ? TEXT : "not an rdmatrace capture", RDMT_CONTENT_UNKNOWN,
	};
}

static enum rdmt_step decode_first_bytes(struct rdmt_file *file)
{
	struct foreign foreign;

	if (has_magic(file, RDMATRACE_MAGIC, sizeof(RDMATRACE_MAGIC))) {
		file->decode = decode_preamble;
		return RDMT_STEP_SKIP;
	}
	if (has_magic(file, "\n\r\r\n", 4)) {
		file->decode = decode_block;
		return RDMT_STEP_SKIP;
	}
	if (has_magic(file, "\x1f\x8b", 2) && !file->gunzip && file->origin != RDMT_FROM_MODULE) {
		start_unpacking(file);
		return RDMT_STEP_MORE;
	}
	if (file->end < SAMPLE_SIZE && !file->at_eof)
		return RDMT_STEP_MORE;

	if (file->origin == RDMT_FROM_MODULE)
		return rdmt_file_refuse(file, "the loaded module has an unknown format: %s",
					"install it and this reader from one release");
	if (file->end < SAMPLE_SIZE && refuse_bad_gzip(file))
		return RDMT_STEP_END;
	foreign = identify(file);
	file->content = foreign.content;
	return rdmt_file_refuse(file, "%s", foreign.what);
}

/*
 * Refuses a file that has ended without a record, unless it is just an empty capture. That has no
 * interface for frames, because we describe one only after a record.
 */
static enum rdmt_step explain_no_records(struct rdmt_file *file)
{
	if (file->source)
		return file->has_frames ? rdmt_file_refuse(file, DISPLAY_FILTER) : RDMT_STEP_END;
	if (file->has_network)
		file->content = RDMT_CONTENT_OTHER;
	return rdmt_file_refuse(file, file->has_network ? NETWORK : DISPLAY_FILTER);
}

/* Files */

void rdmt_file_init(struct rdmt_file *file, int fd, const char *name, size_t buffer_size)
{
	*file = (struct rdmt_file){
		.name = name,
		.fd = fd,
		.buffer = rdmt_realloc(NULL, buffer_size, 1),
		.capacity = buffer_size,
		.decode = decode_first_bytes,
	};
}

static enum rdmt_step decode_queued(struct rdmt_file *file)
{
	return record_queue_next(&file->queue, &file->item) ? RDMT_STEP_EVENT : RDMT_STEP_END;
}

void rdmt_file_init_queue(struct rdmt_file *file, enum rdmt_origin origin,
			  const struct rdmt_source *source)
{
	*file = (struct rdmt_file){
		.origin = origin, .decode = decode_queued, .queue.source = source,
	};
}

void rdmt_file_keep_closed(struct rdmt_file *file, const struct stat *status)
{
	close(file->fd);
	file->fd = -1;
	file->device = status->st_dev;
	file->inode = status->st_ino;
}

void rdmt_file_free(struct rdmt_file *file)
{
	if (file->fd > STDIN_FILENO)
		close(file->fd);
	if (file->gunzip)
		inflateEnd(&file->gunzip->stream);
	free(file->gunzip);
	free(file->buffer);
	free(file->interfaces);
	file->fd = -1;
	file->gunzip = NULL;
	file->buffer = NULL;
	file->interfaces = NULL;
	file->interface = NULL;
}

enum rdmt_step rdmt_file_next(struct rdmt_file *file)
{
	enum rdmt_step step;

	file->has_item = false;
	if (file->problem[0])
		return RDMT_STEP_END;
	do
		step = file->decode(file);
	while (step == RDMT_STEP_SKIP);
	file->has_item = step == RDMT_STEP_EVENT;
	if (step != RDMT_STEP_MORE || !file->at_eof)
		return step;

	if (refuse_bad_gzip(file))
		return RDMT_STEP_END;
	if (file->end > file->start)
		return rdmt_file_refuse(file, "cut short: what starts at offset %llu is incomplete",
					(unsigned long long)file->offset);
	return file->has_records ? RDMT_STEP_END : explain_no_records(file);
}
