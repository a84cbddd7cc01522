// SPDX-License-Identifier: GPL-2.0
/*
 * Writes the section that shows one example of each kind of failure, with its diagram. Ends are of
 * one kind if they have the same cause and lost the same message.
 */
#include "report/report.h"

struct kind {
	uint64_t key;
	uint64_t count;			/* of its ends */
	const struct end *example;
	size_t incident;		/* the example's, from 1; 0: the example survived */
	bool written;
};

struct kinds {
	struct kind *all;		/* in the order of the incidents */
	size_t count;
	bool has_heading[CAUSE_END + 1];	/* by cause; the last is for failures without one */
};

/* Ranks ends by how much their diagrams would show. */
static unsigned int example_score(const struct end *end)
{
	bool has_steps = end->timeline && end->timeline->count;

	return has_steps * 8 + !!end->peer * 4 + end->coverage.complete * 2 + !end->verdict.likely;
}

static uint64_t kind_key(const struct end *end)
{
	return end_key(end, KEY_CAUSE | KEY_LOST_MESSAGE);
}

/* Returns NULL if no end of this kind has been added. */
static struct kind *find_kind(const struct kinds *kinds, const struct end *end)
{
	uint64_t key = kind_key(end);

	for (size_t i = 0; i < kinds->count; i++)
		if (kinds->all[i].key == key)
			return &kinds->all[i];
	return NULL;
}

static void add_end(struct kinds *kinds, const struct end *end, size_t incident)
{
	struct kind *kind = find_kind(kinds, end);

	if (!kind) {
		kinds->all = array_grow(kinds->all, kinds->count, sizeof(*kind));
		kind = &kinds->all[kinds->count++];
		kind->key = kind_key(end);
	}
	kind->count += 1 + end_unlisted(end);
	if (!kind->example || example_score(end) > example_score(kind->example)) {
		kind->example = end;
		kind->incident = incident;
	}
}

/* Takes the ends of all incidents, and then those that survived their trouble. */
static void gather_kinds(struct kinds *kinds, const struct report *report)
{
	for (size_t i = 0; i < report->incidents->count; i++)
		for (size_t k = 0; k < report->incidents->all[i].end_count; k++)
			if (end_failed(report->incidents->all[i].ends[k]))
				add_end(kinds, report->incidents->all[i].ends[k], i + 1);
	for (size_t i = 0; i < report->chosen_count; i++)
		if (report->ends[i]->verdict.rule && !end_failed(report->ends[i]))
			add_end(kinds, report->ends[i], /* incident= */ 0);
}

/* Writes the heading and the explanation. Links to a cause lead to its first heading. */
static void write_heading(struct document *doc, struct kinds *kinds, struct kind *kind)
{
	const struct verdict *verdict = &kind->example->verdict;
	enum cause cause = end_cause(kind->example);
	const char *name = verdict->rule ? cause_name(cause) : UNKNOWN_CAUSE;
	struct strbuf buf = {};

	if (kinds->has_heading[cause])
		html_put(doc, "<h3>%s", name);
	else
		html_put(doc, "<h3 id=%s>%s", name, name);
	kinds->has_heading[cause] = true;
	kind->written = true;
	if (verdict->lost_message) {
		buf_add_name(&buf, &rdmt_cm_messages, verdict->lost_message);
		html_put(doc, ", %s lost", buf.text);
	}
	html_put(doc, " <small>%s, ", count_text(kind->count, "end").text);
	if (kind->incident)
		html_put(doc, "%s incident %zu</small>",
			 kind->count > 1 ? "such as this one in" : "in", kind->incident);
	else
		html_put(doc, "which survived it</small>");
	html_markup(doc, verdict->likely ? " <span class=tag>likely</span></h3>\n" : "</h3>\n");
	if (explain(&buf, kind->example, /* brief= */ true))
		html_put(doc, "<p>%s</p>\n", buf.text);
}

static void write_kind(struct document *doc, struct kinds *kinds, struct kind *kind)
{
	const struct end *end = kind->example, *peer = end->peer;
	struct strbuf advice;

	html_put(doc, "<article class=kind>");
	write_heading(doc, kinds, kind);
	/* If the peer is the example of another kind, then one diagram shows both kinds. */
	if (peer && peer->verdict.rule && peer->peer == end) {
		struct kind *peer_kind = find_kind(kinds, peer);

		if (peer_kind && !peer_kind->written && peer_kind->example == peer)
			write_heading(doc, kinds, peer_kind);
	}
	write_diagram(doc, end);
	/* If the peer's verdict names a lost message, its advice says where to look. */
	if (advise(&advice, peer && peer->verdict.lost_message ? peer : end)) {
		html_put(doc, "<dl><dt>Next<dd>");
		html_advice(doc, advice.text);
		html_put(doc, "</dl>");
	}
	html_put(doc, "</article>\n");
}

void write_kinds(struct document *doc)
{
	struct kinds kinds = {};

	gather_kinds(&kinds, doc->report);
	if (!kinds.count)
		return;
	html_put(doc, "<section id=kinds><h2>%s</h2>\n",
		 doc->report->incidents->count ? "Each kind of failure, at both ends" :
						 "Trouble that connections survived");
	for (size_t i = 0; i < kinds.count; i++)
		if (!kinds.all[i].written)
			write_kind(doc, &kinds, &kinds.all[i]);
	html_put(doc, "</section>\n");
	free(kinds.all);
}
