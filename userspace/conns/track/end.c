// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "conns/track/end.h"
#include "conns/track/track.h"
#include "format.h"
#include "util/util.h"

static struct pool end_pool = POOL_OF(struct end);

struct end *end_new(struct load *load, uint64_t serial)
{
	struct end *end = pool_take(&end_pool);

	end->load = load;
	end->serial = serial;
	return end;
}

void end_free(struct end *end)
{
	while (end->clues) {
		struct clue *clue = end->clues;

		end->clues = clue->next;
		free(clue);
	}
	free(end->direct);
	free(end->timeline);
	pool_give_back(&end_pool, end);
}

const struct clue *end_clue(const struct end *end, enum clue_kind kind)
{
	const struct clue *clue = end->clues;

	while (clue && clue->kind != kind)
		clue = clue->next;
	return clue;
}

const char *end_role(const struct end *end)
{
	if (end_is(end, RDMATRACE_CONN_ACTIVE))
		return "active";
	if (end_is(end, RDMATRACE_CONN_PASSIVE))
		return "passive";
	if (end_is(end, RDMATRACE_CONN_DIRECT))
		return "direct";
	if (end_is(end, END_CALL))
		return "call";
	return end_is(end, END_PORT) ? "port" : NULL;
}

bool end_is_attempt(const struct end *end)
{
	/* A retry that worked may have taken its failure back. */
	if (end_is(end, END_CALL))
		return reached(&end->now, RDMATRACE_FAILED);
	if (reached(&end->now, RDMATRACE_DID_JOIN) && !reached(&end->now, RDMATRACE_DID_CONNECT))
		return false;
	if (end_role(end) || end_clue(end, CLUE_BROKE))
		return true;
	if (reached(&end->now, RDMATRACE_DID_LISTEN))
		return false;
	/* An id that is older than the module has no role, but it may have a peer. */
	return end_is(end, RDMATRACE_CONN_PARTIAL) && end->dst.port && !address_is_any(&end->dst);
}

bool end_is_over(const struct end *end)
{
	if (end_is(end, END_CALL))
		return true;
	if (end_is(end, RDMATRACE_CONN_HAS_ID | RDMATRACE_CONN_DIRECT))
		return reached(&end->now, RDMATRACE_DID_DESTROY);
	return reached(&end->now, RDMATRACE_FAILED | RDMATRACE_DISCONNECTED |
				  RDMATRACE_DID_DESTROY);
}

bool address_is_any(const struct address *address)
{
	static const struct address any;

	return address_same_host(address, &any);
}

bool address_same_host(const struct address *a, const struct address *b)
{
	return !memcmp(a->bytes, b->bytes, sizeof(a->bytes));
}
