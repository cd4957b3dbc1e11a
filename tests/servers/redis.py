"""Real Redis servers: plain, behind TLS and a password, a cluster, and a pair that fails over."""

import asyncio
import secrets
import threading
from contextlib import suppress
from pathlib import Path

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from rankwire_services.runtime import conda
from tests.servers.process import HOST, Process, eventually, free_port
from tests.servers.tls import certify

SLOTS = 16_384


class Redis(Process):
    """A server at `url`, with an AOF in `directory`. Its data and port outlast `stop` and `kill`.

    `environment` points Rankwire at it. `config` holds further lines of redis.conf.
    """

    def __init__(self, directory, config=None):
        self.directory = Path(directory)
        self.directory.mkdir(parents=True, exist_ok=True)
        self.port = free_port()
        self.url = f"redis://{HOST}:{self.port}"
        config = {
            "bind": HOST,
            "port": self.port,
            "dir": self.directory,
            "appendonly": "yes",
            "save": "",
            **(config or {}),
        }
        super().__init__([conda.program("redis-server")], self.directory / "redis.log")
        self._configure(config)

    @property
    def environment(self):
        return {"RANKWIRE_REDIS": self.url}

    def client(self, **options):
        return redis.Redis.from_url(self.url, **options)

    def ready(self):
        try:
            with self.client(retry=Retry(NoBackoff(), 0)) as client:
                return client.ping()
        except redis.ConnectionError:
            return False

    def _configure(self, config):
        for name, value in config.items():
            self.command += [f"--{name}", str(value)]


class SecureRedis(Redis):
    """A server that takes only TLS, under a CA of its own, and a password."""

    def __init__(self, directory):
        super().__init__(directory)
        self.password = secrets.token_hex(12)
        self.ca_file, server_file = certify(self.directory)
        self.url = f"rediss://:{self.password}@{HOST}:{self.port}?ssl_ca_certs={self.ca_file}"
        self._configure(
            {
                "port": 0,
                "tls-port": self.port,
                "tls-cert-file": server_file,
                "tls-key-file": server_file,
                "tls-auth-clients": "no",
                "requirepass": self.password,
            }
        )


class FailoverRedis:
    """A primary and a replica behind one address, as a managed service gives them.

    The address is a relay to whichever is the `primary`. As after a change in DNS, connections
    that were made before a failover stay with the server that they reached.
    """

    def __init__(self, directory):
        self.primary, self.replica = (
            Redis(Path(directory) / name, {"repl-diskless-sync-delay": 0}) for name in "ab"
        )
        self._port = free_port()
        self.url = f"redis://{HOST}:{self._port}"
        self.environment = {"RANKWIRE_REDIS": self.url}
        self._loop = asyncio.new_event_loop()

    def __enter__(self):
        self.primary.start()
        self.replica.start()
        self._loop.run_until_complete(asyncio.start_server(self._relay, HOST, self._port))
        threading.Thread(target=self._loop.run_forever, daemon=True).start()
        return self

    def __exit__(self, *_):
        self.primary.stop()
        self.replica.stop()
        self._loop.call_soon_threadsafe(self._loop.stop)

    def client(self, **options):
        return redis.Redis.from_url(self.url, **options)

    def fail_over(self, lose_writes=lambda: None):
        """Promote the replica, without what is written during `lose_writes`.

        The old primary is left as a replica whose link is down, so its data goes stale.
        """
        replica = self.replica.client()
        replica.replicaof(HOST, self.primary.port)
        eventually(lambda: replica.info("replication")["master_link_status"] == "up")
        replica.replicaof("NO", "ONE")
        lose_writes()
        self.primary.client().replicaof(HOST, free_port())
        self.primary, self.replica = self.replica, self.primary

    async def _relay(self, from_client, to_client):
        async def copy(source, target):
            with suppress(OSError):
                while data := await source.read(1 << 16):
                    target.write(data)
                    await target.drain()
            target.close()

        try:
            from_server, to_server = await asyncio.open_connection(HOST, self.primary.port)
        except OSError:
            return to_client.close()
        return await asyncio.gather(copy(from_client, to_server), copy(from_server, to_client))


class RedisCluster:
    """Three primaries, `nodes`, that share the slots. `url` is the first one's."""

    def __init__(self, directory):
        self.directory = Path(directory)
        self._bus_ports = [free_port() for _ in range(3)]
        self.nodes = [
            Redis(self.directory / str(port), {"cluster-enabled": "yes", "cluster-port": port})
            for port in self._bus_ports
        ]
        self.url = self.nodes[0].url
        self.environment = {"RANKWIRE_REDIS": self.url, "RANKWIRE_REDIS_CLUSTER": "true"}
        self._joined = False

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()

    def client(self, **options):
        return redis.RedisCluster.from_url(self.url, **options)

    def start(self):
        try:
            clients = [node.start().client() for node in self.nodes]
            if not self._joined:
                self._join(clients)
            eventually(lambda: all(c.cluster("info")["cluster_state"] == "ok" for c in clients))
        except BaseException:
            self.kill()
            raise
        return self

    def stop(self):
        for node in self.nodes:
            node.stop()

    def kill(self):
        for node in self.nodes:
            node.kill()

    def _join(self, clients):
        for number, client in enumerate(clients):
            first, end = (SLOTS * n // len(clients) for n in (number, number + 1))
            client.execute_command("CLUSTER", "ADDSLOTSRANGE", first, end - 1)
            client.execute_command("CLUSTER", "SET-CONFIG-EPOCH", number + 1)
        for node, bus_port in zip(self.nodes[1:], self._bus_ports[1:], strict=True):
            clients[0].execute_command("CLUSTER", "MEET", HOST, node.port, bus_port)
        self._joined = True
