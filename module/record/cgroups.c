// SPDX-License-Identifier: GPL-2.0
/*
 * Finds the cgroup of a task, and its path. An end keeps only a number, which no two cgroups ever
 * share, and a small cache has the paths.
 *
 * cgroup_path() takes a lock that the probed code may hold, and that sleeps on PREEMPT_RT. So we
 * put the path together from the cgroup's ancestors, without any lock of the cgroup core. A task
 * other than the current one may be exiting, so it is read with rdmt_peek().
 */
#include <linux/cgroup.h>
#include <linux/pid.h>
#include <linux/pid_namespace.h>

#include "base/base.h"
#include "format.h"
#include "record/record.h"

#define PATHS		224
#define LEVELS_KEPT	24	/* a deeper path is cut off after this many levels */
#define LEVELS_MAX	64	/* bounds the walk, since a cgroup's owner can nest more in it */

struct cached_cgroup {
	struct rdmt_cgroup_key key;
	struct rdmt_cgroup_path path;
};

/* Maps a cgroup's number to its struct cached_cgroup. */
static struct rdmt_cache paths;

static const void *key_of(u32 number)
{
	return (const void *)(unsigned long)number;
}

#ifdef CONFIG_CGROUPS

/*
 * One of a task's cgroups. Those of the current task cannot go while RCU is held, so they are read
 * directly. That saves an eighth of the cost of recording a QP.
 */
struct task_cgroup {
	const struct cgroup *cgroup;
	int level;		/* its depth below the top of its hierarchy */
	bool of_current;	/* the task is the current one */
};

static void take_if_deeper(struct task_cgroup *deepest, const struct cgroup *cgroup)
{
	int level;

	if (rdmt_peek_unless(deepest->of_current, &level, &cgroup->level) &&
	    level >= deepest->level) {
		deepest->cgroup = cgroup;
		deepest->level = level;
	}
}

/* Takes the task's cgroup for this v1 controller, if that is at least as deep as @deepest. */
static __maybe_unused void check_controller(struct task_cgroup *deepest, const struct css_set *set,
					    enum cgroup_subsys_id controller)
{
	const struct cgroup_subsys_state *state, *parent;
	const struct cgroup *cgroup;

	if (!rdmt_peek_unless(deepest->of_current, &state, &set->subsys[controller]) || !state)
		return;
	/* The top of a hierarchy is never the deepest, and older kernels free it without RCU. */
	if (!rdmt_peek_unless(deepest->of_current, &parent, &state->parent) || !parent)
		return;
	if (rdmt_peek_unless(deepest->of_current, &cgroup, &state->cgroup))
		take_if_deeper(deepest, cgroup);
}

#define CHECK_V1(deepest, set, name) do {						\
	if (!cgroup_subsys_on_dfl(name##_cgrp_subsys))					\
		check_controller(deepest, set, name##_cgrp_id);			\
} while (0)

/*
 * Returns the cgroup that names the task's job. On cgroup v1 a task has one in each hierarchy. A
 * batch scheduler uses only some hierarchies, and in the others leaves the task with its daemon,
 * which is higher up. So the deepest cgroup is the job's.
 */
static struct task_cgroup deepest_cgroup_of(const struct task_struct *task)
{
	struct task_cgroup deepest = { .of_current = task == current };
	const struct cgroup *unified;
	const struct css_set *set;

	if (deepest.of_current)
		set = rcu_dereference(task->cgroups);
	else if (!rdmt_peek(&set, &task->cgroups))
		return deepest;
	if (!rdmt_peek_unless(deepest.of_current, &unified, &set->dfl_cgrp))
		return deepest;
	take_if_deeper(&deepest, unified);
#ifdef CONFIG_CGROUP_CPUACCT
	CHECK_V1(&deepest, set, cpuacct);
#endif
#ifdef CONFIG_CPUSETS
	CHECK_V1(&deepest, set, cpuset);
#endif
#ifdef CONFIG_MEMCG
	CHECK_V1(&deepest, set, memory);
#endif
#ifdef CONFIG_CGROUP_FREEZER
	CHECK_V1(&deepest, set, freezer);
#endif
	return deepest;
}

/*
 * Copies the cgroup's own name. One that fills the array gets no NUL, but is too long for a path
 * anyway. On cgroup v1 a rename frees the old name at once, so this fails unless the name is still
 * the same afterwards.
 */
static bool read_name(char name[RDMATRACE_CGROUP_LEN], size_t *len, const struct cgroup *cgroup)
{
	const struct kernfs_node *node;
	const char *text, *again;

	if (!rdmt_peek(&node, &cgroup->kn) || !rdmt_peek(&text, &node->name))
		return false;
	for (*len = 0; *len < RDMATRACE_CGROUP_LEN; ++*len) {
		if (!rdmt_peek(&name[*len], &text[*len]))
			return false;
		if (!name[*len])
			break;
	}
	/* Read the name before we read its address again. A rename's lock orders its side. */
	smp_rmb();
	return rdmt_peek(&again, &node->name) && again == text;
}

/*
 * Appends the cgroup's name to the path, and clears @more if it is full.
 * Fails if the name cannot be read.
 */
static noinline bool append_name(struct rdmt_cgroup_path *path, bool *more,
				 const struct cgroup *cgroup)
{
	char name[RDMATRACE_CGROUP_LEN];
	size_t len;

	if (!read_name(name, &len, cgroup))
		return false;
	*more = rdmt_cgroup_path_add(path, name, len);
	return true;
}

/* Puts the cgroup's path together and caches it. Returns false if an ancestor cannot be read. */
static noinline bool cache_path(u32 number, struct task_cgroup found)
{
	const struct cgroup *from_top[LEVELS_KEPT], *cgroup = found.cgroup;
	struct cached_cgroup cached = { .path.text = "/" };
	struct rdmt_cgroup_path *path = &cached.path;
	const struct cgroup_subsys_state *parent;
	bool more = true;
	int level;

	for (level = found.level; level--; cgroup = container_of(parent, struct cgroup, self)) {
		if (level < LEVELS_KEPT)
			from_top[level] = cgroup;
		if (!rdmt_peek(&parent, &cgroup->self.parent))
			return false;
	}
	for (level = 0; more && level < min(found.level, LEVELS_KEPT); level++)
		if (!append_name(path, &more, from_top[level]))
			return false;
	if (more && level < found.level)
		rdmt_cgroup_path_cut(path);
	cached.key = rdmt_cgroup_key_of(path->text, strlen(path->text));
	rdmt_cache_put(&paths, key_of(number), &cached);
	return true;
}

/*
 * Returns our number for the cgroup, or 0 if it cannot be read. It is the kernel's serial number,
 * which is never reused, plus 1. The tops of all hierarchies share a number, as they share the path
 * "/". Should serial numbers outgrow 32 bits, new cgroups stay unknown.
 */
static u32 number_of(struct task_cgroup found)
{
	u64 serial;

	if (!found.cgroup || found.level > LEVELS_MAX)
		return 0;
	if (!rdmt_peek_unless(found.of_current, &serial, &found.cgroup->self.serial_nr))
		return 0;
	return serial < U32_MAX ? serial + 1 : 0;
}

u32 rdmt_cgroup_remember(const struct task_struct *task)
{
	struct task_cgroup found;
	u32 number;

	rcu_read_lock();
	found = deepest_cgroup_of(task);
	number = number_of(found);
	if (number && !rdmt_cache_has(&paths, key_of(number)) && !cache_path(number, found))
		number = 0;
	rcu_read_unlock();
	return number;
}

#else

u32 rdmt_cgroup_remember(const struct task_struct *task)
{
	return 0;
}

#endif

/*
 * Caches the path of a process's cgroup again, since an end can outlast its path's time in the
 * cache. If the process has moved, or its pid is another's by now, the path is cached under another
 * number, and the end's stays unknown.
 */
static void remember_again(pid_t pid)
{
	const struct task_struct *task;

	rcu_read_lock();
	task = pid_task(find_pid_ns(pid, &init_pid_ns), PIDTYPE_PID);
	if (task)
		rdmt_cgroup_remember(task);
	rcu_read_unlock();
}

/* Copies a part of what is cached for the cgroup of the end's owner. */
static bool look_up(void *to, u32 offset, u32 size, const struct rdmatrace_conn *conn)
{
	const void *key = key_of(le32_to_cpu(conn->cgroup));

	if (!key)
		return false;
	if (rdmt_cache_get_part(&paths, key, to, offset, size))
		return true;
	remember_again(le32_to_cpu(conn->pid));
	return rdmt_cache_get_part(&paths, key, to, offset, size);
}

u32 rdmt_cgroup_lookup(char path[RDMATRACE_CGROUP_LEN], const struct rdmatrace_conn *conn)
{
	if (!look_up(path, offsetof(struct cached_cgroup, path.text), RDMATRACE_CGROUP_LEN, conn))
		return 0;
	return strnlen(path, RDMATRACE_CGROUP_LEN);
}

struct rdmt_cgroup_key rdmt_cgroup_key_lookup(const struct rdmatrace_conn *conn)
{
	struct rdmt_cgroup_key key;

	if (!look_up(&key, offsetof(struct cached_cgroup, key), sizeof(key), conn))
		return (struct rdmt_cgroup_key){};
	return key;
}

const struct rdmt_layer rdmt_cgroups_layer = {
	RDMT_CACHE(paths, PATHS, sizeof(struct cached_cgroup)),
};
