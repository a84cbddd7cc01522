# SPDX-License-Identifier: GPL-2.0
# Builds the programs that test the reader and the module's logic on this machine.
#
#   make OUT=/absolute/path            $(OUT)/bin/ and $(OUT)/cases/, under ASan and UBSan
#   make OUT=/absolute/path fuzzers    $(OUT)/fuzz/record and capture, with clang's libFuzzer
#   make OUT=/absolute/path bench      $(OUT)/bench/rdmatrace and its inputs' makers, optimised
#
# tests/run puts bin/ on the tests' PATH, and runs every case of every program in cases/.
TOP := ../..
SANITIZE := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all
OWN_FLAGS := -std=gnu11 -Wall -Wextra -D_GNU_SOURCE -I$(TOP)/userspace -I$(TOP)/include -I$(TOP)/format \
	-I$(TOP)/module

UNITS := $(patsubst unit/test_%.c,$(OUT)/cases/%,$(wildcard unit/test_*.c))
CONNS := $(patsubst conns/test_%.c,$(OUT)/cases/%,$(wildcard conns/test_*.c))
HELPERS := $(addprefix $(OUT)/bin/,dropping scramble)
FUZZERS := $(OUT)/fuzz/record $(OUT)/fuzz/capture

all: $(UNITS) $(CONNS) $(HELPERS) $(OUT)/bin/cluster
fuzzers: $(FUZZERS)
bench: $(OUT)/bench/rdmatrace $(OUT)/bench/conns-input $(OUT)/bench/cluster

# The reader's own Makefile compiles it, once for each set of flags.
reader = $(MAKE) -C $(TOP)/userspace OBJDIR=$(@D) $@

$(OUT)/reader/librdmatrace.a: FORCE
	@mkdir -p $(OUT)/bin $(OUT)/cases
	+$(reader) CFLAGS='$(SANITIZE)' PROGRAM=$(OUT)/bin/rdmatrace $(OUT)/bin/rdmatrace
$(OUT)/fuzz/librdmatrace.a: FORCE
	+$(reader) CFLAGS='$(SANITIZE) -fsanitize=fuzzer-no-link' CC=clang
$(OUT)/bench/librdmatrace.a: FORCE
	+$(reader) CFLAGS='-O2 -g'
$(OUT)/bench/rdmatrace: FORCE
	+$(MAKE) -C $(TOP)/userspace OBJDIR=$(@D)/as-installed PROGRAM=$@

link = $(OWN_FLAGS) -o $@ $(filter %.c,$^) $(filter %.a,$^) -lz -lmnl

# What the programs share.
SHARED := unit/unit.c $(addprefix conns/,actor.c recording.c story.c verdicts.c)
SHARED_OBJECTS := $(SHARED:%.c=$(OUT)/shared/%.o)
LIBRARIES := $(OUT)/shared/libtests.a $(OUT)/reader/librdmatrace.a

$(OUT)/shared/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(SANITIZE) $(OWN_FLAGS) -MMD -MP -c -o $@ $<
$(OUT)/shared/libtests.a: $(SHARED_OBJECTS)
	$(AR) rcs $@ $^
-include $(SHARED_OBJECTS:.o=.d)

$(UNITS): $(OUT)/cases/%: unit/test_%.c $(LIBRARIES)
	$(CC) $(SANITIZE) $(link) -lrdmacm -libverbs -libumad
$(OUT)/cases/stories: $(wildcard conns/stories_*.c) conns/qp_actor.c conns/qp_actor.h
$(OUT)/cases/origins $(OUT)/cases/pipeline: conns/qp_actor.c conns/qp_actor.h
$(OUT)/cases/honesty: $(addprefix conns/,observer.c observer.h plots.c plots.h)
$(CONNS): $(OUT)/cases/%: conns/test_%.c $(LIBRARIES)
	$(CC) $(SANITIZE) $(link)
$(HELPERS): $(OUT)/bin/%: conns/%.c $(LIBRARIES)
	$(CC) $(SANITIZE) $(link)

$(FUZZERS): $(OUT)/fuzz/%: fuzz/%.c $(OUT)/fuzz/librdmatrace.a
	clang $(SANITIZE) -fsanitize=fuzzer $(link)

$(OUT)/bench/conns-input: ../bench/conns-input.c conns/recording.c conns/recording.h \
		$(OUT)/bench/librdmatrace.a
	$(CC) -O2 -g $(link)

$(OUT)/bin/cluster: $(wildcard cluster/*) $(LIBRARIES)
	$(CC) $(SANITIZE) $(link)
$(OUT)/bench/cluster: $(wildcard cluster/*) conns/recording.c conns/verdicts.c \
		$(OUT)/bench/librdmatrace.a
	$(CC) -O2 -g $(link)

include module/Makefile

.PHONY: all fuzzers bench FORCE
