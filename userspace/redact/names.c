// SPDX-License-Identifier: GPL-2.0
/* Stand-ins for the names of processes, devices, users and jobs. */
#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "format.h"
#include "redact/secret.h"
#include "redact/stand_ins.h"

#define MAC_DIGITS	12
#define SLURM_ID_MAX	14
/* Stand-ins for numbers have ten digits, which real ones seldom do. */
#define BILLION		1000000000ULL

/* Fills @text with hexadecimal digits. @text and @original may be the same buffer. */
static void scramble(enum purpose purpose, char *text, const char *original, size_t len)
{
	__u64 seed = secret_hash(purpose, original, len), hash = 0;

	for (size_t i = 0; i < len; i++, hash >>= 4) {
		if (i % (2 * sizeof(hash)) == 0)
			hash = secret_hash(purpose + i / (2 * sizeof(hash)), &seed, sizeof(seed));
		text[i] = "0123456789abcdef"[hash & 0xf];
	}
}

void clear_after_name(char *name, size_t size)
{
	size_t len = strnlen(name, size);

	memset(name + len, 0, size - len);
}

void redact_process(char *name, size_t size)
{
	if (*name)
		snprintf(name, size, "proc-%08x",
			 (__u32)secret_hash(FOR_PROCESS, name, strnlen(name, size)));
	clear_after_name(name, size);
}

void redact_device(char *name, size_t size)
{
	clear_after_name(name, size);
	for (size_t start = 0, end; start < size && name[start]; start = end + 1) {
		for (end = start; end < size && isxdigit((__u8)name[end]);)
			end++;
		if (end - start >= MAC_DIGITS)
			scramble(FOR_DEVICE, name + start, name + start, end - start);
	}
}

void redact_user(__le32 *uid_plus_one)
{
	__u64 hash;

	if (le32_to_cpu(*uid_plus_one) <= 1)
		return;
	hash = secret_hash(FOR_USER, uid_plus_one, sizeof(*uid_plus_one));
	*uid_plus_one = cpu_to_le32(BILLION + 1 + hash % BILLION);
}

/* Writes directories in which rdmt_job_of() finds the job's stand-in. */
static int write_job(char path[RDMATRACE_CGROUP_LEN], const char *id)
{
	char stand_in[RDMT_JOB_SIZE] = "";
	size_t len = strlen(id);

	/* Slurm's ids are shorter than any other. */
	if (len <= SLURM_ID_MAX)
		return snprintf(path, RDMATRACE_CGROUP_LEN, "/slurm/job_%llu",
				BILLION + secret_hash(FOR_JOB, id, len) % (9 * BILLION));
	scramble(FOR_JOB, stand_in, id, len);
	for (size_t i = 0; i < len; i++)
		if (id[i] == '-')
			stand_in[i] = '-';
	return snprintf(path, RDMATRACE_CGROUP_LEN, "/%s%s",
			len == RDMT_CONTAINER_ID_LEN ? "containers/" : "kubepods/pod", stand_in);
}

size_t redact_cgroup(char stand_in[RDMATRACE_CGROUP_LEN], const char *path, size_t len)
{
	char id[RDMT_JOB_SIZE];
	size_t used = rdmt_job_of(id, path, len) ? write_job(stand_in, id) : 0;

	return used + snprintf(stand_in + used, RDMATRACE_CGROUP_LEN - used, "/cgroup-%08x",
			       (__u32)secret_hash(FOR_CGROUP, path, len));
}
