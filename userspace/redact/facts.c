// SPDX-License-Identifier: GPL-2.0
/* Of a host's facts, only numbers and the texts that are listed here are kept. */
#include <string.h>

#include "format.h"
#include "redact/parts.h"
#include "redact/stand_ins.h"

static const char *const harmless_keys[] = {
	"driver", "driver_version", "model", "board", "firmware", "link_layer", "state",
	"phys_state", "rate",
	"version", "built_for", "complete_since", "unseen", RDMT_STATUS_FORMAT, RDMT_STATUS_EVENTS,
	RDMT_STATUS_MODULES_NOT_LOADED, RDMT_STATUS_MODULES_REFUSED, RDMT_STATUS_MODULES_SILENCED,
	RDMT_STATUS_PROBES_NOT_FOUND, RDMT_STATUS_PROBES_FAILED,
};

static bool is_harmless(const char *key)
{
	for (size_t i = 0; i < ARRAY_SIZE(harmless_keys); i++)
		if (!strcmp(key, harmless_keys[i]))
			return true;
	return false;
}

static bool is_count(const struct rdmt_fact *fact)
{
	return fact->kind != RDMT_FACT_PORT && !fact->value[strspn(fact->value, "0123456789")];
}

void redact_facts(struct rdmt_facts *facts, struct unknowns *unknowns)
{
	struct rdmt_facts kept = { .real_ns = facts->real_ns };
	struct rdmt_fact fact;

	for (size_t cursor = 0; rdmt_facts_next(facts, &cursor, &fact);) {
		if (!is_count(&fact) && !is_harmless(fact.key)) {
			unknowns->facts++;
			continue;
		}
		redact_device(fact.port, sizeof(fact.port));
		/* A text may name an interface. */
		if (!is_count(&fact))
			redact_device(fact.value, sizeof(fact.value));
		rdmt_facts_add(&kept, fact.kind, fact.port, fact.key, fact.value);
	}
	rdmt_facts_free(facts);
	*facts = kept;
}
