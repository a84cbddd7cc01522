// SPDX-License-Identifier: GPL-2.0
/*
 * Loads a module with one allocation failing, for each allocation in turn.
 *
 *   failload MODULE.ko PARAMETERS STRIDE
 *
 * Ends once a load gets by without a fault. A failed load must leave no module
 * and no files. Prints "faults=N refused=N admitted=N"; the last counts loads
 * that went through, and said in `status` that they left an interface out.
 */
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "workload.h"

static int admits_a_gap(void)
{
	FILE *status = fopen("/sys/kernel/debug/rdmatrace/status", "r");
	char line[256];
	int found = 0;

	MUST(!status);
	while (fgets(line, sizeof(line), status))
		found |= !!strstr(line, "could not be examined");
	fclose(status);
	return found;
}

int main(int argc, char **argv)
{
	int countdown = open("/proc/thread-self/fail-nth", O_RDWR), module;
	long nth, faults = 0, refused = 0, admitted = 0;
	struct stat about;
	char text[32];
	void *image;

	if (argc != 4)
		return 2;
	module = open(argv[1], O_RDONLY);
	MUST(countdown < 0 || module < 0 || fstat(module, &about));
	image = malloc(about.st_size);
	MUST(!image || read(module, image, about.st_size) != about.st_size);

	for (nth = 1;; nth += number(argv[3])) {
		long failed;

		MUST(pwrite(countdown, text, sprintf(text, "%ld", nth), 0) < 0);
		failed = syscall(SYS_init_module, image, about.st_size, argv[2]);
		MUST(pread(countdown, text, sizeof(text), 0) < 1);
		MUST(pwrite(countdown, "0", 1, 0) < 0);

		admitted += !failed && admits_a_gap();
		MUST(!failed && syscall(SYS_delete_module, "rdmatrace", 0));
		MUST(!access("/sys/module/rdmatrace", F_OK));
		MUST(!access("/sys/kernel/debug/rdmatrace", F_OK));
		if (text[0] != '0') {
			MUST(failed != 0);
			break;
		}
		faults++;
		refused += !!failed;
		if (faults % 50 == 0)
			fprintf(stderr, "%ld faults so far\n", faults);
	}
	printf("faults=%ld refused=%ld admitted=%ld\n", faults, refused, admitted);
	free(image);
	return 0;
}
