// SPDX-License-Identifier: GPL-2.0
/* Applies the filters to whole ends. */
#include "conns/conns.h"

_Static_assert(CAUSE_END <= 64, "a filter has one bit for each cause");

struct end *rdmt_add_matching(struct pipeline *pipeline, const struct rdmt_item *item,
			      unsigned int met)
{
	struct end *end = pipeline_add(pipeline, item);

	/* That an id still exists does not make its failure recent. */
	if (item->event.type == RDMATRACE_CONN_OPEN)
		met &= ~RDMT_BY_SINCE;
	if (end)
		end->matched |= met;
	return end;
}

static enum cause cause_named(const char *word)
{
	char names[RDMT_LIST_SIZE] = "", name[RDMT_LIST_SIZE];

	snprintf(name, sizeof(name), "%s", word);
	for (char *at = name; (at = strchr(at, '_'));)
		*at = '-';
	for (enum cause cause = 0; cause < CAUSE_END; cause++) {
		if (!strcasecmp(name, cause_name(cause)))
			return cause;
		rdmt_list_add(names, sizeof(names), cause_name(cause));
	}
	rdmt_usage_error("--cause: '%s' is not one of %s", word, names);
}

void rdmt_choose_causes(struct rdmt_filter *filter, const char *list)
{
	char word[RDMT_LIST_SIZE];

	/* Every end with a cause passes --errors, so the healthy ends need not be kept. */
	filter->given |= RDMT_BY_ERROR;
	while (list) {
		list = rdmt_filter_next_word(list, word, sizeof(word));
		filter->causes |= 1ULL << cause_named(word);
	}
}

bool rdmt_end_has_chosen_cause(const struct end *end, const struct rdmt_filter *filter)
{
	return !filter->causes ||
	       (end->verdict.rule && filter->causes & 1ULL << end->verdict.rule->cause);
}

bool rdmt_end_meets_criteria(const struct end *end, const struct rdmt_filter *filter)
{
	unsigned int met = end->matched;

	if (end->verdict.rule || end_failed(end))
		met |= RDMT_BY_ERROR;
	/* --until goes by the start. An end without a handshake may be older than its records. */
	if (end->start_real_ns <= filter->until_ns || !end_has_handshake(end))
		met |= RDMT_BY_UNTIL;
	/* An open end lasts beyond its last record. */
	if (end_is_still_open(end))
		met |= RDMT_BY_SINCE;
	return end_is_attempt(end) && (met & filter->given) == filter->given;
}
