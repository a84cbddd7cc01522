// SPDX-License-Identifier: GPL-2.0
/* Can the process get at the devices: see them, open their files, and load their libraries? */
#include <fcntl.h>
#include <glob.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "check/check.h"

#define UVERBS		"/sys/class/infiniband_verbs/"
#define FILES		"/dev/infiniband/"

/* Seeing the devices */

/* Finds an InfiniBand controller or an adapter of Mellanox's, and the name of its driver. */
static bool find_adapter(char address[NAME_MAX], char driver[NAME_MAX])
{
	char path[PATH_MAX], class[16], vendor[16], link[PATH_MAX] = "";
	bool found = false;
	glob_t paths;

	if (glob(SYSFS_PCI "*", 0, NULL, &paths))
		return false;
	for (size_t i = 0; i < paths.gl_pathc && !found; i++) {
		rdmt_read_line_in(paths.gl_pathv[i], "class", class, sizeof(class));
		rdmt_read_line_in(paths.gl_pathv[i], "vendor", vendor, sizeof(vendor));
		found = starts_with(class, "0x0207") ||
			(starts_with(class, "0x0200") && !strcmp(vendor, "0x15b3"));
		snprintf(address, NAME_MAX, "%s", basename(paths.gl_pathv[i]));
	}
	globfree(&paths);
	snprintf(path, sizeof(path), SYSFS_PCI "%s/driver", address);
	snprintf(driver, NAME_MAX, "%.64s",
		 readlink(path, link, sizeof(link) - 1) > 0 ? basename(link) : "none");
	return found;
}

static void explain_no_device(struct inspection *inspection, bool is_exclusive)
{
	const char *why = "No RDMA device exists, and no ConnectX or InfiniBand adapter is on the PCI bus";
	const char *hint = "Look for the adapter in `lspci`, and for its driver's errors in `dmesg`.";
	char address[NAME_MAX], driver[NAME_MAX];
	struct strbuf text = {};

	if (is_exclusive) {
		why = "No RDMA device is in this network namespace, and the host gives each to only one (`rdma system` says exclusive)";
		hint = "Move one here: the RDMA CNI plugin, or `rdma dev set DEVICE netns NAME`. Or use the host's network.";
	} else if (access("/sys/class", F_OK)) {
		why = "No RDMA device is visible, because sysfs is not mounted";
		hint = "Run `mount -t sysfs sysfs /sys`, or give the container /sys.";
	} else if (find_adapter(address, driver)) {
		buf_addf(&text, "No RDMA device exists, although %s is an adapter (its driver: %s)",
			 address, driver);
		why = text.text;
		hint = "Load its RDMA driver, as with `modprobe mlx5_ib`, and read `dmesg`.";
	}
	add_hint(add_finding(inspection, CHECK_NO_DEVICE, SEVERITY_FAIL, NULL,
			     "%s. NCCL and UCX then fall back to TCP.", why), "%s", hint);
}

static bool is_in_own_namespace(const struct rdmt_kernel_objects *objects, const char *dev)
{
	for (size_t i = 0; i < objects->device_count; i++)
		if (!strcmp(objects->devices[i].name, dev))
			return !*objects->devices[i].netns;
	return false;
}

/* sysfs shows the namespace in which it was mounted, but libibverbs goes by the process's own. */
void check_visible(struct inspection *inspection, const struct process *process)
{
	struct rdmt_port_list list = rdmt_sysfs_ports();
	bool is_exclusive = rdmt_netlink_is_exclusive(), any = false;
	struct rdmt_kernel_objects objects = {};

	if (is_exclusive)
		rdmt_netlink_add_devices(&objects);
	for (size_t i = 0; i < list.count; i++) {
		struct node_port *port;

		if (is_exclusive && !is_in_own_namespace(&objects, list.all[i].dev))
			continue;
		port = port_named(inspection, node_of(inspection, NULL), &list.all[i]);
		port->now.exists = true;
		port->device->now.exists = true;
		snprintf(port->now.facts[PORT_FUNCTION], sizeof(*port->now.facts), "%s",
			 rdmt_port_function(&port->name) ?: "");
		any = true;
	}
	inspection->made |= BIT(CHECK_NO_DEVICE);
	/* Nothing is wrong with a node whose pods have taken all its devices. */
	if (!any && (process || !objects.device_count))
		explain_no_device(inspection, is_exclusive);
	free(objects.devices);
	free(list.all);
}

/* Opening their files */

/* One attempt to open a device's file. */
struct try {
	char dev[RDMATRACE_DEV_LEN + 1];	/* empty for rdma_cm's file */
	char path[64];
	int error;				/* ENXIO: the file is of another device */
	unsigned int mode, uid, gid;
};

/* @directory is the file's in sysfs. */
static void try_file(const char *directory, struct record_queue *answer)
{
	struct try try = {};
	struct stat status = {};
	char wanted[32], found[32];
	int fd = -1;

	rdmt_read_line_in(directory, "ibdev", try.dev, sizeof(try.dev));
	rdmt_read_line_in(directory, "dev", wanted, sizeof(wanted));
	snprintf(try.path, sizeof(try.path), FILES "%s", basename(directory));
	if (!stat(try.path, &status)) {
		snprintf(found, sizeof(found), "%u:%u", major(status.st_rdev), minor(status.st_rdev));
		errno = ENXIO;
		if (S_ISCHR(status.st_mode) && !strcmp(found, wanted))
			fd = open(try.path, O_RDWR | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	}
	try.error = fd < 0 ? errno : 0;
	if (fd >= 0)
		close(fd);
	try.mode = status.st_mode & ALLPERMS;
	try.uid = status.st_uid;
	try.gid = status.st_gid;
	record_queue_put(answer, &try, sizeof(try));
	rdmt_worker_progress();
}

/* Only a member meets a cgroup's rules for devices. Returns 0, or an errno. */
static int join_cgroup(const struct process *process)
{
	char directory[PATH_MAX], path[PATH_MAX + 16];
	int fd, error;

	/* The root cgroup, whose path ends in a slash, has no rules. */
	if (!process->pid || !process_cgroup(process, "devices", directory) || !*basename(directory))
		return 0;
	snprintf(path, sizeof(path), "%s/cgroup.procs", directory);
	fd = open(path, O_WRONLY | O_CLOEXEC);
	if (fd < 0)
		return errno;
	error = write(fd, "0", 1) < 0 ? errno : 0;
	close(fd);
	return error;
}

static int try_files(const void *question, struct record_queue *answer)
{
	const struct process *process = question;
	int error = join_cgroup(process) ?: process_enter(process);
	glob_t paths;

	if (error)
		return error;
	try_file("/sys/class/misc/rdma_cm", answer);
	if (glob(UVERBS "uverbs*", 0, NULL, &paths))
		return 0;
	for (size_t i = 0; i < paths.gl_pathc; i++)
		try_file(paths.gl_pathv[i], answer);
	globfree(&paths);
	return 0;
}

/* A worker does it, so that the reader is never charged to the job, nor frozen with it. */
int try_device_files(const struct process *process, struct record_queue *tries)
{
	struct rdmt_worker worker = {};
	int error;

	_Static_assert(sizeof(*process) <= RDMT_QUESTION_MAX, "the question is too long");
	rdmt_worker_ask(&worker, FILES, try_files, process, sizeof(*process));
	error = rdmt_worker_wait(&worker);
	if (!error)
		record_queue_put(tries, worker.answer.bytes + worker.answer.at,
				 worker.answer.size - worker.answer.at);
	rdmt_worker_end(&worker);
	return error;
}

static const struct try *try_of(const struct record_queue *tries, const char *dev)
{
	const struct try *all = (const void *)tries->bytes;

	for (size_t i = 0; i < tries->size / sizeof(*all); i++)
		if (!strcmp(all[i].dev, dev))
			return &all[i];
	return NULL;
}

/* Judging */

enum obstacle {
	NO_UVERBS, NO_FILE, NOT_ALLOWED, WRONG_MODE, NOT_OPENED, NO_LIBRARY, NO_PROVIDER, OBSTACLE_END
};

#define PASS_DEVICES { \
	[BY_LOGIN] = "Give the container /dev/infiniband; on a host, run `udevadm trigger`.", \
	[BY_SYSTEMD] = "In the unit, set PrivateDevices=no, and DeviceAllow= for char-infiniband_verbs and /dev/infiniband/rdma_cm.", \
	[BY_SLURM] = "Ask for the adapter's GRES, and give the job's container /dev/infiniband.", \
	[BY_DOCKER] = "Run the container with --device /dev/infiniband.", \
	[BY_KUBERNETES] = "Put the RDMA device plugin's resource, such as rdma/hca, in the container's limits.", \
}
#define INSTALL	{ "Install libibverbs1 and ibverbs-providers (on RHEL, libibverbs) of one release, in the job's image if it has one." }

/* The first hint stands for those that are missing. */
static const char *const hints[OBSTACLE_END][LAUNCHER_END] = {
	[NO_UVERBS] = { "Run `modprobe -a ib_uverbs rdma_ucm` on the host." },
	[NO_FILE] = PASS_DEVICES,
	[NOT_ALLOWED] = PASS_DEVICES,
	[WRONG_MODE] = { "Give it mode 0666, as rdma-core's udev rules do." },
	[NOT_OPENED] = { "Read the host's `dmesg`." },
	[NO_LIBRARY] = INSTALL,
	[NO_PROVIDER] = INSTALL,
};

/* Returns OBSTACLE_END if the file was opened. */
static enum obstacle describe_try(struct strbuf *text, const struct process *process,
				  const struct try *try)
{
	switch (try->error) {
	case 0:
		return OBSTACLE_END;
	case ENOENT:
	case ENXIO:
		buf_addf(text, "%s %s", try->path,
			 try->error == ENOENT ? "does not exist" : "is not that device's file");
		return NO_FILE;
	case EPERM:
		buf_addf(text, "the devices cgroup forbids opening %s", try->path);
		return NOT_ALLOWED;
	case EACCES:
		buf_addf(text, "uid %u may not open %s, which has mode %04o and owner %u:%u",
			 process->uid, try->path, try->mode, try->uid, try->gid);
		return WRONG_MODE;
	default:
		buf_addf(text, "opening %s fails (%s)", try->path, strerror(try->error));
		return NOT_OPENED;
	}
}

static enum obstacle find_obstacle(struct strbuf *text, const struct process *process,
				   const struct try *try, const struct contents *library,
				   const char *provider)
{
	char missing[PATH_MAX];

	if (!try) {
		buf_add(text, "the kernel offers no uverbs file, as when ib_uverbs is not loaded");
		return NO_UVERBS;
	}
	if (try->error)
		return describe_try(text, process, try);
	if (!library->text) {
		buf_add(text, LIBIBVERBS " is not on the library path");
		return NO_LIBRARY;
	}
	if (!provider || !lacks_provider(process, library, provider, missing))
		return OBSTACLE_END;
	buf_addf(text, "libibverbs needs %s, which is missing", missing);
	return NO_PROVIDER;
}

/* The devices that have one obstacle, of which the first is described. */
struct hindered {
	const struct node_port *first;
	size_t count;
	char names[256];
	char why[512];
};

static void add_obstacle(struct inspection *inspection, const struct process *process,
			 enum obstacle obstacle, const struct hindered *devices, bool others_work)
{
	add_hint(add_finding(inspection, CHECK_NOT_USABLE, fail_unless(inspection, others_work),
			     devices->count == 1 ? devices->first : NULL,
			     "Programs cannot use %s: %s.%s", devices->names, devices->why,
			     others_work ? "" : " NCCL and UCX then fall back to TCP."),
		 "%s", hints[obstacle][process->launcher] ?: hints[obstacle][BY_LOGIN]);
}

static void check_rdma_cm(struct inspection *inspection, const struct process *process,
			  const struct try *try)
{
	struct strbuf text = {};
	enum obstacle obstacle = describe_try(&text, process, try);

	if (obstacle == OBSTACLE_END)
		return;
	if (access("/sys/class/misc/rdma_cm", F_OK))
		obstacle = NO_UVERBS;
	add_hint(add_finding(inspection, CHECK_NOT_USABLE, SEVERITY_WARN, NULL,
			     "Programs that connect through rdma_cm fail: %s.", text.text),
		 "%s", hints[obstacle][process->launcher] ?: hints[obstacle][BY_LOGIN]);
}

/* A scheduler or a container is often given only some of the devices that sysfs shows. */
static bool may_withhold(const struct inspection *inspection, const struct process *process,
			 const struct record_queue *tries)
{
	const struct try *all = (const void *)tries->bytes;

	if (inspection->filter->devices || process->launcher < BY_SLURM)
		return false;
	for (size_t i = 0; i < tries->size / sizeof(*all); i++)
		if (*all[i].dev && !all[i].error)
			return true;
	return false;
}

void check_usable(struct inspection *inspection, const struct process *process,
		  const struct record_queue *tries)
{
	bool withholds = may_withhold(inspection, process, tries), any_works = false;
	struct hindered hindered[OBSTACLE_END] = {};
	struct contents library = libibverbs_of(process);
	struct node_port *device;

	for_each_node_port(device, inspection) {
		const char *provider;
		struct strbuf why = {};
		enum obstacle obstacle;

		if (device->name.number || !device->now.exists || !device->now.is_chosen)
			continue;
		provider = provider_of(device);
		obstacle = find_obstacle(&why, process, try_of(tries, device->name.dev), &library,
					 provider);
		inspection->made |= BIT(CHECK_NOT_USABLE);
		any_works |= obstacle == OBSTACLE_END;
		device->now.is_withheld = withholds && (obstacle == NO_FILE || obstacle == NOT_ALLOWED);
		if (device->now.is_withheld)
			add_omission(inspection, 0, "this process was not given them", device);
		else if (obstacle == OBSTACLE_END && !provider)
			add_omission(inspection, BIT(CHECK_NOT_USABLE), "its provider library is not known",
				     device);
		if (device->now.is_withheld || obstacle == OBSTACLE_END)
			continue;
		rdmt_list_add(hindered[obstacle].names, sizeof(hindered->names), device->name.dev);
		if (hindered[obstacle].count++)
			continue;
		hindered[obstacle].first = device;
		snprintf(hindered[obstacle].why, sizeof(hindered->why), "%.511s", why.text);
	}
	for (enum obstacle obstacle = 0; obstacle < OBSTACLE_END; obstacle++)
		if (hindered[obstacle].count)
			add_obstacle(inspection, process, obstacle, &hindered[obstacle], any_works);
	if (any_works && try_of(tries, ""))
		check_rdma_cm(inspection, process, try_of(tries, ""));
	free(library.text);
}
