// SPDX-License-Identifier: GPL-2.0
/* What the input cannot show, and on which hosts. Without this, silence would pass for health. */
#include <stdlib.h>
#include <string.h>

#include "format.h"
#include "report/sections.h"
#include "util/memory.h"

enum spot {
	TRANSFERS,
	OUTCOMES,
	EVENTS,
	PROBES,
	CALLS,
	FILTERS,
	TABLE,
	CONNECTIONS,
	SPOT_END
};

static const char *const sentences[SPOT_END] = {
	[TRANSFERS] =
	"Some transfers were not observed and may have failed; `rdmatrace watch` observes them.",
	[OUTCOMES] = "The outcome of some connections is not known.",
	[EVENTS] = "Events are missing, so whole connections may be too.",
	[PROBES] = "Some probes were not attached; see `status` below.",
	[CALLS] = "Some verbs calls were not followed, so their failures may be missing.",
	[FILTERS] = "A capture was saved with filters, so connections may be missing.",
	[TABLE] = "The module's table was full, so connections or their owners may be missing.",
	[CONNECTIONS] = "No connection was recorded at all.",
};

/* For each spot, which hosts have it. */
struct spots {
	bool hosts[SPOT_END][RDMT_SOURCES_MAX];
	bool any[SPOT_END];
};

static void mark(struct spots *spots, enum spot spot, size_t host, bool applies)
{
	spots->hosts[spot][host] |= applies;
	spots->any[spot] |= applies;
}

static bool lacks_probes(const struct rdmt_facts *facts)
{
	static const char *const keys[] = {
		RDMT_STATUS_MODULES_REFUSED, RDMT_STATUS_MODULES_SILENCED,
		RDMT_STATUS_PROBES_NOT_FOUND, RDMT_STATUS_PROBES_FAILED,
	};
	struct rdmt_fact fact;

	for (size_t cursor = 0; rdmt_facts_next(facts, &cursor, &fact);)
		for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
			if (fact.kind == RDMT_FACT_STATUS && !strcmp(fact.key, keys[i]))
				return true;
	return false;
}

static void find_spots(struct spots *spots, const struct document *document)
{
	const struct report *report = document->report;
	const struct roster *roster = &document->roster;

	for (size_t i = 0; i < report->end_count; i++) {
		const struct end *end = report->ends[i];
		size_t host = roster_index(roster, end->load);

		mark(spots, TRANSFERS, host,
		     end->transfers == TRANSFERS_UNSEEN && end->outcome != OUTCOME_FAILED);
		mark(spots, OUTCOMES, host, end->outcome == OUTCOME_UNKNOWN);
	}
	for (size_t i = 0; i < report->tracker->load_count; i++) {
		const struct load *load = report->tracker->loads[i];
		size_t host;

		if (!load)
			continue;
		host = roster_index(roster, load);
		mark(spots, EVENTS, host, load->lost.count || load->groups_off_since_ns);
		mark(spots, CALLS, host, load->calls_missed.count);
		mark(spots, FILTERS, host, load->filtered.count);
		mark(spots, TABLE, host, load->table_was_full);
		mark(spots, PROBES, host, lacks_probes(&load->source->facts));
	}
	for (size_t host = 0; host < roster->count; host++) {
		mark(spots, PROBES, host, lacks_probes(&roster->hosts[host].source->facts));
		mark(spots, CONNECTIONS, host, !roster->hosts[host].ends);
	}
}

void write_blind_spots(const struct document *document)
{
	struct spots *spots = rdmt_alloc(1, sizeof(*spots));
	struct html *html = document->html;

	find_spots(spots, document);
	html_put(html, "<section id=unseen><h2>Blind spots</h2><ul>\n");
	for (enum spot spot = 0; spot < SPOT_END; spot++) {
		if (!spots->any[spot])
			continue;
		html_put(html, "<li>");
		html_advice(html, sentences[spot]);
		if (document->roster.count > 1) {
			html_put(html, " <span class=dim>On ");
			write_host_list(document, spots->hosts[spot]);
			html_put(html, ".</span>");
		}
		html_put(html, "\n");
	}
	html_put(html, "<li>%s\n</ul></section>\n",
		 "Switches, and hosts not listed below, show only in what their peers saw.");
	free(spots);
}
