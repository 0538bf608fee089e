# scoiid on a one-node HBase, for a trial: docker compose --file deploy/compose.yaml up
name: scoii

services:
  hbase:
    build: { context: .., dockerfile: deploy/Dockerfile, target: hbase }
    init: true
    stop_grace_period: 1m
    volumes: ["hbase:/var/lib/hbase"]
    # This is scoiid's port. It has no TLS or tokens here, so only this machine may reach it.
    ports: ["127.0.0.1:7411:7411"]

  scoiid:
    build: { context: .., dockerfile: deploy/Dockerfile }
    command: ["--hbase", "127.0.0.1:9090", "--insecure"]
    # The gateway listens only on loopback, so the two share a network.
    network_mode: service:hbase
    depends_on: [hbase]
    restart: on-failure

volumes:
  hbase:
