"""The edge: credentials, limits, validation and statuses, then gRPC and HTTP on top."""
