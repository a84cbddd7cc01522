// SPDX-License-Identifier: GPL-2.0
/* Says what a filter is, and what it leaves out, for the captures that are saved through it. */
#include "filter/filter.h"
#include "format.h"
#include "redact/redact.h"

/*
 * These judge each record by itself. The others look at what every record of a connection
 * repeats once it is known, or at when it began, so they never drop its later records.
 */
#define DROP_ANY_RECORD	(RDMT_BY_TYPE | RDMT_BY_QP | RDMT_BY_UNTIL | RDMT_BY_ERROR)

void rdmt_filter_note(struct rdmt_filter *filter, const char *option, const char *value)
{
	char word[RDMT_ESCAPED_MAX(RDMT_FILTERS_MAX) + RDMT_TEXT_SLACK];

	*rdmt_text_word(word, value, RDMT_FILTERS_MAX) = '\0';
	rdmt_filters_append(&filter->noted, " ", option);
	rdmt_filters_append(&filter->noted, " ", word);
}

/* An age would mean nothing to whoever reads the capture later. */
static void add_time(struct rdmt_filters *filters, const char *option, __u64 ns)
{
	char time[RDMT_VALUE_MAX];

	*rdmt_text_time(time, ns, false) = '\0';
	rdmt_filters_append(filters, " ", option);
	rdmt_filters_append(filters, " ", time);
}

const struct rdmt_filters *rdmt_filter_describe(const struct rdmt_filter *filter)
{
	struct rdmt_filters filters = filter->noted;

	/* --host leaves out nothing of the hosts that it lets through. */
	if (!(filter->given & ~RDMT_BY_HOST))
		return NULL;
	if (filter->given & RDMT_BY_SINCE)
		add_time(&filters, "--since", filter->since_ns);
	if (filter->given & RDMT_BY_UNTIL)
		add_time(&filters, "--until", filter->until_ns);
	if (filter->given & RDMT_BY_ERROR)
		rdmt_filters_append(&filters, " ", "--errors");
	filters.omissions = RDMT_OMITS_CONNECTIONS |
			    (filter->given & DROP_ANY_RECORD ? RDMT_OMITS_EVENTS : 0);
	return rdmt_filters_join(rdmt_redact_filters(&filters), NULL);
}
