// SPDX-License-Identifier: GPL-2.0
/*
 * Watches the targets being loaded and unloaded, checks that they match the headers that we were
 * built with, and has their probes attached and detached.
 */
#include <linux/kobject.h>
#include <linux/module.h>
#include <linux/string.h>
#include <linux/utsname.h>
#include <generated/utsrelease.h>

#include "attach/attach.h"
#include "record/record.h"

/*
 * Checking a target. We import no RDMA symbol, so the loader compares no checksum for us. The
 * kernel's headers describe its own modules. A vendor's headers describe the modules that were
 * installed with them, which we know by their build ids.
 */

#define BUILD_ID_SIZE	20

struct vendor_module {
	const char *name;
	u8 build_id[BUILD_ID_SIZE];
};

static const struct vendor_module vendor_modules[] = { RDMT_VENDOR_MODULES {} };

/*
 * The loader does not ensure this: with CONFIG_MODVERSIONS it takes a module that was built for any
 * release, if its imports match.
 */
int rdmt_check_kernel_release(void)
{
	const char *running = init_utsname()->release;

	/*
	 * Not strcmp(): that would put the release into instructions, where no
	 * test can patch it.
	 */
	if (sysfs_streq(running, UTS_RELEASE))
		return 0;
	pr_err("built for Linux %s, but this is %s; build it again\n", UTS_RELEASE, running);
	return -ENOEXEC;
}

/*
 * Searches the module's read-only data for the build id. The ELF note that holds it is always
 * loaded, whereas struct module has the id only in some configurations.
 */
static bool has_build_id(const struct module *module, const u8 *build_id)
{
	const void *rodata = rdmt_module_rodata(module)->base;
	size_t size = rdmt_module_rodata(module)->size, at;

	for (at = 0; at + BUILD_ID_SIZE <= size; at += sizeof(u32))
		if (!memcmp(rodata + at, build_id, BUILD_ID_SIZE))
			return true;
	return false;
}

/* Returns why the module may not match our headers, or NULL. @module is NULL for built-in code. */
static const char *headers_mismatch(const struct module *module)
{
	bool out_of_tree = module && test_bit(TAINT_OOT_MODULE, &module->taints);
	const struct vendor_module *known;

	if (module && test_bit(TAINT_FORCED_MODULE, &module->taints))
		return "it was loaded by force";
	if (!RDMT_VENDOR_STACK)
		return out_of_tree ? "it is out-of-tree, and our headers were the kernel's" : NULL;
	if (!out_of_tree)
		return "it is the kernel's own, and our headers were a vendor's";

	for (known = vendor_modules; known->name; known++)
		if (!strcmp(known->name, module->name) && has_build_id(module, known->build_id))
			return NULL;
	return "it is not the build that was installed with our headers";
}

/* Following modules as they come and go */

/* Marks the target as present, and attaches its probes unless it does not match our headers. */
static int target_loaded(enum rdmt_target_id id, struct module *module)
{
	struct rdmt_target *target = &rdmt_targets[id];
	int err;

	if (target->present)
		return 0;
	target->present = true;
	target->module = module;
	target->mismatch = headers_mismatch(module);

	if (!rdmt_target_usable(id)) {
		pr_warn("not attaching to %s: not the module that rdmatrace was built for (%s)\n",
			target->name, rdmt_target_mismatch(id));
		rdmt_record_tracer(RDMATRACE_TRACER_REFUSED, target->name);
		return 0;
	}
	err = rdmt_probes_update();
	rdmt_record_tracer(RDMATRACE_TRACER_ATTACHED, target->name);
	/* If kprobes are switched off already, the new probes are silent: record that as a gap. */
	rdmt_kprobe_switch_check();
	return err;
}

static void target_unloading(enum rdmt_target_id id)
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
		/*
		 * A mismatch of ib_core rules out the others, and we may not have
		 * looked at it yet.
		 */
		if (coming && id != RDMT_IB_CORE)
			rdmt_target_look_for(RDMT_IB_CORE);
		/* A probe that fails shows in `status`; it must not fail the target's load. */
		if (coming)
			target_loaded(id, module);
		else
			target_unloading(id);
		mutex_unlock(&rdmt_probes_lock);
	}
	return NOTIFY_DONE;
}

/*
 * MODULE_STATE_LIVE catches a module that was loading while we were. It can have sent COMING before
 * this notifier was registered, and have appeared in sysfs only after we looked there.
 */
static int on_coming(struct notifier_block *block, unsigned long state, void *module)
{
	if (state != MODULE_STATE_COMING && state != MODULE_STATE_LIVE)
		return NOTIFY_DONE;
	return on_module(module, /* coming= */ true);
}

static int on_going(struct notifier_block *block, unsigned long state, void *module)
{
	if (state != MODULE_STATE_GOING)
		return NOTIFY_DONE;
	rdmt_layers_module_going(module);
	return on_module(module, /* coming= */ false);
}

/*
 * Tracepoints, jump labels and kprobes have module notifiers of their own. These priorities
 * make us attach after they have set a module up, and detach before they take it down.
 */
static struct notifier_block coming = { .notifier_call = on_coming, .priority = INT_MIN };
static struct notifier_block going = { .notifier_call = on_going, .priority = INT_MAX };

/*
 * Looks for the target in /sys/module. The module cannot be freed while we hold its kobject. Unless
 * it is going already, it also stays afterwards, because on_going() waits for rdmt_probes_lock.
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
		err = target_loaded(id, module);
	kobject_put(kobj);
	return err;
}

/* Follows a change of the `events` parameter. A probe that fails to attach shows in `status`. */
static void on_groups_changed(void)
{
	mutex_lock(&rdmt_probes_lock);
	rdmt_probes_update();
	mutex_unlock(&rdmt_probes_lock);
}

static void stop_watching(void)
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

static int start_watching(void)
{
	enum rdmt_target_id id;
	int err = 0;

	rdmt_groups_on_change(on_groups_changed);
	/* These fail only for a block that is registered already. */
	register_module_notifier(&going);
	register_module_notifier(&coming);

	mutex_lock(&rdmt_probes_lock);
	for (id = 0; id < RDMT_TARGET_END && !err; id++) {
		if (rdmt_targets[id].built_in)
			err = target_loaded(id, NULL);
		else
			err = rdmt_target_look_for(id);
	}
	mutex_unlock(&rdmt_probes_lock);

	if (err)
		stop_watching();
	return err;
}

const struct rdmt_layer rdmt_attach_layer = { .init = start_watching, .exit = stop_watching };
