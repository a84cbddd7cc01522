// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "report/report.h"

/* One example of each kind of failure: of each cause, and of each message that was lost in it. */

#define SAME_KIND	(KEY_CAUSE | KEY_LOST_MESSAGE)

struct kind {
	enum cause cause;		/* CAUSE_END: it failed, and no rule says why */
	uint8_t lost_message;
	uint64_t count;
	const struct end *example;
	size_t incident;		/* the example's, from 1; 0: none */
	bool written;
};

struct kinds {
	struct kind *all;		/* in the order of the incidents */
	size_t count;
	bool has_heading[CAUSE_END + 1];
};

/* How much a diagram of this end would show. */
static unsigned int merit(const struct end *end)
{
	bool has_steps = end->timeline && end->timeline->count;

	return has_steps * 8 + !!end->peer * 4 + end->coverage.complete * 2 + !end->verdict.likely;
}

static enum cause cause_of(const struct end *end)
{
	return end->verdict.rule ? end->verdict.rule->cause : CAUSE_END;
}

/* Returns NULL if there is no such kind. */
static struct kind *kind_of(const struct kinds *kinds, const struct end *end)
{
	for (size_t i = 0; i < kinds->count; i++)
		if (end_key(kinds->all[i].example, SAME_KIND) == end_key(end, SAME_KIND))
			return &kinds->all[i];
	return NULL;
}

static void add_end(struct kinds *kinds, const struct end *end, size_t incident)
{
	struct kind *kind = kind_of(kinds, end);

	if (!kind) {
		kinds->all = array_grow(kinds->all, kinds->count, sizeof(*kind));
		kind = &kinds->all[kinds->count++];
		kind->cause = cause_of(end);
		kind->lost_message = end->verdict.lost_message;
	}
	kind->count += 1 + end_unseen(end);
	if (!kind->example || merit(end) > merit(kind->example)) {
		kind->example = end;
		kind->incident = incident;
	}
}

static void find_kinds(struct kinds *kinds, const struct report *report)
{
	for (size_t i = 0; i < report->incidents->count; i++)
		for (size_t k = 0; k < report->incidents->all[i].end_count; k++)
			add_end(kinds, report->incidents->all[i].ends[k], i + 1);
	for (size_t i = 0; i < report->chosen_count; i++)
		if (report->ends[i]->verdict.rule &&
		    !end_failed(report->ends[i]))
			add_end(kinds, report->ends[i], 0);
}

/* The first heading of each cause is where links to that cause lead. */
static void write_heading(struct html *html, struct kinds *kinds, struct kind *kind)
{
	const char *name = kind->cause == CAUSE_END ? UNKNOWN_CAUSE : cause_name(kind->cause);
	struct strbuf buf;

	html_put(html, "<h3");
	if (!kinds->has_heading[kind->cause])
		html_put(html, " id=%s", name);
	kinds->has_heading[kind->cause] = true;
	kind->written = true;
	html_put(html, ">%s", name);
	if (kind->lost_message) {
		buf_clear(&buf);
		buf_add_name(&buf, &rdmt_cm_messages, kind->lost_message);
		html_put(html, ", %s lost", buf.text);
	}
	html_put(html, " <small>");
	html_count(html, kind->count, "end");
	if (kind->incident)
		html_put(html, ", %s incident %zu", kind->count > 1 ? "such as this one in" : "in",
			 kind->incident);
	else
		html_put(html, ", which survived it");
	html_put(html, "</small>");
	if (kind->example->verdict.likely)
		html_put(html, " <span class=tag>likely</span>");
	html_put(html, "</h3>\n");
	if (explain(&buf, kind->example, true))
		html_put(html, "<p>%s</p>\n", buf.text);
}

/* If the example's peer is of another kind, then one diagram shows both kinds. */
static void write_kind(const struct document *document, struct kinds *kinds, struct kind *kind)
{
	const struct end *end = kind->example, *peer = end->peer;
	struct kind *peers = peer && peer->verdict.rule && peer->peer == end ?
				     kind_of(kinds, peer) :
				     NULL;
	struct html *html = document->html;
	struct strbuf advice;

	html_put(html, "<article class=kind>");
	write_heading(html, kinds, kind);
	if (peers && !peers->written && peers->example == peer)
		write_heading(html, kinds, peers);
	write_diagram(document, end);
	if (advise(&advice, peer && peer->verdict.lost_message ? peer : end)) {
		html_put(html, "<dl><dt>Next<dd>");
		html_advice(html, advice.text);
		html_put(html, "</dl>");
	}
	html_put(html, "</article>\n");
}

void write_kinds(const struct document *document)
{
	struct kinds kinds = {};

	find_kinds(&kinds, document->report);
	if (!kinds.count)
		return;
	html_put(document->html, "<section id=kinds><h2>%s</h2>\n",
		 document->report->incidents->count ? "Each kind of failure, at both ends" :
						      "Trouble that connections survived");
	for (size_t i = 0; i < kinds.count; i++)
		if (!kinds.all[i].written)
			write_kind(document, &kinds, &kinds.all[i]);
	html_put(document->html, "</section>\n");
	free(kinds.all);
}
