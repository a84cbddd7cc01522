// SPDX-License-Identifier: GPL-2.0
/*
 * usage: dropping CAPTURE...
 *
 * Takes records out of good captures, and checks that no verdict turns wrong:
 * every prefix, every suffix, every single record, and random sets.
 *
 * Saying nothing is never wrong, so there is a floor too. A cause must survive the loss
 * of all routine records, and of any one record but those that are its clues.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "conns/print/print.h"
#include "util/util.h"
#include "verdicts.h"

#define SEED		20261225
#define RANDOM_ROUNDS	2000

struct trial {
	struct recording recording;
	struct verdicts *truth;
	bool *dropped;
	size_t rounds;
	enum { NO_FLOOR, KEEP_CAUSES_WITH_CLUES, KEEP_ALL_CAUSES } floor;
};

static void announce_loss(struct pipeline *pipeline, const struct rdmt_item *item)
{
	struct rdmatrace_header header = { .mono_ns = item->event.header->mono_ns };
	struct rdmatrace_gap gap = { .since_ns = header.mono_ns, .why = RDMATRACE_LOST_OVERRUN };
	struct rdmt_item lost = {
		.event = { .header = &header, .body = &gap, .type = RDMATRACE_LOST },
		.source = item->source,
	};

	/* The module can only say that the gap ends before the next record. */
	header.mono_ns = cpu_to_le64(le64_to_cpu(header.mono_ns) + 1);
	pipeline_add(pipeline, &lost);
}

static struct verdicts *replay(const struct trial *trial, bool announced)
{
	struct verdicts *verdicts = verdicts_begin();

	for (size_t i = 0; i < trial->recording.count; i++) {
		if (!trial->dropped[i])
			pipeline_add(&verdicts->pipeline, &trial->recording.items[i]);
		else if (announced)
			announce_loss(&verdicts->pipeline, &trial->recording.items[i]);
	}
	verdicts_finish(verdicts);
	return verdicts;
}

static const char *cause(const struct end *end)
{
	return end->verdict.rule ? cause_of(end) : "none";
}

/* "It worked, but" stays true of a connection that broke later. */
static bool is_lesser_truth(const struct end *end, const struct end *truth)
{
	return cause_is_survivable(end->verdict.rule->cause) && truth->verdict.rule &&
	       !end->coverage.complete && truth->now.retries &&
	       reached(&truth->now, RDMATRACE_ESTABLISHED) && !strcmp(cause(end), "retransmitted");
}

/* That a QP broke, or was given up, stays true when what lay behind it is missing. */
static bool is_symptom(const struct end *end, const struct end *truth)
{
	if (end_has_cause(end, CAUSE_ERROR_RECOVERY))
		return end_clue(truth, CLUE_RECOVERY);
	return end->verdict.rule && end->verdict.rule->clue == CLUE_QP_FAILED &&
	       end_clue(truth, CLUE_QP_FAILED) && end->verdict.rule->cause != CAUSE_PEER_GONE;
}

/* True if its cause is in other records than its own: the port's, the peer's or earlier ends'. */
static bool rests_on_others(const struct end *truth)
{
	const struct clue *clue = end_clue(truth, truth->verdict.rule->clue);

	return clue ? !clue->own_record : !!truth->direct;
}

/* Without a `lost` record, a capture that stops early is just a shorter true story. */
static const char *find_fault(const struct end *end, const struct end *truth, bool announced)
{
	bool same_cause = !strcmp(cause(end), cause(truth));
	bool whole_tail = end->now.step == truth->now.step;

	/* A loss that nobody announces can mislead what is only likely. */
	if (is_symptom(end, truth) || (end->verdict.likely && (!announced || truth->verdict.rule)))
		return NULL;
	if (end->verdict.rule && !same_cause && (announced || whole_tail) &&
	    !is_lesser_truth(end, truth))
		return "another cause";
	if (end->verdict.rule && !truth->verdict.rule)
		return "a cause for a healthy connection";
	if (end->verdict.rule && !cause_is_survivable(end->verdict.rule->cause) && !same_cause)
		return "another fatal cause";
	if (end->verdict.outcome == OUTCOME_FAILED && truth->verdict.outcome != OUTCOME_FAILED)
		return "a failure that did not happen";
	if (end->verdict.lost_message && end->verdict.lost_message != truth->verdict.lost_message)
		return "a message that was not lost";
	/* The end of a failed call begins with whichever of its repeats is seen first. */
	if (end->coverage.complete && end->steps_seen != truth->steps_seen &&
	    (announced || whole_tail) && end->role != ROLE_CALL)
		return "complete, although it is not";
	if (announced && end->verdict.outcome != truth->verdict.outcome &&
	    (end->verdict.outcome == OUTCOME_CONNECTING ||
	     end->verdict.outcome == OUTCOME_ESTABLISHED))
		return "still open, although it may not be";
	return NULL;
}

static _Noreturn void fail(const struct trial *trial, const struct end *end,
			   const struct end *truth, const char *fault)
{
	struct strbuf buf;

	printf("serial %llu, %s with %s: %s\n", (unsigned long long)truth->serial,
	       outcome_name(truth->verdict.outcome), cause(truth), fault);
	if (end && explain(&buf, end, false))
		printf("now %s with %s: %s\n", outcome_name(end->verdict.outcome), cause(end),
		       buf.text);
	printf("dropped:");
	for (size_t n = 0; n < trial->recording.count; n++)
		if (trial->dropped[n])
			printf(" %zu", n + 1);
	puts("");
	exit(EXIT_FAILURE);
}

/* True if a record from which the end got a clue is dropped. */
static bool lost_a_clue(const struct trial *trial, const struct end *truth)
{
	for (size_t n = 0; n < trial->recording.count; n++) {
		const struct rdmt_item *item = &trial->recording.items[n];
		const struct rdmatrace_conn *conn = item->event.conn;

		/* The records of a failed call bear no serial. */
		if (trial->dropped[n] && truth->role == ROLE_CALL &&
		    le64_to_cpu(item->event.header->mono_ns) == truth->clues->mono_ns)
			return true;
		if (!trial->dropped[n] || !conn || item->source != truth->load->source ||
		    le64_to_cpu(conn->serial) != truth->serial)
			continue;
		for (const struct clue *clue = truth->clues; clue; clue = clue->next)
			if (clue->then.step == le16_to_cpu(conn->step))
				return true;
	}
	return false;
}

static void check_round(struct trial *trial, bool announced)
{
	struct verdicts *verdicts = replay(trial, announced);
	struct strbuf buf;

	for (size_t i = 0; i < trial->truth->count; i++) {
		const struct end *truth = trial->truth->ends[i];
		const struct end *end = verdicts_find(verdicts, truth->load->source, truth->serial);
		const char *fault = NULL;

		/* Such ends are numbered as they appear, so that they cannot be found again. */
		if (truth->role == ROLE_PORT || (end && end->role == ROLE_PORT))
			continue;
		if (end && end_is_attempt(end)) {
			explain(&buf, end, false);
			fault = find_fault(end, truth, announced);
		}
		if (fault)
			fail(trial, end, truth, fault);
		if (truth->verdict.rule && !(end && end->verdict.rule) && !rests_on_others(truth) &&
		    (trial->floor == KEEP_ALL_CAUSES ||
		     (trial->floor == KEEP_CAUSES_WITH_CLUES && !lost_a_clue(trial, truth))))
			fail(trial, end, truth, "its cause is gone");
	}
	verdicts_free(verdicts);
	trial->rounds++;
}

static void check(struct trial *trial)
{
	check_round(trial, true);
	check_round(trial, false);
}

static void drop_range(struct trial *trial, size_t from, size_t to)
{
	for (size_t i = 0; i < trial->recording.count; i++)
		trial->dropped[i] = i >= from && i < to;
	check(trial);
}

static void drop_routine(struct trial *trial)
{
	for (size_t i = 0; i < trial->recording.count; i++)
		trial->dropped[i] = !rdmt_event_failed(&trial->recording.items[i].event);
	check(trial);
}

static void drop_at_random(struct trial *trial)
{
	unsigned short state[3] = { SEED & 0xffff, SEED >> 16 };

	for (int round = 0; round < RANDOM_ROUNDS; round++) {
		double rate = erand48(state);

		for (size_t i = 0; i < trial->recording.count; i++)
			trial->dropped[i] = erand48(state) < rate;
		check(trial);
	}
}

int main(int argc, char **argv)
{
	static struct trial trial;
	size_t count;

	if (argc < 2)
		return 2;
	trial.recording = recording_load(argv + 1, argc - 1);
	count = trial.recording.count;
	trial.dropped = rdmt_alloc(count, sizeof(*trial.dropped));
	trial.truth = replay(&trial, false);
	trial.floor = KEEP_ALL_CAUSES;
	drop_routine(&trial);
	trial.floor = KEEP_CAUSES_WITH_CLUES;
	for (size_t i = 0; i < count; i++)
		drop_range(&trial, i, i + 1);
	trial.floor = NO_FLOOR;
	for (size_t i = 0; i < count; i++) {
		drop_range(&trial, 0, i);
		drop_range(&trial, i, count);
	}
	drop_at_random(&trial);
	printf("%zu rounds\n", trial.rounds);

	verdicts_free(trial.truth);
	free(trial.dropped);
	recording_free(&trial.recording);
	return 0;
}
