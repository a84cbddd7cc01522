// SPDX-License-Identifier: GPL-2.0
/*
 * An ib_cm consumer that no tracer knows. When loaded it sends one REQ from
 * softib0 to softib1, for the service that its parameter names.
 */
#include <linux/module.h>
#include <rdma/ib_cache.h>
#include <rdma/ib_cm.h>

static unsigned long service_id;
module_param(service_id, ulong, 0444);

static struct ib_cm_id *cm_id;

static int stranger_handler(struct ib_cm_id *id, const struct ib_cm_event *event)
{
	return 0;
}

static int send_request(struct ib_device *device)
{
	struct sa_path_rec path = {
		.rec_type = SA_PATH_REC_TYPE_IB,
		.pkey = cpu_to_be16(IB_DEFAULT_PKEY_FULL),
		.mtu = IB_MTU_2048,
		.ib = { .slid = cpu_to_be16(1), .dlid = cpu_to_be16(2) },
	};
	struct ib_cm_req_param request = {
		.primary_path = &path,
		.service_id = cpu_to_be64(service_id),
		.qp_num = 0x999,
		.qp_type = IB_QPT_RC,
		.remote_cm_response_timeout = 20,
		.local_cm_response_timeout = 20,
	};
	int err = rdma_query_gid(device, 1, 0, &path.sgid);

	path.dgid = path.sgid;
	path.dgid.raw[15]++;
	request.ppath_sgid_attr = err ? ERR_PTR(err) : rdma_get_gid_attr(device, 1, 0);
	if (IS_ERR(request.ppath_sgid_attr))
		return PTR_ERR(request.ppath_sgid_attr);
	err = ib_send_cm_req(cm_id, &request);
	rdma_put_gid_attr(request.ppath_sgid_attr);
	return err;
}

static int add_device(struct ib_device *device)
{
	if (strcmp(device->name, "softib0"))
		return -EOPNOTSUPP;
	cm_id = ib_create_cm_id(device, stranger_handler, NULL);
	if (IS_ERR(cm_id))
		return PTR_ERR(cm_id);
	WARN_ON(send_request(device));
	return 0;
}

static void remove_device(struct ib_device *device, void *data)
{
	ib_destroy_cm_id(cm_id);
}

static struct ib_client client = { .name = "stranger", .add = add_device, .remove = remove_device };

module_driver(client, ib_register_client, ib_unregister_client);
MODULE_DESCRIPTION("Test-only ib_cm consumer");
MODULE_LICENSE("GPL");
