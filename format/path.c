// SPDX-License-Identifier: GPL-2.0
#include "format.h"

#define ADDRESS_FIELDS	(RDMATRACE_QP_GRH | RDMATRACE_QP_DLID | RDMATRACE_QP_SGID | \
			 RDMATRACE_QP_SLID | RDMATRACE_QP_SL | RDMATRACE_QP_TCLASS | \
			 RDMATRACE_QP_ROCE)

static void replace_address(struct rdmatrace_path *known, const struct rdmatrace_path *set)
{
	known->fields &= ~cpu_to_le32(ADDRESS_FIELDS);
	known->gid_index = set->gid_index;
	known->gid_type = set->gid_type;
	known->sl = set->sl;
	known->traffic_class = set->traffic_class;
	known->slid = set->slid;
	known->dlid = set->dlid;
	known->netdev_mtu = set->netdev_mtu;
	__builtin_memcpy(known->sgid, set->sgid, sizeof(known->sgid));
	__builtin_memcpy(known->netdev, set->netdev, sizeof(known->netdev));
}

void rdmt_path_add(struct rdmatrace_path *known, const struct rdmatrace_path *set)
{
	if (rdmt_path_has(set, ADDRESS_FIELDS))
		replace_address(known, set);
	if (rdmt_path_has(set, RDMATRACE_QP_PKEY_INDEX))
		known->pkey_index = set->pkey_index;
	if (rdmt_path_has(set, RDMATRACE_QP_MTU))
		known->mtu = set->mtu;
	if (rdmt_path_has(set, RDMATRACE_QP_TIMEOUT))
		known->timeout = set->timeout;
	if (rdmt_path_has(set, RDMATRACE_QP_RETRY))
		known->retry_count = set->retry_count;
	if (rdmt_path_has(set, RDMATRACE_QP_RNR_RETRY))
		known->rnr_retry = set->rnr_retry;
	if (rdmt_path_has(set, RDMATRACE_QP_SQ_PSN))
		known->sq_psn = set->sq_psn;
	if (rdmt_path_has(set, RDMATRACE_QP_RQ_PSN))
		known->rq_psn = set->rq_psn;
	if (rdmt_path_has(set, RDMATRACE_QP_CQS)) {
		known->send_cqn = set->send_cqn;
		known->recv_cqn = set->recv_cqn;
	}
	known->fields |= set->fields;
}
