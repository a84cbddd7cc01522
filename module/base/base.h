/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A layer is one part of the module that has probes, holds memory or must be
 * started. main.c lists all layers. Code that has to visit every part, such as
 * attaching or the `status` file, walks that list, and so need not name any.
 */
#ifndef RDMT_BASE_H
#define RDMT_BASE_H

#include <linux/kernel.h>
#include <linux/string.h>
#include <linux/types.h>
#include <linux/uaccess.h>

struct dentry;
struct file_operations;
struct inode;
struct module;
struct rdmt_cache;
struct rdmt_probe;
struct seq_file;

/* The parts of the `status` file, in their order. */
enum rdmt_status_part {
	RDMT_SHOW_COUNTERS,	/* "key: number" */
	RDMT_SHOW_OBJECTS,	/* a line for each probe, interface or QP */
	RDMT_SHOW_UNSEEN,	/* "unseen: ...", for what cannot be traced on this machine */
	RDMT_SHOW_END
};

/* Every member is optional. */
struct rdmt_layer {
	struct rdmt_probe *probes;
	size_t probe_count;

	/* A cache that exists from before init() until after exit(). Set it with RDMT_CACHE(). */
	struct rdmt_cache *cache;
	u32 cache_capacity;
	u32 cache_value_size;

	/* An init that fails must have undone its work; its exit is not called. */
	int (*init)(void);
	void (*exit)(void);

	/* This and `show` are called under rdmt_probes_lock. */
	size_t (*memory)(void);

	void (*show[RDMT_SHOW_END])(struct seq_file *file);

	/* Any module, not only one that we probe, is about to be unloaded. */
	void (*module_going)(const struct module *module);
};

#define RDMT_PROBES(...)	.probes = (__VA_ARGS__), .probe_count = ARRAY_SIZE(__VA_ARGS__)
#define RDMT_CACHE(name, capacity, value_size) \
	.cache = &(name), .cache_capacity = (capacity), .cache_value_size = (value_size)

/* Ends with NULL. main.c sets it before anything else runs. */
extern const struct rdmt_layer *const *rdmt_layers;

/* Starts the layers in their order. If one fails, those before it are stopped again. */
int rdmt_layers_start(void);
/* Stops them in the reverse order. */
void rdmt_layers_stop(void);

size_t rdmt_layers_memory(void);
void rdmt_layers_show(struct seq_file *file);
void rdmt_layers_module_going(const struct module *module);

/* How much memory the module takes: the parameters that say so, and their defaults. */

struct rdmt_budget {
	unsigned int buffer_kb;		/* for each CPU */
	unsigned int max_ids;
	unsigned int max_qps;
};

/* What the defaults depend on. */
struct rdmt_costs {
	u64 ram;
	unsigned int cpus;
	size_t per_id;			/* bytes for an entry of the table of connections */
	size_t per_qp;			/* and of that of QPs */
	size_t probes;			/* bytes for all probes together */
};

/* Valid once rdmt_budget_init() has succeeded. */
extern struct rdmt_budget rdmt_budget;

/* Gives the parameters that were not set their defaults, and checks the others. */
int rdmt_budget_init(const struct rdmt_costs *costs);
/* True if so much memory can be spared. If not, it logs which parameter to lower. */
bool rdmt_budget_allows(size_t size, const char *parameter);

/*
 * A fixed-size cache from a kernel object's address to a few bytes about it. One probe
 * puts in what it can see, for a later probe that gets only the address. When the cache
 * is full it forgets older values, and records then lack what they would have said.
 */

struct rdmt_cache {
	struct rdmt_cache_set *sets;
	void *values;
	u32 bits;
	u32 value_size;
};

int rdmt_cache_init(struct rdmt_cache *cache, u32 capacity, u32 value_size);
void rdmt_cache_free(struct rdmt_cache *cache);
u32 rdmt_cache_capacity(const struct rdmt_cache *cache);
size_t rdmt_cache_memory(const struct rdmt_cache *cache);

void rdmt_cache_put(const struct rdmt_cache *cache, const void *object, const void *value);
bool rdmt_cache_get(const struct rdmt_cache *cache, const void *object, void *value);
bool rdmt_cache_has(const struct rdmt_cache *cache, const void *object);
bool rdmt_cache_get_slot(const struct rdmt_cache *cache, u32 slot, void *value);
void rdmt_cache_forget(const struct rdmt_cache *cache, const void *object);

/* Our directory in debugfs. It is older than the buffers, and outlasts the files in it. */

extern const struct rdmt_layer rdmt_directory_layer;
extern struct dentry *rdmt_directory;

/* Returns an error pointer if it fails. */
struct dentry *rdmt_subdirectory_create(const char *name);
/* The file's open() must ask rdmt_file_may_open() first. */
int rdmt_file_create(const char *name, struct dentry *dir, const void *data,
		     const struct file_operations *fops);
bool rdmt_file_may_open(const struct inode *inode);
/* Removes all that the functions above have made. */
void rdmt_directory_empty(void);

/*
 * Copies sizeof(*to) bytes from an address that the kernel has not promised to be valid.
 * Is true if that worked. What was read may still be garbage, so check it before use.
 */
#define rdmt_peek(to, from)	({					\
	__auto_type __to = (to);					\
	!copy_from_kernel_nofault(__to, from, sizeof(*__to));		\
})

/* The same, but without that care if the caller knows the address to be @valid. */
#define rdmt_peek_unless(valid, to, from)	({					\
	__auto_type __copy = (to);							\
	const void *__from = (from);							\
	(valid) ? !!memcpy(__copy, __from, sizeof(*__copy)) : rdmt_peek(__copy, __from);	\
})

#endif
