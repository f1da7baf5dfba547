"""Ray clusters of several nodes on this machine, and a storm of faults to put them through."""

import copy
import json
import os
import random
import re
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, suppress
from ipaddress import ip_address
from pathlib import Path

import pytest

from support import sweep_tools
from support.sweep_tools import Process, admit, cell, driver, s3_variables, until, want

in_namespaces = pytest.mark.skipif(
    os.environ.get("LAGBANDIT_TEST_NAMESPACES") != "1", reason="needs root and LAGBANDIT_TEST_NAMESPACES=1"
)


class Host:
    """This machine's loopback."""

    ip, prefix = "127.0.0.1", ()


class Namespace:
    """A network namespace. It has no route out, and nothing in it touches the machine's own network."""

    def __init__(self, stack, ip="127.0.0.1"):
        self.name, self.ip = f"lagbandit-{secrets.token_hex(4)}", ip
        self.prefix = ("ip", "netns", "exec", self.name)
        subprocess.run(["ip", "netns", "add", self.name], check=True)
        stack.callback(subprocess.run, ["ip", "netns", "delete", self.name], check=True)
        self.configure("link set lo up")

    def configure(self, *commands):
        for command in commands:
            subprocess.run(["ip", "-n", self.name, *command.split()], check=True)

    def with_prefix(self, *words):
        """The same namespace, whose commands are given to this one."""
        other = copy.copy(self)
        other.prefix = (*self.prefix, *map(str, words))
        return other

    def run(self, *command, env=None):
        done = subprocess.run(
            [*self.prefix, *command],
            env=os.environ | (env or {}),
            capture_output=True,
            text=True,
            timeout=240,
        )
        assert done.returncode == 0, done.stderr
        return done.stdout


def traced(host, file):
    """The host, with every address that its commands use written to the file."""
    calls = "trace=connect,bind,listen,sendto,sendmsg,sendmmsg"
    return host.with_prefix("strace", "-f", "--seccomp-bpf", "-o", file, "-e", calls)


def is_loopback(text):
    address = ip_address(text)
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback


def outside_addresses(file):
    """Returns the addresses in a trace that are not on loopback, and "DNS" if a name was looked up.

    A bind counts once its socket listens. Without that, it only finds a free port.
    """
    calls, addresses, bound = file.read_text(), set(), {}
    for thread, call, descriptor, rest in re.findall(r"^(\d+) +(\w+)\((\d+), (.*)", calls, re.MULTILINE):
        named = re.findall(r'(?:inet_addr\(|inet_pton\(AF_INET6, )"([^"]+)"', rest)
        if call == "bind":
            bound[thread, descriptor] = named
        else:
            addresses.update(bound.pop((thread, descriptor), []) if call == "listen" else named)
    assert addresses
    return {each for each in addresses if not is_loopback(each)} | (
        {"DNS"} if "htons(53)" in calls else set()
    )


def network(stack, size):
    """Namespaces joined by a bridge in the first."""
    head, *others = hosts = [Namespace(stack, f"10.77.0.{number + 1}") for number in range(size)]
    head.configure("link add lan type bridge", f"addr add {head.ip}/24 dev lan")
    head.configure("link set lan address 02:00:00:00:00:01 up")
    for number, host in enumerate(others):
        head.configure(
            f"link add port{number} type veth peer name lan netns {host.name}",
            f"link set port{number} master lan up",
        )
        host.configure(f"addr add {host.ip}/24 dev lan", "link set lan up")
    return hosts


class Cluster(ExitStack):
    """A head without cores, and a one-core node on each of the other hosts."""

    def __init__(self, head, hosts, head_options=("--no-monitor",), head_variables=None, port=None):
        super().__init__()
        self.head, self.hosts, self.port = head, hosts, port
        self.head_options, self.head_variables = head_options, head_variables

    def __enter__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="lb", dir="/tmp"))  # short enough for Ray's sockets
        self.callback(shutil.rmtree, self.folder, ignore_errors=True)
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = self.port or free.getsockname()[1]
        self.address = f"{self.head.ip}:{port}"
        self.config = {"kind": "attach", "address": self.address}
        self.variables = {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": secrets.token_hex(32)}
        with ExitStack() as on_failure:
            on_failure.callback(self.close)
            # Ray takes 15 s or more to declare a node dead, which only makes a test wait.
            checks = json.dumps({"health_check_period_ms": 500, "health_check_initial_delay_ms": 2000})
            options = ["--head", f"--port={port}", "--num-cpus=0", f"--system-config={checks}"]
            self.head_node = self.start(self.head, *options, *self.head_options, env=self.head_variables)
            self.nodes = [self.join(host) for host in self.hosts]
            on_failure.pop_all()
        return self

    def start(self, host, *options, env=None):
        command = [*host.prefix, sys.executable, "-u", "-m", "lagbandit.sweep.node", *options]
        command += [f"--node-ip-address={host.ip}", f"--temp-dir={self.folder}"]
        command += ["--min-worker-port=0", "--max-worker-port=0", "--object-store-memory=100000000"]
        command += ["--include-log-monitor=false"]
        node = self.enter_context(Process(command, self.folder, self.variables | (env or {})))
        # One at a time, since nodes that start together on one machine pick the same socket names.
        until(lambda: "runtime started" in node.output() or node.poll() is not None, "a node")
        assert node.poll() is None, node.output()
        return node

    def join(self, host, env=None):
        return self.start(host, f"--address={self.address}", "--num-cpus=1", env=env)

    def driver(self, out, wanted, env=None):
        variables = self.variables | (env or {})
        return self.enter_context(driver(self.folder, out, wanted, self.config, self.head.prefix, variables))


class Seaweed:
    """A real S3 server inside a namespace, with the bucket `results`."""

    def __init__(self, stack, host, folder):
        self.stack, self.host, self.folder = stack, host, folder
        self.variables = s3_variables(f"http://{host.ip}:8333")
        self.start()
        host.run(sys.executable, sweep_tools.__file__, "prepare_s3", env=self.variables)

    def start(self):
        command = [*self.host.prefix, "weed", "server", "-s3", f"-dir={self.folder}", f"-ip={self.host.ip}"]
        command += ["-master.telemetry=false", "-master.electionTimeout=1s", "-master.volumeSizeLimitMB=64"]
        command += ["-volume.max=32", "-volume.minFreeSpace=10MiB", "-s3.port.iceberg=0"]
        command += [f"-{part}.localSocket={part}.sock" for part in ("filer", "s3")]
        self.process = self.stack.enter_context(Process(command, self.folder, self.variables))

    def stop(self):
        self.process.destroy()


def restarted(cluster, server, out, wanted):
    """A driver that has heard from S3, and so will wait for it. An earlier one's workers take tickets too."""
    (reached := cluster.folder / "reached-the-store").unlink(missing_ok=True)
    running = cluster.driver(out, wanted, server.variables)
    until(lambda: reached.exists() or running.poll() is not None, "the driver to reach S3")
    return running


def storm(cluster, server, out, stage, faults, seed):
    """Sweep into `out` on S3 through the faults, in a seeded order. Returns what was wanted.

    Cells wait for tickets, so the sweep has got further before each fault and is unfinished at each.
    """
    chance = random.Random(seed)
    chance.shuffle(faults := list(faults))
    wanted = want([cell(number, stage, "queue") for number in range(4 * len(faults) + 8)], 16)
    (cluster.folder / "workers-stored-a-shard").unlink(missing_ok=True)
    running = restarted(cluster, server, out, wanted)

    def working():
        announced = {int(file.name.split("-")[1]) for file in stage.glob("worker-*")}
        return sorted(announced & set().union(*(node.family() for node in cluster.nodes)))

    for fault in faults:
        admit(stage, 3, running)
        time.sleep(chance.uniform(0, 0.1))  # sometimes while a shard is being written
        if fault == "worker":
            workers = until(working, "a worker")
            with suppress(ProcessLookupError):
                os.kill(workers[int(chance.random() * len(workers))], signal.SIGKILL)
        elif fault == "node":
            number = chance.randrange(len(cluster.nodes))
            cluster.nodes[number].destroy()
            cluster.nodes[number] = cluster.join(cluster.hosts[number])
        elif fault == "driver":
            running.kill()
            running = restarted(cluster, server, out, wanted)
        else:
            server.stop()
            admit(stage, 1, running)  # so that a result meets the dead server
            time.sleep(0.5)
            server.start()
    (stage / "calm").touch()
    assert running.wait(240) == 0, running.output()
    if "failed=0" not in running.output():  # one cell met too many of the kills: the same command finishes
        running = cluster.driver(out, wanted, server.variables)
        assert running.wait(240) == 0 and "failed=0" in running.output(), running.output()
    assert (cluster.folder / "workers-stored-a-shard").exists()
    return wanted
