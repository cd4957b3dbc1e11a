"""A JDK and Kafka's jars, fetched once into the user's cache."""

import functools
import hashlib
import os
import re
import shutil
import subprocess
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from rankwire_services.runtime import conda

POM = Path(__file__).with_name("pom.xml")
COPY_JARS = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies"
OLDEST_JAVA = 17


@functools.cache
def java():
    """Return the PATH's java if it is a JDK that Kafka 4 runs on, else conda-forge's."""
    if found := shutil.which("java"):
        modules = subprocess.run([found, "--list-modules"], capture_output=True, text=True).stdout
        compiler = re.search(r"^jdk\.compiler@(\d+)", modules, re.MULTILINE)
        if compiler and int(compiler[1]) >= OLDEST_JAVA:
            return Path(found)
    return conda.installed("java", "openjdk 21.*")


@functools.cache
def classpath():
    """Return the class path of all that pom.xml names."""
    jars = user_cache_path("rankwire") / f"jars-{hashlib.sha256(POM.read_bytes()).hexdigest()[:12]}"
    jars.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{jars}.lock"):
        if not jars.exists():
            partial = jars.with_suffix(".partial")
            shutil.rmtree(partial, ignore_errors=True)
            maven = conda.program("mvn", "maven", "openjdk 21.*")
            run(
                [maven, "-B", "-q", "-f", POM, COPY_JARS, f"-DoutputDirectory={partial}"],
                env=os.environ | {"JAVA_HOME": _home()},
            )
            partial.rename(jars)
    return str(jars / "*")


def run(command, env=None):
    """Run a command to its end and return its output. Raises RuntimeError, with it, on failure."""
    done = subprocess.run(
        command, env=env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )
    if done.returncode:
        raise RuntimeError(f"{command[0]} ended with status {done.returncode}:\n{done.stdout}")
    return done.stdout


def _home():
    # Asked of Java itself: on macOS, and under version managers, the program is only a shim.
    return re.search(r"java\.home = (.+)", run([java(), "-XshowSettings:properties", "-version"]))[
        1
    ]
