/* SPDX-License-Identifier: GPL-2.0 */
/* Runs records through the pipeline as `conns` does, and keeps every end for a test to look at. */
#ifndef VERDICTS_H
#define VERDICTS_H

#include "conns/conns.h"
#include "conns/rules/rules.h"
#include "recording.h"

struct verdicts {
	struct pipeline pipeline;
	struct connection **connections;
	size_t connection_count;
	const struct end **ends;
	size_t count;
};

/* Add records with pipeline_add() between the first two. */
struct verdicts *verdicts_begin(void);
void verdicts_finish(struct verdicts *verdicts);
/* All three steps, for a whole recording. */
struct verdicts *verdicts_of(const struct recording *recording);
void verdicts_free(struct verdicts *verdicts);

/* Returns NULL if there is no such end. */
const struct end *verdicts_find(const struct verdicts *verdicts, const struct rdmt_source *source,
				uint64_t serial);

/* "" for an end without a cause. */
static inline const char *cause_of(const struct end *end)
{
	return end->verdict.rule ? cause_name(end->verdict.rule->cause) : "";
}

#endif
