// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <string.h>

#include "conns/print/print.h"
#include "story.h"
#include "util/util.h"

static const struct rule **winners;
static size_t winner_count;

void resolve(struct actor *client)
{
	call(client, RDMATRACE_CALL_RESOLVE_ADDR, 0);
	event(client, RDMT_CMA_ADDR_RESOLVED, 0);
	call(client, RDMATRACE_CALL_RESOLVE_ROUTE, 0);
	event(client, RDMT_CMA_ROUTE_RESOLVED, 0);
}

struct actor asking(void)
{
	struct actor client = new_client(&alpha, &beta);

	resolve(&client);
	call(&client, RDMATRACE_CALL_CONNECT, 0);
	sends(&client, RDMT_CM_REQ);
	return client;
}

struct actor asked(const struct actor *client)
{
	struct actor server = new_server(&beta, client);

	cm_event(&server, RDMT_CM_EVENT_REQ_RECEIVED);
	event(&server, RDMT_CMA_CONNECT_REQUEST, 0);
	return server;
}

struct actor accepting(const struct actor *client)
{
	struct actor server = asked(client);

	call(&server, RDMATRACE_CALL_ACCEPT, 0);
	sends(&server, RDMT_CM_REP);
	return server;
}

struct actor connected(struct actor *server)
{
	struct actor client = asking(), other = accepting(&client);

	receives(&client, RDMT_CM_REP);
	sends(&client, RDMT_CM_RTU);
	receives(&other, RDMT_CM_RTU);
	if (server)
		*server = other;
	return client;
}

void gives_up(struct actor *client)
{
	resends(client, RDMT_CM_REQ, 2);
	pass_ms(1000);
	destroy(client, 0);
	reject(client, RDMATRACE_CM_SEND, RDMT_REJ_TIMEOUT, "");
}

const struct end *judged(const struct actor *actor)
{
	static struct verdicts *verdicts;

	verdicts_free(verdicts);
	verdicts = verdicts_of(&stage);
	return verdicts_find(verdicts, actor->host->source, le64_to_cpu(actor->state.info.serial));
}

bool is(const struct actor *actor, enum outcome outcome, const char *cause)
{
	const struct end *end = judged(actor);

	if (end->verdict.outcome != outcome || strcmp(cause_of(end), cause) != 0) {
		printf("the verdict: %s %s\n", outcome_name(end->verdict.outcome), cause_of(end));
		return false;
	}
	note_win(end->verdict.rule);
	return true;
}

bool says(const struct actor *actor, const char *text)
{
	struct strbuf buf;

	explain(&buf, judged(actor), false);
	return strstr(buf.text, text);
}

void fails_at(const char *file, int line, const struct actor *actor, const char *cause,
	      const char *text)
{
	struct strbuf buf;

	check_at(file, line, is(actor, OUTCOME_FAILED, cause), cause, "");
	explain(&buf, judged(actor), false);
	check_text_at(file, line, text, buf.text, false);
}

void note_win(const struct rule *rule)
{
	winners = array_grow(winners, winner_count, sizeof(struct rule *));
	winners[winner_count++] = rule;
}

bool has_won(const struct rule *rule)
{
	for (size_t i = 0; i < winner_count; i++)
		if (winners[i] == rule)
			return true;
	return false;
}
