// SPDX-License-Identifier: GPL-2.0
/*
 * Under any mix of lost, filtered and missing records, a late load and a full table, a
 * verdict is the true one or says that it does not know. The random numbers are seeded.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "conns/print/print.h"
#include "observer.h"
#include "plots.h"

#define ROUNDS		6000
#define PLOTS_A_ROUND	3

struct round {
	struct truth truths[2 * PLOTS_A_ROUND];
	const char *names[PLOTS_A_ROUND];
	struct recording seen;
	struct verdicts *verdicts;
};

static size_t causes_due, causes_found, losses_found;

static bool one_in(unsigned int n)
{
	return unit_random() % n == 0;
}

/* The time of a random record of the host, or a moment later. */
static uint64_t some_moment(const struct host *host)
{
	const struct rdmt_item *item = &stage.items[unit_random() % stage.count];
	uint64_t offset_ns = item->source == alpha.source ? alpha.clock_offset_ns :
							    beta.clock_offset_ns;

	return le64_to_cpu(item->event.header->mono_ns) - offset_ns + host->clock_offset_ns;
}

static struct span some_span(const struct host *host)
{
	uint64_t a = some_moment(host), b = one_in(3) ? UINT64_MAX : some_moment(host);

	return a < b ? (struct span){ a, b } : (struct span){ b, a };
}

static struct handicaps some_handicaps(const struct host *host)
{
	struct handicaps handicaps = { .source = host->source };

	if (one_in(4))
		handicaps.loaded_ns = some_moment(host);
	if (one_in(4))
		handicaps.table_full = some_span(host);
	if (one_in(6))
		handicaps.kprobes_off = some_span(host);
	if (one_in(4))
		handicaps.lost_percent = unit_random() % 60;
	if (one_in(8))
		handicaps.types_left_out = unit_random();
	handicaps.errors_only = one_in(8);
	return handicaps;
}

static void play(struct round *round, bool handicapped)
{
	struct host *hosts[] = { &alpha, &beta, NULL }, *server_host = one_in(3) ? &alpha : &beta;

	stage_reset();
	for (size_t i = 0; i < PLOTS_A_ROUND; i++) {
		round->names[i] = play_plot(unit_random() % plot_count, server_host,
					    &round->truths[2 * i]);
		pass_ms(unit_random() % 3000);
	}
	round->seen = (struct recording){};
	for (size_t i = 0; hosts[i]; i++) {
		struct handicaps none = { .source = hosts[i]->source };
		struct handicaps handicaps = handicapped ? some_handicaps(hosts[i]) : none;

		observe(&round->seen, &stage, &handicaps);
	}
	round->verdicts = verdicts_of(&round->seen);
}

static void finish(struct round *round)
{
	verdicts_free(round->verdicts);
	recording_free(&round->seen);
}

static bool is_about(const struct end *end, const struct truth *truth)
{
	return end_is_attempt(end) && end->load->source == truth->source &&
	       end->src.port == truth->sport && end->dst.port == truth->dport;
}

static _Noreturn void fail(const struct round *round, size_t n, const struct end *end,
			   const char *fault)
{
	const struct truth *truth = &round->truths[n];
	static char line[RDMT_EVENT_MAX];
	struct strbuf buf = {};

	printf("%s, the %s: %s\nreally: %s %s\n", round->names[n / 2], n % 2 ? "server" : "client",
	       fault, outcome_name(truth->outcome), truth->cause);
	if (end) {
		explain(&buf, end, false);
		printf("said: %s %s: %s\n", outcome_name(end->verdict.outcome), cause_of(end),
		       buf.text);
	}
	printf("port %u, in:\n", n % 2 ? truth->dport : truth->sport);
	for (size_t i = 0; i < round->seen.count; i++) {
		const struct rdmt_item *item = &round->seen.items[i];

		fwrite(line, 1,
		       rdmt_format_event(&item->event, RDMT_JSON, item->source->host, line),
		       stdout);
	}
	exit(EXIT_FAILURE);
}

/* "It worked, but a message was repeated" stays true of a close that later went unanswered. */
static bool is_lesser_truth(const char *cause, const char *true_cause)
{
	return !strcmp(cause, "retransmitted") && !strcmp(true_cause, "close-unanswered");
}

static const char *find_falsehood(const struct end *end, const struct truth *truth)
{
	const struct rule *peer_rule = end->verdict.peer_rule;
	const char *peer_cause = peer_rule ? cause_name(peer_rule->cause) : "";
	struct strbuf buf;

	explain(&buf, end, false);
	if (end->verdict.rule && strcmp(cause_of(end), truth->cause) != 0 &&
	    !is_lesser_truth(cause_of(end), truth->cause))
		return "a wrong cause";
	if (end->verdict.outcome != OUTCOME_UNKNOWN &&
	    end->verdict.outcome != truth->outcome)
		return "a wrong outcome";
	if (end->verdict.lost_message &&
	    !(truth->lost & RDMATRACE_MSG_BIT(end->verdict.lost_message)))
		return "a message that was not lost";
	if (*peer_cause && strcmp(peer_cause, truth->peer_cause) != 0 &&
	    !is_lesser_truth(peer_cause, truth->peer_cause))
		return "a wrong cause at the peer";
	if (end->coverage.complete && !end->verdict.rule && *truth->cause)
		return "no cause, although nothing is missing";
	return strstr(buf.text, "(unknown)") ? "a sentence with a hole" : NULL;
}

/* Returns the end, or NULL if nothing was seen of it. */
static const struct end *check_end(const struct round *round, size_t n)
{
	const struct truth *truth = &round->truths[n];
	const struct end *found = NULL;

	for (size_t i = 0; i < round->verdicts->count; i++) {
		const struct end *end = round->verdicts->ends[i];
		const char *fault = is_about(end, truth) ? find_falsehood(end, truth) : NULL;

		if (fault)
			fail(round, n, end, fault);
		if (is_about(end, truth) && found)
			fail(round, n, end, "one end is listed twice");
		if (is_about(end, truth))
			found = end;
	}
	causes_due += !!*truth->cause;
	causes_found += found && found->verdict.rule;
	losses_found += found && found->verdict.lost_message;
	return found;
}

static void with_every_record_each_verdict_is_exact(void)
{
	for (int i = 0; i < ROUNDS / 10; i++) {
		struct round round;

		play(&round, false);
		for (size_t n = 0; n < ARRAY_SIZE(round.truths); n++) {
			const struct end *end = check_end(&round, n);

			if (round.truths[n].source && (!end || !end->coverage.complete ||
						       end->verdict.outcome == OUTCOME_UNKNOWN))
				fail(&round, n, end, "it does not know");
		}
		finish(&round);
	}
	CHECK(causes_found == causes_due && losses_found > 100);
}

static void with_handicaps_no_verdict_is_false(void)
{
	for (int i = 0; i < ROUNDS; i++) {
		struct round round;

		play(&round, true);
		for (size_t n = 0; n < ARRAY_SIZE(round.truths); n++)
			check_end(&round, n);
		finish(&round);
	}
	printf("%zu of %zu causes and %zu losses found\n", causes_found, causes_due, losses_found);
	/* Silence would pass all of the above. */
	CHECK(causes_found > causes_due * 2 / 3 && losses_found > ROUNDS / 10);
}

const struct unit_case unit_cases[] = {
	CASE(with_every_record_each_verdict_is_exact),
	CASE(with_handicaps_no_verdict_is_false),
	{ 0 }
};
