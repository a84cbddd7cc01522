// SPDX-License-Identifier: GPL-2.0
/* Outgoing MADs of all classes pass the same two places. This hands each to its layer. */
#include "probes.h"

struct ib_mad_qp_info;
struct ib_mad_send_wr_private;

/*
 * Of the public send buffer in the private work request. ib_create_send_mad()
 * puts the request right after the MAD, so any post shows it. 0 until then.
 */
static unsigned int send_buf_offset __read_mostly;

static void learn_offset(const struct ib_mad_send_buf *buf)
{
	unsigned long offset = (unsigned long)buf - (unsigned long)buf->mad - IB_MGMT_MAD_SIZE;

	if (unlikely(offset != READ_ONCE(send_buf_offset)) && offset < IB_MGMT_MAD_SIZE)
		WRITE_ONCE(send_buf_offset, offset);
}

/* ib_mad's own answers to a Get or Set that nobody took have another method. */
static bool is_cm_message(const struct ib_mad_hdr *mad)
{
	return mad->mgmt_class == IB_MGMT_CLASS_CM && mad->method == IB_MGMT_METHOD_SEND;
}

static int on_post(struct kprobe *probe, struct pt_regs *regs)
{
	const struct ib_mad_send_buf *buf;

	for (buf = rdmt_argument(regs, 0); buf; buf = buf->next) {
		const struct ib_mad_hdr *mad = buf->mad;

		if (rdmt_umad_posted(buf) || buf->seg_count)
			continue;
		if (is_cm_message(mad) && rdmt_cm_is_agent(buf->mad_agent)) {
			learn_offset(buf);
			rdmt_cm_posted(buf);
		} else if (mad->mgmt_class == IB_MGMT_CLASS_SUBN_ADM) {
			rdmt_sa_posted(buf);
		}
	}
	return 0;
}

static void on_transmit(void *unused, struct ib_mad_send_wr_private *request,
			struct ib_mad_qp_info *qp_info)
{
	unsigned int offset = READ_ONCE(send_buf_offset);
	const struct ib_mad_send_buf *at = (void *)request + offset;
	struct ib_mad_send_buf buf;
	int retries;

	if (!offset || !rdmt_peek(&retries, &at->retries) || likely(!retries))
		return;
	if (!rdmt_peek(&buf, at) || buf.mad + IB_MGMT_MAD_SIZE != request || buf.seg_count)
		return;
	if (is_cm_message(buf.mad) && rdmt_cm_is_agent(buf.mad_agent))
		rdmt_cm_resent(&buf);
}

struct rdmt_probe rdmt_mad_probes[] = {
	{ RDMT_IB_CORE, "ib_post_send_mad", "cm.send,sa.query", .on_call = on_post,
	  .essential = true },
	{ RDMT_IB_CORE, "ib_mad_ib_send_mad", "cm.resend", .on_trace = on_transmit,
	  .essential = true },
	/* Takes the place of the one above when the send queue was full. */
	{ RDMT_IB_CORE, "ib_mad_send_done_resend", "cm.resend", .on_trace = on_transmit },
	{}
};
