"""`rankwire up` and `rankwire serve`."""

import os
import shlex
from contextlib import ExitStack
from enum import StrEnum
from socket import socket
from typing import Annotated

from typer import Argument, Option

from rankwire.errors import RankwireError
from rankwire_services.cli.output import tell
from rankwire_services.cli.token import DataOption, data_folder, drawn_token

PORT = 7400
Host = Annotated[str, Option(help="Any address but loopback needs RANKWIRE_TOKEN on a gateway.")]


class Service(StrEnum):
    processor = "processor"
    worker = "worker"
    gateway = "gateway"


def up(
    data: DataOption = None,
    port: Annotated[int, Option(min=0, max=65535, metavar="N")] = PORT,
    host: Annotated[
        str, Option(help="On any address but loopback, it draws a token unless one is set.")
    ] = "127.0.0.1",
    demo: Annotated[bool, Option("--demo", help="Play a simulated league.")] = False,
) -> None:
    """Run all services on this machine.

    Embedded, unless RANKWIRE_KAFKA and RANKWIRE_REDIS are set.
    """
    from msgspec.structs import replace

    from rankwire_services import config as configuration
    from rankwire_services import launch
    from rankwire_services.runtime.embedded import embedded_redis

    config, redis, where = configuration.load(needs_token=False), None, "Kafka and Redis"
    token_file = None
    if data and config.kafka:
        raise RankwireError("--data is for embedded mode. Leave it out, or unset RANKWIRE_KAFKA.")
    with ExitStack() as stack:
        if not config.kafka:
            directory = data or data_folder("demo" if demo else "data")
            redis = stack.enter_context(embedded_redis(directory))
            config = replace(config, redis=redis.url, redis_password=None, redis_cluster=False)
            where = str(directory)
        listener = stack.enter_context(launch.listen(host, port, guard=None if redis else config))
        if not config.token and not launch.is_loopback(listener.getsockname()[0]):
            token, token_file = drawn_token(directory)
            config = replace(config, token=token)
        config.check_token()

        from rankwire_services.runtime import logging_setup
        from rankwire_services.runtime.context import Context

        logging_setup.configure(config.log_level or "warning")
        context = Context(config)
        if redis:
            redis.on_failure = context.stopping.set

        def ready() -> None:
            tell(f"Rankwire is at {_url(listener)}, with its data in {where}. Ctrl-C stops it.")
            if token_file:
                tell(
                    f"To run it from a browser, open {_url(listener)}/#/?token={config.token}\n"
                    "That link can change and delete every league, so keep it to yourself. On "
                    "another device, use this machine's address in it.\n"
                    f"For the commands: export RANKWIRE_TOKEN=$(cat {shlex.quote(str(token_file))})"
                )
            if demo:
                from rankwire_services.cli.demo import play

                os.environ.update(RANKWIRE_URL=_url(listener), RANKWIRE_TOKEN=config.token or "")
                play(context.stopping)

        if not (redis and redis.failure):
            launch.run(context, launch.SERVICES, listener, ready)


def serve(
    service: Annotated[Service, Argument()],
    port: Annotated[
        int | None,
        Option(min=0, max=65535, metavar="N", help=f"[default: {PORT} on a gateway, else any]"),
    ] = None,
    host: Host = "127.0.0.1",
) -> None:
    """Run one service on Kafka and Redis. Start as many of each as you need."""
    import structlog

    from rankwire_services import config as configuration
    from rankwire_services import launch
    from rankwire_services.runtime import logging_setup
    from rankwire_services.runtime.context import Context

    config, is_gateway = configuration.load(), service == Service.gateway
    if not config.kafka:
        raise RankwireError(
            "Set RANKWIRE_KAFKA (host:port,…) and RANKWIRE_REDIS (a URL). "
            "To run without them, use `rankwire up`."
        )
    logging_setup.configure(config.log_level or "info")
    port = (PORT if is_gateway else 0) if port is None else port
    with launch.listen(host, port, guard=config if is_gateway else None) as listener:
        logger = structlog.get_logger().bind(service=str(service), url=_url(listener))
        launch.run(Context(config), [service], listener, lambda: logger.info("ready"))
        logger.info("stopped")


def _url(listener: socket) -> str:
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
