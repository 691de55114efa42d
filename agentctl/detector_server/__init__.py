"""The KServe v2 server: admission, batching and deadlines."""
