// SPDX-License-Identifier: GPL-2.0
/* The `status` file: what is traced, what is not, and what it costs. */
#include <linux/module.h>
#include <linux/seq_file.h>

#include "attach/missed.h"
#include "attach/target.h"
#include "base/directory.h"
#include "debugfs/status.h"
#include "debugfs/stream.h"
#include "format.h"
#include "record/groups.h"
#include "record/merge.h"
#include "record/recorder.h"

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

static int open_status(struct inode *inode, struct file *file)
{
	return rdmt_file_may_open(inode) ? single_open(file, status_show, NULL) : -EACCES;
}

static const struct file_operations status_fops = {
	.owner = THIS_MODULE,
	.open = open_status,
	.release = single_release,
	.read = seq_read,
	.llseek = seq_lseek,
};

int rdmt_status_create(struct dentry *dir)
{
	return rdmt_file_create("status", dir, NULL, &status_fops);
}
