"""What the API takes and gives. The server and `pairmark.client` both use these models, so they never import Django."""
