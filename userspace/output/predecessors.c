// SPDX-License-Identifier: GPL-2.0
/* Formats events as two older tools did: bcc's rdmaucma, and the DTrace script mad.d. */
#include <time.h>

#include "output/output.h"

#define WORD_SIZE	64

/* rdmaucma's words, by enum rdma_cm_event_type and by enum rdmatrace_family. */
static const char *const events[] = {
	"address resolved", "address error", "route resolved", "route error",
	"connect request", "connect response", "connect error", "unreachable",
	"rejected", "established", "disconnected", "device removal",
	"multicast join", "multicast error", "address change", "timewait exit",
};

static const char *const families[] = {
	"-", [RDMATRACE_AF_INET] = "IPv4", [RDMATRACE_AF_INET6] = "IPv6",
};

static struct tm local_time(const struct rdmt_event *event)
{
	time_t seconds = (time_t)(le64_to_cpu(event->header->real_ns) / RDMT_NS_PER_SECOND);
	struct tm local = {};

	localtime_r(&seconds, &local);
	return local;
}

size_t rdmt_rdmaucma_heading(char text[RDMT_LINE_MAX])
{
	static const char banner[] =
		"Tracing RDMA Userspace Connection Manager Access event... Hit Ctrl-C to end.";

	return snprintf(text, RDMT_LINE_MAX, "%s\n%-9s %-16s %-4s %-45s %-45s\n", banner,
			"Timestamp", "Event", "Family", "Local", "Remote");
}

static void addr_and_port(char text[WORD_SIZE], enum rdmatrace_family family, const __u8 addr[16],
			  __le16 port)
{
	char *at = rdmt_text_addr(text, family, addr);

	*rdmt_text_uint(stpcpy(at, ":"), le16_to_cpu(port)) = '\0';
}

size_t rdmt_rdmaucma_line(const struct rdmt_event *event, char line[RDMT_LINE_MAX])
{
	const struct rdmatrace_cma_event *cma = event->body;
	const struct rdmatrace_conn *conn = event->conn;
	char clock[WORD_SIZE], local[WORD_SIZE], remote[WORD_SIZE];
	unsigned int family, type;
	struct tm when;

	if (event->type != RDMATRACE_CMA_EVENT || !conn)
		return 0;
	/* rdmaucma shows only processes. An owner with a name but no pid is a kernel module. */
	if (!conn->pid && conn->owner[0])
		return 0;
	family = conn->src_family ? conn->src_family : conn->dst_family;
	type = le32_to_cpu(cma->event);
	when = local_time(event);
	strftime(clock, sizeof(clock), "%H:%M:%S", &when);
	addr_and_port(local, family, conn->src, conn->sport);
	addr_and_port(remote, family, conn->dst, conn->dport);
	return snprintf(line, RDMT_LINE_MAX, "%-9s %-16s %-6s %-45s %-45s\n", clock,
			type < ARRAY_SIZE(events) ? events[type] : "unknown event",
			family < ARRAY_SIZE(families) ? families[family] : "IB", local, remote);
}

/* Writes a blank and the value's name. mad.d has _RECEIVED where the kernel's names have _RCVD. */
static char *put_word(char *at, const struct rdmt_names *names, __u32 value)
{
	const char *name = rdmt_name(names, value);

	*at++ = ' ';
	if (!name)
		return rdmt_text_uint(at, value);
	at = stpcpy(at, name);
	return strstr(name, "_RCVD") ? stpcpy(at - strlen("RCVD"), "RECEIVED") : at;
}

/* The functions of ib_cm that mad.d traces. */
static const char *const mad_d_functions[RDMATRACE_TYPE_END] = {
	[RDMATRACE_CM_SENT] = "cm_send_handler",
	[RDMATRACE_CM_RECV] = "cm_recv_handler",
	[RDMATRACE_CM_EVENT] = "cm_work_handler",
};

size_t rdmt_mad_d_line(const struct rdmt_event *event, char line[RDMT_LINE_MAX])
{
	const char *function = mad_d_functions[event->type];
	const struct rdmatrace_cm_event *cm = event->body;
	const struct rdmatrace_cm_msg *msg = event->body;
	char *at = line;
	struct tm when;

	if (!function)
		return 0;
	when = local_time(event);
	at += strftime(at, WORD_SIZE, "%Y %b %e %H:%M:%S ", &when);
	at = rdmt_text_uint(at, le64_to_cpu(event->header->mono_ns));
	at = stpcpy(stpcpy(stpcpy(at, " "), function), ":");
	at = rdmt_text_word(at, event->dev, event->dev_len);
	at = rdmt_text_uint(stpcpy(at, ":"), le16_to_cpu(event->header->dev_port));
	if (event->type == RDMATRACE_CM_EVENT) {
		at = put_word(at, &rdmt_cm_events, le32_to_cpu(cm->event));
	} else {
		at = put_word(at, &rdmt_cm_messages, le16_to_cpu(msg->attr_id));
		at = put_word(at, &rdmt_wc_statuses, msg->wc_status);
		at = stpcpy(rdmt_text_uint(stpcpy(at, "("), msg->wc_status), ")");
	}
	if (event->type == RDMATRACE_CM_SENT)
		at = put_word(at, &rdmt_cm_states, msg->cm_state);
	*at++ = '\n';
	return at - line;
}
