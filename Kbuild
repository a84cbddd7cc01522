# SPDX-License-Identifier: GPL-2.0
obj-m := rdmatrace.o

rdmatrace-sources := $(wildcard $(addprefix $(src)/,module/main.c \
	$(addsuffix /*.c,$(addprefix module/,debugfs probes/* cq conn attach record base) format)))
rdmatrace-y := $(patsubst $(src)/%.c,%.o,$(sort $(rdmatrace-sources)))

include $(src)/module/compat/Kbuild.include

ccflags-y += -I$(src)/include -I$(src)/format -I$(src)/module
ccflags-y += -DRDMT_VERSION='"$(shell cat $(src)/VERSION)"'
