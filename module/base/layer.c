// SPDX-License-Identifier: GPL-2.0
#include <linux/cache.h>

#include "base/base.h"

const struct rdmt_layer *const *rdmt_layers __read_mostly;

static size_t started;

int rdmt_layers_start(void)
{
	int err;

	for (; rdmt_layers[started]; started++) {
		err = rdmt_layers[started]->init ? rdmt_layers[started]->init() : 0;
		if (err) {
			rdmt_layers_stop();
			return err;
		}
	}
	return 0;
}

void rdmt_layers_stop(void)
{
	while (started)
		if (rdmt_layers[--started]->exit)
			rdmt_layers[started]->exit();
}

size_t rdmt_layers_memory(void)
{
	const struct rdmt_layer *const *layer;
	size_t total = 0;

	for (layer = rdmt_layers; *layer; layer++)
		if ((*layer)->memory)
			total += (*layer)->memory();
	return total;
}

void rdmt_layers_show(struct seq_file *file)
{
	const struct rdmt_layer *const *layer;
	enum rdmt_status_part part;

	for (part = 0; part < RDMT_SHOW_END; part++)
		for (layer = rdmt_layers; *layer; layer++)
			if ((*layer)->show[part])
				(*layer)->show[part](file);
}

void rdmt_layers_module_going(const struct module *module)
{
	const struct rdmt_layer *const *layer;

	for (layer = rdmt_layers; *layer; layer++)
		if ((*layer)->module_going)
			(*layer)->module_going(module);
}
