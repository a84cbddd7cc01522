// SPDX-License-Identifier: GPL-2.0
/* Finds and opens the loaded module's files, and splits its `status` into lines. */
#include <fcntl.h>
#include <mntent.h>
#include <unistd.h>

#include "host/host.h"

#define SYSFS_DIR	"/sys/module/rdmatrace"
#define USUAL_DEBUGFS	"/sys/kernel/debug"
#define NOT_LOADED	"the module is not loaded; run: sudo modprobe rdmatrace"

/* Puts the module's directory in @dir. Returns false if debugfs is not mounted. */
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

/* Puts the module's directory in @dir. Returns NULL, or else what is wrong. */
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

/* Returns -1 if the file cannot be opened, and then says what to do unless @quietly. */
static int open_file(const char *name, int flags, bool quietly)
{
	char dir[PATH_MAX], path[PATH_MAX + NAME_MAX];
	const char *problem = find_dir(dir);
	int fd, error;

	if (problem) {
		if (!quietly)
			rdmt_message("%s", problem);
		return -1;
	}
	snprintf(path, sizeof(path), "%s/%s", dir, name);
	fd = open(path, O_RDONLY | O_CLOEXEC | flags);
	if (fd >= 0 || quietly)
		return fd;

	error = errno;
	if (error == EACCES)
		rdmt_message("only root may read %s; run this with sudo", dir);
	else if (error == ENOENT && access(dir, F_OK))
		rdmt_message("%s does not exist: " NOT_LOADED, dir);
	else if (error == ENOENT)
		rdmt_message("the loaded module has no %s: %s", name,
			     "install it and this reader from one release");
	else
		rdmt_message("cannot open %s: %s", path, strerror(error));
	return -1;
}

static void warn_of_snaplen(__u32 snaplen)
{
	static const char path[] = SYSFS_DIR "/parameters/snaplen_max";
	char text[16];

	if (rdmt_read_line(path, text, sizeof(text)) && strtoul(text, NULL, 10) < snaplen)
		rdmt_message("the module keeps only %lu bytes of a packet; for more: echo %u >%s",
			     strtoul(text, NULL, 10), snaplen, path);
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
	int fd = open_file(stream_name(request), request->follow ? O_NONBLOCK : 0,
			   /* quietly= */ false);

	if (fd < 0)
		return -1;
	if (!request->history && lseek(fd, 0, SEEK_END) < 0 && errno != ESPIPE) {
		rdmt_message("cannot skip the history: %s", strerror(errno));
		close(fd);
		return -1;
	}
	if (request->snaplen && !request->snaplen_all)
		warn_of_snaplen(request->snaplen);
	return fd;
}

int rdmt_debugfs_open_quietly(const char *name)
{
	return open_file(name, /* flags= */ 0, /* quietly= */ true);
}

/* Takes over @text. A probe's key has a colon of its own, but no blank after it. */
static void add_status_line(struct rdmt_status *status, char *text)
{
	char *colon;

	text[strcspn(text, "\n")] = '\0';
	colon = strstr(text, ": ");
	if (colon)
		*colon = '\0';
	status->lines = array_grow(status->lines, status->count, sizeof(*status->lines));
	status->lines[status->count++] = (struct rdmt_status_line){ text, colon ? colon + 2 : "" };
}

bool rdmt_status_read(struct rdmt_status *status, bool quietly)
{
	FILE *file = fdopen(open_file("status", /* flags= */ 0, quietly), "r");
	char *text = NULL;

	*status = (struct rdmt_status){};
	if (!file)
		return false;
	for (size_t size = 0; getline(&text, &size, file) > 0; text = NULL, size = 0)
		add_status_line(status, text);
	status->error = ferror(file) ? errno : 0;
	free(text);
	fclose(file);
	return true;
}

const char *rdmt_status_value(const struct rdmt_status *status, const char *key)
{
	for (size_t i = 0; i < status->count; i++)
		if (!strcmp(status->lines[i].key, key))
			return status->lines[i].value;
	return NULL;
}

const char *rdmt_status_subject(const struct rdmt_status_line *line, const char *prefix)
{
	return starts_with(line->key, prefix) ? line->key + strlen(prefix) : NULL;
}

void rdmt_status_free(struct rdmt_status *status)
{
	for (size_t i = 0; i < status->count; i++)
		free(status->lines[i].key);
	free(status->lines);
}
