// SPDX-License-Identifier: GPL-2.0
/*
 * The recorder owns the per-CPU buffers, writes records into them, and wakes their readers. It also
 * has the `events` parameter, which says what is recorded.
 */
#include <linux/cpu.h>
#include <linux/kernel.h>
#include <linux/module.h>
#include <linux/relay.h>
#include <linux/sched.h>
#include <linux/sizes.h>
#include <linux/string.h>
#include <linux/workqueue.h>

#include "base/base.h"
#include "format.h"
#include "protocol.h"
#include "record/record.h"

/*
 * The buffers. relay allocates them, also for CPUs that come online later. Its own write position
 * is not used: that moves before the data is there, and does not tell a reader that it has been
 * overtaken.
 */

/*
 * We want no relay files, but kernels disagree on how to say so. If the channel has a base name,
 * all of them accept any real dentry here, and only set its size to 0. So every buffer gets the
 * dentry of our directory.
 */
static struct dentry *create_no_file(const char *name, struct dentry *parent, umode_t mode,
				     struct rchan_buf *buf, int *is_global)
{
	return parent;
}

static int remove_no_file(struct dentry *dentry)
{
	return 0;
}

/* This is not const, because Linux 5.10 writes the default callbacks into it. */
static struct rchan_callbacks callbacks = {
	.create_buf_file = create_no_file,
	.remove_buf_file = remove_no_file,
};

static void close_buffers(struct rdmt_buffers *buffers)
{
	relay_close(buffers->channel);
	free_percpu(buffers->rings);
	memset(buffers, 0, sizeof(*buffers));
}

static int open_buffers(struct rdmt_buffers *buffers, u32 routine_blocks, u32 error_blocks)
{
	size_t blocks = routine_blocks + error_blocks;
	size_t total = blocks * RDMT_BLOCK_SIZE * num_present_cpus();

	if (!rdmt_budget_allows(total, "buffer_kb"))
		return -ENOMEM;

	buffers->routine_blocks = routine_blocks;
	buffers->error_blocks = error_blocks;
	buffers->rings = alloc_percpu(struct rdmt_cpu_rings);
	if (buffers->rings) {
		/* Hold off CPU hot-plug: a CPU that is half-way up would get no buffer. */
		cpus_read_lock();
		buffers->channel = relay_open("cpu", rdmt_directory, RDMT_BLOCK_SIZE, blocks,
					      &callbacks, NULL);
		cpus_read_unlock();
	}
	if (buffers->channel)
		return 0;

	pr_err("out of memory for %zu KiB of buffers; lower buffer_kb\n", total / 1024);
	close_buffers(buffers);
	return -ENOMEM;
}

bool rdmt_buffers_init_cpu(const struct rdmt_buffers *buffers)
{
	struct rchan_buf *buf = *this_cpu_ptr(buffers->channel->buf);
	struct rdmt_cpu_rings *rings = this_cpu_ptr(buffers->rings);
	size_t routine_size = (size_t)buffers->routine_blocks * RDMT_BLOCK_SIZE;

	if (!buf)
		return false;
	rdmt_ring_init(&rings->routine, buf->start, buffers->routine_blocks);
	rdmt_ring_init(&rings->errors, buf->start + routine_size, buffers->error_blocks);
	return true;
}

size_t rdmt_buffers_memory(const struct rdmt_buffers *buffers)
{
	size_t total = 0;
	int cpu;

	if (!buffers->channel)
		return 0;
	for_each_possible_cpu(cpu)
		if (READ_ONCE(*per_cpu_ptr(buffers->channel->buf, cpu)))
			total += buffers->channel->alloc_size;
	return total;
}

u64 rdmt_buffers_count(const struct rdmt_buffers *buffers)
{
	u64 count = 0;
	int cpu;

	if (!buffers->channel)
		return 0;
	for_each_possible_cpu(cpu) {
		const struct rdmt_cpu_rings *rings = per_cpu_ptr(buffers->rings, cpu);

		count += rdmt_ring_count(&rings->routine) + rdmt_ring_count(&rings->errors);
	}
	return count;
}

/*
 * Waking readers. A probe runs under whatever locks the probed code holds, so it must not take the
 * wait queue's lock. It queues a work item instead, and that wakes the readers.
 */

#define WAKE_DELAY_MS	50

DECLARE_WAIT_QUEUE_HEAD(rdmt_readers);
int rdmt_wake_wanted ____cacheline_aligned;

static void wake_readers(struct work_struct *work)
{
	wake_up_interruptible_all(&rdmt_readers);
}

static DECLARE_DELAYED_WORK(wake_work, wake_readers);

void rdmt_wake_request(void)
{
	WRITE_ONCE(rdmt_wake_wanted, 1);
	/* Pairs with rdmt_ring_reserve(): we see the record, or its writer sees the request. */
	smp_mb();
}

void rdmt_wake_soon(void)
{
	if (xchg(&rdmt_wake_wanted, 0))
		queue_delayed_work(system_highpri_wq, &wake_work, msecs_to_jiffies(WAKE_DELAY_MS));
}

/* Brings a scheduled wake-up forward. If none is scheduled, no reader is waiting. */
static void wake_now(void)
{
	if (delayed_work_pending(&wake_work))
		mod_delayed_work(system_highpri_wq, &wake_work, 0);
}

static void stop_waking(void)
{
	cancel_delayed_work_sync(&wake_work);
}

/* Writing records */

#define BLOCK_KB		(RDMT_BLOCK_SIZE / 1024)
#define ERROR_SHARE		8	/* an eighth of the history is for errors */
#define BLOCKS_PER_POLL		8
#define PACKET_BLOCKS_MAX	(SZ_4M / RDMT_BLOCK_SIZE)

struct rdmt_buffers rdmt_history __read_mostly;
struct rdmt_buffers rdmt_packet_buffers __read_mostly;
unsigned int rdmt_recorded_groups __read_mostly = RDMT_ALL_GROUPS;

/* The function that rdmt_recorder_poll_with() has set. */
static void (*poll)(bool packets) __read_mostly;

static int open_history(void)
{
	u32 blocks = rdmt_budget.buffer_kb / BLOCK_KB;
	u32 errors = max_t(u32, blocks / ERROR_SHARE, RDMT_BLOCKS_MIN);
	int err = rdmt_jobs_init();

	if (err)
		return err;
	/* The parameter shows the size that is really used. */
	rdmt_budget.buffer_kb = blocks * BLOCK_KB;
	err = open_buffers(&rdmt_history, blocks - errors, errors);
	if (err)
		rdmt_jobs_free();
	return err;
}

static void close_history(void)
{
	stop_waking();
	close_buffers(&rdmt_history);
	rdmt_jobs_free();
}

const struct rdmt_layer rdmt_recorder_layer = {
	.init = open_history,
	.exit = close_history,
	.memory = rdmt_jobs_memory,
};

void rdmt_recorder_poll_with(void (*function)(bool packets))
{
	poll = function;
}

int rdmt_recorder_open_packets(void)
{
	u32 blocks = min_t(u32, rdmt_history.routine_blocks, PACKET_BLOCKS_MAX);

	return open_buffers(&rdmt_packet_buffers, blocks, /* error_blocks= */ 0);
}

void rdmt_recorder_close_packets(void)
{
	close_buffers(&rdmt_packet_buffers);
}

u32 rdmt_unpadded_size(const void *data, u32 size)
{
	const u8 *bytes = data;
	u32 whole = round_down(size, sizeof(u64));

	while (size > whole && !bytes[size - 1])
		size--;
	if (size == whole)
		size = rdmt_unpadded_words(data, whole);
	while (size && !bytes[size - 1])
		size--;
	return size;
}

/*
 * Does the work that would cost too much for every record, when a ring has begun a new block. At
 * each quarter of the ring it wakes the readers, before they can be overtaken.
 */
void rdmt_recorder_new_block(const struct rdmt_buffers *buffers, const struct rdmt_ring *ring)
{
	if (ring->block % max(ring->blocks / 4, 1U) == 0)
		wake_now();
	if (ring->block % BLOCKS_PER_POLL == 0 && poll)
		poll(buffers == &rdmt_packet_buffers);
}

static void write_to_ring(const struct rdmt_buffers *buffers, const struct rdmt_record *record)
{
	const struct rdmatrace_header *written;
	struct rdmt_cpu_rings *rings;
	struct rdmt_ring *ring;
	unsigned long flags;

	local_irq_save(flags);
	rings = this_cpu_ptr(buffers->rings);
	if (record->error && !record->repeat && buffers->error_blocks)
		ring = &rings->errors;
	else
		ring = &rings->routine;
	if (likely(ring->base) || rdmt_buffers_init_cpu(buffers)) {
		written = rdmt_write_to(buffers, ring, record, record->conn);
		if (ring == &rings->errors)
			rdmt_jobs_copy(record, written);
	}
	local_irq_restore(flags);
}

/* True if the record is the move to RTR with which a direct end begins. */
static bool connects_directly(const struct rdmt_record *record)
{
	const struct rdmatrace_qp_modify *change = record->body;

	return record->conn->flags & RDMATRACE_CONN_DIRECT && record->type == RDMATRACE_QP_MODIFY &&
	       change->qp_state == RDMT_QP_STATE_RTR;
}

/*
 * True if the record gets the path of its owner's cgroup. Every error does. A path is long, so of
 * an end's routine records only one at its start does.
 */
static bool needs_cgroup(const struct rdmt_record *record)
{
	if (!record->conn || !record->conn->cgroup)
		return false;
	if (record->error || record->with_cgroup)
		return true;
	return le16_to_cpu(record->conn->step) == 1 || connects_directly(record);
}

/* Returns a copy of the record that has its cgroup's path, which is put into @path. */
static struct rdmt_record add_cgroup(const struct rdmt_record *record,
				     char path[RDMATRACE_CGROUP_LEN])
{
	struct rdmt_record copy = *record;

	if (record->conn && !record->cgroup) {
		copy.cgroup = path;
		copy.cgroup_len = rdmt_cgroup_lookup(path, record->conn);
	}
	return copy;
}

/* This is not inlined, so that other records do not pay for the path's space on the stack. */
static noinline void write_with_cgroup(const struct rdmt_buffers *buffers,
				       const struct rdmt_record *record)
{
	char path[RDMATRACE_CGROUP_LEN] __uninitialized;
	struct rdmt_record copy = add_cgroup(record, path);

	write_to_ring(buffers, &copy);
}

void rdmt_write(const struct rdmt_buffers *buffers, const struct rdmt_record *record)
{
	if (needs_cgroup(record))
		write_with_cgroup(buffers, record);
	else
		write_to_ring(buffers, record);
}

u32 rdmt_write_snapshot(void *to, const struct rdmt_record *record)
{
	char path[RDMATRACE_CGROUP_LEN];
	struct rdmt_record copy = add_cgroup(record, path);
	u32 conn_size = record->conn ? sizeof(*record->conn) : 0;
	u32 dev_size = record->dev ? rdmt_name_size(record->dev) : 0;
	u32 size = rdmt_record_size(&copy, conn_size, dev_size);
	const struct rdmt_slot slot = { .header = to };

	rdmt_fill(slot, &copy, size, conn_size, dev_size);
	slot.header->flags |= cpu_to_le16(RDMATRACE_SNAPSHOT);
	return size;
}

void rdmt_record_tracer(enum rdmatrace_tracer_event event, const char *target)
{
	struct rdmatrace_tracer body = {
		.event = cpu_to_le32(event),
		.groups = cpu_to_le32(READ_ONCE(rdmt_recorded_groups)),
	};
	struct rdmt_record record = { .type = RDMATRACE_TRACER_EVENT, RDMT_BODY(body) };

	strscpy(body.target, target, sizeof(body.target));
	rdmt_write(&rdmt_history, &record);
}

/* The `events` parameter */

#define SEPARATORS	", \t\n"

/*
 * True while a change can be applied and recorded. The parameter can also be written before the
 * module has started, and while it stops. The lock of the module's parameters guards this.
 */
static bool started;
static void (*on_change)(void);

void rdmt_groups_on_change(void (*function)(void))
{
	on_change = function;
}

static void set_started(bool value)
{
	kernel_param_lock(THIS_MODULE);
	started = value;
	/* The parameter may have been written while the other layers were starting. */
	if (value)
		on_change();
	kernel_param_unlock(THIS_MODULE);
}

static int start_groups(void)
{
	set_started(true);
	return 0;
}

static void stop_groups(void)
{
	set_started(false);
}

const struct rdmt_layer rdmt_events_param_layer = { .init = start_groups, .exit = stop_groups };

static int print_groups(char text[RDMT_GROUPS_TEXT_MAX], unsigned int groups)
{
	int group, len = 0;

	for (group = 0; group < RDMATRACE_GROUP_END; group++)
		if (groups & BIT(group))
			len += scnprintf(text + len, RDMT_GROUPS_TEXT_MAX - len, "%s%s",
					 len ? "," : "", rdmt_group_name(group));
	return len ?: scnprintf(text, RDMT_GROUPS_TEXT_MAX, "none");
}

int rdmt_groups_print(char text[RDMT_GROUPS_TEXT_MAX])
{
	return print_groups(text, READ_ONCE(rdmt_recorded_groups));
}

static bool is_word(const char *text, size_t len, const char *word)
{
	return len == strlen(word) && !strncasecmp(text, word, len);
}

/* Returns the bits of the groups that one word of the parameter names, or -EINVAL. */
static int parse_word(const char *text, size_t len)
{
	char valid[RDMT_GROUPS_TEXT_MAX];
	int group;

	for (group = 0; group < RDMATRACE_GROUP_END; group++)
		if (is_word(text, len, rdmt_group_name(group)))
			return BIT(group);
	if (is_word(text, len, "all"))
		return RDMT_ALL_GROUPS;
	if (is_word(text, len, "none"))
		return 0;

	print_groups(valid, RDMT_ALL_GROUPS);
	pr_err("events: no group is called \"%*pE\"; use all, none or some of %s\n",
	       (int)min_t(size_t, len, 32), text, valid);
	return -EINVAL;
}

static int set_events(const char *text, const struct kernel_param *param)
{
	unsigned int groups = 0;
	size_t len;
	int parsed;

	for (;; text += len) {
		text += strspn(text, SEPARATORS);
		len = strcspn(text, SEPARATORS);
		if (!len)
			break;
		parsed = parse_word(text, len);
		if (parsed < 0)
			return parsed;
		groups |= parsed;
	}

	if (groups == rdmt_recorded_groups)
		return 0;
	WRITE_ONCE(rdmt_recorded_groups, groups);
	if (started) {
		on_change();
		rdmt_record_tracer(RDMATRACE_TRACER_EVENTS_CHANGED, "");
	}
	return 0;
}

static int get_events(char *text, const struct kernel_param *param)
{
	int len = rdmt_groups_print(text);

	return len + sprintf(text + len, "\n");
}

static const struct kernel_param_ops events_ops = { .set = set_events, .get = get_events };

module_param_cb(events, &events_ops, NULL, 0644);
MODULE_PARM_DESC(events, "groups to record: all (default), none, or some of cma,cm,umad,qp,dev,sa,ipoib,verbs,cq");
