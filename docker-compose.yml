services:
  tailwise:
    build:
      context: .
      args:
        BASE_IMAGE: ${BASE_IMAGE:-python:3.12-slim}
    # The port is published on loopback alone, so the server may go without keys.
    command: [tailwise, serve, --host, 0.0.0.0, --no-auth, --demo]
    ports:
      - 127.0.0.1:${TAILWISE_PORT:-8000}:8000
    environment:
      - TAILWISE_API_KEYS
      - TAILWISE_READ_KEYS
    volumes:
      - store:/data
    stop_grace_period: 35s
    restart: unless-stopped

  # `docker compose up proxy` starts the rest of this profile. Only the proxy's port is published.
  proxy:
    profiles: [cluster]
    image: haproxy:2.8-alpine
    ports:
      - 127.0.0.1:${TAILWISE_CLUSTER_PORT:-8080}:8080
    environment:
      LISTEN: :8080
      REPLICA_1: replica-1:8000
      REPLICA_2: replica-2:8000
    volumes:
      - ./deploy/haproxy.cfg:/usr/local/etc/haproxy/haproxy.cfg:ro
    depends_on:
      replica-1: {condition: service_healthy}
      replica-2: {condition: service_healthy}
    restart: unless-stopped

  replica-1: &replica
    profiles: [cluster]
    build: &cluster-build
      context: .
      args:
        BASE_IMAGE: ${BASE_IMAGE:-python:3.12-slim}
        EXTRAS: postgres,s3
    command: [tailwise, serve, --host, 0.0.0.0, --no-auth]
    environment: &cluster-environment
      TAILWISE_DATABASE_URL: postgresql://tailwise:${CLUSTER_PASSWORD:-tailwise}@postgres/tailwise
      TAILWISE_STORE: s3://tailwise
      TAILWISE_API_KEYS:
      TAILWISE_READ_KEYS:
      AWS_ENDPOINT_URL: http://s3:8333
      AWS_ACCESS_KEY_ID: tailwise
      AWS_SECRET_ACCESS_KEY: ${CLUSTER_PASSWORD:-tailwise}
      AWS_EC2_METADATA_DISABLED: "true"
    depends_on:
      postgres: {condition: service_healthy}
      bucket: {condition: service_completed_successfully}
    stop_grace_period: 35s
    restart: unless-stopped

  replica-2: *replica

  postgres:
    profiles: [cluster]
    image: postgres:15
    environment:
      POSTGRES_USER: tailwise
      POSTGRES_PASSWORD: ${CLUSTER_PASSWORD:-tailwise}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, tailwise]
      interval: 2s
      retries: 30
    restart: unless-stopped

  s3:
    profiles: [cluster]
    image: chrislusf/seaweedfs:4.18
    command: [server, -s3, -dir=/data, -ip.bind=0.0.0.0, -master.telemetry=false]
    environment:
      AWS_ACCESS_KEY_ID: tailwise
      AWS_SECRET_ACCESS_KEY: ${CLUSTER_PASSWORD:-tailwise}
    volumes:
      - s3:/data
    healthcheck:
      test: [CMD, wget, --quiet, -O, /dev/null, "http://127.0.0.1:8333/healthz"]
      interval: 2s
      retries: 60
    restart: unless-stopped

  bucket:
    profiles: [cluster]
    build: *cluster-build
    command: [python, -c, "import s3fs; s3fs.S3FileSystem().makedirs('tailwise', exist_ok=True)"]
    environment: *cluster-environment
    depends_on:
      s3: {condition: service_healthy}

volumes:
  store:
  postgres:
  s3:
