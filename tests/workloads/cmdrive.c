// SPDX-License-Identifier: GPL-2.0
/*
 * cmdrive: a small rdma_cm peer that misbehaves on request and prints every
 * event that it gets. It moves no data.
 *
 * Exits 0 when every connection has ended or -w has passed, whatever the
 * outcome; the printed lines are the result.
 */
#include <errno.h>
#include <netdb.h>
#include <poll.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
#include <rdma/rdma_cma.h>

static const char usage[] =
	"usage: cmdrive server|client [options] ADDRESS PORT\n"
	"  -m MODE  server: accept (default)\n"
	"                   reject     call rdma_reject\n"
	"                   ignore     take the request, never answer it\n"
	"                   drop       destroy the new id without answering\n"
	"                   badaccept  rdma_accept fails, then destroy the id\n"
	"           client: connect (default)\n"
	"                   stale      connect again with the QP number in use\n"
	"                   twice      call rdma_connect again while the first is under way\n"
	"                   noack      get the reply, never complete the handshake\n"
	"  -n N     connections to make or to wait for (1)\n"
	"  -q N     noack: the QP number to claim\n"
	"  -s ADDR  source address\n"
	"  -p HEX   private data to connect, accept or reject with\n"
	"  -H MS    disconnect MS after ESTABLISHED; -1 never (client 250, server -1)\n"
	"  -w MS    give up after MS and close everything (20000)\n"
	"  -a MS    server: stall for MS between taking a request and answering it\n"
	"  -b N     server: backlog (16)\n"
	"  -r MS    address resolution time-out (2000)\n"
	"  -T EXP   ACK time-out exponent; on RoCE it also sets the packet lifetime\n"
	"  -u       UDP port space (SIDR)\n";

#define MAX_CONN 64

struct conn {
	struct rdma_cm_id *id;
	long disconnect_at;	/* 0: not planned */
};

static struct conn conns[MAX_CONN];
static int started, ended;
static struct rdma_event_channel *channel;
static struct sockaddr *src, *dst;
static const char *mode = "";
static int server, count = 1, hold, stall, resolve_ms = 2000, ack_timeout = -1;
static int claimed_qpn = 0x1234;
static enum rdma_port_space space = RDMA_PS_TCP;
static uint8_t data[56], data_len;
static long t0;

static long now(void)
{
	struct timespec t;

	clock_gettime(CLOCK_MONOTONIC, &t);
	return t.tv_sec * 1000 + t.tv_nsec / 1000000 - t0;
}

__attribute__((format(printf, 2, 3)))
static void say(struct conn *c, const char *fmt, ...)
{
	va_list ap;

	printf("%8.3f ", now() / 1000.0);
	if (c)
		printf("#%d ", (int)(c - conns));
	va_start(ap, fmt);
	vprintf(fmt, ap);
	va_end(ap);
	putchar('\n');
}

static void must(int failed, const char *what)
{
	if (failed) {
		say(NULL, "%s failed errno=%d (%s)", what, errno, strerror(errno));
		exit(1);
	}
}

static int number(const char *text)
{
	char *rest;
	long value = strtol(text, &rest, 10);

	if (rest == text || *rest || value != (int)value) {
		fprintf(stderr, "cmdrive: not an integer: %s\n", text);
		exit(2);
	}
	return value;
}

static int parse_data(const char *hex)
{
	size_t digits = strlen(hex);

	if (digits % 2 || digits > 2 * sizeof(data) || hex[strspn(hex, "0123456789abcdefABCDEF")])
		return -1;
	for (data_len = 0; *hex; hex += 2)
		data[data_len++] = strtoul((char[]){ hex[0], hex[1], 0 }, NULL, 16);
	return 0;
}

static int is(const char *name)
{
	return !strcmp(mode, name);
}

static struct sockaddr *parse_addr(const char *host, const char *port)
{
	struct addrinfo *ai, hints = { .ai_flags = AI_NUMERICHOST | AI_NUMERICSERV };

	if (getaddrinfo(host, port, &hints, &ai)) {
		fprintf(stderr, "cmdrive: bad address or port: %s %s\n", host, port);
		exit(2);
	}
	return ai->ai_addr;
}

static void end(struct conn *c)
{
	if (c->id->qp)
		rdma_destroy_qp(c->id);
	rdma_destroy_id(c->id);
	c->id = NULL;
	c->disconnect_at = 0;
	ended++;
}

/* A failed call ends the connection, not the program. */
static int check_call(struct conn *c, int ret, const char *what)
{
	if (ret) {
		say(c, "%s failed errno=%d (%s)", what, errno, strerror(errno));
		end(c);
	}
	return ret;
}

static int make_qp(struct conn *c)
{
	struct ibv_qp_init_attr attr = {
		.qp_type = space == RDMA_PS_UDP ? IBV_QPT_UD : IBV_QPT_RC,
		.cap = { 1, 1, 1, 1, 0 },
	};

	return check_call(c, rdma_create_qp(c->id, NULL, &attr), "rdma_create_qp");
}

static void start_client(void)
{
	struct conn *c = &conns[started++];
	uint8_t exp = ack_timeout;

	must(rdma_create_id(channel, &c->id, c, space), "rdma_create_id");
	if (ack_timeout >= 0)
		must(rdma_set_option(c->id, RDMA_OPTION_ID, RDMA_OPTION_ID_ACK_TIMEOUT,
				     &exp, sizeof(exp)), "rdma_set_option");
	check_call(c, rdma_resolve_addr(c->id, src, dst, resolve_ms), "rdma_resolve_addr");
}

static struct rdma_conn_param conn_param(void)
{
	return (struct rdma_conn_param){
		.private_data = data_len ? data : NULL, .private_data_len = data_len,
		.responder_resources = 1, .initiator_depth = 1, .retry_count = 7,
	};
}

static void do_connect(struct conn *c)
{
	struct rdma_conn_param p = conn_param();

	if (is("stale") && c != conns && conns[0].id)
		p.qp_num = conns[0].id->qp->qp_num;
	else if (is("noack"))
		p.qp_num = claimed_qpn;	/* without a QP the library leaves the RTU to us */
	else if (!make_qp(c))
		p.qp_num = c->id->qp->qp_num;
	else
		return;
	if (check_call(c, rdma_connect(c->id, &p), "rdma_connect"))
		return;
	must(is("twice") && !rdma_connect(c->id, &p), "refusing the second rdma_connect");
	say(c, "connecting sport=%u qpn=%u", ntohs(rdma_get_src_port(c->id)), p.qp_num);
}

static void do_answer(struct conn *c)
{
	struct rdma_conn_param p = conn_param();

	if (is("ignore"))
		return;
	poll(NULL, 0, stall);
	if (is("reject") || is("drop")) {
		if (is("drop") || !check_call(c, rdma_reject(c->id, data, data_len), "rdma_reject"))
			end(c);
		return;
	}
	if (make_qp(c))
		return;
	p.qp_num = c->id->qp->qp_num;
	if (is("badaccept")) {
		static const uint8_t too_long[255];	/* a REP holds 196 bytes */

		p.private_data = too_long;
		p.private_data_len = sizeof(too_long);
	}
	if (!check_call(c, rdma_accept(c->id, &p), "rdma_accept") && space == RDMA_PS_UDP)
		end(c);
}

static void one_event(void)
{
	struct rdma_cm_event *ev;
	enum rdma_cm_event_type type;
	const uint8_t *p;
	char hex[2 * 255 + 1] = "";
	struct conn *c;
	int i, len;

	must(rdma_get_cm_event(channel, &ev), "rdma_get_cm_event");
	type = ev->event;
	c = ev->id->context;
	if (type == RDMA_CM_EVENT_CONNECT_REQUEST) {
		errno = ENOSPC;
		must(started == MAX_CONN, "taking a request");
		c = &conns[started++];
		ev->id->context = c;
		c->id = ev->id;
	}
	/* Private data arrives padded with zeros; print it without them. */
	p = ev->param.conn.private_data;
	for (len = p ? ev->param.conn.private_data_len : 0; len && !p[len - 1]; len--)
		;
	for (i = 0; i < len; i++)
		sprintf(hex + 2 * i, "%02x", p[i]);
	say(c, "%s%s status=%d%s%s", c ? "" : "listener ",
	    rdma_event_str(type) + strlen("RDMA_CM_EVENT_"), ev->status, len ? " data=" : "", hex);
	rdma_ack_cm_event(ev);
	if (!c)
		return;

	switch (type) {
	case RDMA_CM_EVENT_ADDR_RESOLVED:
		check_call(c, rdma_resolve_route(c->id, resolve_ms), "rdma_resolve_route");
		break;
	case RDMA_CM_EVENT_ROUTE_RESOLVED:
		do_connect(c);
		break;
	case RDMA_CM_EVENT_CONNECT_REQUEST:
		do_answer(c);
		break;
	case RDMA_CM_EVENT_CONNECT_RESPONSE:
		break;
	case RDMA_CM_EVENT_ESTABLISHED:
		if (space == RDMA_PS_UDP)
			end(c);
		else if (is("stale") && started == 1)
			start_client();
		else if (hold >= 0)
			c->disconnect_at = now() + hold + 1;
		break;
	case RDMA_CM_EVENT_DISCONNECTED:
		rdma_disconnect(c->id);	/* sends the DREP if one is owed */
		end(c);
		break;
	default:
		end(c);
	}
}

int main(int argc, char **argv)
{
	int opt, i, limit = 20000, backlog = 16;
	struct rdma_cm_id *listener = NULL;
	char word[32];

	if (argc < 2 || (strcmp(argv[1], "server") && strcmp(argv[1], "client")))
		goto bad;
	server = !strcmp(argv[1], "server");
	mode = server ? "accept" : "connect";
	/* A DREQ on the heels of the RTU can overtake it in the server's work queue. */
	hold = server ? -1 : 250;
	optind = 2;
	while ((opt = getopt(argc, argv, "m:n:q:s:p:H:w:a:b:r:T:u")) != -1) {
		switch (opt) {
		case 'm':
			mode = optarg;
			break;
		case 'n':
			count = number(optarg);
			break;
		case 'q':
			claimed_qpn = number(optarg);
			break;
		case 's':
			src = parse_addr(optarg, "0");
			break;
		case 'H':
			hold = number(optarg);
			break;
		case 'w':
			limit = number(optarg);
			break;
		case 'a':
			stall = number(optarg);
			break;
		case 'b':
			backlog = number(optarg);
			break;
		case 'r':
			resolve_ms = number(optarg);
			break;
		case 'T':
			ack_timeout = number(optarg);
			break;
		case 'u':
			space = RDMA_PS_UDP;
			break;
		case 'p':
			if (parse_data(optarg))
				goto bad;
			break;
		default:
			goto bad;
		}
	}
	snprintf(word, sizeof(word), " %s ", mode);
	if (argc - optind != 2 || count < 1 || count > MAX_CONN ||
	    !strstr(server ? " accept reject ignore drop badaccept " :
			     " connect stale twice noack ", word))
		goto bad;
	dst = parse_addr(argv[optind], argv[optind + 1]);

	setvbuf(stdout, NULL, _IOLBF, 0);
	channel = rdma_create_event_channel();
	t0 = now();
	must(!channel, "rdma_create_event_channel");
	if (server) {
		must(rdma_create_id(channel, &listener, NULL, space), "rdma_create_id");
		must(rdma_bind_addr(listener, dst), "rdma_bind_addr");
		must(rdma_listen(listener, backlog), "rdma_listen");
		say(NULL, "listening");
	} else if (is("stale")) {
		count = 2;
		start_client();
	} else {
		while (started < count)
			start_client();
	}

	while (ended < count) {
		struct pollfd fd = { .fd = channel->fd, .events = POLLIN };
		long wake = limit;

		if (now() >= limit) {
			say(NULL, "giving up");
			break;
		}
		for (i = 0; i < started; i++) {
			struct conn *c = &conns[i];

			if (c->disconnect_at && c->disconnect_at <= now()) {
				c->disconnect_at = 0;
				say(c, "disconnecting");
				check_call(c, rdma_disconnect(c->id), "rdma_disconnect");
				wake = 0;
			} else if (c->disconnect_at && c->disconnect_at < wake) {
				wake = c->disconnect_at;
			}
		}
		wake -= now();
		if (poll(&fd, 1, wake > 0 ? wake : 0) > 0)
			one_event();
	}
	for (i = 0; i < started; i++)
		if (conns[i].id)
			end(&conns[i]);
	if (listener)
		rdma_destroy_id(listener);
	return 0;
bad:
	fputs(usage, stderr);
	return 2;
}
