// SPDX-License-Identifier: GPL-2.0
/* Says when ends count as "the same": for rows, storms, the log of `watch` and the report. */
#include "conns/conns.h"

uint16_t service_port(const struct end *end)
{
	if (end->role == ROLE_ACTIVE)
		return end->dst.port;
	return end->role == ROLE_PASSIVE ? end->src.port : 0;
}

/* Hashes what the clue says of the failure, which is the same on any host. Times are left out. */
static uint64_t hash_failure(const struct clue *clue)
{
	uint64_t hash = clue ? hash_bytes(0, &clue->codes, sizeof(clue->codes)) : 0;

	switch (clue ? clue->kind : CLUE_NONE) {
	case CLUE_REJECTED:
	case CLUE_REJECT_SENT:
	case CLUE_REJECT_CALLED:
		return hash_bytes(hash, clue->private_data.data, clue->private_data.size);
	case CLUE_DESTROYED:
		return hash_number(hash, clue->exit.killed_by << 16 | clue->exit.signal << 1 |
					 clue->exit.exiting);
	default:
		return clue_answer(clue).status ? hash_number(hash, clue_answer(clue).syndrome) :
						  hash;
	}
}

/* Hashes the details of the clue that name one host's processes, addresses or sizes. */
static uint64_t hash_details(const struct clue *clue)
{
	switch (clue ? clue->kind : CLUE_NONE) {
	case CLUE_CONSUMER_REFUSED:
	case CLUE_CMA_REFUSED:
	case CLUE_NO_LISTENER:
	case CLUE_DROPPED:
		return hash_bytes(0, clue->listeners.all,
				  clue->listeners.count * sizeof(*clue->listeners.all));
	case CLUE_DEVICE_REMOVED:
		return clue->remover.pid;
	case CLUE_VERB_FAILED:
		return hash_bytes(0, clue->verb.call, sizeof(*clue->verb.call));
	case CLUE_JOIN_FAILED:
		return hash_bytes(0, clue->join, sizeof(*clue->join));
	default:
		return 0;
	}
}

static uint64_t hash_address(const struct address *address)
{
	return hash_bytes(address->family, address->bytes, sizeof(address->bytes));
}

static uint64_t value_of(const struct end *end, enum key_field field)
{
	const struct verdict *verdict = &end->verdict;

	switch (field) {
	case KEY_LOAD:
		return (uintptr_t)end->load;
	case KEY_DEV:
		return end->dev;
	case KEY_ROLE:
		return end->role;
	case KEY_OWNER:
		return hash_text(0, end->owner, sizeof(end->owner));
	case KEY_JOB:
		return hash_text(0, end_job(end) ?: "", RDMT_JOB_SIZE);
	case KEY_SRC:
		return hash_number(hash_address(&end->src), end->netns);
	case KEY_DST:
		return hash_address(&end->dst);
	case KEY_DLID:
		return end_peer_lid(end);
	case KEY_SERVICE_PORT:
		return service_port(end);
	case KEY_SRC_PORT:
		return end->role == ROLE_ACTIVE ? 0 : end->src.port;
	case KEY_DST_PORT:
		return end->role == ROLE_PASSIVE ? 0 : end->dst.port;
	case KEY_PROGRESS:
		return hash_number((uintptr_t)verdict->waiting,
				   reached(&end->now, RDMATRACE_ESTABLISHED));
	case KEY_OUTCOME:
		return hash_number((uintptr_t)verdict->peer_rule,
				   end->flags << 16 | end->coverage.complete << 8 |
					   verdict->outcome);
	case KEY_CAUSE:
		return end_cause(end);
	case KEY_RULE:
		return hash_number((uintptr_t)verdict->rule, verdict->likely);
	case KEY_LOST_MESSAGE:
		return verdict->lost_message;
	case KEY_FAILURE:
		return hash_failure(end_rule_clue(end));
	case KEY_DETAILS:
		return hash_details(end_rule_clue(end));
	}
	return 0;
}

uint64_t end_key(const struct end *end, unsigned int fields)
{
	uint64_t key = fields;

	for (unsigned int field = 1; field <= fields; field <<= 1)
		if (fields & field)
			key = hash_number(key, value_of(end, field));
	return key;
}

int ends_oldest_first(const void *left, const void *right)
{
	const struct end *a = *(const struct end **)left, *b = *(const struct end **)right;

	return compare_numbers(a->start_real_ns, b->start_real_ns) ?:
	       compare_numbers(a->order, b->order);
}
