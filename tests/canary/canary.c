// SPDX-License-Identifier: GPL-2.0
/* Commits one harmless fault for each of the debug kernel's checks. */
#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/slab.h>

#define LEAKS	16	/* a stale copy of its address can hide any single one */

static DEFINE_MUTEX(first);
static DEFINE_MUTEX(second);

/* Keeps the compiler from seeing the faults. */
static unsigned long opaque(unsigned long value)
{
	OPTIMIZER_HIDE_VAR(value);
	return value;
}

static void lock_both(struct mutex *outer, struct mutex *inner)
{
	mutex_lock(outer);
	mutex_lock(inner);
	mutex_unlock(inner);
	mutex_unlock(outer);
}

static int __init canary_init(void)
{
	const u8 *bytes = NULL;
	int i;

	/* First, because other reports switch lockdep off. */
	lock_both(&first, &second);
	lock_both(&second, &first);

	for (i = 0; i < LEAKS; i++)
		bytes = kzalloc(opaque(100), GFP_KERNEL);
	if (!bytes)
		return -ENOMEM;
	pr_info("beyond the end: %u\n", bytes[opaque(100)]);
	pr_info("shifted too far: %u\n", 1U << opaque(40));

	preempt_disable();
	might_sleep();
	preempt_enable();
	return 0;
}

module_init(canary_init);
MODULE_DESCRIPTION("Planted faults, to show that the tests would see real ones");
MODULE_LICENSE("GPL");
