// SPDX-License-Identifier: GPL-2.0
/*
 * Finds the job in a cgroup path, and shortens a path so that the job stays in it.
 *
 * Schedulers and container runtimes name a cgroup after the job:
 *
 *	/slurm[_NODE]/uid_1000/job_ID/step_0			Slurm on cgroup v1
 *	/system.slice/[NODE_]slurmstepd.scope/job_ID/step_0	on v2
 *	/system.slice/slurmstepd.scope/SLUID/step_0		from Slurm 26.05 on
 *	/kubepods/burstable/podUID/CONTAINER			Kubernetes with cgroupfs
 *	/kubepods.slice/kubepods-podUID.slice/...		with systemd, and '_' for '-'
 *	/docker/ID, /machine.slice/libpod-ID.scope		a container
 */
#include "format.h"

#define SLURM_DIGITS_MAX	10
#define SLUID_LEN		14
#define UUID_PATTERN		"xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx"
#define UUID_LEN		(sizeof(UUID_PATTERN) - 1)
#define STATIC_POD_UID_LEN	32	/* a static pod has a hash in place of a UUID */

#define ELLIPSIS_LEN		3
/* Leaves room for "/..." and the NUL. */
#define PATH_LEN_MAX		(RDMATRACE_CGROUP_LEN - ELLIPSIS_LEN - 2)

struct span {
	const char *at;
	size_t len;
};

/* If a path has ids of several kinds, the last kind in this list wins, wherever its id stands. */
enum id_kind { NO_JOB, CONTAINER, POD, SLURM_JOB };

static bool is_digit(char c)
{
	return c >= '0' && c <= '9';
}

static bool is_hex(char c)
{
	return is_digit(c) || (c >= 'a' && c <= 'f');
}

static bool is_base32(char c)
{
	return is_digit(c) || (c >= 'A' && c <= 'Z');
}

static bool is_dash(char c)
{
	return c == '-' || c == '_';
}

static struct span skip(struct span text, size_t count)
{
	return (struct span){ text.at + count, text.len - count };
}

static size_t count_leading(struct span span, bool (*fits)(char c))
{
	size_t len = 0;

	while (len < span.len && fits(span.at[len]))
		len++;
	return len;
}

static bool starts_with(struct span span, struct rdmt_str word)
{
	return span.len >= word.len && !__builtin_memcmp(span.at, word.text, word.len);
}

static bool ends_with(struct span span, struct rdmt_str word)
{
	return span.len >= word.len && starts_with(skip(span, span.len - word.len), word);
}

static bool is_slurm_directory(struct span name)
{
	return starts_with(name, RDMT_STR("slurm")) ||
	       ends_with(name, RDMT_STR("slurmstepd.scope"));
}

static bool find_slurm_job(struct span *id, struct span name)
{
	*id = name;
	if (name.len == SLUID_LEN && name.at[0] == 's')
		return count_leading(skip(name, 1), is_base32) == SLUID_LEN - 1;
	if (!starts_with(name, RDMT_STR("job_")))
		return false;
	*id = skip(name, sizeof("job_") - 1);
	return id->len && id->len <= SLURM_DIGITS_MAX && count_leading(*id, is_digit) == id->len;
}

static bool starts_with_uuid(struct span span)
{
	size_t i;

	if (span.len < UUID_LEN)
		return false;
	for (i = 0; i < UUID_LEN; i++) {
		bool between_groups = UUID_PATTERN[i] == '-';

		if (between_groups ? !is_dash(span.at[i]) : !is_hex(span.at[i]))
			return false;
	}
	return true;
}

/*
 * Takes the first @len bytes of @rest as the id. Returns true if the name ends there, or goes on
 * with a suffix such as systemd's ".slice" or ".scope".
 */
static bool take_id(struct span *id, struct span rest, size_t len)
{
	*id = (struct span){ rest.at, len };
	return len == rest.len || rest.at[len] == '.';
}

/* Looks for a container's or pod's id at the start of @rest, the tail of a directory's name. */
static enum id_kind find_in_word(struct span *id, struct span rest)
{
	if (count_leading(rest, is_hex) == RDMT_CONTAINER_ID_LEN)
		return take_id(id, rest, RDMT_CONTAINER_ID_LEN) ? CONTAINER : NO_JOB;
	if (!starts_with(rest, RDMT_STR("pod")))
		return NO_JOB;
	rest = skip(rest, sizeof("pod") - 1);
	if (count_leading(rest, is_hex) == STATIC_POD_UID_LEN)
		return take_id(id, rest, STATIC_POD_UID_LEN) ? POD : NO_JOB;
	return starts_with_uuid(rest) && take_id(id, rest, UUID_LEN) ? POD : NO_JOB;
}

/* Looks for an id in one directory's name: at its start, and after each '-' or ':'. */
static enum id_kind find_in_name(struct span *id, struct span name, bool below_slurm)
{
	enum id_kind kind = below_slurm && find_slurm_job(id, name) ? SLURM_JOB : NO_JOB;
	size_t i;

	for (i = 0; i < name.len && !kind; i++)
		if (!i || name.at[i - 1] == '-' || name.at[i - 1] == ':')
			kind = find_in_word(id, skip(name, i));
	return kind;
}

static bool is_not_slash(char c)
{
	return c != '/';
}

/* Of two ids of one kind the outer wins, because a job can name the cgroups inside it freely. */
static struct span find_job(const char *path, size_t len)
{
	struct span rest = { path, len }, best = { path, 0 }, found = {};
	enum id_kind best_kind = NO_JOB;
	bool below_slurm = false;

	while (rest.len) {
		struct span name = { rest.at, count_leading(rest, is_not_slash) };
		enum id_kind kind = find_in_name(&found, name, below_slurm);

		if (kind > best_kind) {
			best_kind = kind;
			best = found;
		}
		below_slurm |= is_slurm_directory(name);
		rest = skip(rest, name.len + (name.len < rest.len));
	}
	return best;
}

bool rdmt_job_of(char id[RDMT_JOB_SIZE], const char *path, size_t len)
{
	struct span job = find_job(path, len);
	size_t i;

	for (i = 0; i < job.len; i++) {
		id[i] = job.at[i];
		if (is_dash(id[i]))
			id[i] = '-';
	}
	id[job.len] = '\0';
	return job.len;
}

size_t rdmt_job_prefix_len(const char *path, size_t len)
{
	struct span job = find_job(path, len);

	return job.at + job.len - path;
}

size_t rdmt_user_prefix_len(const char *path, size_t len)
{
	const struct rdmt_str slice = RDMT_STR("/user.slice/user-");
	const struct span whole = { path, len };

	if (!starts_with(whole, slice))
		return 0;
	return slice.len + count_leading(skip(whole, slice.len), is_digit);
}

bool rdmt_job_spans_hosts(const char *id)
{
	return __builtin_strlen(id) <= SLUID_LEN;
}

static void append(struct rdmt_cgroup_path *path, const char *name, size_t len)
{
	path->text[path->len++] = '/';
	__builtin_memcpy(path->text + path->len, name, len);
	path->len += len;
	path->text[path->len] = '\0';
}

void rdmt_cgroup_path_cut(struct rdmt_cgroup_path *path)
{
	append(path, "...", ELLIPSIS_LEN);
}

/* Replaces the first directories by "...", so that the path gets at least @excess bytes shorter. */
static void drop_start(struct rdmt_cgroup_path *path, size_t excess)
{
	size_t kept = excess + ELLIPSIS_LEN;

	while (kept < path->len && path->text[kept] != '/')
		kept++;
	__builtin_memmove(path->text + ELLIPSIS_LEN, path->text + kept, path->len - kept);
	__builtin_memset(path->text, '.', ELLIPSIS_LEN);
	path->len -= kept - ELLIPSIS_LEN;
}

bool rdmt_cgroup_path_add(struct rdmt_cgroup_path *path, const char *name, size_t len)
{
	size_t total = path->len + 1 + len;
	char id[RDMT_JOB_SIZE];

	if (total > PATH_LEN_MAX) {
		if (ELLIPSIS_LEN + 1 + len > PATH_LEN_MAX ||
		    rdmt_job_of(id, path->text, path->len)) {
			rdmt_cgroup_path_cut(path);
			return false;
		}
		drop_start(path, total - PATH_LEN_MAX);
	}
	append(path, name, len);
	return true;
}
