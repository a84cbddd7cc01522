#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The manual's script, as the HealthCheckProgram of a real Slurm, drains a node whose port goes down.
# Packages: slurm
# Suite: long
# Timeout: 300
. "$TESTS/guest/lib/check.sh"
. "$TESTS/guest/lib/programs.sh"

root=${CURRENT_UCX%/*}/slurm
libraries=("$root"/usr/lib/*/slurm-wlm)
cat >"$WORK/slurm.conf" <<END
ClusterName=test
SlurmctldHost=$HOSTNAME(127.0.0.1)
AuthType=auth/none
CredType=cred/none
ProctrackType=proctrack/linuxproc
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
PluginDir=${libraries[0]}
StateSaveLocation=$WORK
SlurmdSpoolDir=$WORK
SlurmctldPidFile=$WORK/slurmctld.pid
SlurmdPidFile=$WORK/slurmd.pid
HealthCheckProgram=$WORK/health
HealthCheckInterval=1
NodeName=$HOSTNAME NodeAddr=127.0.0.1
PartitionName=all Nodes=$HOSTNAME
END
echo CgroupPlugin=cgroup/v1 >"$WORK/cgroup.conf"
# Slurm gives the script an empty environment, so its programs must be where they are when installed.
mount -t tmpfs none /usr/local/bin
undo "umount /usr/local/bin"
export LD_LIBRARY_PATH=${libraries[0]} SLURM_CONF=$WORK/slurm.conf
cat >/usr/local/bin/scontrol <<END
#!/bin/sh
LD_LIBRARY_PATH=$LD_LIBRARY_PATH SLURM_CONF=$SLURM_CONF exec $root/usr/bin/scontrol "\$@"
END
cat >/usr/local/bin/rdmatrace <<END
#!/bin/sh
/run/bin/rdmatrace "\$@"
status=\$?
echo \$status >>$WORK/statuses
exit \$status
END
sed -n '/^#!\/bin\/sh/,/^```/p' "$TESTS/../docs/check.md" | sed '$d' >"$WORK/health"
chmod +x /usr/local/bin/* "$WORK/health"
mkdir -p /usr/sbin && ln -s "$root/usr/sbin/slurmstepd-wlm" /usr/sbin/slurmstepd && undo "rm /usr/sbin/slurmstepd"

node_is() { [[ $(/usr/local/bin/scontrol show node "$HOSTNAME") == *$1* ]]; }

cover_hosts_file <<<"127.0.0.1 localhost $HOSTNAME"
roce_pair
answer_arp_only_for_own
start slurmctld "$root/usr/sbin/slurmctld-wlm" -D
start slurmd "$root/usr/sbin/slurmd-wlm" -D
eventually grep -qsx 0 "$WORK/statuses"
eventually node_is "State=IDLE "
link_down
eventually node_is "State=IDLE+DRAIN*Reason=rdmatrace: fail port-down $DEV0/1"
