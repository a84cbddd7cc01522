// SPDX-License-Identifier: GPL-2.0
/* Chooses the ports, and runs the checks in their order: on this host, or on those of captures. */
#include "check/check.h"

#define OF_HISTORY	(BIT(CHECK_FLAPPING) | BIT(CHECK_ERRORS) | BIT(CHECK_FAULT))
#define OF_FACTS	(BIT(CHECK_PORT_DOWN) | BIT(CHECK_DEGRADED))
#define OF_THE_HOST	(BIT(CHECK_NOT_USABLE) | BIT(CHECK_MEMLOCK) | BIT(CHECK_LIMIT) | \
			 BIT(CHECK_GID) | BIT(CHECK_SUBNET) | BIT(CHECK_ACS))

#define NO_ANSWER	"The driver did not tell the port's state within 2 seconds, so jobs may hang on it."

static void begin(struct inspection *inspection)
{
	struct node_port *port;

	findings_clear(inspection);
	for_each_node_port(port, inspection)
		memset(&port->now, 0, sizeof(port->now));
}

/* Without --since, a day counts: up to now, or to the end of the node's captures. */
static void set_window(const struct inspection *inspection, struct node *node, uint64_t end_ns)
{
	bool is_limited = !(inspection->filter->given & RDMT_BY_SINCE) && end_ns > RDMT_NS_PER_DAY;

	node->from_ns = is_limited ? end_ns - RDMT_NS_PER_DAY : 0;
}

/* Says so if the module may have missed the ports' events, or a capture left them out. */
static void doubt_history(struct inspection *inspection, struct node *node,
			  const struct rdmt_facts *facts)
{
	bool is_doubtful = !node->has_unfiltered || rdmt_facts_lack_probes(facts);
	const struct node_port whole = { .node = node };
	struct rdmt_fact fact;

	for (size_t cursor = 0; rdmt_facts_next(facts, &cursor, &fact);)
		if (!strcmp(fact.key, RDMT_STATUS_EVENTS) && !strstr(fact.value, "dev"))
			is_doubtful = true;
	if (is_doubtful && node->is_chosen)
		add_omission(inspection, BIT(CHECK_FLAPPING) | BIT(CHECK_FAULT),
			     "in part; filters, `events` or missing probes may hide events",
			     inspection->request->capture_count ? &whole : NULL);
}

static bool is_wanted(const struct inspection *inspection, const struct node_port *port)
{
	struct rdmt_devices *devices = inspection->filter->devices;

	return port->node->is_chosen && !port->device->now.is_withheld &&
	       (!devices || rdmt_devices_match_port(devices, &port->name, port->node->latest));
}

static bool is_virtual(const struct node_port *port)
{
	return *port->now.facts[PORT_FUNCTION];
}

/*
 * Virtual functions go up and down with their pods, so beside a physical port they count only
 * @with_virtual. Of a device that has gone, only the faults count.
 */
static void choose_ports(struct inspection *inspection, bool with_virtual)
{
	struct node_port *port;

	inspection_sort_ports(inspection);
	for_each_node_port(port, inspection) {
		port->now.is_chosen = !!port->name.number == port->now.exists &&
				      is_wanted(inspection, port);
		port->node->has_physical = false;
	}
	for_each_node_port(port, inspection)
		port->node->has_physical |=
			port->now.is_chosen && port->name.number && !is_virtual(port);
	for_each_node_port(port, inspection) {
		if (!port->name.number)
			continue;
		if (is_virtual(port) && port->node->has_physical && !with_virtual)
			port->now.is_chosen = false;
		port->device->now.is_chosen |= port->now.is_chosen;
	}
}

static void judge_ports(struct inspection *inspection)
{
	struct node_port *port;

	for_each_node_port(port, inspection)
		port->node->has_active = false;
	for_each_node_port(port, inspection) {
		if (!port->now.is_chosen || !port->name.number)
			continue;
		port->node->has_active |= !port_is_down(port);
		if (!port_has_answered(port))
			add_omission(inspection, OF_FACTS, "it was not asked, or did not answer",
				     port);
	}
	check_like_ports(inspection);
	check_links(inspection);
}

static void read_facts(struct inspection *inspection, bool with_counters)
{
	struct rdmt_port_list list = {
		.all = rdmt_alloc(inspection->port_count, sizeof(*list.all)),
	};
	struct rdmt_facts facts = {};
	const struct node_port *port;
	int error;

	for_each_node_port(port, inspection)
		if (port->name.number && port->now.is_chosen)
			list.all[list.count++] = port->name;
	error = rdmt_port_facts_read(inspection->request, &list, with_counters, &facts);
	inspection_take_facts(inspection, NULL, &facts);
	for_each_node_port(port, inspection)
		if (error == ETIMEDOUT && port_fact_is(port, PORT_STATE, RDMT_FACT_NOT_ASKED) &&
		    rdmt_may_sample(inspection->request, port->name.dev))
			add_hint(add_finding(inspection, CHECK_FAULT, SEVERITY_WARN, port,
					     NO_ANSWER),
				 "Read `dmesg` for commands that time out, and check again.");
	rdmt_facts_free(&facts);
	free(list.all);
}

/* To a health check, a device that was named and is not there has failed; it is no typing error. */
static void check_named(struct inspection *inspection)
{
	const struct rdmt_port_name *name = rdmt_devices_without_port(inspection->filter->devices);

	if (name)
		add_hint(add_finding(inspection, CHECK_NO_DEVICE, SEVERITY_FAIL, NULL,
				     "-i names %s%s%.0u, but no RDMA port here has that name or interface.",
				     name->dev, name->number ? "/" : "", name->number),
			 "Compare `rdma link` with `lspci`, and read `dmesg`.");
}

bool inspect_this_host(struct inspection *inspection, const struct process *process,
		       bool reads_counters)
{
	struct node *node = node_of(inspection, NULL);
	struct record_queue tries = {};
	int error = 0, try_error = 0;

	begin(inspection);
	node->is_chosen = true;
	set_window(inspection, node, rdmt_now_ns());
	if (node->recorded.last_ns) {
		struct rdmt_facts status = {};

		rdmt_status_facts_read(&status);
		doubt_history(inspection, node, &status);
		rdmt_facts_free(&status);
	}
	if (process) {
		check_limits(inspection, process);
		try_error = try_devices(process, &tries);
		error = process_enter_network(process);
	}
	if (error) {
		rdmt_message("cannot enter process %d: %s", process->pid, strerror(error));
		record_queue_free(&tries);
		return false;
	}
	check_visible(inspection, process, /* has_sysfs= */ try_error != ENOMEDIUM);
	if (inspection->filter->devices)
		rdmt_devices_find_here(inspection->filter->devices, /* needs_module= */ false);
	choose_ports(inspection, /* with_virtual= */ true);
	if (inspection->filter->devices)
		check_named(inspection);
	if (process && !try_error)
		check_usable(inspection, process, &tries);
	if (try_error && try_error != ENOMEDIUM)
		add_omission(inspection, BIT(CHECK_NOT_USABLE), try_error == ETIMEDOUT ?
			     "opening the devices hangs, as in a frozen cgroup or on a dead mount" :
			     "no process could be started, or join its cgroup, to open the devices",
			     NULL);
	record_queue_free(&tries);

	choose_ports(inspection, /* with_virtual= */ inspection->filter->devices);
	read_facts(inspection, reads_counters);
	judge_ports(inspection);
	if (!node->recorded.last_ns)
		add_omission(inspection, OF_HISTORY,
			     "they need the module's history, which root can read on the host",
			     NULL);
	check_addresses(inspection, process);
	check_acs(inspection);
	findings_finish(inspection);
	return true;
}

void inspect_captures(struct inspection *inspection)
{
	struct rdmt_host_filter *hosts = inspection->filter->hosts;
	const struct rdmt_source *source;

	begin(inspection);
	for (unsigned int i = 0; (source = rdmt_source_at(i)); i++) {
		struct node *node = node_of(inspection, source);

		node->is_chosen |= !hosts || rdmt_host_filter_match(hosts, source);
		if (!node->latest || source->facts.real_ns > node->latest->facts.real_ns)
			node->latest = source;
	}
	for (unsigned int i = 0; (source = rdmt_source_at(i)); i++) {
		struct node *node = node_of(inspection, source);
		const struct node_port whole = { .node = node };

		if (source != node->latest)
			continue;
		if (source->facts.size)
			rdmt_period_include(&node->recorded, source->facts.real_ns);
		else if (node->is_chosen)
			add_omission(inspection, OF_FACTS | BIT(CHECK_FLAPPING) | BIT(CHECK_ERRORS),
				     "the captures do not describe the ports", &whole);
		doubt_history(inspection, node, &source->facts);
		set_window(inspection, node, node->recorded.last_ns);
		inspection_take_facts(inspection, source, &source->facts);
	}
	choose_ports(inspection, /* with_virtual= */ inspection->filter->devices);
	judge_ports(inspection);
	add_omission(inspection, OF_THE_HOST, "they are made on the host itself", NULL);
	findings_finish(inspection);
}

void inspection_free(struct inspection *inspection)
{
	struct node_port *port;

	findings_clear(inspection);
	for_each_node_port(port, inspection)
		free(port->troubles);
	free(inspection->ports);
	hash_clear(&inspection->by_name, free);
	hash_clear(&inspection->nodes, free);
}
