// SPDX-License-Identifier: GPL-2.0
/* Faults on request, through the files in /sys/module/softib/parameters/. */
#include <linux/module.h>

#include "softib.h"

/* How the subnet administrator treats requests */

static const char *const conduct_names[] = {
	[SIB_ANSWER] = "answer", [SIB_IGNORE] = "ignore", [SIB_REFUSE] = "refuse",
};

static int set_conduct(const char *text, const struct kernel_param *param)
{
	int conduct = sysfs_match_string(conduct_names, text);

	if (conduct < 0)
		return conduct;
	WRITE_ONCE(*(int *)param->arg, conduct);
	return 0;
}

static int get_conduct(char *text, const struct kernel_param *param)
{
	return sprintf(text, "%s\n", conduct_names[*(int *)param->arg]);
}

static const struct kernel_param_ops conduct_ops = { .set = set_conduct, .get = get_conduct };
static int path_queries, joins;

module_param_cb(path_queries, &conduct_ops, &path_queries, 0644);
MODULE_PARM_DESC(path_queries, "answer, ignore or refuse path queries");
module_param_cb(joins, &conduct_ops, &joins, 0644);
MODULE_PARM_DESC(joins, "answer, ignore or refuse multicast joins");

enum sib_conduct sib_sa_conduct(const struct ib_mad_hdr *request)
{
	u16 attribute = be16_to_cpu(request->attr_id);

	if (attribute == IB_SA_ATTR_PATH_REC)
		return READ_ONCE(path_queries);
	if (attribute == IB_SA_ATTR_MC_MEMBER_REC && request->method == IB_MGMT_METHOD_SET)
		return READ_ONCE(joins);
	return SIB_ANSWER;
}

/* Failing sends */

static unsigned int fail_sends;
module_param(fail_sends, uint, 0644);
MODULE_PARM_DESC(fail_sends, "how many of the next sends on UD and RC QPs fail");

bool sib_send_must_fail(void)
{
	lockdep_assert_held(&sib_fabric);
	if (!fail_sends)
		return false;
	fail_sends--;
	return true;
}

/* Actions: writing a number to the parameter does something once */

static bool actions_allowed;

/* Parameters can be written before the devices exist, and while they go. */
void sib_allow_actions(bool allow)
{
	kernel_param_lock(THIS_MODULE);
	actions_allowed = allow;
	kernel_param_unlock(THIS_MODULE);
}

static int set_qp_error(const char *text, const struct kernel_param *param)
{
	struct sib_qp *qp = NULL;
	u32 qpn;
	int i;

	if (!actions_allowed)
		return -ENODEV;
	if (kstrtou32(text, 0, &qpn))
		return -EINVAL;
	spin_lock_irq(&sib_fabric);
	for (i = 0; i < NDEV && !qp; i++)
		qp = sib_find_qp(sib_devs[i], qpn);
	if (qp) {
		sib_qp_raise(qp, IB_EVENT_QP_FATAL);
		sib_qp_to_error(qp);
	}
	spin_unlock_irq(&sib_fabric);
	return qp ? 0 : -ENOENT;
}

static const struct kernel_param_ops qp_error_ops = { .set = set_qp_error };

module_param_cb(qp_error, &qp_error_ops, NULL, 0200);
MODULE_PARM_DESC(qp_error, "the QP with this number gets QP_FATAL and moves to ERR");

static int change_port(struct sib_dev *dev, bool *flag, bool value, enum ib_event_type type)
{
	struct ib_event event = { .device = &dev->ib, .element.port_num = 1, .event = type };

	spin_lock_irq(&sib_fabric);
	*flag = value;
	spin_unlock_irq(&sib_fabric);
	ib_dispatch_event(&event);
	return 0;
}

static int port_down(struct sib_dev *dev)
{
	return change_port(dev, &dev->down, true, IB_EVENT_PORT_ERR);
}

static int port_up(struct sib_dev *dev)
{
	return change_port(dev, &dev->down, false, IB_EVENT_PORT_ACTIVE);
}

static int pkey_remove(struct sib_dev *dev)
{
	return change_port(dev, &dev->lacks_second_pkey, true, IB_EVENT_PKEY_CHANGE);
}

static int pkey_add(struct sib_dev *dev)
{
	return change_port(dev, &dev->lacks_second_pkey, false, IB_EVENT_PKEY_CHANGE);
}

static int act_on_device(const char *text, const struct kernel_param *param)
{
	int (*action)(struct sib_dev *dev) = param->arg;
	unsigned int n;

	if (kstrtouint(text, 0, &n))
		return -EINVAL;
	return actions_allowed && n < NDEV ? action(sib_devs[n]) : -ENODEV;
}

static const struct kernel_param_ops device_action_ops = { .set = act_on_device };

module_param_cb(port_down, &device_action_ops, port_down, 0200);
MODULE_PARM_DESC(port_down, "device 0 or 1 loses its link");
module_param_cb(port_up, &device_action_ops, port_up, 0200);
MODULE_PARM_DESC(port_up, "device 0 or 1 gets its link back");
module_param_cb(pkey_remove, &device_action_ops, pkey_remove, 0200);
MODULE_PARM_DESC(pkey_remove, "device 0 or 1 loses P_Key 0x8001");
module_param_cb(pkey_add, &device_action_ops, pkey_add, 0200);
MODULE_PARM_DESC(pkey_add, "device 0 or 1 gets P_Key 0x8001 back");
module_param_cb(stray_posts, &device_action_ops, sib_post_strays, 0200);
MODULE_PARM_DESC(stray_posts, "device 0 or 1 gets posts that carry no IPoIB packet");
