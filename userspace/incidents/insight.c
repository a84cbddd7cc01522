// SPDX-License-Identifier: GPL-2.0
/* Ranks verdicts by how much they tell about whose fault a failure was. */
#include "format.h"
#include "incidents/accuse.h"

static enum insight insight_of_status(int wc_status)
{
	switch (wc_status) {
	case 0:
	case RDMT_WC_WR_FLUSH_ERR:
		return GOT_NO_ANSWER;
	case RDMT_WC_REM_INV_REQ_ERR:
	case RDMT_WC_REM_OP_ERR:
		return WAS_REFUSED;
	default:
		return KNOWS_WHY;
	}
}

enum insight insight_of(const struct end *end)
{
	const struct clue *clue = end->rule ? end_clue(end, end->rule->clue) : NULL;

	if (!end->rule)
		return SAW_AN_EFFECT;
	if (end_lost_its_port(end))
		return LOST_ITS_PORT;
	switch (end->rule->cause) {
	case CAUSE_PEER_GONE:
	case CAUSE_PEER_GAVE_UP:
		return SAW_AN_EFFECT;
	case CAUSE_NO_ANSWER:
	case CAUSE_HALF_OPEN:
	case CAUSE_RETRY_EXCEEDED:
	case CAUSE_TRANSFER_STALLED:
		return GOT_NO_ANSWER;
	case CAUSE_QP_ERROR:
		return clue && clue->kind == CLUE_BROKE ? insight_of_status(clue->code) : KNOWS_WHY;
	case CAUSE_REJECTED:
	case CAUSE_PEER_NOT_ACCEPTING:
	case CAUSE_RECEIVER_NOT_READY:
	case CAUSE_RECONNECT_LOOP:
		return WAS_REFUSED;
	case CAUSE_NO_LISTENER:
	case CAUSE_STALE_CONNECTION:
		return end_is(end, RDMATRACE_CONN_PASSIVE) ? KNOWS_WHY : WAS_REFUSED;
	case CAUSE_REMOTE_ACCESS:
		return clue && clue->kind == CLUE_BROKE ? WAS_REFUSED : KNOWS_WHY;
	default:
		return KNOWS_WHY;
	}
}

bool was_let_down_by_subnet(const struct end *end)
{
	return end_has_cause(end, CAUSE_PATH_QUERY_FAILED) || end_has_cause(end, CAUSE_JOIN_FAILED);
}

bool proves_whose_fault(const struct end *end)
{
	const struct clue *event = end_clue(end, CLUE_QP_BROKE);

	if (end->likely || was_let_down_by_subnet(end) || gid_families_differ(end))
		return false;
	/* An invalid request can be the fault of either end. */
	return !end_has_cause(end, CAUSE_QP_ERROR) ||
	       (insight_of(end) != WAS_REFUSED && !(event && event->code == RDMT_DEV_QP_REQ_ERR));
}
