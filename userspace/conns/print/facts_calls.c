// SPDX-License-Identifier: GPL-2.0
/* The {facts} of failed verbs calls and multicast joins. */
#include <inttypes.h>
#include <string.h>

#include "conns/print/print.h"
#include "conns/track/track.h"
#include "format.h"

#define ERRNO_MAX	133

static void buf_add_size(struct strbuf *buf, uint64_t bytes)
{
	static const char *const units[] = { "bytes", "KiB", "MiB", "GiB", "TiB" };
	size_t i = 0;

	while (i + 1 < ARRAY_SIZE(units) && bytes >> 10 * (i + 1))
		i++;
	if (bytes % (1ULL << 10 * i))
		buf_addf(buf, "%.1f %s", (double)bytes / (double)(1ULL << 10 * i), units[i]);
	else
		buf_addf(buf, "%" PRIu64 " %s", bytes >> 10 * i, units[i]);
}

/* Verbs calls */

/* The function that the program called. */
static bool verb(struct strbuf *buf, const struct rule_context *seen)
{
	const struct rdmatrace_verbs_call *call = seen->clue->verb.call;
	const char *name = rdmt_name(rdmt_names_of_call(call), le32_to_cpu(call->call));

	if (!name)
		buf_addf(buf, "Call %#x", le32_to_cpu(call->call));
	else if (seen->clue->codes.verb_kind == RDMT_VERB_OPEN)
		buf_add(buf, "ibv_open_device");
	else
		buf_addf(buf, "%s_%s",
			 le32_to_cpu(call->call) & RDMT_DRIVERS_OWN ? "mlx5dv" : "ibv", name);
	return true;
}

/* With the text that programs print for it. */
static bool errno_text(struct strbuf *buf, const struct rule_context *seen)
{
	int code = seen->clue->codes.error;

	buf_add_errno(buf, code);
	if (code < 0 && code >= -ERRNO_MAX)
		buf_addf(buf, " (%s)", strerror(-code));
	return true;
}

static bool length(struct strbuf *buf, const struct rule_context *seen)
{
	buf_add_size(buf, le64_to_cpu(seen->clue->verb.call->length));
	return true;
}

/* Said only where the plain numbers would seem to fit. */
static bool in_whole_pages(struct strbuf *buf, const struct rule_context *seen)
{
	const struct rdmatrace_verbs_call *call = seen->clue->verb.call;

	if (le64_to_cpu(call->length) + le64_to_cpu(call->pinned) >
	    le64_to_cpu(call->memlock_limit))
		return false;
	buf_add(buf, ", rounded out to whole pages");
	return true;
}

static bool pinned(struct strbuf *buf, const struct rule_context *seen)
{
	uint64_t bytes = le64_to_cpu(seen->clue->verb.call->pinned);

	if (bytes)
		buf_add_size(buf, bytes);
	return bytes;
}

static bool memlock_limit(struct strbuf *buf, const struct rule_context *seen)
{
	buf_add_size(buf, le64_to_cpu(seen->clue->verb.call->memlock_limit));
	return true;
}

/* Everybody suspects the limit first, so it is worth saying when it was something else. */
static bool memlock_aside(struct strbuf *buf, const struct rule_context *seen)
{
	const struct rdmatrace_verbs_call *call = seen->clue->verb.call;

	if (!rdmt_call_has(call, RDMATRACE_CALL_PINNED))
		return false;
	if (!rdmt_call_has(call, RDMATRACE_CALL_LIMITED)) {
		buf_add(buf, "No limit on locked memory applies to it");
		return true;
	}
	buf_add(buf, "It has locked ");
	buf_add_size(buf, le64_to_cpu(call->pinned));
	buf_add(buf, " of the ");
	buf_add_size(buf, le64_to_cpu(call->memlock_limit));
	buf_add(buf, " that it may");
	return true;
}

static bool sizes(struct strbuf *buf, const struct rule_context *seen)
{
	const struct rdmatrace_verbs_call *call = seen->clue->verb.call;

	if (rdmt_call_has(call, RDMATRACE_CALL_RANGE)) {
		buf_add_size(buf, le64_to_cpu(call->length));
	} else if (rdmt_call_has(call, RDMATRACE_CALL_CQ_SIZE)) {
		buf_addf(buf, "cqe=%u, comp_vector=%u", le32_to_cpu(call->cqe),
			 le32_to_cpu(call->comp_vector));
	} else if (rdmt_call_has(call, RDMATRACE_CALL_SRQ_SIZES)) {
		buf_addf(buf, "max_wr=%u, max_sge=%u", le32_to_cpu(call->max_recv_wr),
			 le32_to_cpu(call->max_recv_sge));
	} else if (rdmt_call_has(call, RDMATRACE_CALL_QP_SIZES)) {
		buf_add(buf, "a QP of type ");
		buf_add_name(buf, &rdmt_qp_types, call->qp_type);
		buf_addf(buf, " with max_inline_data=%u, max_send_wr=%u, max_recv_wr=%u",
			 le32_to_cpu(call->max_inline_data), le32_to_cpu(call->max_send_wr),
			 le32_to_cpu(call->max_recv_wr));
		buf_addf(buf, ", max_send_sge=%u, max_recv_sge=%u", le32_to_cpu(call->max_send_sge),
			 le32_to_cpu(call->max_recv_sge));
	} else {
		return buf_add_address(buf, &seen->end->dst, false);
	}
	return true;
}

static bool excess(struct strbuf *buf, const struct rule_context *seen)
{
	const struct rdmatrace_verbs_call *call = seen->clue->verb.call;
	const struct excess over = call_excess(call);

	if (over.name)
		buf_addf(buf, "%s=%u, and the device allows %u", over.name, over.asked,
			 over.allowed);
	return over.name;
}

static bool ah_gid_index(struct strbuf *buf, const struct rule_context *seen)
{
	buf_addf(buf, "%u", seen->clue->verb.call->gid_index);
	return true;
}

static bool ah_netdev(struct strbuf *buf, const struct rule_context *seen)
{
	const struct rdmatrace_verbs_call *call = seen->clue->verb.call;

	return buf_add_word(buf, call->netdev, sizeof(call->netdev));
}

static bool port_num(struct strbuf *buf, const struct rule_context *seen)
{
	const struct rdmatrace_verbs_call *call = seen->clue->verb.call;

	if (!rdmt_call_has(call, RDMATRACE_CALL_ADDRESS))
		return false;
	buf_addf(buf, "%u", call->port_num);
	return true;
}

static bool fw_command(struct strbuf *buf, const struct rule_context *seen)
{
	buf_add_name(buf, &rdmt_firmware_commands, le16_to_cpu(seen->clue->verb.call->opcode));
	return true;
}

static bool fw_answer(struct strbuf *buf, const struct rule_context *seen)
{
	const struct rdmatrace_verbs_call *call = seen->clue->verb.call;

	buf_addf(buf, "status %#x, syndrome %#x", call->status, le32_to_cpu(call->syndrome));
	return true;
}

/* Joins */

static bool joiner(struct strbuf *buf, const struct rule_context *seen)
{
	const struct dev_name *dev = end_dev(seen->end);

	if (!buf_add_word(buf, seen->clue->join->netdev, sizeof(seen->clue->join->netdev)) &&
	    !(dev && buf_add_word(buf, dev->text, dev->length)))
		buf_add(buf, "this port");
	return true;
}

static bool pkey(struct strbuf *buf, const struct rule_context *seen)
{
	buf_addf(buf, "0x%04x", le16_to_cpu(seen->clue->join->pkey));
	return true;
}

static bool is_broadcast(const struct rule_context *seen)
{
	static const uint8_t all_hosts[4] = { 0xff, 0xff, 0xff, 0xff };
	const uint8_t *gid = seen->end->dst.bytes;

	return rdmt_mgid_is_ipoib(gid) && !memcmp(gid + 12, all_hosts, sizeof(all_hosts));
}

static bool mgid(struct strbuf *buf, const struct rule_context *seen)
{
	buf_add(buf, is_broadcast(seen) ? "the broadcast group " : "the group ");
	buf_add_address(buf, &seen->end->dst, false);
	buf_add(buf, " of P_Key ");
	return pkey(buf, seen);
}

static bool sa_status(struct strbuf *buf, const struct rule_context *seen)
{
	unsigned int status = seen->clue->codes.sa_status;

	buf_add_name(buf, rdmt_mad_statuses(RDMT_CLASS_SA, status), status);
	return true;
}

static bool how_often(struct strbuf *buf, const struct rule_context *seen)
{
	const struct end *end = seen->end;

	if (!end->now.retries)
		return false;
	buf_addf(buf, "%s%u times in ", end->now.retries >= UINT16_MAX - 1 ? "at least " : "",
		 end->now.retries + 1);
	buf_add_duration(buf, seen->clue->mono_ns - end->start_ns);
	return true;
}

static bool join_effect(struct strbuf *buf, const struct rule_context *seen)
{
	const struct end *end = seen->end;

	if (reached(&end->now, RDMATRACE_DID_JOIN)) {
		buf_add(buf, "The join was granted ");
		buf_add_duration(buf, end->last_ns - end->start_ns);
		buf_add(buf, " after it first failed");
		return true;
	}
	if (is_broadcast(seen))
		buf_add(buf, "Without that group the interface has no carrier");
	return is_broadcast(seen);
}

#define VERB_FACT(name)	FACT(name, OF(VERB_FAILED))
#define JOIN_FACT(name)	FACT(name, OF(JOIN_FAILED))

const struct fact call_facts[] = {
	{ "errno", errno_text, OF(VERB_FAILED) },
	VERB_FACT(verb), VERB_FACT(length), VERB_FACT(pinned), VERB_FACT(in_whole_pages),
	VERB_FACT(memlock_limit), VERB_FACT(memlock_aside), VERB_FACT(sizes), VERB_FACT(excess),
	VERB_FACT(ah_gid_index), VERB_FACT(ah_netdev), VERB_FACT(port_num), VERB_FACT(fw_command),
	VERB_FACT(fw_answer),
	{ "group", mgid, OF(JOIN_FAILED) }, { "times", how_often, OF(JOIN_FAILED) },
	JOIN_FACT(joiner), JOIN_FACT(pkey), JOIN_FACT(sa_status), JOIN_FACT(join_effect),
	{}
};
