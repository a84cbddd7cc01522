// SPDX-License-Identifier: GPL-2.0
/* Runs the stories, which are in stories_*.c, and checks that they cover all rules. */
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "conns/print/print.h"
#include "story.h"

static void check_texts(const struct rule *rule)
{
	const char *const texts[] = { rule->explanation, rule->hint, rule->doubt ?: "" };

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++) {
		int open = 0;

		for (const char *at = texts[i]; *at; at++) {
			if (*at == '{' &&
			    !placeholder_fits(at + 1, strcspn(at + 1, "}"), rule->clue))
				CHECK_TEXT("a placeholder that its clue holds", at);
			open += (*at == '[') - (*at == ']');
		}
		CHECK_TEXT(texts[i], open ? "an open bracket" : texts[i]);
	}
}

static void every_text_names_real_placeholders(void)
{
	for (const struct rule *const *list = rule_lists; *list; list++)
		for (const struct rule *rule = *list; rule->explanation; rule++)
			check_texts(rule);
	CHECK(!placeholder_fits("nonsense", strlen("nonsense"), CLUE_NONE));
	CHECK(!placeholder_fits("actor", strlen("actor"), CLUE_REJECTED));
}

/* Each scenario's "Causes:" line says what its kept capture must give, and conns.sh checks that. */
static void note_wins_in_kept_captures(void)
{
	char pattern[PATH_MAX];
	glob_t paths;

	snprintf(pattern, sizeof(pattern), "%s/fixtures/captures/*.pcapng", getenv("TESTS") ?: "");
	CHECK(!glob(pattern, 0, NULL, &paths));
	for (size_t i = 0; i < paths.gl_pathc; i++) {
		struct recording recording = recording_load(&paths.gl_pathv[i], 1);
		struct verdicts *verdicts = verdicts_of(&recording);

		for (size_t n = 0; n < verdicts->count; n++)
			note_win(verdicts->ends[n]->verdict.rule);
		verdicts_free(verdicts);
		recording_free(&recording);
	}
	globfree(&paths);
}

static void every_rule_wins_somewhere(void)
{
	bool has_rule[CAUSE_END] = {};

	for (const struct unit_case *unit = unit_cases; unit->group; unit++) {
		for (const struct unit_case *story = unit->group; story->name; story++) {
			stage_reset();
			story->run();
		}
	}
	note_wins_in_kept_captures();
	for (const struct rule *const *list = rule_lists; *list; list++) {
		for (const struct rule *rule = *list; rule->explanation; rule++) {
			CHECK_TEXT("a win", has_won(rule) ? "a win" : rule->explanation);
			has_rule[rule->cause] = true;
		}
	}
	for (enum cause cause = 0; cause < CAUSE_END; cause++)
		CHECK_TEXT("a rule", has_rule[cause] ? "a rule" : cause_name(cause));
}

const struct unit_case unit_cases[] = {
	GROUP(race_stories),
	GROUP(variant_stories),
	GROUP(gap_stories),
	GROUP(peer_stories),
	GROUP(direct_stories),
	GROUP(transfer_stories),
	GROUP(mlx5_stories),
	GROUP(call_stories),
	GROUP(job_stories),
	CASE(every_text_names_real_placeholders),
	CASE(every_rule_wins_somewhere),
	{ 0 }
};
