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

volumes:
  store:
