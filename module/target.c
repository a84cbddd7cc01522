// SPDX-License-Identifier: GPL-2.0
#include <linux/kobject.h>
#include <linux/module.h>

#include "probe.h"
#include "probes/probes.h"
#include "provenance.h"
#include "recorder.h"
#include "target.h"

struct rdmt_target rdmt_targets[RDMT_TARGET_END] = {
	[RDMT_IB_CORE]	 = { "ib_core", IS_BUILTIN(CONFIG_INFINIBAND) },
	[RDMT_IB_CM]	 = { "ib_cm", IS_BUILTIN(CONFIG_INFINIBAND) },
	[RDMT_RDMA_CM]	 = { "rdma_cm", IS_BUILTIN(CONFIG_INFINIBAND) &&
					IS_ENABLED(CONFIG_INFINIBAND_ADDR_TRANS) },
	[RDMT_IB_UMAD]	 = { "ib_umad", IS_BUILTIN(CONFIG_INFINIBAND_USER_MAD) },
	[RDMT_IB_UVERBS] = { "ib_uverbs", IS_BUILTIN(CONFIG_INFINIBAND_USER_ACCESS) },
	[RDMT_IB_IPOIB]	 = { "ib_ipoib", IS_BUILTIN(CONFIG_INFINIBAND_IPOIB) },
	[RDMT_IB_SRP]	 = { "ib_srp", IS_BUILTIN(CONFIG_INFINIBAND_SRP) },
	[RDMT_IB_SRPT]	 = { "ib_srpt", IS_BUILTIN(CONFIG_INFINIBAND_SRPT) },
};

const char *rdmt_target_mismatch(enum rdmt_target_id id)
{
	/* Every probe reads ib_core's structs. */
	return rdmt_targets[id].mismatch ?:
	       rdmt_targets[RDMT_IB_CORE].mismatch ? "its ib_core is not" : NULL;
}

bool rdmt_target_usable(enum rdmt_target_id id)
{
	return rdmt_targets[id].present && !rdmt_target_mismatch(id);
}

static int arrive(enum rdmt_target_id id, struct module *module)
{
	struct rdmt_target *target = &rdmt_targets[id];
	int err;

	if (target->present)
		return 0;
	target->present = true;
	target->module = module;
	target->mismatch = rdmt_provenance_mismatch(module);

	if (!rdmt_target_usable(id)) {
		pr_warn("not attaching to %s: not the module that rdmatrace was built for (%s)\n",
			target->name, rdmt_target_mismatch(id));
		rdmt_record_tracer(RDMATRACE_TRACER_REFUSED, target->name);
		return 0;
	}
	err = rdmt_probes_update();
	rdmt_record_tracer(RDMATRACE_TRACER_ATTACHED, target->name);
	return err;
}

static void leave(enum rdmt_target_id id)
{
	struct rdmt_target *target = &rdmt_targets[id];
	bool was_attached = rdmt_target_usable(id);

	target->present = false;
	rdmt_probes_update();
	target->mismatch = NULL;
	target->module = NULL;
	if (was_attached)
		rdmt_record_tracer(RDMATRACE_TRACER_DETACHED, target->name);
}

static int on_module(struct module *module, bool coming)
{
	enum rdmt_target_id id;

	for (id = 0; id < RDMT_TARGET_END; id++) {
		if (rdmt_targets[id].built_in || strcmp(module->name, rdmt_targets[id].name))
			continue;
		mutex_lock(&rdmt_probes_lock);
		/* A probe that fails shows in `status`; it must not fail the target's load. */
		if (coming)
			arrive(id, module);
		else
			leave(id);
		mutex_unlock(&rdmt_probes_lock);
	}
	return NOTIFY_DONE;
}

/* LIVE is for a module that came before we listened, but reached sysfs after we looked. */
static int on_coming(struct notifier_block *block, unsigned long state, void *module)
{
	if (state != MODULE_STATE_COMING && state != MODULE_STATE_LIVE)
		return NOTIFY_DONE;
	return on_module(module, true);
}

static int on_going(struct notifier_block *block, unsigned long state, void *module)
{
	if (state != MODULE_STATE_GOING)
		return NOTIFY_DONE;
	rdmt_cm_forget_consumers(module);
	return on_module(module, false);
}

/* Attach after tracepoints, jump labels and kprobes have met a module; let go before they do. */
static struct notifier_block coming = { .notifier_call = on_coming, .priority = INT_MIN };
static struct notifier_block going = { .notifier_call = on_going, .priority = INT_MAX };

/*
 * Looks in /sys/module, and needs rdmt_probes_lock. A module cannot be freed while we
 * hold its kobject, and unless it is going already, on_going() will wait for that lock.
 */
int rdmt_target_look_for(enum rdmt_target_id id)
{
	struct kobject *kobj = kset_find_obj(THIS_MODULE->mkobj.kobj.kset, rdmt_targets[id].name);
	struct module *module;
	int state, err = 0;

	if (!kobj)
		return 0;
	module = container_of(kobj, struct module_kobject, kobj)->mod;
	state = module ? READ_ONCE(module->state) : MODULE_STATE_UNFORMED;
	if (state == MODULE_STATE_LIVE || state == MODULE_STATE_COMING)
		err = arrive(id, module);
	kobject_put(kobj);
	return err;
}

int rdmt_targets_init(void)
{
	enum rdmt_target_id id;
	int err = 0;

	/* These fail only for a block that is registered already. */
	register_module_notifier(&going);
	register_module_notifier(&coming);

	mutex_lock(&rdmt_probes_lock);
	for (id = 0; id < RDMT_TARGET_END && !err; id++)
		err = rdmt_targets[id].built_in ? arrive(id, NULL) : rdmt_target_look_for(id);
	mutex_unlock(&rdmt_probes_lock);

	if (err)
		rdmt_targets_exit();
	return err;
}

void rdmt_targets_exit(void)
{
	enum rdmt_target_id id;

	unregister_module_notifier(&coming);
	mutex_lock(&rdmt_probes_lock);
	for (id = 0; id < RDMT_TARGET_END; id++)
		rdmt_targets[id].present = false;
	rdmt_probes_update();
	mutex_unlock(&rdmt_probes_lock);
	unregister_module_notifier(&going);
}
