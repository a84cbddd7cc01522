// SPDX-License-Identifier: GPL-2.0
/*
 * Keeps what a restarted `watch` needs in order to go on exactly where the last run ended, even if
 * that was killed. The ends themselves are not kept: the history and the samples give them again.
 *
 * The file has a heading, the lines of the counts that were waiting, and then the counters as they
 * are in memory. A reader with other counters uses only the first two parts.
 */
#include "redact/redact.h"
#include "watch/watch.h"

#define MAGIC	"rdmatrace state"

struct heading {
	char magic[16];
	__u8 load_id[16];
	uint64_t judged_ns;
	uint64_t stopped_ns;
	char layout[64];	/* of the counters */
};

static struct heading heading_of(const struct watch_state *state)
{
	const struct rdmt_source *source = rdmt_unredacted_source(rdmt_source_at(0));
	struct heading heading = {
		MAGIC, .judged_ns = state->judged_ns, .stopped_ns = state->stopped_ns,
	};

	memcpy(heading.load_id, source->load_id, sizeof(heading.load_id));
	snprintf(heading.layout, sizeof(heading.layout), RDMT_VERSION " %d %d %d", CAUSE_END,
		 ROLE_END, OUTCOME_END);
	return heading;
}

static void print_state(const void *data, FILE *file)
{
	const struct watch_state *state = data;
	const struct heading heading = heading_of(state);

	fwrite(&heading, sizeof(heading), 1, file);
	log_save(state->log, file);
	metrics_save(state->metrics, file);
	recount_save(state->recount, file);
}

void state_save(struct watch_state *state)
{
	const struct rdmt_contents contents = { 0600, print_state, state };
	int error = rdmt_replace_file(state->path, &contents, /* only_try= */ false);

	if (error && error != state->error)
		rdmt_message("cannot write %s (%s), so the next run may repeat verdicts",
			     state->path, strerror(error));
	state->error = error;
}

static void restore(struct watch_state *state, const struct heading *old, FILE *file)
{
	const struct heading own = heading_of(state);
	bool has_counters;

	/* A new load of the module has a new history. */
	if (memcmp(old->load_id, own.load_id, sizeof(own.load_id)) != 0)
		return;
	state->judged_ns = old->judged_ns;
	state->stopped_ns = old->stopped_ns;
	log_restore(state->log, file);
	has_counters = !memcmp(old->layout, own.layout, sizeof(own.layout)) &&
		       metrics_restore(state->metrics, file);
	/* Each run has other stand-ins, by which it would not recognise a storm. */
	if (!has_counters || rdmt_redacting() || !recount_restore(state->recount, file))
		state->recount->skips_past = true;
}

bool state_load(struct watch_state *state)
{
	FILE *file = fopen(state->path, "re");
	struct heading old = {};
	size_t size;
	bool is_ours;

	if (!file)
		return true;
	size = fread(&old, 1, sizeof(old), file);
	is_ours = !size || !memcmp(old.magic, MAGIC, sizeof(MAGIC));
	if (!is_ours)
		rdmt_message("RDMATRACE_STATE names %s, which holds something else", state->path);
	else if (size == sizeof(old))
		restore(state, &old, file);
	fclose(file);
	return is_ours;
}
