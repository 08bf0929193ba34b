"""Runs a command as the only task of a step, and answers its PMI-1 requests as Slurm's pmi2 plug-in does."""

import os
import socket
import subprocess
import sys

ours, theirs = socket.socketpair()
variables = {"PMI_FD": str(theirs.fileno()), "PMI_RANK": "0", "PMI_SIZE": "1"}
task = subprocess.Popen(sys.argv[1:], env=os.environ | variables, pass_fds=[theirs.fileno()])
theirs.close()
values = {"PMI_process_mapping": "(vector,(0,1,1))"}
replies = {
    "init": "response_to_init rc=0 pmi_version=1 pmi_subversion=1",
    "get_my_kvsname": "my_kvsname rc=0 kvsname=1.0",
    "get_appnum": "appnum rc=0 appnum=-1",
    "put": "put_result rc=0",
    "barrier_in": "barrier_out rc=0",
    "finalize": "finalize_ack rc=0",
}
for line in ours.makefile():
    request = dict(field.split("=", 1) for field in line.split())
    if request["cmd"] == "put":
        values[request["key"]] = request["value"]
    reply = f"get_result rc=0 value={values[request['key']]}" if request["cmd"] == "get" else replies[request["cmd"]]
    ours.sendall(f"cmd={reply}\n".encode())
sys.exit(task.wait())
