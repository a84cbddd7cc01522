// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>

#include "format.h"
#include "incidents/print.h"

/* Holds the longest sentences, and all candidates with the longest names. */
#define OBJECT_MAX	(RDMT_OUTPUT_SIZE - 64)

static void put_text(struct rdmt_sink *sink, struct rdmt_str key, const char *text)
{
	rdmt_put_quoted(sink, key, text, strlen(text));
}

static void put_origin(struct rdmt_sink *sink, const struct origin *origin)
{
	if (strcmp(origin->cause, UNKNOWN_CAUSE) != 0)
		put_text(sink, KEY("cause"), origin->cause);
	rdmt_put_time(sink, KEY("time"), origin->real_ns);
	if (origin->load)
		put_text(sink, KEY("host"), origin->load->source->host);
	if (origin->dev)
		rdmt_put_name(sink, KEY("dev"), origin->dev->text, origin->dev->length);
	if (origin->dev && origin->dev_port)
		rdmt_put_uint(sink, KEY("dev_port"), origin->dev_port);
	rdmt_put_owner(sink, origin->owner, origin->pid);
	if (origin->job)
		put_text(sink, KEY("job"), origin->job);
	if (origin->address.family)
		rdmt_put_addr(sink, KEY("addr"), origin->address.family, origin->address.bytes);
	if (origin->address.port)
		rdmt_put_uint(sink, KEY("port"), origin->address.port);
	if (origin->lid)
		rdmt_put_uint(sink, KEY("lid"), origin->lid);
	rdmt_close_object(sink);
}

static void put_origins(struct rdmt_sink *sink, const struct incident *incident)
{
	if (incident_has_origin(incident)) {
		rdmt_open_object(sink, KEY("origin"));
		put_origin(sink, incident->origins);
		return;
	}
	rdmt_open_array(sink, KEY("candidates"));
	for (size_t i = 0; i < incident->origin_count; i++) {
		rdmt_open_item(sink, KEY("candidate"));
		put_origin(sink, &incident->origins[i]);
	}
	rdmt_close_array(sink);
	rdmt_put_uint(sink, KEY("candidate_count"), incident->candidate_total);
}

/* A job's id is short, and has no character that JSON would have to escape. */
static void put_jobs(struct rdmt_sink *sink, const struct incident *incident)
{
	rdmt_open_array(sink, KEY("jobs"));
	for (size_t i = 0; i < incident->job_count; i++)
		sink->at += snprintf(sink->at, sink->limit - sink->at, "%s\"%s\"", i ? "," : "",
				     incident->jobs[i]);
	rdmt_close_array(sink);
}

static void put_counts(struct rdmt_sink *sink, const struct incident *incident)
{
	rdmt_put_uint(sink, KEY("hosts"), incident->host_count);
	rdmt_put_uint(sink, KEY("ends"), incident->failures);
	put_jobs(sink, incident);
	rdmt_open_object(sink, KEY("causes"));
	for (enum cause cause = 0; cause < CAUSE_END; cause++) {
		/* The sink copies a key in machine words, and so reads past its end. */
		char name[64] = "";
		int length = snprintf(name, sizeof(name), "%s", cause_name(cause));

		if (incident->causes[cause])
			rdmt_put_uint(sink, (struct rdmt_str){ name, length },
				      incident->causes[cause]);
	}
	rdmt_close_object(sink);
}

static void put_sentences(struct rdmt_sink *sink, const struct incident *incident)
{
	struct words words;

	incident_explain(&words, incident);
	put_text(sink, KEY("explanation"), words.text);
	incident_evidence(&words, incident);
	put_text(sink, KEY("evidence"), words.text);
	incident_advise(&words, incident);
	put_text(sink, KEY("hint"), words.text);
}

void incidents_print_json(const struct listing *listing, const struct incidents *incidents,
			  size_t count)
{
	struct rdmt_output *output = listing->output;
	static char object[OBJECT_MAX];

	for (size_t i = 0; i < count && !output->error; i++) {
		const struct incident *incident = &incidents->all[i];
		struct rdmt_sink sink;
		size_t length;

		rdmt_sink_begin(&sink, RDMT_JSON, object, sizeof(object));
		rdmt_put_time(&sink, KEY("time"), incident->period.first_ns);
		rdmt_put_time(&sink, KEY("end_time"), incident->period.last_ns);
		put_counts(&sink, incident);
		put_text(&sink, KEY("certainty"), incident->likely ? "likely" : "proven");
		put_origins(&sink, incident);
		put_sentences(&sink, incident);
		length = rdmt_sink_end(&sink);
		memcpy(rdmt_output_reserve(output, length), object, length);
		output->used += length;
	}
}
