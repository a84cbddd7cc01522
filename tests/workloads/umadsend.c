// SPDX-License-Identifier: GPL-2.0
/*
 * umadsend: sends GSI MADs through /dev/infiniband/umadN of a RoCE device to
 * that same port, and prints the values that it used.
 *
 *   umadsend [-d DEVICE] [-g GID_INDEX]
 *       1. a vendor-class MAD that comes back: one write, one read of a
 *          received MAD;
 *       2. a request in a class that nobody serves: one write, then one read
 *          of the request itself with status ETIMEDOUT.
 *   umadsend [-d DEVICE] [-g GID_INDEX] -M COMM_ID
 *       stands in for a server that asks for little extra time: sends one CM
 *       MRA (service time-out 256 ms) for the local REQ with that id.
 *
 * The kernel replaces the upper half of a request's TID with the agent's id,
 * so only the lower half is known in advance.
 */
#include <arpa/inet.h>
#include <endian.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <infiniband/umad.h>
#include <infiniband/umad_types.h>

#define MAD_SIZE	256
#define CLASS_HEARD	0x09	/* vendor range 1: no OUI, no RMPP */
#define CLASS_UNHEARD	0x0a
#define CM_ATTR_MRA	0x0011

static const char *device = "rxe0";
static int port, gid_index = 1;	/* rxe: 0 is link-local, 1 the first address */
static uint8_t gid[16];
static void *umad;

static int must(int ret, const char *what)
{
	if (ret < 0) {
		fprintf(stderr, "umadsend: %s: %s\n", what, strerror(errno ? errno : -ret));
		exit(1);
	}
	return ret;
}

static int number(const char *text)
{
	char *rest;
	long value = strtol(text, &rest, 10);

	if (rest == text || *rest || value != (int)value) {
		fprintf(stderr, "umadsend: not an integer: %s\n", text);
		exit(2);
	}
	return value;
}

static void read_gid(void)
{
	char path[256], text[64];
	FILE *f;

	snprintf(path, sizeof(path), "/sys/class/infiniband/%s/ports/1/gids/%d", device, gid_index);
	f = fopen(path, "r");
	if (!f || fscanf(f, "%63s", text) != 1 || inet_pton(AF_INET6, text, gid) != 1)
		must(-EINVAL, path);
	fclose(f);
	printf("device=%s port=1 gid_index=%d gid=%s\n", device, gid_index,
	       inet_ntop(AF_INET6, gid, text, sizeof(text)));
}

static void show(const char *what, int agent, int len)
{
	struct umad_hdr *h = umad_get_mad(umad);

	printf("%s agent=%d status=%d class=0x%02x method=0x%02x tid=0x%016" PRIx64
	       " attr_id=0x%04x attr_mod=0x%08x len=%d", what, agent, umad_status(umad),
	       h->mgmt_class, h->method, be64toh(h->tid), be16toh(h->attr_id),
	       be32toh(h->attr_mod), len);
}

static uint8_t *prepare(int class, int version, uint32_t tid, int attr_id, uint32_t attr_mod)
{
	struct umad_hdr *h = umad_get_mad(umad);
	ib_mad_addr_t *to = umad_get_mad_addr(umad);

	memset(umad, 0, umad_size() + MAD_SIZE);
	umad_set_addr(umad, 0, 1, 0, UMAD_QKEY);
	to->grh_present = 1;
	to->gid_index = gid_index;
	to->hop_limit = 64;
	memcpy(to->gid, gid, sizeof(gid));
	h->base_version = UMAD_BASE_VERSION;
	h->mgmt_class = class;
	h->class_version = version;
	/* Not Get or Set: the kernel answers those itself when nobody listens. */
	h->method = UMAD_METHOD_SEND;
	h->tid = htobe64(tid);
	h->attr_id = htobe16(attr_id);
	h->attr_mod = htobe32(attr_mod);
	return (uint8_t *)(h + 1);
}

static void put(int agent, int timeout_ms, int retries)
{
	show("write", agent, MAD_SIZE);
	printf(" timeout_ms=%d retries=%d\n", timeout_ms, retries);
	must(umad_send(port, agent, umad, MAD_SIZE, timeout_ms, retries), "umad_send");
}

static int get(void)
{
	int len = MAD_SIZE, agent;

	memset(umad, 0, umad_size() + MAD_SIZE);
	agent = must(umad_recv(port, umad, &len, 5000), "umad_recv");
	show(umad_status(umad) ? "read_send" : "read_recv", agent, len);
	putchar('\n');
	return umad_status(umad);
}

int main(int argc, char **argv)
{
	long methods[16 / sizeof(long)] = { 1L << UMAD_METHOD_SEND };
	const char *comm_id = NULL;
	int opt, agent;

	while ((opt = getopt(argc, argv, "d:g:M:")) != -1) {
		switch (opt) {
		case 'd':
			device = optarg;
			break;
		case 'g':
			gid_index = number(optarg);
			break;
		case 'M':
			comm_id = optarg;
			break;
		default:
			fputs("usage: umadsend [-d DEVICE] [-g GID_INDEX] [-M COMM_ID]\n", stderr);
			return 2;
		}
	}
	setvbuf(stdout, NULL, _IOLBF, 0);
	read_gid();
	must(umad_init(), "umad_init");
	port = must(umad_open_port(device, 1), "umad_open_port");
	umad = calloc(1, umad_size() + MAD_SIZE);	/* the size is known only now */
	must(umad ? 0 : -ENOMEM, "calloc");

	if (comm_id) {
		uint32_t id = htobe32(strtoul(comm_id, NULL, 0));
		uint8_t *mra = prepare(UMAD_CLASS_CM, 2, 0x33330003, CM_ATTR_MRA, 0);

		memcpy(mra + 4, &id, sizeof(id));	/* remote comm id; byte 8 = 0: for a REQ */
		mra[9] = 16 << 3;			/* service time-out exponent */
		put(must(umad_register(port, UMAD_CLASS_CM, 2, 0, NULL), "umad_register"), 0, 0);
		usleep(100000);				/* closing would cancel the send */
		return 0;
	}

	agent = must(umad_register(port, CLASS_HEARD, 1, 0, methods), "umad_register");
	prepare(CLASS_HEARD, 1, 0x11110001, 0xff01, 0xa1b2c3d4);
	put(agent, 0, 0);
	if (get() != 0)
		return 1;

	agent = must(umad_register(port, CLASS_UNHEARD, 1, 0, NULL), "umad_register");
	prepare(CLASS_UNHEARD, 1, 0x22220002, 0xff02, 0x01020304);
	put(agent, 200, 2);
	return get() != ETIMEDOUT;
}
