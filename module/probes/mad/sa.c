// SPDX-License-Identifier: GPL-2.0
/*
 * Records the kernel's own queries to the subnet administrator (SA), for paths and multicast joins,
 * and their answers.
 */
#include <linux/seq_file.h>
#include <rdma/ib_mad.h>

#include "format.h"
#include "probes/ipoib/ipoib.h"
#include "probes/mad/mad.h"
#include "record/record.h"

enum { PROBE_ANSWER, PROBE_DONE };

/* If the query joins a multicast group, adds the group, and the IPoIB interface that it is for. */
static void describe_join(struct rdmatrace_sa *body, const struct ib_mad_send_buf *query)
{
	const struct rdmt_bytes mad = { query->mad, RDMATRACE_MAD_SIZE };
	const struct ib_mad_agent *agent = query->mad_agent;

	if (rdmt_be16(mad, RDMT_MAD_ATTR_ID) != RDMT_SA_MC_MEMBER_REC ||
	    rdmt_byte(mad, RDMT_MAD_METHOD) != IB_MGMT_METHOD_SET)
		return;
	rdmt_copy_gid(body->mgid, mad, RDMT_MEMBER_MGID);
	body->pkey = cpu_to_le16(rdmt_be16(mad, RDMT_MEMBER_PKEY));
	body->join_state = rdmt_byte(mad, RDMT_MEMBER_JOIN_STATE) & 0xf;
	if (rdmt_mgid_is_ipoib(body->mgid))
		rdmt_ipoib_describe_join(body, agent->device, agent->port_num);
}

/*
 * Records a query or its outcome. The record holds the answer if there is one, or
 * else the query.
 */
static void record_sa(enum rdmatrace_type type, const struct ib_mad_send_buf *query,
		      const struct ib_mad_hdr *answer, enum ib_wc_status status)
{
	u8 mad[RDMATRACE_MAD_SIZE] __aligned(8);
	u16 size = rdmt_copy_mad(mad, answer ?: query->mad, RDMATRACE_MAD_SIZE);
	bool refused_or_late = answer && (answer->status || query->retries);
	struct rdmatrace_sa body = {
		.timeout_ms = cpu_to_le32(query->timeout_ms),
		.retries = cpu_to_le32(query->retries),
		.mad_size = cpu_to_le16(size),
		.wc_status = status,
		.answered = !!answer,
	};
	struct rdmt_record record = {
		.type = type,
		.error = rdmt_completion_failed(status) || refused_or_late,
		.dev = query->mad_agent->device->name,
		.port = query->mad_agent->port_num,
		.data = mad,
		.data_size = rdmt_unpadded_size(mad, size),
		RDMT_BODY(body),
	};

	describe_join(&body, query);
	rdmt_record(RDMATRACE_GROUP_SA, &record);
}

static int on_answer(struct kprobe *probe, struct pt_regs *regs)
{
	const struct ib_mad_send_buf *query = rdmt_argument(regs, 1);
	const struct ib_mad_recv_wc *wc = rdmt_argument(regs, 2);

	if (query)
		record_sa(RDMATRACE_SA_REPLY, query, &wc->recv_buf.mad->mad_hdr, wc->wc->status);
	return 0;
}

/* Records a query that ended without an answer. on_answer() has recorded the others. */
static int on_done(struct kprobe *probe, struct pt_regs *regs)
{
	const struct ib_mad_send_wc *wc = rdmt_argument(regs, 1);

	if (wc->status != IB_WC_SUCCESS)
		record_sa(RDMATRACE_SA_REPLY, wc->send_buf, NULL, wc->status);
	return 0;
}

static struct rdmt_probe probes[] = {
	[PROBE_ANSWER] = { RDMT_IB_CORE, "recv_handler", "sa.reply", .on_call = on_answer,
			   .neighbour = "ib_sa_path_rec_get" },
	[PROBE_DONE] = { RDMT_IB_CORE, "send_handler", "sa.reply", .on_call = on_done,
			 .neighbour = "ib_sa_path_rec_get" },
};

/*
 * Records the MAD if it is a query of the kernel's SA agent, which is known by its handlers.
 * ib_mad also sends acknowledgements in that agent's name; they have no time-out.
 */
void rdmt_sa_posted(const struct ib_mad_send_buf *buf)
{
	const struct ib_mad_agent *agent = buf->mad_agent;

	if (buf->timeout_ms &&
	    (rdmt_probe_is_at(&probes[PROBE_ANSWER], agent->recv_handler) ||
	     rdmt_probe_is_at(&probes[PROBE_DONE], agent->send_handler)))
		record_sa(RDMATRACE_SA_QUERY, buf, NULL, IB_WC_SUCCESS);
}

static void show_unseen(struct seq_file *file)
{
	seq_puts(file, "unseen: path queries that ibacm answers\n");
}

const struct rdmt_layer rdmt_sa_layer = {
	RDMT_PROBES(probes),
	.show[RDMT_SHOW_UNSEEN] = show_unseen,
};
