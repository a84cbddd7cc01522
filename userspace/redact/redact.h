/* SPDX-License-Identifier: GPL-2.0 */
/*
 * --redact. The input replaces names and addresses by stand-ins before it hands an event out, so no
 * action can leak them. Only the filter sees the originals, since those are what people type.
 */
#ifndef RDMT_REDACT_REDACT_H
#define RDMT_REDACT_REDACT_H

#include "util/source.h"

/* Switches redaction on; call it before any input is opened. Without it, nothing is changed. */
void rdmt_redact_start(void);
bool rdmt_redacting(void);
/* Switches redaction off, and prints how much was left out because it was not understood. */
void rdmt_redact_end(void);

/* Points the item at a redacted copy, which lasts until the next call. False: drop the item. */
bool rdmt_redact(struct rdmt_item *item);
/* Returns a note with the same omissions but without the options, which may hold names. */
const struct rdmt_filter_note *rdmt_redact_note(const struct rdmt_filter_note *note);

/* These return the originals. @item must be the one that rdmt_redact() changed last. */
const struct rdmt_item *rdmt_unredacted(const struct rdmt_item *item);
const struct rdmt_source *rdmt_unredacted_source(const struct rdmt_source *source);

#endif
