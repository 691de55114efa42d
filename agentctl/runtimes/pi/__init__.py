"""pi: its launch, its RPC mode, our extension and the pages that the extension draws."""
