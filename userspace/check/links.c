// SPDX-License-Identifier: GPL-2.0
/* Judges each port by its facts and history. docs/check.md gives the reasons for the numbers. */
#include "check/check.h"

#define FLAPS_TO_WARN		2
#define FLAPS_TO_FAIL		3
#define ERRORS_TO_WARN		10
#define ERRORS_TO_FAIL		1000
#define READINGS_TO_FAIL	3
/* A port is surely meant to be up if so many like ones are for each that is down. */
#define UP_FOR_EACH_DOWN	3

#define CABLE_HINT	"Reseat or replace the cable and its transceivers; `mlxlink -d %s -c` shows the signal's quality."

/* The sum of a port's troubles of one kind. */
struct sum {
	unsigned long long count;
	struct rdmt_period when;
	unsigned int times;	/* the troubles that ended at different times */
	const struct trouble *worst;
};

static bool is_grave(const struct trouble *trouble)
{
	return trouble->kind == TROUBLE_FAULT && rdmt_fault_is_grave(trouble->event, trouble->code);
}

/* An empty cage is reported at each start of the driver, so that counts only on a used device. */
static struct sum sum_up(const struct node_port *port, enum trouble_kind kind)
{
	struct sum sum = {};

	for (const struct trouble *one = port->troubles; one < port->troubles + port->trouble_count;
	     one++) {
		if (one->kind != kind ||
		    (one->event == RDMATRACE_CABLE_UNPLUGGED && !port->used_ns))
			continue;
		if (__builtin_add_overflow(sum.count, one->count, &sum.count))
			sum.count = UINT64_MAX;
		sum.times += one->when.last_ns != sum.when.last_ns;
		rdmt_period_include(&sum.when, one->when.first_ns);
		rdmt_period_include(&sum.when, one->when.last_ns);
		if (!sum.worst || (kind == TROUBLE_FAULT ? is_grave(one) > is_grave(sum.worst) :
							   one->count > sum.worst->count))
			sum.worst = one;
	}
	return sum;
}

/* The text is good until the next call. */
static const char *span_of(const struct sum *sum)
{
	static struct strbuf text;

	buf_clear(&text);
	buf_add(&text, sum->when.first_ns == sum->when.last_ns ? "at " : "between ");
	buf_add_time(&text, sum->when.first_ns);
	if (sum->when.first_ns != sum->when.last_ns) {
		buf_add(&text, " and ");
		buf_add_time(&text, sum->when.last_ns);
	}
	return text.text;
}

static bool waits_for_manager(const struct node_port *port)
{
	return port_fact_is(port, PORT_STATE, "INIT") || port_fact_is(port, PORT_STATE, "ARMED");
}

/* Says why a port that is down should be up. Returns false if nothing suggests that. */
static bool is_missed(const struct inspection *inspection, const struct node_port *port,
		      struct strbuf *why, enum severity *severity)
{
	bool is_ethernet = port_fact_is(port, PORT_LAYER, "Ethernet");
	bool by_hosts = port->now.settled & BIT(PORT_STATE);
	size_t up = port->now.like_up, down = port->now.like_down;
	/* Traffic has no date, and may be from before --since. */
	bool is_used = inspection->filter->given & RDMT_BY_SINCE ?
		       port_fact_is(port, PORT_USE, "address") : *port->now.facts[PORT_USE];

	*severity = SEVERITY_FAIL;
	if (port->used_ns && port->used_ns >= port->node->from_ns) {
		buf_add(why, "It had a connection at ");
		buf_add_time(why, port->used_ns);
	} else if (is_used) {
		buf_addf(why, "It is in use, to judge by its %s", port->now.facts[PORT_USE]);
	} else if (waits_for_manager(port)) {
		buf_add(why, "It has a link");
	} else if (!port->node->has_active || inspection->filter->devices) {
		buf_add(why, inspection->filter->devices ? "It was asked for" : "No port is up");
	} else if (up && up >= down * (is_ethernet ? UP_FOR_EACH_DOWN : 1)) {
		buf_addf(why, "Of the %zu ports like it, %zu %s up", up + down - 1, up,
			 up == 1 ? "is" : "are");
		/* Several siblings can be a second network, which this host is not cabled to. */
		if (up < down * UP_FOR_EACH_DOWN || (down > 1 && !by_hosts))
			*severity = SEVERITY_WARN;
	} else if (!is_ethernet && down >= UP_FOR_EACH_DOWN && !by_hosts &&
		   port_fact_is(port, PORT_PHYS_STATE, "Polling")) {
		buf_addf(why, "So are %zu like ports, as if their switch had failed", down - 1);
	} else if (!is_ethernet && sum_up(port, TROUBLE_WENT_DOWN).count) {
		buf_add(why, "It was up before");
		*severity = SEVERITY_WARN;
	}
	return why->length;
}

static void check_state(struct inspection *inspection, const struct node_port *port)
{
	const char *physical = port->now.facts[PORT_PHYS_STATE];
	bool waits = waits_for_manager(port);
	struct strbuf why = {}, since = {};
	struct finding *finding;
	enum severity severity;

	inspection->made |= BIT(CHECK_PORT_DOWN);
	if (!port_is_down(port) || !is_missed(inspection, port, &why, &severity))
		return;
	if (port->changed_ns && !port->changed_to_active) {
		buf_add(&since, " since ");
		buf_add_time(&since, port->changed_ns);
	}
	finding = add_finding(inspection, CHECK_PORT_DOWN, severity, port,
			      "The port is %s%s%s%s%s, %s. %s.", port->now.facts[PORT_STATE],
			      *physical ? " (" : "", physical, *physical ? ")" : "", since.text,
			      waits ? "and waits for a subnet manager" : "and carries nothing",
			      why.text);
	if (waits)
		add_hint(finding,
			 "Start opensm, or the switch's subnet manager; `sminfo` finds it.");
	else
		add_hint(finding,
			 "Check the cable and the switch's port%s; `mlxlink -d %s` says why.",
			 port_fact_is(port, PORT_LAYER, "Ethernet") ?
			 ", and that `ip link` has the interface up" : "", port->name.dev);
}

/* Events can be overwritten, and a bond has none for its legs; but a counter can be stuck. */
static void check_flaps(struct inspection *inspection, const struct node_port *port)
{
	struct sum events = sum_up(port, TROUBLE_WENT_DOWN);
	struct sum counted = sum_up(port, TROUBLE_LINK_DOWNED);
	const struct sum *flaps = counted.count > events.count ? &counted : &events;

	if (*port->now.facts[PORT_FUNCTION]) {
		add_omission(inspection, BIT(CHECK_FLAPPING),
			     "a virtual function also goes down when it changes hands", port);
		return;
	}
	inspection->made |= BIT(CHECK_FLAPPING);
	if (flaps->count < FLAPS_TO_WARN)
		return;
	add_hint(add_finding(inspection, CHECK_FLAPPING,
			     flaps->count < FLAPS_TO_FAIL ? SEVERITY_WARN : SEVERITY_FAIL, port,
			     "The link went down %llu times %s. Each time can end the jobs on it with status 12.",
			     flaps->count, span_of(flaps)), CABLE_HINT, port->name.dev);
}

/* InfiniBand's counters have 8 or 16 bits, and stay at their highest value. */
static bool has_stuck_counter(const struct node_port *port)
{
	for (size_t i = 0; i < LINK_COUNTERS_MAX; i++) {
		const struct rdmt_counter_value *total = &port->totals[i];

		if (total->kind && total->number == (starts_with(total->kind->name, "link_") ?
						     UINT8_MAX : UINT16_MAX))
			return true;
	}
	return false;
}

/* A link that goes down once can make a burst of errors, so only those that go on are a failure. */
static void check_errors(struct inspection *inspection, const struct node_port *port)
{
	struct sum errors = sum_up(port, TROUBLE_ERRORS);
	bool fails = errors.count >= ERRORS_TO_FAIL && errors.times >= READINGS_TO_FAIL;

	if (!port->compared_ns || port->compared_ns < port->node->from_ns) {
		add_omission(inspection, BIT(CHECK_ERRORS),
			     "it needs the link's counters from an earlier time, which the service keeps",
			     port);
		return;
	}
	inspection->made |= BIT(CHECK_ERRORS);
	if (has_stuck_counter(port))
		add_omission(inspection, BIT(CHECK_ERRORS),
			     "a counter is stuck at its highest value until `perfquery -R`", port);
	if (errors.count < ERRORS_TO_WARN)
		return;
	add_hint(add_finding(inspection, CHECK_ERRORS, fails ? SEVERITY_FAIL : SEVERITY_WARN, port,
			     "The link's error counters rose by %llu %s, above all %s. Damaged packets are sent again, which slows jobs.",
			     errors.count, span_of(&errors), errors.worst->counter),
		 CABLE_HINT, port->name.dev);
}

static void check_bandwidth(struct inspection *inspection, const struct node_port *port)
{
	const char *link = port->now.facts[PORT_PCIE_LINK];
	const char *possible = port->now.facts[PORT_PCIE_POSSIBLE];
	unsigned long legs = strtoul(port->now.facts[PORT_LEGS_DOWN], NULL, 10);

	if (*possible)
		inspection->made |= BIT(CHECK_DEGRADED);
	if (*possible && strcmp(link, possible) != 0)
		add_hint(add_finding(inspection, CHECK_DEGRADED, SEVERITY_WARN, port,
				     "Its PCIe link runs at %s, although both sides can do %s. That can limit its bandwidth.",
				     link, possible),
			 "Reseat the adapter and its riser, and check the slot's settings in the BIOS; `lspci -vv` shows LnkSta.");
	if (legs)
		add_hint(add_finding(inspection, CHECK_DEGRADED, SEVERITY_WARN, port,
				     "Its bond has %lu leg%s without a carrier, so it has lost bandwidth or its spare.",
				     legs, plural(legs)),
			 "Check that cable and its switch port; /proc/net/bonding/ names the leg.");
}

/* Only a device that was in use is missed, since virtual ones come and go. */
static void check_removal(struct inspection *inspection, const struct node_port *device)
{
	const struct sum removal = { .when = { device->removed_ns, device->removed_ns } };

	if (!device->now.exists && device->used_ns && device->removed_ns > device->node->from_ns)
		add_hint(add_finding(inspection, CHECK_NO_DEVICE, SEVERITY_WARN, device,
				     "The device had connections, was removed %s, and has not come back.",
				     span_of(&removal)),
			 "Compare `rdma link` with `lspci`, and read `dmesg`.");
}

static void check_faults(struct inspection *inspection, const struct node_port *device)
{
	struct sum faults = sum_up(device, TROUBLE_FAULT);
	struct strbuf what = {};

	inspection->made |= BIT(CHECK_FAULT);
	if (!faults.count)
		return;
	buf_add_adapter_fault(&what, faults.worst->event, faults.worst->code);
	add_hint(add_finding(inspection, CHECK_FAULT,
			     is_grave(faults.worst) ? SEVERITY_FAIL : SEVERITY_WARN, device,
			     "The adapter reported %llu fault%s %s: %s. %s", faults.count,
			     plural(faults.count), span_of(&faults), what.text,
			     is_grave(faults.worst) ? "That breaks every connection on it." :
						      "That can take its link down."),
		 "Read `dmesg` and `devlink health`, and check its cable, cooling and slot. After a repair, give --since.");
}

void check_links(struct inspection *inspection)
{
	struct node_port *port;

	for_each_node_port(port, inspection) {
		bool has_history = port->node->recorded.last_ns;

		port_forget_old(port);
		/* A cable's event is the device's, and matters if any of its ports is used. */
		if (port->used_ns > port->device->used_ns)
			port->device->used_ns = port->used_ns;
		if (!port->now.is_chosen || !port->name.number)
			continue;
		if (has_history)
			check_flaps(inspection, port);
		if (!port_has_answered(port))
			continue;
		check_state(inspection, port);
		if (port_is_active(port))
			check_bandwidth(inspection, port);
		if (has_history && port_is_active(port))
			check_errors(inspection, port);
	}
	for_each_node_port(port, inspection) {
		if (!port->now.is_chosen || port->name.number || !port->node->recorded.last_ns)
			continue;
		check_faults(inspection, port);
		check_removal(inspection, port);
	}
}
