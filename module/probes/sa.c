// SPDX-License-Identifier: GPL-2.0
/* The kernel's own questions to the subnet administrator: paths and multicast joins. */
#include "probes.h"
#include "secrets.h"

enum { PROBE_ANSWER, PROBE_DONE };

static void record_sa(enum rdmatrace_type type, const struct ib_mad_send_buf *query,
		      const struct ib_mad_hdr *answer, enum ib_wc_status status)
{
	u8 mad[RDMATRACE_MAD_SIZE] __aligned(8);
	u16 size = rdmt_copy_mad(mad, answer ?: query->mad, RDMATRACE_MAD_SIZE);
	struct rdmatrace_sa body = {
		.timeout_ms = cpu_to_le32(query->timeout_ms),
		.retries = cpu_to_le32(query->retries),
		.mad_size = cpu_to_le16(size),
		.wc_status = status,
		.answered = !!answer,
	};
	struct rdmt_record record = {
		.type = type,
		.error = (status != IB_WC_SUCCESS && status != IB_WC_WR_FLUSH_ERR) ||
			 (answer && (answer->status || query->retries)),
		.dev = query->mad_agent->device->name,
		.port = query->mad_agent->port_num,
		.data = mad,
		.data_size = rdmt_unpadded_size(mad, size),
		RDMT_BODY(body),
	};

	rdmt_record(RDMATRACE_GROUP_SA, &record);
}

/* Takes any MAD. Those that ib_mad sends for the agent, to acknowledge, await nothing. */
void rdmt_sa_posted(const struct ib_mad_send_buf *buf)
{
	const struct ib_mad_agent *agent = buf->mad_agent;

	if (buf->timeout_ms &&
	    (rdmt_probe_is_at(&rdmt_sa_probes[PROBE_ANSWER], agent->recv_handler) ||
	     rdmt_probe_is_at(&rdmt_sa_probes[PROBE_DONE], agent->send_handler)))
		record_sa(RDMATRACE_SA_QUERY, buf, NULL, IB_WC_SUCCESS);
}

static int on_answer(struct kprobe *probe, struct pt_regs *regs)
{
	const struct ib_mad_send_buf *query = rdmt_argument(regs, 1);
	const struct ib_mad_recv_wc *wc = rdmt_argument(regs, 2);

	if (query)
		record_sa(RDMATRACE_SA_REPLY, query, &wc->recv_buf.mad->mad_hdr, wc->wc->status);
	return 0;
}

/* An answered query ends with success. */
static int on_done(struct kprobe *probe, struct pt_regs *regs)
{
	const struct ib_mad_send_wc *wc = rdmt_argument(regs, 1);

	if (wc->status != IB_WC_SUCCESS)
		record_sa(RDMATRACE_SA_REPLY, wc->send_buf, NULL, wc->status);
	return 0;
}

struct rdmt_probe rdmt_sa_probes[] = {
	[PROBE_ANSWER] = { RDMT_IB_CORE, "recv_handler", "sa.reply", .on_call = on_answer,
			   .neighbour = "ib_sa_path_rec_get" },
	[PROBE_DONE] = { RDMT_IB_CORE, "send_handler", "sa.reply", .on_call = on_done,
			 .neighbour = "ib_sa_path_rec_get" },
	{}
};
