// SPDX-License-Identifier: GPL-2.0
/*
 * kcm: an rdma_cm consumer in the kernel, for tests. librdmacm needs a verbs
 * provider and softib has none; this works on any device. It moves no data.
 *
 * Write one command at a time to /sys/kernel/debug/kcm/control. An id belongs
 * to the writer's network namespace, and a failing call fails the write.
 *
 *	listen NAME ADDRESS PORT [accept|reject|ignore|fail]
 *	connect NAME ADDRESS PORT [SOURCE]
 *	disconnect NAME
 *	close NAME
 *
 * An address is IPv4, IPv6, or "gid:" and a GID for AF_IB. A listener's
 * connections share its name. "fail" returns an error from the event handler.
 * /sys/kernel/debug/kcm/events has a line "NAME EVENT status=N" for each event.
 */
#include <linux/debugfs.h>
#include <linux/inet.h>
#include <linux/module.h>
#include <linux/nsproxy.h>
#include <linux/seq_file.h>
#include <rdma/ib.h>
#include <rdma/ib_cm.h>
#include <rdma/rdma_cm.h>

#define RESOLVE_MS	1000
#define NAME_SIZE	32

enum answer { ACCEPT, REJECT, IGNORE, FAIL };

static const char *const answer_names[] = { "accept", "reject", "ignore", "fail" };

/* Users of librdmacm know events by these names, and rdma_event_msg() has others. */
#define EVENT(name)[RDMA_CM_EVENT_##name] = #name
static const char *const event_names[] = {
	EVENT(ADDR_RESOLVED), EVENT(ADDR_ERROR), EVENT(ROUTE_RESOLVED), EVENT(ROUTE_ERROR),
	EVENT(CONNECT_REQUEST), EVENT(CONNECT_RESPONSE), EVENT(CONNECT_ERROR), EVENT(UNREACHABLE),
	EVENT(REJECTED), EVENT(ESTABLISHED), EVENT(DISCONNECTED), EVENT(DEVICE_REMOVAL),
	EVENT(MULTICAST_JOIN), EVENT(MULTICAST_ERROR), EVENT(ADDR_CHANGE), EVENT(TIMEWAIT_EXIT),
};

/* The id's handler lock guards what follows the name. */
struct endpoint {
	struct list_head node;
	struct rdma_cm_id *id;
	char name[NAME_SIZE];
	enum answer answer;
	bool established, closing, device_gone;
	struct ib_pd *pd;
	struct ib_cq *cq;
};

static DEFINE_MUTEX(command_lock);	/* only its holder frees endpoints */
static DEFINE_SPINLOCK(list_lock);
static LIST_HEAD(endpoints);		/* a listener comes before its connections */

static DEFINE_MUTEX(log_lock);
static char event_log[SZ_64K];
static size_t log_length;

static void note(const struct endpoint *ep, const char *what, int status)
{
	mutex_lock(&log_lock);
	log_length += scnprintf(event_log + log_length, sizeof(event_log) - log_length,
				"%s %s status=%d\n", ep->name, what, status);
	mutex_unlock(&log_lock);
}

static struct endpoint *new_endpoint(const char *name)
{
	struct endpoint *ep = kzalloc(sizeof(*ep), GFP_KERNEL);

	if (ep)
		strscpy(ep->name, name, sizeof(ep->name));
	return ep;
}

static void adopt(struct endpoint *ep, struct rdma_cm_id *id)
{
	ep->id = id;
	id->context = ep;
	spin_lock(&list_lock);
	list_add_tail(&ep->node, &endpoints);
	spin_unlock(&list_lock);
}

static void close_endpoint(struct endpoint *ep)
{
	rdma_lock_handler(ep->id);
	ep->closing = true;
	if (ep->id->qp)
		rdma_destroy_qp(ep->id);
	rdma_unlock_handler(ep->id);
	if (!IS_ERR_OR_NULL(ep->cq))
		ib_destroy_cq(ep->cq);
	if (!IS_ERR_OR_NULL(ep->pd))
		ib_dealloc_pd(ep->pd);
	rdma_destroy_id(ep->id);
	spin_lock(&list_lock);
	list_del(&ep->node);
	spin_unlock(&list_lock);
	kfree(ep);
}

static bool is_named(const struct endpoint *ep, const char *name)
{
	return !name || !strcmp(ep->name, name);
}

static bool is_established(const struct endpoint *ep, const char *name)
{
	return is_named(ep, name) && ep->established;
}

static bool lost_device(const struct endpoint *ep, const char *name)
{
	return ep->device_gone;
}

static struct endpoint *find(bool (*match)(const struct endpoint *ep, const char *name),
			     const char *name)
{
	struct endpoint *ep, *found = NULL;

	spin_lock(&list_lock);
	list_for_each_entry(ep, &endpoints, node)
		if (match(ep, name)) {
			found = ep;
			break;
		}
	spin_unlock(&list_lock);
	return found;
}

/* A device's removal waits for its ids, which cannot be destroyed from their handler. */
static void close_orphans(struct work_struct *work)
{
	struct endpoint *ep;

	mutex_lock(&command_lock);
	while ((ep = find(lost_device, NULL)))
		close_endpoint(ep);
	mutex_unlock(&command_lock);
}

static DECLARE_WORK(orphan_work, close_orphans);

/* Events */

static int make_qp(struct endpoint *ep)
{
	struct ib_cq_init_attr cq_attr = { .cqe = 2 };
	struct ib_qp_init_attr attr = {
		.qp_type = IB_QPT_RC,
		.cap = { .max_send_wr = 1, .max_recv_wr = 1, .max_send_sge = 1, .max_recv_sge = 1 },
	};

	ep->pd = ib_alloc_pd(ep->id->device, 0);
	if (IS_ERR(ep->pd))
		return PTR_ERR(ep->pd);
	ep->cq = ib_create_cq(ep->id->device, NULL, NULL, NULL, &cq_attr);
	if (IS_ERR(ep->cq))
		return PTR_ERR(ep->cq);
	attr.send_cq = ep->cq;
	attr.recv_cq = ep->cq;
	return rdma_create_qp(ep->id, ep->pd, &attr);
}

static int take_request(struct endpoint *listener, struct rdma_cm_id *id)
{
	static const char excuse[] = "not today";
	struct rdma_conn_param param = {};
	struct endpoint *ep;
	int err = 0;

	if (listener->answer == FAIL)
		return -EBUSY;
	ep = new_endpoint(listener->name);
	if (!ep)
		return -ENOMEM;
	adopt(ep, id);
	if (listener->answer == ACCEPT)
		err = make_qp(ep) ?: rdma_accept(id, &param);
	else if (listener->answer == REJECT)
		err = rdma_reject(id, excuse, sizeof(excuse), IB_CM_REJ_CONSUMER_DEFINED);
	if (err)
		note(ep, "CALL_FAILED", err);
	return 0;
}

static int handle_event(struct rdma_cm_id *id, struct rdma_cm_event *event)
{
	struct rdma_conn_param param = { .retry_count = 7 };
	struct endpoint *ep = id->context;
	int err = 0;

	if (ep->closing)
		return event->event == RDMA_CM_EVENT_CONNECT_REQUEST ? -ESHUTDOWN : 0;
	if (event->event == RDMA_CM_EVENT_ESTABLISHED)
		ep->established = true;		/* before a test can see the line */
	note(ep, event->event < ARRAY_SIZE(event_names) ? event_names[event->event] : "OTHER",
	     event->status);

	switch (event->event) {
	case RDMA_CM_EVENT_CONNECT_REQUEST:
		return take_request(ep, id);
	case RDMA_CM_EVENT_ADDR_RESOLVED:
		err = rdma_resolve_route(id, RESOLVE_MS);
		break;
	case RDMA_CM_EVENT_ROUTE_RESOLVED:
		err = make_qp(ep) ?: rdma_connect_locked(id, &param);
		break;
	case RDMA_CM_EVENT_DISCONNECTED:
		if (ep->established)
			err = rdma_disconnect(id);	/* sends the DREP */
		ep->established = false;
		break;
	case RDMA_CM_EVENT_DEVICE_REMOVAL:
		ep->device_gone = true;
		schedule_work(&orphan_work);
		break;
	default:
		break;
	}
	if (err)
		note(ep, "CALL_FAILED", err);
	return 0;
}

/* Commands */

static int parse_address(const char *text, const char *port, struct sockaddr_storage *address)
{
	struct sockaddr_ib *ib = (struct sockaddr_ib *)address;
	u16 number;

	memset(address, 0, sizeof(*address));
	if (!str_has_prefix(text, "gid:"))
		return inet_pton_with_scope(current->nsproxy->net_ns, AF_UNSPEC, text, port,
					    address);
	if (kstrtou16(port, 0, &number) ||
	    !in6_pton(text + strlen("gid:"), -1, ib->sib_addr.sib_raw, -1, NULL))
		return -EINVAL;
	ib->sib_family = AF_IB;
	ib->sib_pkey = cpu_to_be16(IB_DEFAULT_PKEY_FULL);
	ib->sib_sid = cpu_to_be64(RDMA_IB_IP_PS_TCP | number);
	ib->sib_sid_mask = cpu_to_be64(~0ULL);
	return 0;
}

static struct endpoint *open_endpoint(const char *name)
{
	struct endpoint *ep = new_endpoint(name);
	struct rdma_cm_id *id;

	if (!ep)
		return ERR_PTR(-ENOMEM);
	id = rdma_create_id(current->nsproxy->net_ns, handle_event, ep, RDMA_PS_TCP, IB_QPT_RC);
	if (IS_ERR(id)) {
		kfree(ep);
		return ERR_CAST(id);
	}
	adopt(ep, id);
	return ep;
}

static int do_listen(const char *name, struct sockaddr *address, const char *answer)
{
	int err = match_string(answer_names, ARRAY_SIZE(answer_names), answer ?: "accept");
	struct endpoint *ep = err < 0 ? ERR_PTR(err) : open_endpoint(name);

	if (IS_ERR(ep))
		return PTR_ERR(ep);
	ep->answer = err;
	err = rdma_bind_addr(ep->id, address) ?: rdma_listen(ep->id, 16);
	if (err)
		close_endpoint(ep);
	return err;
}

static int do_connect(const char *name, struct sockaddr *address, const char *from)
{
	struct sockaddr_storage source;
	int err = from ? parse_address(from, "0", &source) : 0;
	struct endpoint *ep = err ? ERR_PTR(err) : open_endpoint(name);

	if (IS_ERR(ep))
		return PTR_ERR(ep);
	err = rdma_resolve_addr(ep->id, from ? (struct sockaddr *)&source : NULL, address,
				RESOLVE_MS);
	if (err)
		close_endpoint(ep);
	return err;
}

static int do_disconnect(const char *name)
{
	struct endpoint *ep;
	int err = -ENOTCONN;

	while ((ep = find(is_established, name))) {
		rdma_lock_handler(ep->id);
		ep->established = false;
		err = rdma_disconnect(ep->id);
		rdma_unlock_handler(ep->id);
	}
	return err;
}

/* With no name, closes all. */
static int do_close(const char *name)
{
	struct endpoint *ep;
	int err = -ENOENT;

	for (; (ep = find(is_named, name)); err = 0)
		close_endpoint(ep);
	return err;
}

static int run_command(char *line)
{
	char *verb = strsep(&line, " "), *name = strsep(&line, " ");
	char *host = strsep(&line, " "), *port = strsep(&line, " ");
	struct sockaddr_storage address;

	if (!name || strlen(name) >= NAME_SIZE)
		return -EINVAL;
	if (!strcmp(verb, "disconnect"))
		return do_disconnect(name);
	if (!strcmp(verb, "close"))
		return do_close(name);
	if (!port || parse_address(host, port, &address))
		return -EINVAL;
	if (!strcmp(verb, "listen"))
		return do_listen(name, (struct sockaddr *)&address, line);
	if (!strcmp(verb, "connect"))
		return do_connect(name, (struct sockaddr *)&address, line);
	return -EINVAL;
}

static ssize_t control_write(struct file *file, const char __user *from, size_t size, loff_t *pos)
{
	char *line = size < PAGE_SIZE ? memdup_user_nul(from, size) : ERR_PTR(-E2BIG);
	int err;

	if (IS_ERR(line))
		return PTR_ERR(line);
	mutex_lock(&command_lock);
	err = run_command(strim(line));
	mutex_unlock(&command_lock);
	kfree(line);
	return err ?: size;
}

static const struct file_operations control_fops = { .owner = THIS_MODULE, .write = control_write };

static int events_show(struct seq_file *file, void *unused)
{
	mutex_lock(&log_lock);
	seq_write(file, event_log, log_length);
	mutex_unlock(&log_lock);
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(events);

static struct dentry *directory;

static int __init kcm_init(void)
{
	directory = debugfs_create_dir("kcm", NULL);
	debugfs_create_file("control", 0200, directory, NULL, &control_fops);
	debugfs_create_file("events", 0400, directory, NULL, &events_fops);
	return PTR_ERR_OR_ZERO(directory);
}

static void __exit kcm_exit(void)
{
	debugfs_remove_recursive(directory);
	mutex_lock(&command_lock);
	do_close(NULL);
	mutex_unlock(&command_lock);
	flush_work(&orphan_work);
}

module_init(kcm_init);
module_exit(kcm_exit);
MODULE_DESCRIPTION("Test-only rdma_cm consumer");
MODULE_LICENSE("GPL");
