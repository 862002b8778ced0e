version: v2
modules:
  - path: protos
  # `make lint` copies google/rpc/status.proto here, so that buf needs no network.
  - path: .tools/googleapis
    lint:
      ignore:
        - .tools/googleapis
lint:
  use:
    - STANDARD
breaking:
  use:
    - FILE
