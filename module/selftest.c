// SPDX-License-Identifier: GPL-2.0
#include "selftest.h"

static bool fired;

/* The compiler must keep the call, and expect that it changes memory. */
static noinline void probed_function(void)
{
	barrier();
}

static int on_call(struct kprobe *kprobe, struct pt_regs *regs)
{
	WRITE_ONCE(fired, true);
	return 0;
}

struct rdmt_probe rdmt_selftest_probes[] = {
	{ RDMT_IB_CORE, "probed_function", "", .on_call = on_call, .by_address = true,
	  .address = probed_function },
	{}
};

bool rdmt_kprobes_switched_off(void)
{
	lockdep_assert_held(&rdmt_probes_lock);
	WRITE_ONCE(fired, false);
	probed_function();
	return rdmt_selftest_probes[0].attached && !READ_ONCE(fired);
}
