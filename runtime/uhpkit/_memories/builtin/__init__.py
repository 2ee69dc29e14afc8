"""The provider that keeps records in the server's own store."""
