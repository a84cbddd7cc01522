/* SPDX-License-Identifier: GPL-2.0 */
/* The usual openings of a story, and questions about its verdicts. */
#ifndef STORY_H
#define STORY_H

#include "../unit/unit.h"
#include "actor.h"
#include "verdicts.h"

extern const struct unit_case race_stories[], variant_stories[], gap_stories[], peer_stories[];
extern const struct unit_case direct_stories[], transfer_stories[], mlx5_stories[];
extern const struct unit_case call_stories[], job_stories[];

/* A client on alpha, and its server on beta. */
void resolve(struct actor *client);
struct actor asking(void);
struct actor asked(const struct actor *client);
struct actor accepting(const struct actor *client);
/* Returns the client. @server may be NULL. */
struct actor connected(struct actor *server);
void gives_up(struct actor *client);

/* Judges all records so far, so a story can go on. The end lasts until the next call. */
const struct end *judged(const struct actor *actor);
/* @cause: "" for none. If the verdict is another, this prints it. */
bool is(const struct actor *actor, enum outcome outcome, const char *cause);
bool says(const struct actor *actor, const char *text);

#define FAILS(actor, cause, text)	fails_at(__FILE__, __LINE__, actor, cause, text)
void fails_at(const char *file, int line, const struct actor *actor, const char *cause,
	      const char *text);

/* Remembers rules that gave a verdict which a test expected. is() does so itself. */
void note_win(const struct rule *rule);
bool has_won(const struct rule *rule);

#endif
