// SPDX-License-Identifier: GPL-2.0
/* Any bytes as a record: every style must give one whole line of printable ASCII. */
#include <stdlib.h>
#include <string.h>

#include "output/output.h"
#include "pcapng/pcapng.h"
#include "redact/parts.h"

int LLVMFuzzerTestOneInput(const __u8 *data, size_t size);

static void require(bool holds)
{
	if (!holds)
		abort();
}

static void check_line(const char *text, size_t len)
{
	require(!len || text[len - 1] == '\n');
	for (size_t i = 0; i + 1 < len; i++)
		require(text[i] >= ' ' && text[i] <= '~');
}

/* No string may break out of its quotes, and the object ends with the line. */
static void check_json(const char *text, size_t len)
{
	bool in_string = false;
	int depth = 0;

	for (size_t i = 0; i + 1 < len; i++) {
		if (in_string && text[i] == '\\')
			i++;
		else if (text[i] == '"')
			in_string = !in_string;
		else if (!in_string)
			depth += !!strchr("{[", text[i]) - !!strchr("]}", text[i]);
		require(depth > 0 || i + 2 == len);
	}
	require(!depth && !in_string);
}

static void check_event(const struct rdmt_event *event)
{
	static char line[RDMT_LINE_MAX], text[RDMT_EVENT_MAX];
	static __u8 frame[RDMT_FRAME_MAX];

	check_line(line, rdmt_format_line(event, line));
	check_line(line, rdmt_rdmaucma_line(event, line));
	check_line(line, rdmt_mad_d_line(event, line));
	for (enum rdmt_style style = RDMT_BRIEF; style <= RDMT_JSON; style++) {
		size_t len = rdmt_format_event(event, style, "host", text);

		check_line(text, len);
		if (style == RDMT_JSON)
			check_json(text, len);
	}
	if (rdmt_has_frame(event))
		rdmt_frame_build(frame, event);
}

static void check_redacted(const struct rdmt_event *original)
{
	static struct redacted_record record;
	struct unknowns unknowns = {};
	size_t size = redact_record(&record, original, &unknowns);
	struct rdmt_widened widened;
	struct rdmt_event event;

	require(rdmt_event_parse(&event, &record, size, &widened) == RDMT_PARSED);
}

int LLVMFuzzerTestOneInput(const __u8 *data, size_t size)
{
	struct rdmatrace_header *record;
	struct rdmt_widened widened;
	struct rdmt_event event;

	if (size < sizeof(*record))
		return 0;
	/* Its size is set right, so that mutations get past the first check. */
	record = memcpy(malloc(size), data, size);
	record->size = cpu_to_le16(size);
	if (rdmt_event_parse(&event, record, size, &widened) == RDMT_PARSED) {
		check_event(&event);
		check_redacted(&event);
	}
	free(record);
	return 0;
}
