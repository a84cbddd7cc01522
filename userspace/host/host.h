/* SPDX-License-Identifier: GPL-2.0 */
/* The loaded module's files. When one cannot be opened, these say what to do. */
#ifndef RDMT_HOST_H
#define RDMT_HOST_H

#include <dirent.h>
#include <stdio.h>
#include <strings.h>

#include "format.h"
#include "util/source.h"
#include "util/util.h"

/* What a command wants to read. */
struct rdmt_input_request {
	/* Captures and directories of them if there are any, or else the module. */
	const char **captures;
	size_t capture_count;

	/* The rest is for reading the module. */
	bool history;		/* start with the history */
	bool follow;		/* go on with new events */
	__u64 stop_ns;		/* stop following at this time, in UTC; 0: never */
	bool packets;
	bool sg;
	__u32 snaplen;		/* 0: not given */
	bool snaplen_all;	/* as much as the module keeps */
	char **child_argv;	/* the program to run meanwhile, or NULL */
	bool writes_stdout;	/* so stop once nobody reads it any more */
	bool stdout_is_data;	/* so send the program's output to standard error */
	bool sample;		/* read the ports' counters while following */
	char **spared;		/* devices that are asked nothing, or "all" */
	size_t spared_count;
};

static inline bool rdmt_request_spares(const struct rdmt_input_request *request, const char *dev)
{
	for (size_t i = 0; i < request->spared_count; i++)
		if (!strcasecmp(request->spared[i], dev) || !strcasecmp(request->spared[i], "all"))
			return true;
	return false;
}

/* The binary stream that a command asks for, or -1. */
int rdmt_debugfs_open_stream(const struct rdmt_input_request *request);
/* For a file that one can do without, such as one that older modules lack. Or -1. */
int rdmt_debugfs_open_quietly(const char *name);
FILE *rdmt_debugfs_open_status(void);

/* The ports in /sys/class/infiniband, and their files. */

/* So many ports are followed. */
#define RDMT_PORTS_MAX	1024

struct rdmt_port_name {
	char dev[RDMATRACE_DEV_LEN + 1];
	unsigned int number;	/* 0: all of the device's */
};

struct rdmt_port_name rdmt_port_of(const struct rdmt_event *event);
/* If the event renames the port's device, so does this. */
void rdmt_port_follow_rename(struct rdmt_port_name *port, const struct rdmt_event *event);

void rdmt_sysfs_visit_ports(void (*visit)(void *context, const struct rdmt_port_name *port),
			    void *context);

/* These take a path below the port's directory, and set errno when they fail. */
DIR *rdmt_sysfs_open_dir(const struct rdmt_port_name *port, const char *path);
/* Gives the first line, without its newline. */
bool rdmt_sysfs_read(const struct rdmt_port_name *port, const char *path, char *text, size_t size);
bool rdmt_sysfs_read_number(const struct rdmt_port_name *port, const char *path, __u64 *number);
/* Gives where a symbolic link leads. */
bool rdmt_sysfs_read_link(const struct rdmt_port_name *port, const char *path, char *text,
			  size_t size);

/* Reads the facts about this host from sysfs and from the module's status. */

/*
 * Says that this source is the loaded module. Nothing is read until
 * rdmt_live_source_refresh() asks for it, and the request must last until then.
 */
void rdmt_host_facts_offer(const struct rdmt_source *source,
			   const struct rdmt_input_request *request);

/* Records that the reader makes or holds itself, in a queue. They pass for the module's. */

/* All zeros is empty. */
struct rdmt_made {
	__u8 *bytes;
	size_t capacity;
	size_t size;
	size_t at;	/* of the next record */
	struct rdmt_widened widened;
};

struct rdmt_draft {
	enum rdmatrace_type type;
	bool error;
	const char *dev;
	unsigned int dev_port;
	const struct rdmatrace_conn *conn;	/* or NULL */
	const void *body;
	const void *data;
	size_t data_size;
};

/* Adds a record with the present time. It must fit into RDMATRACE_RECORD_MAX. */
void rdmt_made_add(struct rdmt_made *made, const struct rdmt_draft *draft);
void rdmt_made_copy(struct rdmt_made *made, const struct rdmatrace_header *record);
/* Returns room for so many bytes at the end. The caller adds to `size` what it has filled. */
void *rdmt_made_reserve(struct rdmt_made *made, size_t size);
/* Returns false if none is left. The item is good until the queue is next used. */
bool rdmt_made_next(struct rdmt_made *made, struct rdmt_item *item);
/* The same without --redact, for the input's own use. */
bool rdmt_made_take(struct rdmt_made *made, struct rdmt_item *item);
void rdmt_made_free(struct rdmt_made *made);

/* Returns the next record, or NULL. */
static inline const struct rdmatrace_header *rdmt_made_peek(const struct rdmt_made *made)
{
	if (made->size - made->at < sizeof(struct rdmatrace_header))
		return NULL;
	return (const void *)(made->bytes + made->at);
}

/* How things stand now: the module's snapshot, and the ids and QPs that it does not know. */

/*
 * Adds it to @snapshot; take it while the module's stream is open. Returns false if the module
 * is of a release that has none. @listeners_only leaves out all else.
 */
bool rdmt_snapshot_take(struct rdmt_made *snapshot, const struct rdmt_input_request *request,
			bool listeners_only);

/*
 * A transfer that fails in a process leaves two traces: its port's counters, and the state of its
 * QP. The sampler reads the first, and has the kernel ask for the second, which the module records.
 * It follows the module's events, so that it leaves ports without a connected QP alone.
 */

struct rdmt_sampler;

/* Reads each port's baseline. Its records go to @made. */
struct rdmt_sampler *rdmt_sampler_start(const struct rdmt_input_request *request,
					struct rdmt_made *made);
/* Takes each of the module's events. */
void rdmt_sampler_note(struct rdmt_sampler *sampler, const struct rdmt_event *event);
/* When the next sample is due, on the monotonic clock; 0: not before another event. */
__u64 rdmt_sampler_due_ns(const struct rdmt_sampler *sampler);
void rdmt_sampler_sample(struct rdmt_sampler *sampler);
/* Takes a last sample, and ends each port's coverage. Nothing is due after that. */
void rdmt_sampler_finish(struct rdmt_sampler *sampler);
void rdmt_sampler_free(struct rdmt_sampler *sampler);

/*
 * Samples are made by a reader, so the module's history lacks them. The service keeps its latest
 * ones in a small file, where the commands that read the history find them.
 */

/* All zeros keeps nothing. */
struct rdmt_sample_store {
	const char *path;
	int fd;
	size_t size;
};

/* It keeps nothing unless RDMATRACE_SAMPLES names a file. An error is reported, and ends it. */
void rdmt_sample_store_open(struct rdmt_sample_store *store);
/* Takes any record. */
void rdmt_sample_store_add(struct rdmt_sample_store *store, const struct rdmt_event *event);
void rdmt_sample_store_close(struct rdmt_sample_store *store);

/* Adds those that were taken under the module's present load, oldest first. */
void rdmt_service_samples_read(struct rdmt_made *samples);

/* A port's LID, P_Keys and GIDs, which tell what a direct end should have used. */

/* Adds port.info, and a port.gid for each GID. Adds nothing if the port cannot be read. */
void rdmt_port_describe(const struct rdmt_port_name *port, struct rdmt_made *made);

/* True if the event's verdict may need its port's description. */
static inline bool rdmt_event_needs_port(const struct rdmt_event *event)
{
	return event->dev_len && (event->type == RDMATRACE_VERBS_CALL ||
				  (event->conn && event->conn->flags & RDMATRACE_CONN_DIRECT));
}

/* The ports of such events, for a snapshot. All zeros is empty. */
struct rdmt_noted_ports {
	struct rdmt_port_name *all;
	size_t count;
};

/* Takes any event. */
void rdmt_noted_ports_note(struct rdmt_noted_ports *noted, const struct rdmt_event *event);
void rdmt_noted_ports_describe(const struct rdmt_noted_ports *noted,
			       const struct rdmt_input_request *request, struct rdmt_made *made);
void rdmt_noted_ports_free(struct rdmt_noted_ports *noted);

#endif
