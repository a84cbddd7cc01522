// SPDX-License-Identifier: GPL-2.0
/*
 * The `snapshot` files, which list the ends that are open now and the counts of storms, as text or
 * as records.
 *
 * Each record is made when the reader comes to it. So a snapshot of any size takes the memory of
 * one record, and locks one entry at a time. Position 0 in the file is the preamble. The further
 * positions stand for the entries of the table of connections, then of QPs, then of storms.
 */
#include <linux/module.h>
#include <linux/seq_file.h>

#include "base/base.h"
#include "conn/conn.h"
#include "debugfs/debugfs.h"
#include "format.h"
#include "probes/cma/cma.h"
#include "probes/verbs/verbs.h"
#include "record/record.h"

#define ID_ENTRIES	rdmt_entries_for(rdmt_budget.max_ids)
#define QP_ENTRIES	rdmt_entries_for(rdmt_budget.max_qps)

/* The work space of one open file. */
struct snapshot {
	bool binary;
	union {
		struct rdmatrace_preamble preamble;
		u64 record[RDMATRACE_RECORD_MAX / sizeof(u64)];
	};
	char line[RDMT_LINE_MAX];
};

/*
 * Copies the name of the end's device, and returns false if that is not known. The entry must be
 * locked, which keeps its id alive, unless a faulty consumer has used the id after destroying it.
 * The id can also lose its device meanwhile.
 */
static bool read_device_name(char (*name)[RDMATRACE_DEV_LEN], const struct rdmt_conn *conn)
{
	const struct ib_device *device;

	if (!conn->id)
		return rdmt_device_name_lookup(rdmt_conn_device(conn), *name);
	if (!rdmt_cma_may_read_ids())
		return false;
	return rdmt_peek(&device, &conn->id->device) && device && rdmt_peek(name, &device->name);
}

/*
 * Makes the record for entry @nr of the table of connections. Returns its size, or 0 if that entry
 * holds no open end.
 */
static u32 describe_cm_end(void *to, u32 nr)
{
	struct rdmatrace_open body = { .source = RDMATRACE_OPEN_FROM_TABLE };
	struct rdmt_record record = { .type = RDMATRACE_CONN_OPEN, RDMT_BODY(body) };
	struct rdmt_conn *conn = rdmt_conn_lock_if_open(nr);
	char dev[RDMATRACE_DEV_LEN];
	u32 size;

	if (!conn)
		return 0;
	body.backlog = cpu_to_le32(conn->state.backlog);
	record.conn = &conn->state.info;
	record.dev = read_device_name(&dev, conn) ? dev : NULL;
	record.port = conn->port;
	size = rdmt_write_snapshot(to, &record);
	rdmt_conn_unlock(conn);
	return size;
}

/* Returns entry @nr as rdmt_qp_entry_lock_if_open() does, just after a scan of its QP's CQs. */
static struct rdmt_qp *lock_scanned(u32 nr)
{
	struct rdmt_qp *entry = rdmt_qp_entry_lock_if_open(nr);
	const struct device *adapter = entry ? entry->origin.adapter : NULL;
	u32 qpn;

	if (!adapter)
		return entry;
	qpn = le32_to_cpu(entry->conn.state.info.qpn);
	rdmt_qp_entry_unlock(entry);
	rdmt_qp_scan_number(adapter, qpn);
	return rdmt_qp_entry_lock_if_open(nr);
}

/* Like describe_cm_end(), for the table of QPs. */
static u32 describe_direct_end(void *to, u32 nr)
{
	struct rdmatrace_open body = { .source = RDMATRACE_OPEN_FROM_TABLE };
	struct rdmt_record record = { .type = RDMATRACE_CONN_OPEN, RDMT_BODY(body) };
	struct rdmt_qp *entry = lock_scanned(nr);
	char dev[RDMATRACE_DEV_LEN];
	u32 size;

	if (!entry)
		return 0;
	record.conn = &entry->conn.state.info;
	record.dev = rdmt_device_name_lookup(entry->conn.device, dev);
	record.port = entry->conn.port;
	record.data = &entry->life.path;
	record.data_size = sizeof(entry->life.path);
	size = rdmt_write_snapshot(to, &record);
	rdmt_qp_entry_unlock(entry);
	return size;
}

static u32 describe(void *to, u32 nr)
{
	if (nr < ID_ENTRIES)
		return describe_cm_end(to, nr);
	nr -= ID_ENTRIES;
	if (nr < QP_ENTRIES)
		return describe_direct_end(to, nr);
	return rdmt_storms_describe(to, nr - QP_ENTRIES);
}

static int show_position(struct seq_file *file, void *position)
{
	struct snapshot *snapshot = file->private;
	loff_t pos = *(loff_t *)position;
	struct rdmt_event event;
	u32 size;

	if (!pos) {
		rdmt_preamble_fill(&snapshot->preamble);
		size = snapshot->binary ? sizeof(snapshot->preamble) : 0;
	} else {
		size = describe(snapshot->record, pos - 1);
	}
	if (!size)
		return 0;

	if (snapshot->binary)
		seq_write(file, snapshot->record, size);
	else if (!WARN_ON_ONCE(rdmt_event_parse(&event, snapshot->record, size, NULL) !=
			       RDMT_PARSED))
		seq_write(file, snapshot->line, rdmt_format_line(&event, snapshot->line));
	return 0;
}

static void *start_at(struct seq_file *file, loff_t *pos)
{
	return *pos <= ID_ENTRIES + QP_ENTRIES + RDMT_STORM_ENTRIES ? pos : NULL;
}

static void *next_position(struct seq_file *file, void *position, loff_t *pos)
{
	cond_resched();
	++*pos;
	return start_at(file, pos);
}

static void stop(struct seq_file *file, void *position)
{
}

static const struct seq_operations snapshot_ops = {
	.start = start_at,
	.next = next_position,
	.stop = stop,
	.show = show_position,
};

static int open_snapshot(struct inode *inode, struct file *file)
{
	struct snapshot *snapshot;

	if (!rdmt_file_may_open(inode))
		return -EACCES;
	snapshot = __seq_open_private(file, &snapshot_ops, sizeof(*snapshot));
	if (!snapshot)
		return -ENOMEM;
	snapshot->binary = *(const bool *)inode->i_private;
	/* No two reads give the same bytes, so seeking back would make no sense. */
	return nonseekable_open(inode, file);
}

static const struct file_operations snapshot_fops = {
	.owner = THIS_MODULE,
	.open = open_snapshot,
	.release = seq_release_private,
	.read = seq_read,
};

static int create(struct dentry *dir, const bool *binary)
{
	return rdmt_file_create("snapshot", dir, binary, &snapshot_fops);
}

int rdmt_snapshots_create(struct dentry *dir, struct dentry *raw)
{
	static const bool binary[] = { false, true };

	return create(dir, &binary[false]) ?: create(raw, &binary[true]);
}
