version: v2
lint:
  use:
    - STANDARD
    - COMMENTS
  # These names are gRPC's to choose.
  ignore:
    - grpc
