// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <mntent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "host/host.h"
#include "util/source.h"
#include "util/util.h"

#define SYSFS_DIR	"/sys/module/rdmatrace"
#define USUAL_DEBUGFS	"/sys/kernel/debug"
#define NOT_LOADED	"the module is not loaded; run: sudo modprobe rdmatrace"

static bool find_debugfs(char dir[PATH_MAX])
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	const struct mntent *mount;
	bool found = false;

	if (!mounts) {
		snprintf(dir, PATH_MAX, USUAL_DEBUGFS "/rdmatrace");
		return true;
	}
	/* A mount may be hidden by a later one, or show only a part of debugfs. */
	while ((mount = getmntent(mounts))) {
		if (strcmp(mount->mnt_type, "debugfs") != 0)
			continue;
		found = true;
		snprintf(dir, PATH_MAX, "%s/rdmatrace", mount->mnt_dir);
		if (!access(dir, F_OK))
			break;
	}
	endmntent(mounts);
	return found;
}

/* Returns NULL, or else what is wrong. */
static const char *find_dir(char dir[PATH_MAX])
{
	const char *override = secure_getenv("RDMATRACE_DIR");

	if (override && *override) {
		snprintf(dir, PATH_MAX, "%s", override);
		return NULL;
	}
	if (!access("/sys/module", F_OK) && access(SYSFS_DIR, F_OK))
		return NOT_LOADED;
	if (!find_debugfs(dir))
		return "debugfs is not mounted; run: sudo mount -t debugfs none " USUAL_DEBUGFS;
	return NULL;
}

static int open_file(const char *name, int flags)
{
	char dir[PATH_MAX], path[PATH_MAX + NAME_MAX];
	const char *problem = find_dir(dir);
	int fd, error;

	if (problem) {
		rdmt_report("%s", problem);
		return -1;
	}
	snprintf(path, sizeof(path), "%s/%s", dir, name);
	fd = open(path, O_RDONLY | O_CLOEXEC | flags);
	if (fd >= 0)
		return fd;

	error = errno;
	if (error == EACCES)
		rdmt_report("only root may read %s; run this with sudo", dir);
	else if (error == ENOENT && access(dir, F_OK))
		rdmt_report("%s does not exist: " NOT_LOADED, dir);
	else if (error == ENOENT)
		rdmt_report("the loaded module has no %s: %s", name,
			    "install it and this reader from one release");
	else
		rdmt_report("cannot open %s: %s", path, strerror(error));
	return -1;
}

static void check_snaplen(__u32 snaplen)
{
	FILE *file = fopen(SYSFS_DIR "/parameters/snaplen_max", "re");
	char text[16];

	if (!file)
		return;
	if (fgets(text, sizeof(text), file) && strtoul(text, NULL, 10) < snaplen)
		rdmt_report("the module keeps only %lu bytes of a packet; for more: echo %u >%s",
			    strtoul(text, NULL, 10), snaplen, SYSFS_DIR "/parameters/snaplen_max");
	fclose(file);
}

static const char *stream_name(const struct rdmt_input_request *request)
{
	if (!request->follow)
		return "raw/history";
	if (!request->packets)
		return "raw/events";
	if (request->snaplen)
		return request->sg ? "raw/packets_sg_bytes" : "raw/packets_bytes";
	return request->sg ? "raw/packets_sg" : "raw/packets";
}

int rdmt_debugfs_open_stream(const struct rdmt_input_request *request)
{
	int fd = open_file(stream_name(request), request->follow ? O_NONBLOCK : 0);

	if (fd < 0)
		return -1;
	if (!request->history && lseek(fd, 0, SEEK_END) < 0 && errno != ESPIPE) {
		rdmt_report("cannot skip the history: %s", strerror(errno));
		close(fd);
		return -1;
	}
	if (request->snaplen && !request->snaplen_all)
		check_snaplen(request->snaplen);
	return fd;
}

int rdmt_debugfs_open_quietly(const char *name)
{
	char dir[PATH_MAX], path[PATH_MAX + NAME_MAX];

	if (find_dir(dir))
		return -1;
	snprintf(path, sizeof(path), "%s/%s", dir, name);
	return open(path, O_RDONLY | O_CLOEXEC);
}

FILE *rdmt_debugfs_open_status(void)
{
	int fd = open_file("status", 0);

	return fd < 0 ? NULL : fdopen(fd, "r");
}

#define PORT_NAME_MAX	(RDMATRACE_DEV_LEN + 16)

struct reading {
	const struct rdmt_input_request *request;
	struct rdmt_facts *facts;
};

/* The paths are below the port's directory. A driver may lack any of them. */
static const struct {
	const char *key;
	const char *path;
	bool numbered;		/* the file says "4: ACTIVE" */
} port_files[] = {
	{ "driver_version", "../../device/driver/module/version", false },
	{ "model", "../../hca_type", false },
	{ "board", "../../board_id", false },
	{ "firmware", "../../fw_ver", false },
	{ "link_layer", "link_layer", false },
	{ "state", "state", true },
	{ "phys_state", "phys_state", true },
	{ "rate", "rate", false },
};

static const char *name_port(char name[PORT_NAME_MAX], const struct rdmt_port_name *port)
{
	snprintf(name, PORT_NAME_MAX, "%s/%u", port->dev, port->number);
	return name;
}

static void add_port(void *context, const struct rdmt_port_name *port)
{
	const struct reading *reading = context;
	char name[PORT_NAME_MAX], text[PATH_MAX];

	name_port(name, port);
	if (rdmt_sysfs_read_link(port, "../../device/driver", text, sizeof(text)))
		rdmt_facts_add(reading->facts, RDMT_FACT_PORT, name, "driver", basename(text));
	if (rdmt_request_spares(reading->request, port->dev)) {
		rdmt_facts_add(reading->facts, RDMT_FACT_PORT, name, "state", RDMT_FACT_NOT_ASKED);
		return;
	}
	for (size_t i = 0; i < ARRAY_SIZE(port_files); i++) {
		const char *value = text;

		rdmt_sysfs_read(port, port_files[i].path, text, sizeof(text));
		if (port_files[i].numbered)
			value += strspn(text, "0123456789: ");
		if (*value)
			rdmt_facts_add(reading->facts, RDMT_FACT_PORT, name, port_files[i].key,
				       value);
	}
}

static void add_counters_in(struct rdmt_facts *facts, const struct rdmt_port_name *port,
			    const char *directory)
{
	DIR *dir = rdmt_sysfs_open_dir(port, directory);
	char name[PORT_NAME_MAX], path[PATH_MAX], value[32];
	const struct dirent *entry;

	if (!dir)
		return;
	while ((entry = readdir(dir))) {
		snprintf(path, sizeof(path), "%s/%s", directory, entry->d_name);
		if (rdmt_counter_named(entry->d_name) &&
		    rdmt_sysfs_read(port, path, value, sizeof(value)) && strtoull(value, NULL, 10))
			rdmt_facts_add(facts, RDMT_FACT_COUNTER, name_port(name, port),
				       entry->d_name, value);
	}
	closedir(dir);
}

static void add_counters(void *context, const struct rdmt_port_name *port)
{
	const struct reading *reading = context;

	if (rdmt_request_spares(reading->request, port->dev))
		return;
	add_counters_in(reading->facts, port, "counters");
	add_counters_in(reading->facts, port, "hw_counters");
}

/* The lines for single probes, interfaces and QPs, whose keys have a blank, are left out. */
static void add_status(struct rdmt_facts *facts)
{
	int fd = rdmt_debugfs_open_quietly("status");
	FILE *file = fd < 0 ? NULL : fdopen(fd, "r");
	char *line = NULL;
	size_t size = 0;

	if (!file)
		return;
	while (getline(&line, &size, file) > 0) {
		char *colon = line + strcspn(line, ": ");

		if (strncmp(colon, ": ", 2) != 0)
			continue;
		line[strcspn(line, "\n")] = '\0';
		*colon = '\0';
		rdmt_facts_add(facts, RDMT_FACT_STATUS, "", line, colon + 2);
	}
	free(line);
	fclose(file);
}

/* What matters most comes first, in case a host with very many ports runs out of room. */
static void read_facts(const void *request, struct rdmt_facts *facts)
{
	struct reading reading = { request, facts };

	facts->real_ns = rdmt_now_ns();
	add_status(facts);
	rdmt_sysfs_visit_ports(add_port, &reading);
	rdmt_sysfs_visit_ports(add_counters, &reading);
}

void rdmt_host_facts_offer(const struct rdmt_source *source,
			   const struct rdmt_input_request *request)
{
	rdmt_source_set_live(source, read_facts, request);
}
