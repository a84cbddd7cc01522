/* SPDX-License-Identifier: GPL-2.0 */
/* What the files of redact/ share with each other, and with the unit tests. */
#ifndef RDMT_REDACT_PARTS_H
#define RDMT_REDACT_PARTS_H

#include "util/source.h"

/* names.c: stand-ins for names and addresses. In one run, equal values get equal stand-ins. */

/* Keeps the hashes of different things apart. The low byte counts the hashes of one stand-in. */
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

/*
 * All stand-ins come from secret_hash(). Its key is random and never saved, so nobody can find an
 * original by trying out candidates. secret_choose() exits if the kernel gives no random bytes.
 */
void secret_choose(void);
__u64 secret_hash(__u64 purpose, const void *bytes, size_t size);
/* SipHash-2-4. Unlike hash_bytes(), it does not give its key away. */
__u64 siphash(const __u64 key[2], const void *bytes, size_t size);

/* These replace an address in place. It keeps its kind, such as multicast or link-local. */
void redact_ipv4(__u8 address[4]);
void redact_guid(__u8 guid[8]);
/* Takes a GID or an IPv6 address. An IPv4 address or GUID within it gets its usual stand-in. */
void redact_gid(__u8 gid[16]);
/* An address of an unknown family becomes zeros. */
void redact_address(enum rdmatrace_family family, __u8 address[16]);

/* These take a name that ends at a NUL or after @size bytes, and zero the bytes after it. */
void clear_after_name(char *name, size_t size);
void redact_process(char *name, size_t size);
/* Changes only a MAC address or GUID in a device's or interface's name: enx0c42a1b2c3d4. */
void redact_device(char *name, size_t size);

/* Leaves root and the unknown user unchanged. */
void redact_user(__le32 *uid_plus_one);

/* Writes a stand-in path, with a stand-in job if the original has a job. Returns its length. */
size_t redact_cgroup(char stand_in[RDMATRACE_CGROUP_LEN], const char *path, size_t len);

/* wire.c: these write a record's redacted data to the zeroed @out, and return its size. */

/* @conn is the unredacted conn part, or NULL. */
size_t redact_private_data(__u8 *out, struct rdmt_bytes data, const struct rdmatrace_conn *conn);
/* Sets *@known to false if the MAD's layout is unknown, so that only its header was kept. */
size_t redact_mad(__u8 *out, const struct rdmt_event *event, bool *known);
size_t redact_packet(void *out, const struct rdmt_event *event);

/* record.c: whole records, and a host's facts. Whatever is not understood is left out. */

/* How to redact a field of a struct of rdmatrace.h. */
enum field_kind {
	FIELD_NONE,
	FIELD_RESERVED,	/* zeroed, since a later format may put anything there */
	FIELD_NAME,	/* a name that is kept, such as a counter's */
	FIELD_PROCESS,
	FIELD_OWNER,	/* a process if its pid is set; else a module, whose name is kept */
	FIELD_USER,
	FIELD_DEVICE,
	FIELD_GID,
	FIELD_GUID,
	FIELD_ADDRESS,
};

/* What the data after a record's body holds. */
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
	enum field_kind kind;
	__u8 at;
	__u8 size;
	__u8 qualifier_at;	/* the offset of an owner's pid, or of an address's family */
};

/* Where a struct holds names and addresses. Its other fields are harmless numbers, and are kept. */
struct shape {
	/* A number and not sizeof(), so that a new field is cut off until it has been checked. */
	size_t size;
	enum data_kind data;	/* only for a body */
	struct field fields[5];
};

extern const struct shape conn_shape, path_shape, body_shapes[RDMATRACE_TYPE_END];

/* Counts what was left out because this reader does not know what it holds. */
struct unknowns {
	__u64 records;
	__u64 tails;	/* bytes beyond the known end of a part of a record */
	__u64 mads;
	__u64 facts;
};

struct redacted_record {
	__u64 words[RDMATRACE_RECORD_MAX / sizeof(__u64)];
};

/* Returns the size of the new record, or 0 if its type is unknown. */
size_t redact_record(struct redacted_record *record, const struct rdmt_event *event,
		     struct unknowns *unknowns);
void redact_facts(struct rdmt_facts *facts, struct unknowns *unknowns);

#endif
