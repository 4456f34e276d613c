"""A server and two workers on three hosts, of which one is cut off. It runs as root of a network namespace."""

import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

from tests.cluster.harness import PLUGIN, QUICK, BrakedRun, Worker
from tests.servers import Postgres, Redis, program
from tests.serving import Server, wait_for

HUB = "192.0.2.1"


class ReachablePostgres(Postgres):
    user, inside = None, ("unshare", "--map-user=1", "--map-group=1")  # it refuses to run as root

    def prepare(self):
        super().prepare()
        (self.folder / "data/pg_hba.conf").write_text("host all all all password")

    def command(self):
        return [*super().command(), "-h", f"127.0.0.1,{HUB}"]


class ReachableRedis(Redis):
    def command(self):
        return [*super().command(), "--bind", "127.0.0.1", HUB]


def ip(*commands, inside=()):
    subprocess.run([*inside, program("ip"), "-batch", "-"], input="\n".join(commands), text=True, check=True)


def new_host(stack, number):
    """The command that runs a program on it. Its cable, `cableNUMBER`, is plugged into the switch."""
    waiting = ["unshare", "--net", "--uts", "sh", "-c", f"hostname host{number}; echo; read _"]
    host = stack.enter_context(subprocess.Popen(waiting, stdin=subprocess.PIPE, stdout=subprocess.PIPE))
    host.stdout.readline()
    inside = ("nsenter", "--net", "--uts", f"--target={host.pid}")
    ip(f"link add cable{number} type veth peer name eth0 netns {host.pid}", f"link set cable{number} master switch up")
    ip(f"address add 192.0.2.{number}/24 dev eth0", "link set eth0 up", inside=inside)
    return inside


def main(folder, stack):
    ip("link set lo up", "link add switch address 02:00:00:00:00:01 type bridge")
    ip(f"address add {HUB}/24 dev switch", "link set switch up")
    postgres, redis = stack.enter_context(ReachablePostgres()), stack.enter_context(ReachableRedis())
    stores = {"ELUDE_DATABASE_URL": postgres.new_database(), "ELUDE_BROKER_URL": redis.url}
    settings = QUICK | {name: url.replace("127.0.0.1", HUB) for name, url in stores.items()}
    workers = {}
    for number in (2, 3):
        log, inside = folder / f"host{number}.log", new_host(stack, number)
        workers[f"host{number}"] = worker = Worker(log, "--concurrency", 1, *PLUGIN, inside=inside, **settings)
        stack.callback(worker.kill)
    server = stack.enter_context(Server(folder, *PLUGIN, **settings))
    wait_for(lambda: all(worker.is_ready() for worker in workers.values()), what="the workers")

    def hosts(that):
        return [worker["host"] for worker in server.get("/api/workers")["workers"] if that(worker)]

    run = BrakedRun(server, folder / "run", fan_out="on").moves()
    (holder,) = wait_for(lambda: hosts(lambda worker: worker["runs"]))
    ip(f"link set cable{holder[-1]} nomaster")  # its packets vanish, and neither side is told
    wait_for(lambda: hosts(lambda worker: worker["runs"]) not in ([], [holder]), what="the other worker to take over")
    run.moves()
    ip(f"link set cable{holder[-1]} master switch")
    wait_for(lambda: holder in hosts(lambda worker: run.id in worker["helping"]), what="it to help again")
    run.finish()


if __name__ == "__main__":
    with ExitStack() as resources:
        main(Path(sys.argv[1]), resources)
