// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <arpa/inet.h>

#include "host/host.h"
#include "host/ports.h"
#include "util/source.h"
#include "util/util.h"

#define DEVICES	"/sys/class/infiniband/"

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

/* True if @port is @wanted, or one of those that it stands for. */
static bool rdmt_port_is(const struct rdmt_port_name *port, const struct rdmt_port_name *wanted)
{
	return (!wanted->number || port->number == wanted->number) &&
	       !strcmp(port->dev, wanted->dev);
}

void rdmt_sysfs_visit_ports(void (*visit)(void *context, const struct rdmt_port_name *port),
			    void *context)
{
	glob_t paths;

	if (glob(DEVICES "*/ports/[1-9]*", 0, NULL, &paths))
		return;
	for (size_t i = 0; i < paths.gl_pathc; i++) {
		const char *dev = paths.gl_pathv[i] + strlen(DEVICES);
		struct rdmt_port_name port = { .number = strtoul(strrchr(dev, '/') + 1, NULL, 10) };

		snprintf(port.dev, sizeof(port.dev), "%.*s", (int)strcspn(dev, "/"), dev);
		visit(context, &port);
	}
	globfree(&paths);
}

static const char *locate(char whole[PATH_MAX], const struct rdmt_port_name *port, const char *path)
{
	snprintf(whole, PATH_MAX, DEVICES "%s/ports/%u/%s", port->dev, port->number, path);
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
	int fd = open(locate(whole, port, path), O_RDONLY | O_CLOEXEC), error;
	ssize_t got;

	*text = '\0';
	if (fd < 0)
		return false;
	do
		got = read(fd, text, size - 1);
	while (got < 0 && errno == EINTR);
	error = errno;
	close(fd);
	errno = error;
	text[got > 0 ? got : 0] = '\0';
	text[strcspn(text, "\n")] = '\0';
	return got >= 0;
}

bool rdmt_sysfs_read_link(const struct rdmt_port_name *port, const char *path, char *text,
			  size_t size)
{
	char whole[PATH_MAX];
	ssize_t got = readlink(locate(whole, port, path), text, size - 1);

	text[got > 0 ? got : 0] = '\0';
	return got > 0;
}

/* The line must begin with a number, decimal or with 0x. */
static bool rdmt_sysfs_read_number(const struct rdmt_port_name *port, const char *path,
				   __u64 *number)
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

#define REREADS_MAX	3

static const char *directory(bool standard)
{
	return standard ? "counters" : "hw_counters";
}

bool rdmt_port_is_gone(int error)
{
	return error == ENOENT || error == ENODEV;
}

static bool is_of_link(const struct rdmt_port_counter *counter)
{
	return counter->kind->meaning == RDMT_LINK_DOWNED ||
	       counter->kind->meaning == RDMT_LINK_ERRORS;
}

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
				kind, standard, .has_value = counters->from_zero && !standard,
			};
	}
	closedir(dir);
}

static bool list(struct rdmt_port_counters *counters, const struct rdmt_port_name *port)
{
	DIR *dir;

	counters->count = 0;
	list_directory(counters, port, false);
	list_directory(counters, port, true);
	/* A port that is still there has shown all that it has. */
	dir = rdmt_sysfs_open_dir(port, "");
	counters->listed = dir;
	if (dir)
		closedir(dir);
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
	rdmt_report("cannot read the link's counters of %s/%u (%s), so they are left alone",
		    port->dev, port->number, strerror(errno));
	while (counters->count && counters->all[counters->count - 1].standard)
		counters->count--;
}

static bool read_all(struct rdmt_port_counters *counters, const struct rdmt_port_name *port,
		     bool standard_too)
{
	for (size_t i = 0; i < counters->count; i++) {
		struct rdmt_port_counter *counter = &counters->all[i];

		if ((counter->standard && !standard_too) || read_one(counter, port))
			continue;
		if (!counter->standard || rdmt_port_is_gone(errno))
			return false;
		give_up_standard(counters, port);
	}
	return true;
}

/*
 * A total is compared with its flushes, but each is read at its own moment. So they are read
 * until they stand still. If they never do, the totals are left out, so that no flush
 * passes for a failure.
 */
static bool settle(struct rdmt_port_counters *counters, const struct rdmt_port_name *port)
{
	struct rdmt_port_counter *counter, *end = counters->all + counters->count;
	bool moving = false, has_totals = false;

	for (counter = counters->all; counter < end; counter++) {
		has_totals |= is_total_or_flush(counter);
		moving |= counts_completions(counter) && counter->latest != counter->value;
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

static void find_rises(struct rdmt_port_counters *counters, enum rdmt_sample_kind kind,
		       bool skip_totals, struct rdmt_rises *rises)
{
	struct rdmt_event event = { .data = (const __u8 *)rises->counters };
	struct rdmt_symptoms symptoms;
	bool more_than_flushes = false;

	for (size_t i = 0; i < counters->count; i++) {
		struct rdmt_port_counter *counter = &counters->all[i];
		__u64 increase = rdmt_counter_increase(counter->value, counter->latest);

		if (!counter->has_value || (kind != RDMT_SAMPLE_NEXT && is_of_link(counter)) ||
		    (skip_totals && is_total_or_flush(counter)))
			increase = 0;
		/* That this counter stood still says what a failure was not. */
		if (increase || counter->kind->meaning == RDMT_GAVE_UP)
			add_rise(rises, counter, increase);
		more_than_flushes |= increase && !is_total_or_flush(counter);
		counter->value = counter->latest;
		counter->has_value = kind != RDMT_SAMPLE_BASELINE || !counter->standard;
	}
	event.data_size = rises->count * sizeof(*rises->counters);
	rdmt_symptoms_of(&symptoms, &event);
	rises->error = rdmt_symptoms_are_errors(&symptoms);
	if (!rises->error && !more_than_flushes)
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
	if ((!counters->listed && !list(counters, port)) ||
	    !read_all(counters, port, kind != RDMT_SAMPLE_BASELINE) || !settle(counters, port))
		return false;
	find_rises(counters, kind, was_unsettled || counters->unsettled, rises);
	counters->read_ns = now;
	return true;
}

#define GIDS_MAX	1024
#define PKEYS_MAX	128
/* Tables are long and fill from the start, so this many empty entries in a row end the search. */
#define EMPTY_MAX	32
#define PKEY_NUMBER	0x7fff

struct description {
	const struct rdmt_noted_ports *noted;
	const struct rdmt_input_request *request;
	struct rdmt_made *made;
};

static bool read_entry(const struct rdmt_port_name *port, const char *table, unsigned int index,
		       char *text, size_t size)
{
	char path[NAME_MAX];

	snprintf(path, sizeof(path), "%s/%u", table, index);
	return rdmt_sysfs_read(port, path, text, size);
}

/* Returns the number of entries up to the last that is not empty. */
static size_t read_pkeys(const struct rdmt_port_name *port, __le16 pkeys[PKEYS_MAX])
{
	size_t count = 0;
	char text[16];

	for (unsigned int i = 0; i < PKEYS_MAX && i < count + EMPTY_MAX &&
	     read_entry(port, "pkeys", i, text, sizeof(text)); i++) {
		pkeys[i] = cpu_to_le16(strtoul(text, NULL, 0));
		if (le16_to_cpu(pkeys[i]) & PKEY_NUMBER)
			count = i + 1;
	}
	return count;
}

/* An empty entry is all zeros, but may have InfiniBand's default prefix. */
static bool is_empty(const __u8 gid[16])
{
	static const __u8 zeros[16], prefix_only[16] = { 0xfe, 0x80 };

	return !memcmp(gid, zeros, sizeof(zeros)) || !memcmp(gid, prefix_only, sizeof(prefix_only));
}

/* sysfs has one name for the GIDs of InfiniBand, RoCE v1 and iWARP. */
static enum rdmatrace_gid_type plain_gid_type(const struct rdmt_port_name *port, bool ethernet)
{
	char text[32];

	if (!ethernet)
		return RDMATRACE_GID_IB;
	rdmt_sysfs_read(port, "../../node_type", text, sizeof(text));
	return strstr(text, ": CA") ? RDMATRACE_GID_ROCE_V1 : RDMATRACE_GID_UNKNOWN;
}

static void add_gids(const struct rdmt_port_name *port, bool ethernet, struct rdmt_made *made)
{
	enum rdmatrace_gid_type plain_type = plain_gid_type(port, ethernet);
	char text[INET6_ADDRSTRLEN];

	for (unsigned int i = 0, used = 0; i < GIDS_MAX && i < used + EMPTY_MAX &&
	     read_entry(port, "gids", i, text, sizeof(text)); i++) {
		struct rdmatrace_gid entry = { .index = cpu_to_le16(i) };

		if (inet_pton(AF_INET6, text, entry.gid) != 1 || is_empty(entry.gid))
			continue;
		used = i + 1;
		if (read_entry(port, "gid_attrs/types", i, text, sizeof(text)))
			entry.type = strcmp(text, "RoCE v2") ? plain_type : RDMATRACE_GID_ROCE_V2;
		read_entry(port, "gid_attrs/ndevs", i, entry.netdev, sizeof(entry.netdev));
		rdmt_made_add(made, &(struct rdmt_draft){
			RDMATRACE_PORT_GID, .dev = port->dev, .dev_port = port->number,
			.body = &entry,
		});
	}
}

void rdmt_port_describe(const struct rdmt_port_name *port, struct rdmt_made *made)
{
	__u64 state, lid = 0, lmc = 0;
	struct rdmatrace_port_info info;
	__le16 pkeys[PKEYS_MAX];
	size_t pkey_count = 0;
	char layer[16];
	bool ethernet;

	if (!rdmt_sysfs_read(port, "link_layer", layer, sizeof(layer)) ||
	    !rdmt_sysfs_read_number(port, "state", &state))
		return;
	ethernet = !strcmp(layer, "Ethernet");
	if (!ethernet) {
		rdmt_sysfs_read_number(port, "lid", &lid);
		rdmt_sysfs_read_number(port, "lid_mask_count", &lmc);
		pkey_count = read_pkeys(port, pkeys);
	}
	info = (struct rdmatrace_port_info){
		.lid = cpu_to_le32(lid), .lmc = lmc, .state = state, .ethernet = ethernet,
	};
	rdmt_made_add(made, &(struct rdmt_draft){
		RDMATRACE_PORT_INFO, .dev = port->dev, .dev_port = port->number, .body = &info,
		.data = pkeys, .data_size = pkey_count * sizeof(*pkeys),
	});
	add_gids(port, ethernet, made);
}

static bool is_noted(const struct rdmt_noted_ports *noted, const struct rdmt_port_name *port)
{
	for (size_t i = 0; i < noted->count; i++)
		if (rdmt_port_is(port, &noted->all[i]))
			return true;
	return false;
}

void rdmt_noted_ports_note(struct rdmt_noted_ports *noted, const struct rdmt_event *event)
{
	struct rdmt_port_name port;

	for (size_t i = 0; event->type == RDMATRACE_DEV_EVENT && i < noted->count; i++)
		rdmt_port_follow_rename(&noted->all[i], event);
	if (!rdmt_event_needs_port(event) || noted->count == RDMT_PORTS_MAX)
		return;
	port = rdmt_port_of(event);
	if (is_noted(noted, &port))
		return;
	noted->all = array_grow(noted->all, noted->count, sizeof(port));
	noted->all[noted->count++] = port;
}

static void describe_if_noted(void *context, const struct rdmt_port_name *port)
{
	const struct description *description = context;

	if (is_noted(description->noted, port) &&
	    !rdmt_request_spares(description->request, port->dev))
		rdmt_port_describe(port, description->made);
}

void rdmt_noted_ports_describe(const struct rdmt_noted_ports *noted,
			       const struct rdmt_input_request *request, struct rdmt_made *made)
{
	if (noted->count)
		rdmt_sysfs_visit_ports(describe_if_noted,
				       &(struct description){ noted, request, made });
}

void rdmt_noted_ports_free(struct rdmt_noted_ports *noted)
{
	free(noted->all);
}
