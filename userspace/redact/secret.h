/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The hash from which all stand-ins are made. Its key is random and is kept nowhere, so nobody
 * can try out which name or address gives a certain stand-in.
 */
#ifndef RDMT_REDACT_SECRET_H
#define RDMT_REDACT_SECRET_H

#include "format.h"

/* Exits if the kernel gives no random bytes. */
void secret_choose(void);
/* Hashes with different purposes have nothing in common. */
__u64 secret_hash(__u64 purpose, const void *bytes, size_t size);

/* SipHash-2-4, which was designed to keep its key secret. That of util/hash.h was not. */
__u64 siphash(const __u64 key[2], const void *bytes, size_t size);

#endif
