// SPDX-License-Identifier: GPL-2.0
/* A storm's ends, seen and unseen, add up to the module's count, and no other end is touched. */
#include "conns/conns.h"
#include "story.h"

#define TAG		7
#define COUNT		1000
#define ENDS_MAX	16

static struct rdmt_filter filter;
static struct end *ends[ENDS_MAX];
struct end *kept[ENDS_MAX];	/* also those that are dropped, for the leak checker */
static size_t listed;
static uint64_t first_ns;
static uint32_t storm_number = 1;
static uint32_t cgroup;		/* of the next clients */

static uint64_t stage_ns(void)
{
	return le64_to_cpu(stage.items[stage.count - 1].event.header->mono_ns);
}

/* As in the module, the tag is set from the record that settles the end on. */
static struct actor refused(uint8_t tag, unsigned int reason, bool reject_is_kept)
{
	struct actor client = asking();

	first_ns = first_ns ?: stage_ns();
	client.state.info.cgroup = cpu_to_le32(cgroup);
	rdmt_state_counted(&client.state, tag);
	if (reject_is_kept) {
		reject(&client, RDMATRACE_CM_RECV, reason, "");
	} else {
		rdmt_state_received(&client.state, RDMT_MSG(REJ), true);
		rdmt_state_before_record(&client.state);
		rdmt_state_after_record(&client.state);
	}
	destroy(&client, 0);
	return client;
}

static struct actor one_of_the_storm(void)
{
	return refused(TAG, RDMT_REJ_INVALID_SERVICE_ID, true);
}

static void take_count(const struct actor *last, uint64_t count)
{
	const struct rdmatrace_repeats body = {
		.count = cpu_to_le64(count),
		.first_ns = cpu_to_le64(first_ns),
		.last_ns = cpu_to_le64(stage_ns()),
		.number = cpu_to_le32(storm_number),
		.tag = TAG,
	};
	const struct rdmatrace_header header = {
		.flags = cpu_to_le16(RDMATRACE_ERROR | RDMATRACE_SNAPSHOT),
		.mono_ns = cpu_to_le64(stage_ns() + 1),
		.real_ns = cpu_to_le64(stage_ns() + 1),
	};

	recording_add(&stage, &(struct rdmt_item){
		.event = { &header, &last->state.info, &body, .type = RDMATRACE_CONN_REPEATS },
		.source = alpha.source,
	});
}

/* Only the clients are played, so each connection has one end. */
static void keep(void *unused, struct connection *connection)
{
	(void)unused;
	kept[listed] = connection->ends;
	ends[listed++] = connection->ends;
}

static void list(void)
{
	static struct pipeline pipeline;
	static struct storms storms;

	pipeline_init(&pipeline, &(struct pipeline_setup){ .consume = keep });
	for (size_t i = 0; i < stage.count; i++) {
		const struct rdmt_item *item = &stage.items[i];

		pipeline_add(&pipeline, item);
		storms_note(&storms, tracker_load(&pipeline.tracker, item->source), item,
			    filter.given, &filter);
	}
	pipeline_flush(&pipeline);
	listed = storms_apply(&storms, ends, listed, &filter);
}

static uint64_t total(enum outcome outcome, const struct rule *rule)
{
	uint64_t sum = 0;

	for (size_t i = 0; i < listed; i++)
		if (ends[i]->verdict.outcome == outcome && ends[i]->verdict.rule == rule)
			sum += 1 + end_unlisted(ends[i]);
	return sum;
}

static void remains_of_ends_are_not_counted_twice(void)
{
	struct actor last;

	one_of_the_storm();
	refused(TAG, 0, false);
	asking();
	lose(&alpha, RDMATRACE_LOST_OVERRUN, 1);
	last = one_of_the_storm();
	take_count(&last, COUNT);
	list();
	CHECK(listed == 2);
	CHECK(ends[0]->verdict.rule && total(OUTCOME_FAILED, ends[0]->verdict.rule) == COUNT);
}

static void another_failure_of_the_same_service_keeps_its_own_count(void)
{
	struct actor last;

	one_of_the_storm();
	refused(TAG + 1, RDMT_REJ_CONSUMER_DEFINED, true);
	last = one_of_the_storm();
	take_count(&last, COUNT);
	list();
	CHECK(listed == 3);
	CHECK(total(OUTCOME_FAILED, ends[0]->verdict.rule) == COUNT);
	CHECK(total(OUTCOME_FAILED, ends[1]->verdict.rule) == 1 && !ends[1]->storm);
}

static void a_tag_that_recurs_belongs_to_the_later_storm(void)
{
	struct actor early = one_of_the_storm(), late;
	uint64_t early_ns = first_ns;

	first_ns = 0;
	late = one_of_the_storm();
	take_count(&late, 1);
	storm_number++;
	first_ns = early_ns;
	take_count(&early, 1);
	list();
	CHECK(listed == 2 && total(OUTCOME_FAILED, ends[0]->verdict.rule) == 2);
}

/* Lists a storm of job 101, and an end of no job that has the same tag. */
static void list_two_jobs(unsigned int format_minor)
{
	struct rdmt_event *count;
	struct actor last;

	((struct rdmt_source *)alpha.source)->minor = format_minor;
	one_of_the_storm();
	cgroup = 1;
	last = one_of_the_storm();
	take_count(&last, COUNT);
	count = &stage.items[stage.count - 1].event;
	count->cgroup = "/slurm/job_101";
	count->cgroup_len = strlen(count->cgroup);
	list();
}

static void an_end_of_another_job_is_not_in_the_storm(void)
{
	list_two_jobs(2);
	CHECK(listed == 2 && !ends[0]->storm && end_unlisted(ends[1]) == COUNT - 1);
}

static void a_storm_in_format_1_1_has_the_ends_of_all_jobs(void)
{
	list_two_jobs(1);
	CHECK(total(OUTCOME_FAILED, ends[0]->verdict.rule) == COUNT);
}

static void the_latest_count_holds_and_later_ends_add_to_it(void)
{
	struct actor last = one_of_the_storm();

	take_count(&last, COUNT / 2);
	last = one_of_the_storm();
	take_count(&last, COUNT);
	one_of_the_storm();
	list();
	CHECK(total(OUTCOME_FAILED, ends[0]->verdict.rule) == COUNT + 1);
}

static void a_storm_of_which_no_end_is_left_has_no_cause(void)
{
	struct actor last = one_of_the_storm();
	struct recording gone;

	take_count(&last, COUNT);
	gone = stage;
	stage = (struct recording){};
	recording_add(&stage, &gone.items[gone.count - 1]);
	recording_free(&gone);
	list();
	CHECK(listed == 1 && !ends[0]->coverage.complete);
	CHECK(total(OUTCOME_FAILED, NULL) == COUNT);
}

static void a_filter_that_cuts_the_storm_gets_no_unseen_ends(void)
{
	struct actor last = one_of_the_storm();

	take_count(&last, COUNT);
	filter = (struct rdmt_filter){ .given = RDMT_BY_SINCE, .since_ns = first_ns + 1 };
	list();
	CHECK(total(OUTCOME_FAILED, ends[0]->verdict.rule) == 1);
}

const struct unit_case unit_cases[] = {
	CASE(remains_of_ends_are_not_counted_twice),
	CASE(another_failure_of_the_same_service_keeps_its_own_count),
	CASE(a_tag_that_recurs_belongs_to_the_later_storm),
	CASE(an_end_of_another_job_is_not_in_the_storm),
	CASE(a_storm_in_format_1_1_has_the_ends_of_all_jobs),
	CASE(the_latest_count_holds_and_later_ends_add_to_it),
	CASE(a_storm_of_which_no_end_is_left_has_no_cause),
	CASE(a_filter_that_cuts_the_storm_gets_no_unseen_ends),
	{}
};
