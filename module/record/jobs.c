// SPDX-License-Identifier: GPL-2.0
/*
 * Keeps a copy of each job's first errors, in memory that is the job's own. The error rings belong
 * to CPUs, so any job can overwrite all that is in them. A reader of the history then gets the copy
 * in the record's place.
 *
 * Here a job is what a cgroup's path names, or else the tasks of one uid in one cgroup. A kernel
 * consumer is a user, with a job for each peer. So is the set of peers whose requests reached no
 * consumer.
 */
#include <linux/mm.h>
#include <linux/processor.h>
#include <linux/random.h>
#include <linux/slab.h>
#include <linux/sort.h>
#include <linux/spinlock.h>

#include "format.h"
#include "record/record.h"

/* A user with this many jobs replaces the oldest of its own, and so erases no further ones. */
#define JOBS_PER_USER	(RDMT_JOBS / 4)
/* The least time between two starts of a job's LATER half, and that a peer keeps its entry. */
#define RESTART_NS	(3600ULL * NSEC_PER_SEC)

/* The halves of a job's memory. In each, the records lie one after another. */
enum half {
	FIRST,	/* its first errors that are not minor; they stay as long as the job does */
	LATER,	/* all others; it starts again when it is full, so that a daemon gets new room */
	HALVES
};

/* An entry that is all zeros is free. The key and last_ns are also read without the lock. */
struct job {
	struct rdmt_job_key key;
	u64 last_ns;		/* the time of its latest copy */
	u64 later_since_ns;
	raw_spinlock_t lock;
	u16 used[HALVES];	/* bytes */
};

siphash_key_t rdmt_hash_key __read_mostly;
static struct job *jobs __read_mostly;
static void *memory __read_mostly;

/* Whose error it is */

static u64 hash_bytes(const void *bytes, size_t size)
{
	return siphash(bytes, size, &rdmt_hash_key);
}

static u64 hash_pair(u64 first, u64 second)
{
	return siphash_2u64(first, second, &rdmt_hash_key);
}

/* All of the path above a job's id counts, so that nobody can give a cgroup another job's key. */
struct rdmt_cgroup_key rdmt_cgroup_key_of(const char *path, u32 len)
{
	size_t job_len, user_len;

	if (!len)
		return (struct rdmt_cgroup_key){};
	job_len = rdmt_job_prefix_len(path, len);
	user_len = rdmt_user_prefix_len(path, len);
	return (struct rdmt_cgroup_key){
		.name = hash_bytes(path, job_len ?: len),
		.user = user_len ? hash_bytes(path, user_len) : 0,
		.is_job = job_len,
	};
}

static struct rdmt_job_key kernel_job_key(const struct rdmatrace_conn *conn)
{
	u64 consumer = hash_bytes(conn->owner, strnlen(conn->owner, sizeof(conn->owner)));
	u64 user = hash_pair(consumer, !conn->dst_family);

	return (struct rdmt_job_key){
		.job = hash_pair(user, hash_bytes(conn->dst, sizeof(conn->dst))),
		.user = user,
	};
}

/*
 * A user's slice counts rather than the uid, since rootless containers have many uids. Root's jobs
 * and its other cgroups count as two users, since root may own all pods and all services. Records
 * without an end have a job for each type, so that stray messages leave room for a port's events.
 */
struct rdmt_job_key rdmt_job_key_of(const struct rdmt_record *record, struct rdmt_cgroup_key cgroup)
{
	const struct rdmatrace_conn *conn = record->conn;
	bool is_root;
	u64 user;

	if (!conn)
		return (struct rdmt_job_key){ hash_pair(~0ULL, record->type), hash_pair(~0ULL, 0) };
	if (!conn->pid)
		return kernel_job_key(conn);
	is_root = !cgroup.user && le32_to_cpu(conn->uid_plus_one) <= 1;
	user = hash_pair(cgroup.user ?: le32_to_cpu(conn->uid_plus_one), is_root && cgroup.is_job);
	return (struct rdmt_job_key){
		.job = cgroup.is_job ? cgroup.name : hash_pair(user, cgroup.name),
		.user = user,
	};
}

bool rdmt_error_is_minor(const struct rdmt_record *record)
{
	const struct rdmatrace_conn *conn = record->conn;

	if (record->type == RDMATRACE_VERBS_CALL)
		return true;
	return conn && conn->serial &&
	       !(le32_to_cpu(conn->milestones) & (RDMATRACE_FAILED | RDMATRACE_DID_DESTROY));
}

/* Making copies */

static u32 half_size(void)
{
	return rdmt_budget.job_size / HALVES;
}

static void *start_of(const struct job *job, enum half half)
{
	return memory + ((job - jobs) * HALVES + half) * half_size();
}

/*
 * Returns the job's entry, or else the one that it would replace, and in @last_ns what that was
 * then. The search takes no lock.
 */
static struct job *find_job(struct rdmt_job_key key, u64 *last_ns)
{
	u64 oldest_ns = ~0ULL, own_ns = ~0ULL, ns;
	struct job *job, *oldest = jobs, *own = jobs;
	u32 owned = 0;

	*last_ns = ~0ULL;
	for (job = jobs; job < jobs + RDMT_JOBS; job++) {
		if (READ_ONCE(job->key.job) == key.job)
			return job;
		ns = READ_ONCE(job->last_ns);
		if (ns < oldest_ns) {
			oldest = job;
			oldest_ns = ns;
		}
		if (READ_ONCE(job->key.user) != key.user)
			continue;
		owned++;
		if (ns < own_ns) {
			own = job;
			own_ns = ns;
		}
	}
	*last_ns = owned < JOBS_PER_USER ? oldest_ns : own_ns;
	return owned < JOBS_PER_USER ? oldest : own;
}

static bool append(struct job *job, enum half half, const struct rdmatrace_header *written)
{
	u32 size = le16_to_cpu(written->size);

	if (job->used[half] + size > half_size())
		return false;
	memcpy(start_of(job, half) + job->used[half], written, size);
	job->used[half] += size;
	WRITE_ONCE(job->last_ns, le64_to_cpu(written->mono_ns));
	return true;
}

/* True for a retry that has succeeded. Without it, the failed call's copy would be untrue. */
static bool cancels_failure(const struct rdmt_record *record)
{
	const struct rdmatrace_verbs_call *call = record->body;

	return record->type == RDMATRACE_VERBS_CALL && !call->ret;
}

/* Removes the copies of the calls that @retry takes back. They are minor, and so in LATER. */
static void remove_failures(struct job *job, const struct rdmatrace_verbs_call *retry)
{
	void *at = start_of(job, LATER), *end = at + job->used[LATER], *to = at;
	u32 size;

	for (; at < end; at += size) {
		const struct rdmatrace_header *copy = at;
		const struct rdmatrace_verbs_call *call = at + sizeof(*copy) + copy->conn_size;

		size = le16_to_cpu(copy->size);
		if (le16_to_cpu(copy->type) != RDMATRACE_VERBS_CALL ||
		    call->thread != retry->thread || call->call != retry->call)
			to = memmove(to, at, size) + size;
	}
	job->used[LATER] = to - start_of(job, LATER);
}

static void copy_if_room(struct job *job, const struct rdmt_record *record,
			 const struct rdmatrace_header *written)
{
	u64 now_ns = le64_to_cpu(written->mono_ns);

	if (!rdmt_error_is_minor(record) && append(job, FIRST, written))
		return;
	if (append(job, LATER, written))
		return;
	if (cancels_failure(record)) {
		remove_failures(job, record->body);
	} else if (now_ns >= job->later_since_ns + RESTART_NS) {
		job->later_since_ns = now_ns;
		job->used[LATER] = 0;
	}
	append(job, LATER, written);
}

/* Fails if another CPU changes the chosen entry first. */
static bool try_to_copy(struct rdmt_job_key key, const struct rdmt_record *record,
			const struct rdmatrace_header *written)
{
	u64 last_ns, now_ns = le64_to_cpu(written->mono_ns);
	struct job *job = find_job(key, &last_ns);
	bool of_process = record->conn && record->conn->pid, is_ours;

	/* Peers can come from any number of addresses, so the first ones keep their place. */
	if (!of_process && last_ns != ~0ULL && READ_ONCE(job->key.user) == key.user &&
	    now_ns < last_ns + RESTART_NS)
		return true;

	raw_spin_lock(&job->lock);
	if (job->key.job != key.job && job->last_ns == last_ns) {
		WRITE_ONCE(job->key.job, key.job);
		WRITE_ONCE(job->key.user, key.user);
		job->later_since_ns = now_ns;
		memset(job->used, 0, sizeof(job->used));
	}
	is_ours = job->key.job == key.job;
	if (is_ours)
		copy_if_room(job, record, written);
	raw_spin_unlock(&job->lock);
	return is_ours;
}

/* Interrupts must be off. */
void rdmt_jobs_copy(const struct rdmt_record *record, const struct rdmatrace_header *written)
{
	struct rdmt_cgroup_key cgroup = rdmt_cgroup_key_of(record->cgroup, record->cgroup_len);
	struct rdmt_job_key key = rdmt_job_key_of(record, cgroup);

	while (!try_to_copy(key, record, written))
		cpu_relax();
}

/* Giving copies to a reader */

/* The copies whose records one reader's rings no longer have. */
struct overwritten {
	const u64 *first_seq;	/* for each CPU, the first record that its error ring still has */
	const struct rdmatrace_header **records;	/* NULL while they are only counted */
	void *bytes;
	size_t room;		/* in `bytes` */
	size_t size;
	u32 count;
};

static void collect_half(struct overwritten *found, const void *at, u32 used)
{
	const void *end = at + used;
	u32 size;

	for (; at < end; at += size) {
		const struct rdmatrace_header *copy = at;

		size = le16_to_cpu(copy->size);
		if (le64_to_cpu(copy->seq) >= found->first_seq[le16_to_cpu(copy->cpu)])
			continue;
		if (found->size + size > found->room)
			return;
		if (found->records)
			found->records[found->count] = memcpy(found->bytes + found->size, at, size);
		found->count++;
		found->size += size;
	}
}

static void collect(struct overwritten *found)
{
	unsigned long flags;
	struct job *job;

	found->count = 0;
	found->size = 0;
	for (job = jobs; job < jobs + RDMT_JOBS; job++) {
		raw_spin_lock_irqsave(&job->lock, flags);
		collect_half(found, start_of(job, FIRST), job->used[FIRST]);
		collect_half(found, start_of(job, LATER), job->used[LATER]);
		raw_spin_unlock_irqrestore(&job->lock, flags);
	}
}

/* Orders records by time, and those of one time as their ring does. */
static int earliest_first(const void *left, const void *right)
{
	const struct rdmatrace_header *const *a = left, *const *b = right;
	s64 lead = le64_to_cpu((*a)->mono_ns) - le64_to_cpu((*b)->mono_ns);

	lead = lead ?: le64_to_cpu((*a)->seq) - le64_to_cpu((*b)->seq);
	return (lead > 0) - (lead < 0);
}

static int add_overwritten(struct rdmt_merge *merge, const u64 *first_seq)
{
	struct overwritten found = { .first_seq = first_seq, .room = rdmt_jobs_memory() };
	size_t most;

	collect(&found);
	if (!found.count)
		return 0;
	found.room = found.size;
	most = found.room / sizeof(struct rdmatrace_header);
	found.records = kvcalloc(1, most * sizeof(void *) + found.room, GFP_KERNEL);
	if (!found.records)
		return -ENOMEM;
	found.bytes = found.records + most;
	collect(&found);
	sort(found.records, found.count, sizeof(void *), earliest_first, NULL);
	rdmt_merge_add_copies(merge, (struct rdmt_merge_copies){ found.records, found.count });
	return 0;
}

int rdmt_jobs_add_to_merge(struct rdmt_merge *merge)
{
	u64 *first_seq = kvcalloc(nr_cpu_ids, sizeof(*first_seq), GFP_KERNEL);
	const struct rdmt_merge_input *input;
	int err = -ENOMEM;

	if (first_seq) {
		for (input = merge->inputs; input < merge->inputs + merge->count; input++)
			if (input->next_seq && rdmt_record_in_error_ring(&input->next))
				first_seq[le16_to_cpu(input->next.cpu)] = input->next_seq;
		err = add_overwritten(merge, first_seq);
	}
	kvfree(first_seq);
	if (err)
		rdmt_merge_free(merge);
	return err;
}

int rdmt_jobs_init(void)
{
	unsigned int i;

	jobs = kvcalloc(RDMT_JOBS, sizeof(*jobs), GFP_KERNEL);
	memory = kvcalloc(RDMT_JOBS, rdmt_budget.job_size, GFP_KERNEL);
	if (!jobs || !memory) {
		pr_err("out of memory for the errors of jobs\n");
		rdmt_jobs_free();
		return -ENOMEM;
	}
	for (i = 0; i < RDMT_JOBS; i++)
		raw_spin_lock_init(&jobs[i].lock);
	get_random_bytes(&rdmt_hash_key, sizeof(rdmt_hash_key));
	return 0;
}

void rdmt_jobs_free(void)
{
	kvfree(jobs);
	kvfree(memory);
}

size_t rdmt_jobs_memory(void)
{
	return RDMT_JOBS * (sizeof(*jobs) + rdmt_budget.job_size);
}
