"""A real Slurm of one node, with its files and its munge key in one folder.

It lives in a network namespace that has nothing but loopback, so it can neither be reached from outside nor reach a
cluster that the machine belongs to.
"""
import contextlib
import os
import shutil
import subprocess
import time

import pytest

from .program import HANG_SECONDS

PATH = os.environ["PATH"] + ":/usr/sbin:/sbin"
PROGRAMS = ("munged", "slurmctld", "slurmd", "sbatch", "setpriv", "unshare", "nsenter", "ip", "ss")

# Slurm asks getaddrinfo for configured addresses only, and 127.0.0.1 doesn't count as one.
NAMESPACE = "hostname localhost && ip link set lo up && ip address add 127.0.0.2/8 dev lo && echo ready && exec cat"

# The node is said to have more than the machine has, and GPUs, which are device files that nobody opens.
CONFIGURATION = """\
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort=16817
SlurmdPort=16818
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
AuthInfo=socket={folder}/munge.socket
SlurmUser=root
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
GresTypes=gpu
NodeName=localhost NodeAddr=127.0.0.1 CPUs=8 RealMemory=100000 Gres=gpu:2
PartitionName=general Nodes=localhost Default=YES
PartitionName=cards Nodes=localhost
"""
CARDS = "Name=gpu File=/dev/null\nName=gpu File=/dev/zero\n"


def wait_until(condition, explain=lambda: ""):
    deadline = time.monotonic() + HANG_SECONDS
    while not condition():
        assert time.monotonic() < deadline, explain()
        time.sleep(0.1)


class Slurm:
    def __init__(self, folder, holder):
        self.folder = folder
        # A command that starts with these words sees this Slurm.
        self.prefix = ["nsenter", f"--target={holder}", "--net", "--uts", "env", f"SLURM_CONF={folder}/slurm.conf"]

    def run(self, *command):
        return subprocess.run([*self.prefix, *map(str, command)], capture_output=True, text=True).stdout


@contextlib.contextmanager
def running(command, **options):
    """The process ends with the block, and also if the tests are killed."""
    with subprocess.Popen(["setpriv", "--pdeathsig=TERM", *command], env={**os.environ, "PATH": PATH},
                          **options) as process:
        try:
            yield process
        finally:
            process.terminate()


def skip_unless_possible():
    for program in PROGRAMS:
        if not shutil.which(program, path=PATH):
            pytest.skip(f"{program} is not installed; `scripts/setup.sh ci` installs it")
    if subprocess.run(["unshare", "--net", "--uts", "true"], capture_output=True).returncode != 0:
        pytest.skip("Slurm needs root, and a network namespace of its own")


@contextlib.contextmanager
def start_slurm(folder):
    skip_unless_possible()
    (folder / "slurm.conf").write_text(CONFIGURATION.format(folder=folder))
    (folder / "gres.conf").write_text(CARDS)
    (folder / "munge.key").touch(0o600)
    (folder / "munge.key").write_bytes(os.urandom(128))
    munged = ["munged", "--foreground", "--force", f"--socket={folder}/munge.socket", f"--key-file={folder}/munge.key",
              f"--pid-file={folder}/munge.pid", f"--seed-file={folder}/munge.seed"]
    with contextlib.ExitStack() as stack:
        log = stack.enter_context((folder / "daemons.log").open("w"))
        holder = stack.enter_context(running(["unshare", "--net", "--uts", "sh", "-c", NAMESPACE],
                                             stdin=subprocess.PIPE, stdout=subprocess.PIPE))
        assert holder.stdout.readline() == b"ready\n"
        slurm, daemons = Slurm(folder, holder.pid), []

        def start(command, is_ready):
            daemons.append(stack.enter_context(running([*slurm.prefix, *command], stdout=log, stderr=log, cwd=folder)))
            wait_until(lambda: daemons[-1].poll() is not None or is_ready(), (folder / "daemons.log").read_text)
            assert daemons[-1].poll() is None, (folder / "daemons.log").read_text()

        start(munged, (folder / "munge.socket").exists)
        start(["slurmctld", "-D"], lambda: "UP" in slurm.run("scontrol", "ping"))
        start(["slurmd", "-D"], lambda: "idle" in slurm.run("sinfo", "--noheader", "--format=%T").split())
        try:
            yield slurm
        finally:
            slurm.run("scancel", "--user=root")
            wait_until(lambda: not slurm.run("squeue", "--noheader"))
