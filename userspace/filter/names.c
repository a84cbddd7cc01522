// SPDX-License-Identifier: GPL-2.0
/* The criteria that name things: devices (-i), hosts, jobs and network namespaces. */
#include <ctype.h>
#include <dirent.h>
#include <glob.h>
#include <sys/stat.h>

#include "filter/filter.h"
#include "host/ports.h"
#include "redact/redact.h"

/* -i: RDMA devices, their ports, and the network interfaces on those ports */

#define PORT_MAX	0xffff
#define NAME_SIZE	(RDMATRACE_DEV_LEN + 1)
#define KNOWN_MAX	32

/* One word of -i. */
struct choice {
	struct rdmt_port_name given;	/* the name in `dev` is a device's or an interface's */
	bool exists;
	bool has_port;			/* rdmt_devices_match_port() has been given one of its */
	/* For an interface: the port that it is on, and that port's source (NULL: this host). */
	struct rdmt_port_name home;
	const struct rdmt_source *home_source;
};

struct rdmt_devices {
	char known[KNOWN_MAX][NAME_SIZE];	/* existing names, to offer after a wrong one */
	size_t known_count;
	size_t count;
	struct choice choices[];
};

void rdmt_devices_add(struct rdmt_devices **devices, const char *word)
{
	size_t count = *devices ? (*devices)->count : 0, len = strcspn(word, "/:");
	struct choice *choice;

	if (!len || len >= NAME_SIZE)
		rdmt_usage_error("-i: '%s' is not a name such as rxe0, rxe0/1 or ib0", word);
	*devices = rdmt_realloc(*devices, 1, sizeof(**devices) + (count + 1) * sizeof(*choice));
	(*devices)->known_count = 0;
	(*devices)->count = count + 1;
	choice = memset(&(*devices)->choices[count], 0, sizeof(*choice));
	memcpy(choice->given.dev, word, len);
	if (word[len])
		choice->given.number = rdmt_option_number("-i DEV/PORT", word + len + 1, 1,
							  PORT_MAX);
}

static void add_known(struct rdmt_devices *devices, const char *name)
{
	for (size_t i = 0; i < devices->known_count; i++)
		if (!strcmp(devices->known[i], name))
			return;
	if (*name && devices->known_count < KNOWN_MAX)
		snprintf(devices->known[devices->known_count++], NAME_SIZE, "%s", name);
}

/* Notes that @port exists, and that the interface @netdev is on it. Either name may be empty. */
static void learn(struct rdmt_devices *devices, const struct rdmt_port_name *port,
		  const char *netdev, const struct rdmt_source *source)
{
	for (size_t i = 0; i < devices->count; i++) {
		struct choice *choice = &devices->choices[i];

		if (!strcasecmp(choice->given.dev, netdev)) {
			choice->exists = true;
			if (port->dev[0]) {
				choice->home = *port;
				choice->home_source = source;
			}
		} else if (!strcasecmp(choice->given.dev, port->dev)) {
			choice->exists = true;
		} else if (!choice->exists) {
			add_known(devices, port->dev);
			add_known(devices, netdev);
		}
	}
}

/* Learns the ports that @pattern finds. A path that is a file holds the name of an interface. */
static void learn_from_sysfs(struct rdmt_devices *devices, const char *pattern)
{
	char netdev[NAME_SIZE];
	glob_t paths;

	if (glob(pattern, GLOB_NOSORT, NULL, &paths))
		return;
	for (size_t i = 0; i < paths.gl_pathc; i++) {
		const char *dev = paths.gl_pathv[i] + strlen(SYSFS_DEVICES);
		size_t len = strcspn(dev, "/");
		struct rdmt_port_name port;

		snprintf(port.dev, sizeof(port.dev), "%.*s", (int)len, dev);
		port.number = strtoul(dev + len + strlen("/ports/"), NULL, 10);
		rdmt_read_line(paths.gl_pathv[i], netdev, sizeof(netdev));
		learn(devices, &port, netdev, NULL);
	}
	globfree(&paths);
}

/* The module lists IPoIB's interfaces of every namespace: "interface NAME: dev=DEV/PORT ...". */
static void learn_from_status(struct rdmt_devices *devices, const struct rdmt_status_line *line)
{
	const char *netdev = rdmt_status_subject(line, RDMT_STATUS_INTERFACE_KEY);
	const char *dev = strchr(line->value, '='), *slash = dev ? strchr(dev++, '/') : NULL;
	struct rdmt_port_name port = { 0 };

	if (!netdev)
		return;
	if (slash) {
		snprintf(port.dev, sizeof(port.dev), "%.*s", (int)(slash - dev), dev);
		port.number = strtoul(slash + 1, NULL, 10);
	}
	learn(devices, &port, netdev, NULL);
}

bool rdmt_devices_find_here(struct rdmt_devices *devices, bool needs_module)
{
	struct rdmt_status status = {};

	if (needs_module && !rdmt_status_read(&status, /* quietly= */ false))
		return false;
	learn_from_sysfs(devices, SYSFS_DEVICES "*/ports/*/gid_attrs");
	learn_from_sysfs(devices, SYSFS_DEVICES "*/ports/*/gid_attrs/ndevs/*");
	for (size_t i = 0; i < status.count; i++)
		learn_from_status(devices, &status.lines[i]);
	rdmt_status_free(&status);
	return true;
}

/* Compares two ports. Port 0 matches any, so an event of a whole device is on all its ports. */
static bool is_on(const struct rdmt_port_name *wanted, const struct rdmt_port_name *port)
{
	if (!port->dev[0] || strcasecmp(wanted->dev, port->dev) != 0)
		return false;
	return !wanted->number || !port->number || wanted->number == port->number;
}

bool rdmt_devices_match_port(struct rdmt_devices *devices, const struct rdmt_port_name *port,
			     const struct rdmt_source *source)
{
	bool matches = false;

	learn(devices, port, "", source);
	for (size_t i = 0; i < devices->count; i++) {
		struct choice *choice = &devices->choices[i];
		bool same_source = !choice->home_source || !source || choice->home_source == source;

		if (!is_on(&choice->given, port) && !(same_source && is_on(&choice->home, port)) &&
		    (source || !rdmt_port_has_netdev(port, choice->given.dev)))
			continue;
		choice->has_port |= port->number;
		matches = true;
	}
	return matches;
}

const struct rdmt_port_name *rdmt_devices_without_port(const struct rdmt_devices *devices)
{
	for (size_t i = 0; i < devices->count; i++)
		if (!devices->choices[i].has_port)
			return &devices->choices[i].given;
	return NULL;
}

bool rdmt_devices_match(struct rdmt_devices *devices, const struct rdmt_item *item)
{
	struct rdmt_port_name port = rdmt_port_of(&item->event);
	char netdev[RDMATRACE_NETDEV_LEN + 1] = "";
	struct rdmt_scope scope;

	rdmt_event_scope(&item->event, &scope);
	strncpy(netdev, scope.netdev ?: "", RDMATRACE_NETDEV_LEN);
	learn(devices, &port, netdev, item->source);
	for (size_t i = 0; i < devices->count; i++) {
		struct choice *choice = &devices->choices[i];
		bool same_source = !choice->home_source || choice->home_source == item->source;

		/* The route to a failed connection's peer may lead through another device. */
		if (scope.route_netdev &&
		    !strncasecmp(choice->given.dev, scope.route_netdev, RDMATRACE_NETDEV_LEN)) {
			choice->exists = true;
			return true;
		}
		if (is_on(&choice->given, &port) || !strcasecmp(choice->given.dev, netdev))
			return true;
		/* An event that names no interface matches every interface on its port. */
		if (!*netdev && same_source && is_on(&choice->home, &port))
			return true;
	}
	return false;
}

bool rdmt_devices_check(const struct rdmt_devices *devices)
{
	char list[RDMT_LIST_SIZE] = "";

	for (size_t i = 0; i < devices->known_count; i++)
		rdmt_list_add(list, sizeof(list), devices->known[i]);
	for (size_t i = 0; i < devices->count; i++) {
		if (devices->choices[i].exists)
			continue;
		rdmt_message("-i: no RDMA device or interface is called '%s'; there %s%s",
			     devices->choices[i].given.dev, *list ? "are: " : "is none", list);
		return false;
	}
	return true;
}

/* --host: patterns for the names of hosts */

#define DIGITS		"0123456789"
#define DIGITS_MAX	9

enum host_match { NOT_TESTED, MATCHES, DIFFERS };

struct rdmt_host_filter {
	__u8 by_source[RDMT_SOURCES_MAX];	/* enum host_match, by the source's index */
	size_t size;
	char patterns[];			/* one after another, each with its NUL */
};

/* "7" or "01-16", between brackets. */
struct range {
	unsigned long first;
	unsigned long last;
	size_t width;		/* numbers are padded with zeros to this many digits */
};

static bool take_number(const char **at, unsigned long *number)
{
	size_t digits = strspn(*at, DIGITS);

	*number = strtoul(*at, NULL, 10);
	*at += digits;
	return digits && digits <= DIGITS_MAX;
}

/* Parses the range after the '[' or ',' at *@at, and stops at the next ',' or ']'. */
static bool take_range(const char **at, struct range *range)
{
	range->width = strspn(++*at, DIGITS);
	if (!take_number(at, &range->first))
		return false;
	range->last = range->first;
	if (**at == '-') {
		++*at;
		if (!take_number(at, &range->last))
			return false;
	}
	return range->first <= range->last && (**at == ',' || **at == ']');
}

static bool is_valid_pattern(const char *word)
{
	struct range range;

	for (const char *at = word; *at; at++) {
		if (*at == ']')
			return false;
		if (*at != '[')
			continue;
		while (*at != ']')
			if (!take_range(&at, &range))
				return false;
	}
	return *word && *word != '.';
}

void rdmt_host_filter_add(struct rdmt_host_filter **hosts, const char *word)
{
	struct rdmt_host_filter *set;
	size_t len = strlen(word);

	if (!is_valid_pattern(word))
		rdmt_usage_error("--host: '%s' is not like node7, 'node*' or 'node[01-16,20]'",
				 word);
	/* In DNS, a full name may end with a dot. */
	len -= word[len - 1] == '.';
	set = *hosts ?: rdmt_alloc(1, sizeof(*set));
	set = rdmt_realloc(set, 1, sizeof(*set) + set->size + len + 1);
	snprintf(set->patterns + set->size, len + 1, "%s", word);
	set->size += len + 1;
	*hosts = set;
}

/* Returns true if the name's first @digits are a number in one of the ranges in @brackets. */
static bool is_in_ranges(const char *brackets, const char *name, size_t digits)
{
	unsigned long number = 0;
	struct range range;

	for (size_t i = 0; i < digits; i++)
		number = 10 * number + (name[i] - '0');
	while (*brackets != ']' && take_range(&brackets, &range)) {
		bool well_padded = digits == range.width || (digits > range.width && *name != '0');

		if (well_padded && number >= range.first && number <= range.last)
			return true;
	}
	return false;
}

/* Matches, ignoring case. fnmatch() would take [01-16] for the characters 0, 1 and 6. */
static bool fits(const char *pattern, const char *name)
{
	for (; *pattern != '*' && *pattern != '['; pattern++, name++) {
		if (!*pattern || !*name)
			return *pattern == *name;
		if (*pattern != '?' && tolower((__u8)*pattern) != tolower((__u8)*name))
			return false;
	}
	if (*pattern == '*')
		return fits(pattern + 1, name) || (*name && fits(pattern, name + 1));
	for (size_t digits = 1; digits <= strspn(name, DIGITS) && digits <= DIGITS_MAX; digits++)
		if (is_in_ranges(pattern, name, digits) &&
		    fits(strchr(pattern, ']') + 1, name + digits))
			return true;
	return false;
}

/* Matches a source's host. The domain is compared only if both pattern and host have one. */
static bool names_host(const char *pattern, const struct rdmt_source *source)
{
	const char *host = rdmt_unredacted_source(source)->host;
	char short_host[sizeof(source->host)], short_pattern[PATH_MAX];

	snprintf(short_host, sizeof(short_host), "%.*s", (int)strcspn(host, "."), host);
	snprintf(short_pattern, sizeof(short_pattern), "%.*s", (int)strcspn(pattern, "."), pattern);
	if (fits(pattern, host) || fits(pattern, short_host))
		return true;
	/* Without its domain, "*.example.com" would name every host. */
	return !strchr(host, '.') && strcmp(short_pattern, "*") != 0 && fits(short_pattern, host);
}

bool rdmt_host_filter_match(struct rdmt_host_filter *hosts, const struct rdmt_source *source)
{
	__u8 *match = &hosts->by_source[source->index];

	if (*match == NOT_TESTED) {
		*match = DIFFERS;
		for (size_t at = 0; at < hosts->size; at += strlen(hosts->patterns + at) + 1)
			if (names_host(hosts->patterns + at, source))
				*match = MATCHES;
	}
	return *match == MATCHES;
}

/* Returns a pattern that names no host of the input, or NULL. */
static const char *unmatched_pattern(const struct rdmt_host_filter *hosts)
{
	for (size_t at = 0; at < hosts->size; at += strlen(hosts->patterns + at) + 1) {
		unsigned int i = 0;

		while (rdmt_source_at(i) && !names_host(hosts->patterns + at, rdmt_source_at(i)))
			i++;
		if (!rdmt_source_at(i))
			return hosts->patterns + at;
	}
	return NULL;
}

bool rdmt_host_filter_check(const struct rdmt_host_filter *hosts)
{
	const char *pattern = unmatched_pattern(hosts), *previous = "";
	char list[RDMT_LIST_SIZE] = "";

	if (!pattern)
		return true;
	for (unsigned int i = 0; rdmt_source_at(i); i++) {
		const char *host = rdmt_unredacted_source(rdmt_source_at(i))->host;

		if (strcmp(host, previous) != 0)
			rdmt_list_add(list, sizeof(list), host);
		previous = host;
	}
	rdmt_message("--host: the input has no host called '%s'; there %s%s", pattern,
		     *list ? "are: " : "is none", list);
	return false;
}

bool rdmt_filter_names_exist(const struct rdmt_filter *filter)
{
	for (size_t i = 0; filter->devices && i < filter->devices->count; i++)
		if (!filter->devices->choices[i].exists)
			return false;
	return !filter->hosts || !unmatched_pattern(filter->hosts);
}

/* --job: the ids of Slurm's jobs, of pods and of containers */

/* A container's id may be shortened to this length, as `docker ps` shows it. */
#define SHORT_ID_LEN	12
/* The set of matching cgroups is emptied when it reaches this size. */
#define JOB_CGROUPS_MAX	65536

void rdmt_jobs_add(struct rdmt_filter *filter, const char *word)
{
	size_t len = 0;

	while (isalnum((__u8)word[len]) || word[len] == '-')
		len++;
	if (!len || len >= RDMT_JOB_SIZE || word[len])
		rdmt_usage_error("--job: '%s' is not %s", word,
				 "a Slurm job's own id, a pod's UID or a container's id");
	filter->jobs = array_grow(filter->jobs, filter->job_count, sizeof(*filter->jobs));
	memcpy(filter->jobs[filter->job_count++], word, len);
}

/* Returns true if the event's cgroup path shows one of the filter's jobs. */
static bool path_has_job(const struct rdmt_filter *filter, const struct rdmt_event *event)
{
	char id[RDMT_JOB_SIZE];

	if (!rdmt_job_of(id, event->cgroup, event->cgroup_len))
		return false;
	for (size_t i = 0; i < filter->job_count; i++) {
		size_t len = strlen(filter->jobs[i]);
		bool may_be_short = strlen(id) == RDMT_CONTAINER_ID_LEN && len >= SHORT_ID_LEN;

		if (!strncasecmp(filter->jobs[i], id, may_be_short ? len : sizeof(id)))
			return true;
	}
	return false;
}

/* Only some records have their cgroup's path. The others match by the cgroup's number. */
bool rdmt_jobs_match(struct rdmt_filter *filter, const struct rdmt_item *item)
{
	const struct rdmt_event *event = &item->event;
	uint64_t cgroup;

	if (!event->conn || !event->conn->cgroup)
		return false;
	cgroup = hash_number(item->source->index, le32_to_cpu(event->conn->cgroup));
	if (!event->cgroup_len)
		return hash_first(&filter->job_cgroups, cgroup);
	if (!path_has_job(filter, event))
		return false;
	if (filter->job_cgroups.count == JOB_CGROUPS_MAX)
		hash_clear(&filter->job_cgroups, free);
	hash_set_add(&filter->job_cgroups, cgroup);
	return true;
}

/* --netns: network namespaces */

#define NETNS_DIR	"/run/netns"

/*
 * The kernel gives a deleted namespace's inode number to the next one. So a namespace that is
 * given by its name or path matches this host's events only from its creation on.
 */
struct rdmt_namespace {
	__u32 inode;
	__u64 created_ns;	/* monotonic; 0: unknown, or given by number */
	__u8 load_id[16];	/* the load whose events are compared with that time */
};

/* Reads the module's `namespaces`: a line "load: ID", then "INODE CREATED_NS" for each. */
static void find_creation(struct rdmt_namespace *namespace)
{
	/* Failing is no error, since captures can be read without the module and without root. */
	int fd = rdmt_debugfs_open_quietly("namespaces");
	FILE *list = fd < 0 ? NULL : fdopen(fd, "r");
	char line[64], id[33], *rest;

	if (!list)
		return;
	if (fscanf(list, "load: %32s ", id) == 1 &&
	    rdmt_parse_hex(id, namespace->load_id, sizeof(namespace->load_id)))
		while (fgets(line, sizeof(line), list))
			if (strtoull(line, &rest, 10) == namespace->inode)
				namespace->created_ns = strtoull(rest, NULL, 10);
	fclose(list);
}

static _Noreturn void unknown_netns(const char *word)
{
	DIR *dir = opendir(NETNS_DIR);
	const struct dirent *entry;
	char list[RDMT_LIST_SIZE] = "";

	while (dir && (entry = readdir(dir)))
		if (entry->d_name[0] != '.')
			rdmt_list_add(list, sizeof(list), entry->d_name);
	if (dir)
		closedir(dir);
	rdmt_usage_error("--netns: '%s' is not an inode number, a path or a name in %s (%s)", word,
			 NETNS_DIR, *list ? list : "there is none");
}

void rdmt_namespaces_add(struct rdmt_filter *filter, const char *word)
{
	char text[sizeof(NETNS_DIR) + PATH_MAX];
	struct rdmt_namespace *added;
	struct stat status;
	__u64 inode;

	filter->namespaces = array_grow(filter->namespaces, filter->namespace_count,
					sizeof(*added));
	added = &filter->namespaces[filter->namespace_count++];
	snprintf(text, sizeof(text), "%s%s", strchr(word, '/') ? "" : NETNS_DIR "/", word);
	if (!stat(text, &status) && S_ISREG(status.st_mode)) {
		added->inode = status.st_ino;
		find_creation(added);
		return;
	}
	/* Accept the number as readlink shows it too: net:[4026531840]. */
	if (starts_with(word, "net:[")) {
		word += strlen("net:[");
		snprintf(text, sizeof(text), "%.*s", (int)strcspn(word, "]"), word);
		word = text;
	}
	if (!rdmt_parse_number(word, &inode) || !inode || inode > UINT_MAX)
		unknown_netns(word);
	added->inode = inode;
}

bool rdmt_namespaces_match(const struct rdmt_filter *filter, __u32 inode,
			   const struct rdmt_item *item)
{
	const struct rdmatrace_repeats *repeats = item->event.body;
	/* Take a storm's start: its count may be written long after its namespace has gone. */
	__u64 ns = le64_to_cpu(item->event.type == RDMATRACE_CONN_REPEATS ?
			       repeats->first_ns : item->event.header->mono_ns);

	for (size_t i = 0; i < filter->namespace_count; i++) {
		const struct rdmt_namespace *wanted = &filter->namespaces[i];

		if (wanted->inode == inode &&
		    (ns >= wanted->created_ns ||
		     memcmp(wanted->load_id, item->source->load_id, sizeof(wanted->load_id)) != 0))
			return true;
	}
	return false;
}
