# One image for the web service, the workers and the commands.
FROM python:3.15-slim AS build
WORKDIR /source
COPY pyproject.toml constraints.txt README.md ./
COPY cds_service cds_service
COPY mappings mappings
COPY models models
COPY hooks hooks
RUN python -m venv /opt/cds \
 && /opt/cds/bin/pip install --no-cache-dir -c constraints.txt '.[postgres]'

FROM python:3.15-slim
RUN useradd --uid 10001 --create-home cds && install -d -o cds -g cds -m 700 /data
COPY --from=build /opt/cds /opt/cds
# Without CDS_DATABASE_URL, the SQLite file goes under /data: mount a volume there to keep it.
ENV PATH=/opt/cds/bin:$PATH XDG_DATA_HOME=/data
# By default glibc creates a malloc arena per thread, which makes resident memory grow over time.
ENV MALLOC_ARENA_MAX=1
USER 10001
WORKDIR /data
EXPOSE 8000
ENTRYPOINT ["depression-cds"]
CMD ["serve", "--host", "0.0.0.0", "--port", "8000"]
