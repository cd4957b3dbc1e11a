"""`rankwire topics`: the Kafka topics' settings, held against what Rankwire needs."""

from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option

from rankwire.errors import RankwireError
from rankwire_services.cli.options import Format
from rankwire_services.cli.output import print_csv, print_json, print_table, table, tell

if TYPE_CHECKING:
    from rankwire_services.log.kafka_topics import Finding, Topics

_SETTLING_SECONDS = 15
"""How long the brokers are given to show a change."""


def topics(
    fix: Annotated[bool, Option("--fix", help="Create and change topics as needed.")] = False,
    form: Annotated[Format, Option("--format", help="How to print them.")] = Format.table,
) -> None:
    """Check the Kafka topics for settings that can lose or misorder data.

    It takes the services' own settings, and exits with 1 if they would refuse to start.
    """
    from contextlib import closing

    from rankwire_services import config as configuration
    from rankwire_services.errors import LogUnavailableError
    from rankwire_services.log.kafka_log import KafkaLog
    from rankwire_services.log.protocol import Topic

    config = configuration.load(needs_redis=False)
    if not config.kafka:
        raise RankwireError("Set RANKWIRE_KAFKA (host:port,…). Embedded, there are no topics.")
    with closing(KafkaLog(config)) as log:
        try:
            if fix:
                _fix(log.topics)
            missing = log.topics.missing()
            findings = log.topics.inspect(topic for topic in Topic if topic not in missing)
        except LogUnavailableError as error:
            raise RankwireError(f"{error}.") from None
    _show(findings, form)
    for topic in missing:
        tell(f"{log.topics.name(topic)} does not exist. A service creates it when it starts.")
    if faults := [finding for finding in findings if finding.is_fault]:
        tell("\n".join([*map(str, faults), "Run `rankwire topics --fix` to change that."]))
        raise Exit(1)


def _fix(topics: "Topics") -> None:
    import tenacity

    from rankwire_services.errors import LogUnavailableError

    def faults() -> "list[Finding]":
        return [finding for finding in topics.inspect() if finding.is_fault]

    patiently = tenacity.Retrying(
        retry=tenacity.retry_if_exception_type(LogUnavailableError),
        stop=tenacity.stop_after_delay(_SETTLING_SECONDS),
        wait=tenacity.wait_fixed(0.1),
        retry_error_callback=lambda state: state.outcome and state.outcome.result(),
    )
    for name in topics.create(topics.missing()):
        tell(f"Created {name}.")
    for fault in patiently(faults):
        topics.fix([fault])
        tell(f"Set {fault.rule.setting}={fault.rule.value} on {fault.topic}.")
    patiently.copy(retry=tenacity.retry_if_result(bool))(faults)


def _show(findings: "list[Finding]", form: Format) -> None:
    rows = [
        {
            "topic": finding.topic,
            "setting": finding.rule.setting,
            "value": finding.value,
            "needed": finding.rule.value + " or more" * finding.rule.is_least,
            "verdict": "WRONG" if finding.is_fault else "right" if finding.value else "not shown",
        }
        for finding in findings
    ]
    if form == Format.json:
        print_json({"topics": rows})
    elif form == Format.csv:
        print_csv(rows)
    elif rows:
        print_table(table([{name.title(): cell for name, cell in row.items()} for row in rows]))
