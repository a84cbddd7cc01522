/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The hash from which all stand-ins are made. Its key is random and is kept nowhere, so nobody
 * can try out which name or address gives a certain stand-in.
 */
#ifndef RDMT_REDACT_PARTS_H
#define RDMT_REDACT_PARTS_H

#include "format.h"
#include "util/source.h"

/* Exits if the kernel gives no random bytes. */
void secret_choose(void);
/* Hashes with different purposes have nothing in common. */
__u64 secret_hash(__u64 purpose, const void *bytes, size_t size);

/* SipHash-2-4, which was designed to keep its key secret. That of util/hash.h was not. */
__u64 siphash(const __u64 key[2], const void *bytes, size_t size);

/* Each of these replaces a value in place. In one run, equal values get equal stand-ins. */

/* For secret_hash(). Where a stand-in needs several hashes, their number is in the low byte. */
enum purpose {
	FOR_IPV4	= 1 << 8,
	FOR_SUBNET	= 2 << 8,
	FOR_GUID	= 3 << 8,
	FOR_GROUP	= 4 << 8,
	FOR_HOST	= 5 << 8,
	FOR_LOAD	= 6 << 8,
	FOR_PROCESS	= 7 << 8,
	FOR_USER	= 8 << 8,
	FOR_DEVICE	= 9 << 8,
	FOR_JOB		= 10 << 8,
	FOR_CGROUP	= 11 << 8,
};

/* An address keeps its kind, and the length of the prefix that it shares with any other. */
void redact_ipv4(__u8 address[4]);
void redact_guid(__u8 guid[8]);
/* Also an IPv6 address. The IPv4 address or GUID in it gets the stand-in that it has elsewhere. */
void redact_gid(__u8 gid[16]);
/* One of an unknown family becomes zeros. */
void redact_address(enum rdmatrace_family family, __u8 address[16]);

/* These take a name that ends at its first NUL or with its array, and clear what follows it. */
void clear_after_name(char *name, size_t size);
void redact_process(char *name, size_t size);
/* Of a device or interface. Only a MAC address or GUID in it changes, as in enx0c42a1b2c3d4. */
void redact_device(char *name, size_t size);

/* Root and "unknown" stay. */
void redact_user(__le32 *uid_plus_one);

/* Writes a path that shows a job of the same kind, if the original does. Returns its length. */
size_t redact_cgroup(char stand_in[RDMATRACE_CGROUP_LEN], const char *path, size_t len);

/* Where the structs of rdmatrace.h hold names and addresses. */

enum field_kind {
	FIELD_NONE,
	FIELD_RESERVED,	/* a later format may put anything there */
	FIELD_NAME,	/* a name that is kept, such as a counter's */
	FIELD_PROCESS,
	FIELD_OWNER,	/* replaced if the pid at clue_at is set; a module's name stays */
	FIELD_USER,
	FIELD_DEVICE,
	FIELD_GID,
	FIELD_ADDRESS,	/* its family is at clue_at */
};

enum data_kind {
	DATA_NONE,
	DATA_PRIVATE,
	DATA_MAD,
	DATA_PACKET,
	DATA_PATH,
	DATA_LISTENERS,
	DATA_COUNTERS,
	DATA_PKEYS,
};

struct field {
	__u8 kind;
	__u8 at;
	__u8 size;
	__u8 clue_at;	/* the offset of another field, which says how to read this one */
};

struct shape {
	/* A number and not sizeof(), so that a new field is cut off until it is listed here. */
	size_t size;
	enum data_kind data;	/* of a body: what follows it */
	struct field fields[5];	/* all others are numbers that stay */
};

extern const struct shape conn_shape, path_shape, listener_shape, counter_shape;
/* By type. The size is 0 for one that is not listed. */
extern const struct shape body_shapes[RDMATRACE_TYPE_END];

/* Copies a struct of @size, or as much of it as is known, and returns how much that is. */
size_t redact_struct(void *out, const void *original, size_t size, const struct shape *shape);

/* Redacts the parts of a record, and a host's facts. What is not understood is left out. */

#define REDACTED_DATA_MAX	4096

/* How often something was left out because nobody knows what it holds. */
struct unknowns {
	__u64 records;
	__u64 tails;
	__u64 mads;
	__u64 facts;
};

struct redacted_record {
	__u64 words[RDMATRACE_RECORD_MAX / sizeof(__u64)];
};

/* Returns the size of the new record, or 0 if its type is not known. */
size_t redact_record(struct redacted_record *record, const struct rdmt_event *event,
		     struct unknowns *unknowns);
void redact_facts(struct rdmt_facts *facts, struct unknowns *unknowns);

/* The rest write a record's new data to @out, which is all zeros, and return its size. */

/* @conn is the original one, or NULL. */
size_t redact_private_data(__u8 *out, struct rdmt_bytes data, const struct rdmatrace_conn *conn);
/* @known becomes false if only the header could be kept. */
size_t redact_mad(__u8 *out, const struct rdmt_event *event, bool *known);
size_t redact_packet(__u8 *out, const struct rdmt_event *event);

#endif
