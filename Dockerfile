# Any image with Python 3.11 or later, and its venv module.
ARG BASE_IMAGE=python:3.12-slim
FROM ${BASE_IMAGE}

# More extras to install, such as "postgres,s3".
ARG EXTRAS=""

ENV PATH=/opt/tailwise/bin:$PATH \
    TAILWISE_STORE=/data \
    NUMBA_CACHE_DIR=/var/cache/tailwise

COPY pyproject.toml constraints.txt README.md LICENSE /src/
COPY app /src/app
RUN python3 -m venv /opt/tailwise \
    && pip install --no-cache-dir --constraint /src/constraints.txt "/src[base-model${EXTRAS:+,$EXTRAS}]" \
    && rm -r /src \
    && useradd --uid 10001 --no-create-home tailwise \
    && install --directory --owner tailwise /data /var/cache/tailwise

USER 10001
WORKDIR /data

# The kernels suit the processor that builds the image. On another kind, the first start
# compiles them again.
RUN python -c "from tailwise.model import Model; import tailwise.tasks.regression._fit"

VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=5s --start-period=90s \
    CMD ["python", "-c", "import urllib.request as r; r.build_opener(r.ProxyHandler({})).open('http://127.0.0.1:8000/ready')"]
CMD ["tailwise", "serve", "--host", "0.0.0.0"]
