// SPDX-License-Identifier: GPL-2.0
/* The {facts} of failed verbs calls and multicast joins. */
#include <inttypes.h>
#include <string.h>

#include "conns/print/print.h"
#include "conns/track/track.h"
#include "format.h"

#define ERRNO_MAX	133

static void say_size(struct words *words, uint64_t bytes)
{
	static const char *const units[] = { "bytes", "KiB", "MiB", "GiB", "TiB" };
	size_t i = 0;

	while (i + 1 < ARRAY_SIZE(units) && bytes >> 10 * (i + 1))
		i++;
	if (bytes % (1ULL << 10 * i))
		sayf(words, "%.1f %s", (double)bytes / (double)(1ULL << 10 * i), units[i]);
	else
		sayf(words, "%" PRIu64 " %s", bytes >> 10 * i, units[i]);
}

/* Verbs calls */

/* The function that the program called. */
static bool verb(struct words *words, const struct rule_context *seen)
{
	const struct rdmatrace_verbs_call call = clue_call(seen->clue);
	const char *name = rdmt_name(rdmt_names_of_call(&call), le32_to_cpu(call.call));

	if (!name)
		sayf(words, "Call %#x", le32_to_cpu(call.call));
	else if (seen->clue->subject == RDMT_VERB_OPEN)
		say(words, "ibv_open_device");
	else
		sayf(words, "%s_%s", le32_to_cpu(call.call) & RDMT_DRIVERS_OWN ? "mlx5dv" : "ibv",
		     name);
	return true;
}

/* With the text that programs print for it. */
static bool errno_text(struct words *words, const struct rule_context *seen)
{
	int code = seen->clue->code;

	say_errno(words, code);
	if (code < 0 && code >= -ERRNO_MAX)
		sayf(words, " (%s)", strerror(-code));
	return true;
}

static bool length(struct words *words, const struct rule_context *seen)
{
	say_size(words, le64_to_cpu(clue_call(seen->clue).length));
	return true;
}

/* Said only where the plain numbers would seem to fit. */
static bool in_whole_pages(struct words *words, const struct rule_context *seen)
{
	const struct rdmatrace_verbs_call call = clue_call(seen->clue);

	if (le64_to_cpu(call.length) + le64_to_cpu(call.pinned) > le64_to_cpu(call.memlock_limit))
		return false;
	say(words, ", rounded out to whole pages");
	return true;
}

static bool pinned(struct words *words, const struct rule_context *seen)
{
	uint64_t bytes = le64_to_cpu(clue_call(seen->clue).pinned);

	if (bytes)
		say_size(words, bytes);
	return bytes;
}

static bool memlock_limit(struct words *words, const struct rule_context *seen)
{
	say_size(words, le64_to_cpu(clue_call(seen->clue).memlock_limit));
	return true;
}

/* Everybody suspects the limit first, so it is worth saying when it was something else. */
static bool memlock_aside(struct words *words, const struct rule_context *seen)
{
	const struct rdmatrace_verbs_call call = clue_call(seen->clue);

	if (!rdmt_call_has(&call, RDMATRACE_CALL_PINNED))
		return false;
	if (!rdmt_call_has(&call, RDMATRACE_CALL_LIMITED)) {
		say(words, "No limit on locked memory applies to it");
		return true;
	}
	say(words, "It has locked ");
	say_size(words, le64_to_cpu(call.pinned));
	say(words, " of the ");
	say_size(words, le64_to_cpu(call.memlock_limit));
	say(words, " that it may");
	return true;
}

static bool sizes(struct words *words, const struct rule_context *seen)
{
	const struct rdmatrace_verbs_call call = clue_call(seen->clue);

	if (rdmt_call_has(&call, RDMATRACE_CALL_RANGE)) {
		say_size(words, le64_to_cpu(call.length));
	} else if (rdmt_call_has(&call, RDMATRACE_CALL_CQ_SIZE)) {
		sayf(words, "cqe=%u, comp_vector=%u", le32_to_cpu(call.cqe),
		     le32_to_cpu(call.comp_vector));
	} else if (rdmt_call_has(&call, RDMATRACE_CALL_SRQ_SIZES)) {
		sayf(words, "max_wr=%u, max_sge=%u", le32_to_cpu(call.max_recv_wr),
		     le32_to_cpu(call.max_recv_sge));
	} else if (rdmt_call_has(&call, RDMATRACE_CALL_QP_SIZES)) {
		say(words, "a QP of type ");
		say_name(words, &rdmt_qp_types, call.qp_type);
		sayf(words, " with max_inline_data=%u, max_send_wr=%u, max_recv_wr=%u",
		     le32_to_cpu(call.max_inline_data), le32_to_cpu(call.max_send_wr),
		     le32_to_cpu(call.max_recv_wr));
		sayf(words, ", max_send_sge=%u, max_recv_sge=%u", le32_to_cpu(call.max_send_sge),
		     le32_to_cpu(call.max_recv_sge));
	} else {
		return say_address(words, &seen->end->dst, false);
	}
	return true;
}

static bool excess(struct words *words, const struct rule_context *seen)
{
	const struct rdmatrace_verbs_call call = clue_call(seen->clue);
	const struct excess over = call_excess(&call);

	if (over.name)
		sayf(words, "%s=%u, and the device allows %u", over.name, over.asked, over.allowed);
	return over.name;
}

static bool ah_gid_index(struct words *words, const struct rule_context *seen)
{
	sayf(words, "%u", clue_call(seen->clue).gid_index);
	return true;
}

static bool ah_netdev(struct words *words, const struct rule_context *seen)
{
	const struct rdmatrace_verbs_call call = clue_call(seen->clue);

	return say_word(words, call.netdev, sizeof(call.netdev));
}

static bool port_num(struct words *words, const struct rule_context *seen)
{
	const struct rdmatrace_verbs_call call = clue_call(seen->clue);

	if (!rdmt_call_has(&call, RDMATRACE_CALL_ADDRESS))
		return false;
	sayf(words, "%u", call.port_num);
	return true;
}

static bool fw_command(struct words *words, const struct rule_context *seen)
{
	say_name(words, &rdmt_firmware_commands, le16_to_cpu(clue_call(seen->clue).opcode));
	return true;
}

static bool fw_answer(struct words *words, const struct rule_context *seen)
{
	const struct rdmatrace_verbs_call call = clue_call(seen->clue);

	sayf(words, "status %#x, syndrome %#x", call.status, le32_to_cpu(call.syndrome));
	return true;
}

/* Joins */

static bool joiner(struct words *words, const struct rule_context *seen)
{
	const struct dev_name *dev = load_dev_name(seen->end->load, seen->end->dev);

	if (!say_word(words, seen->clue->name, sizeof(seen->clue->name)) &&
	    !(dev && say_word(words, dev->text, dev->length)))
		say(words, "this port");
	return true;
}

static bool pkey(struct words *words, const struct rule_context *seen)
{
	sayf(words, "0x%04x", le16_to_cpu(clue_join(seen->clue).pkey));
	return true;
}

static bool is_broadcast(const struct rule_context *seen)
{
	static const uint8_t all_hosts[4] = { 0xff, 0xff, 0xff, 0xff };
	const uint8_t *gid = seen->end->dst.bytes;

	return rdmt_mgid_is_ipoib(gid) && !memcmp(gid + 12, all_hosts, sizeof(all_hosts));
}

static bool mgid(struct words *words, const struct rule_context *seen)
{
	say(words, is_broadcast(seen) ? "the broadcast group " : "the group ");
	say_address(words, &seen->end->dst, false);
	say(words, " of P_Key ");
	return pkey(words, seen);
}

static bool sa_status(struct words *words, const struct rule_context *seen)
{
	unsigned int status = seen->clue->code;

	say_name(words, rdmt_mad_statuses(RDMT_CLASS_SA, status), status);
	return true;
}

static bool how_often(struct words *words, const struct rule_context *seen)
{
	const struct end *end = seen->end;

	if (!end->now.retries)
		return false;
	sayf(words, "%s%u times in ", end->now.retries >= UINT16_MAX - 1 ? "at least " : "",
	     end->now.retries + 1);
	say_duration(words, seen->clue->mono_ns - end->start_ns);
	return true;
}

static bool join_effect(struct words *words, const struct rule_context *seen)
{
	const struct end *end = seen->end;

	if (reached(&end->now, RDMATRACE_DID_JOIN)) {
		say(words, "The join was granted ");
		say_duration(words, end->last_ns - end->start_ns);
		say(words, " after it first failed");
		return true;
	}
	if (is_broadcast(seen))
		say(words, "Without that group the interface has no carrier");
	return is_broadcast(seen);
}

const struct fact call_facts[] = {
	CLUE_FACT(verb), { "errno", errno_text, true }, CLUE_FACT(length), CLUE_FACT(pinned),
	CLUE_FACT(memlock_limit), CLUE_FACT(memlock_aside), CLUE_FACT(sizes), CLUE_FACT(excess),
	CLUE_FACT(in_whole_pages), CLUE_FACT(ah_gid_index), CLUE_FACT(ah_netdev),
	CLUE_FACT(port_num), CLUE_FACT(fw_command), CLUE_FACT(fw_answer), CLUE_FACT(joiner),
	CLUE_FACT(pkey), { "group", mgid, true }, CLUE_FACT(sa_status),
	{ "times", how_often, true }, CLUE_FACT(join_effect),
	{}
};
