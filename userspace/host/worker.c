// SPDX-License-Identifier: GPL-2.0
/*
 * Asks drivers from child processes. When firmware does not answer, its driver waits for a minute,
 * and no signal ends that wait. A thread would not do: the reader could not exit while it waits.
 */
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "host/ports.h"

/* A worker is given up if one call into the kernel takes longer than this. */
#define PATIENCE_NS	(2 * RDMT_NS_PER_SECOND)
#define READ_SIZE	16384

/* A worker is a copy of the reader, so the function's address holds there too. */
struct request {
	rdmt_work_fn *work;
	__u64 question[RDMT_QUESTION_MAX / sizeof(__u64)];
};

/* This comes before the bytes of an answer. */
struct reply {
	__u64 size;
	__s64 error;
};

/* Workers that were killed in the middle of their work, and may still wait in a driver. */
static struct abandoned {
	pid_t pid;
	char dev[RDMATRACE_DEV_LEN + 1];
	rdmt_work_fn *hung_in;		/* NULL: it was only no longer needed */
} *abandoned;
static size_t abandoned_count;

/* In a worker */

static __u64 *own_progress_ns;

void rdmt_worker_progress(void)
{
	if (own_progress_ns)
		__atomic_store_n(own_progress_ns, rdmt_monotonic_ns(), __ATOMIC_RELAXED);
}

/* A worker that hangs must not keep the module loaded, or a pipe open, or a file locked. */
static void close_all_but(int kept)
{
	DIR *dir = opendir("/proc/self/fd");
	const struct dirent *entry;

	if (!dir)
		return;
	while ((entry = readdir(dir))) {
		long fd = strtol(entry->d_name, NULL, 10);

		if (*entry->d_name != '.' && fd != kept && fd != dirfd(dir))
			close((int)fd);
	}
	closedir(dir);
}

static __attribute__((noreturn)) void serve(int fd)
{
	struct record_queue answer = {};
	struct request request;

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	close_all_but(fd);
	while (recv(fd, &request, sizeof(request), MSG_WAITALL) == sizeof(request)) {
		struct reply reply;
		struct iovec parts[2] = { { &reply, sizeof(reply) } };

		answer.size = 0;
		reply.error = request.work(request.question, &answer);
		reply.size = answer.size;
		parts[1] = (struct iovec){ answer.bytes, answer.size };
		if (writev(fd, parts, ARRAY_SIZE(parts)) < 0)
			break;
	}
	_exit(0);
}

/* In the reader */

/* Returns true if a worker still hangs in this device's driver: in @work, or in any if NULL. */
static bool hangs(const char *dev, rdmt_work_fn *work)
{
	bool found = false;

	for (size_t i = abandoned_count; i--;) {
		struct abandoned *one = &abandoned[i];

		if (waitpid(one->pid, NULL, WNOHANG))
			*one = abandoned[--abandoned_count];
		else if (one->hung_in && !strcmp(one->dev, dev))
			found |= !work || one->hung_in == work;
	}
	return found;
}

/* Returns 0, or an errno. */
static int start(struct rdmt_worker *worker)
{
	sigset_t all, old;
	int fds[2], error;
	pid_t pid;

	if (!worker->progress_ns) {
		void *shared = mmap(NULL, sizeof(__u64), PROT_READ | PROT_WRITE,
				    MAP_SHARED | MAP_ANONYMOUS, -1, 0);

		if (shared == MAP_FAILED)
			return errno;
		worker->progress_ns = shared;
	}
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, fds))
		return errno;
	/* Signals stay blocked in the worker: after Ctrl-C it has a last sample to take. */
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &old);
	pid = fork();
	if (!pid) {
		own_progress_ns = worker->progress_ns;
		close(fds[0]);
		serve(fds[1]);
	}
	error = errno;
	sigprocmask(SIG_SETMASK, &old, NULL);
	close(fds[1]);
	if (pid < 0) {
		close(fds[0]);
		return error;
	}
	worker->pid = pid;
	worker->fd = fds[0];
	return 0;
}

static void end_process(struct rdmt_worker *worker)
{
	struct abandoned *one;

	if (!worker->pid)
		return;
	kill(worker->pid, SIGKILL);
	close(worker->fd);
	if (worker->work) {
		abandoned = array_grow(abandoned, abandoned_count, sizeof(*abandoned));
		one = &abandoned[abandoned_count++];
		one->pid = worker->pid;
		one->hung_in = worker->error == ETIMEDOUT ? worker->work : NULL;
		memcpy(one->dev, worker->dev, sizeof(one->dev));
	} else {
		while (waitpid(worker->pid, NULL, 0) < 0 && errno == EINTR)
			;
	}
	worker->pid = 0;
	worker->work = NULL;
}

void rdmt_worker_end(struct rdmt_worker *worker)
{
	end_process(worker);
	if (worker->progress_ns)
		munmap(worker->progress_ns, sizeof(__u64));
	record_queue_free(&worker->answer);
	*worker = (struct rdmt_worker){};
}

static void note_progress(struct rdmt_worker *worker)
{
	__atomic_store_n(worker->progress_ns, rdmt_monotonic_ns(), __ATOMIC_RELAXED);
}

void rdmt_worker_ask(struct rdmt_worker *worker, const char *dev, rdmt_work_fn *work,
		     const void *question, size_t size)
{
	struct request request = { .work = work };

	worker->answer.at = 0;
	worker->answer.size = 0;
	worker->error = hangs(dev, work) ? ETIMEDOUT : 0;
	if (!worker->error && !worker->pid)
		worker->error = start(worker);
	if (worker->error)
		return;
	snprintf(worker->dev, sizeof(worker->dev), "%s", dev);
	memcpy(request.question, question, size);
	note_progress(worker);
	worker->work = work;
	/* If the worker has died, rdmt_worker_result() finds that. */
	send(worker->fd, &request, sizeof(request), MSG_NOSIGNAL);
}

__u64 rdmt_worker_due_ns(const struct rdmt_worker *worker)
{
	if (!worker->work)
		return rdmt_monotonic_ns();
	return __atomic_load_n(worker->progress_ns, __ATOMIC_RELAXED) + PATIENCE_NS;
}

int rdmt_worker_result(struct rdmt_worker *worker)
{
	struct record_queue *answer = &worker->answer;

	while (worker->work) {
		/* In this order, an answer counts even if the reader is held up in between. */
		bool overdue = rdmt_monotonic_ns() >= rdmt_worker_due_ns(worker);
		ssize_t got = recv(worker->fd, record_queue_reserve(answer, READ_SIZE), READ_SIZE,
				   MSG_DONTWAIT);
		const struct reply *reply = (void *)answer->bytes;
		bool is_silent = got < 0 && errno == EAGAIN;

		if (is_silent && !overdue)
			return EINPROGRESS;
		if (got <= 0) {
			worker->error = is_silent ? ETIMEDOUT : EPIPE;
			answer->size = 0;
			end_process(worker);
			break;
		}
		note_progress(worker);
		answer->size += got;
		if (answer->size >= sizeof(*reply) &&
		    answer->size - sizeof(*reply) == reply->size) {
			answer->at = sizeof(*reply);
			worker->error = (int)reply->error;
			worker->work = NULL;
		}
	}
	return worker->error;
}

int rdmt_worker_wait(struct rdmt_worker *worker)
{
	while (rdmt_worker_result(worker) == EINPROGRESS && worker->work) {
		__s64 left_ns = (__s64)(rdmt_worker_due_ns(worker) - rdmt_monotonic_ns());

		poll(&(struct pollfd){ .fd = worker->fd, .events = POLLIN }, 1,
		     left_ns > 0 ? (int)(left_ns / RDMT_NS_PER_MS) + 1 : 0);
	}
	return worker->error;
}

/* Asking all devices at once */

/* The ports of one device. */
struct share {
	const struct rdmt_survey *survey;
	size_t first;
	size_t end;
	bool may_ask;
};

static int survey_device(const void *question, struct record_queue *answer)
{
	const struct share *share = question;
	const struct rdmt_survey *survey = share->survey;
	int error = 0;

	for (size_t i = share->first; i < share->end; i++)
		error = survey->add(survey->data, &survey->ports.all[i], share->may_ask, answer) ?:
			error;
	return error;
}

int rdmt_survey_run(const struct rdmt_survey *survey, struct record_queue *answers)
{
	const struct rdmt_port_list *ports = &survey->ports;
	struct rdmt_worker *workers = rdmt_alloc(ports->count, sizeof(*workers));
	struct share *shares = rdmt_alloc(ports->count, sizeof(*shares));
	size_t count = 0;
	int error = 0;

	for (size_t first = 0, end = 0; first < ports->count; first = end, count++) {
		const char *dev = ports->all[first].dev;

		while (end < ports->count && !strcmp(ports->all[end].dev, dev))
			end++;
		shares[count] = (struct share){
			survey, first, end, rdmt_may_sample(survey->request, dev)
		};
		if (shares[count].may_ask && hangs(dev, /* work= */ NULL))
			workers[count].error = ETIMEDOUT;
		else if (shares[count].may_ask)
			rdmt_worker_ask(&workers[count], dev, survey_device, &shares[count],
					sizeof(*shares));
	}
	for (size_t i = 0; i < count; i++) {
		const struct record_queue *answer = &workers[i].answer;

		error = rdmt_worker_wait(&workers[i]) ?: error;
		shares[i].may_ask = false;
		if (answer->size)
			record_queue_put(answers, answer->bytes + answer->at,
					 answer->size - answer->at);
		else
			survey_device(&shares[i], answers);
		rdmt_worker_end(&workers[i]);
	}
	free(shares);
	free(workers);
	return error;
}
