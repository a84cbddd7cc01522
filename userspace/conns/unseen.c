// SPDX-License-Identifier: GPL-2.0
/* What the input cannot show. Every listing says so, or silence would pass for health. */
#include <ctype.h>

#include "conns/conns.h"

const char *const unseen_sentences[UNSEEN_END] = {
	[UNSEEN_TRANSFERS] =
	"Some transfers were not observed and may have failed; `rdmatrace watch` observes them.",
	[UNSEEN_OUTCOMES] = "The outcome of some connections is not known.",
	[UNSEEN_EVENTS] = "Events are missing, so whole connections may be too.",
	[UNSEEN_PROBES] = "Some probes were not attached; see `status` below.",
	[UNSEEN_CALLS] = "Some verbs calls were not followed, so their failures may be missing.",
	[UNSEEN_FILTERED] = "A capture was saved with filters, so connections may be missing.",
	[UNSEEN_IDS] =
	"The module's table was full, so connections or their owners may be missing.",
	[UNSEEN_CONNECTIONS] = "No connection was recorded at all.",
};

bool end_has_unseen(const struct end *end, enum unseen what)
{
	if (what == UNSEEN_TRANSFERS)
		return end->coverage.transfers == TRANSFERS_UNSEEN && !end_failed(end);
	return what == UNSEEN_OUTCOMES && end->verdict.outcome == OUTCOME_UNKNOWN;
}

bool load_has_unseen(const struct load *load, enum unseen what)
{
	switch (load ? what : UNSEEN_END) {
	case UNSEEN_EVENTS:
		return load->lost.count || load->groups_off_since_ns;
	case UNSEEN_CALLS:
		return load->calls_missed.count;
	case UNSEEN_FILTERED:
		return load->filtered.count;
	case UNSEEN_IDS:
		return load->table_was_full;
	default:
		return false;
	}
}

void warn_of_unseen(const struct tracker *tracker)
{
	for (enum unseen what = 0; what < UNSEEN_END; what++) {
		const char *sentence = unseen_sentences[what];
		bool found = false;

		for (size_t i = 0; i < tracker->load_count; i++)
			found |= load_has_unseen(tracker->loads[i], what);
		if (found && what == UNSEEN_IDS)
			rdmt_message("the module's table of ids was full, so %s; %s",
				     "connections may be missing or lack their owner",
				     "look for a leak in `rdma resource`, or load it with a larger max_ids");
		else if (found)	/* A message has no capital letter and no full stop. */
			rdmt_message("%c%.*s", tolower(*sentence), (int)strlen(sentence) - 2,
				     sentence + 1);
	}
}
