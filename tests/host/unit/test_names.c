// SPDX-License-Identifier: GPL-2.0
/* Name tables, with rdma-core and the C library as witnesses. */
#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <infiniband/umad_sa.h>
#include <infiniband/umad_str.h>
#include <infiniband/verbs.h>
#include <rdma/rdma_cma.h>

#include "format.h"
#include "unit.h"

static void cma_events_match_librdmacm(void)
{
	for (unsigned int event = 0; event <= RDMA_CM_EVENT_TIMEWAIT_EXIT; event++)
		CHECK_TEXT(rdma_event_str(event) + strlen("RDMA_CM_EVENT_"),
			   rdmt_name(&rdmt_cma_events, event));
}

static void errors_and_signals_match_libc(void)
{
	for (int error = 1; error < 134; error++)
		if (strerrorname_np(error))
			CHECK_TEXT(strerrorname_np(error), rdmt_name(&rdmt_errnos, error));
	/* The C library calls SIGIO by its other name. */
	for (int signal = 1; signal < 32; signal++)
		if (strcmp(sigabbrev_np(signal), "POLL") != 0)
			CHECK_TEXT(sigabbrev_np(signal), rdmt_name(&rdmt_signals, signal) + 3);
}

/*
 * rdma-core spells out what the kernel abbreviates, and the other way round. So
 * each letter of the shorter name must appear, in order, in the longer.
 */
static bool abbreviates(const char *brief, const char *full)
{
	for (; *brief; brief++) {
		if (!isalnum(*brief))
			continue;
		while (*full && tolower(*full) != tolower(*brief))
			full++;
		if (!*full++)
			return false;
	}
	return true;
}

static void check_alike(const char *ours, const char *theirs)
{
	bool alike = ours && (abbreviates(ours, theirs) || abbreviates(theirs, ours));

	check_at(__FILE__, __LINE__, alike, theirs, ours ? ours : "no name");
}

static void completion_statuses_match_libibverbs(void)
{
	for (unsigned int status = 0; status <= IBV_WC_GENERAL_ERR; status++) {
		const char *ours = rdmt_name(&rdmt_wc_statuses, status);
		char theirs[64];

		snprintf(theirs, sizeof(theirs), "%s error", ibv_wc_status_str(status));
		/* It words these three differently. */
		if (status != IBV_WC_REM_ABORT_ERR && status != IBV_WC_MW_BIND_ERR &&
		    status != IBV_WC_REM_INV_RD_REQ_ERR)
			check_alike(ours, theirs);
	}
}

static void mad_names_match_libibumad(void)
{
	static const __u8 classes[] = {
		RDMT_CLASS_SM, RDMT_CLASS_SM_DIRECTED, RDMT_CLASS_SA, RDMT_CLASS_PM, RDMT_CLASS_CM,
	};

	for (size_t i = 0; i < ARRAY_SIZE(classes); i++) {
		__u8 class = classes[i];

		for (unsigned int method = 0; method < 256; method++)
			if (rdmt_name(rdmt_mad_methods(class, method), method))
				check_alike(rdmt_name(rdmt_mad_methods(class, method), method),
					    umad_method_str(class, method));
		for (unsigned int attr = 0; attr < 0x10000; attr++) {
			const char *ours = rdmt_name(rdmt_mad_attrs(class, attr), attr);
			const char *theirs = umad_attribute_str(class, htobe16(attr));

			if (class == RDMT_CLASS_SA && attr == UMAD_SA_ATTR_SLVL_REC)
				CHECK_TEXT("SL2VL_REC", ours);
			else if (class == RDMT_CLASS_SA && attr == UMAD_SA_ATTR_PKEY_TABLE_REC)
				CHECK_TEXT("PARTITION_REC", ours);
			else if (strcmp(theirs, "<unknown>") != 0)
				check_alike(ours, theirs);
		}
	}
	CHECK_TEXT("NO_RECORDS", rdmt_name(rdmt_mad_statuses(RDMT_CLASS_SA, 0x300),
					   UMAD_SA_STATUS_NO_RECORDS << 8));
	CHECK(!rdmt_name(rdmt_mad_statuses(RDMT_CLASS_PM, 0x300), 0x300));
}

const struct unit_case unit_cases[] = {
	CASE(cma_events_match_librdmacm),
	CASE(errors_and_signals_match_libc),
	CASE(completion_statuses_match_libibverbs),
	CASE(mad_names_match_libibumad),
	{ 0 }
};
