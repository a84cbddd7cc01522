// SPDX-License-Identifier: GPL-2.0
/* Keeps each node's ports: their facts, and what the records say has gone wrong with them. */
#include <unistd.h>

#include "check/check.h"

#define MERGE_NS	(60 * RDMT_NS_PER_SECOND)
/* A port can raise PORT_ERR again on its way up, as when it waits for the subnet manager. */
#define COMING_UP_NS	(30 * RDMT_NS_PER_SECOND)

static const char *const fact_keys[PROPERTY_END] = {
	[PORT_STATE] = "state",
	[PORT_PHYS_STATE] = "phys_state",
	[PORT_RATE] = "rate",
	[PORT_MTU] = "mtu",
	[PORT_FIRMWARE] = "firmware",
	[PORT_BOARD] = "board",
	[PORT_LAYER] = "link_layer",
	[PORT_DRIVER] = "driver",
	[PORT_FUNCTION] = "function",
	[PORT_PCI] = "pci",
	[PORT_PCIE_LINK] = "pcie_link",
	[PORT_PCIE_POSSIBLE] = "pcie_possible",
	[PORT_USE] = "used_by",
	[PORT_LEGS_DOWN] = "legs_down",
	[PORT_SIBLINGS] = "",
};

struct node *node_of(struct inspection *inspection, const struct rdmt_source *source)
{
	const char *host = source && inspection->request->capture_count ? source->host : NULL;
	struct node *node =
		hash_get(&inspection->nodes, host ? hash_text(0, host, sizeof(node->name)) : 0,
			 sizeof(*node));

	if (!*node->name && host)
		memcpy(node->name, host, sizeof(node->name));
	else if (!*node->name)
		gethostname(node->name, sizeof(node->name) - 1);
	return node;
}

static uint64_t key_of(const struct node *node, const struct rdmt_port_name *name)
{
	return hash_text(hash_number(node->link.hash, name->number), name->dev, sizeof(name->dev));
}

struct node_port *port_named(struct inspection *inspection, struct node *node,
			     const struct rdmt_port_name *name)
{
	struct node_port *port = hash_get(&inspection->by_name, key_of(node, name), sizeof(*port));
	struct rdmt_port_name device;

	if (port->node)
		return port;
	device = *name;
	device.number = 0;
	port->node = node;
	port->name = *name;
	port->device = port_named(inspection, node, &device);
	inspection->ports = array_grow(inspection->ports, inspection->port_count,
				       sizeof(struct node_port *));
	inspection->ports[inspection->port_count++] = port;
	return port;
}

/* Counters and states do not carry over a reboot. This host has only one load, which is NULL. */
static struct node_port *port_in_load(struct inspection *inspection,
				      const struct rdmt_source *source,
				      const struct rdmt_port_name *name)
{
	struct node_port *port = port_named(inspection, node_of(inspection, source), name);

	if (inspection->request->capture_count && port->source != source) {
		memset(port->totals, 0, sizeof(port->totals));
		port->source = source;
		port->down_ns = 0;
	}
	return port;
}

/* Repeats are merged, so that a day of them takes bounded memory. */
static void add_trouble(struct node_port *port, struct trouble trouble)
{
	for (size_t i = port->trouble_count; i--;) {
		struct trouble *old = &port->troubles[i];

		if (trouble.when.first_ns - old->when.first_ns > MERGE_NS)
			break;
		if (old->kind == trouble.kind && old->counter == trouble.counter &&
		    old->event == trouble.event && old->code == trouble.code) {
			old->count += trouble.count;
			rdmt_period_include(&old->when, trouble.when.last_ns);
			return;
		}
	}
	port->troubles = array_grow(port->troubles, port->trouble_count, sizeof(trouble));
	port->troubles[port->trouble_count++] = trouble;
}

void port_forget_old(struct node_port *port)
{
	size_t kept = 0;

	for (size_t i = 0; i < port->trouble_count; i++)
		if (port->troubles[i].when.last_ns >= port->node->from_ns)
			port->troubles[kept++] = port->troubles[i];
	port->trouble_count = kept;
}

/* Takes one counter's total. The caller sets totals_ns after the last one. */
static void take_total(struct node_port *port, const char *name, uint64_t number, uint64_t ns)
{
	const struct rdmt_counter_kind *kind = rdmt_counter_named(name);
	struct rdmt_counter_value *total = port->totals;

	if (!kind || !rdmt_counter_is_of_link(kind))
		return;
	while (total < port->totals + LINK_COUNTERS_MAX - 1 && total->kind && total->kind != kind)
		total++;
	if (total->kind == kind && ns > port->totals_ns) {
		const struct trouble rise = {
			kind->meaning == RDMT_LINK_DOWNED ? TROUBLE_LINK_DOWNED : TROUBLE_ERRORS,
			{ port->totals_ns, ns }, rdmt_counter_increase(total->number, number),
			.counter = kind->name,
		};

		if (rise.count)
			add_trouble(port, rise);
		if (ns > port->compared_ns)
			port->compared_ns = ns;
	}
	*total = (struct rdmt_counter_value){ kind, number };
}

static void take_totals(struct node_port *port, const struct rdmt_event *event, uint64_t ns)
{
	const struct rdmatrace_counter *counters = (const void *)event->data;

	for (size_t i = 0; i < event->data_size / sizeof(*counters); i++)
		take_total(port, counters[i].name, le64_to_cpu(counters[i].increase), ns);
	port->totals_ns = ns;
}

/* @may_lack_returns: PORT_ACTIVE is a routine record, and so the first to be left out. */
static void take_change(struct node_port *port, bool to_active, uint64_t ns, bool may_lack_returns)
{
	bool was_up = !port->down_ns || (may_lack_returns && ns > port->down_ns + COMING_UP_NS);

	if (!to_active && was_up)
		add_trouble(port, (struct trouble){ TROUBLE_WENT_DOWN, { ns, ns }, .count = 1 });
	port->down_ns = to_active ? 0 : ns;
	if (ns >= port->changed_ns) {
		port->changed_ns = ns;
		port->changed_to_active = to_active;
	}
}

static void take_dev_event(struct node_port *port, const struct rdmt_item *item, uint64_t ns)
{
	const struct rdmatrace_dev_event *body = item->event.body;
	unsigned int event = le32_to_cpu(body->event);

	if (event == RDMT_DEV_PORT_ERR || event == RDMT_DEV_PORT_ACTIVE)
		take_change(port, event == RDMT_DEV_PORT_ACTIVE, ns,
			    item->filters || is_before_horizon(&item->event));
	else if (event == RDMATRACE_DEVICE_ADD || event == RDMATRACE_DEVICE_REMOVE)
		port->device->removed_ns = event == RDMATRACE_DEVICE_REMOVE ? ns : 0;
	else if (event == RDMT_DEV_DEVICE_FATAL || rdmt_dev_event_is_fault(event))
		add_trouble(port->device, (struct trouble){
			TROUBLE_FAULT, { ns, ns }, 1, .event = event,
			.code = le16_to_cpu(body->code),
		});
}

void inspection_note(struct inspection *inspection, const struct rdmt_item *item)
{
	const struct rdmt_event *event = &item->event;
	struct rdmt_filter *filter = inspection->filter;
	uint64_t ns = le64_to_cpu(event->header->real_ns);
	bool is_use = event->conn && le32_to_cpu(event->conn->milestones) & RDMATRACE_ESTABLISHED;
	struct node *node = node_of(inspection, item->source);
	struct rdmt_port_name name;
	struct node_port *port;

	node->has_unfiltered |= !item->filters;
	if (filter->given && filter->given & RDMT_BY_SINCE & ~rdmt_filter_met(filter, item))
		return;
	rdmt_period_include(&node->recorded, ns);
	if (!event->dev_len ||
	    !(is_use || event->type == RDMATRACE_DEV_EVENT || event->type == RDMATRACE_PORT_TOTALS))
		return;
	name = rdmt_port_of(event);
	port = port_in_load(inspection, item->source, &name);
	if (is_use && ns > port->used_ns)
		port->used_ns = ns;
	if (event->type == RDMATRACE_DEV_EVENT)
		take_dev_event(port, item, ns);
	else if (event->type == RDMATRACE_PORT_TOTALS)
		take_totals(port, event, ns);
}

static struct node_port *port_of_fact(struct inspection *inspection,
				      const struct rdmt_source *source, struct rdmt_fact *fact)
{
	char *slash = strrchr(fact->port, '/');
	struct rdmt_port_name name = { .number = slash ? strtoul(slash + 1, NULL, 10) : 0 };

	if (!name.number)
		return NULL;
	snprintf(name.dev, sizeof(name.dev), "%.*s", (int)(slash - fact->port), fact->port);
	return port_in_load(inspection, source, &name);
}

/* A capture's facts can be older than a port's last event, and its rate is then unknown. */
static void take_fact(struct node_port *port, const struct rdmt_fact *fact, bool is_outdated)
{
	enum property which = 0;
	const char *value = fact->value;

	while (which < PROPERTY_END && strcmp(fact->key, fact_keys[which]) != 0)
		which++;
	port->now.exists = true;
	port->device->now.exists = true;
	if (is_outdated && which == PORT_STATE)
		value = port->changed_to_active ? "ACTIVE" : "DOWN";
	if (which == PROPERTY_END ||
	    (is_outdated && (which == PORT_RATE || which == PORT_PHYS_STATE)))
		return;
	snprintf(port->now.facts[which], sizeof(*port->now.facts), "%.*s",
		 (int)sizeof(*port->now.facts) - 1, value);
}

void inspection_take_facts(struct inspection *inspection, const struct rdmt_source *source,
			   const struct rdmt_facts *facts)
{
	struct node_port *counted = NULL;
	struct rdmt_fact fact;

	for (size_t cursor = 0; rdmt_facts_next(facts, &cursor, &fact);) {
		struct node_port *port = port_of_fact(inspection, source, &fact);

		if (port && fact.kind == RDMT_FACT_PORT)
			take_fact(port, &fact, source && port->changed_ns > facts->real_ns);
		if (!port || fact.kind != RDMT_FACT_COUNTER ||
		    (source && port->totals_ns > facts->real_ns))
			continue;
		/* A port's counters follow each other. */
		if (counted && counted != port)
			counted->totals_ns = facts->real_ns;
		counted = port;
		take_total(port, fact.key, strtoull(fact.value, NULL, 10), facts->real_ns);
	}
	if (counted)
		counted->totals_ns = facts->real_ns;
}

void inspection_add_totals(const struct inspection *inspection, struct record_queue *queue,
			   uint64_t mono_ns)
{
	const struct rdmatrace_port_counters body = {};
	const struct node_port *port;

	for_each_node_port(port, inspection) {
		struct rdmatrace_counter counters[LINK_COUNTERS_MAX] = {};
		size_t count = 0;

		for (; count < LINK_COUNTERS_MAX && port->totals[count].kind; count++) {
			const struct rdmt_counter_value *total = &port->totals[count];

			memcpy(counters[count].name, total->kind->name, strlen(total->kind->name));
			counters[count].increase = cpu_to_le64(total->number);
		}
		if (count && port->now.is_chosen && port_has_answered(port))
			record_queue_add(queue, &(struct record_parts){
				RDMATRACE_PORT_TOTALS, mono_ns, .dev = port->name.dev,
				.dev_port = port->name.number, .body = &body, .data = counters,
				.data_size = count * sizeof(*counters),
			});
	}
}
