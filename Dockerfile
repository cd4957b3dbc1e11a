# The full image has a compiler, for a platform on which some dependency has no wheel.
FROM python:3.11.14-bookworm AS build
WORKDIR /source
COPY . .
RUN python -m venv /opt/rankwire
RUN --mount=type=cache,target=/root/.cache/pip \
    /opt/rankwire/bin/pip install --disable-pip-version-check -c constraints.txt .

FROM python:3.11.14-slim-bookworm
RUN useradd --uid 10001 --create-home rankwire
COPY --from=build /opt/rankwire /opt/rankwire
# The cache stays writable: on another kind of CPU, the kernels are compiled again at start.
ENV PATH=/opt/rankwire/bin:$PATH NUMBA_CACHE_DIR=/home/rankwire/kernels PYTHONUNBUFFERED=1
USER 10001
WORKDIR /home/rankwire
RUN python -c "from rankwire_services.runtime.warm_up import warm_up; warm_up()"
EXPOSE 7400
ENTRYPOINT ["rankwire"]
CMD ["--help"]
