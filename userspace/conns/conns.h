/* SPDX-License-Identifier: GPL-2.0 */
/* rdmt_conns_main() is declared with the other actions. */
#include "options.h"
