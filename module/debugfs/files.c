// SPDX-License-Identifier: GPL-2.0
/*
 * Creates the module's files in debugfs, and prints those that describe the module itself:
 * `status`, `namespaces` and `scan`.
 */
#include <linux/ktime.h>
#include <linux/module.h>
#include <linux/rtnetlink.h>
#include <linux/seq_file.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/string.h>
#include <linux/utsname.h>
#include <linux/uuid.h>
#include <net/net_namespace.h>
#include <net/netns/generic.h>

#include "attach/attach.h"
#include "base/base.h"
#include "cq/cq.h"
#include "debugfs/debugfs.h"
#include "format.h"
#include "probes/verbs/verbs.h"
#include "record/record.h"
#include "record/ring.h"

/* Identifies this load of the module, so that readers know which records share a clock and ids. */
static u8 load_id[16];

void rdmt_preamble_fill(struct rdmatrace_preamble *preamble)
{
	*preamble = (struct rdmatrace_preamble){
		.magic = RDMATRACE_MAGIC,
		.major = cpu_to_le16(RDMATRACE_FORMAT_MAJOR),
		.minor = cpu_to_le16(RDMATRACE_FORMAT_MINOR),
		.size = cpu_to_le32(sizeof(*preamble)),
	};
	memcpy(preamble->load_id, load_id, sizeof(load_id));
	strscpy(preamble->host, init_utsname()->nodename, sizeof(preamble->host));
	strscpy(preamble->kernel, init_utsname()->release, sizeof(preamble->kernel));
	strscpy(preamble->release, RDMT_VERSION, sizeof(preamble->release));
}

/*
 * The `namespaces` file. Records name a network namespace by its inode number, which the kernel
 * reuses. This file says since when each number has stood for its present namespace.
 */

/* The index of our data in each namespace, which is the time of its creation. */
static unsigned int pernet_id;

/* A namespace that is older than the module gets the time of our load, which no record precedes. */
static int note_creation(struct net *net)
{
	u64 *since_ns = net_generic(net, pernet_id);

	*since_ns = ktime_get_ns();
	return 0;
}

static struct pernet_operations pernet_ops = {
	.init = note_creation,
	.id = &pernet_id,
	.size = sizeof(u64),
};

static int namespaces_show(struct seq_file *file, void *unused)
{
	struct rdmatrace_preamble preamble;
	struct net *net;

	rdmt_preamble_fill(&preamble);
	seq_printf(file, "load: %16phN\n", preamble.load_id);
	down_read(&net_rwsem);
	for_each_net(net)
		seq_printf(file, "%u %llu\n", net->ns.inum, *(u64 *)net_generic(net, pernet_id));
	up_read(&net_rwsem);
	return 0;
}

static int watch_namespaces(void)
{
	int err = register_pernet_subsys(&pernet_ops);

	if (err)
		pr_err("cannot watch network namespaces: %pe\n", ERR_PTR(err));
	return err;
}

static void unwatch_namespaces(void)
{
	unregister_pernet_subsys(&pernet_ops);
}

static size_t namespaces_memory(void)
{
	struct net *net;
	size_t total = 0;

	rcu_read_lock();
	for_each_net_rcu(net)
		total += pernet_ops.size;
	rcu_read_unlock();
	return total;
}

const struct rdmt_layer rdmt_namespaces_layer = {
	.init = watch_namespaces,
	.exit = unwatch_namespaces,
	.memory = namespaces_memory,
};

/* The `status` file: what is traced, what is not, and what it costs. */

static int show_history(struct seq_file *file)
{
	char time[RDMT_TIME_MAX];
	struct rdmt_merge merge;
	int err = rdmt_stream_open_history(&merge);

	if (err)
		return err;
	seq_printf(file, "recorded: %llu\n", rdmt_buffers_count(&rdmt_history));
	seq_printf(file, RDMT_STATUS_MISSED ": %llu\n", rdmt_missed_total());
	seq_printf(file, RDMT_STATUS_OVERWRITTEN ": %llu\n", merge.overwritten);
	if (merge.overwritten)
		seq_printf(file, "complete_since: %.*s\n",
			   (int)rdmt_format_time(le64_to_cpu(merge.horizon.real_ns), time), time);
	else
		seq_puts(file, "complete_since: load\n");
	rdmt_merge_free(&merge);
	return 0;
}

static void show_memory(struct seq_file *file)
{
	size_t history = rdmt_buffers_memory(&rdmt_history);
	size_t packets = rdmt_buffers_memory(&rdmt_packet_buffers);
	size_t tables = rdmt_layers_memory();

	seq_printf(file, "memory_kb: %zu\n", (history + packets + tables) / 1024);
	seq_printf(file, "history_kb: %zu\n", history / 1024);
	seq_printf(file, "packets_kb: %zu\n", packets / 1024);
	seq_printf(file, "tables_kb: %zu\n", tables / 1024);
}

static int status_show(struct seq_file *file, void *unused)
{
	char groups[RDMT_GROUPS_TEXT_MAX];
	int err;

	rdmt_groups_print(groups);
	seq_printf(file, "version: %s\n", RDMT_VERSION);
	seq_printf(file, RDMT_STATUS_FORMAT ": %d.%d\n", RDMATRACE_FORMAT_MAJOR,
		   RDMATRACE_FORMAT_MINOR);
	seq_printf(file, "built_for: %s RDMA stack\n",
		   RDMT_VENDOR_STACK ? "a vendor's" : "the kernel's");
	seq_printf(file, RDMT_STATUS_EVENTS ": %s\n", groups);
	err = show_history(file);
	if (err)
		return err;

	mutex_lock(&rdmt_probes_lock);
	seq_printf(file, "packets_recorded: %llu\n", rdmt_buffers_count(&rdmt_packet_buffers));
	show_memory(file);
	rdmt_layers_show(file);
	mutex_unlock(&rdmt_probes_lock);
	return 0;
}

/*
 * The `scan` file. A reader that follows the events reads it, to date the failures of processes and
 * to see whose queues move. A process can have thousands of CQs, so they are summed up in slots.
 * Processes that compete for a slot get several lines, of which the latest time counts.
 */
#define SCAN_SLOTS	256

struct scan_summary {
	struct rdmt_cq_visitor visitor;
	struct seq_file *file;
	struct scan_slot {
		u64 still_ns;
		u32 pid;
	} slots[SCAN_SLOTS];
};

static void show_slot(struct seq_file *file, const struct scan_slot *slot)
{
	if (slot->pid)
		seq_printf(file, "process %u: %llu\n", slot->pid, slot->still_ns);
}

static void add_to_summary(struct rdmt_cq_visitor *visitor, u32 pid, u64 still_ns)
{
	struct scan_summary *summary = container_of(visitor, struct scan_summary, visitor);
	struct scan_slot *slot = &summary->slots[pid % SCAN_SLOTS];

	if (slot->pid != pid) {
		show_slot(summary->file, slot);
		*slot = (struct scan_slot){ .pid = pid };
	}
	slot->still_ns = max(slot->still_ns, still_ns);
}

static int scan_show(struct seq_file *file, void *unused)
{
	struct scan_summary *summary = kzalloc(sizeof(*summary), GFP_KERNEL);
	u32 count, i;

	if (!summary)
		return -ENOMEM;
	summary->visitor.visit = add_to_summary;
	summary->file = file;
	count = rdmt_qp_scan_all(&summary->visitor);
	for (i = 0; i < SCAN_SLOTS; i++)
		show_slot(file, &summary->slots[i]);
	seq_printf(file, "scanned: %u\n", count);
	kfree(summary);
	return 0;
}

/* Creating the files */

/* Opens one of the files above. The inode's private data is the function that prints it. */
static int open_text(struct inode *inode, struct file *file)
{
	if (!rdmt_file_may_open(inode))
		return -EACCES;
	/* If the text does not fit, seq_file starts over, which for `scan` is another scan. */
	return single_open_size(file, inode->i_private, NULL, SZ_32K);
}

static const struct file_operations text_fops = {
	.owner = THIS_MODULE,
	.open = open_text,
	.release = single_release,
	.read = seq_read,
	.llseek = seq_lseek,
};

static int fill_directory(struct dentry *dir)
{
	struct dentry *raw = rdmt_subdirectory_create("raw");
	int err;

	if (IS_ERR(raw))
		return PTR_ERR(raw);
	err = rdmt_file_create("status", dir, status_show, &text_fops);
	if (err)
		return err;
	err = rdmt_streams_create(dir, raw);
	if (err)
		return err;
	err = rdmt_snapshots_create(dir, raw);
	if (err)
		return err;
	return rdmt_file_create("namespaces", dir, namespaces_show, &text_fops) ?:
	       rdmt_file_create("scan", dir, scan_show, &text_fops);
}

static int create_files(void)
{
	int err;

	generate_random_uuid(load_id);
	err = fill_directory(rdmt_directory);
	if (err) {
		pr_err("cannot create the files in debugfs: %pe\n", ERR_PTR(err));
		rdmt_directory_empty();
	}
	return err;
}

const struct rdmt_layer rdmt_files_layer = { .init = create_files, .exit = rdmt_directory_empty };
