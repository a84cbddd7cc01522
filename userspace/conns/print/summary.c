// SPDX-License-Identifier: GPL-2.0
/* Prints the lines below the table: outcomes, causes, set-up times, and what may be missing. */
#include "conns/print/print.h"

struct cause_count {
	enum cause cause;
	size_t count;
};

/* All that the summary says, from one pass over the ends. */
struct tally {
	size_t total;
	size_t outcomes[OUTCOME_END];
	struct cause_count causes[CAUSE_END];
	size_t only_counted;	/* ends of storms that have no records of their own */
	size_t unobserved;	/* ends whose transfers were not observed */
	size_t incomplete;	/* ends that may lack records */
	uint32_t *setups_us;
	size_t setup_count;
};

static void count_end(struct tally *tally, const struct end *end)
{
	/* The ends of its storm that were only counted are taken to be like this one. */
	size_t count = 1 + end_unlisted(end);

	tally->total += count;
	tally->outcomes[end->verdict.outcome] += count;
	if (end->verdict.rule)
		tally->causes[end->verdict.rule->cause].count += count;
	tally->only_counted += end_unlisted(end);
	tally->unobserved += end_has_unseen(end, UNSEEN_TRANSFERS);
	tally->incomplete += !end->coverage.complete;
	if (end->setup_us)
		tally->setups_us[tally->setup_count++] = end->setup_us;
}

static void print_outcomes(const struct listing *listing, const struct tally *tally)
{
	const char *separator = ":";
	struct strbuf line = {};

	buf_addf(&line, "%zu connection end%s", tally->total, plural(tally->total));
	for (enum outcome outcome = 0; outcome < OUTCOME_END; outcome++) {
		if (!tally->outcomes[outcome])
			continue;
		buf_addf(&line, "%s %zu %s", separator, tally->outcomes[outcome],
			 outcome_name(outcome));
		separator = ",";
	}
	print_line(listing, &line);
}

static int commonest_first(const void *left, const void *right)
{
	const struct cause_count *a = left, *b = right;

	return compare_numbers(b->count, a->count) ?:
	       strcmp(cause_name(a->cause), cause_name(b->cause));
}

static void print_causes(const struct listing *listing, struct cause_count causes[CAUSE_END])
{
	struct strbuf line = {};

	for (enum cause cause = 0; cause < CAUSE_END; cause++)
		causes[cause].cause = cause;
	qsort(causes, CAUSE_END, sizeof(*causes), commonest_first);
	for (size_t i = 0; i < CAUSE_END && causes[i].count; i++)
		buf_addf(&line, "%s %zu %s", i ? "," : "Causes:", causes[i].count,
			 cause_name(causes[i].cause));
	if (line.length)
		print_line(listing, &line);
}

static int shortest_first(const void *left, const void *right)
{
	return compare_numbers(*(const uint32_t *)left, *(const uint32_t *)right);
}

/* A percentile of the set-up times, by the nearest-rank method. The times must be sorted. */
static uint64_t percentile_ns(const struct tally *tally, unsigned int percent)
{
	return tally->setups_us[(tally->setup_count * percent + 99) / 100 - 1] * RDMT_NS_PER_US;
}

static void print_setup_times(const struct listing *listing, const struct tally *tally)
{
	struct strbuf line = {};

	if (!tally->setup_count)
		return;
	qsort(tally->setups_us, tally->setup_count, sizeof(*tally->setups_us), shortest_first);
	buf_add(&line, "Set-up time: median ");
	buf_add_duration(&line, percentile_ns(tally, 50));
	buf_add(&line, ", 99th percentile ");
	buf_add_duration(&line, percentile_ns(tally, 99));
	print_line(listing, &line);
}

static void print_caveats(const struct listing *listing, const struct tally *tally)
{
	if (tally->only_counted)
		print_linef(listing, "%zu repeated an earlier end's trouble, and %s only counted.",
			    tally->only_counted, tally->only_counted == 1 ? "was" : "were");
	/* Without this line, `closed` would pass for healthy. */
	if (tally->unobserved)
		print_linef(listing, "Transfers of %zu were not observed and may have failed; %s",
			    tally->unobserved,
			    "`rdmatrace watch` or `conns -- COMMAND` observes them.");
	if (tally->incomplete)
		print_linef(listing, "* Events of %zu may be missing.", tally->incomplete);
}

void print_summary(const struct listing *listing)
{
	struct tally tally = {};

	if (!listing->count) {
		print_linef(listing,
			    listing->style.filtered ? "No connection matches." : "No connections.");
		return;
	}
	tally.setups_us = rdmt_alloc(listing->count, sizeof(*tally.setups_us));
	for (size_t i = 0; i < listing->count; i++)
		count_end(&tally, listing->ends[i]);

	/* With -v, the last time line has ended with a blank line already. */
	if (!listing->style.verbose)
		rdmt_output_add(listing->output, "\n", 1);
	print_outcomes(listing, &tally);
	print_causes(listing, tally.causes);
	print_setup_times(listing, &tally);
	print_caveats(listing, &tally);
	free(tally.setups_us);
}
