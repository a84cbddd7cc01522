// SPDX-License-Identifier: GPL-2.0
/* Can the process use the devices: open their files, and load their libraries? */
#include <fcntl.h>
#include <glob.h>
#include <stdarg.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "check/check.h"

#define FILES		"/dev/infiniband/"
#define SYSFS_RDMA_CM	"/sys/class/misc/rdma_cm"

enum obstacle {
	NO_UVERBS, NO_FILE, NOT_ALLOWED, WRONG_MODE, NOT_OPENED, NO_LIBRARY, NO_PROVIDER,
	NO_OBSTACLE
};

/* One attempt to use a device. */
struct try {
	char dev[RDMATRACE_DEV_LEN + 1];	/* empty for rdma_cm's file */
	enum obstacle obstacle;
	bool provider_is_unknown;
	char why[256];
};

static const char *const pass_devices[LAUNCHER_END] = {
	[BY_LOGIN] = "Give the container /dev/infiniband; on a host, run `udevadm trigger`.",
	[BY_SYSTEMD] =
		"In the unit, set PrivateDevices=no, and DeviceAllow= for char-infiniband_verbs and /dev/infiniband/rdma_cm.",
	[BY_SLURM] = "Ask for the adapter's GRES, and give the job's container /dev/infiniband.",
	[BY_DOCKER] = "Run the container with --device /dev/infiniband.",
	[BY_KUBERNETES] =
		"Put the RDMA device plugin's resource, such as rdma/hca, in the container's limits.",
};

#define INSTALL	"Install libibverbs1 and ibverbs-providers (on RHEL, libibverbs) of one release, in the job's image if it has one."

/* The other obstacles are mended by passing the devices in. */
static const char *const hints[NO_OBSTACLE] = {
	[NO_UVERBS] = "Run `modprobe -a ib_uverbs rdma_ucm` on the host.",
	[WRONG_MODE] = "Give it mode 0666, as rdma-core's udev rules do.",
	[NOT_OPENED] = "Read the host's `dmesg`.",
	[NO_LIBRARY] = INSTALL,
	[NO_PROVIDER] = INSTALL,
};

/* Trying, in a worker */

static __attribute__((format(printf, 3, 4))) void hinder(struct try *try, enum obstacle obstacle,
							 const char *format, ...)
{
	va_list args;

	try->obstacle = obstacle;
	va_start(args, format);
	vsnprintf(try->why, sizeof(try->why), format, args);
	va_end(args);
}

/* @directory is the file's in sysfs. Like libibverbs, this opens no file of another device. */
static struct try try_file(const struct process *process, const char *directory)
{
	struct try try = { .obstacle = NO_OBSTACLE };
	char path[64], wanted[32], found[32];
	struct stat status = {};
	bool exists;
	int fd;

	rdmt_worker_progress();
	rdmt_read_line_in(directory, "ibdev", try.dev, sizeof(try.dev));
	snprintf(path, sizeof(path), FILES "%.32s", basename(directory));
	exists = !stat(path, &status) || errno != ENOENT;
	snprintf(found, sizeof(found), "%u:%u", major(status.st_rdev), minor(status.st_rdev));
	if (!rdmt_read_line_in(directory, "dev", wanted, sizeof(wanted))) {
		hinder(&try, NO_UVERBS, "the kernel offers no %s", path);
		return try;
	}
	if (!exists ||
	    (status.st_mode && (!S_ISCHR(status.st_mode) || strcmp(found, wanted) != 0))) {
		hinder(&try, NO_FILE, "%s %s", path, exists ? "is another file" : "does not exist");
		return try;
	}
	fd = open(path, O_RDWR | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	if (fd >= 0)
		close(fd);
	else if (errno == EPERM)
		hinder(&try, NOT_ALLOWED, "the devices cgroup forbids opening %s", path);
	else if (errno == EACCES && status.st_mode)
		hinder(&try, WRONG_MODE,
		       "uid %u may not open %s, which has mode %04o and owner %u:%u",
		       process->uid, path, status.st_mode & ALLPERMS, status.st_uid, status.st_gid);
	else
		hinder(&try, NOT_OPENED, "opening %s fails (%s)", path, strerror(errno));
	return try;
}

static void try_libraries(struct try *try, const struct process *process,
			  const struct contents *library)
{
	enum provider_state state;
	char missing[PATH_MAX];

	if (!library->text) {
		hinder(try, NO_LIBRARY, "libibverbs.so.1 is not on the library path");
		return;
	}
	state = find_provider(process, library, try->dev, missing);
	try->provider_is_unknown = state == PROVIDER_UNKNOWN;
	if (state == PROVIDER_MISSING)
		hinder(try, NO_PROVIDER, "libibverbs needs %.200s, which is missing", missing);
}

static int try_all(const void *question, struct record_queue *answer)
{
	const struct process *process = question;
	int error = process_become(process);
	struct contents library;
	struct try try;
	glob_t paths;

	if (error || access("/sys/class", F_OK))
		return error ?: ENOMEDIUM;
	try = try_file(process, SYSFS_RDMA_CM);
	record_queue_put(answer, &try, sizeof(try));
	if (glob(SYSFS_UVERBS "uverbs*", 0, NULL, &paths))
		return 0;
	library = libibverbs_of(process);
	for (size_t i = 0; i < paths.gl_pathc && i < RDMT_PORTS_MAX; i++) {
		try = try_file(process, paths.gl_pathv[i]);
		if (try.obstacle == NO_OBSTACLE)
			try_libraries(&try, process, &library);
		record_queue_put(answer, &try, sizeof(try));
	}
	free(library.text);
	globfree(&paths);
	return 0;
}

/* A worker does it, so that the reader neither touches the job's files nor hangs with the job. */
int try_devices(const struct process *process, struct record_queue *tries)
{
	struct rdmt_worker worker = {};
	int error;

	_Static_assert(sizeof(*process) <= RDMT_QUESTION_MAX, "the question is too long");
	rdmt_worker_ask(&worker, FILES, try_all, process, sizeof(*process));
	error = rdmt_worker_wait(&worker);
	if (!error)
		record_queue_put(tries, worker.answer.bytes + worker.answer.at,
				 worker.answer.size - worker.answer.at);
	rdmt_worker_end(&worker);
	return error;
}

/* Judging */

static const struct try *try_of(const struct record_queue *tries, const char *dev)
{
	static const struct try none = {
		.obstacle = NO_UVERBS,
		.why = "the kernel offers no uverbs file, as when ib_uverbs is not loaded",
	};
	const struct try *all = (const void *)tries->bytes;

	for (size_t i = 0; i < tries->size / sizeof(*all); i++)
		if (!strcmp(all[i].dev, dev))
			return &all[i];
	return &none;
}

static void add_remedy(struct finding *finding, const struct process *process,
		       const struct try *try)
{
	add_hint(finding, "%s", hints[try->obstacle] ?: pass_devices[process->launcher]);
}

/* A job or a container is often given only some of the devices. Slurm's prolog, as root, is not. */
static bool may_withhold(const struct inspection *inspection, const struct process *process,
			 const struct record_queue *tries)
{
	const struct try *all = (const void *)tries->bytes;

	if (inspection->filter->devices || process->launcher < BY_SLURM ||
	    (process->launcher == BY_SLURM && !process->uid))
		return false;
	for (size_t i = 0; i < tries->size / sizeof(*all); i++)
		if (*all[i].dev && all[i].obstacle >= NO_LIBRARY)
			return true;
	return false;
}

/* The devices that have one obstacle, of which the first is described. */
struct hindered {
	const struct node_port *first;
	size_t count;
	char names[256];
};

void check_usable(struct inspection *inspection, const struct process *process,
		  const struct record_queue *tries)
{
	bool withholds = may_withhold(inspection, process, tries), any_works;
	struct hindered by_obstacle[NO_OBSTACLE + 1] = {}, *devices;
	struct node_port *device;
	const struct try *try;

	for_each_node_port(device, inspection) {
		if (device->name.number || !device->now.exists || !device->now.is_chosen)
			continue;
		inspection->made |= BIT(CHECK_NOT_USABLE);
		try = try_of(tries, device->name.dev);
		if (withholds && (try->obstacle == NO_FILE || try->obstacle == NOT_ALLOWED)) {
			device->now.is_withheld = true;
			add_omission(inspection, 0, "not given to this process", device);
			continue;
		}
		if (try->provider_is_unknown)
			add_omission(inspection, BIT(CHECK_NOT_USABLE),
				     "its provider library is not known", device);
		devices = &by_obstacle[try->obstacle];
		devices->first = devices->first ?: device;
		devices->count++;
		rdmt_list_add(devices->names, sizeof(devices->names), device->name.dev);
	}
	any_works = by_obstacle[NO_OBSTACLE].count;
	for (devices = by_obstacle; devices < by_obstacle + NO_OBSTACLE; devices++) {
		if (!devices->count)
			continue;
		try = try_of(tries, devices->first->name.dev);
		add_remedy(add_finding(inspection, CHECK_NOT_USABLE,
				       fail_unless(inspection, any_works),
				       devices->count == 1 ? devices->first : NULL,
				       "Programs cannot use %s: %s.%s", devices->names, try->why,
				       any_works ? "" : " NCCL and UCX then fall back to TCP."),
			   process, try);
	}
	try = try_of(tries, "");
	if (any_works && try->obstacle != NO_OBSTACLE)
		add_remedy(add_finding(inspection, CHECK_NOT_USABLE, SEVERITY_WARN, NULL,
				       "Programs that connect through rdma_cm fail: %s.", try->why),
			   process, try);
}
