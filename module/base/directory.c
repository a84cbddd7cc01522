// SPDX-License-Identifier: GPL-2.0
/*
 * Our directory in debugfs, and the check of who may open its files.
 *
 * Under lockdown, RHEL opens only debugfs files whose mode is exactly 0444, so the files' modes
 * cannot keep other users out. The directory's mode does that, and so does a check at each open.
 */
#include <linux/capability.h>
#include <linux/cred.h>
#include <linux/debugfs.h>

#include "base/base.h"

#define ENTRIES_MAX	24

struct dentry *rdmt_directory;

/* The files and subdirectories that we have created, oldest first. */
static struct dentry *entries[ENTRIES_MAX];
static size_t entry_count;

/* Turns NULL into an error pointer, because that is how RHEL 8's debugfs fails. */
static struct dentry *or_error(struct dentry *entry)
{
	return entry ?: ERR_PTR(-ENOMEM);
}

/* Adds a new file or directory to those that are removed later. Passes an error on. */
static struct dentry *add_entry(struct dentry *entry)
{
	if (IS_ERR_OR_NULL(entry))
		return or_error(entry);
	if (WARN_ON(entry_count == ENTRIES_MAX)) {
		debugfs_remove(entry);
		return ERR_PTR(-ENOSPC);
	}
	entries[entry_count++] = entry;
	return entry;
}

struct dentry *rdmt_subdirectory_create(const char *name)
{
	return add_entry(debugfs_create_dir(name, rdmt_directory));
}

int rdmt_file_create(const char *name, struct dentry *dir, const void *data,
		     const struct file_operations *fops)
{
	return PTR_ERR_OR_ZERO(add_entry(debugfs_create_file(name, 0444, dir, (void *)data, fops)));
}

/*
 * Decides as the mode 0400 would. The file's owner needs no capability, which matters because our
 * service runs without any.
 */
bool rdmt_file_may_open(const struct inode *inode)
{
	return uid_eq(current_fsuid(), inode->i_uid) || capable(CAP_DAC_READ_SEARCH) ||
	       capable(CAP_DAC_OVERRIDE);
}

/* The newest entry goes first, because RHEL 8's debugfs_remove() leaves a directory with files. */
void rdmt_directory_empty(void)
{
	while (entry_count)
		debugfs_remove(entries[--entry_count]);
}

static int create_directory(void)
{
	rdmt_directory = or_error(debugfs_create_dir(KBUILD_MODNAME, NULL));
	if (IS_ERR(rdmt_directory)) {
		pr_err("cannot create the files in debugfs: %pe\n", rdmt_directory);
		return PTR_ERR(rdmt_directory);
	}
	d_inode(rdmt_directory)->i_mode = S_IFDIR | 0700;
	return 0;
}

static void remove_directory(void)
{
	debugfs_remove(rdmt_directory);
}

const struct rdmt_layer rdmt_directory_layer = {
	.init = create_directory,
	.exit = remove_directory,
};
