// SPDX-License-Identifier: GPL-2.0
/* The job that a cgroup's path shows, and records that bring such a path. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "conns/track/track.h"
#include "filter/filter.h"
#include "format.h"
#include "unit.h"
#include "util/util.h"

#define POD		"0b5f3c1e-7a42-4d0c-9e1b-5a6c7d8e9f01"
#define POD_IN_UNIT	"0b5f3c1e_7a42_4d0c_9e1b_5a6c7d8e9f01"
#define HASH		"5f1e0c9a7b3d4e6f8a2c1b0d9e8f7a6b"
#define ID		HASH "00112233445566778899aabbccddeeff"
#define SLURM_JOB	"/system.slice/slurmstepd.scope/job_4711"

/* The path gets no NUL and no more room than it needs, so the sanitizer sees a read beyond it. */
static const char *job_in(const char *path, size_t len)
{
	char *copy = memcpy(malloc(len + !len), path, len);
	static char id[RDMT_JOB_SIZE];
	bool found = rdmt_job_of(id, copy, len);

	free(copy);
	return found ? id : "none";
}

static const char *const paths[][2] = {
	{ "4711", "/slurm/uid_1000/job_4711/step_0/task_3" },
	{ "4711", "/slurm_node07/uid_1000/job_4711/step_batch" },
	{ "4711", SLURM_JOB "/step_extern/user/task_special" },
	{ "4711", "/system.slice/node07_slurmstepd.scope/job_4711" },
	{ "s5K1KKYAYG5D00", "/system.slice/slurmstepd.scope/s5K1KKYAYG5D00/step_0/user/task_0" },
	{ POD, "/kubepods/burstable/pod" POD "/" ID },
	{ POD, "/kubepods.slice/kubepods-pod" POD_IN_UNIT ".slice/crio-" ID ".scope" },
	{ POD, "/kubepods.slice/kubepods-besteffort.slice/kubepods-besteffort-pod" POD_IN_UNIT
	       ".slice/cri-containerd-" ID ".scope" },
	{ POD, "/system.slice/containerd.service/kubepods-burstable-pod" POD_IN_UNIT
	       ".slice:cri-containerd:" ID },
	{ HASH, "/kubepods/burstable/pod" HASH "/" ID },
	{ ID, "/docker/" ID },
	{ ID, "/system.slice/docker-" ID ".scope" },
	{ ID, "/system.slice/nerdctl-" ID ".scope" },
	{ ID, "/default/" ID },
	{ ID, "/machine.slice/libpod-" ID ".scope/container" },
	{ ID, "/user.slice/user-1000.slice/user@1000.service/user.slice/libpod-" ID ".scope" },
	/* One inside another. */
	{ POD, "/docker/" ID "/kubelet/kubepods/pod" POD "/" ID },
	{ "4711", "/kubepods/pod" POD "/" ID SLURM_JOB },
	{ "4711", SLURM_JOB "/step_0/user/task_0/libpod-" ID ".scope" },
	{ "4711", SLURM_JOB "/step_0/user/task_0/job_1" },
	/* Near misses. */
	{ "none", "" },
	{ "none", "/" },
	{ "none", "/user.slice/user-1000.slice/session-3.scope" },
	{ "none", "/user.slice/app.slice/vte-spawn-" POD ".scope" },
	{ "none", "/system.slice/slurmd.service" },
	{ "none", "/system.slice/slurmstepd.scope/system" },
	{ "none", "/batch/job_4711" },
	{ "none", "/slurm/uid_0/job_" },
	{ "none", "/slurm/uid_0/job_47x" },
	{ "none", "/slurm/uid_0/job_12345678901" },
	{ "none", "/kubepods.slice/kubepods-burstable.slice" },
	{ "none", "/ipod" POD },
	{ "none", "/docker/" ID "0" },
	{ "none", "/docker/" HASH },
};

static void real_paths_show_their_jobs(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(paths); i++)
		CHECK_TEXT(paths[i][0], job_in(paths[i][1], strlen(paths[i][1])));
}

static void a_damaged_path_gives_a_harmless_id(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(paths); i++) {
		char path[RDMATRACE_CGROUP_LEN];

		for (size_t len = strlen(paths[i][1]); len; len--) {
			const char *id;

			memcpy(path, paths[i][1], len);
			path[unit_random() % len] = (char)unit_random();
			id = job_in(path, len);
			CHECK(!id[strspn(id, "0123456789abcdefnos-ABCDEFGHIJKLMNOPQRSTUVWXYZ")]);
		}
	}
}

/* The path of @before long names, the job's three directories, and @after long names. */
static const char *built(size_t before, size_t after, size_t name_len)
{
	static const char *const job[] = { "slurm", "uid_0", "job_7" };
	static struct rdmt_cgroup_path path;
	char name[RDMATRACE_CGROUP_LEN];
	bool more = true;

	path = (struct rdmt_cgroup_path){};
	memset(name, 'x', sizeof(name));
	for (size_t i = 0; more && i < before + ARRAY_SIZE(job) + after; i++) {
		if (i - before < ARRAY_SIZE(job))
			more = rdmt_cgroup_path_add(&path, job[i - before], 5);
		else
			more = rdmt_cgroup_path_add(&path, name, name_len);
	}
	CHECK(path.len < sizeof(path.text) && strlen(path.text) == path.len);
	return path.text;
}

static void a_long_path_keeps_its_job(void)
{
	CHECK_TEXT("/xx/slurm/uid_0/job_7/xx", built(1, 1, 2));
	CHECK_TEXT(".../slurm/uid_0/job_7/...", built(2, 2, 240));
	CHECK_TEXT("/slurm/uid_0/job_7/...", built(0, 1, RDMATRACE_CGROUP_LEN));
	for (size_t len = 1; len < 248; len++) {
		const char *path = built(300, 300, len);

		CHECK_TEXT("7", job_in(path, strlen(path)));
	}
}

static struct rdmatrace_conn conn_in(__u32 cgroup)
{
	struct rdmatrace_conn conn = sample_conn();

	conn.uid_plus_one = htole32(1001);
	conn.cgroup = htole32(cgroup);
	return conn;
}

/* A rejection with five bytes of private data, so that padding comes before the path. */
static struct draft rejection(const struct rdmatrace_conn *conn, const char *path)
{
	static const struct rdmatrace_cma_event body;

	return (struct draft){ RDMATRACE_CMA_EVENT,
			       RDMATRACE_ERROR | (path ? RDMATRACE_HAS_CGROUP : 0), .conn = conn,
			       BODY(body), "sorry", 5, path };
}

static void a_failure_names_its_job(void)
{
	struct rdmatrace_conn conn = conn_in(9);
	struct draft draft = rejection(&conn, SLURM_JOB);

	CHECK_HAS(" uid=1000 job=4711\n", draft_text(draft, RDMT_BRIEF));
	CHECK_HAS("\"uid\":1000,\"job\":\"4711\",\"cgroup\":\"" SLURM_JOB "\"",
		  draft_text(draft, RDMT_JSON));
	draft.flags = RDMATRACE_HAS_CGROUP;
	CHECK(!strstr(draft_text(draft, RDMT_BRIEF), "uid="));
	draft.flags = RDMATRACE_ERROR;
	CHECK(!strstr(draft_text(draft, RDMT_JSON), "cgroup"));
}

static void a_hostile_path_stays_text(void)
{
	struct rdmatrace_conn conn = conn_in(9);
	char path[2 * RDMATRACE_CGROUP_LEN] = "";

	CHECK_HAS(" cgroup=/a\\x20\\x1b[2J\\x0a\\x22\\xff ",
		  draft_text(rejection(&conn, "/a \033[2J\n\"\377"), RDMT_VERBOSE));
	CHECK_HAS("\"cgroup\":\"/a \\u001b[2J\\u000a\\\"\\ufffd\"",
		  draft_text(rejection(&conn, "/a \033[2J\n\"\377"), RDMT_JSON));
	CHECK(draft_event(rejection(&conn, "/no/NULs")).cgroup_len == 8);
	CHECK(!draft_event(rejection(&conn, "")).cgroup_len);
	CHECK(!draft_event(rejection(NULL, "/nobody")).cgroup_len);
	memset(path, 1, sizeof(path) - 1);
	CHECK(draft_event(rejection(&conn, path)).cgroup_len == RDMATRACE_CGROUP_LEN);
	CHECK_HAS("\"failure\":true}\n", draft_text(rejection(&conn, path), RDMT_JSON));
}

static bool selects(struct rdmt_filter *filter, unsigned int host, __u32 cgroup, const char *path)
{
	struct rdmatrace_conn conn = conn_in(cgroup);
	struct rdmt_source source = { .index = host };
	struct rdmt_item item = { draft_event(rejection(&conn, path)), .source = &source };

	return rdmt_filter_selects(filter, &item);
}

static void the_filter_follows_a_cgroup_by_its_number(void)
{
	struct rdmt_filter *filter = rdmt_alloc(1, sizeof(*filter));

	rdmt_filter_add(filter, RDMT_BY_JOB, "4711,5F1E0C9A7B3D");
	CHECK(selects(filter, 0, 9, SLURM_JOB));
	CHECK(selects(filter, 0, 9, NULL));
	CHECK(!selects(filter, 1, 9, NULL));
	CHECK(!selects(filter, 0, 10, SLURM_JOB "0"));
	CHECK(!selects(filter, 0, 10, NULL));
	CHECK(selects(filter, 0, 11, "/docker/" ID));
	CHECK(!selects(filter, 0, 12, "/kubepods/pod" HASH));
	rdmt_filter_free(filter);
}

static void note(struct load *load, __u32 cgroup, const char *path)
{
	struct rdmatrace_conn conn = conn_in(cgroup);
	struct rdmt_event event = draft_event(rejection(&conn, path));

	cgroups_note(&load->cgroups, &event);
}

static void paths_are_shared_and_bounded(void)
{
	struct load load = {};
	struct end first = { .load = &load, .cgroup = 1 }, second = { .load = &load, .cgroup = 2 };
	char path[64];

	CHECK(!end_job(&first) && !end_cgroup(&first));
	note(&load, 1, SLURM_JOB "/step_0");
	note(&load, 2, SLURM_JOB "/step_1");
	CHECK(end_job(&first) == end_job(&second));
	for (__u32 cgroup = 3; cgroup <= CGROUPS_MAX + 1; cgroup++) {
		snprintf(path, sizeof(path), "/slurm/uid_0/job_%u", 10000 + cgroup);
		note(&load, cgroup, path);
		if (cgroup == CGROUPS_MAX)
			note(&load, 1, SLURM_JOB "/step_0");
	}
	CHECK_TEXT("4711", end_job(&first));
	CHECK_TEXT(SLURM_JOB "/step_0", end_cgroup(&first));
	CHECK(!end_job(&second) && load.cgroups.by_number.count == CGROUPS_MAX);
	cgroups_free(&load.cgroups);
}

const struct unit_case unit_cases[] = {
	CASE(real_paths_show_their_jobs),
	CASE(a_damaged_path_gives_a_harmless_id),
	CASE(a_long_path_keeps_its_job),
	CASE(a_failure_names_its_job),
	CASE(a_hostile_path_stays_text),
	CASE(the_filter_follows_a_cgroup_by_its_number),
	CASE(paths_are_shared_and_bounded),
	{ 0 }
};
