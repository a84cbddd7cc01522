/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What each type of event means to the reader. A file defines EVENT() to pick the column that it
 * needs, and includes this list. The columns are:
 *
 *  1. The type.
 *  2. The route: how conns/track/tracker.c finds the event's end, if the record names none.
 *  3. The function in conns/track/evidence.c that makes a clue of the event, or NULL.
 *  4. The function in conns/track/timeline.c that describes the event in a time line, or NULL.
 *  5. Whether report/diagram.c draws the event, and the words to put before its description.
 *  6. For --redact, the members of struct shape (redact/parts.h): the body's size, what its data
 *     holds, and every field with a name or an address. Any other field is kept as it is. Raise
 *     the size only after checking the new fields: until then, they are cut off.
 *
 * CM_SEND is the posting of a message. CM_SENT is its send completion, which can be a time-out.
 */
	EVENT(LOST, NO_END, NULL, NULL, NOT_DRAWN,
	      24, DATA_NONE, { RESERVED(gap) })
	EVENT(HORIZON, NO_END, NULL, NULL, NOT_DRAWN,
	      24, DATA_NONE, { RESERVED(gap) })
	EVENT(TRACER_EVENT, NO_END, NULL, NULL, NOT_DRAWN,
	      24, DATA_NONE, { FIELD(NAME, tracer, target) })

	EVENT(CMA_EVENT, BY_ADDRESSES, from_cma_event, describe_cma_event,
	      DRAWN_AFTER_RESOLUTION(""), 48, DATA_PRIVATE,
	      { FIELD(PROCESS, cma_event, actor), FIELD(DEVICE, cma_event, netdev),
		RESERVED(cma_event) })
	EVENT(CMA_CALL, BY_ADDRESSES, from_cma_call, describe_cma_call, DRAWN_AFTER_RESOLUTION(""),
	      24, DATA_PRIVATE, { RESERVED(cma_call) })
	EVENT(CMA_HANDLER, BY_ADDRESSES, from_refusal, describe_refusal, DRAWN("refused:"),
	      8, DATA_LISTENERS, {})

	EVENT(CM_SEND, BY_MESSAGE, from_message, describe_message, DRAWN(""),
	      32, DATA_MAD, { RESERVED(cm_msg) })
	EVENT(CM_RESEND, BY_MESSAGE, from_resend, describe_message, DRAWN(""),
	      32, DATA_MAD, { RESERVED(cm_msg) })
	EVENT(CM_RECV, BY_MESSAGE, from_message, describe_message, DRAWN(""),
	      32, DATA_MAD, { RESERVED(cm_msg) })
	EVENT(CM_SENT, BY_MESSAGE, from_send_completion, describe_message, DRAWN_IF_NOTABLE(""),
	      32, DATA_NONE, { RESERVED(cm_msg) })
	EVENT(CM_EVENT, BY_SERIAL, NULL, describe_cm_event, NOT_DRAWN,
	      16, DATA_NONE, {})
	EVENT(CM_HANDLER, BY_SERIAL, from_refusal, describe_refusal, DRAWN("refused:"),
	      8, DATA_LISTENERS, {})
	EVENT(CM_NO_LISTENER, BY_SERIAL, from_refusal, NULL, DRAWN("no listener"),
	      8, DATA_LISTENERS, {})
	EVENT(CM_DROP, BY_SERIAL, from_refusal, describe_refusal, DRAWN("dropped:"),
	      8, DATA_LISTENERS, {})

	EVENT(UMAD_WRITE, NO_END, NULL, NULL, NOT_DRAWN,
	      64, DATA_MAD, { FIELD(GID, umad, gid) })
	EVENT(UMAD_READ_RECV, NO_END, NULL, NULL, NOT_DRAWN,
	      64, DATA_MAD, { FIELD(GID, umad, gid) })
	EVENT(UMAD_READ_SEND, NO_END, NULL, NULL, NOT_DRAWN,
	      64, DATA_MAD, { FIELD(GID, umad, gid) })
	EVENT(SA_QUERY, NO_END, NULL, NULL, NOT_DRAWN,
	      56, DATA_MAD,
	      { FIELD(DEVICE, sa, netdev), FIELD(GID, sa, mgid), RESERVED(sa),
		FIELD(RESERVED, sa, reserved2) })
	EVENT(SA_REPLY, OWN_END, NULL, describe_join, DRAWN("sa.reply"),
	      56, DATA_MAD,
	      { FIELD(DEVICE, sa, netdev), FIELD(GID, sa, mgid), RESERVED(sa),
		FIELD(RESERVED, sa, reserved2) })

	EVENT(QP_MODIFY, BY_QP, from_qp_modify, describe_qp_modify, DRAWN_IF_NOTABLE("QP to"),
	      64, DATA_PATH, { FIELD(GID, qp_modify, dgid) })
	EVENT(QP_DESTROY, BY_QP, from_qp_destroy, describe_qp_destroy,
	      DRAWN_IF_NOTABLE("QP destroyed"), 32, DATA_PATH,
	      { FIELD(PROCESS, qp_destroy, killer), RESERVED(qp_destroy) })
	EVENT(QP_ERROR, BY_QP, from_qp_error, describe_qp_error, DRAWN("QP fails:"),
	      32, DATA_PATH, {})
	EVENT(VERBS_CALL, OWN_END, NULL, describe_verb, DRAWN(""),
	      184, DATA_NONE,
	      { FIELD(GID, verbs_call, dgid), FIELD(GID, verbs_call, sgid),
		FIELD(DEVICE, verbs_call, netdev), RESERVED(verbs_call) })
	EVENT(DEV_EVENT, BY_QP_OR_DEVICE, from_dev_event, describe_dev_event, DRAWN(""),
	      120, DATA_NONE,
	      { FIELD(DEVICE, dev_event, old_dev), FIELD(GID, dev_event, gid.gid),
		FIELD(DEVICE, dev_event, gid.netdev), FIELD(RESERVED, dev_event, gid.reserved),
		RESERVED(dev_event) })

	EVENT(IPOIB_EVENT, BY_SERIAL, NULL, NULL, DRAWN("ipoib.event"),
	      40, DATA_NONE, { FIELD(DEVICE, ipoib_event, netdev), RESERVED(ipoib_event) })
	EVENT(IPOIB_XMIT, NO_END, NULL, NULL, NOT_DRAWN,
	      56, DATA_PACKET, { FIELD(DEVICE, packet, netdev), RESERVED(packet) })
	EVENT(IPOIB_POST_SEND, NO_END, NULL, NULL, NOT_DRAWN,
	      56, DATA_PACKET, { FIELD(DEVICE, packet, netdev), RESERVED(packet) })
	EVENT(IPOIB_POST_RECV, NO_END, NULL, NULL, NOT_DRAWN,
	      56, DATA_PACKET, { FIELD(DEVICE, packet, netdev), RESERVED(packet) })
	EVENT(IPOIB_SEND_DONE, NO_END, NULL, NULL, NOT_DRAWN,
	      56, DATA_PACKET, { FIELD(DEVICE, packet, netdev), RESERVED(packet) })
	EVENT(IPOIB_RECV_DONE, NO_END, NULL, NULL, NOT_DRAWN,
	      56, DATA_PACKET, { FIELD(DEVICE, packet, netdev), RESERVED(packet) })

	EVENT(CONN_OPEN, BY_SERIAL, NULL, NULL, NOT_DRAWN,
	      8, DATA_PATH, { RESERVED(open) })
	EVENT(CONN_REPEATS, NO_END, NULL, NULL, NOT_DRAWN,
	      32, DATA_NONE, { RESERVED(repeats) })
	EVENT(CONN_EVICTED, BY_SERIAL, NULL, NULL, DRAWN("conn.evicted"),
	      8, DATA_NONE, { RESERVED(evicted) })

	EVENT(PORT_COUNTERS, BY_PORT, NULL, NULL, DRAWN("error counters rose"),
	      24, DATA_COUNTERS, { RESERVED(port_counters) })
	EVENT(PORT_SAMPLING, BY_PORT, NULL, NULL, NOT_DRAWN,
	      16, DATA_NONE, { RESERVED(port_sampling) })
	EVENT(PORT_INFO, BY_PORT, NULL, NULL, NOT_DRAWN,
	      8, DATA_PKEYS, { RESERVED(port_info) })
	EVENT(PORT_GID, BY_PORT, NULL, NULL, NOT_DRAWN,
	      40, DATA_NONE, { FIELD(GID, gid, gid), FIELD(DEVICE, gid, netdev), RESERVED(gid) })
	EVENT(OWNER_ACTIVITY, BY_OWNER, NULL, NULL, NOT_DRAWN,
	      88, DATA_NONE, { FIELD(NAME, activity, wchan), RESERVED(activity) })
	EVENT(PORT_TOTALS, NO_END, NULL, NULL, NOT_DRAWN,
	      24, DATA_COUNTERS, { RESERVED(port_counters) })
