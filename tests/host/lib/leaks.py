#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Checks what --redact has made. ORIGINAL and REDACTED hold JSON Lines.

leaks.py absent ORIGINAL FILE...   no name, address or payload is in the files, as bytes or text
leaks.py same ORIGINAL REDACTED    they differ only by stand-ins, which are one to one
"""
import ipaddress
import json
import re
import shutil
import sys
from collections import Counter
from pathlib import Path
from typing import Any, Iterator, Optional

NAMES = {"host": "host", "peer_host": "host", "owner": "process", "actor": "process",
         "killer": "process", "cgroup": "cgroup", "job": "job", "uid": "uid"}
PAYLOADS = {"private_data", "private_text", "ari", "info", "info_length", "payload", "bytes",
            "addr", "lkey"}
SENTENCES = {"explanation", "hint"}
MARK = b"(redacted)"
# The same on every network.
WELL_KNOWN = re.compile(r"0\.0\.0\.0|127\.0\.0\.1|::1?|fe80::|"
                        r"ff..:([46]01b:[0-9a-f]+:)?:([0-9a-f]{1,2}|ffff:ffff)")

Leaf = tuple[tuple[Any, ...], Any, dict[str, Any]]


def read(path: str) -> list[Any]:
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


def leaves(value: Any, path: tuple[Any, ...] = (), parent: Any = None) -> Iterator[Leaf]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from leaves(inner, (*path, key), value)
    elif isinstance(value, list):
        for index, inner in enumerate(value):
            yield from leaves(inner, (*path, index), parent)
    else:
        yield path, value, parent


def kind_of(key: Any, value: Any, parent: dict[str, Any]) -> Optional[str]:
    """What the value is, if it must not be left."""
    if key == "owner" and not parent.get("pid") or not value:
        return None
    if key in NAMES:
        return NAMES[key]
    if key == "local_ca_guid" or key == "service_id" and int(value, 16) & 0xefffffff << 32:
        return "guid" if int(value, 16) else None
    if isinstance(value, str) and re.fullmatch(r"(\d+\.){3}\d+|[0-9a-f]*:[0-9a-f]*:[0-9a-f:.]*", value):
        return None if WELL_KNOWN.fullmatch(value.removeprefix("::ffff:")) else "address"
    return None


def address_forms(text: str) -> Iterator[bytes]:
    text = text.removeprefix("::ffff:")
    packed = ipaddress.ip_address(text).packed
    yield from (text.encode(), packed)
    # Either half of a GID, unless it is mostly zeros, as many harmless numbers are.
    for half in packed[:8], packed[8:]:
        if len(half) == 8 and half.count(0) < 5 and packed[0] != 0xff:
            yield half


def secrets(lines: list[Any]) -> dict[bytes, str]:
    program = Path(shutil.which("rdmatrace") or "").read_bytes()
    own_words = set(re.findall(rb"[A-Za-z]+", program))
    found = {}
    for line in lines:
        for (*_, key), value, parent in leaves(line):
            kind = kind_of(key, value, parent)
            if kind == "address":
                found.update(dict.fromkeys(address_forms(value), kind))
            elif kind == "guid":
                found[int(value, 16).to_bytes(8, "big")] = found[value[2:].encode()] = kind
            elif kind and kind != "uid":
                found[value.encode()] = kind
            elif key == "private_text":
                found[value.encode()] = "payload"
            elif key in ("private_data", "ari") and len(value) > 20:
                found[bytes.fromhex(value)] = found[value.encode()] = "payload"
            elif key == "bytes" and len(value) >= 128:
                found[bytes.fromhex(value[-32:])] = "payload"
    # A process may be called `rdma`, and a job 7. Only `same` can judge those.
    return {secret: kind for secret, kind in found.items()
            if kind in ("address", "guid") or secret not in own_words and len(secret) > 3 and
            not secret.isdigit() and any(secret)}


def absent(original: str, *files: str) -> Iterator[str]:
    wanted = secrets(read(original))
    print(dict(Counter(wanted.values())))
    for name in files:
        content = Path(name).read_bytes()
        yield from (f"{name} has the {kind} {secret!r}" for secret, kind in wanted.items()
                    if secret in content)


def same(original: str, redacted: str) -> Iterator[str]:
    forth: dict[Any, Any] = {}
    back: dict[Any, Any] = {}
    for before, after in zip(read(original), read(redacted), strict=True):
        new = {path: value for path, value, _ in leaves(after)}
        for path, value, parent in leaves(before):
            kind, stand_in = kind_of(path[-1], value, parent), new.pop(path, None)
            if path[-1] == "private_data" and len(value) > 20 and stand_in != MARK.hex():
                yield f"{path}: {value} became {stand_in}"
            elif kind:
                value, stand_in = (str(it).removeprefix("::ffff:") for it in (value, stand_in))
                if (stand_in in (value, "None") or forth.setdefault((kind, value), stand_in) != stand_in or
                        back.setdefault((kind, stand_in), value) != value):
                    yield f"{path}: the {kind} {value} became {stand_in}"
            elif stand_in != value and path[-1] not in PAYLOADS | SENTENCES:
                yield f"{path}: {value} changed to {stand_in}"
        yield from (f"{path}: {value} is new" for path, value in new.items() if value != MARK.decode())
    print(dict(Counter(kind for kind, _ in forth)))


if __name__ == "__main__":
    findings = sorted(set({"absent": absent, "same": same}[sys.argv[1]](*sys.argv[2:])))
    sys.exit("\n".join(findings[:40]) or None)
