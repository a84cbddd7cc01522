// SPDX-License-Identifier: GPL-2.0
/* Reads the ports' files in sysfs, and tells how far their error counters have risen. */
#include <ctype.h>
#include <fcntl.h>
#include <glob.h>
#include <unistd.h>

#include "host/ports.h"

#define REREADS_MAX	3

struct rdmt_port_name rdmt_port_of(const struct rdmt_event *event)
{
	struct rdmt_port_name port = { .number = le16_to_cpu(event->header->dev_port) };

	memcpy(port.dev, event->dev, event->dev_len);
	return port;
}

void rdmt_port_follow_rename(struct rdmt_port_name *port, const struct rdmt_event *event)
{
	const struct rdmatrace_dev_event *change = event->body;

	if (event->type == RDMATRACE_DEV_EVENT &&
	    le32_to_cpu(change->event) == RDMATRACE_DEVICE_RENAME &&
	    !strncmp(port->dev, change->old_dev, sizeof(change->old_dev)))
		memcpy(port->dev, rdmt_port_of(event).dev, sizeof(port->dev));
}

struct rdmt_port_list rdmt_sysfs_ports(void)
{
	struct rdmt_port_list ports = {};
	glob_t paths;

	if (glob(SYSFS_DEVICES "*/ports/[1-9]*", 0, NULL, &paths))
		return ports;
	ports.all = rdmt_alloc(paths.gl_pathc, sizeof(*ports.all));
	while (ports.count < paths.gl_pathc) {
		const char *dev = paths.gl_pathv[ports.count] + strlen(SYSFS_DEVICES);
		struct rdmt_port_name *port = &ports.all[ports.count++];

		snprintf(port->dev, sizeof(port->dev), "%.*s", (int)strcspn(dev, "/"), dev);
		port->number = strtoul(strrchr(dev, '/') + 1, NULL, 10);
	}
	globfree(&paths);
	return ports;
}

/* Returns the whole path of a file below the port's directory. */
static const char *locate(char whole[PATH_MAX], const struct rdmt_port_name *port, const char *path)
{
	snprintf(whole, PATH_MAX, SYSFS_DEVICES "%s/ports/%u/%s", port->dev, port->number, path);
	return whole;
}

DIR *rdmt_sysfs_open_dir(const struct rdmt_port_name *port, const char *path)
{
	char whole[PATH_MAX];

	return opendir(locate(whole, port, path));
}

bool rdmt_sysfs_read(const struct rdmt_port_name *port, const char *path, char *text, size_t size)
{
	char whole[PATH_MAX];

	return rdmt_read_line(locate(whole, port, path), text, size);
}

bool rdmt_sysfs_read_link(const struct rdmt_port_name *port, const char *path, char *text,
			  size_t size)
{
	char whole[PATH_MAX];
	ssize_t got = readlink(locate(whole, port, path), text, size - 1);

	text[got > 0 ? got : 0] = '\0';
	return got > 0;
}

bool rdmt_sysfs_read_number(const struct rdmt_port_name *port, const char *path, __u64 *number)
{
	char text[32];

	if (!rdmt_sysfs_read(port, path, text, sizeof(text)))
		return false;
	/* Older kernels write "N/A (no PMA)" where newer ones fail. */
	if (!isdigit((__u8)*text)) {
		errno = EOPNOTSUPP;
		return false;
	}
	*number = strtoull(text, NULL, 0);
	return true;
}

/* Error counters */

static const char *directory(bool standard)
{
	return standard ? "counters" : "hw_counters";
}

static bool is_of_link(const struct rdmt_port_counter *counter)
{
	return counter->kind->meaning == RDMT_LINK_DOWNED ||
	       counter->kind->meaning == RDMT_LINK_ERRORS;
}

/* Returns true for a count of all failed completions, or of the flushed ones among them. */
static bool is_total_or_flush(const struct rdmt_port_counter *counter)
{
	return counter->kind->meaning >= RDMT_REQUEST_TOTAL;
}

static bool counts_completions(const struct rdmt_port_counter *counter)
{
	return counter->kind->meaning <= RDMT_RESPONSE_FAILED || is_total_or_flush(counter);
}

static void list_directory(struct rdmt_port_counters *counters, const struct rdmt_port_name *port,
			   bool standard)
{
	DIR *dir = rdmt_sysfs_open_dir(port, directory(standard));
	const struct dirent *entry;

	if (!dir)
		return;
	while ((entry = readdir(dir)) && counters->count < RDMT_PORT_COUNTERS_MAX) {
		const struct rdmt_counter_kind *kind = rdmt_counter_named(entry->d_name);

		if (kind)
			counters->all[counters->count++] = (struct rdmt_port_counter){
				kind, standard, .has_previous = counters->from_zero && !standard,
			};
	}
	closedir(dir);
}

/* Finds the error counters that the port has. Returns false if the port has gone meanwhile. */
static bool list_counters(struct rdmt_port_counters *counters, const struct rdmt_port_name *port)
{
	char path[PATH_MAX];

	counters->count = 0;
	list_directory(counters, port, /* standard= */ false);
	list_directory(counters, port, /* standard= */ true);
	counters->listed = !access(locate(path, port, ""), F_OK);
	return counters->listed;
}

static bool read_one(struct rdmt_port_counter *counter, const struct rdmt_port_name *port)
{
	char path[NAME_MAX];

	snprintf(path, sizeof(path), "%s/%s", directory(counter->standard), counter->kind->name);
	return rdmt_sysfs_read_number(port, path, &counter->latest);
}

/* A virtual function has the standard counters' files, but may not read them. */
static void give_up_standard(struct rdmt_port_counters *counters, const struct rdmt_port_name *port)
{
	rdmt_message("cannot read the link's counters of %s/%u (%s), so they are left alone",
		     port->dev, port->number, strerror(errno));
	while (counters->count && counters->all[counters->count - 1].standard)
		counters->count--;
}

/* Returns false if the port has gone, or one of the driver's own counters cannot be read. */
static bool read_all(struct rdmt_port_counters *counters, const struct rdmt_port_name *port,
		     bool standard_too)
{
	for (size_t i = 0; i < counters->count; i++) {
		struct rdmt_port_counter *counter = &counters->all[i];

		if ((counter->standard && !standard_too) || read_one(counter, port))
			continue;
		if (!counter->standard || rdmt_port_is_gone())
			return false;
		give_up_standard(counters, port);
	}
	return true;
}

/*
 * Reads the counters of completions again until they stand still. A failure shows as more errors
 * than flushes, but each file is read at its own moment. If the counters keep moving, the sample
 * is marked as unsettled and its totals are left out, so that no flush passes for a failure.
 * Returns false if a read fails.
 */
static bool settle(struct rdmt_port_counters *counters, const struct rdmt_port_name *port)
{
	struct rdmt_port_counter *counter, *end = counters->all + counters->count;
	bool moving = false, has_totals = false;

	for (counter = counters->all; counter < end; counter++) {
		has_totals |= is_total_or_flush(counter);
		moving |= counts_completions(counter) && counter->latest != counter->previous;
	}
	for (unsigned int i = 0; has_totals && moving && i < REREADS_MAX; i++) {
		moving = false;
		for (counter = counters->all; counter < end; counter++) {
			__u64 before = counter->latest;

			if (counts_completions(counter) && !read_one(counter, port))
				return false;
			moving |= counter->latest != before;
		}
	}
	counters->unsettled = moving && has_totals;
	return true;
}

static void add_rise(struct rdmt_rises *rises, const struct rdmt_port_counter *counter,
		     __u64 increase)
{
	struct rdmatrace_counter *rise = &rises->counters[rises->count++];

	*rise = (struct rdmatrace_counter){ .increase = cpu_to_le64(increase) };
	memcpy(rise->name, counter->kind->name, strlen(counter->kind->name));
}

/* Compares each counter with the sample before, and makes the latest values the previous ones. */
static void find_rises(struct rdmt_port_counters *counters, enum rdmt_sample_kind kind,
		       bool skip_totals, struct rdmt_rises *rises)
{
	struct rdmt_event event = { .data = (const __u8 *)rises->counters };
	struct rdmt_symptoms symptoms;
	bool other_counter_rose = false;

	for (size_t i = 0; i < counters->count; i++) {
		struct rdmt_port_counter *counter = &counters->all[i];
		__u64 increase = rdmt_counter_increase(counter->previous, counter->latest);
		bool is_old_link_error = kind != RDMT_SAMPLE_NEXT && is_of_link(counter);
		bool is_unsettled = skip_totals && is_total_or_flush(counter);

		if (!counter->has_previous || is_old_link_error || is_unsettled)
			increase = 0;
		/* A count of exceeded retries is kept even at 0, which rules that cause out. */
		if (increase || counter->kind->meaning == RDMT_RETRY_EXCEEDED)
			add_rise(rises, counter, increase);
		other_counter_rose |= increase && !is_total_or_flush(counter);
		counter->previous = counter->latest;
		counter->has_previous = kind != RDMT_SAMPLE_BASELINE || !counter->standard;
	}
	event.data_size = rises->count * sizeof(*rises->counters);
	rdmt_symptoms_of(&symptoms, &event);
	rises->error = rdmt_symptoms_are_errors(&symptoms);
	if (!rises->error && !other_counter_rose)
		rises->count = 0;
}

bool rdmt_port_counters_read(struct rdmt_port_counters *counters, const struct rdmt_port_name *port,
			     enum rdmt_sample_kind kind, struct rdmt_rises *rises)
{
	bool was_unsettled = counters->unsettled;
	__u64 now = rdmt_monotonic_ns();

	rises->count = 0;
	rises->error = false;
	rises->since_ns = counters->read_ns;
	if (!counters->listed && !list_counters(counters, port))
		return false;
	if (!read_all(counters, port, kind != RDMT_SAMPLE_BASELINE) || !settle(counters, port))
		return false;
	/* Totals that were unsettled last time are no base to compare with either. */
	find_rises(counters, kind, was_unsettled || counters->unsettled, rises);
	counters->read_ns = now;
	return true;
}
