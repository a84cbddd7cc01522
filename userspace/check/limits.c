// SPDX-License-Identifier: GPL-2.0
/* Judges a process's limits: locked memory, file descriptors, and those of its rdma cgroups. */
#include <linux/capability.h>
#include <sys/resource.h>
#include <unistd.h>

#include "check/check.h"

#define KIB	1024ULL
#define MIB	(1024 * KIB)

/* docs/check.md gives the reasons for the numbers. */
struct limit {
	enum check check;
	const char *what;
	const char *unit;
	uint64_t least;		/* with less left, a new job fails */
	uint64_t ample;
	const char *effect;
	const char *hints[LAUNCHER_END];	/* the first stands for those that are missing */
};

static const struct limit locked_memory = {
	CHECK_MEMLOCK, "The limit on locked memory", " KiB", 64 * MIB / KIB, 1024 * MIB / KIB,
	"ibv_reg_mr, ibv_create_cq and ibv_create_qp then fail with ENOMEM", {
		[BY_LOGIN] =
			"Put `* - memlock unlimited` in /etc/security/limits.conf, and log in again.",
		[BY_SYSTEMD] = "Set LimitMEMLOCK=infinity in the unit.",
		[BY_SLURM] =
			"Set LimitMEMLOCK=infinity for slurmd, and PropagateResourceLimitsExcept=MEMLOCK in slurm.conf.",
		[BY_DOCKER] = "Run the container with --ulimit memlock=-1.",
		[BY_KUBERNETES] =
			"Set LimitMEMLOCK=infinity for containerd or CRI-O; as root, the capability IPC_LOCK does too.",
	},
};

static const struct limit descriptors = {
	CHECK_LIMIT, "The limit on open files", "", 32, 256,
	"each device, completion channel and rdma_cm endpoint needs more", {
		[BY_LOGIN] = "Raise `ulimit -n`, or nofile in /etc/security/limits.conf.",
		[BY_SYSTEMD] = "Raise LimitNOFILE= in the unit.",
		[BY_SLURM] =
			"Raise `ulimit -n` before sbatch or srun, and LimitNOFILE= for slurmd.",
		[BY_DOCKER] = "Run the container with --ulimit nofile=65536.",
		[BY_KUBERNETES] = "Raise LimitNOFILE= for containerd or CRI-O.",
	},
};

#define RAISE_RDMA_MAX	{ "Raise it in that cgroup's rdma.max." }

static const struct limit cgroup_limits[] = {
	{ CHECK_LIMIT, "hca_handle", "", 1, 1, "ibv_open_device then fails", RAISE_RDMA_MAX },
	{ CHECK_LIMIT, "hca_object", "", 4, 256,
	  "making a PD, CQ, QP or memory region then fails with EAGAIN", RAISE_RDMA_MAX },
};

struct use {
	const struct node_port *device;		/* or NULL */
	const char *cgroup;			/* or NULL */
	unsigned long long used, most;
};

/* A job that is running may have all that it needs, so its use alone gives only a warning. */
static void judge(struct inspection *inspection, const struct process *process,
		  const struct limit *limit, struct use use)
{
	uint64_t left = use.most > use.used ? use.most - use.used : 0;
	bool fails = (process->pid ? use.most : left) < limit->least;
	struct finding *finding;

	inspection->made |= BIT(limit->check);
	if (left >= limit->ample && left >= use.most / 10)
		return;
	finding = add_finding(inspection, limit->check, fails ? SEVERITY_FAIL : SEVERITY_WARN,
			      use.device,
			      "%s%s%s is %llu%s, with %llu%s in use. Jobs run into that: %s.",
			      limit->what, use.cgroup ? " of the cgroup " : "", use.cgroup ?: "",
			      use.most, limit->unit, use.used, limit->unit, limit->effect);
	add_hint(finding, "%s", limit->hints[process->launcher] ?: limit->hints[BY_LOGIN]);
}

/* The capability counts only in the initial user namespace, whose map covers all ids. */
static bool may_lock_any_amount(const struct process *process)
{
	char path[PATH_MAX], map[64];

	snprintf(path, sizeof(path), "%s/uid_map", process->proc);
	if (rdmt_read_line(path, map, sizeof(map)) && !strstr(map, " 4294967295"))
		return false;
	return process_status(process, "\nCapEff:", 16) & BIT(CAP_IPC_LOCK);
}

static uint64_t open_files(const struct process *process)
{
	char path[PATH_MAX];
	uint64_t count = 0;
	DIR *dir;

	snprintf(path, sizeof(path), "%s/fd", process->proc);
	dir = opendir(path);
	if (!dir)
		return 0;
	for (const struct dirent *entry; (entry = readdir(dir));)
		count += *entry->d_name != '.';
	closedir(dir);
	return count;
}

/* Both files have a line "DEVICE hca_handle=2 hca_object=max" for each device. */
static uint64_t cgroup_number(const char *text, const char *dev, const char *key)
{
	const char *line = text;

	while (line && !(starts_with(line, dev) && line[strlen(dev)] == ' ')) {
		line = strchr(line, '\n');
		line = line ? line + 1 : NULL;
	}
	line = line ? strstr(line, key) : NULL;
	if (!line || starts_with(line + strlen(key), "=max"))
		return UINT64_MAX;
	return strtoull(line + strlen(key) + 1, NULL, 10);
}

static void judge_cgroup(struct inspection *inspection, const struct process *process,
			 const char *directory)
{
	struct contents most, used;
	char path[PATH_MAX + 16];

	snprintf(path, sizeof(path), "%s/rdma.max", directory);
	most = contents_of(path);
	snprintf(path, sizeof(path), "%s/rdma.current", directory);
	used = contents_of(path);
	for (const char *line = most.text; used.text && line && *line; line += !!*line) {
		struct rdmt_port_name name = {};
		struct use use = { .cgroup = directory };

		snprintf(name.dev, sizeof(name.dev), "%.*s", (int)strcspn(line, "\n "), line);
		use.device = port_named(inspection, node_of(inspection, NULL), &name);
		for (size_t i = 0; i < ARRAY_SIZE(cgroup_limits); i++) {
			use.most = cgroup_number(line, name.dev, cgroup_limits[i].what);
			use.used = cgroup_number(used.text, name.dev, cgroup_limits[i].what);
			if (use.most != UINT64_MAX)
				judge(inspection, process, &cgroup_limits[i], use);
		}
		line = strchrnul(line, '\n');
	}
	free(most.text);
	free(used.text);
}

void check_limits(struct inspection *inspection, const struct process *process)
{
	struct rlimit memory, files;
	char path[PATH_MAX];

	if (!process->status.text || prlimit(process->pid, RLIMIT_MEMLOCK, NULL, &memory) ||
	    prlimit(process->pid, RLIMIT_NOFILE, NULL, &files)) {
		add_omission(inspection, BIT(CHECK_MEMLOCK) | BIT(CHECK_LIMIT),
			     "the process cannot be read in /proc", NULL);
		return;
	}
	judge(inspection, process, &locked_memory, (struct use){
		.used = process_status(process, "\nVmPin:", 10),
		.most = may_lock_any_amount(process) ? UINT64_MAX : memory.rlim_cur / KIB,
	});
	judge(inspection, process, &descriptors,
	      (struct use){ .used = open_files(process), .most = files.rlim_cur });
	if (!process_cgroup(process, "rdma", path))
		return;
	/* Each ancestor's limits hold too. */
	for (char *slash; (slash = strrchr(path, '/')); *slash = '\0')
		if (slash[1])
			judge_cgroup(inspection, process, path);
}
