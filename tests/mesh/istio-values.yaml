# Values for Istio's istiod chart. Neither setting changes how a request is routed or authorized.
meshConfig:
  accessLogFile: /dev/stdout
  accessLogEncoding: JSON
  accessLogFormat: >-
    {"id": "%REQ(X-RECORD-ID)%", "route": "%ROUTE_NAME%", "cluster": "%UPSTREAM_CLUSTER_RAW%",
    "timeout": "%REQ(X-ENVOY-EXPECTED-RQ-TIMEOUT-MS)%", "details": "%RESPONSE_CODE_DETAILS%",
    "peer": "%DOWNSTREAM_DIRECT_REMOTE_ADDRESS%", "source": "%UPSTREAM_LOCAL_ADDRESS%",
    "tries": "%UPSTREAM_REQUEST_ATTEMPT_COUNT%"}
  defaultConfig:
    # An open connection keeps the policies of the previous estate until it is drained.
    drainDuration: 2s
