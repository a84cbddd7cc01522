// SPDX-License-Identifier: GPL-2.0
/* Any bytes as a file: through the decoders, the filters, the formatter and the writer. */
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "filter/filter.h"
#include "input/file.h"
#include "pcapng/pcapng.h"
#include "util/util.h"

int LLVMFuzzerTestOneInput(const __u8 *data, size_t size);

static struct rdmt_filter *new_filter(void)
{
	struct rdmt_filter *filter = rdmt_alloc(1, sizeof(*filter));

	rdmt_filter_add(filter, RDMT_BY_ADDR, "192.0.2.0/25,fe80::/10");
	rdmt_filter_add(filter, RDMT_BY_DEVICE, "rxe0/1,ib0,nothing");
	rdmt_filter_add(filter, RDMT_BY_PORT, "7471");
	return filter;
}

int LLVMFuzzerTestOneInput(const __u8 *data, size_t size)
{
	struct rdmt_writer *writer = rdmt_writer_open("/dev/null", NULL, NULL);
	struct rdmt_filter *filter = new_filter();
	static char text[RDMT_EVENT_MAX];
	int fd = memfd_create("input", 0);
	struct rdmt_file file;
	enum rdmt_step step;

	if (!writer || pwrite(fd, data, size, 0) != (ssize_t)size)
		abort();
	rdmt_file_init(&file, fd, "input", RDMT_BUFFER_SIZE);
	while ((step = rdmt_file_next(&file)) != RDMT_STEP_END) {
		if (step == RDMT_STEP_MORE) {
			rdmt_file_fill(&file);
			continue;
		}
		rdmt_filter_selects(filter, &file.item);
		rdmt_format_event(&file.item.event, RDMT_JSON, file.item.source->host, text);
		rdmt_writer_add(writer, &file.item);
	}
	rdmt_writer_close(writer);
	rdmt_file_free(&file);
	rdmt_filter_free(filter);
	rdmt_sources_free();
	return 0;
}
