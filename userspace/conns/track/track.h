/* SPDX-License-Identifier: GPL-2.0 */
/* A set of time spans in which records are missing. */
#ifndef RDMT_TRACK_H
#define RDMT_TRACK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <sys/queue.h>

#include "conns/track/end.h"
#include "format.h"
#include "util/source.h"
#include "util/util.h"

struct span {
	uint64_t from_ns;
	uint64_t to_ns;
};

/* Bounded: when it is full, neighbours are joined, which can only add doubt. */
struct gaps {
	struct span *spans;
	size_t count;
};

void gaps_add(struct gaps *gaps, uint64_t from_ns, uint64_t to_ns);
bool gaps_overlap(const struct gaps *gaps, uint64_t from_ns, uint64_t to_ns);
void gaps_free(struct gaps *gaps);

/*
 * Whose job an end belongs to. An end keeps only the number of its owner's cgroup. Its load has
 * the paths, from whichever records brought them.
 */

/* Beyond so many in one load, the path that was seen longest ago is forgotten. */
#define CGROUPS_MAX	65536

struct end;

/* All zeros is an empty one. */
struct jobs {
	struct hash_table cgroups;		/* by number */
	struct hash_table ids;

	TAILQ_HEAD(, cgroup) by_age;		/* oldest first */
};

void jobs_note(struct jobs *jobs, const struct rdmt_event *event);
void jobs_free(struct jobs *jobs);

/*
 * These return NULL for what is not known. The text lasts until the load's next record. The
 * path is untrusted. Within a load, the ends of one job get the same pointer.
 */
const char *end_cgroup(const struct end *end);
const char *end_job(const struct end *end);
/* The end's job, if its id is the same on all of the job's hosts. */
const char *cluster_job_of(const struct end *end);
/* A hash that is equal for one such job, or without one, for one program and user. 0: the kernel. */
uint64_t job_key(const struct end *end);

/*
 * One load of the module on one host, and which of its records are missing. A load has
 * one monotonic clock and one series of serials.
 */

/* The sequence numbers that were seen of one of the module's buffers. */
struct buffer_seen {
	uint64_t first_seq;
	uint64_t first_ns;
	uint64_t next_seq;	/* 0: nothing was seen of it */
};

struct dev_name {
	char text[RDMATRACE_DEV_LEN];
	unsigned int length;
};

/* A listener that the module does not know, and that netlink has shown. */
struct old_listener {
	struct rdmatrace_listener listener;
	bool datagram;
};

struct load {
	const struct rdmt_source *source;
	uint64_t first_ns;		/* monotonic, as are the next three */
	uint64_t last_ns;
	uint64_t last_skip_ns;		/* the latest jump in a buffer's sequence numbers */
	uint64_t groups_off_since_ns;	/* cma or cm is not being recorded; 0: both are */
	struct gaps lost;		/* records are missing, whatever the reason */
	struct gaps missed;		/* probes did not fire, so milestones are missing too */
	struct gaps calls_missed;	/* only those for verbs calls did not */
	struct gaps filtered;		/* only a filtered capture covers this time */
	struct gaps unfollowed;		/* a request or a DREQ arrived that had no entry */
	uint64_t cq_off_ns;		/* the last time that completions were not traced */
	bool cq_off;
	struct port *ports;
	struct streak *streaks;		/* see loops.c */
	struct old_listener *old_listeners;
	size_t old_listener_count;
	struct buffer_seen *buffers;	/* each CPU's routine and error buffer */
	size_t buffer_count;
	struct dev_name *devs;
	size_t dev_count;
	struct jobs jobs;

	TAILQ_HEAD(, end) ends;		/* those that the tracker has, oldest first */
	bool table_was_full;
	bool has_routine;		/* it was not saved with --errors */
};

/* Takes every record of the load, oldest first. */
void load_note(struct load *load, const struct rdmt_item *item);
/* Returns a number that stands for the device, or 0 if there are too many. */
uint16_t load_dev(struct load *load, const char *name, unsigned int length);
void load_free(struct load *load);

static inline bool load_sees(const struct load *load, enum rdmt_sight sight)
{
	return load->source->sees & sight;
}

static inline const struct dev_name *load_dev_name(const struct load *load, uint16_t dev)
{
	return dev ? &load->devs[dev - 1] : NULL;
}

static inline const struct dev_name *end_dev(const struct end *end)
{
	return load_dev_name(end->load, end->dev);
}

static inline bool load_dev_is(const struct load *load, uint16_t dev, const char *name,
			       unsigned int length)
{
	return dev && load->devs[dev - 1].length == length &&
	       !memcmp(load->devs[dev - 1].text, name, length);
}

/* What a load's records say about each port: its addresses over time, and when it was sampled. */

/* An address, and the time for which it had one index of the GID table. */
struct gid_tenure {
	struct rdmatrace_gid entry;
	uint64_t from_ns;	/* 0: since before the records begin */
	uint64_t until_ns;	/* UINT64_MAX: it is still there */
};

struct port {
	struct port *next;		/* of the same load */
	uint16_t dev;
	uint16_t number;
	uint32_t lid;			/* 0: unknown */
	__le16 *pkeys;
	size_t pkey_count;
	struct gid_tenure *gids;	/* oldest first */
	size_t gid_count;
	uint64_t down_since_ns;		/* 0: up, as far as is known */

	struct gaps unsampled;
	uint64_t sampled_until_ns;	/* 0: it never was */
	bool sampling;

	/* The last two samples with retransmissions, latest first, if one consumer had the port. */
	uint64_t retransmitted_ns[2];
	uint64_t retransmitter;		/* a hash of that consumer and its peer */
};

/* Returns the port that the record concerns, or NULL if it names none or there are too many. */
struct port *port_of_record(struct load *load, const struct rdmt_event *event);
/* Returns NULL if no record has told of it. */
const struct port *port_of_end(const struct end *end);
/* Takes a dev.event or a sample of this port. */
void port_note(struct port *port, const struct rdmt_event *event);
void ports_free(struct port *ports);

/* These two return NULL if the table had no such entry at that time, as far as is known. */
const struct gid_tenure *port_gid_at(const struct port *port, unsigned int index, uint64_t ns);
/* The entry that had this index last, and was gone by then. */
const struct gid_tenure *port_former_gid(const struct port *port, unsigned int index, uint64_t ns);
/* True if every rise of the port's counters in this time was recorded. */
bool port_was_sampled(const struct port *port, uint64_t from_ns, uint64_t to_ns);

/* An end whose records name no port is taken to be on each of its device's. */
static inline bool end_is_on(const struct end *end, const struct load *load,
			     const struct port *port)
{
	return end->load == load && end->dev == port->dev &&
	       (!end->port || end->port == port->number);
}

static inline bool tenure_covers(const struct gid_tenure *tenure, uint64_t ns)
{
	return tenure->from_ns <= ns && ns < tenure->until_ns;
}

/*
 * Sorts records into ends, and says when an end is finished. Nothing here judges.
 *
 * An end is open until it is over. It then lingers, because late messages may still
 * arrive for it. After that it is finished: the caller takes it, and the tracker
 * forgets it.
 */

/* Longer than a peer goes on repeating a message. */
#define LINGER_NS	(300 * RDMT_NS_PER_SECOND)
/* Beyond these numbers, the ends that have waited longest count as finished. */
#define LINGERING_MAX	16384
#define OPEN_MAX	(1 << 20)

TAILQ_HEAD(end_queue, end);

struct tracker {
	bool keep_timelines;
	/* Optional. An end was changed by a record that is not its own. */
	void (*touched)(struct tracker *tracker, struct end *end);
	struct load **loads;		/* by the source's index; some may be NULL */
	size_t load_count;
	struct hash_table ends;		/* by serial */
	struct hash_table keys;		/* see keys.h */
	struct end_queue open;		/* oldest first, like the next */
	struct end_queue lingering;
	size_t lingering_count;
	uint64_t ends_seen;
	uint64_t *finished;		/* the hashes of recently finished ends */
};

void tracker_init(struct tracker *tracker, bool keep_timelines);
/* Take all ends first. Their loads go with the tracker. */
void tracker_free(struct tracker *tracker);

/* Returns the load that the source stands for, and adds it if it is new. */
struct load *tracker_load(struct tracker *tracker, const struct rdmt_source *source);
/* Takes every record of a load, oldest first. Returns the end that it changed, or NULL. */
struct end *tracker_note(struct tracker *tracker, struct load *load, const struct rdmt_item *item);

/* Each hands over one end, or returns NULL. The second is for when the input has ended. */
struct end *tracker_take_finished(struct tracker *tracker);
struct end *tracker_take_any(struct tracker *tracker);

/* Visits the open ends and then the lingering ones. Start with NULL. */
static inline struct end *tracker_next(struct tracker *tracker, struct end *end)
{
	struct end *next = end ? TAILQ_NEXT(end, queue) : TAILQ_FIRST(&tracker->open);

	return next || (end && end->lingering) ? next : TAILQ_FIRST(&tracker->lingering);
}

/* Visits those of one load, which among a thousand is far less work. */
#define for_each_end_of(end, load)	TAILQ_FOREACH(end, &(load)->ends, of_load)

static inline void tracker_touch(struct tracker *tracker, struct end *end)
{
	if (tracker->touched)
		tracker->touched(tracker, end);
}

/*
 * Finds an end by other things than its serial. One end's records can come under several
 * serials, or under none, if the module was loaded late or its table was full. Such an
 * end is "pieced" together by its addresses, or by the numbers in its messages.
 */

enum end_key_kind {
	KEY_OTHER_SERIAL = 1,
	KEY_LOCAL_ID,
	KEY_REMOTE_ID,
	KEY_ADDRESSES,
	KEY_THREAD,
	KEY_QP,
};

/* A key is a hash of 64 bits with a random seed, so two different ones are never equal. */
uint64_t key_of_number(const struct load *load, enum end_key_kind kind, uint64_t number);
/* Returns 0 unless the conn part has a peer's address and both ports. */
uint64_t key_of_addresses(const struct load *load, const struct rdmatrace_conn *conn);

/* Returns 0 unless the record names a device and a QP. */
uint64_t key_of_qp(const struct load *load, const struct rdmt_event *event);

/* Takes the key away from any end that had it. A key of 0 is ignored, and never found. */
void keys_add(struct hash_table *keys, struct end *end, uint64_t key);
struct end *keys_find(const struct hash_table *keys, uint64_t key);
void keys_remove_all(struct hash_table *keys, struct end *end);

/*
 * Records for which the module had no entry, usually because its table was full. They
 * are evidence like any other, so this works out what their conn part would have said.
 */

/* Returns the end that the record belongs to, or NULL. */
struct end *orphan_find_end(const struct hash_table *keys, const struct load *load,
			    const struct rdmt_event *event);
/* True if the record, which has no end yet, shows that there is one. */
bool orphan_starts_end(const struct rdmt_event *event);
/* Returns a conn part for the record, and lets later records find its end. */
struct rdmatrace_conn orphan_adopt(struct hash_table *keys, struct end *end,
				   const struct rdmt_event *event);

/*
 * Ends of role `call`: failed verbs calls and multicast joins, which belong to no connection.
 * One end stands for all the times that one thread, or one port, failed in the same way.
 */

/* These take a verbs.call or an sa.reply. The serial of its end is 0 if it concerns no failure. */
uint64_t call_serial(const struct hash_table *keys, const struct load *load,
		     const struct rdmt_event *event);
/* False for a record that tells of a success, and so can only change an end that exists. */
bool call_starts_end(const struct rdmt_event *event);
void call_update(struct hash_table *keys, struct end *end, const struct rdmt_item *item);
/* True if the latest of its calls failed, as opposed to a retry that worked. */
bool call_failed_last(const struct end *end);

/* The first size of a queue that is over the device's limit. Its name is NULL if none is. */
struct excess {
	const char *name;
	uint32_t asked;
	uint32_t allowed;
};

struct excess call_excess(const struct rdmatrace_verbs_call *call);

/* Picks out the records that can explain a failure. */

/* Keeps the record as a clue, if it is one. @then is how far the end had come at that record. */
void clues_note(struct end *end, const struct progress *then, const struct rdmt_event *event);

/* Gives the end a copy of the clue, in place of any that it has of that kind, and returns it. */
struct clue *end_put_clue(struct end *end, const struct clue *clue);
/* For what the end learns from others' records: returns its clue of this kind, or a new one. */
struct clue *end_get_clue(struct end *end, enum clue_kind kind, uint64_t mono_ns);
/*
 * Merges a sign that the end's QP has failed into its one CLUE_QP_FAILED, and returns that. The
 * clue gets the earliest time by which the QP had certainly failed. @wc_status is 0 if unknown.
 */
struct clue *note_qp_failure(struct end *end, uint64_t mono_ns, enum failure_source source,
			     unsigned int wc_status);

/* A REJ's reason or a SIDR_REP's status; 0 for any other message. */
int reject_reason(const struct rdmt_event *event);

/* Takes a record of this end. Returns false, and changes nothing, if it has had it before. */
bool end_update(struct end *end, const struct rdmt_item *item);
/* Adds one of the end's own records to its time line, which it must have. */
void timeline_note(struct end *end, const struct progress *then, const struct rdmt_event *event);
/* The same for a record of its port or device, if it has a time line. */
void timeline_note_outside(struct end *end, const struct rdmt_event *event);

/*
 * A port's counters tell that QPs have failed, but not which. This finds them, as far as
 * something else points at them, and leaves the port's other connections alone.
 */

/* The failures that a sample shows. */
struct port_failures {
	uint64_t count;
	unsigned int status;	/* of their completions; 0: unknown, or not the same for all */
	struct counter_rise rise;
	const struct end *suspect;	/* all the likeliest ends have its owner; or NULL */
};

/* Takes a port.counters record. Returns the failures for which no end could be found. */
struct port_failures blame_ends(struct tracker *tracker, const struct load *load, struct port *port,
				const struct rdmt_event *event);

/* Call it when an end has ended. Gives it a clue if it had been retransmitting until then. */
void blame_stall(struct end *end);

/* Hands the events of a device, a port or a CQ to each connection that depends on it. */

/* Takes a dev.event that is not a QP's. @port is the record's, or NULL. */
void outages_note(struct tracker *tracker, struct load *load, const struct port *port,
		  const struct rdmt_event *event);

/* Finds a kernel consumer that connects to one peer again and again, and closes at once. */

/* Call it when an end has ended. Gives it a clue if it is a late round of such a loop. */
void loops_note(struct end *end);

/* Completes a refusal with the listeners that are older than the module. */

/* Adds those on the end's port to the clues that list listeners. It can be repeated. */
void add_old_listeners(struct end *end);

/* How long each phase of a connection took, read from its time line. */

enum phase {
	PHASE_ADDRESS,
	PHASE_ROUTE,
	PHASE_ACCEPT,
	PHASE_HANDSHAKE,
	PHASE_CONNECTED,
	PHASE_CLOSING,
	PHASE_END
};

/* Fails if the end did not finish the phase, or if the records at its edges are missing. */
bool phase_duration(const struct end *end, enum phase phase, uint64_t *ns);
const char *phase_name(enum phase phase);

/* Questions about the GID that a direct end chose. Each returns NULL if there is no answer. */

/* What its index held at that time. */
const struct rdmatrace_gid *chosen_gid(const struct end *end, uint64_t ns);
/* Where the address that had left its index was at that time. */
const struct rdmatrace_gid *moved_gid(const struct end *end, uint64_t ns);
/* Another entry of its port that routers carry: RoCE v2, and IPv4 if there is one. */
const struct rdmatrace_gid *routable_gid(const struct end *end, uint64_t ns);

static inline bool gid_is_link_local(const uint8_t gid[16])
{
	return gid[0] == 0xfe && (gid[1] & 0xc0) == 0x80;
}

/* Hosts: hosts.c */

/* The name is untrusted, and may be empty. */
const char *host_name(const struct load *load);
/* A hash that is equal for the sources of one host. */
uint64_t host_key(const struct rdmt_source *source);
/* Either may be NULL. */
bool same_host(const struct load *a, const struct load *b);
size_t count_hosts(const struct end *const *ends, size_t count);

/* A hash of the address in any of its forms, or without one, of the LID. 0: both are unknown. */
uint64_t address_key(const struct address *address, uint32_t lid);
uint64_t peer_address_key(const struct end *end);

/* A load that had an address. LIDs have no owners, because every subnet has the same LIDs. */
struct address_owner {
	struct hash_link link;
	const struct load *load;
	uint16_t dev;
	uint64_t since_real_ns;		/* the caller may keep here when the load began */
};

/* Returns the owner if it is new, and otherwise NULL. Clear @owners with free(). */
struct address_owner *address_add_owner(struct hash_table *owners, const struct address *address,
					const struct load *load, uint16_t dev);
/*
 * Returns the first load that had the address of the end's peer; hash_next() gives the others.
 * Private addresses recur, so it returns NULL unless they are all one host's.
 */
const struct address_owner *peer_address_owners(const struct hash_table *owners,
						const struct end *end);

/* Clocks: clocks.c */

/* Ends that seem to have connected further apart than this have wall clocks that differ. */
#define CLOCKS_AGREE_NS	(5 * (int64_t)RDMT_NS_PER_SECOND)

/* How much later @a is than @b. Times in captures can be anything, so this never overflows. */
static inline int64_t later_by(uint64_t a, uint64_t b)
{
	return (int64_t)(a - b);
}

static inline uint64_t apart_ns(uint64_t a, uint64_t b)
{
	return later_by(a, b) < 0 ? b - a : a - b;
}

/* Turns a time on the monotonic clock of the end's load into one on its wall clock. */
static inline uint64_t end_real_ns(const struct end *end, uint64_t mono_ns)
{
	return end->start_real_ns + mono_ns - end->start_ns;
}

/* How the clock of an end is set against its peer's. Two ends of one load have one clock. */
enum alignment {
	BY_WALL_CLOCKS,
	BY_CONNECTING,	/* both ends are taken to have connected at the same moment */
	BY_REQUEST,	/* the request is taken to have arrived as it was sent */
};

/* By the wall clocks, unless those plainly differ. */
enum alignment usual_alignment(const struct end *end);
/* By how much a comparison under usual_alignment() may be wrong. */
int64_t usual_alignment_error_ns(const struct end *end);
/* False if the records of the end or its peer lack the moment that this alignment needs. */
bool can_align(const struct end *end, enum alignment alignment);
/* How much later a monotonic time of the end is than one of its peer. */
int64_t later_than_peer_ns(const struct end *end, uint64_t own_ns, uint64_t peer_ns,
			   enum alignment alignment);
/* True if the peer's QP had stopped at least @margin_ns before the end failed at @failed_ns. */
bool peer_went_first(const struct end *end, uint64_t failed_ns, enum alignment alignment,
		     int64_t margin_ns);

/* One moment, on the monotonic clocks of two loads. */
struct clock_link {
	uint64_t here_ns;
	uint64_t there_ns;
};

/* Keeps a link between the loads of a passive end and its peer. Clear @links with free(). */
void clock_links_note(struct hash_table *links, const struct end *passive);
bool clock_links_find(const struct hash_table *links, const struct load *here,
		      const struct load *there, struct clock_link *link);
/* Moves a span from here to there, and widens it by the error of the link. */
struct span span_there(struct clock_link link, struct span here);

/* A message takes at most this long from one host's records to another's. */
#define TRANSIT_NS	(50 * RDMT_NS_PER_MS)

/* A time on one load's wall clock. */
struct instant {
	const struct load *load;
	uint64_t real_ns;
};

static inline struct instant end_instant(const struct end *end, uint64_t mono_ns)
{
	return (struct instant){ end->load, end_real_ns(end, mono_ns) };
}

/*
 * The offsets between the wall clocks of all loads, as they would be if both ends of each
 * connection had connected at the same moment. Neither they nor the wall clocks are sure to be
 * right, so an order is sure only if it holds by both, with a margin.
 */
struct skews {
	struct host_clock *clocks;	/* by the source's index */
};

/* Relates the clocks of all ends that have a peer. Free the result with skews_free(). */
void skews_measure(struct skews *skews, const struct end *const *ends, size_t count);
void skews_free(struct skews *skews);
/* The best guess at the true time. It is good for sorting, and no proof of an order. */
uint64_t skews_guess_ns(const struct skews *skews, struct instant instant);
/* How far apart two times of these loads must be for their order to be sure. */
uint64_t skews_margin_ns(const struct skews *skews, const struct load *a, const struct load *b);
bool skews_surely_before(const struct skews *skews, struct instant a, struct instant b);

/* Retry times: clocks.c */

/* How long the end's QP was asked to retry before it fails with status 12. 0: unknown. */
uint64_t retry_time_ns(const struct end *end);
/* The least and the most that an adapter may make of that. */
uint64_t shortest_retry_time_ns(const struct end *end);
uint64_t longest_retry_time_ns(const struct end *end);

#endif
