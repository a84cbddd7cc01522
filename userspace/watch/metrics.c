// SPDX-License-Identifier: GPL-2.0
/* Counts ends, and writes the counts in Prometheus's text format for node_exporter. */
#include <inttypes.h>
#include <sys/stat.h>

#include "watch/watch.h"

#define PREFIX		"rdmatrace_"
#define HELP_START	"# HELP " PREFIX
#define US_PER_SECOND	1e6
/* No device gets this label, because a blank in a name is escaped. */
#define OTHER_DEVS	"other devices"

static const uint32_t setup_bounds_us[SETUP_BOUNDS] = {
	500, 1000, 2500, 5000, 10000, 25000, 50000, 100000, 250000, 1000000, 5000000, 30000000,
};

struct dev_metrics {
	uint64_t failures[CAUSE_END][ROLE_END];
	uint64_t outcomes[OUTCOME_END][ROLE_END];
	uint64_t open;
	/* Printable ASCII without quotes, as the log has it; empty if unknown. */
	char name[RDMATRACE_DEV_LEN * sizeof("\\xff")];
};

/* Finds or adds the end's device. The entry at METRICS_DEVS_MAX takes all further ones. */
static struct dev_metrics *dev_of(struct metrics *metrics, const struct end *end)
{
	struct dev_metrics *dev;
	struct strbuf name = {};

	buf_add_dev(&name, end_dev(end), /* port= */ 0);
	for (size_t i = 0; i < metrics->dev_count; i++)
		if (i == METRICS_DEVS_MAX || !strcmp(metrics->devs[i]->name, name.text))
			return metrics->devs[i];
	if (metrics->dev_count == METRICS_DEVS_MAX) {
		buf_clear(&name);
		buf_add(&name, OTHER_DEVS);
	}
	dev = rdmt_alloc(1, sizeof(*dev));
	memcpy(dev->name, name.text, name.length);
	metrics->devs[metrics->dev_count++] = dev;
	return dev;
}

void metrics_count_failure(struct metrics *metrics, const struct end *end)
{
	struct dev_metrics *dev = dev_of(metrics, end);

	dev->failures[end->verdict.rule->cause][end->role] += 1 + end_unlisted(end);
}

void metrics_count_outcome(struct metrics *metrics, const struct end *end)
{
	dev_of(metrics, end)->outcomes[end->verdict.outcome][end->role]++;
}

void metrics_count_setup(struct metrics *metrics, const struct end *end)
{
	size_t bucket = 0;

	while (bucket < SETUP_BOUNDS && end->setup_us > setup_bounds_us[bucket])
		bucket++;
	metrics->totals.setups[bucket]++;
	metrics->totals.setups_us += end->setup_us;
}

void metrics_forget_open(struct metrics *metrics)
{
	for (size_t i = 0; i < metrics->dev_count; i++)
		metrics->devs[i]->open = 0;
}

void metrics_count_open(struct metrics *metrics, const struct end *end)
{
	dev_of(metrics, end)->open++;
}

static unsigned int list_length(const char *list)
{
	unsigned int length = 0;

	for (; list && *list; list = strchr(list + 1, ','))
		length++;
	return length;
}

void metrics_count_missing_probes(struct metrics *metrics)
{
	struct rdmt_status status;

	metrics->probes_known = rdmt_status_read(&status, /* quietly= */ true) && !status.error;
	metrics->probes_missing = 0;
	for (const char *const *key = rdmt_missing_probe_keys; *key; key++)
		metrics->probes_missing += list_length(rdmt_status_value(&status, *key));
	rdmt_status_free(&status);
}

static void print_heading(FILE *file, const char *name, const char *type, const char *help)
{
	fprintf(file, HELP_START "%s %s\n# TYPE " PREFIX "%s %s\n", name, help, name, type);
}

static void print_dev(FILE *file, const char *name)
{
	fputs("dev=\"", file);
	for (const char *at = name; *at; at++) {
		if (*at == '\\')
			fputc('\\', file);
		fputc(*at, file);
	}
	fputc('"', file);
}

/* Of the many possible series, only those that have counted something exist. */
static void print_by_role(FILE *file, const char *name_and_label, const char *value,
			  const struct dev_metrics *dev, const uint64_t *counts)
{
	for (enum role role = 0; role < ROLE_END; role++) {
		if (!counts[role])
			continue;
		fprintf(file, PREFIX "%s=\"%s\",", name_and_label, value);
		print_dev(file, dev->name);
		fprintf(file, ",role=\"%s\"} %" PRIu64 "\n", role_name(role), counts[role]);
	}
}

static void print_devs(const struct metrics *metrics, FILE *file)
{
	struct dev_metrics *const *dev, *const *end = metrics->devs + metrics->dev_count;

	print_heading(file, "failures_total", "counter", "Verdicts that have a cause.");
	for (dev = metrics->devs; dev < end; dev++)
		for (enum cause cause = 0; cause < CAUSE_END; cause++)
			print_by_role(file, "failures_total{cause", cause_name(cause), *dev,
				      (*dev)->failures[cause]);

	print_heading(file, "connections_total", "counter", "Connection ends that are over.");
	for (dev = metrics->devs; dev < end; dev++)
		for (enum outcome outcome = 0; outcome < OUTCOME_END; outcome++)
			print_by_role(file, "connections_total{outcome", outcome_name(outcome),
				      *dev, (*dev)->outcomes[outcome]);

	print_heading(file, "connections_open", "gauge", "Connection ends that are established.");
	for (dev = metrics->devs; dev < end; dev++) {
		fputs(PREFIX "connections_open{", file);
		print_dev(file, (*dev)->name);
		fprintf(file, "} %" PRIu64 "\n", (*dev)->open);
	}
}

static void print_setups(const struct metrics *metrics, FILE *file)
{
	uint64_t count = 0;

	print_heading(file, "setup_seconds", "histogram", "How long ends took to be established.");
	for (size_t i = 0; i < SETUP_BOUNDS; i++) {
		count += metrics->totals.setups[i];
		fprintf(file, PREFIX "setup_seconds_bucket{le=\"%g\"} %" PRIu64 "\n",
			setup_bounds_us[i] / US_PER_SECOND, count);
	}
	count += metrics->totals.setups[SETUP_BOUNDS];
	fprintf(file, PREFIX "setup_seconds_bucket{le=\"+Inf\"} %" PRIu64 "\n", count);
	fprintf(file, PREFIX "setup_seconds_sum %.6f\n",
		(double)metrics->totals.setups_us / US_PER_SECOND);
	fprintf(file, PREFIX "setup_seconds_count %" PRIu64 "\n", count);
}

/* Gives the label `dev` of a finding, and returns a hash of all its labels. */
static uint64_t series_of(const struct finding *finding, struct strbuf *dev)
{
	buf_clear(dev);
	if (finding->port)
		buf_add_word(dev, finding->port->name.dev, sizeof(finding->port->name.dev));
	return hash_text(hash_number(finding->check, finding->severity), dev->text, dev->length);
}

static void print_findings(const struct inspection *inspection, FILE *file)
{
	struct hash_table counts = {};
	struct strbuf dev;

	print_heading(file, "check_findings", "gauge",
		      "What `rdmatrace check` finds on this node.");
	for (size_t i = 0; i < inspection->finding_count; i++)
		++*hash_counter(&counts, series_of(&inspection->findings[i], &dev));
	for (size_t i = 0; i < inspection->finding_count; i++) {
		const struct finding *finding = &inspection->findings[i];
		uint64_t *count = hash_counter(&counts, series_of(finding, &dev));

		if (!*count)
			continue;
		fprintf(file, PREFIX "check_findings{check=\"%s\",severity=\"%s\",",
			check_name(finding->check), severity_name(finding->severity));
		print_dev(file, dev.text);
		fprintf(file, "} %" PRIu64 "\n", *count);
		*count = 0;
	}
	hash_clear(&counts, free);
}

static void print_single(FILE *file, const char *name, const char *type, uint64_t value,
			 const char *help)
{
	print_heading(file, name, type, help);
	fprintf(file, PREFIX "%s %" PRIu64 "\n", name, value);
}

static void print_metrics(const void *data, FILE *file)
{
	const struct metrics *metrics = data;

	print_devs(metrics, file);
	print_heading(file, "jobs", "gauge", "Jobs that are open, or ended in the last minutes.");
	for (enum job_state state = 0; state < JOB_STATE_END; state++)
		fprintf(file, PREFIX "jobs{state=\"%s\"} %" PRIu64 "\n", job_state_name(state),
			metrics->jobs[state]);
	if (metrics->inspection)
		print_findings(metrics->inspection, file);
	print_setups(metrics, file);
	print_single(file, "events_lost_total", "counter", metrics->totals.events_lost,
		     "Events that were overwritten unread, or that the kernel's probes skipped.");
	print_single(file, "save_errors_total", "counter", metrics->totals.save_errors,
		     "Writes to the captures that failed, as on a full disk.");
	if (metrics->probes_known)
		print_single(file, "probes_missing", "gauge", metrics->probes_missing,
			     "Probes that do not work. A whole module that is not traced is one.");
	if (metrics->totals.start_real_ns)
		print_single(file, "start_time_seconds", "gauge",
			     metrics->totals.start_real_ns / RDMT_NS_PER_SECOND,
			     "When the counting began, in seconds since 1970.");
}

void metrics_save(const struct metrics *metrics, FILE *file)
{
	fwrite(&metrics->totals, sizeof(metrics->totals), 1, file);
	fputc((int)metrics->dev_count, file);
	for (size_t i = 0; i < metrics->dev_count; i++)
		fwrite(metrics->devs[i], sizeof(struct dev_metrics), 1, file);
}

bool metrics_restore(struct metrics *metrics, FILE *file)
{
	struct metric_totals totals;
	struct dev_metrics dev;
	int count;

	if (fread(&totals, sizeof(totals), 1, file) != 1)
		return false;
	metrics->totals = totals;
	for (count = fgetc(file); count > 0 && metrics->dev_count <= METRICS_DEVS_MAX; count--) {
		if (fread(&dev, sizeof(dev), 1, file) != 1)
			return false;
		dev.name[sizeof(dev.name) - 1] = '\0';
		metrics->devs[metrics->dev_count++] = rdmt_copy(&dev, sizeof(dev));
	}
	return !count;
}

void metrics_free(struct metrics *metrics)
{
	for (size_t i = 0; i < metrics->dev_count; i++)
		free(metrics->devs[i]);
}

static bool holds_our_metrics(const char *path)
{
	char line[64];

	return rdmt_read_line(path, line, sizeof(line)) && starts_with(line, HELP_START);
}

bool metrics_may_replace_file(const struct metrics *metrics)
{
	struct stat status;

	if (lstat(metrics->path, &status))
		return true;
	if (S_ISREG(status.st_mode) && (!status.st_size || holds_our_metrics(metrics->path)))
		return true;
	rdmt_message("--metrics would replace %s, which is not a plain file with our metrics",
		     metrics->path);
	return false;
}

bool metrics_write(struct metrics *metrics, bool only_try)
{
	/* Anybody may read the file, since node_exporter runs as its own user. */
	const struct rdmt_contents contents = { 0644, print_metrics, metrics };
	int error = rdmt_replace_file(metrics->path, &contents, only_try);

	if (error && error != metrics->error)
		rdmt_message("cannot write the metrics to %s: %s", metrics->path, strerror(error));
	metrics->error = error;
	return !error;
}
