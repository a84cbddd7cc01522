// SPDX-License-Identifier: GPL-2.0
/*
 * Saves the records for -w. When a write fails under a live `watch`, as on a full disk, only those
 * records are lost. The next ones are tried again, behind a `lost` record that counts the others.
 */
#include <libgen.h>
#include <sys/stat.h>

#include "watch/watch.h"

/* Records wait so long to be saved. Each write is compressed by itself, so few are better. */
#define DELAY_NS	(500 * RDMT_NS_PER_MS)

/* Returns false if the writer's error ends the saving. */
static bool note_error(struct saving *saving)
{
	int error = rdmt_writer_error(saving->writer);

	if (!saving->resumes || error == EPIPE || error == EINTR)
		return false;
	if (!saving->is_failing)
		rdmt_message("events are not being saved; watching goes on");
	saving->is_failing = true;
	saving->errors++;
	return true;
}

bool saving_open(struct saving *saving, const struct rdmt_rotation *rotation)
{
	int error;

	saving->writer = rdmt_writer_begin(saving->path, rotation, /* filters= */ NULL,
					   saving->resumes);
	error = rdmt_writer_error(saving->writer);
	if (!error || error == EPIPE)
		return true;
	/* Any other error is most likely a wrong path, which the user wants to correct. */
	return (rdmt_is_disk_full(error) || saving->is_service) && note_error(saving);
}

static void resume(struct saving *saving)
{
	char path[PATH_MAX];

	/* The disk may have had no room even for the run's directory. */
	snprintf(path, sizeof(path), "%s", saving->path);
	if (saving->is_service)
		mkdir(dirname(path), 0700);
	rdmt_writer_resume(saving->writer);
}

bool saving_add(struct saving *saving, const struct rdmt_item *item)
{
	if (!saving->writer)
		return true;
	if (!saving->due_ns) {
		saving->due_ns = rdmt_monotonic_ns() + DELAY_NS;
		if (saving->is_failing)
			resume(saving);
	}
	return rdmt_writer_add(saving->writer, item) || saving->resumes;
}

bool saving_flush(struct saving *saving)
{
	saving->due_ns = 0;
	if (!rdmt_writer_flush(saving->writer))
		return note_error(saving);
	if (saving->is_failing)
		rdmt_message("events are being saved again");
	saving->is_failing = false;
	return true;
}

bool saving_close(struct saving *saving)
{
	if (!saving->writer)
		return true;
	if (saving->resumes && saving->due_ns)
		saving_flush(saving);
	/* If there is room by now, the capture at least says what it lacks. */
	if (saving->is_failing) {
		resume(saving);
		saving_flush(saving);
	}
	return rdmt_writer_close(saving->writer);
}
