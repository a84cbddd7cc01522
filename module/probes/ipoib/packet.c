// SPDX-License-Identifier: GPL-2.0
/*
 * Records IPoIB's per-packet events. Their probes and buffers exist only while
 * somebody reads them.
 */
#include <linux/if_arp.h>
#include <linux/module.h>
#include <linux/skbuff.h>

#include "format.h"
#include "probes/ipoib/interface.h"
#include "probes/ipoib/ipoib.h"
#include "record/record.h"

/* How many different drivers of adapters can be probed at once. */
#define DRIVERS_MAX		4

/* These are from IPoIB's private header. They are the same in every supported kernel. */
#define WR_ID_FLAGS		(BIT_ULL(31) | BIT_ULL(30))
#define WR_ID_DRAIN		0xffffffff
#define IPOIB_HEADER_SIZE	4

/* Each CPU's work space. It is used only with interrupts off. */
struct scratch {
	/*
	 * A receive completion that waits for its skb, which follows on this CPU. waiting_on is its
	 * interface, or NULL if none waits.
	 */
	const struct net_device *waiting_on;
	struct rdmatrace_packet waiting;
	char dev[RDMATRACE_DEV_LEN];
	u32 port;
	union {
		u8 bytes[RDMATRACE_SNAPLEN_MAX];
		struct rdmatrace_sge sges[RDMATRACE_SGE_MAX];
	};
};

static struct scratch __percpu *scratch;
static unsigned int snaplen_max __read_mostly = 256;
unsigned int rdmt_packet_detail __read_mostly;

static int set_snaplen_max(const char *text, const struct kernel_param *param)
{
	unsigned int value;

	if (kstrtouint(text, 0, &value) || value > RDMATRACE_SNAPLEN_MAX) {
		pr_err("snaplen_max must be a number from 0 to %d\n", RDMATRACE_SNAPLEN_MAX);
		return -EINVAL;
	}
	WRITE_ONCE(snaplen_max, value);
	return 0;
}

static const struct kernel_param_ops snaplen_ops = {
	.set = set_snaplen_max,
	.get = param_get_uint,
};

module_param_cb(snaplen_max, &snaplen_ops, &snaplen_max, 0644);
MODULE_PARM_DESC(snaplen_max, "the most bytes kept of a packet (default: 256)");

static int alloc_scratch(void)
{
	scratch = alloc_percpu(struct scratch);
	return scratch ? 0 : -ENOMEM;
}

static void free_scratch(void)
{
	free_percpu(scratch);
	scratch = NULL;
}

static bool wanted(enum rdmt_packet_detail detail)
{
	return READ_ONCE(rdmt_packet_detail) & detail;
}

static void set_flags(struct rdmatrace_packet *packet, u16 flags)
{
	packet->flags |= cpu_to_le16(flags);
}

static void init_packet(struct rdmatrace_packet *packet, const struct rdmt_interface *interface,
			bool connected, u32 qpn)
{
	*packet = (struct rdmatrace_packet){
		.netns = cpu_to_le32(interface->netns),
		.qpn = cpu_to_le32(qpn),
		.flags = cpu_to_le16(connected ? RDMATRACE_PACKET_CONNECTED : 0),
	};
	memcpy(packet->netdev, interface->name, sizeof(packet->netdev));
}

static void set_wr_id(struct rdmatrace_packet *packet, u64 wr_id)
{
	packet->wr_id = cpu_to_le64(wr_id == WR_ID_DRAIN ? wr_id : wr_id & ~WR_ID_FLAGS);
	set_flags(packet, RDMATRACE_PACKET_WR_ID);
}

static void set_length(struct rdmatrace_packet *packet, u32 length)
{
	packet->length = cpu_to_le32(length);
	set_flags(packet, RDMATRACE_PACKET_LENGTH);
}

/* Writes a packet's record. Its data, of @data_size bytes, is in this CPU's scratch space. */
static void record_packet(enum rdmatrace_type type, const struct rdmatrace_packet *packet,
			  const char *dev, u32 port, u32 data_size)
{
	struct rdmt_record record = {
		.type = type,
		.error = rdmt_completion_failed(packet->wc_status),
		.dev = dev,
		.port = port,
		.data = this_cpu_ptr(scratch)->bytes,
		.data_size = data_size,
		RDMT_BODY(*packet),
	};
	struct rdmt_ring *ring = &this_cpu_ptr(rdmt_packet_buffers.rings)->routine;

	if (likely(ring->base) || rdmt_buffers_init_cpu(&rdmt_packet_buffers))
		rdmt_write_to(&rdmt_packet_buffers, ring, &record, /* has_conn= */ false);
}

static void record_on(const struct rdmt_interface *interface, enum rdmatrace_type type,
		      const struct rdmatrace_packet *packet, u32 data_size)
{
	record_packet(type, packet, interface->device->name, interface->port, data_size);
}

/*
 * Copies the packet's start, after @skip bytes, to the scratch space if that is wanted.
 * Returns the size copied.
 */
static u32 copy_bytes(struct rdmatrace_packet *packet, const struct sk_buff *skb, u32 skip)
{
	u32 size;

	packet->protocol = cpu_to_le16(be16_to_cpu(skb->protocol));
	if (!wanted(RDMT_PACKET_BYTES) || skb->len < skip)
		return 0;
	size = min(skb->len - skip, READ_ONCE(snaplen_max));
	if (skb_copy_bits(skb, skip, this_cpu_ptr(scratch)->bytes, size))
		return 0;
	packet->full_size = cpu_to_le32(skb->len - skip);
	set_flags(packet, RDMATRACE_PACKET_BYTES);
	return size;
}

/*
 * Sets the packet's length from its scatter/gather list, and copies the list to the scratch space
 * if that is wanted. Returns the size copied.
 */
static u32 copy_sges(struct rdmatrace_packet *packet, const struct rdmt_interface *interface,
		     const struct ib_sge *list, int count)
{
	/* A software device's DMA addresses are kernel pointers, which no record may hold. */
	bool addresses = !ib_uses_virt_dma((struct ib_device *)interface->device);
	struct rdmatrace_sge *kept = this_cpu_ptr(scratch)->sges;
	u32 length = 0;
	int i;

	for (i = 0; i < count; i++)
		length += list[i].length;
	set_length(packet, length);
	if (!wanted(RDMT_PACKET_SG))
		return 0;

	for (i = 0; i < count && i < RDMATRACE_SGE_MAX; i++) {
		kept[i].addr = cpu_to_le64(addresses ? list[i].addr : 0);
		kept[i].length = cpu_to_le32(list[i].length);
		kept[i].lkey = cpu_to_le32(list[i].lkey);
	}
	set_flags(packet, RDMATRACE_PACKET_SG | (addresses ? RDMATRACE_PACKET_SG_ADDR : 0));
	return i * sizeof(*kept);
}

/*
 * Records the receive completion that waits on this CPU, if any. @skb is NULL if IPoIB has dropped
 * the packet, as it does with the echo of its own multicast.
 */
static void record_waiting(const struct sk_buff *skb)
{
	struct scratch *space = this_cpu_ptr(scratch);

	if (!space->waiting_on)
		return;
	space->waiting_on = NULL;
	record_packet(RDMATRACE_IPOIB_RECV_DONE, &space->waiting, space->dev, space->port,
		      skb ? copy_bytes(&space->waiting, skb, 0) : 0);
}

static void hold_for_skb(const struct rdmt_interface *interface,
			 const struct rdmatrace_packet *packet)
{
	struct scratch *space = this_cpu_ptr(scratch);

	space->waiting_on = interface->netdev;
	space->waiting = *packet;
	space->port = interface->port;
	memcpy(space->dev, interface->device->name, sizeof(space->dev));
}

/* Sees IPoIB hand an skb to one of its functions for sending. */
static void xmit(struct pt_regs *regs, bool connected)
{
	const struct rdmt_interface *interface = rdmt_interface_of_netdev(rdmt_argument(regs, 0));
	const struct sk_buff *skb = rdmt_argument(regs, 1);
	const struct net_device *netdev;
	struct rdmatrace_packet packet;

	if (!interface || !rdmt_peek(&netdev, &skb->dev) || netdev != interface->netdev)
		return;

	init_packet(&packet, interface, connected,
		    connected ? rdmt_ipoib_link_qpn(rdmt_argument(regs, 2)) : interface->ud_qpn);
	if (!connected)
		packet.remote_qpn = cpu_to_le32(regs_get_kernel_argument(regs, 3));
	set_length(&packet, skb->len);
	record_on(interface, RDMATRACE_IPOIB_XMIT, &packet,
		  copy_bytes(&packet, skb, IPOIB_HEADER_SIZE));
}

static void post_send(struct pt_regs *regs, bool unused)
{
	const struct ib_qp *qp = rdmt_argument(regs, 0);
	const struct rdmt_interface *interface = rdmt_interface_of_qp(qp);
	const struct ib_send_wr *wr = rdmt_argument(regs, 1);
	struct rdmatrace_packet packet;

	for (; interface && wr; wr = wr->next) {
		init_packet(&packet, interface, qp->qp_type != IB_QPT_UD, qp->qp_num);
		if (qp->qp_type == IB_QPT_UD)
			packet.remote_qpn = cpu_to_le32(ud_wr(wr)->remote_qpn);
		else
			rdmt_ipoib_cache_link(qp, interface);
		set_wr_id(&packet, wr->wr_id);
		packet.opcode = wr->opcode;
		packet.op_flags = cpu_to_le32(wr->send_flags);
		set_flags(&packet, RDMATRACE_PACKET_OPCODE);
		record_on(interface, RDMATRACE_IPOIB_POST_SEND, &packet,
			  copy_sges(&packet, interface, wr->sg_list, wr->num_sge));
	}
}

/* Sees receives posted to a QP, or with @shared to a shared receive queue (SRQ). */
static void post_recv(struct pt_regs *regs, bool shared)
{
	const struct ib_srq *srq = shared ? rdmt_argument(regs, 0) : NULL;
	const struct ib_qp *qp = shared ? NULL : rdmt_argument(regs, 0);
	const struct ib_recv_wr *wr = rdmt_argument(regs, 1);
	const struct rdmt_interface *interface;
	struct rdmatrace_packet packet;

	interface = srq ? rdmt_interface_of_pd(srq->pd) : rdmt_interface_of_qp(qp);
	for (; interface && wr; wr = wr->next) {
		/* IPoIB posts again only after it has passed the skb on, so none is to come. */
		record_waiting(NULL);
		init_packet(&packet, interface, srq || qp->qp_type != IB_QPT_UD,
			    srq ? 0 : qp->qp_num);
		set_flags(&packet, srq ? RDMATRACE_PACKET_SRQ : 0);
		set_wr_id(&packet, wr->wr_id);
		record_on(interface, RDMATRACE_IPOIB_POST_RECV, &packet,
			  copy_sges(&packet, interface, wr->sg_list, wr->num_sge));
	}
}

static bool is_qp_of(const struct rdmt_interface *interface, const struct ib_qp *qp)
{
	const struct ib_device *device;

	return rdmt_peek(&device, &qp->device) && device == interface->device &&
	       rdmt_interface_of_qp(qp) == interface;
}

/*
 * Fills in the packet from a completion, and returns its interface, or NULL. The probed functions
 * are private to IPoIB, so their arguments are read with rdmt_peek().
 */
static const struct rdmt_interface *read_completion(struct rdmatrace_packet *packet,
						    struct pt_regs *regs, bool connected,
						    bool received)
{
	struct rdmt_interface *interface = rdmt_interface_of_netdev(rdmt_argument(regs, 0));
	struct ib_wc wc;

	if (!interface || !rdmt_peek(&wc, rdmt_argument(regs, 1)))
		return NULL;

	init_packet(packet, interface, connected, connected ? 0 : interface->ud_qpn);
	/* IPoIB itself follows this pointer only in connected mode. */
	if (connected && is_qp_of(interface, wc.qp)) {
		packet->qpn = cpu_to_le32(wc.qp->qp_num);
		rdmt_ipoib_cache_link(wc.qp, interface);
	}
	set_wr_id(packet, wc.wr_id);
	packet->wc_status = wc.status;
	set_flags(packet, RDMATRACE_PACKET_STATUS);
	/* The rest of a failed completion is undefined, and so is much of a send's. */
	if (wc.status != IB_WC_SUCCESS)
		return interface;

	packet->opcode = wc.opcode;
	set_flags(packet, RDMATRACE_PACKET_OPCODE);
	if (received) {
		packet->op_flags = cpu_to_le32(wc.wc_flags);
		packet->remote_qpn = cpu_to_le32(connected ? 0 : wc.src_qp);
		set_length(packet, wc.byte_len);
	}
	return interface;
}

static void send_done(struct pt_regs *regs, bool connected)
{
	struct rdmatrace_packet packet;
	const struct rdmt_interface *interface = read_completion(&packet, regs, connected,
								 /* received= */ false);

	if (interface)
		record_on(interface, RDMATRACE_IPOIB_SEND_DONE, &packet, 0);
}

static void recv_done(struct pt_regs *regs, bool connected)
{
	struct rdmatrace_packet packet;
	const struct rdmt_interface *interface = read_completion(&packet, regs, connected,
								 /* received= */ true);

	if (!interface)
		return;
	record_waiting(NULL);
	/*
	 * Wait for the skb if its bytes are wanted. On an enhanced interface always wait, because
	 * on_skb() would otherwise record the packet a second time.
	 */
	if ((wanted(RDMT_PACKET_BYTES) || interface->enhanced) && packet.wc_status == IB_WC_SUCCESS)
		hold_for_skb(interface, &packet);
	else
		record_on(interface, RDMATRACE_IPOIB_RECV_DONE, &packet, 0);
}

/* Sees the skbs that any network interface receives, so it leaves early for all but IPoIB's. */
static void on_skb(void *unused, const struct sk_buff *skb)
{
	const struct rdmt_interface *interface;
	struct rdmatrace_packet packet;
	unsigned long flags;

	if (!skb->dev || skb->dev->type != ARPHRD_INFINIBAND)
		return;

	local_irq_save(flags);
	rcu_read_lock();
	interface = rdmt_interface_of_netdev(skb->dev);
	if (this_cpu_ptr(scratch)->waiting_on == skb->dev) {
		record_waiting(skb);
	} else if (interface && interface->enhanced) {
		init_packet(&packet, interface, /* connected= */ false, interface->ud_qpn);
		set_length(&packet, skb->len);
		record_on(interface, RDMATRACE_IPOIB_RECV_DONE, &packet,
			  copy_bytes(&packet, skb, 0));
	}
	rcu_read_unlock();
	local_irq_restore(flags);
}

/*
 * Calls a handler with interrupts off, for the scratch space, and under RCU, for the interfaces.
 * @variant is the handler's second argument.
 */
static inline int run_handler(void (*handler)(struct pt_regs *, bool), struct pt_regs *regs,
			      bool variant)
{
	unsigned long flags;

	local_irq_save(flags);
	rcu_read_lock();
	handler(regs, variant);
	rcu_read_unlock();
	local_irq_restore(flags);
	return 0;
}

static int on_ud_xmit(struct kprobe *probe, struct pt_regs *regs)
{
	return run_handler(xmit, regs, false);
}

static int on_cm_xmit(struct kprobe *probe, struct pt_regs *regs)
{
	return run_handler(xmit, regs, true);
}

static int on_post_send(struct kprobe *probe, struct pt_regs *regs)
{
	return run_handler(post_send, regs, false);
}

static int on_post_recv(struct kprobe *probe, struct pt_regs *regs)
{
	return run_handler(post_recv, regs, false);
}

static int on_post_srq_recv(struct kprobe *probe, struct pt_regs *regs)
{
	return run_handler(post_recv, regs, true);
}

static int on_ud_send_done(struct kprobe *probe, struct pt_regs *regs)
{
	return run_handler(send_done, regs, false);
}

static int on_cm_send_done(struct kprobe *probe, struct pt_regs *regs)
{
	return run_handler(send_done, regs, true);
}

static int on_ud_recv_done(struct kprobe *probe, struct pt_regs *regs)
{
	return run_handler(recv_done, regs, false);
}

static int on_cm_recv_done(struct kprobe *probe, struct pt_regs *regs)
{
	return run_handler(recv_done, regs, true);
}

#define IN_IPOIB(name, type, handler) \
	{ RDMT_IB_IPOIB, name, type, .on_call = (handler), .demand = RDMT_FOR_PACKETS }

#define IN_NETWORK_CORE(name) {							\
	RDMT_IB_IPOIB, name, "ipoib.recv_done(bytes)", .on_trace = on_skb,	\
	.demand = RDMT_FOR_SKBS, .in_vmlinux = true				\
}

#define IN_DRIVER(name, type, handler) {					\
	RDMT_IB_IPOIB, name, type, .on_call = (handler),			\
	.demand = RDMT_FOR_PACKETS, .by_address = true				\
}

static struct rdmt_probe probes[] = {
	IN_NETWORK_CORE("napi_gro_receive_entry"),
	IN_NETWORK_CORE("netif_receive_skb_entry"),
	IN_IPOIB("ipoib_send", "ipoib.xmit", on_ud_xmit),
	IN_IPOIB("ipoib_cm_send", "ipoib.xmit", on_cm_xmit),
	IN_IPOIB("ipoib_ib_handle_tx_wc", "ipoib.send_done", on_ud_send_done),
	IN_IPOIB("ipoib_cm_handle_tx_wc", "ipoib.send_done", on_cm_send_done),
	IN_IPOIB("ipoib_ib_handle_rx_wc", "ipoib.recv_done", on_ud_recv_done),
	IN_IPOIB("ipoib_cm_handle_rx_wc", "ipoib.recv_done", on_cm_recv_done),
};

const struct rdmt_layer rdmt_ipoib_packet_layer = { RDMT_PROBES(probes) };

#define FIRST_OF(hook)	((hook) * DRIVERS_MAX)
#define LAST_OF(hook)	(FIRST_OF(hook) + DRIVERS_MAX - 1)

/*
 * ib_post_send() and the like are inline, so the driver's functions that they call are probed
 * instead. Each hook has DRIVERS_MAX probes, which get their addresses as interfaces need them.
 */
static struct rdmt_probe driver_probes[RDMT_HOOKS * DRIVERS_MAX] = {
	[FIRST_OF(RDMT_HOOK_POST_SEND) ... LAST_OF(RDMT_HOOK_POST_SEND)] =
		IN_DRIVER("post_send", "ipoib.post_send", on_post_send),
	[FIRST_OF(RDMT_HOOK_POST_RECV) ... LAST_OF(RDMT_HOOK_POST_RECV)] =
		IN_DRIVER("post_recv", "ipoib.post_recv", on_post_recv),
	[FIRST_OF(RDMT_HOOK_POST_SRQ_RECV) ... LAST_OF(RDMT_HOOK_POST_SRQ_RECV)] =
		IN_DRIVER("post_srq_recv", "ipoib.post_recv", on_post_srq_recv),
	[FIRST_OF(RDMT_HOOK_OWN_SEND) ... LAST_OF(RDMT_HOOK_OWN_SEND)] =
		IN_DRIVER("rdma_netdev.send", "ipoib.xmit", on_ud_xmit),
};

const struct rdmt_layer rdmt_ipoib_driver_layer = { RDMT_PROBES(driver_probes) };

/*
 * Returns a probe on the driver's function, which all its interfaces share. Returns NULL if all are
 * taken, or if @function is NULL.
 */
struct rdmt_probe *rdmt_hook_driver(enum rdmt_driver_hook hook, void *function)
{
	struct rdmt_probe *choices = &driver_probes[FIRST_OF(hook)];
	struct rdmt_probe *unused_probe = NULL;
	int i;

	for (i = 0; function && i < DRIVERS_MAX; i++) {
		if (choices[i].address == function)
			return &choices[i];
		if (!choices[i].address)
			unused_probe = &choices[i];
	}
	if (unused_probe)
		rdmt_probe_set_address(unused_probe, function);
	return unused_probe;
}

/*
 * Detaches the probe unless another interface still uses it. The interface that gives it up must
 * have left the list.
 */
void rdmt_unhook_driver(enum rdmt_driver_hook hook, struct rdmt_probe *probe)
{
	struct rdmt_interface *interface;

	rdmt_for_each_interface(interface)
		if (interface->hooks[hook] == probe)
			return;
	if (probe)
		rdmt_probe_set_address(probe, NULL);
}

/* The readers of packets */

/* How many readers want each bit of enum rdmt_packet_detail. */
static unsigned int readers[3];

/*
 * Attaches the probes that the readers need, and detaches the others. Call it under
 * rdmt_probes_lock when the readers or the interfaces have changed.
 */
int rdmt_packets_update(void)
{
	if (!rdmt_packet_detail)
		return rdmt_probes_demand(RDMT_ALWAYS);
	if (rdmt_packet_detail & RDMT_PACKET_BYTES || rdmt_ipoib_any_enhanced())
		return rdmt_probes_demand(RDMT_FOR_SKBS);
	return rdmt_probes_demand(RDMT_FOR_PACKETS);
}

/* Adds a reader to the counts, or with a @change of -1 takes one away, and updates the probes. */
static int count_reader(unsigned int detail, int change)
{
	unsigned int bit, all = 0;

	for (bit = 0; bit < ARRAY_SIZE(readers); bit++) {
		if (detail & BIT(bit))
			readers[bit] += change;
		if (readers[bit])
			all |= BIT(bit);
	}
	WRITE_ONCE(rdmt_packet_detail, all);
	return rdmt_packets_update();
}

static int start_recording(void)
{
	int err = rdmt_recorder_open_packets();

	if (err)
		return err;
	err = alloc_scratch();
	if (err)
		rdmt_recorder_close_packets();
	else
		rdmt_record_tracer(RDMATRACE_TRACER_ATTACHED, "packets");
	return err;
}

static void remove_reader(unsigned int detail)
{
	count_reader(detail, -1);
	if (rdmt_packet_detail)
		return;
	free_scratch();
	rdmt_recorder_close_packets();
	rdmt_record_tracer(RDMATRACE_TRACER_DETACHED, "packets");
}

int rdmt_packets_get(unsigned int detail)
{
	int err;

	mutex_lock(&rdmt_probes_lock);
	err = rdmt_packet_detail ? 0 : start_recording();
	if (!err) {
		err = count_reader(detail, 1);
		if (err)
			remove_reader(detail);
	}
	mutex_unlock(&rdmt_probes_lock);
	return err;
}

void rdmt_packets_put(unsigned int detail)
{
	mutex_lock(&rdmt_probes_lock);
	remove_reader(detail);
	mutex_unlock(&rdmt_probes_lock);
}

/* Removes from a record the data that only other readers asked for, and returns its new size. */
u32 rdmt_packets_strip(struct rdmatrace_header *record, unsigned int detail)
{
	struct rdmatrace_packet *packet = (void *)(record + 1) + record->conn_size;
	u32 type = le16_to_cpu(record->type), size = le16_to_cpu(record->size);
	u16 unwanted = 0;

	if (type < RDMATRACE_IPOIB_XMIT || type > RDMATRACE_IPOIB_RECV_DONE)
		return size;
	if (!(detail & RDMT_PACKET_SG))
		unwanted |= RDMATRACE_PACKET_SG | RDMATRACE_PACKET_SG_ADDR;
	if (!(detail & RDMT_PACKET_BYTES))
		unwanted |= RDMATRACE_PACKET_BYTES;
	if (!(packet->flags & cpu_to_le16(unwanted)))
		return size;

	packet->flags &= ~cpu_to_le16(unwanted);
	packet->full_size = 0;
	size -= ALIGN(le16_to_cpu(record->data_size), RDMATRACE_ALIGN);
	record->data_size = 0;
	record->size = cpu_to_le16(size);
	return size;
}
