// SPDX-License-Identifier: GPL-2.0
/* The reader's samples of a port. */
#ifdef __KERNEL__
#include <rdma/ib_verbs.h>
#endif

#include "format.h"
#include "walk.h"

/* No port has more of either, and more would leave no room for the rest of a line. */
#define COUNTERS_MAX	64
#define PKEYS_MAX	128

static const struct rdmt_name sampling_rows[] = {
	OWN_NAME(ON, RDMATRACE_SAMPLING_ON),
	OWN_NAME(OFF, RDMATRACE_SAMPLING_OFF),
	OWN_NAME(FAILED, RDMATRACE_SAMPLING_FAILED),
};

static const struct rdmt_names sampling_states = NAMES(sampling_rows);

static const struct rdmt_name port_state_rows[] = {
	NAME(IB_PORT_, DOWN, 1),
	NAME(IB_PORT_, INIT, 2),
	NAME(IB_PORT_, ARMED, 3),
	NAME(IB_PORT_, ACTIVE, 4),
	NAME(IB_PORT_, ACTIVE_DEFER, 5),
};

static const struct rdmt_names port_states = NAMES(port_state_rows);

static void put_since(struct rdmt_sink *sink, const struct rdmt_event *event, __le64 since_ns)
{
	__u64 age_ns = le64_to_cpu(event->header->mono_ns) - le64_to_cpu(since_ns);

	rdmt_put_time(sink, KEY("since"), le64_to_cpu(event->header->real_ns) - age_ns);
}

/* A name becomes a key, and keys are not escaped. Returns 0 unless it is a plain word. */
static unsigned int copy_key(char *key, const char *name)
{
	unsigned int len;

	for (len = 0; len < RDMATRACE_COUNTER_LEN && name[len]; len++) {
		char c = name[len];
		bool letter = (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');

		if (!letter && (c < '0' || c > '9') && c != '_')
			return 0;
		key[len] = c;
	}
	return len;
}

void rdmt_walk_port_counters(struct rdmt_sink *sink, const struct rdmt_event *event)
{
	const struct rdmatrace_counter *counters = (const void *)event->data;
	const struct rdmatrace_port_counters *body = event->body;
	char key[RDMATRACE_COUNTER_LEN + RDMT_TEXT_SLACK] = "";
	unsigned int i;

	rdmt_put_no_main(sink);
	put_since(sink, event, body->since_ns);
	rdmt_open_object(sink, KEY("counters"));
	for (i = 0; i < event->data_size / sizeof(*counters) && i < COUNTERS_MAX; i++) {
		struct rdmt_str name = { .text = key, .len = copy_key(key, counters[i].name) };

		if (name.len && counters[i].increase)
			rdmt_put_uint(sink, name, le64_to_cpu(counters[i].increase));
	}
	rdmt_close_object(sink);
	if (rdmt_wants_all(sink) && body->states_listed)
		rdmt_put_bool(sink, KEY("states_listed"), true);
}

void rdmt_walk_port_sampling(struct rdmt_sink *sink, const struct rdmt_event *event)
{
	const struct rdmatrace_port_sampling *sampling = event->body;

	rdmt_put_main(sink, KEY("state"), &sampling_states, sampling->state);
	put_since(sink, event, sampling->since_ns);
}

static void put_pkeys(struct rdmt_sink *sink, const struct rdmt_event *event)
{
	const __le16 *pkeys = (const void *)event->data;
	unsigned int i;

	rdmt_open_array(sink, KEY("pkeys"));
	for (i = 0; i < event->data_size / sizeof(*pkeys) && i < PKEYS_MAX; i++) {
		if (!pkeys[i])
			continue;
		rdmt_open_item(sink, KEY("pkeys"));
		rdmt_put_uint(sink, KEY("pkey_index"), i);
		rdmt_put_hex(sink, KEY("pkey"), le16_to_cpu(pkeys[i]));
		rdmt_close_object(sink);
	}
	rdmt_close_array(sink);
}

void rdmt_walk_port_info(struct rdmt_sink *sink, const struct rdmt_event *event)
{
	const struct rdmatrace_port_info *info = event->body;

	rdmt_put_main(sink, KEY("state"), &port_states, info->state);
	rdmt_put_str(sink, KEY("link_layer"),
		     info->ethernet ? RDMT_STR("Ethernet") : RDMT_STR("InfiniBand"));
	if (info->lid) {
		rdmt_put_uint(sink, KEY("lid"), le32_to_cpu(info->lid));
		rdmt_put_uint(sink, KEY("lmc"), info->lmc);
	}
	if (event->data_size && rdmt_wants_all(sink))
		put_pkeys(sink, event);
}

void rdmt_walk_port_gid(struct rdmt_sink *sink, const struct rdmt_event *event)
{
	const struct rdmatrace_gid *entry = event->body;

	rdmt_put_no_main(sink);
	rdmt_put_addr(sink, KEY("gid"), RDMATRACE_AF_GID, entry->gid);
	rdmt_put_uint(sink, KEY("gid_index"), le16_to_cpu(entry->index));
	if (entry->type)
		rdmt_put_enum(sink, KEY("gid_type"), &rdmt_gid_types, entry->type);
	rdmt_put_name(sink, KEY("netdev"), entry->netdev, sizeof(entry->netdev));
}
