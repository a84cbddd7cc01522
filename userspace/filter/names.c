// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "filter/filter.h"
#include "format.h"
#include "host/host.h"
#include "redact/redact.h"
#include "util/util.h"

#define SYSFS_DEVICES	"/sys/class/infiniband/"
#define PORT_MAX	0xffff
#define NAME_SIZE	(RDMATRACE_DEV_LEN + 1)
/* So many names are kept for the message about a wrong one. */
#define KNOWN_MAX	32

struct port {
	char dev[NAME_SIZE];
	unsigned int number;	/* 0: any, or unknown */
};

struct choice {
	struct port given;
	bool exists;
	/* If the name is an interface's: where that is, and on which host if not on this one. */
	struct port home;
	const struct rdmt_source *home_source;
};

struct rdmt_devices {
	char known[KNOWN_MAX][NAME_SIZE];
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

static void remember(struct rdmt_devices *devices, const char *name)
{
	for (size_t i = 0; i < devices->known_count; i++)
		if (!strcmp(devices->known[i], name))
			return;
	if (*name && devices->known_count < KNOWN_MAX)
		snprintf(devices->known[devices->known_count++], NAME_SIZE, "%s", name);
}

/* Notes that a port exists, and that the interface, if there is one, is on it. */
static void learn(struct rdmt_devices *devices, const struct port *port, const char *netdev,
		  const struct rdmt_source *source)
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
			remember(devices, port->dev);
			remember(devices, netdev);
		}
	}
}

static void read_word(const char *path, char word[NAME_SIZE])
{
	FILE *file = fopen(path, "re");

	if (!file || !fgets(word, NAME_SIZE, file))
		*word = '\0';
	word[strcspn(word, "\n")] = '\0';
	if (file)
		fclose(file);
}

/* RoCE and iWARP ports name their interfaces beside their GIDs. */
static void learn_from_sysfs(struct rdmt_devices *devices, const char *pattern)
{
	char netdev[NAME_SIZE];
	glob_t paths;

	if (glob(pattern, GLOB_NOSORT, NULL, &paths))
		return;
	for (size_t i = 0; i < paths.gl_pathc; i++) {
		const char *dev = paths.gl_pathv[i] + strlen(SYSFS_DEVICES);
		size_t len = strcspn(dev, "/");
		struct port port;

		snprintf(port.dev, sizeof(port.dev), "%.*s", (int)len, dev);
		port.number = strtoul(dev + len + strlen("/ports/"), NULL, 10);
		read_word(paths.gl_pathv[i], netdev);
		learn(devices, &port, netdev, NULL);
	}
	globfree(&paths);
}

/* The module lists IPoIB's interfaces of every namespace: "interface NAME: dev=DEV/PORT ...". */
static void learn_from_status(struct rdmt_devices *devices, const struct rdmt_status_line *line)
{
	const char *netdev = rdmt_status_subject(line, RDMT_STATUS_INTERFACE_KEY);
	const char *dev = strchr(line->value, '='), *slash = dev ? strchr(dev++, '/') : NULL;
	struct port port = { 0 };

	if (!netdev)
		return;
	if (slash) {
		snprintf(port.dev, sizeof(port.dev), "%.*s", (int)(slash - dev), dev);
		port.number = strtoul(slash + 1, NULL, 10);
	}
	learn(devices, &port, netdev, NULL);
}

bool rdmt_devices_find_here(struct rdmt_devices *devices)
{
	struct rdmt_status status;

	if (!rdmt_status_read(&status, false))
		return false;
	learn_from_sysfs(devices, SYSFS_DEVICES "*/ports/*/gid_attrs");
	learn_from_sysfs(devices, SYSFS_DEVICES "*/ports/*/gid_attrs/ndevs/*");
	for (size_t i = 0; i < status.count; i++)
		learn_from_status(devices, &status.lines[i]);
	rdmt_status_free(&status);
	return true;
}

/* An event of the whole device concerns each of its ports. */
static bool is_on(const struct port *wanted, const struct port *port)
{
	return port->dev[0] && !strcasecmp(wanted->dev, port->dev) &&
	       (!wanted->number || !port->number || wanted->number == port->number);
}

bool rdmt_devices_match(struct rdmt_devices *devices, const struct rdmt_item *item)
{
	struct port port = { .number = le16_to_cpu(item->event.header->dev_port) };
	char netdev[RDMATRACE_NETDEV_LEN + 1] = "";
	struct rdmt_scope scope;

	rdmt_event_scope(&item->event, &scope);
	memcpy(port.dev, item->event.dev, item->event.dev_len);
	strncpy(netdev, scope.netdev ?: "", RDMATRACE_NETDEV_LEN);
	learn(devices, &port, netdev, item->source);
	for (size_t i = 0; i < devices->count; i++) {
		struct choice *choice = &devices->choices[i];

		/* A failed connection's route need not lead through its own device. */
		if (scope.route_netdev &&
		    !strncasecmp(choice->given.dev, scope.route_netdev, RDMATRACE_NETDEV_LEN)) {
			choice->exists = true;
			return true;
		}
		if (is_on(&choice->given, &port) || !strcasecmp(choice->given.dev, netdev))
			return true;
		if (!*netdev && is_on(&choice->home, &port) &&
		    (!choice->home_source || choice->home_source == item->source))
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
		rdmt_report("-i: no RDMA device or interface is called '%s'; there %s%s",
			    devices->choices[i].given.dev, *list ? "are: " : "is none", list);
		return false;
	}
	return true;
}

void rdmt_devices_free(struct rdmt_devices *devices)
{
	free(devices);
}

#define DIGITS		"0123456789"
#define DIGITS_MAX	9

enum answer { NOT_ASKED, MATCHES, DIFFERS };

struct pattern {
	char *text;
	char *without_domain;
};

struct rdmt_host_filter {
	struct pattern *patterns;
	size_t count;
	__u8 answers[RDMT_SOURCES_MAX];		/* enum answer, by the source's index */
};

/* "7" or "01-16", between brackets. */
struct range {
	unsigned long first;
	unsigned long last;
	size_t width;		/* smaller numbers have leading zeros */
};

static bool take_number(const char **at, unsigned long *number)
{
	size_t digits = strspn(*at, DIGITS);

	*number = strtoul(*at, NULL, 10);
	*at += digits;
	return digits && digits <= DIGITS_MAX;
}

/* @at is at a '[' or ',', and moves to the next ',' or ']'. Returns false if it is no range. */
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

static bool is_pattern(const char *word)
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
	struct rdmt_host_filter *set = *hosts ?: rdmt_alloc(1, sizeof(*set));
	size_t len = strlen(word), short_len = strcspn(word, ".");

	*hosts = set;
	if (!is_pattern(word))
		rdmt_usage_error("--host: '%s' is not like node7, 'node*' or 'node[01-16,20]'",
				 word);
	/* In DNS, a full name may end with a dot. */
	len -= word[len - 1] == '.';
	set->patterns = array_grow(set->patterns, set->count, sizeof(*set->patterns));
	set->patterns[set->count++] = (struct pattern){
		memcpy(rdmt_alloc(len + 1, 1), word, len),
		memcpy(rdmt_alloc(short_len + 1, 1), word, short_len),
	};
}

/* True if the first @digits of the name are a number that stands between the brackets. */
static bool is_in_ranges(const char *brackets, const char *name, size_t digits)
{
	char text[DIGITS_MAX + 1];
	unsigned long number;
	struct range range;

	snprintf(text, sizeof(text), "%.*s", (int)digits, name);
	number = strtoul(text, NULL, 10);
	while (*brackets != ']' && take_range(&brackets, &range))
		if (number >= range.first && number <= range.last &&
		    (digits == range.width || (digits > range.width && *name != '0')))
			return true;
	return false;
}

/* fnmatch() would take [01-16] for the characters 0, 1 and 6. */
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

/* The domain counts only where both have one. */
static bool names_host(const struct pattern *pattern, const struct rdmt_source *source)
{
	char short_name[sizeof(source->host)];
	const char *host = rdmt_unredacted_source(source)->host;

	snprintf(short_name, sizeof(short_name), "%.*s", (int)strcspn(host, "."), host);
	if (fits(pattern->text, host) || fits(pattern->text, short_name))
		return true;
	/* Without its domain, "*.example.com" would name every host. */
	return !strchr(host, '.') && strcmp(pattern->without_domain, "*") != 0 &&
	       fits(pattern->without_domain, host);
}

bool rdmt_host_filter_match(struct rdmt_host_filter *hosts, const struct rdmt_source *source)
{
	__u8 *answer = &hosts->answers[source->index];

	if (*answer == NOT_ASKED) {
		*answer = DIFFERS;
		for (size_t i = 0; i < hosts->count; i++)
			if (names_host(&hosts->patterns[i], source))
				*answer = MATCHES;
	}
	return *answer == MATCHES;
}

static bool names_any_host(const struct pattern *pattern)
{
	for (unsigned int i = 0; rdmt_source_at(i); i++)
		if (names_host(pattern, rdmt_source_at(i)))
			return true;
	return false;
}

static void report_unknown(const struct pattern *pattern)
{
	char list[RDMT_LIST_SIZE] = "";
	const char *previous = "";

	for (unsigned int i = 0; rdmt_source_at(i); i++) {
		const char *host = rdmt_unredacted_source(rdmt_source_at(i))->host;

		if (strcmp(host, previous) != 0)
			rdmt_list_add(list, sizeof(list), host);
		previous = host;
	}
	rdmt_report("--host: the input has no host called '%s'; there %s%s", pattern->text,
		    *list ? "are: " : "is none", list);
}

bool rdmt_host_filter_check(const struct rdmt_host_filter *hosts)
{
	for (size_t i = 0; i < hosts->count; i++) {
		if (!names_any_host(&hosts->patterns[i])) {
			report_unknown(&hosts->patterns[i]);
			return false;
		}
	}
	return true;
}

void rdmt_host_filter_free(struct rdmt_host_filter *hosts)
{
	if (!hosts)
		return;
	for (size_t i = 0; i < hosts->count; i++) {
		free(hosts->patterns[i].text);
		free(hosts->patterns[i].without_domain);
	}
	free(hosts->patterns);
	free(hosts);
}

/* `docker ps` and its like show so much of a container's id. */
#define SHORT_ID_LEN	12
/* Beyond so many, matching cgroups are learned afresh. */
#define MATCHES_MAX	65536

struct rdmt_job_filter {
	char (*ids)[RDMT_JOB_SIZE];
	size_t count;
	struct hash_table matches;	/* the hashes of a source and a cgroup's number in it */
};

static bool may_be_id(const char *word)
{
	size_t len = 0;

	while (isalnum((unsigned char)word[len]) || word[len] == '-')
		len++;
	return len && len < RDMT_JOB_SIZE && !word[len];
}

void rdmt_job_filter_add(struct rdmt_job_filter **jobs, const char *word)
{
	struct rdmt_job_filter *set = *jobs ?: rdmt_alloc(1, sizeof(*set));

	*jobs = set;
	if (!may_be_id(word))
		rdmt_usage_error("--job: '%s' is not %s", word,
				 "a Slurm job's own id, a pod's UID or a container's id");
	set->ids = rdmt_realloc(set->ids, set->count + 1, sizeof(*set->ids));
	memcpy(set->ids[set->count++], word, strlen(word) + 1);
}

static bool names_job(const char *word, const char *id)
{
	if (strlen(id) == RDMT_CONTAINER_ID_LEN && strlen(word) >= SHORT_ID_LEN)
		return !strncasecmp(word, id, strlen(word));
	return !strcasecmp(word, id);
}

static bool shows_named_job(const struct rdmt_job_filter *jobs, const struct rdmt_event *event)
{
	char id[RDMT_JOB_SIZE];

	if (!rdmt_job_of(id, event->cgroup, event->cgroup_len))
		return false;
	for (size_t i = 0; i < jobs->count; i++)
		if (names_job(jobs->ids[i], id))
			return true;
	return false;
}

bool rdmt_job_filter_match(struct rdmt_job_filter *jobs, const struct rdmt_item *item)
{
	const struct rdmt_event *event = &item->event;
	uint64_t hash;

	if (!event->conn || !event->conn->cgroup)
		return false;
	hash = hash_number(0, (uint64_t)item->source->index << 32 |
			      le32_to_cpu(event->conn->cgroup));
	if (!event->cgroup_len)
		return hash_first(&jobs->matches, hash);
	if (!shows_named_job(jobs, event))
		return false;
	if (jobs->matches.count == MATCHES_MAX)
		hash_clear(&jobs->matches, free);
	hash_set_add(&jobs->matches, hash);
	return true;
}

void rdmt_job_filter_free(struct rdmt_job_filter *jobs)
{
	if (!jobs)
		return;
	hash_clear(&jobs->matches, free);
	free(jobs->ids);
	free(jobs);
}

#define LOAD_KEY	"load: "

static bool parse_load(const char *line, __u8 load_id[16])
{
	if (strncmp(line, LOAD_KEY, strlen(LOAD_KEY)) != 0)
		return false;
	line += strlen(LOAD_KEY);
	if (strspn(line, "0123456789abcdef") != 32)
		return false;
	for (size_t i = 0; i < 16; i++)
		load_id[i] = strtoul((char[]){ line[2 * i], line[2 * i + 1], '\0' }, NULL, 16);
	return true;
}

static void find_creation(struct rdmt_namespace *namespace)
{
	/* Captures can be read without the module, and without root. */
	int fd = rdmt_debugfs_open_quietly("namespaces");
	FILE *list = fd < 0 ? NULL : fdopen(fd, "r");
	char line[64], *rest;

	if (!list)
		return;
	if (fgets(line, sizeof(line), list) && parse_load(line, namespace->load_id))
		while (fgets(line, sizeof(line), list))
			if (strtoull(line, &rest, 10) == namespace->inode)
				namespace->since_ns = strtoull(rest, NULL, 10);
	fclose(list);
}

void rdmt_namespaces_add(struct rdmt_namespaces *namespaces, __u32 inode, bool present)
{
	struct rdmt_namespace namespace = { .inode = inode };

	if (present)
		find_creation(&namespace);
	namespaces->values = array_grow(namespaces->values, namespaces->count, sizeof(namespace));
	namespaces->values[namespaces->count++] = namespace;
}

/* A storm's count can be reported long after its namespace has gone. */
static __u64 time_of(const struct rdmt_event *event)
{
	const struct rdmatrace_repeats *repeats = event->body;

	return le64_to_cpu(event->type == RDMATRACE_CONN_REPEATS ? repeats->first_ns :
								   event->header->mono_ns);
}

bool rdmt_namespaces_match(const struct rdmt_namespaces *namespaces, __u32 inode,
			   const struct rdmt_item *item)
{
	for (size_t i = 0; i < namespaces->count; i++) {
		const struct rdmt_namespace *wanted = &namespaces->values[i];

		if (wanted->inode == inode &&
		    (time_of(&item->event) >= wanted->since_ns ||
		     memcmp(wanted->load_id, item->source->load_id, sizeof(wanted->load_id)) != 0))
			return true;
	}
	return false;
}
