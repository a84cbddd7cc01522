# SPDX-License-Identifier: GPL-2.0
# Builds the programs that test and measure `rdmatrace conns`, in OUT (an absolute path).
CFLAGS ?= -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all
TOP := ../..
LIBRARY := $(OUT)/librdmatrace.a
OWN_FLAGS := -std=gnu11 -Wall -Wextra -D_GNU_SOURCE -I$(TOP)/userspace -I$(TOP)/include -I$(TOP)/format

tests: $(OUT)/stories $(OUT)/dropping $(OUT)/scramble
bench: $(OUT)/conns-input

$(OUT)/stories: stories.c actor.c actor.h
$(OUT)/dropping: dropping.c recording.c recording.h
$(OUT)/scramble: scramble.c recording.c recording.h
$(OUT)/conns-input: ../bench/conns-input.c recording.c recording.h
$(OUT)/stories $(OUT)/dropping $(OUT)/scramble $(OUT)/conns-input: $(LIBRARY)
	$(CC) $(OWN_FLAGS) $(CFLAGS) -o $@ $(filter %.c,$^) $(LIBRARY)

$(LIBRARY): FORCE
	$(MAKE) -C $(TOP)/userspace CFLAGS='$(CFLAGS)' OBJDIR=$(OUT) PROGRAM=$(OUT)/rdmatrace \
		$(OUT)/rdmatrace $@

.PHONY: tests bench FORCE
