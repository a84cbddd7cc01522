// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "conns/print/print.h"

struct cause_count {
	enum cause cause;
	size_t count;
};

/* All that the summary says, from one pass over the ends. */
struct tally {
	size_t outcomes[OUTCOME_END];
	struct cause_count causes[CAUSE_END];
	size_t unseen;
	size_t unobserved;
	size_t incomplete;
	uint32_t *setups_us;
	size_t setup_count;
};

static void count_end(struct tally *tally, const struct end *end)
{
	/* Those of its storm that were counted but not seen are taken to be like it. */
	size_t unseen = end_unseen(end);

	tally->outcomes[end->verdict.outcome] += 1 + unseen;
	if (end->verdict.rule)
		tally->causes[end->verdict.rule->cause].count += 1 + unseen;
	tally->unseen += unseen;
	tally->unobserved += end_has_unseen(end, UNSEEN_TRANSFERS);
	tally->incomplete += !end->coverage.complete;
	if (end->setup_us)
		tally->setups_us[tally->setup_count++] = end->setup_us;
}

static void print_outcomes(const struct listing *listing, const size_t counts[OUTCOME_END],
			   struct strbuf *line)
{
	const char *separator = ":";
	size_t total = 0;

	for (enum outcome outcome = 0; outcome < OUTCOME_END; outcome++)
		total += counts[outcome];
	buf_addf(line, "%zu connection end%s", total, total == 1 ? "" : "s");
	for (enum outcome outcome = 0; outcome < OUTCOME_END; outcome++) {
		if (counts[outcome]) {
			buf_addf(line, "%s %zu %s", separator, counts[outcome],
				 outcome_name(outcome));
			separator = ",";
		}
	}
	print_line(listing, line);
}

static int most_first(const void *left, const void *right)
{
	const struct cause_count *a = left, *b = right;

	if (a->count != b->count)
		return a->count < b->count ? 1 : -1;
	return strcmp(cause_name(a->cause), cause_name(b->cause));
}

static void print_causes(const struct listing *listing, struct cause_count causes[CAUSE_END],
			 struct strbuf *line)
{
	for (enum cause cause = 0; cause < CAUSE_END; cause++)
		causes[cause].cause = cause;
	qsort(causes, CAUSE_END, sizeof(*causes), most_first);
	for (size_t i = 0; i < CAUSE_END && causes[i].count; i++)
		buf_addf(line, "%s %zu %s", i ? "," : "Causes:", causes[i].count,
			 cause_name(causes[i].cause));
	if (line->length)
		print_line(listing, line);
}

static int shortest_first(const void *left, const void *right)
{
	const uint32_t *a = left, *b = right;

	return (*a > *b) - (*a < *b);
}

/* By nearest rank. The times must be sorted. */
static uint64_t percentile_ns(const struct tally *tally, unsigned int percent)
{
	return tally->setups_us[(tally->setup_count * percent + 99) / 100 - 1] * RDMT_NS_PER_US;
}

static void print_setup_times(const struct listing *listing, const struct tally *tally,
			      struct strbuf *line)
{
	if (!tally->setup_count)
		return;
	qsort(tally->setups_us, tally->setup_count, sizeof(*tally->setups_us), shortest_first);
	buf_add(line, "Set-up time: median ");
	buf_add_duration(line, percentile_ns(tally, 50));
	buf_add(line, ", 99th percentile ");
	buf_add_duration(line, percentile_ns(tally, 99));
	print_line(listing, line);
}

static void print_caveats(const struct listing *listing, const struct tally *tally,
			  struct strbuf *line)
{
	if (tally->unseen) {
		buf_addf(line, "%zu repeated an earlier end's trouble, and %s only counted.",
			 tally->unseen, tally->unseen == 1 ? "was" : "were");
		print_line(listing, line);
	}
	/* Without this line, `closed` would pass for healthy. */
	if (tally->unobserved) {
		buf_addf(line, "Transfers of %zu were not observed and may have failed; ",
			 tally->unobserved);
		buf_add(line, "`rdmatrace watch` or `conns -- COMMAND` observes them.");
		print_line(listing, line);
	}
	if (tally->incomplete) {
		buf_addf(line, "* Events of %zu may be missing.", tally->incomplete);
		print_line(listing, line);
	}
}

void print_summary(const struct listing *listing)
{
	struct tally tally = {};
	struct strbuf line;

	buf_clear(&line);
	if (!listing->count) {
		buf_add(&line, listing->style.filtered ? "No connection matches." : "No connections.");
		print_line(listing, &line);
		return;
	}
	tally.setups_us = rdmt_alloc(listing->count, sizeof(*tally.setups_us));
	for (size_t i = 0; i < listing->count; i++)
		count_end(&tally, listing->ends[i]);

	if (!listing->style.verbose)
		print_line(listing, &line);
	print_outcomes(listing, tally.outcomes, &line);
	print_causes(listing, tally.causes, &line);
	print_setup_times(listing, &tally, &line);
	print_caveats(listing, &tally, &line);
	free(tally.setups_us);
}
