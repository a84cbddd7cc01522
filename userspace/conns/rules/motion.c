// SPDX-License-Identifier: GPL-2.0
/* The rules for an end whose QP has not failed, but stands still or is held back. */
#include "conns/rules/rules.h"

#define SHARED		"[ {shared_port}.]"
#define SYMPTOM(name)	.codes.reason = RDMT_##name, .likely = true
#define STUCK		"Nothing of {owner} has completed since {clue_time}, while {dev_port} keeps"

/* These come before the rules for a killed owner, who was killed because it hung. */
const struct rule stall_rules[] = {
	RULE(TRANSFER_STALLED,
	     ON(STALLED, SYMPTOM(RNR_RETRIED), .fault_side = FAULT_PEER),
	     STUCK " being told that {stuck_peer} has no receive posted (RNR)." SHARED,
	     "Find out what keeps the program at {stuck_peer} from posting receives. With rnr_retry 7, the sender waits for ever.",
	),
	RULE(TRANSFER_STALLED,
	     ON(STALLED, .likely = true),
	     STUCK " retransmitting to {stuck_peer}, and gets no acknowledgment." SHARED,
	     "Check that {stuck_peer} is up. Then look for drops at the switches and for a firewall, and compare the MTUs on the way.",
	),
	{}
};

static bool is_held(const struct rule_context *ctx)
{
	return end_is_held(ctx->end);
}

static bool was_slowed(const struct rule_context *ctx)
{
	const struct episode *episode = ctx->clue->episode;

	return episode_counts(episode) && !end_sat_out(ctx->end, episode) &&
	       (end_is(ctx->end, RDMATRACE_CONN_PARTIAL) ||
		end_connected_ns(ctx->end) < episode->until_ns);
}

#define HELD(name)	.codes.reason = RDMATRACE_HOLD_##name, .when = is_held
#define SLOWED(name)	SYMPTOM(name), .when = was_slowed
#define RATE		" ({rate})."
#define RNR_HINT	"The receiver must post more receives, or sooner. A shorter min_rnr_timer there, such as 12 (0.64 ms), makes each wait cheaper."
#define LOSS_HINT	"Look for drops and link errors at the switches on the way[ to {peer}]. On RoCE, check that PFC and ECN are set for this traffic class on every hop."
#define CONGESTION_HINT	"Look for the busiest port on the way[ to {peer}]: many senders to one receiver, a link that runs below its rate, or a host that takes data in slowly."

const struct rule motion_rules[] = {
	RULE(OWNER_STOPPED,
	     ON(HELD, HELD(STOPPED)),
	     "{owner} has been stopped by a signal since {clue_time}.",
	     "Find out who stopped it, such as a scheduler that suspends jobs. `kill -CONT {pid}` lets it go on.",
	),
	RULE(OWNER_STOPPED,
	     ON(HELD, HELD(TRACED)),
	     "{owner} has been held by a debugger since {clue_time}.",
	     "`grep TracerPid /proc/{pid}/status` names the debugger."),
	RULE(OWNER_STOPPED,
	     ON(HELD, HELD(FROZEN)),
	     "{owner} has been frozen with its cgroup since {clue_time}.",
	     "Find out who froze it, such as `docker pause` or a checkpoint.[ The file is /sys/fs/cgroup{cgroup}/cgroup.freeze, or a parent's.]",
	),
	RULE(OWNER_STOPPED,
	     ON(HELD, .when = is_held, .likely = true),
	     "Thread {thread} of {owner} has been in one uninterruptible sleep[, in {wchan},] since {clue_time}.",
	     "`cat /proc/{thread}/stack` and `dmesg` show what it waits for: usually a file system, or a GPU's driver.",
	),
	RULE(RECEIVER_SLOW,
	     ON(SLOWED, SLOWED(RNR_RETRIED)),
	     "Messages from {dev_port} found no receive posted at their peer" RATE
	     "[ Each time, the sender waits {peers_rnr_timer}.]" SHARED,
	     RNR_HINT),
	RULE(RECEIVER_SLOW,
	     ON(SLOWED, SLOWED(NO_RECEIVE)),
	     "Messages to {dev_port} found no receive posted" RATE
	     "[ Each time, {owner} has the sender wait {rnr_timer}.]" SHARED,
	     RNR_HINT),
	RULE(PACKET_LOSS,
	     ON(SLOWED, SLOWED(RETRANSMITTED)),
	     "{dev_port} had to send packets again after time-outs" RATE
	     "[ Each one holds a QP of {owner} up for {ack_timeout}.]" SHARED,
	     LOSS_HINT),
	RULE(PACKET_LOSS,
	     ON(SLOWED, SLOWED(RESENT_EARLY)),
	     "{dev_port} had to send packets again that were not acknowledged soon" RATE SHARED,
	     LOSS_HINT),
	RULE(PACKET_LOSS,
	     ON(SLOWED, SLOWED(OUT_OF_ORDER)),
	     "{dev_port} found gaps in its streams of packets, which then had to be sent again" RATE
	     SHARED,
	     LOSS_HINT),
	RULE(CONGESTION,
	     ON(SLOWED, SLOWED(PAUSED)),
	     "The switch held {dev_port} back with pause frames" RATE SHARED,
	     CONGESTION_HINT),
	RULE(CONGESTION,
	     ON(SLOWED, SLOWED(NOTIFIED)),
	     "Congestion notices (CNPs) made {dev_port} send more slowly" RATE SHARED,
	     CONGESTION_HINT),
	RULE(CONGESTION,
	     ON(SLOWED, SLOWED(WAITED)),
	     "{dev_port} had data to send, but the switch gave it no credit" RATE SHARED,
	     CONGESTION_HINT),
	{}
};
